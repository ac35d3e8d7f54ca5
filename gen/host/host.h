/* The C side of the `weft` command. Each file adds functions to the Lua module weft.host, whose
 * types are in gen/types/host.lua. A failure that a user can cause returns nil and a message. */
#ifndef WEFT_HOST_H
#define WEFT_HOST_H

#include "graph/graph.h"

#include <lauxlib.h>
#include <lua.h>
#include <weft/opencl.h>

/* A file that the build embedded. The list ends with a NULL path. */
typedef struct host_resource {
  const char *path;
  const unsigned char *bytes;
  size_t size;
} host_resource;
extern const host_resource host_resources[];

extern const luaL_Reg host_problems[], host_warps[], host_schedules[], host_graphs[], host_system[],
    host_processes[], host_trials[], host_devices[], host_limits[];

void *host_allocate(void *unused, void *block, size_t old_size, size_t size);

/* These work on a field of the table at `index`, or at the top for the setters. */
int64_t host_integer(lua_State *L, int index, const char *name);
int host_word(lua_State *L, int index, const char *name, const char *const *words);
void host_list(lua_State *L, int index, const char *name, weft_list *list);
void host_set_integer(lua_State *L, const char *name, int64_t value);
void host_set_string(lua_State *L, const char *name, const char *value);
void host_set_list(lua_State *L, const char *name, const int64_t *values, int64_t count);
int host_fail(lua_State *L, const char *message);

/* `stored` backs op->stored, for a whole number that a double cannot hold. */
void host_read_op(lua_State *L, int index, weft_op *op, int64_t *stored);
void host_read_tensor(lua_State *L, int index, weft_tensor *tensor);

/* The field's numbers as C values of `size` bytes, in memory that Lua owns and leaves on its stack.
 */
void *host_numbers(lua_State *L, int index, const char *name, size_t size, bool real, int *count);

/* The arrays of `args` stay on Lua's stack. */
void host_read_warp(lua_State *L, int index, weft_warp *warp, weft_warp_args *args);
void host_push_warp(lua_State *L, const weft_warp *warp, const weft_warp_args *args);

/* Becomes the trial program, with the candidates in a shared object, or with none if that is "". */
_Noreturn void host_be_trial(const char *library, const char *const *words);

void host_push_signature(lua_State *L, const weft_signature *signature);
void host_push_problem(lua_State *L, const weft_move *move);
void host_read_problem(lua_State *L, int index, weft_move *move);

#endif
