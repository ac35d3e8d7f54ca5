/* Warps as Lua tables, and their trial against the reference. */
#include "host.h"
#include "warp_reference.h"

#include <math.h>

static weft_numbers read_numbers(lua_State *L, int index, const char *name) {
  int count;
  const float *at = host_numbers(L, index, name, sizeof(float), true, &count);
  return (weft_numbers){count, at};
}

static bool read_flag(lua_State *L, int index, const char *name) {
  lua_getfield(L, index, name);
  return lua_toboolean(L, -1);
}

void host_read_warp(lua_State *L, int index, weft_warp *warp, weft_warp_args *args) {
  luaL_checkstack(L, 32, NULL);
  weft_list shape = {0}, size = {0}, window = {0};
  host_list(L, index, "shape", &shape);
  host_list(L, index, "size", &size);
  host_list(L, index, "window", &window);
  int count;
  *args = (weft_warp_args){.images = shape.at[0],
                           .channels =
                               host_numbers(L, index, "channels", sizeof(int32_t), false, &count),
                           .window = {window.at[0], window.at[1], window.at[2], window.at[3]}};
  args->scale = read_numbers(L, index, "scale");
  args->bias = read_numbers(L, index, "bias");
  args->value = read_numbers(L, index, "value");
  const weft_layout layout = (weft_layout)host_word(L, index, "layout", weft_layout_names);
  const bool planar = layout == WEFT_NCHW;
  *warp = (weft_warp){
      {(weft_dtype)host_word(L, index, "dtype", weft_dtype_names), layout, shape.at[1 + planar],
       shape.at[2 + planar], shape.at[planar ? 1 : 3]},
      {(weft_dtype)host_word(L, index, "out_dtype", weft_dtype_names),
       (weft_layout)host_word(L, index, "out_layout", weft_layout_names), size.at[0], size.at[1],
       count},
      (weft_border)host_word(L, index, "border", weft_border_names),
      (weft_interpolation)host_word(L, index, "interpolation", weft_interpolation_names),
      read_flag(L, index, "clip_horizon"),
      (weft_format)host_word(L, index, "format", weft_format_names),
      (weft_yuv)host_word(L, index, "yuv", weft_yuv_names),
      read_flag(L, index, "full_range")};
  if (!args->channels) warp->dst.channels = weft_sample_channels(warp);
}

