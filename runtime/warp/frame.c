/* Where a tile lands in the source. A projective map keeps a tile convex, so its corners tell. */
#include "warp.h"

#include <math.h>

#define FAR 0x1p29 /* beyond this, a position and its offsets might not fit in 32 bits */

static double lesser(double a, double b) {
  return a < b ? a : b;
}

static double greater(double a, double b) {
  return a > b ? a : b;
}

/* What a tile's corners say of one axis. */
typedef struct bounds {
  double first, low, high;
} bounds;

/* The most that an axis moves between the ends of a vector. */
static double vector_reach(const weft_job *job, const double *row, const double *w, bounds b,
                           double inverse) {
  return (job->stages->lanes - 1) *
             greater(fabs(row[0] - b.low * w[0]), fabs(row[0] - b.high * w[0])) * inverse +
         WEFT_SLACK;
}

/* Whether `bytes` can be read at the last of these columns and rows, in every channel. */
static bool readable(const weft_layer *layer, const bounds *b, int rows, int64_t bytes) {
  const weft_batch *batch = layer->batch;
  const int64_t row = batch->row > 0 ? (int64_t)b[1].high + rows : (int64_t)b[1].low - 1;
  return row * batch->row + ((int64_t)b[0].high + 1) * batch->pixel + bytes <=
         layer->readable - layer->last_channel;
}

/* Picking costs a little for each row of a patch, so it gives way to gathering on steep tiles. */
static int patch_rows(const weft_job *job, const weft_layer *layer, const bounds *free,
                      const bounds *b, double inverse) {
  const double *m = layer->matrix;
  const int64_t pixel = layer->batch->pixel,
                bytes = job->stages->patch_bytes[weft_min(pixel, 3) - 1];
  const double across = vector_reach(job, m, m + 6, free[0], inverse),
               down = vector_reach(job, m + 3, m + 6, free[1], inverse);
  if (!WEFT_PATCH_FITS(job->taps, pixel) ||
      !(across < 128 && down < job->stages->lanes / (pixel < 3 ? 2.0 : 3.0)) ||
      free[0].high - free[0].low + free[1].high - free[1].low > 2048 || layer->batch->row < 0) {
    return 0;
  }
  const int rows = (int)down + 2;
  const bool fits = ((int64_t)across + 1) * pixel + (job->taps * pixel + 3) / 4 * 4 <= bytes;
  return fits && readable(layer, b, rows + job->taps / 2, bytes) ? rows : 0;
}

/* Says where the taps lie, and narrows the bounds to the image if the frame will clamp. */
static void classify(const weft_job *job, const weft_layer *layer, bool aimed, bounds *b,
                     weft_landing *landing) {
  const double last[] = {(double)layer->batch->width - 1, (double)layer->batch->height - 1};
  const double rim = job->taps == 4, reach = job->taps / 2.0;
  bool inside = true, beyond = false;
  for (int axis = 0; axis < 2; axis++) {
    inside &= b[axis].low >= rim && b[axis].high < last[axis] - rim;
    beyond |= b[axis].high < -reach || b[axis].low > last[axis] + reach;
  }
  landing->kind = inside ? WEFT_INSIDE : beyond ? WEFT_OUTSIDE : WEFT_ASTRIDE;
  /* With up to two taps, an edge border is a clamp of the position. */
  const bool edged = layer->border == WEFT_EDGE || (layer->border == WEFT_CONSTANT && !job->quads);
  const bool clamps = !inside && edged && job->taps < 4 && last[0] > 0 && last[1] > 0;
  bounds confined[2];
  for (int axis = 0; axis < 2; axis++) {
    confined[axis] = (bounds){b[axis].first, lesser(greater(b[axis].low, 0), last[axis]),
                              lesser(greater(b[axis].high, 0), last[axis])};
  }
  landing->packed = aimed && layer->packed && (inside || clamps) &&
                    readable(layer, confined, job->taps / 2 + (job->taps == 1),
                             job->taps * layer->batch->pixel + 4);
  landing->frame.clamps = landing->packed && clamps;
  if (landing->frame.clamps) memcpy(b, confined, sizeof confined);
}

