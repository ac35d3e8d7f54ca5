/* Runs on OpenMP's threads. ../concurrency.c has threads of its own. */
#include "warping.h"

#include <dirent.h>
#include <limits.h>

static int live_threads(void) {
  int count = 0;
  DIR *tasks = opendir("/proc/self/task");
  cr_assert_not_null(tasks);
  for (const struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
  closedir(tasks);
  return count;
}

Test(threads, moves_give_the_bytes_of_one_thread) {
  for (uint64_t seed = 0, large = 0; large < 20; seed++) {
    rng r = {seed};
    const problem p = random_problem(&r, 3000000);
    if (bytes_of(&p.dst) < 2 << 20) continue;
    buffer src = guarded(&r, &p.src), dst = guarded(&r, &p.dst), expected = twin(&dst);
    weft_plan *plan = stock_plan(&p);
    cr_assert_eq(weft_run(plan, src.data, expected.data), WEFT_OK);
    cr_assert_eq(weft_run_threads(plan, src.data, dst.data, large++ % 2 ? 2 : INT_MAX), WEFT_OK);
    cr_assert_eq(memcmp(dst.first, expected.first, dst.size), 0, "seed %d", (int)seed);
    weft_plan_free(plan);
    release(&src);
    release(&dst);
    release(&expected);
  }
}

Test(threads, small_work_starts_none) {
  static uint8_t src[300 * 300], dst[sizeof src];
  weft_plan *move = plan_of(OP(WEFT_PERMUTE, .perm = L(1, 0)), TENSOR(U8, 300, 300), STOCK);
  weft_plan *warp = warp_plan(WEFT_ISA_BEST, WARP(IMAGE(U8, 300, 300, 1), IMAGE(U8, 99, 99, 1)));
  const int before = live_threads();
  cr_expect_eq(weft_run_threads(move, src, dst, 8), WEFT_OK);
  cr_expect_eq(weft_run_warp_threads(warp, &ARGS(src, dst, IDENTITY), 8, NULL), WEFT_OK);
  cr_expect_eq(live_threads(), before);
  weft_plan_free(move);
  weft_plan_free(warp);
}

Test(threads, bad_calls_write_nothing) {
  static uint8_t dst[4 << 20], zeros[sizeof dst];
  weft_plan *move = plan_of(OP(WEFT_TILE, .repeats = L(sizeof dst)), TENSOR(U8, 1), STOCK);
  weft_plan *warp = warp_plan(WEFT_ISA_BEST, WARP(IMAGE(U8, 1, 1, 1), IMAGE(U8, 2048, 2048, 1)));
  weft_error error;
  cr_expect_eq(weft_run_threads(move, BYTES(1), dst, 0), WEFT_INVALID);
  cr_expect_eq(weft_run_threads(move, dst + 9, dst, 2), WEFT_OVERLAP);
  cr_expect_eq(weft_run_threads(NULL, BYTES(1), dst, 2), WEFT_INVALID);
  cr_expect_eq(weft_run_threads(warp, BYTES(1), dst, 2), WEFT_INVALID);
  cr_expect_eq(weft_run_warp_threads(move, &ARGS(BYTES(1), dst, IDENTITY), 2, NULL), WEFT_INVALID);
  cr_expect_eq(weft_run_warp_threads(warp, NULL, 2, NULL), WEFT_INVALID);
  cr_expect_eq(weft_run_warp_threads(warp, &ARGS(BYTES(1), dst, IDENTITY), -1, &error),
               WEFT_INVALID);
  EXPECT_SAYS(error, "threads is -1");
  cr_expect_eq(
      weft_run_warp_threads(warp, &ARGS(BYTES(1), dst, IDENTITY, .count = INT64_MAX), 2, &error),
      WEFT_INVALID);
  EXPECT_SAYS(error, "overflows");
  cr_expect_arr_eq(dst, zeros, sizeof dst);
  weft_plan_free(move);
  weft_plan_free(warp);
}

Test(threads, a_graph_refuses_a_part_that_it_lacks) {
  weft_graph *graph = chain_of(TENSOR(U8, 1), &OP(WEFT_TILE, .repeats = L(2)), 1);
  uint8_t out[2] = {0};
  const void *const inputs[] = {BYTES(7)};
  void *const outputs[] = {out};
  cr_expect_eq(weft_graph_run_threads(graph, inputs, outputs, NULL, 2), WEFT_INVALID);
  compile(graph, (weft_graph_options){0});
  cr_expect_eq(weft_graph_run_threads(graph, inputs, outputs, NULL, 0), WEFT_INVALID);
  static const int bad[][3] = {{-1, 0, 1}, {1, 0, 1}, {0, -1, 1}, {0, 2, 2}};
  for (int i = 0; i < COUNT(bad); i++) {
    cr_expect_eq(weft_graph_run_part(graph, inputs, outputs, NULL, bad[i][0], bad[i][1], bad[i][2]),
                 WEFT_INVALID);
  }
  EXPECT_BYTES(out, 0, 0);
  cr_expect_eq(weft_graph_run_part(graph, inputs, outputs, NULL, 0, 0, 1), WEFT_OK);
  EXPECT_BYTES(out, 7, 7);
  weft_graph_free(graph);
}
