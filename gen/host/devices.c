/* OpenCL devices, their schedules, and the timing of a trial on one. */
#include "host.h"
#include "opencl/plan.h"

static int launch(lua_State *L) {
  const char *signature = luaL_checkstring(L, 1);
  const weft_device_traits device = {lua_toboolean(L, 2), INT64_MAX};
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

static int open_device(lua_State *L) {
  static weft_cl *cl;
  weft_error error;
  weft_cl_close(cl);
  if (weft_cl_open(&cl, (int)luaL_checkinteger(L, 1), NULL, &error) != WEFT_OK)
    return host_fail(L, error.message);
  lua_pushlightuserdata(L, cl);
  return 1;
}

void host_device_turn(const host_race *race, bool copies, int64_t repeats) {
  const host_staged *s = race->staged;
  weft_cl *cl = s->plan->cl;
  for (int64_t i = 0; race->bytes && i < repeats; i++) {
    if (copies)
      cl->api.EnqueueCopyBuffer(cl->queue, s->spare, s->at.dst.buffer, 0, 0, race->bytes, 0, NULL,
                                NULL);
    else if (s->args)
      weft_cl_enqueue_warp(s->plan, s->args, &s->at, NULL, NULL);
    else
      weft_cl_enqueue(s->plan, s->at.src, s->at.dst, NULL, NULL);
  }
  cl->api.Finish(cl->queue);
}

int host_report_device(lua_State *L, host_staged staged, const void *const *data,
                       const weft_range *ranges, bool right, host_race race) {
  if (race.budget <= 0) return host_report(L, "opencl", right, &race);
  weft_cl *cl = staged.plan->cl;
  weft_cl_address *addresses[] = {&staged.at.src, &staged.at.dst, &staged.at.chroma};
  weft_error error;
  weft_status status = weft_cl_allocate(cl, race.bytes, race.src, &staged.spare, &error);
  for (int i = 0; i < WEFT_COUNT(addresses) && status == WEFT_OK && data[i]; i++) {
    addresses[i]->offset = (size_t)-ranges[i].low;
    status = weft_cl_allocate(cl, (size_t)(ranges[i].high - ranges[i].low),
                              (const char *)data[i] + ranges[i].low, &addresses[i]->buffer, &error);
  }
  race.staged = &staged;
  const int results =
      status == WEFT_OK ? host_report(L, "opencl", right, &race) : host_fail(L, error.message);
  for (int i = 0; i < WEFT_COUNT(addresses); i++) weft_cl_release(cl, addresses[i]->buffer);
  weft_cl_release(cl, staged.spare);
  return results;
}

const luaL_Reg host_devices[] = {
    {"launch", launch}, {"devices", devices}, {"open_device", open_device}, {NULL, NULL}};
