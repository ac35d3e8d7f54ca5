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

/* Where an image repeats, moves an axis that stays within one copy of it onto the image itself. */
static void unfold(weft_border border, double last, const double *w, double *row, bounds *b) {
  const double size = last + (border != WEFT_REFLECT);
  if (!weft_repeats(border) || size == 0 || (b->low >= 0 && b->low < size)) return;
  const int64_t copy = (int64_t)(b->low / size + 2 * FAR) - (int64_t)(2 * FAR);
  const double start = (double)copy * size;
  if (b->high >= start + last) return;
  *b = (bounds){b->first - start, b->low - start, b->high - start};
  for (int i = 0; i < 2; i++) row[i] -= start * w[i];
  if (border == WEFT_WRAP || copy % 2 == 0) return;
  *b = (bounds){last - b->first, last - b->high, last - b->low};
  for (int i = 0; i < 2; i++) row[i] = last * w[i] - row[i];
}

/* Whether a border is a rule for positions, and not only for each tap. With up to two taps, edge
 * and constant borders clamp them. Those that repeat bring them back from the next copy of the
 * image, but a filter's taps cannot lie on both sides of a wrap. */
static bool moves_positions(const weft_job *job, weft_border border, bounds b, double last) {
  if (job->taps == 4 || last == 0) return false;
  return !weft_repeats(border) || (b.low > -last && b.high < 2 * last &&
                                   (border != WEFT_WRAP || (job->taps == 1 && last < 0x1p22)));
}

/* Says where the taps lie, and narrows the bounds to the image if the frame will clamp. */
static void classify(const weft_job *job, const weft_layer *layer, bool aimed, bounds *b,
                     weft_landing *landing) {
  const weft_batch *batch = layer->batch;
  const double rim = job->taps == 4, reach = job->taps / 2.0;
  bool inside = true, beyond = false, clamps = true;
  int64_t ends[2], first_taps[2];
  for (int axis = 0; axis < 2; axis++) {
    const int64_t extent = axis ? batch->height : batch->width;
    const double last = (double)extent - 1, low = b[axis].low, high = b[axis].high;
    inside &= low >= rim && high < last - rim;
    beyond |= high < -reach || low > last + reach;
    clamps &= moves_positions(job, layer->border, b[axis], last);
    const double furthest = low >= 0 || !weft_repeats(layer->border) ? high
                            : layer->border == WEFT_WRAP             ? last
                                                                     : greater(high, -low);
    first_taps[axis] = (int64_t)lesser(greater(furthest, 0), last);
    ends[axis] = weft_min(first_taps[axis] + (job->taps + 1) / 2, extent - 1);
  }
  landing->kind = inside ? WEFT_INSIDE : beyond ? WEFT_OUTSIDE : WEFT_ASTRIDE;
  /* The stages read whole words, and take three floats as four, or six as eight. */
  const bool threes =
      job->cell_bytes > 1 && batch->pixel % 3 == 0 && (job->quads || job->taps == 1);
  const int64_t excess =
      threes ? (1 + (job->taps > 1)) * job->cell_bytes : -job->taps * batch->pixel & 3;
  const int64_t lowest = batch->row > 0 ? ends[1]
                         : inside       ? (int64_t)b[1].low - (job->taps == 4)
                                        : 0;
  const int64_t readable = layer->readable - layer->last_channel;
  landing->packed = aimed && layer->packed && (inside || clamps) &&
                    lowest * batch->row + (ends[0] + 1) * batch->pixel + excess <= readable;
  weft_frame *frame = &landing->frame;
  frame->clamps = landing->packed && !inside;
  frame->border = layer->border;
  frame->room = batch->row < 0 || job->quads
                    ? INT64_MIN
                    : readable - first_taps[1] * batch->row - (first_taps[0] + 1) * batch->pixel;
  for (int axis = 0; frame->clamps && axis < 2; axis++)
    b[axis].low = lesser(greater(b[axis].low, 0), (double)ends[axis]);
}

