#include "warp_reference.h"

#include <math.h>
#include <string.h>

double reference_load(weft_dtype dtype, const void *element) {
  if (dtype == WEFT_U8) return *(const uint8_t *)element;
  if (dtype == WEFT_S8) return *(const int8_t *)element;
  float single;
  uint16_t half;
  if (dtype == WEFT_F32) return *(float *)memcpy(&single, element, sizeof single);
  memcpy(&half, element, sizeof half);
  const int exponent = half >> 10 & 31, fraction = half & 1023;
  const double finite = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
  return (half >> 15 ? -1 : 1) * (exponent < 31 ? finite : fraction ? NAN : INFINITY);
}

static int64_t offset(const weft_image *image, const int64_t *strides, const int64_t at[4]) {
  const bool planar = image->layout == WEFT_NCHW;
  return at[0] * strides[0] + at[1] * strides[1 + planar] + at[2] * strides[2 + planar] +
         at[3] * strides[planar ? 1 : 3];
}

/* -1 for the constant. */
static int64_t fold(weft_border border, int64_t p, int64_t n) {
  const int64_t period = border == WEFT_WRAP        ? n
                         : border == WEFT_REFLECT   ? 2 * n - 2
                         : border == WEFT_SYMMETRIC ? 2 * n
                                                    : 0;
  if (!period) return p >= 0 && p < n ? p : border == WEFT_CONSTANT ? -1 : p < 0 ? 0 : n - 1;
  const int64_t q = (p % period + period) % period;
  return q < n ? q : period - q - (border == WEFT_SYMMETRIC);
}

