/* Checks a warp's problem, and the arguments of a run. */
#include "warp.h"

const char *const weft_interpolation_names[] = {"linear", "nearest", "cubic", NULL};
const char *const weft_format_names[] = {"plain", "nv12", "nv21", NULL};
const char *const weft_yuv_names[] = {"bt601", "bt709", NULL};

static weft_status check_image(const weft_image *image, const char *role, weft_error *error) {
  if ((unsigned)image->dtype > WEFT_U8)
    return WEFT_REFUSE(error, "warp: the %s must be f32, f16, s8 or u8", role);
  if ((unsigned)image->layout > WEFT_NHWC)
    return WEFT_REFUSE(error, "warp: the %s's layout is neither nchw nor nhwc", role);
  const int64_t sides[] = {image->height, image->width, image->channels};
  for (int k = 0; k < 3; k++) {
    if (sides[k] >= 0 && sides[k] <= WEFT_MAX_SIDE) continue;
    return WEFT_REFUSE(error, "warp: the %s's %s is %" PRId64 ", but must be from 0 to 2^28", role,
                       (const char *[]){"height", "width", "channel count"}[k], sides[k]);
  }
  if (weft_fits(sides[0] * sides[1], 4 * sides[2])) return WEFT_OK;
  return WEFT_REFUSE(error, "warp: the %s overflows: it holds over 2^56 bytes", role);
}

weft_status weft_check_warp(const weft_warp *warp, weft_error *error) {
  if (!warp) return WEFT_REFUSE(error, "warp is NULL");
  const weft_image *src = &warp->src;
  WEFT_TRY(check_image(src, "source", error));
  WEFT_TRY(check_image(&warp->dst, "output", error));
  if (!src->height || !src->width || !src->channels)
    return WEFT_REFUSE(error, "warp: the source image is empty");
  if ((unsigned)warp->border > WEFT_TRANSPARENT)
    return WEFT_REFUSE(error, "warp: the border is unknown");
  if ((unsigned)warp->interpolation > WEFT_CUBIC)
    return WEFT_REFUSE(error, "warp: interpolation must be linear, nearest or cubic");
  if ((unsigned)warp->format > WEFT_NV21 || (unsigned)warp->yuv > WEFT_BT709)
    return WEFT_REFUSE(error, "warp: the format or its yuv standard is unknown");
  if (warp->format != WEFT_PLAIN && (src->dtype != WEFT_U8 || src->channels != 1)) {
    return WEFT_REFUSE(error, "warp: the luma of %s is u8 with 1 channel",
                       weft_format_names[warp->format]);
  }
  return WEFT_OK;
}

static weft_status describe(weft_batch *batch, const weft_image *image, int64_t count,
                            weft_pitch pitch, const char *role, bool written, weft_error *error) {
  const bool planar = image->layout == WEFT_NCHW;
  const int c = planar ? 1 : 3, h = planar ? 2 : 1;
  weft_list shape, strides;
  shape.count = strides.count = 4;
  shape.at[0] = count, shape.at[c] = image->channels, shape.at[h] = image->height,
  shape.at[h + 1] = image->width;
  int64_t stride = weft_dtype_width(image->dtype);
  for (int k = 3; k >= 0; k--) {
    strides.at[k] = stride = pitch.all ? pitch.all[k] : k == h && pitch.row ? pitch.row : stride;
    if (!weft_fits(stride, weft_max(shape.at[k], 1)))
      return WEFT_REFUSE(error, "%s overflows: it spans over 2^56 bytes", role);
    stride = weft_abs(stride) * shape.at[k];
  }
  weft_view view;
  WEFT_TRY(weft_view_of(&view, image->dtype, &shape, &strides, role, error));
  if (written && (pitch.all || pitch.row)) WEFT_TRY(weft_check_nesting(&view, error));
  /* An axis of 1 has no stride to speak of, so it takes the one that keeps the fast paths open. */
  *batch = (weft_batch){image->height,   image->width,        image->channels, view.strides[0],
                        view.strides[h], view.strides[h + 1], view.strides[c], view.range};
  if (image->channels == 1) batch->channel = view.width;
  if (image->width == 1) batch->pixel = view.width;
  const int64_t plane =
      (image->height - 1) * weft_abs(batch->row) + image->width * weft_abs(batch->pixel);
  if (written || plane < INT32_MAX - 256) return WEFT_OK;
  return WEFT_REFUSE(error, "one plane of %s spans %" PRId64 " bytes, and the limit is 2 GiB", role,
                     plane);
}

static weft_status check_numbers(weft_numbers numbers, int64_t channels, const char *name,
                                 weft_error *error) {
  if (numbers.count == 0 || (numbers.at && (numbers.count == 1 || numbers.count == channels)))
    return WEFT_OK;
  return WEFT_REFUSE(error, "%s has %" PRId64 " numbers for %" PRId64 " channels", name,
                     numbers.at ? numbers.count : 0, channels);
}

