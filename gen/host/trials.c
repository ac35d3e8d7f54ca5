/* Loads a compiled library, checks a kernel against a naive loop, and times it beside memcpy. */
#include "host.h"
#include "opencl/plan.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <time.h>

enum { MARGIN = 256, HUGE_PAGE = 2 << 20 };

typedef struct trial {
  weft_move move;
  weft_plan *plan;
  weft_cl_plan *on_device; /* in place of the plan */
  uint8_t *memory[3];
  uint8_t *src, *dst, *expected;
  size_t dst_size; /* with a margin on each side */
} trial;

/* Large buffers ask for huge pages, as NumPy's do. */
uint8_t *host_noise(size_t size, uint64_t seed) {
  const size_t alignment = size >= 2 * (size_t)HUGE_PAGE ? HUGE_PAGE : 64;
  size = (size + alignment) / alignment * alignment;
  uint8_t *bytes = aligned_alloc(alignment, size);
  if (bytes && alignment == HUGE_PAGE) madvise(bytes, size, MADV_HUGEPAGE);
  for (size_t i = 0; bytes && i < size; i += sizeof seed) {
    seed ^= seed << 13, seed ^= seed >> 7, seed ^= seed << 17;
    memcpy(bytes + i, &seed, sizeof seed);
  }
  return bytes;
}

static bool prepare(trial *t) {
  const weft_range from = weft_src_range(&t->move);
  t->dst_size = (size_t)weft_dst_range(&t->move).high + 2 * (size_t)MARGIN;
  t->memory[0] = host_noise((size_t)(from.high - from.low), 1);
  t->memory[1] = host_noise(t->dst_size, 2);
  t->memory[2] = host_noise(t->dst_size, 2);
  if (!t->memory[0] || !t->memory[1] || !t->memory[2]) return false;
  t->src = t->memory[0] - from.low;
  t->dst = t->memory[1] + MARGIN;
  t->expected = t->memory[2] + MARGIN;
  return true;
}

/* `src` is NULL inside a constant border. */
static void reference(const weft_move *move, int k, const uint8_t *src, uint8_t *dst) {
  if (k == move->rank) {
    if (src) memcpy(dst, src, (size_t)move->width);
    for (int64_t i = 0; !src && i < move->width; i++)
      dst[i] = ((const uint8_t *)&move->fill)[i % 8];
    return;
  }
  const weft_axis *axis = &move->axes[k];
  for (int64_t i = 0; i < weft_total(axis); i++) {
    const int64_t from = weft_fold(axis->border, i - axis->before, axis->extent);
    reference(move, k + 1, src && from >= 0 ? src + from * axis->src : NULL, dst + i * axis->dst);
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double time_once(const host_race *r, bool copies, int64_t repeats) {
  void *(*volatile copy)(void *, const void *, size_t) = memcpy;
  const double start = now();
  if (r->staged) host_device_turn(r, copies, repeats);
  for (int64_t i = 0; !r->staged && i < repeats; i++) {
    if (copies)
      copy(r->dst, r->src, r->bytes);
    else
      r->run(r->trial);
  }
  return (now() - start) / (double)repeats;
}

/* The two take turns, each warming the cache for itself, and the least time of each counts. */
static void set_times(lua_State *L, const host_race *r) {
  const int64_t repeats = 1 + (int64_t)(50e-6 / (time_once(r, false, 2) + 1e-9));
  double best[2] = {1e9, 1e9};
  const double end = now() + r->budget;
  for (int round = 0; round < 2 || now() < end; round++) {
    for (int turn = 0; turn < 6; turn++) {
      const double seconds = time_once(r, turn >= 3, repeats);
      if (seconds < best[turn >= 3]) best[turn >= 3] = seconds;
    }
  }
  lua_pushnumber(L, best[0]);
  lua_setfield(L, -2, "seconds");
  lua_pushnumber(L, best[1]);
  lua_setfield(L, -2, "memcpy_seconds");
}

int host_report(lua_State *L, const char *isa, bool right, const host_race *race) {
  lua_newtable(L);
  lua_pushboolean(L, right);
  lua_setfield(L, -2, "right");
  host_set_string(L, "isa", isa);
  if (right && race->budget > 0) set_times(L, race);
  return 1;
}

static void run_trial(const void *given) {
  const trial *t = given;
  weft_run(t->plan, t->src, t->dst);
}

static int report(lua_State *L, trial *t, double budget) {
  if (!prepare(t)) return host_fail(L, "there is not enough memory for its tensors");
  reference(&t->move, 0, t->move.kind == WEFT_MOVE ? t->src : NULL, t->expected);
  weft_error error;
  if (!t->on_device)
    run_trial(t);
  else if (weft_cl_run(t->on_device, t->src, t->dst, &error) != WEFT_OK)
    return host_fail(L, error.message);
  const bool right = memcmp(t->memory[1], t->memory[2], t->dst_size) == 0;
  const host_race race = {run_trial, t,   t->dst, t->expected, (size_t)weft_bytes_written(&t->move),
                          budget,    NULL};
  if (!t->on_device)
    return host_report(L, weft_isa_name(weft_plan_choice(t->plan).isa), right, &race);
  const weft_range ranges[3] = {weft_src_range(&t->move), weft_dst_range(&t->move)};
  return host_report_device(L, (host_staged){.plan = t->on_device},
                            (const void *[3]){t->src, t->dst}, ranges, right, race);
}

static int try_kernel(lua_State *L) {
  static const char *const isas[] = {WEFT_ISA_NAMES, "opencl", NULL};
  const int isa = luaL_checkoption(L, 4, NULL, isas);
  const weft_table *tables[] = {lua_touserdata(L, 1), NULL};
  const weft_search search = {tables, (weft_isa)(isa % WEFT_ISA_COUNT)};
  const host_target target = {isa == WEFT_ISA_COUNT ? lua_touserdata(L, 1) : NULL, &search,
                              luaL_checknumber(L, 5)};
  if (strstr(luaL_checkstring(L, 2), "warp ")) return host_try_warp(L, lua_tostring(L, 2), &target);
  trial t = {0};
  host_read_problem(L, 2, &t.move);
  t.move.fill = (uint64_t)luaL_checkinteger(L, 3);
  weft_error error;
  const weft_status status = target.cl
                                 ? weft_cl_plan_canonical(&t.on_device, target.cl, &t.move,
                                                          -weft_src_range(&t.move).low, 0, &error)
                                 : weft_plan_canonical(&t.plan, &t.move, &search, &error);
  const int results =
      status == WEFT_OK ? report(L, &t, target.budget) : host_fail(L, error.message);
  weft_plan_free(t.plan);
  weft_cl_plan_free(t.on_device);
  for (int i = 0; i < WEFT_COUNT(t.memory); i++) free(t.memory[i]);
  return results;
}

static int load_library(lua_State *L) {
  void *library = dlopen(luaL_checkstring(L, 1), RTLD_NOW | RTLD_LOCAL);
  const weft_table *const *table = library ? dlsym(library, "weft_library") : NULL;
  if (!table) return host_fail(L, dlerror());
  lua_pushlightuserdata(L, (void *)*table);
  return 1;
}

const luaL_Reg host_trials[] = {
    {"load_library", load_library}, {"try_kernel", try_kernel}, {NULL, NULL}};