void weft_land_tile(const weft_job *job, const weft_layer *layer, bool aimed,
                    weft_landing *landing) {
  const double *m = layer->matrix;
  const weft_rect *tile = &landing->tile, *window = &job->run->args.window;
  const double x = (double)(tile->x - window->x), y = (double)(tile->y - window->y);
  weft_frame *frame = &landing->frame;
  frame->width = weft_grains(tile->width);
  frame->last_column = (float)(tile->width - 1);
  frame->rows = (int)tile->height;
  landing->kind = WEFT_WILD;
  landing->packed = false;
  const double w = m[6] * x + m[7] * y + m[8], across = (double)(tile->width - 1),
               down = frame->rows - 1;
  const double change = fabs(m[6]) * across + fabs(m[7]) * down;
  if (!(change < fabs(w) / 2) || (job->run->warp.clip_horizon && w < 0)) return;

  const double inverse = 1 / w;
  const double inverses[] = {1 / (w + m[6] * across), 1 / (w + m[7] * down),
                             1 / (w + m[6] * across + m[7] * down)};
  const double steepest = greater(greater(fabs(inverse), fabs(inverses[0])),
                                  greater(fabs(inverses[1]), fabs(inverses[2])));
  double rows[2][2], spread = 0;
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
    frame->slopes[axis] =
        (float)(greater(fabs(row[0] - low * m[6]), fabs(row[0] - high * m[6])) * steepest);
    spread += high - low;
    memcpy(rows[axis], row, sizeof rows[axis]);
    if (aimed)
      unfold(layer->border, (double)((axis ? layer->batch->height : layer->batch->width) - 1),
             m + 6, rows[axis], &b[axis]);
  }
  classify(job, layer, aimed, b, landing);
  for (int axis = 0; axis < 2; axis++) {
    const double *row = rows[axis];
    const int32_t origin = frame->origin[axis] =
        (int32_t)b[axis].low & -2; /* so that ties still round to even */
    frame->terms[axis][0] = (float)(b[axis].first - origin);
    frame->terms[axis][1] = across ? (float)((row[0] - origin * m[6]) * inverse) : 0;
    frame->terms[axis][2] = down ? (float)((row[1] - origin * m[7]) * inverse) : 0;

    frame->low[axis] = (float)-origin;
    frame->high[axis] = (float)((axis ? layer->batch->height : layer->batch->width) - 1 - origin);
  }
  frame->w[0] = across ? (float)(m[6] * inverse) : 0;
  frame->w[1] = down ? (float)(m[7] * inverse)
                     : 0; /* nothing has bounded the terms of a lone row or column */
  frame->w[2] = 1;
  /* Rounding could move a position out of its patch, and a narrow tile does not fill one. */
  if (spread > 2048 || tile->width < WEFT_GRAIN) frame->room = INT64_MIN;
}

int32_t weft_split_position(double position, int taps, float *part) {
  position = lesser(greater(position, -0x1p30), 0x1p30);
  const double rounded = position + 0x1.8p52 - 0x1.8p52; /* to even, without a call */
  const int32_t whole = (int32_t)rounded - (taps > 1 && rounded > position);
  *part = (float)(position - whole);
  return whole;
}

/* Chroma goes by way of luma, with a `half` of 0.5, since an infinite term would make its own
 * matrix NaN. */
static void locate_pixel(const weft_job *job, double half, double x, double y, weft_taps *xs,
                         weft_taps *ys, int at) {
  const double *m = job->layers[0].matrix;
  const double w = m[6] * x + m[7] * y + m[8];
  const double uv[] = {(m[0] * x + m[1] * y + m[2]) / w, (m[3] * x + m[4] * y + m[5]) / w};
  const bool exists =
      isfinite(uv[0]) && isfinite(uv[1]) && !(job->run->warp.clip_horizon && w <= 0);
  xs->outside[at] = exists ? 0 : WEFT_ALL_TAPS | WEFT_UNTOUCHED;
  ys->outside[at] = 0;
  for (int axis = 0; axis < 2; axis++) {
    weft_taps *taps = axis ? ys : xs;
    const double last = (double)((axis ? job->run->src.height : job->run->src.width) - 1);
    if (greater(-uv[axis], uv[axis] - last) > WEFT_GRACE) xs->outside[at] |= WEFT_UNTOUCHED;
    taps->whole[at] = weft_split_position(exists ? (uv[axis] - half) * (1 - half) : 0, job->taps,
                                          &taps->part[at]);
  }
}

void weft_locate_tile(const weft_job *job, const weft_layer *layer, const weft_landing *landing,
                      weft_taps *xs, weft_taps *ys, int at) {
  const weft_frame *frame = &landing->frame;
  xs->marked = (at && xs->marked) || landing->kind == WEFT_WILD || layer->border == WEFT_CONSTANT;
  if (landing->kind != WEFT_WILD) {
    job->filtering->locate(frame, xs, ys, at);
    return;
  }
  const double half = layer == &job->layers[1] ? 0.5 : 0;
  const int64_t left = landing->tile.x - job->run->args.window.x,
                top = landing->tile.y - job->run->args.window.y;
  for (int64_t row = top; row < top + frame->rows; row++) {
    for (int64_t column = left; column < left + frame->width; column++, at++) {
      if (column - left >= landing->tile.width) { /* the rest of the grain is never stored */
        xs->whole[at] = ys->whole[at] = xs->outside[at] = ys->outside[at] = 0;
        xs->part[at] = ys->part[at] = 0;
        continue;
      }
      locate_pixel(job, half, (double)column, (double)row, xs, ys, at);
    }
  }
}

bool weft_next_piece(weft_rect *piece, int64_t start, int64_t end, int64_t most) {
  piece->x += piece->width;
  const int64_t left = end - piece->x, whole = (left + WEFT_GRAIN - 1) & -(int64_t)WEFT_GRAIN;
  if (left <= 0) return false;
  piece->width = weft_min(whole, most);
  if (piece->width <= left) return true;
  if (end - whole >= start)
    piece->x = end - whole;
  else
    piece->width = left < WEFT_GRAIN ? left : whole - WEFT_GRAIN;
  return true;
}
