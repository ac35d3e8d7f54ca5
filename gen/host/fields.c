/* Moves numbers, words and lists between Lua tables and C. The Lua side has checked their types. */
#include "host.h"

int64_t host_integer(lua_State *L, int index, const char *name) {
  lua_getfield(L, index, name);
  const int64_t value = lua_tointeger(L, -1);
  lua_pop(L, 1);
  return value;
}

int host_word(lua_State *L, int index, const char *name, const char *const *words) {
  lua_getfield(L, index, name);
  const int value = luaL_checkoption(L, -1, words[0], words);
  lua_pop(L, 1);
  return value;
}

void host_list(lua_State *L, int index, const char *name, weft_list *list) {
  list->count = lua_getfield(L, index, name) == LUA_TTABLE ? (int)lua_rawlen(L, -1) : 0;
  for (int k = 0; k < list->count && k < WEFT_MAX_RANK; k++) {
    lua_rawgeti(L, -1, k + 1);
    list->at[k] = lua_tointeger(L, -1);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

void host_set_integer(lua_State *L, const char *name, int64_t value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, name);
}

void host_set_string(lua_State *L, const char *name, const char *value) {
  lua_pushstring(L, value);
  lua_setfield(L, -2, name);
}

void host_set_list(lua_State *L, const char *name, const int64_t *values, int64_t count) {
  lua_createtable(L, (int)count, 0);
  for (int64_t i = 0; i < count; i++) {
    lua_pushinteger(L, values[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, name);
}

int host_fail(lua_State *L, const char *message) {
  lua_pushnil(L);
  lua_pushstring(L, message);
  return 2;
}

void *host_numbers(lua_State *L, int index, const char *name, size_t size, bool real, int *count) {
  *count = lua_getfield(L, index, name) == LUA_TTABLE ? (int)lua_rawlen(L, -1) : 0;
  void *array = lua_newuserdatauv(L, (size_t)*count * size, 0);
  for (int i = 0; i < *count; i++) {
    lua_rawgeti(L, -2, i + 1);
    if (real)
      ((float *)array)[i] = (float)lua_tonumber(L, -1);
    else if (size == sizeof(int64_t))
      ((int64_t *)array)[i] = lua_tointeger(L, -1);
    else
      ((int32_t *)array)[i] =
          (int32_t)weft_max(weft_min(lua_tointeger(L, -1), INT32_MAX), INT32_MIN);
    lua_pop(L, 1);
  }
  return *count ? array : NULL;
}