static void set_numbers(lua_State *L, const char *name, int64_t count, const float *reals,
                        const int32_t *wholes) {
  if (!count || !(reals || wholes)) return;
  lua_newtable(L);
  for (int64_t i = 0; i < count; i++) {
    if (reals)
      lua_pushnumber(L, reals[i]);
    else
      lua_pushinteger(L, wholes[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, name);
}

static void set_image(lua_State *L, const char *name, const weft_image *image) {
  lua_newtable(L);
  host_set_string(L, "dtype", weft_dtype_names[image->dtype]);
  host_set_string(L, "layout", weft_layout_names[image->layout]);
  host_set_integer(L, "height", image->height);
  host_set_integer(L, "width", image->width);
  host_set_integer(L, "channels", image->channels);
  lua_setfield(L, -2, name);
}

void host_push_warp(lua_State *L, const weft_warp *warp, const weft_warp_args *args) {
  weft_signature signature;
  weft_sign_warp(warp, &signature);
  host_push_signature(L, &signature);
  const weft_image *dst = &warp->dst;
  host_set_integer(L, "bytes",
                   weft_max(args->count, 1) * dst->height * dst->width * dst->channels *
                       weft_dtype_width(dst->dtype));
  host_set_integer(L, "fill", 0);
  lua_newtable(L);
  set_image(L, "src", &warp->src);
  set_image(L, "dst", dst);
  host_set_string(L, "border", weft_border_names[warp->border]);
  host_set_string(L, "interpolation", weft_interpolation_names[warp->interpolation]);
  host_set_string(L, "format", weft_format_names[warp->format]);
  host_set_string(L, "yuv", weft_yuv_names[warp->yuv]);
  host_set_integer(L, "clip_horizon", warp->clip_horizon);
  host_set_integer(L, "full_range", warp->full_range);
  host_set_integer(L, "images", args->images);
  host_set_integer(L, "count", args->count);
  set_numbers(L, "channels", dst->channels, NULL, args->channels);
  set_numbers(L, "scale", args->scale.count, args->scale.at, NULL);
  set_numbers(L, "bias", args->bias.count, args->bias.at, NULL);
  set_numbers(L, "value", args->value.count, args->value.at, NULL);
  const weft_rect *w = &args->window;
  if (w->width) host_set_list(L, "window", (int64_t[]){w->x, w->y, w->width, w->height}, 4);
  lua_setfield(L, -2, "warp");
}

static int lower_warp(lua_State *L) {
  weft_warp warp;
  weft_warp_args args;
  host_read_warp(L, 1, &warp, &args);
  if (args.images < 1) return host_fail(L, "warp: the source image is empty");
  weft_warp_args batch = args;
  batch.count = args.images;
  weft_warp_run run;
  weft_error error;
  if (weft_check_warp(&warp, &error) != WEFT_OK ||
      weft_prepare_warp(&run, &warp, &batch, &error) != WEFT_OK)
    return host_fail(L, error.message);
  host_push_warp(L, &warp, &args);
  return 1;
}

typedef struct warp_trial {
  weft_warp warp;
  weft_warp_args args;
  weft_plan *plan;
  weft_cl_plan *on_device; /* in place of the plan */
  float matrix[9];
  int64_t strides[3][4];
  uint8_t *memory[4]; /* source, chroma, output, and the output beforehand */
  int32_t *channels;
} warp_trial;

static size_t dense_pitch(const weft_image *image, int64_t *strides, weft_pitch *pitch) {
  const bool planar = image->layout == WEFT_NCHW;
  strides[3] = weft_dtype_width(image->dtype);
  strides[2] = strides[3] * (planar ? image->width : image->channels);
  strides[1] = strides[2] * (planar ? image->height : image->width);
  strides[0] = strides[1] * (planar ? image->channels : image->height);
  pitch->all = strides;
  return (size_t)strides[0];
}

/* Floats are noise from 64 to 256, made by fixing the top of their exponents. */
static bool prepare(warp_trial *t) {
  const weft_image *src = &t->warp.src, *dst = &t->warp.dst;
  const weft_image chroma = {WEFT_U8, WEFT_NHWC, (src->height + 1) / 2, (src->width + 1) / 2, 2};
  const size_t src_size = dense_pitch(src, t->strides[0], &t->args.src_pitch),
               dst_size = dense_pitch(dst, t->strides[2], &t->args.dst_pitch);
  t->args.src = t->memory[0] = host_noise(src_size, 1);
  t->args.chroma = t->memory[1] =
      host_noise(dense_pitch(&chroma, t->strides[1], &t->args.chroma_pitch), 2);
  t->args.dst = t->memory[2] = host_noise(dst_size, 3);
  t->memory[3] = host_noise(dst_size, 3);
  t->args.channels = t->channels = malloc((size_t)(dst->channels + 1) * sizeof(int32_t));
  if (!t->memory[0] || !t->memory[1] || !t->memory[2] || !t->memory[3] || !t->channels)
    return false;
  for (size_t i = 3; src->dtype == WEFT_F32 && i < src_size; i += 4)
    t->memory[0][i] = t->memory[0][i - 1] & 0x80 ? 0x42 : 0x43;
  for (size_t i = 1; src->dtype == WEFT_F16 && i < src_size; i += 2)
    t->memory[0][i] = (uint8_t)(0x54 + t->memory[0][i] % 8);
  for (int64_t c = 0; c < dst->channels; c++)
    t->channels[c] = (int32_t)(c % weft_sample_channels(&t->warp));
  t->args.matrices = t->matrix;
  return true;
}

static void run_trial(const void *trial) {
  weft_run_warp(((const warp_trial *)trial)->plan, &((const warp_trial *)trial)->args, NULL);
}

/* A resize, then the same turned a little and tilted, which is the one that is timed. */
static bool is_right(warp_trial *t) {
  const weft_image *dst = &t->warp.dst;
  float *m = t->matrix;
  if (weft_resize_matrix(&t->warp.src, dst, m, NULL) != WEFT_OK)
    return true; /* the output is empty */
  for (int tilted = 0; tilted < 2; tilted++) {
    if (tilted)
      m[1] = m[0] / 16, m[3] = -m[4] / 32, m[6] = 0.03F / (float)dst->width,
      m[7] = 0.05F / (float)dst->height;
    memcpy(t->memory[2], t->memory[3], (size_t)t->strides[2][0]);
    const weft_status status = t->on_device ? weft_cl_run_warp(t->on_device, &t->args, NULL)
                                            : weft_run_warp(t->plan, &t->args, NULL);
    if (status != WEFT_OK ||
        reference_judge(&t->warp, &t->args, t->memory[3], 256, t->on_device).wrong)
      return false;
  }
  return true;
}

static int report(lua_State *L, warp_trial *t, double budget) {
  if (!prepare(t)) return host_fail(L, "there is not enough memory for its tensors");
  const bool right = is_right(t);
  const host_race race = {run_trial, t,   t->memory[2], t->memory[3], (size_t)t->strides[2][0],
                          budget,    NULL};
  if (!t->on_device)
    return host_report(L, weft_isa_name(weft_plan_choice(t->plan).isa), right, &race);
  const weft_range ranges[] = {{0, t->strides[0][0]}, {0, t->strides[2][0]}, {0, t->strides[1][0]}};
  return host_report_device(L, (host_staged){.plan = t->on_device, .args = &t->args},
                            (const void *[]){t->args.src, t->args.dst, t->args.chroma}, ranges,
                            right, race);
}

int host_try_warp(lua_State *L, const char *signature, const host_target *target) {
  warp_trial t = {0};
  weft_error error;
  if (weft_parse_warp(signature, &t.warp, &error) != WEFT_OK ||
      (target->cl ? weft_cl_plan_warp(&t.on_device, target->cl, &t.warp, &error)
                  : weft_plan_warp(&t.plan, &t.warp, target->search, &error)) != WEFT_OK)
    return host_fail(L, error.message);
  const int results = report(L, &t, target->budget);
  weft_plan_free(t.plan);
  weft_cl_plan_free(t.on_device);
  free(t.channels);
  for (int i = 0; i < WEFT_COUNT(t.memory); i++) free(t.memory[i]);
  return results;
}

const luaL_Reg host_warps[] = {{"lower_warp", lower_warp}, {NULL, NULL}};
