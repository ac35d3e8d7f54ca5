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
    host_trials[], host_devices[], host_limits[];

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

/* Where a trial runs: on `cl`, or if that is NULL on the CPU. */
typedef struct host_target {
  weft_cl *cl;
  const weft_search *search;
  double budget; /* seconds to time it for */
} host_target;

int host_try_warp(lua_State *L, const char *signature, const host_target *target);

/* Copies of a trial's tensors that stay on the device while it is timed. */
typedef struct host_staged {
  weft_cl_plan *plan;
  const weft_warp_args *args; /* NULL for a move */
  weft_cl_warp_buffers at;
  struct _cl_mem *spare; /* for the copy to read */
} host_staged;

/* A kernel to time for `budget` seconds, beside a memcpy of its output. */
typedef struct host_race {
  void (*run)(const void *trial);
  const void *trial;
  void *dst;
  const void *src;
  size_t bytes;
  double budget;
  const host_staged *staged; /* on a device, in place of the first four */
} host_race;

/* Bytes with no short period, which the caller frees. */
uint8_t *host_noise(size_t size, uint64_t seed);

/* Pushes a trial's result, with its times if it is right and has a budget. */
int host_report(lua_State *L, const char *isa, bool right, const host_race *race);

/* As host_report. `data` and `ranges` are of the source, the output and the chroma. */
int host_report_device(lua_State *L, host_staged staged, const void *const *data,
                       const weft_range *ranges, bool right, host_race race);

/* Runs the kernel or the device's copy so many times, and waits. */
void host_device_turn(const host_race *race, bool copies, int64_t repeats);

void host_push_signature(lua_State *L, const weft_signature *signature);
void host_push_problem(lua_State *L, const weft_move *move);
void host_read_problem(lua_State *L, int index, weft_move *move);

#endif
