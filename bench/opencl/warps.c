/* Warps, against one work-item for each pixel. That kernel is built for its types, channel count,
 * border and filter, and is told the sides at run time. */
#include "bench.h"
#include "warp_reference.h"

#include <math.h>
#include <stdio.h>

enum { MOST_CHANNELS = 64 };

typedef struct table {
  int32_t height, width, out_height, out_width, from[MOST_CHANNELS];
  float m[9], value, scale[MOST_CHANNELS], bias[MOST_CHANNELS];
} table;

static const char plain[] =
    "typedef struct {\n"
    "  int height, width, out_height, out_width, from[64];\n"
    "  float m[9], value, scale[64], bias[64];\n"
    "} table;\n"
    "static int fold(int p, int n) {\n"
    "  if (p >= 0 && p < n) return p;\n"
    "  if (BORDER < 2) return BORDER == 0 ? -1 : clamp(p, 0, n - 1);\n"
    "  const int period = BORDER == 4 ? n : 2 * n - 2 * (BORDER == 2);\n"
    "  const int q = (p % period + period) % period;\n"
    "  return q < n ? q : period - q - (BORDER == 3);\n"
    "}\n"
    "static float weight(float d) {\n"
    "  if (TAPS < 4) return TAPS == 1 ? 1 : 1 - d;\n"
    "  return d <= 1 ? (1.25f * d - 2.25f) * d * d + 1 : -0.75f * (((d - 5) * d + 8) * d - 4);\n"
    "}\n"
    "kernel void run(global const SRC *src, global DST *dst, constant table *t) {\n"
    "  const int i = get_global_id(0), x = i % t->out_width, y = i / t->out_width;\n"
    "  if (y >= t->out_height) return;\n"
    "  const float w = t->m[6] * x + t->m[7] * y + t->m[8];\n"
    "  const float u = (t->m[0] * x + t->m[1] * y + t->m[2]) / w;\n"
    "  const float v = (t->m[3] * x + t->m[4] * y + t->m[5]) / w;\n"
    "  const int left = (int)(TAPS == 1 ? rint(u) : floor(u)) - TAPS / 4;\n"
    "  const int top = (int)(TAPS == 1 ? rint(v) : floor(v)) - TAPS / 4;\n"
    "  int pixels[TAPS * TAPS];\n"
    "  float weights[TAPS * TAPS];\n"
    "  for (int k = 0; k < TAPS * TAPS; k++) {\n"
    "    const int px = left + k % TAPS, py = top + k / TAPS;\n"
    "    const int column = fold(px, t->width), row = fold(py, t->height);\n"
    "    pixels[k] = column < 0 || row < 0 ? -1 : row * t->width + column;\n"
    "    weights[k] = weight(fabs(u - px)) * weight(fabs(v - py));\n"
    "  }\n"
    "  for (int c = 0; c < OUT_CHANNELS; c++) {\n"
    "    float sum = 0;\n"
    "    for (int k = 0; k < TAPS * TAPS; k++) {\n"
    "      const int at = PLANAR ? t->from[c] * t->height * t->width + pixels[k]\n"
    "                            : pixels[k] * CHANNELS + t->from[c];\n"
    "      sum += weights[k] * (pixels[k] < 0 ? t->value : LOAD);\n"
    "    }\n"
    "    sum = sum * t->scale[c] + t->bias[c];\n"
    "    const int at = OUT_PLANAR ? c * t->out_height * t->out_width + i : i * OUT_CHANNELS + c;\n"
    "    STORE;\n"
    "  }\n"
    "}\n";

static size_t output_size(const bench_case *about) {
  const weft_image *dst = &about->warp.dst;
  return (size_t)(dst->height * dst->width * dst->channels * weft_dtype_width(dst->dtype));
}

static weft_status plan(entry *e, weft_error *error) {
  return weft_cl_plan_warp(&e->plan, e->cl, &e->about->warp, error);
}

static weft_status enqueue(entry *e, weft_error *error) {
  const weft_cl_warp_buffers buffers = {.src = {e->src, 0}, .dst = {e->dst, 0}};
  return weft_cl_enqueue_warp(e->plan, &e->about->args, &buffers, NULL, error);
}

static weft_status build(entry *e, weft_error *error) {
  static const char *const types[] = {"float", "half", "char", "uchar"};
  static const char *const stores[] = {"dst[at] = sum", "vstore_half(sum, at, dst)",
                                       "dst[at] = floor(clamp(sum, -128.0f, 127.0f) + 0.5f)",
                                       "dst[at] = clamp(sum, 0.0f, 255.0f) + 0.5f"};
  static const int taps[] = {[WEFT_NEAREST] = 1, [WEFT_LINEAR] = 2, [WEFT_CUBIC] = 4};
  const weft_warp *warp = &e->about->warp;
  const weft_warp_args *args = &e->about->args;
  const weft_image *src = &warp->src, *dst = &warp->dst;
  if (dst->channels > MOST_CHANNELS) return WEFT_REFUSE(error, "it has too many channels");
  table t = {(int32_t)src->height, (int32_t)src->width, (int32_t)dst->height, (int32_t)dst->width,
             .value = weft_number(args->value, 0, 0)};
  memcpy(t.m, args->matrices, sizeof t.m);
  for (int c = 0; c < dst->channels; c++) {
    t.from[c] = args->channels ? args->channels[c] : c;
    t.scale[c] = weft_number(args->scale, c, 1);
    t.bias[c] = weft_number(args->bias, c, 0);
  }
  char source[sizeof plain + 400];
  snprintf(source, sizeof source,
           "#define SRC %s\n#define DST %s\n#define LOAD %s\n#define STORE %s\n"
           "enum { BORDER = %d, TAPS = %d, CHANNELS = %d, OUT_CHANNELS = %d, PLANAR = %d, "
           "OUT_PLANAR = %d };\n%s",
           types[src->dtype], types[dst->dtype],
           src->dtype == WEFT_F16 ? "vload_half(at, src)" : "src[at]", stores[dst->dtype],
           (int)warp->border, taps[warp->interpolation], (int)src->channels, (int)dst->channels,
           src->layout == WEFT_NCHW, dst->layout == WEFT_NCHW, plain);
  return build_plain(e, source, dst->height * dst->width, &t, sizeof t, error);
}

static weft_status run_on_cpu(entry *e, weft_error *error) {
  weft_plan *cpu;
  weft_warp_args args = e->about->args;
  args.src = e->source;
  args.dst = e->expected;
  WEFT_TRY(weft_plan_warp(&cpu, &e->about->warp, WEFT_SEARCH(&weft_stock), error));
  const weft_status status = weft_run_warp(cpu, &args, error);
  weft_plan_free(cpu);
  return status;
}

/* The sweep holds warps to their contract. This only makes sure that the work was done, and lets
 * one element in 200 fall on the other side of a tie. */
static bool agrees(const entry *e, const uint8_t *output) {
  const weft_dtype dtype = e->about->warp.dst.dtype;
  const size_t width = (size_t)weft_dtype_width(dtype);
  size_t far = 0;
  for (size_t i = 0; i < e->dst_size; i += width) {
    const double gap = reference_load(dtype, output + i) - reference_load(dtype, e->expected + i);
    far += !(fabs(gap) <= (width == 1 ? 1 : 0.01));
  }
  return far <= e->dst_size / width / 200;
}

const operation warps = {output_size, plan, enqueue, build, run_on_cpu, agrees};