static double weight(weft_interpolation interpolation, double position, double tap) {
  const double d = fabs(position - tap), a = -0.75;
  if (interpolation == WEFT_NEAREST) return tap == nearbyint(position);
  if (interpolation == WEFT_LINEAR) return fmax(1 - d, 0);
  return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

typedef struct plane {
  weft_image image;
  const uint8_t *data; /* NULL for a plane of ones */
  const int64_t *strides;
  int64_t index, channel;
} plane;

static double sample(const plane *p, weft_interpolation interpolation, weft_border border,
                     double value, double u, double v) {
  u = fmin(fmax(u, -0x1p30), 0x1p30), v = fmin(fmax(v, -0x1p30), 0x1p30);
  const int rim = interpolation == WEFT_CUBIC;
  double sum = 0;
  for (int64_t y = (int64_t)floor(v) - rim; y <= (int64_t)floor(v) + 1 + rim; y++) {
    for (int64_t x = (int64_t)floor(u) - rim; x <= (int64_t)floor(u) + 1 + rim; x++) {
      const int64_t at[] = {p->index, fold(border, y, p->image.height),
                            fold(border, x, p->image.width), p->channel};
      const double share =
          weight(interpolation, u, (double)x) * weight(interpolation, v, (double)y);
      if (share == 0) continue;
      sum += share * (at[1] < 0 || at[2] < 0 ? value
                      : p->data              ? reference_load(p->image.dtype,
                                                              p->data + offset(&p->image, p->strides, at))
                                             : 1);
    }
  }
  return sum;
}

typedef struct element {
  const weft_warp *warp;
  const weft_warp_args *args;
  int64_t image, channel; /* of the source */
  double value, scale, bias, tolerance;
  bool in_f32;
  double chroma_nudge[2]; /* chroma has positions of its own, and so settles its own ties */
} element;

static double sample_colour(const element *e, double u, double v) {
  const weft_warp *warp = e->warp;
  const weft_border border = warp->border == WEFT_CONSTANT ? WEFT_EDGE : warp->border;
  plane luma = {warp->src, e->args->src, e->args->src_pitch.all, e->image, 0};
  plane chroma = {{WEFT_U8, WEFT_NHWC, (warp->src.height + 1) / 2, (warp->src.width + 1) / 2, 2},
                  e->args->chroma,
                  e->args->chroma_pitch.all,
                  e->image,
                  0};
  double y = sample(&luma, warp->interpolation, border, 0, u, v), differences[2];
  for (; chroma.channel < 2; chroma.channel++) {
    differences[chroma.channel ^ (warp->format == WEFT_NV21)] =
        (sample(&chroma, warp->interpolation, border, 0, (u + e->chroma_nudge[0] - 0.5) / 2,
                (v + e->chroma_nudge[1] - 0.5) / 2) -
         128) *
        (warp->full_range ? 1 : 255.0 / 224);
  }
  if (!warp->full_range) y = (y - 16) * 255 / 219;
  const double kr = warp->yuv == WEFT_BT709 ? 0.2126 : 0.299,
               kb = warp->yuv == WEFT_BT709 ? 0.0722 : 0.114;
  const double red = y + 2 * (1 - kr) * differences[1], blue = y + 2 * (1 - kb) * differences[0];
  const double levels[] = {red, (y - kr * red - kb * blue) / (1 - kr - kb), blue};
  luma.data = NULL;
  const double inside = sample(&luma, warp->interpolation, warp->border, 0, u, v);
  return inside * fmin(fmax(levels[e->channel], 0), 255) + (1 - inside) * e->value;
}

static double stored(const element *e, double sampled) {
  const double real = sampled * e->scale + e->bias, low = e->warp->dst.dtype == WEFT_S8 ? -128 : 0;
  if (e->warp->dst.dtype == WEFT_F32 || e->warp->dst.dtype == WEFT_F16) return real;
  return isnan(real) ? 0 : fmin(fmax(nearbyint(real), low), low + 255);
}

/* Sets what an element should hold at a position, and says whether it may be only near that. */
static bool expect(const element *e, double u, double v, double before, double *expected) {
  const weft_warp *warp = e->warp;
  const double limit = 1.0 / 256;
  const bool kept = !(u >= -limit && v >= -limit && u <= (double)warp->src.width - 1 + limit &&
                      v <= (double)warp->src.height - 1 + limit);
  const plane source = {warp->src, e->args->src, e->args->src_pitch.all, e->image, e->channel};
  if (warp->border == WEFT_TRANSPARENT && kept) return *expected = before, false;
  const bool exists = isfinite(u) && isfinite(v);
  *expected = stored(e, !exists ? e->value
                        : warp->format != WEFT_PLAIN
                            ? sample_colour(e, u, v)
                            : sample(&source, warp->interpolation, warp->border, e->value, u, v));
  return true;
}

static bool is_close(const element *e, double found, double expected, double looser) {
  const weft_dtype dtype = e->warp->dst.dtype;
  if (dtype == WEFT_U8 || dtype == WEFT_S8) return fabs(found - expected) <= looser;
  if (!isfinite(expected)) return !isfinite(found);
  const double rounding =
      dtype == WEFT_F16 ? fabs(expected) * 0x1p-10 + 0x1p-24 : fabs(expected) * 0x1p-22;
  return fabs(found - expected) <= e->tolerance * looser + rounding;
}

/* How far the terms of a position, and its share of those of w, pass 2,048. */
static double excess(const float *m, double x, double y, double u, double v, double w) {
  double sizes[3];
  for (ptrdiff_t i = 0; i < 3; i++)
    sizes[i] = (fabs(m[3 * i] * x) + fabs(m[3 * i + 1] * y) + fabsf(m[3 * i + 2])) / fabs(w);
  return fmax(fmax(fmax(sizes[0], sizes[1]), fmax(fabs(u), fabs(v)) * sizes[2]) / 2048, 1);
}

/* Near a tie or the transparent limit, a position a little to any side is right too. */
static bool judge(const element *e, const float *m, double x, double y, double found, double before,
                  double *expected) {
  const double w = m[6] * x + m[7] * y + m[8];
  const double u = e->warp->clip_horizon && w <= 0 ? NAN : (m[0] * x + m[1] * y + m[2]) / w,
               v = (m[3] * x + m[4] * y + m[5]) / w;
  const double step =
      fmax(hypot(m[0] - u * m[6], m[3] - v * m[6]), hypot(m[1] - u * m[7], m[4] - v * m[7])) /
      fabs(w);
  const double looser = isfinite(u) && isfinite(v)
                            ? fmax(step / 8, 1) * (e->in_f32 ? excess(m, x, y, u, v, w) : 1)
                            : 1,
               nudge = looser / 500;
  const bool jumps = e->warp->interpolation == WEFT_NEAREST || e->warp->border == WEFT_TRANSPARENT;
  const int sides = !jumps ? 1 : e->warp->format == WEFT_PLAIN ? 9 : 81;
  for (int side = 0; side < sides; side++) {
    double by[4], wanted; /* the position across and down, then the chroma's */
    for (int k = 0, rest = side; k < 4; k++, rest /= 3) by[k] = ((rest + 1) % 3 - 1) * nudge;
    element nudged = *e;
    for (int k = 0; k < 2; k++) nudged.chroma_nudge[k] = by[2 + k] - by[k];
    const bool computed = expect(&nudged, u + by[0], v + by[1], before, &wanted);
    if (side == 0) *expected = wanted;
    if (computed ? is_close(e, found, wanted, looser)
                 : found == wanted || (isnan(found) && isnan(wanted)))
      return true;
  }
  return jumps && nudge > 0.25;
}

static double number(weft_numbers numbers, int64_t channel, double fallback) {
  return numbers.count ? numbers.at[channel % numbers.count] : fallback;
}

reference_verdict reference_judge(const weft_warp *warp, const weft_warp_args *args,
                                  const void *before, double largest, bool in_f32) {
  const weft_image *dst = &warp->dst;
  const weft_rect window =
      args->window.width ? args->window : (weft_rect){0, 0, dst->width, dst->height};
  const int64_t total = (args->count ? args->count : 1) * dst->height * dst->width * dst->channels;
  reference_verdict verdict = {0};
  for (int64_t i = 0; i < total; i++) {
    const int64_t pixel = i / dst->channels,
                  at[] = {pixel / dst->width / dst->height, pixel / dst->width % dst->height,
                          pixel % dst->width, i % dst->channels};
    element e = {warp,
                 args,
                 args->index        ? args->index[at[0]]
                 : args->images > 1 ? at[0]
                                    : 0,
                 args->channels ? args->channels[at[3]] : at[3],
                 .scale = number(args->scale, at[3], 1),
                 .bias = number(args->bias, at[3], 0),
                 .in_f32 = in_f32};
    e.value = number(args->value, e.channel, 0);
    e.tolerance = fabs(e.scale) * largest / 1000;
    const int64_t place = offset(dst, args->dst_pitch.all, at), x = at[2] - window.x,
                  y = at[1] - window.y;
    const double found = reference_load(dst->dtype, (const uint8_t *)args->dst + place);
    double expected = stored(&e, e.value);
    const bool right =
        x < 0 || y < 0 || x >= window.width || y >= window.height
            ? is_close(&e, found, expected, 1)
            : judge(&e, args->matrices + 9 * at[0], (double)x, (double)y, found,
                    reference_load(dst->dtype, (const uint8_t *)before + place), &expected);
    verdict.mean_difference += fabs(found - expected) / (double)total;
    if (right || verdict.wrong++) continue;
    memcpy(verdict.at, at, sizeof at);
    verdict.found = found, verdict.expected = expected;
  }
  return verdict;
}
