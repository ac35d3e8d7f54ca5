/* Runs on several threads. All OpenMP is here, so only a program that calls these needs it. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier): for sched_getcpu and affinity */
#endif
#include "graph/graph.h"

#ifdef _OPENMP
#include <omp.h>
#include <stdatomic.h>
#endif

/* Work is counted in the bytes that a copy writes in the same time. */
enum {
  THREAD_WORK = 1 << 20, /* the least that repays waking a thread from sleep */
  PART_WORK = 256 << 10, /* the least that repays starting a part */
  PARTS_PER_THREAD = 8   /* so that a late thread or a slow region holds the rest up little */
};

/* Steps cut a transient in different ways. While it fits one cache, passing it between cores that
 * share none costs more than a second thread saves on a move. */
enum { CACHED_TRANSIENT = 8 << 20 };

/* One run of a plan. Each kind of `run_part` reads its own fields. */
typedef struct task {
  weft_status (*run_part)(const struct task *t, int part, int parts, weft_error *error);
  const weft_plan *plan;
  const weft_warp_args *args; /* NULL for a move */
  const void *src;
  void *dst;
  const weft_graph_memory *memory;
  int index;
} task;

static weft_status move_part(const task *t, int part, int parts, weft_error *error WEFT_UNUSED) {
  return weft_run_part(t->plan, t->src, t->dst, part, parts);
}

static weft_status warp_part(const task *t, int part, int parts, weft_error *error) {
  return weft_run_warp_part(t->plan, t->args, part, parts, error);
}

static weft_status graph_part(const task *t, int part, int parts, weft_error *error WEFT_UNUSED) {
  return weft_run_call(t->memory, t->index, part, parts);
}

#ifdef _OPENMP
static int64_t work_of(const weft_plan *plan, const weft_warp_args *args) {
  if (!plan->stages || !args) return plan->bytes;
  const weft_warp warp = weft_warp_of(plan->signature);
  const weft_rect window = args->window;
  const double pixels = (double)warp.dst.height * (double)warp.dst.width;
  const double sampled = window.width ? (double)window.height * (double)window.width : pixels;
  const int per_sample = warp.interpolation == WEFT_CUBIC ? 16 : 4;
  const double work = (double)weft_max(args->count, 1) * (double)warp.dst.channels *
                      (pixels * weft_dtype_width(warp.dst.dtype) + sampled * per_sample);
  return work < 0 ? 0 : work < (double)WEFT_LIMIT ? (int64_t)work : WEFT_LIMIT;
}

#ifdef __linux__
#include <sched.h>

/* The kernel may start or wake a thread on the caller's core, and leave it there. OpenMP's threads
 * wait by spinning, so each would then hold the other up for a whole time slice in every run. */
static void leave_core(int core) {
  cpu_set_t allowed;
  if (sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}
#else
#define sched_getcpu() 0
#define sched_yield() (void)0
#define leave_core(core) (void)(core)
#endif

/* Each thread starts on the part of its own number, so that it meets the same data in every run.
 * All parts check the same arguments, so all fail or none does. The first speaks for them. */
static weft_status run_team(const task *t, int threads, int parts, weft_error *error) {
  const int callers_core = sched_getcpu();
  atomic_int started = 0, taken = 0;
  weft_status status = WEFT_OK;
#pragma omp parallel num_threads(threads)
  {
    const int team = omp_get_num_threads(), member = omp_get_thread_num();
    if (member)
      leave_core(callers_core);
    else
      sched_yield(); /* to any that is queued behind the caller */
    started++;
    for (int part = member; part < parts; part = team + taken++) {
      const weft_status own = t->run_part(t, part, parts, part ? NULL : error);
      if (part == 0) status = own;
    }
    while (started < team) sched_yield();
  }
  return status;
}

static weft_status share(const task *t, int threads, weft_error *error) {
  const int64_t work = threads > 1 && t->plan ? work_of(t->plan, t->args) : 0;
  threads = (int)weft_min(threads, work / THREAD_WORK);
  if (threads > 1) threads = (int)weft_min(threads, omp_get_num_procs());
  if (threads < 2) return t->run_part(t, 0, 1, error);
  const int each = t->args ? (int)weft_min(work / threads / PART_WORK, PARTS_PER_THREAD) : 1;
  return run_team(t, threads, threads * each, error);
}
#else
static weft_status share(const task *t, int threads WEFT_UNUSED, weft_error *error) {
  return t->run_part(t, 0, 1, error);
}
#endif

weft_status weft_run_threads(const weft_plan *plan, const void *src, void *dst, int threads) {
  if (threads < 1) return WEFT_INVALID;
  return share(&(task){move_part, plan, .src = src, .dst = dst}, threads, NULL);
}

weft_status weft_run_warp_threads(const weft_plan *plan, const weft_warp_args *args, int threads,
                                  weft_error *error) {
  if (threads < 1) return WEFT_REFUSE(error, "warp: threads is %d, but must be 1 or more", threads);
  return share(&(task){warp_part, plan, .args = args}, threads, error);
}

weft_status weft_graph_run_threads(const weft_graph *graph, const void *const *inputs,
                                   void *const *outputs, void *arena, int threads) {
  if (threads < 1) return WEFT_INVALID;
  weft_graph_memory memory = {graph, inputs, outputs, arena};
  WEFT_TRY(weft_check_memory(&memory));
  for (int i = 0; i < graph->call_count; i++) {
    const weft_warp_node *warp = graph->operators[graph->calls[i].node].warp;
    const task t = {graph_part, graph->calls[i].plan, warp ? &warp->args : NULL, .memory = &memory,
                    .index = i};
    const bool alone = graph->arena_size && !warp && t.plan->bytes < CACHED_TRANSIENT;
    WEFT_TRY(share(&t, alone ? 1 : threads, NULL));
  }
  return WEFT_OK;
}

void weft_stop_threads(void) {
#if defined(_OPENMP) && (_OPENMP >= 201811 || __GNUC__ >= 9) /* GCC has it before the rest of 5.0  \
                                                              */
  omp_pause_resource_all(omp_pause_soft);
#endif
}
