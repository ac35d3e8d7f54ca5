/* Seeded random problems on an OpenCL device, with one kind of schedule. Every third has random
 * knobs, as if a sweep had chosen them.
 *
 * Usage: opencl_sweep gpu|cpu MOVES WARPS [SEED [DEVICE]] */
#include "harness.h"

#include <stdlib.h>
#include <string.h>
#include <weft/kernel.h>

enum { MOST_PROGRAMS = 8 };

static struct {
  const char *program;
  int runs;
} tallies[MOST_PROGRAMS];
static int failed;

static void tally(const char *program, bool right) {
  int i = 0;
  while (tallies[i].program && strcmp(tallies[i].program, program) != 0) i++;
  tallies[i].program = program;
  tallies[i].runs++;
  failed += !right;
}

static weft_cl_info device;
static char signature[4096], knobs[256];
static weft_tuned row = {device.name, false, signature, knobs};
static const weft_table tuning = {.abi = WEFT_ABI, .tuned = &row, .tuned_count = 1};

/* Fills the table's row for the problem of a CPU's plan, and frees that. */
static void turn_knobs(weft_plan *plan, rng *r) {
  static const struct {
    const char *name;
    int least, most; /* as powers of two */
  } ranges[] = {{"group", 6, 8},  {"turns", 0, 3}, {"tile", 9, 13}, {"across", 2, 7},
                {"task", 6, 20},  {"lanes", 1, 4}, {"span", 4, 12}, {"band", 2, 8},
                {"width", 3, 10}, {"height", 0, 6}};
  if (!plan) return;
  weft_plan_signature(plan, signature, sizeof signature);
  weft_plan_free(plan);
  char *end = knobs + sprintf(knobs, "local=%d ahead=%d", -one_in(r, 4), one_in(r, 2));
  for (int i = 0; i < COUNT(ranges); i++)
    end += sprintf(end, " %s=%d", ranges[i].name, 1 << between(r, ranges[i].least, ranges[i].most));
}

#define L WEFT_LIST

/* Shapes for the paths that random problems seldom reach: each width of square, several pieces to a
 * row, and packs on both sides of a tile. */
static const problem chosen[] = {
    {{WEFT_PERMUTE, .perm = L(1, 0)}, {WEFT_U8, .shape = L(132, 1044)}, {0}},
    {{WEFT_PERMUTE, .perm = L(1, 0)}, {WEFT_F16, .shape = L(2070, 37)}, {0}},
    {{WEFT_PERMUTE, .perm = L(1, 0)}, {WEFT_F32, .shape = L(141, 270)}, {0}},
    {{WEFT_PERMUTE, .perm = L(1, 0)}, {WEFT_S64, .shape = L(70, 139)}, {0}},
    {{WEFT_PERMUTE, .perm = L(1, 0, 2)}, {WEFT_U8, .shape = L(181, 262, 3)}, {0}},
    {{WEFT_PERMUTE, .perm = L(1, 0, 2)}, {WEFT_U8, .shape = L(35, 67, 9)}, {0}},
    {{WEFT_PERMUTE, .perm = L(2, 0, 1)}, {WEFT_U8, .shape = L(100, 244, 3)}, {0}},
    {{WEFT_PAD, .before = L(0, 0), .after = L(0, 1), .value = 9},
     {WEFT_U8, .shape = L(33001, 3)},
     {0}},
    {{WEFT_PAD, .before = L(1, 0), .after = L(1, 0), .value = 9},
     {WEFT_F32, .shape = L(2, 33001)},
     {0}},
    {{WEFT_PAD, .before = L(9000), .after = L(30000), .border = WEFT_REFLECT},
     {WEFT_F32, .shape = L(4001)},
     {0}},
};

static void sweep_moves(weft_cl *cl, int count, uint64_t seed) {
  for (int i = -COUNT(chosen); count && i < count; i++) {
    rng r = {seed + (uint64_t)i};
    problem p = i < 0 ? chosen[~i] : random_problem(&r, i % 8 ? 6000 : 50000);
    if (i < 0) weft_output(&p.op, &p.src, &p.dst, NULL);
    weft_plan *plan = NULL;
    if (i % 3 == 1) weft_plan_move(&plan, &p.op, &p.src, &p.dst, WEFT_SEARCH(&weft_stock), NULL);
    turn_knobs(plan, &r);
    const char *program;
    const bool right = move_is_right_on(cl, &r, &p, &program);
    tally(program, right);
  }
}

/* Every other warp has a source whose pixel is, or could be mistaken for, one word. */
static void sweep_warps(weft_cl *cl, int count, uint64_t seed) {
  for (int i = 0; i < count; i++) {
    rng r = {seed + (uint64_t)i};
    weft_warp warp = random_warp(&r);
    if (i % 2 && warp.format == WEFT_PLAIN) {
      static const weft_image pixels[] = {{WEFT_F16, WEFT_NCHW, .channels = 2},
                                          {WEFT_F32, WEFT_NCHW, .channels = 4},
                                          {WEFT_U8, WEFT_NHWC, .channels = 2},
                                          {WEFT_U8, WEFT_NHWC, .channels = 3},
                                          {WEFT_S8, WEFT_NHWC, .channels = 4}};
      const weft_image *pixel = &pixels[i / 2 % COUNT(pixels)];
      warp.src = (weft_image){pixel->dtype, pixel->layout, warp.src.height, warp.src.width,
                              pixel->channels};
    }
    weft_plan *plan = NULL;
    if (i % 3 == 1) weft_plan_warp(&plan, &warp, WEFT_SEARCH(&weft_stock), NULL);
    turn_knobs(plan, &r);
    tally("warp", warp_is_right_on(cl, &r, &warp));
  }
}

static int number(int argc, char **argv, int place) {
  return argc > place ? (int)strtol(argv[place], NULL, 10) : 0;
}

int main(int argc, char **argv) {
  if (argc < 4 || (strcmp(argv[1], "gpu") != 0 && strcmp(argv[1], "cpu") != 0)) {
    fputs("usage: opencl_sweep gpu|cpu MOVES WARPS [SEED [DEVICE]]\n", stderr);
    return 2;
  }
  const weft_cl_options options = {argv[1][0] == 'g' ? WEFT_CL_FOR_GPU : WEFT_CL_FOR_CPU, "", NULL};
  const uint64_t seed = (uint64_t)number(argc, argv, 4) << 32;
  weft_cl *cl;
  weft_error error;
  row.for_cpu = options.schedules == WEFT_CL_FOR_CPU;
  if (weft_cl_describe(number(argc, argv, 5), &device, &error) != WEFT_OK ||
      weft_cl_open(&cl, number(argc, argv, 5), &options, &error) != WEFT_OK ||
      weft_cl_use_tuning(cl, &tuning, &error) != WEFT_OK) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  sweep_moves(cl, number(argc, argv, 2), seed);
  sweep_warps(cl, number(argc, argv, 3), seed);
  weft_cl_close(cl);
  for (int i = 0; tallies[i].program; i++) printf("%d %s, ", tallies[i].runs, tallies[i].program);
  printf("%d failed\n", failed);
  return failed > 0;
}
