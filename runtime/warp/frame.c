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

/* Whether `bytes` can be read at the last of these columns, and on row `lowest`, in every channel. */
static bool readable(const weft_layer *layer, const bounds *b, int64_t lowest, int64_t bytes) {
  const weft_batch *batch = layer->batch;
  const int64_t row = batch->row > 0 ? lowest : (int64_t)b[1].low - 1;
  return row * batch->row + ((int64_t)b[0].high + 1) * batch->pixel + bytes <=
         layer->readable - layer->last_channel;
}

/* The rows that the first taps of `lanes` pixels may lie on, if a patch `bytes` wide holds them.
 * `slopes` are the most that each axis moves from one pixel to the next. */
static int patch_rows(const weft_job *job, const weft_layer *layer, const bounds *b,
                      const double *slopes, int lanes, int64_t bytes, double most) {
  const int64_t pixel = layer->batch->pixel;
  const double across = (lanes - 1) * slopes[0] + WEFT_SLACK, down = (lanes - 1) * slopes[1] + WEFT_SLACK;
  if (!(across < 128 && down < most) || layer->batch->row < 0) return 0;
  const int rows = (int)down + 2;
  const int64_t run = most > lanes ? job->taps : (job->taps * pixel + 3) / 4 * 4;
  const bool fits = ((int64_t)across + 1) * pixel + run <= bytes;
  return fits && readable(layer, b, (int64_t)b[1].high + rows + job->taps / 2, bytes) ? rows : 0;
}

/* Octets follow a perspective only if it bends little, and do not take ties to even. */
static bool suits_octets(const weft_job *job, const weft_frame *f) {
  const float bend = fabsf(f->w[0]) * (fabsf(f->w[0]) * WEFT_TILE_WIDTH + fabsf(f->w[1]) * WEFT_TILE_ROWS);
  bool ties = false;
  for (int axis = 0; axis < 2; axis++) {
    const float sum = (f->terms[axis][0] + f->terms[axis][1]) * 16;
    ties |= sum == (float)(int64_t)sum && f->terms[axis][1] * 16 == (float)(int64_t)(f->terms[axis][1] * 16);
  }
  return job->taps == 1 ? bend < 4e-5F && !(ties && f->w[0] == 0 && f->w[1] == 0) : bend < 1e-5F;
}

/* Picking costs a little for each row of a patch, so it gives way to gathering on steep tiles. */
static void choose_patches(const weft_job *job, const weft_layer *layer, const bounds *b,
                           const double *slopes, bool octets, weft_landing *landing) {
  const int64_t pixel = layer->batch->pixel;
  const int lanes = job->stages->lanes;
  int rows = octets && suits_octets(job, &landing->frame) ? patch_rows(job, layer, b, slopes, 8, 16, 13) : 0;
  landing->octets = rows;
  if (!rows && WEFT_PATCH_FITS(job->taps, pixel))
    rows = patch_rows(job, layer, b, slopes, lanes, job->stages->patch_bytes[weft_min(pixel, 3) - 1], lanes / (pixel < 3 ? 2.0 : 3.0));
  landing->frame.patch_rows = rows;
}

/* Where an image repeats, moves an axis whose taps start in a copy of it onto the image itself. */
static void unfold(weft_border border, int64_t extent, const double *w, double *row, bounds *b) {
  const int64_t size = extent - (border == WEFT_REFLECT);
  if (!weft_repeats(border) || size == 0 || (b->low >= 0 && b->low < (double)size)) return;
  const int64_t start = ((int64_t)(b->low + FAR * 2) - (int64_t)(FAR * 2)), skipped = start - weft_mod(start, size);
  const bool mirrors = border != WEFT_WRAP && skipped / size & 1;
  const double sign = mirrors ? -1 : 1, shift = (double)(mirrors ? skipped + extent - 1 : -skipped);
  if (b->high >= (double)(skipped + extent - 1)) return;
  for (int i = 0; i < 2; i++) row[i] = sign * row[i] + shift * w[i];
  *b = (bounds){sign * b->first + shift, sign * (mirrors ? b->high : b->low) + shift, sign * (mirrors ? b->low : b->high) + shift};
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
                    readable(layer, confined, weft_min((int64_t)confined[1].high + (job->taps + 1) / 2, layer->batch->height - 1),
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
  landing->packed = landing->octets = false;
  const double w = m[6] * x + m[7] * y + m[8], across = frame->width - 1, down = frame->rows - 1;
  const double change = fabs(m[6]) * across + fabs(m[7]) * down;
  if (!(change < fabs(w) / 2) || (job->run->warp.clip_horizon && w < 0)) return;

  const double inverse = 1 / w;
  const double inverses[] = {1 / (w + m[6] * across), 1 / (w + m[7] * down),
                             1 / (w + m[6] * across + m[7] * down)};
  const double steepest = greater(greater(fabs(inverse), fabs(inverses[0])), greater(fabs(inverses[1]), fabs(inverses[2])));
  double rows[2][2], slopes[2], spread = 0;
  bounds b[2];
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
    b[axis] = (bounds){first, low - slack, high + slack};
    slopes[axis] = greater(fabs(row[0] - low * m[6]), fabs(row[0] - high * m[6])) * steepest;
    spread += high - low;
    memcpy(rows[axis], row, sizeof rows[axis]);
    unfold(layer->border, axis ? layer->batch->height : layer->batch->width, m + 6, rows[axis], &b[axis]);
  }
  classify(job, layer, aimed, b, landing);
  for (int axis = 0; axis < 2; axis++) {
    const double *row = rows[axis];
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
  frame->patch_rows = 0;
  if (landing->packed && !job->quads && spread <= 2048)
    choose_patches(job, layer, b, slopes, job->octets && landing->kind == WEFT_INSIDE && tile.width == frame->width, landing);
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
