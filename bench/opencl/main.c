/* Checks and times each case whose output is 1 MB or more. Contenders take turns on the same
 * buffers, and the least time of each counts, from the first enqueue to the end of clFinish.
 *
 * Usage: opencl_bench [DEVICE [SUITE OR CASE]...] */
#include "bench.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { WEFT, PLAIN, COPY, CONTENDERS };
enum { LEAST_BYTES = 1000000, PLAIN_GROUP = 256, LEAST_ROUNDS = 3, MOST_REPEATS = 20 };
static const double seconds_each = 0.15, least_turn = 1e-3;

typedef struct result {
  double seconds[CONTENDERS], planning;
} result;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

weft_status build_plain(entry *e, const char *source, int64_t items, const void *table, size_t size,
                        weft_error *error) {
  const int64_t group = weft_min(PLAIN_GROUP, e->cl->traits.group);
  e->plain =
      (weft_cl_kernel){NULL, (size_t)(weft_ceil_div(items, group) * group), (size_t)group, 1};
  WEFT_TRY(weft_cl_allocate(e->cl, size, table, &e->table, error));
  WEFT_TRY(weft_cl_build_source(e->cl, source, &e->plain.kernel, error));
  const cl_mem arguments[] = {e->src, e->dst, e->table};
  for (uint32_t i = 0; i < 3; i++)
    e->cl->api.SetKernelArg(e->plain.kernel, i, sizeof(void *), &arguments[i]);
  return WEFT_OK;
}

static weft_status run(const operation *op, entry *e, int contender, int repeats,
                       weft_error *error) {
  weft_cl *cl = e->cl;
  for (int i = 0; i < repeats; i++) {
    if (contender == WEFT) WEFT_TRY(op->enqueue(e, error));
    if (contender == PLAIN) WEFT_TRY(weft_cl_launch(cl, &e->plain, NULL, 0, NULL, error));
    if (contender == COPY) {
      WEFT_TRY(weft_cl_check(
          cl->api.EnqueueCopyBuffer(cl->queue, e->src, e->dst, 0, 0, e->dst_size, 0, NULL, NULL),
          "copy", error));
    }
  }
  return weft_cl_check(cl->api.Finish(cl->queue), "finish", error);
}

/* The copy spoils the output first, so that no contender passes on another's work. */
static weft_status check(const operation *op, entry *e, int contender, weft_error *error) {
  WEFT_TRY(run(op, e, COPY, 1, error));
  WEFT_TRY(run(op, e, contender, 1, error));
  uint8_t *output = malloc(e->dst_size);
  const bool right = output &&
                     !e->cl->api.EnqueueReadBuffer(e->cl->queue, e->dst, true, 0, e->dst_size,
                                                   output, 0, NULL, NULL) &&
                     op->agrees(e, output);
  free(output);
  return right ? WEFT_OK
               : WEFT_REFUSE(error, "%s is WRONG", contender == WEFT ? "Weft" : "the plain kernel");
}

/* Floats are from 0 to 1, so that a warp's errors have a scale. */
static void fill_source(entry *e, size_t size) {
  uint64_t state = 1;
  for (size_t i = 0; i + 4 <= size; i += 4) {
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    uint32_t word = (uint32_t)state;
    if (e->about->src.dtype == WEFT_F32) word = 0x3e000000 | (word & 0x00ffffff);
    if (e->about->src.dtype == WEFT_F16) word = 0x30003000 | (word & 0x07ff07ff);
    memcpy(e->source + i, &word, sizeof word);
  }
}

static weft_status prepare(const operation *op, entry *e, weft_error *error) {
  const weft_tensor *src = &e->about->src;
  weft_view view;
  WEFT_TRY(weft_view_of(&view, src->dtype, &src->shape, NULL, "the source", error));
  /* The copy reads as many bytes as the output has. */
  const size_t size = (size_t)weft_max(view.range.high, (int64_t)e->dst_size);
  e->source = calloc(size, 1);
  e->expected = calloc(e->dst_size, 1);
  if (!e->source || !e->expected) return WEFT_OUT_OF_MEMORY(error);
  fill_source(e, size);
  WEFT_TRY(op->run_on_cpu(e, error));
  WEFT_TRY(weft_cl_allocate(e->cl, size, e->source, &e->src, error));
  WEFT_TRY(weft_cl_allocate(e->cl, e->dst_size, NULL, &e->dst, error));
  WEFT_TRY(op->plan(e, error));
  WEFT_TRY(op->build_plain(e, error));
  WEFT_TRY(check(op, e, PLAIN, error));
  return check(op, e, WEFT, error);
}

