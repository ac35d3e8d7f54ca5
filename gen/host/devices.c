/* OpenCL devices and their schedules. */
#include "host.h"
#include "opencl/plan.h"

static int launch(lua_State *L) {
  const char *signature = luaL_checkstring(L, 1);
  const weft_device_traits device = {lua_toboolean(L, 2), luaL_optinteger(L, 5, INT64_MAX),
                                     weft_parse_knobs(luaL_optstring(L, 4, ""))};
  weft_launch made;
  weft_warp warp;
  weft_move move;
  if (weft_parse_warp(signature, &warp, NULL) == WEFT_OK) {
    weft_launch_warp(&made, &warp, device, true);
  } else {
    host_read_problem(L, 1, &move);
    weft_launch_move(&made, &move, device, luaL_checkinteger(L, 3));
  }
  lua_newtable(L);
  host_set_string(L, "program", made.program);
  host_set_string(L, "macros", made.macros);
  host_set_integer(L, "groups", made.groups);
  host_set_integer(L, "group", made.group);
  host_set_integer(L, "align", made.align);
  lua_newtable(L);
  for (int i = 0; made.parts[i]; i++) {
    lua_pushstring(L, made.parts[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "parts");
  return 1;
}

static int devices(lua_State *L) {
  weft_cl_info info;
  weft_error error;
  int count = 0;
  lua_newtable(L);
  while (weft_cl_describe(count, &info, &error) == WEFT_OK) {
    lua_newtable(L);
    host_set_string(L, "name", info.name);
    host_set_string(L, "platform", info.platform);
    host_set_string(L, "driver", info.driver);
    host_set_string(L, "kind", info.cpu ? "cpu" : "gpu");
    host_set_integer(L, "memory", (int64_t)info.memory);
    lua_rawseti(L, -2, ++count);
  }
  return count ? 1 : host_fail(L, error.message);
}

/* A command has one device, so asking again gives the same. */
static int open_device(lua_State *L) {
  static weft_cl *cl;
  weft_error error;
  if (!cl && weft_cl_open(&cl, (int)luaL_checkinteger(L, 1), NULL, &error) != WEFT_OK)
    return host_fail(L, error.message);
  lua_newtable(L);
  host_set_string(L, "name", cl->info.name);
  lua_pushlightuserdata(L, cl);
  lua_setfield(L, -2, "handle");
  return 1;
}

const luaL_Reg host_devices[] = {
    {"launch", launch}, {"devices", devices}, {"open_device", open_device}, {NULL, NULL}};
