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

typedef struct bounds {
  double low, high;
} bounds;

/* One coordinate's terms in a frame, about an even pixel below all its positions. Even, so that
 * ties still round to even. */
static int32_t set_terms(float *terms, const double *row, const double *w, double first, double inverse, bounds b) {
  const int32_t origin = ((int32_t)b.low - 2) & -2;
  terms[0] = (float)(first - origin);
  terms[1] = (float)((row[0] - origin * w[0]) * inverse);
  terms[2] = (float)((row[1] - origin * w[1]) * inverse);
  return origin;
}

weft_place_kind weft_frame_tile(const weft_job *job, const weft_layer *layer, weft_rect tile, weft_frame *frame) {
  const double *m = layer->matrix;
  const double x = (double)tile.x, y = (double)tile.y;
  frame->width = weft_grains(tile.width);
  frame->rows = (int)tile.height;
  const double w = m[6] * x + m[7] * y + m[8], inverse = 1 / w;
  const double across = frame->width - 1, down = frame->rows - 1;
  if (!(fabs(m[6]) * across + fabs(m[7]) * down < fabs(w) / 2)) return WEFT_WILD;
  if (job->run->warp.clip_horizon && w < 0) return WEFT_WILD;

  double first[2];
  bounds b[2];
  const double inverses[] = {1 / (w + m[6] * across), 1 / (w + m[7] * down), 1 / (w + m[6] * across + m[7] * down)};
  for (int axis = 0; axis < 2; axis++) {
    const double *row = m + (ptrdiff_t)3 * axis, top = row[0] * x + row[1] * y + row[2];
    const double right = (top + row[0] * across) * inverses[0], below = (top + row[1] * down) * inverses[1];
    const double last = (top + row[0] * across + row[1] * down) * inverses[2];
    first[axis] = top * inverse;
    if (!(fabs(first[axis]) + fabs(right) + fabs(below) + fabs(last) < 2 * FAR)) return WEFT_WILD;
    b[axis] = (bounds){lesser(lesser(first[axis], right), lesser(below, last)), greater(greater(first[axis], right), greater(below, last))};
    const double slack = 0.01 + 1e-5 * (b[axis].high - b[axis].low); /* for rounding in the stages */
    b[axis].low -= slack, b[axis].high += slack;
    if (b[axis].low < -FAR || b[axis].high > FAR) return WEFT_WILD;
  }
  frame->x = set_terms(frame->u, m, m + 6, first[0], inverse, b[0]);
  frame->y = set_terms(frame->v, m + 3, m + 6, first[1], inverse, b[1]);
  frame->w[0] = (float)(m[6] * inverse);
  frame->w[1] = (float)(m[7] * inverse);

  const weft_batch *batch = layer->batch;
  const double right = (double)batch->width - 1, bottom = (double)batch->height - 1, reach = job->taps / 2.0;
  const double rim = job->taps == 4, spare = layer->spare_pixels;
  if (b[0].low >= rim && b[1].low >= rim && b[0].high < right - rim - spare && b[1].high < bottom - rim) return WEFT_INSIDE;
  const bool beyond = b[0].high < -reach || b[1].high < -reach || b[0].low > right + reach || b[1].low > bottom + reach;
  return beyond ? WEFT_OUTSIDE : WEFT_ASTRIDE;
}

int32_t weft_split_position(double position, int taps, float *part) {
  position = lesser(greater(position, -2 * FAR), 2 * FAR);
  const double rounded = position + 0x1.8p52 - 0x1.8p52; /* to even, without a call */
  const double whole = taps > 1 && rounded > position ? rounded - 1 : rounded;
  *part = (float)(position - whole);
  return (int32_t)whole;
}

void weft_locate_tile(const weft_job *job, const weft_layer *layer, weft_rect tile, weft_place_kind kind,
                      const weft_frame *frame, weft_taps *xs, weft_taps *ys, int at) {
  if (kind != WEFT_WILD) {
    job->filtering->locate(frame, NULL, xs, ys, at);
    return;
  }
  /* Chroma goes by way of luma, since an infinite term would make its own matrix NaN. */
  const double *m = job->layers[0].matrix, half = layer == &job->layers[1] ? 0.5 : 0;
  for (int64_t row = tile.y; row < tile.y + tile.height; row++) {
    for (int64_t column = tile.x; column < tile.x + frame->width; column++, at++) {
      const double x = (double)column, y = (double)row, w = m[6] * x + m[7] * y + m[8];
      const double u = (m[0] * x + m[1] * y + m[2]) / w, v = (m[3] * x + m[4] * y + m[5]) / w;
      const bool exists = isfinite(u) && isfinite(v) && !(job->run->warp.clip_horizon && w <= 0);
      xs->whole[at] = weft_split_position(exists ? (u - half) * (1 - half) : 0, job->taps, &xs->part[at]);
      ys->whole[at] = weft_split_position(exists ? (v - half) * (1 - half) : 0, job->taps, &ys->part[at]);
      xs->outside[at] = exists ? 0 : WEFT_ALL_TAPS | WEFT_UNTOUCHED;
      ys->outside[at] = 0;
    }
  }
}