static weft_status race(const operation *op, entry *e, result *r, weft_error *error) {
  weft_cl_plan_free(e->plan);
  const double planned = now();
  WEFT_TRY(op->plan(e, error));
  *r = (result){{1e9, 1e9, 1e9}, now() - planned};
  for (int round = 0; round < LEAST_ROUNDS || now() < planned + seconds_each; round++) {
    for (int turn = 0; turn < 2 * CONTENDERS; turn++) {
      double *best = &r->seconds[turn / 2];
      const int repeats = (int)fmin(1 + least_turn / *best, MOST_REPEATS);
      const double start = now();
      WEFT_TRY(run(op, e, turn / 2, repeats, error));
      *best = fmin(*best, (now() - start) / repeats);
    }
  }
  return WEFT_OK;
}

static void release(entry *e) {
  weft_cl_plan_free(e->plan);
  if (e->plain.kernel) e->cl->api.ReleaseKernel(e->plain.kernel);
  weft_cl_release(e->cl, e->src);
  weft_cl_release(e->cl, e->dst);
  weft_cl_release(e->cl, e->table);
  free(e->source);
  free(e->expected);
}

typedef struct summary {
  int count;
  double leads, copies; /* sums of logarithms */
} summary;

static bool report(weft_cl *cl, const bench_case *about, summary *sums) {
  const operation *op = about->op.kind == WEFT_WARP ? &warps : &moves;
  entry e = {.about = about, .cl = cl, .dst_size = op->output_size(about)};
  if (e.dst_size < LEAST_BYTES) return true;
  result r;
  weft_error error;
  const bool ran = prepare(op, &e, &error) == WEFT_OK && race(op, &e, &r, &error) == WEFT_OK;
  if (ran) {
    const double *s = r.seconds, lead = s[PLAIN] / s[WEFT], copies = s[WEFT] / s[COPY];
    printf("%-26s %-10s %7.1f %9.1f %9.1f %9.1f %7.1f %7.2f %8.1f\n", about->name,
           weft_cl_plan_program(e.plan), 1e-6 * (double)e.dst_size, 1e6 * s[WEFT], 1e6 * s[PLAIN],
           1e6 * s[COPY], lead, copies, 1e3 * r.planning);
    *sums = (summary){sums->count + 1, sums->leads + log(lead), sums->copies + log(copies)};
  } else {
    printf("%-26s %s\n", about->name, error.message);
  }
  fflush(stdout);
  release(&e);
  return ran;
}

static bool is_chosen(const bench_case *about, int argc, char **argv) {
  bool chosen = argc <= 2;
  for (int i = 2; i < argc; i++)
    chosen |= strcmp(argv[i], about->suite) == 0 || strcmp(argv[i], about->name) == 0;
  return chosen;
}

int main(int argc, char **argv) {
  weft_cl *cl;
  weft_error error;
  if (weft_cl_open(&cl, argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0, NULL, &error) != WEFT_OK) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  printf("%s, driver %s\n%-26s %-10s %7s %9s %9s %9s %7s %7s %8s\n", cl->info.name, cl->info.driver,
         "case", "program", "MB", "Weft us", "plain us", "copy us", "lead", "copies", "plan ms");
  bool right = true;
  summary sums = {0};
  for (const bench_case *about = cases; about->name; about++) {
    if (is_chosen(about, argc, argv)) right &= report(cl, about, &sums);
    if (!sums.count || (about[1].name && strcmp(about[1].suite, about->suite) == 0)) continue;
    printf("%s, geometric mean of %d: lead %.1fx, %.2f copies\n\n", about->suite, sums.count,
           exp(sums.leads / sums.count), exp(sums.copies / sums.count));
    sums = (summary){0};
  }
  weft_cl_close(cl);
  return !right;
}
