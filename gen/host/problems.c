/* Operators and signatures, by the runtime's own rules. */
#include "host.h"

/* What the command plans, or a program that it starts, is no product's problem. */
__attribute__((constructor)) static void stop_recording(void) {
  unsetenv("WEFT_RECORD");
}

void host_read_op(lua_State *L, int index, weft_op *op, int64_t *stored) {
  *op = (weft_op){.kind = (weft_op_kind)host_word(L, index, "op", weft_op_names),
                  .block = host_integer(L, index, "block"),
                  .axis = host_integer(L, index, "axis"),
                  .layout = (weft_layout)host_word(L, index, "layout", weft_layout_names)};
  if (op->kind == WEFT_PAD)
    op->border = (weft_border)host_word(L, index, "mode", weft_border_names);
  else
    op->mode = (weft_block_mode)host_word(L, index, "mode", weft_block_mode_names);
  host_list(L, index, "perm", &op->perm);
  host_list(L, index, "repeats", &op->repeats);
  host_list(L, index, "before", &op->before);
  host_list(L, index, "after", &op->after);
  host_list(L, index, "out_shape", &op->shape);
  host_list(L, index, "start", &op->start);
  host_list(L, index, "stop", &op->stop);
  host_list(L, index, "step", &op->step);
  lua_getfield(L, index, "value");
  op->value = lua_tonumber(L, -1);
  *stored = lua_tointeger(L, -1);
  const weft_dtype dtype = (weft_dtype)host_word(L, index, "dtype", weft_dtype_names);
  if (lua_isinteger(L, -1) && (dtype == WEFT_S64 || (dtype == WEFT_U64 && *stored >= 0)))
    op->stored = stored;
  lua_pop(L, 1);
}

void host_read_tensor(lua_State *L, int index, weft_tensor *tensor) {
  tensor->dtype = (weft_dtype)host_word(L, index, "dtype", weft_dtype_names);
  host_list(L, index, "shape", &tensor->shape);
  host_list(L, index, "strides", &tensor->strides);
}

static void set_range(lua_State *L, const char *name, weft_range range) {
  host_set_list(L, name, (int64_t[]){range.low, range.high}, 2);
}

void host_push_signature(lua_State *L, const weft_signature *signature) {
  char text[WEFT_SIGNATURE_TEXT];
  weft_print_signature(signature->at, text, sizeof text);
  lua_newtable(L);
  host_set_string(L, "signature", text);
  host_set_list(L, "numbers", signature->at, (int64_t)signature->length);
}

void host_push_problem(lua_State *L, const weft_move *move) {
  weft_signature signature;
  weft_sign(move, &signature);
  host_push_signature(L, &signature);
  host_set_integer(L, "src_offset", move->src_offset);
  host_set_integer(L, "dst_offset", move->dst_offset);
  host_set_integer(L, "fill", (int64_t)move->fill);
  host_set_integer(L, "bytes", weft_bytes_written(move));
  set_range(L, "src_range", weft_src_range(move));
  set_range(L, "dst_range", weft_dst_range(move));
}

void host_read_problem(lua_State *L, int index, weft_move *move) {
  weft_error error;
  if (weft_parse_signature(luaL_checkstring(L, index), move, &error) != WEFT_OK)
    luaL_error(L, "%s", error.message);
}

static int lower(lua_State *L) {
  weft_op op;
  int64_t stored;
  weft_tensor src, dst;
  host_read_op(L, 1, &op, &stored);
  host_read_tensor(L, 1, &src);
  weft_error error;
  if (weft_output(&op, &src, &dst, &error) != WEFT_OK) return host_fail(L, error.message);
  host_list(L, 1, "out_strides", &dst.strides);
  weft_move move;
  weft_range src_range;
  if (weft_lower(&op, &src, &dst, &move, &src_range, &error) != WEFT_OK)
    return host_fail(L, error.message);
  weft_canonicalise(&move);
  host_push_problem(L, &move);
  set_range(L, "src_range", src_range);
  host_set_list(L, "out_shape", dst.shape.at, dst.shape.count);
  return 1;
}

static int parse_signature(lua_State *L) {
  weft_move move;
  weft_error error;
  if (strstr(luaL_checkstring(L, 1), "warp")) {
    weft_warp warp;
    if (weft_parse_warp(lua_tostring(L, 1), &warp, &error) != WEFT_OK)
      return host_fail(L, error.message);
    host_push_warp(L, &warp, &(weft_warp_args){0});
    return 1;
  }
  if (weft_parse_signature(luaL_checkstring(L, 1), &move, &error) != WEFT_OK)
    return host_fail(L, error.message);
  host_push_problem(L, &move);
  return 1;
}

static int print_signature(lua_State *L) {
  weft_signature signature = {0};
  for (int i = 0; i < WEFT_COUNT(signature.at) && lua_rawgeti(L, 1, i + 1) != LUA_TNIL; i++) {
    signature.at[i] = lua_tointeger(L, -1);
    lua_pop(L, 1);
  }
  char text[WEFT_SIGNATURE_TEXT];
  weft_print_signature(signature.at, text, sizeof text);
  lua_pushstring(L, text);
  return 1;
}

const luaL_Reg host_problems[] = {{"lower", lower},
                                  {"parse_signature", parse_signature},
                                  {"print_signature", print_signature},
                                  {NULL, NULL}};
