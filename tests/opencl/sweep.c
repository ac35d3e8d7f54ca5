/* Seeded random problems on an OpenCL device, with one kind of schedule.
 *
 * Usage: opencl_sweep gpu|cpu MOVES WARPS [SEED [DEVICE]] */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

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
  if (weft_cl_open(&cl, number(argc, argv, 5), &options, &error) != WEFT_OK) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  for (int i = 0; i < number(argc, argv, 2); i++) {
    rng r = {seed + (uint64_t)i};
    const problem p = random_problem(&r, i % 8 ? 6000 : 100000);
    const char *program;
    const bool right = move_is_right_on(cl, &r, &p, &program);
    tally(program, right);
  }
  for (int i = 0; i < number(argc, argv, 3); i++) {
    rng r = {seed + (uint64_t)i};
    const weft_warp warp = random_warp(&r);
    tally("warp", warp_is_right_on(cl, &r, &warp));
  }
  weft_cl_close(cl);
  for (int i = 0; tallies[i].program; i++) printf("%d %s, ", tallies[i].runs, tallies[i].program);
  printf("%d failed\n", failed);
  return failed > 0;
}
