/* Warps as Lua tables. */
#include "host.h"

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

const luaL_Reg host_warps[] = {{"lower_warp", lower_warp}, {NULL, NULL}};