void weft_land_tile(const weft_job *job, const weft_layer *layer, weft_rect tile, bool aimed,
                    weft_landing *landing) {
  const double *m = layer->matrix;
  const double x = (double)tile.x, y = (double)tile.y;
  weft_frame *frame = &landing->frame;
  frame->width = weft_grains(tile.width);
  frame->rows = (int)tile.height;
  landing->kind = WEFT_WILD;
  landing->packed = false;
  const double w = m[6] * x + m[7] * y + m[8], across = frame->width - 1, down = frame->rows - 1;
  const double change = fabs(m[6]) * across + fabs(m[7]) * down;
  if (!(change < fabs(w) / 2) || (job->run->warp.clip_horizon && w < 0)) return;

  const double inverse = 1 / w;
  const double inverses[] = {1 / (w + m[6] * across), 1 / (w + m[7] * down),
                             1 / (w + m[6] * across + m[7] * down)};
  bounds free[2], b[2];
  for (int axis = 0; axis < 2; axis++) {
    const double *row = m + (ptrdiff_t)3 * axis, top = row[0] * x + row[1] * y + row[2],
                 first = top * inverse;
    const double right = (top + row[0] * across) * inverses[0],
                 below = (top + row[1] * down) * inverses[1];
    const double last = (top + row[0] * across + row[1] * down) * inverses[2];
    if (!(fabs(first) + fabs(right) + fabs(below) + fabs(last) < FAR)) return;
    const double low = lesser(lesser(first, right), lesser(below, last)),
                 high = greater(greater(first, right), greater(below, last));
    const double slack = WEFT_SLACK + 1e-5 * (high - low);
    b[axis] = free[axis] = (bounds){first, low - slack, high + slack};
  }
  classify(job, layer, aimed, b, landing);
  for (int axis = 0; axis < 2; axis++) {
    const double *row = m + (ptrdiff_t)3 * axis;
    const int32_t origin = frame->origin[axis] =
        (int32_t)b[axis].low & -2; /* so that ties still round to even */
    frame->terms[axis][0] = (float)(b[axis].first - origin);
    frame->terms[axis][1] = (float)((row[0] - origin * m[6]) * inverse);
    frame->terms[axis][2] = down ? (float)((row[1] - origin * m[7]) * inverse) : 0;

    frame->low[axis] = (float)-origin;
    frame->high[axis] = (float)((axis ? layer->batch->height : layer->batch->width) - 1 - origin);
  }
  frame->w[0] = (float)(m[6] * inverse);
  frame->w[1] = down ? (float)(m[7] * inverse) : 0; /* nothing has bounded a lone row's terms */
  frame->w[2] = 1;
  frame->patch_rows = landing->packed && !job->quads
                          ? patch_rows(job, layer, free, b,
                                       greater(greater(fabs(inverse), fabs(inverses[0])),
                                               greater(fabs(inverses[1]), fabs(inverses[2]))))
                          : 0;
}

void weft_locate_tile(const weft_job *job, const weft_layer *layer, weft_rect tile,
                      const weft_landing *landing, weft_taps *xs, weft_taps *ys, int at) {
  const weft_frame *frame = &landing->frame;
  if (landing->kind != WEFT_WILD) {
    job->filtering->locate(frame, xs, ys, at);
    return;
  }
  /* Chroma goes by way of luma, since an infinite term would make its own matrix NaN. */
  const double *m = job->layers[0].matrix, half = layer == &job->layers[1] ? 0.5 : 0;
  for (int64_t row = tile.y; row < tile.y + tile.height; row++) {
    for (int64_t column = tile.x; column < tile.x + frame->width; column++, at++) {
      const double x = (double)column, y = (double)row, w = m[6] * x + m[7] * y + m[8];
      const double u = (m[0] * x + m[1] * y + m[2]) / w, v = (m[3] * x + m[4] * y + m[5]) / w;
      const bool exists = isfinite(u) && isfinite(v) && !(job->run->warp.clip_horizon && w <= 0);
      xs->whole[at] =
          weft_split_position(exists ? (u - half) * (1 - half) : 0, job->taps, &xs->part[at]);
      ys->whole[at] =
          weft_split_position(exists ? (v - half) * (1 - half) : 0, job->taps, &ys->part[at]);
      xs->outside[at] = exists ? 0 : WEFT_ALL_TAPS | WEFT_UNTOUCHED;
      ys->outside[at] = 0;
    }
  }
}
