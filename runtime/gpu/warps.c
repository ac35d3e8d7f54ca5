/* Warps. A GPU's work-items take a few pixels each, in tiles that keep their taps close together at
 * any angle. A CPU's take a whole tile, in vectors. Many channels are shared out in slices. */
#include "launch.h"

enum { GPU_GROUP = 128, GPU_ACROSS = 32, GPU_ROWS_EACH = 2 };
enum { CPU_LANES = 16, CPU_TILE_WIDTH = 256, CPU_TILE_HEIGHT = 16 };
enum { MOST_SIDE = 4096, MOST_SLICE = 4, MOST_BATCH = 2 };

int64_t weft_dense_pixel(const weft_image *image) {
  return weft_dtype_width(image->dtype) * (image->layout == WEFT_NHWC ? image->channels : 1);
}

static void define_images(weft_launch *launch, const weft_warp *warp) {
  static const char *const types[] = {"F32", "F16", "S8", "U8"};
  const weft_image *src = &warp->src, *dst = &warp->dst;
  weft_define_word(launch, "SRC_TYPE", types[src->dtype]);
  weft_define_type(launch, "SRC_CELL", weft_dtype_width(src->dtype));
  weft_define(launch, "SRC_HEIGHT", src->height);
  weft_define(launch, "SRC_WIDTH", src->width);
  weft_define(launch, "SRC_CHANNELS", src->channels);
  weft_define(launch, "SRC_PIXEL", weft_dense_pixel(src));
  weft_define_word(launch, "DST_TYPE", types[dst->dtype]);
  weft_define_type(launch, "DST_CELL", weft_dtype_width(dst->dtype));
  weft_define(launch, "DST_HEIGHT", dst->height);
  weft_define(launch, "DST_WIDTH", dst->width);
  weft_define(launch, "DST_CHANNELS", dst->channels);
  weft_define(launch, "DST_PIXEL", weft_dense_pixel(dst));
}

static void define_sampling(weft_launch *launch, const weft_warp *warp) {
  static const int taps[] = {[WEFT_NEAREST] = 1, [WEFT_LINEAR] = 2, [WEFT_CUBIC] = 4};
  const bool yuv = warp->format != WEFT_PLAIN;
  weft_define_index(launch, 0);
  weft_define_word(launch, "BORDER", weft_border_macros[warp->border]);
  weft_define(launch, "TAPS", taps[warp->interpolation]);
  weft_define(launch, "CLIP_HORIZON", warp->clip_horizon);
  weft_define(launch, "YUV", yuv);
  weft_define(launch, "V_FIRST", warp->format == WEFT_NV21);
  weft_define(launch, "BT709", yuv && warp->yuv == WEFT_BT709);
  weft_define(launch, "FULL_RANGE", yuv && warp->full_range);
}

void weft_launch_warp(weft_launch *launch, const weft_warp *warp, weft_device_traits device,
                      bool dense) {
  static const char *const parts[][7] = {
      {"lane", "fold", "cells", "taps", "pixels", "warp", NULL},
      {"lanes", "fold", "cells", "taps", "pixels", "warp", NULL}};
  const weft_image *src = &warp->src, *dst = &warp->dst;
  const weft_device_knobs *knobs = &device.knobs;
  const int64_t most =
      device.cpu ? 1
                 : weft_within(knobs->group, 1, device.group, weft_min(device.group, GPU_GROUP));
  const int64_t across = weft_within(knobs->across, 1, most, weft_min(most, GPU_ACROSS));
  const int64_t rows = most / across;
  const int64_t width =
      device.cpu ? weft_within(knobs->width, CPU_LANES, MOST_SIDE, CPU_TILE_WIDTH) : across;
  const int64_t height = device.cpu ? weft_within(knobs->height, 1, MOST_SIDE, CPU_TILE_HEIGHT)
                                    : rows * weft_within(knobs->turns, 1, MOST_SIDE, GPU_ROWS_EACH);
  const int64_t slices = weft_ceil_div(dst->channels, MOST_SLICE),
                slice = weft_ceil_div(dst->channels, slices);
  weft_start_launch(launch, parts[device.cpu],
                    weft_ceil_div(dst->width, width) * weft_ceil_div(dst->height, height) * slices,
                    across * rows);
  define_images(launch, warp);
  define_sampling(launch, warp);
  /* One load takes all of a pixel's bytes. A GPU needs them aligned, so cannot take three. */
  const int64_t pixel = weft_dense_pixel(src);
  const bool whole = dense && weft_dtype_width(src->dtype) == 1 && pixel >= 2 && pixel <= 4 &&
                     (pixel != 3 || (device.cpu && src->width > 1));
  if (!device.cpu) launch->align = whole ? pixel : weft_dtype_width(src->dtype);
  weft_define(launch, "DENSE", dense);
  weft_define(launch, "SLICE", slice);
  weft_define(launch, "BATCH", device.cpu ? 1 : weft_min(height / rows, MOST_BATCH));
  weft_define(launch, "JOINS_CHANNELS",
              !device.cpu && dense && dst->layout == WEFT_NHWC && slice == 4 &&
                  weft_dense_pixel(dst) == 4);
  weft_define(launch, "WHOLE_PIXELS", whole);
  weft_define_type(launch, "SRC_WORD", pixel == 2 ? 2 : 4);
  weft_define(launch, "LANES", device.cpu ? CPU_LANES : 1);
  weft_define(launch, "ACROSS", across);
  weft_define(launch, "TILE_WIDTH", width);
  weft_define(launch, "TILE_HEIGHT", height);
}