weft_status weft_check_warp_lists(const weft_warp *warp, const weft_warp_args *args,
                                  weft_error *error) {
  const int64_t sampled = weft_sample_channels(warp), made = warp->dst.channels;
  if (!args->channels && made != sampled) {
    return WEFT_REFUSE(error, "channels is needed to make %" PRId64 " channels of %" PRId64, made,
                       sampled);
  }
  for (int64_t c = 0; args->channels && c < made; c++) {
    if (args->channels[c] >= 0 && args->channels[c] < sampled) continue;
    return WEFT_REFUSE(error, "channels names channel %d, but the source has %" PRId64,
                       (int)args->channels[c], sampled);
  }
  WEFT_TRY(check_numbers(args->scale, made, "scale", error));
  WEFT_TRY(check_numbers(args->bias, made, "bias", error));
  return check_numbers(args->value, sampled, "value", error);
}

weft_status weft_check_warp_batch(const weft_warp_args *args, weft_error *error) {
  if (args->count < 0 || args->images < 0) return WEFT_REFUSE(error, "count or images is negative");
  if (!args->index && args->images != 1 && args->images != args->count) {
    return WEFT_REFUSE(error, "%" PRId64 " matrices for %" PRId64 " images need an index",
                       args->count, args->images);
  }
  for (int64_t m = 0; args->index && m < args->count; m++) {
    if (args->index[m] >= 0 && args->index[m] < args->images) continue;
    return WEFT_REFUSE(error, "index[%" PRId64 "] is %d, but there are %" PRId64 " images", m,
                       (int)args->index[m], args->images);
  }
  return WEFT_OK;
}

static weft_status check_window(weft_rect *window, const weft_image *dst, weft_error *error) {
  if (window->width == 0) *window = (weft_rect){0, 0, dst->width, dst->height};
  if (window->x >= 0 && window->y >= 0 && window->width >= 0 && window->height >= 0 &&
      window->width <= dst->width - window->x && window->height <= dst->height - window->y) {
    return WEFT_OK;
  }
  return WEFT_REFUSE(error, "the window does not lie inside the output");
}

static void set_colours(const weft_warp *warp, float *colours) {
  const double red = warp->yuv == WEFT_BT601 ? 0.299 : 0.2126,
               blue = warp->yuv == WEFT_BT601 ? 0.114 : 0.0722;
  const double luma = warp->full_range ? 1 : 255.0 / 219,
               chroma = warp->full_range ? 2 : 2 * 255.0 / 224;
  const double v = chroma * (1 - red), u = chroma * (1 - blue), green = 1 - red - blue;
  const double gains[] = {0, v, -u * blue / green, -v * red / green, u, 0};
  colours[0] = (float)luma;
  colours[1] = warp->full_range ? 0 : (float)(-16 * luma);
  for (int i = 0; i < 6; i++) colours[2 + i] = (float)gains[i ^ (warp->format == WEFT_NV21)];
}

static weft_status prepare(weft_warp_run *run, weft_error *error) {
  const weft_warp *warp = &run->warp;
  weft_warp_args *args = &run->args;
  args->count += !args->count;
  args->images += !args->images;
  WEFT_TRY(weft_check_warp_batch(args, error));
  WEFT_TRY(weft_check_warp_lists(warp, args, error));
  for (int64_t c = 0; c < args->value.count; c++)
    WEFT_TRY(weft_encode(warp->src.dtype, args->value.at[c], &(uint64_t){0}, error));
  WEFT_TRY(check_window(&args->window, &warp->dst, error));
  WEFT_TRY(
      describe(&run->src, &warp->src, args->images, args->src_pitch, "the source", false, error));
  WEFT_TRY(
      describe(&run->dst, &warp->dst, args->count, args->dst_pitch, "the output", true, error));
  run->chroma = (weft_batch){0};
  if (warp->format == WEFT_PLAIN) return WEFT_OK;
  set_colours(warp, run->colours);
  const weft_image chroma = {WEFT_U8, WEFT_NHWC, (warp->src.height + 1) / 2,
                             (warp->src.width + 1) / 2, 2};
  return describe(&run->chroma, &chroma, args->images, args->chroma_pitch, "the chroma", false,
                  error);
}

weft_status weft_prepare_warp(weft_warp_run *run, const weft_warp *warp, const weft_warp_args *args,
                              weft_error *error) {
  run->warp = *warp;
  run->args = *args;
  const weft_status status = prepare(run, error);
  if (status != WEFT_OK) weft_say_where(error, "warp");
  return status;
}

weft_status weft_check_warp_pointers(const weft_warp_run *run, weft_error *error) {
  const weft_warp_args *args = &run->args;
  if (!args->src || !args->dst || !args->matrices ||
      (run->warp.format != WEFT_PLAIN && !args->chroma)) {
    return WEFT_REFUSE(error, "warp: %s is NULL",
                       !args->src        ? "src"
                       : !args->dst      ? "dst"
                       : !args->matrices ? "matrices"
                                         : "chroma");
  }
  const int64_t made = run->dst.channels;
  const struct {
    const void *data;
    weft_range range;
  } inputs[] = {{args->src, run->src.range},
                {args->chroma, run->chroma.range},
                {args->matrices, {0, 36 * args->count}},
                {args->index, {0, args->index ? 4 * args->count : 0}},
                {args->channels, {0, args->channels ? 4 * made : 0}}};
  for (int i = 0; i < WEFT_COUNT(inputs); i++) {
    if (weft_overlap(inputs[i].data, inputs[i].range, args->dst, run->dst.range))
      return WEFT_FAIL(error, WEFT_OVERLAP, "warp: %s", weft_status_text(WEFT_OVERLAP));
  }
  return WEFT_OK;
}
