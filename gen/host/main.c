/* Starts Lua on the embedded sources. */
#include "host.h"

#include <lualib.h>
#include <stdio.h>

static int find_module(lua_State *L) {
  const char *path =
      lua_pushfstring(L, "gen/%s.lua", luaL_gsub(L, luaL_checkstring(L, 1), ".", "/"));
  for (const host_resource *file = host_resources; file->path; file++) {
    if (strcmp(file->path, path) != 0) continue;
    const char *chunk = lua_pushfstring(L, "@%s", path);
    return luaL_loadbuffer(L, (const char *)file->bytes, file->size, chunk) == LUA_OK
               ? 1
               : lua_error(L);
  }
  lua_pushfstring(L, "no embedded file %s", path);
  return 1;
}

static void set_words(lua_State *L, const char *name, const char *const *words) {
  lua_newtable(L);
  for (int i = 0; words[i]; i++) {
    lua_pushstring(L, words[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, name);
}

static int open_host(lua_State *L) {
  const luaL_Reg *const parts[] = {host_problems, host_warps,   host_schedules,
                                   host_graphs,   host_system,  host_processes,
                                   host_trials,   host_devices, host_limits};
  lua_newtable(L);
  for (int i = 0; i < WEFT_COUNT(parts); i++) luaL_setfuncs(L, parts[i], 0);
  host_set_string(L, "version", WEFT_VERSION);
  host_set_integer(L, "abi", WEFT_ABI);
  host_set_integer(L, "stage_pitch", WEFT_STAGE_PITCH);
  set_words(L, "dtypes", weft_dtype_names);
  set_words(L, "borders", weft_border_names);
  lua_newtable(L);
  for (const host_resource *file = host_resources; file->path; file++) {
    lua_pushlstring(L, (const char *)file->bytes, file->size);
    lua_setfield(L, -2, file->path);
  }
  lua_setfield(L, -2, "resources");
  return 1;
}

static int run(lua_State *L) {
  char **argv = lua_touserdata(L, 1);
  luaL_openlibs(L);
  luaL_requiref(L, "weft.host", open_host, 0);
  lua_getglobal(L, "package");
  lua_newtable(L);
  lua_pushcfunction(L, find_module);
  lua_rawseti(L, -2, 1);
  lua_setfield(L, -2, "searchers");

  lua_getglobal(L, "require");
  lua_pushstring(L, "weft.main");
  lua_call(L, 1, 1);
  lua_newtable(L);
  for (int i = 1; argv[0] && argv[i]; i++) {
    lua_pushstring(L, argv[i]);
    lua_rawseti(L, -2, i);
  }
  lua_call(L, 1, 1);
  return 1;
}

int main(int argc, char **argv) {
  if (argc > 4 && strcmp(argv[1], "--trial") == 0)
    host_be_trial(argv[2], (const char *const *)argv + 3);
  lua_State *L = lua_newstate(host_allocate, NULL);
  if (!L) {
    fputs("weft: not enough memory\n", stderr);
    return EXIT_FAILURE;
  }
  lua_pushcfunction(L, run);
  lua_pushlightuserdata(L, (void *)argv);
  int status = EXIT_FAILURE;
  if (lua_pcall(L, 1, 1, 0) == LUA_OK)
    status = (int)lua_tointeger(L, -1);
  else
    fprintf(stderr, "weft: %s\n", lua_tostring(L, -1));
  lua_close(L);
  if (fflush(stdout) != 0 || ferror(stdout)) {
    fputs("weft: cannot write to standard output\n", stderr);
    status = EXIT_FAILURE;
  }
  return status;
}
