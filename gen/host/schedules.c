/* The runtime's schedule for a problem, as Lua tables. */
#include "host.h"

static const char *const isa_names[] = {WEFT_ISA_NAMES, NULL};

static void set_known(lua_State *L, const char *name, int64_t value) {
  if (value != WEFT_ANY) host_set_integer(L, name, value);
}

static void set_loop(lua_State *L, const weft_loop *loop, const char *const names[4]) {
  set_known(L, names[0], loop->count);
  host_set_integer(L, names[1], loop->src);
  host_set_integer(L, names[2], loop->dst);
  host_set_integer(L, names[3], loop->period);
}

static void push_loop(lua_State *L, const weft_loop *loop) {
  lua_newtable(L);
  set_loop(L, loop, (const char *[]){"count", "src", "dst", "period"});
}

static void set_lookups(lua_State *L, const weft_tile_args *args, int64_t vector, int64_t windows) {
  const int64_t bytes =
      args->windows ? (args->block + vector - 1) / vector * vector * windows : 2 * vector;
  lua_newtable(L);
  for (int64_t i = 0; i < bytes; i++) {
    lua_pushinteger(L, args->index[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "index");
  if (!args->windows) return;
  lua_newtable(L);
  for (int64_t i = 0; i < bytes / weft_reach(vector); i++) {
    lua_pushinteger(L, args->windows[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "windows");
}

static void set_tile(lua_State *L, const weft_pass *pass) {
  static const char *const kinds[] = {
      "copy",   "fill",    "repeat", "shuffle", "interleave", "deinterleave", "transpose",
      "stream", "strided", "staged", "drained", "fetched",    "picked"};
  const weft_tile_kind kind = weft_kind_of(pass->key);
  const int64_t vector = (uint8_t)(pass->key >> 24), a = (uint8_t)(pass->key >> 8),
                b = (uint8_t)pass->key;
  lua_newtable(L);
  host_set_string(L, "kind", kinds[kind]);
  host_set_integer(L, "vector", vector);
  host_set_integer(L, "width", (uint8_t)(pass->key >> 16));
  host_set_integer(L, "a", a);
  host_set_integer(L, "b", b);
  lua_setfield(L, -2, "key");

  const weft_tile_args *args = &pass->args;
  const bool periodic = kind >= WEFT_TILE_TRANSPOSE;
  lua_newtable(L);
  host_set_integer(L, "width", args->width);
  set_loop(L, &args->outer, (const char *[]){"outer", "outer_src", "outer_dst", "outer_period"});
  set_loop(L, &args->inner, (const char *[]){"inner", "inner_src", "inner_dst", "inner_period"});
  host_set_integer(L, "band", args->band);
  host_set_integer(L, "depth", args->depth);
  host_set_integer(L, "align", args->align);
  host_set_integer(L, "ahead", args->ahead);
  host_set_integer(L, "stream", args->stream);
  host_set_integer(L, "block", args->block);
  host_set_integer(L, "next", args->next);
  if (args->src_rows)
    host_set_list(L, "src_rows", args->src_rows,
                  periodic ? args->outer.period + 2 * args->depth : a);
  if (args->dst_rows)
    host_set_list(L, "dst_rows", args->dst_rows, periodic ? args->inner.period + args->band : a);
  if (args->index) set_lookups(L, args, vector, a);
  lua_setfield(L, -2, "args");
}

static void push_pass(lua_State *L, const weft_pass *pass) {
  lua_newtable(L);
  set_tile(L, pass);
  host_set_string(L, "reads", (const char *[]){"src", "dst", "nothing"}[pass->reads]);
  host_set_integer(L, "only", pass->only);
  host_set_integer(L, "src_offset", pass->src_offset);
  host_set_integer(L, "dst_offset", pass->dst_offset);
  lua_newtable(L);
  for (int k = 0; k < pass->rank - 2; k++) {
    push_loop(L, &pass->loops[k]);
    lua_rawseti(L, -2, k + 1);
  }
  lua_setfield(L, -2, "loops");
}

static void push_axis(lua_State *L, const weft_axis *axis) {
  lua_newtable(L);
  host_set_integer(L, "extent", axis->extent);
  host_set_integer(L, "src", axis->src);
  host_set_integer(L, "dst", axis->dst);
  host_set_string(L, "border", weft_border_names[axis->border]);
  host_set_integer(L, "before", axis->before);
  host_set_integer(L, "after", axis->after);
}

static void push_schedule(lua_State *L, const weft_schedule *schedule) {
  lua_newtable(L);
  host_set_integer(L, "indices", schedule->indices);
  host_set_integer(L, "grains", schedule->grains);
  host_set_integer(L, "most", schedule->most);
  host_set_integer(L, "streams", schedule->streams);
  push_loop(L, &schedule->cut);
  lua_setfield(L, -2, "cut");
  lua_newtable(L);
  for (int k = 0; k < schedule->rank; k++) {
    push_axis(L, &schedule->axes[k]);
    lua_rawseti(L, -2, k + 1);
  }
  lua_setfield(L, -2, "axes");
  lua_newtable(L);
  int count = 0;
  for (const weft_pass *pass = schedule->passes; pass; pass = pass->next) {
    push_pass(L, pass);
    lua_rawseti(L, -2, ++count);
  }
  lua_setfield(L, -2, "passes");
}

static int schedule_of(lua_State *L) {
  weft_move move;
  host_read_problem(L, 1, &move);
  weft_toolbox toolbox = {.isa = (weft_isa)luaL_checkoption(L, 2, NULL, isa_names)};
  if (lua_istable(L, 3)) {
    toolbox.knobs = (weft_knobs){host_integer(L, 3, "vector"), host_integer(L, 3, "cols"),
                                 host_integer(L, 3, "band"),   host_integer(L, 3, "ahead"),
                                 host_integer(L, 3, "stream"), host_integer(L, 3, "depth"),
                                 host_integer(L, 3, "align"),  host_integer(L, 3, "order"),
                                 host_integer(L, 3, "stage"),  host_integer(L, 3, "looped")};
  }
  weft_schedule schedule;
  const weft_status status = weft_schedule_move(&schedule, &move, &toolbox);
  if (status == WEFT_OK) push_schedule(L, &schedule);
  weft_schedule_free(&schedule);
  return status == WEFT_OK ? 1 : luaL_error(L, "%s", weft_status_text(status));
}

/* The sets that this CPU runs and WEFT_ISA allows, best first. */
static int usable_isas(lua_State *L) {
  weft_isa isa;
  weft_error error;
  if (weft_check_search(WEFT_SEARCH(NULL), &isa, &error) != WEFT_OK)
    return host_fail(L, error.message);
  lua_newtable(L);
  for (int i = 1; isa != WEFT_ISA_BEST; isa = weft_isa_below(isa)) {
    lua_pushstring(L, isa_names[isa]);
    lua_rawseti(L, -2, i++);
  }
  return 1;
}

const luaL_Reg host_schedules[] = {
    {"schedule", schedule_of}, {"usable_isas", usable_isas}, {NULL, NULL}};
