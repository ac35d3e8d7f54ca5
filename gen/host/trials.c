/* Loads compiled kernels, and tries them in this process or as the trial program. */
#include "host.h"
#include "trial.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

enum { LAPS = 2 };

static void set_seconds(lua_State *L, const char *name, const trial_contender *c) {
  lua_pushnumber(L, fmin(c->laps[0], c->laps[1]));
  lua_setfield(L, -2, name);
}

static int try_kernel(lua_State *L) {
  static const char *const isas[] = {WEFT_ISA_NAMES, "opencl", NULL};
  const int isa = luaL_checkoption(L, 4, NULL, isas);
  void *place = lua_touserdata(L, 1);
  const char *signature = luaL_checkstring(L, 2), *knobs = luaL_optstring(L, 6, "");
  const uint64_t fill = (uint64_t)luaL_checkinteger(L, 3);
  const double seconds = luaL_checknumber(L, 5);
  trial t;
  trial_contender kernel = {0}, copy = {0};
  weft_error error;
  bool right = false;
  const bool ran =
      trial_open(&t, signature, fill, isa == WEFT_ISA_COUNT ? place : NULL, &error) == WEFT_OK &&
      trial_plan(&t, &kernel, place, (weft_isa)(isa % WEFT_ISA_COUNT), knobs, &error) == WEFT_OK &&
      trial_check(&t, &kernel, &right, &error) == WEFT_OK &&
      (!right || seconds <= 0 ||
       trial_race(&t, (trial_contender *[]){&kernel, &copy}, 2, LAPS, seconds, &error) == WEFT_OK);
  const char *used = kernel.plan ? weft_isa_name(weft_plan_choice(kernel.plan).isa) : isas[isa];
  trial_drop(&kernel);
  trial_close(&t);
  if (!ran) return host_fail(L, error.message);
  lua_newtable(L);
  lua_pushboolean(L, right);
  lua_setfield(L, -2, "right");
  host_set_string(L, "isa", used);
  if (right && seconds > 0) {
    set_seconds(L, "seconds", &kernel);
    set_seconds(L, "memcpy_seconds", &copy);
  }
  return 1;
}

static void *load_symbol(const char *path, const char *name) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  return library ? dlsym(library, name) : NULL;
}

static int load_library(lua_State *L) {
  const weft_table *const *table = load_symbol(luaL_checkstring(L, 1), "weft_library");
  if (!table) return host_fail(L, dlerror());
  lua_pushlightuserdata(L, (void *)*table);
  return 1;
}

void host_be_trial(const char *library, const char *const *words) {
  weft_kernel_fn *const none[] = {NULL};
  weft_kernel_fn *const *kernels = *library ? load_symbol(library, "weft_candidates") : none;
  if (kernels) trial_main(words, kernels);
  fprintf(stderr, "cannot load the candidates: %s\n", dlerror());
  exit(EXIT_FAILURE);
}

static int cpu_name(lua_State *L) {
  char name[128];
  trial_cpu_name(name, sizeof name);
  lua_pushstring(L, name);
  return 1;
}

const luaL_Reg host_trials[] = {{"load_library", load_library},
                                {"try_kernel", try_kernel},
                                {"cpu_name", cpu_name},
                                {NULL, NULL}};
