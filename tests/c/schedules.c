/* Schedules that small random problems do not reach by default. */
#include "common.h"
#include "plan.h"

#define ONE_OF(r, ...)                                                                             \
  (one_in(r, 2) ? 0                                                                                \
                : (int64_t[]){__VA_ARGS__}[between(r, 0, COUNT(((int64_t[]){__VA_ARGS__})) - 1)])

/* Stock lacks the tiles that a narrower `vector` needs. */
static weft_knobs random_knobs(rng *r) {
  weft_knobs knobs = {0};
  knobs.cols = ONE_OF(r, 2, 4, 8, 16, 32);
  knobs.band = ONE_OF(r, 64, 128, 1024, 65536);
  knobs.ahead = ONE_OF(r, -1, 1, 256);
  knobs.stream = ONE_OF(r, -1, 1);
  knobs.depth = ONE_OF(r, 32, 64, 256, 2048);
  knobs.align = ONE_OF(r, -1, 1, 2, 3);
  knobs.order = ONE_OF(r, -1, 1, 2);
  knobs.stage = ONE_OF(r, -1, 1);
  return knobs;
}

static bool right_under_random_knobs(rng *r, const problem *p) {
  weft_plan *plan = stock_plan(p);
  weft_move move;
  cr_assert_eq(weft_lower(&p->op, &p->src, &p->dst, &move, &(weft_range){0}, NULL), WEFT_OK);
  weft_canonicalise(&move);
  weft_schedule_free(&plan->schedule);
  const weft_toolbox toolbox = {
      .isa = plan->choice.isa, .family = weft_stock.families, .knobs = random_knobs(r)};
  cr_assert_eq(weft_schedule_move(&plan->schedule, &move, &toolbox), WEFT_OK);
  trial t = start_trial(r, p);
  for (int parts = (int)between(r, 1, 3), part = parts; part-- > 0;)
    cr_assert_eq(weft_run_part(plan, t.src.data, t.dst.data, part, parts), WEFT_OK);
  weft_plan_free(plan);
  return end_trial(&t);
}

/* A stored tuning file is applied without a check, to whatever schedule today's rules give. */
Test(schedules, any_knobs_give_the_right_answer) {
  for (uint64_t seed = 0; seed < 2000; seed++) {
    rng r = {seed};
    const problem p = random_problem(&r, seed % 4 ? 6000 : 100000);
    cr_assert(right_under_random_knobs(&r, &p), "seed %d", (int)seed);
  }
}

Test(schedules, transposes_are_right_with_gaps_and_crowded_rows) {
  static const weft_dtype types[] = {WEFT_U8, WEFT_F16, WEFT_F32, WEFT_S64};
  for (uint64_t seed = 0; seed < 400; seed++) {
    rng r = {seed};
    const int64_t width = 1 << seed % 4, rows = one_in(&r, 8) ? 4096 / width : between(&r, 4, 150);
    const int64_t cols = between(&r, 4, 30000 / rows + 30), pitch = width * between(&r, 1, 3);
    weft_tensor src = {types[seed % 4], L(rows, cols),
                       L(cols * pitch, one_in(&r, 4) ? -pitch : pitch)};
    const problem p = problem_of(OP(WEFT_PERMUTE, .perm = L(1, 0)), src);
    cr_assert(right_under_random_knobs(&r, &p), "seed %d", (int)seed);
  }
}

Test(schedules, long_padded_axes_are_cut_into_slabs) {
  for (uint64_t seed = 0; seed < 60; seed++) {
    rng r = {seed};
    weft_op op = {WEFT_PAD, .before = L(0, 0, 0), .after = L(0, 0, 0), .border = seed % 5,
                  .value = 7};
    for (int k = 0; k < 3; k++)
      op.before.at[k] = between(&r, 0, k ? 9 : 1), op.after.at[k] = between(&r, 0, k ? 9 : 1);
    const int64_t row = between(&r, 20, 200), rows = between(&r, 17000, 40000) / row;
    const problem p = problem_of(op, TENSOR(F32, 2, rows, row));
    cr_assert(right_under_random_knobs(&r, &p), "seed %d", (int)seed);
  }
}

Test(schedules, many_repeats_and_long_edges_are_right) {
  for (uint64_t seed = 0; seed < 400; seed++) {
    rng r = {seed};
    int64_t n[3];
    for (int k = 0; k < 3; k++) n[k] = between(&r, 1, k == (int)(seed % 3) ? 200 : 3);
    const int64_t rows = between(&r, 1, 5), bytes = between(&r, 1, 70);
    const weft_op op = seed % 4 ? OP(WEFT_TILE, .repeats = L(n[0], n[1], n[2]))
                                : OP(WEFT_PAD, .before = L(n[0], n[1], 0), .after = L(0, n[2], 0),
                                     .border = WEFT_EDGE);
    const problem p = problem_of(op, TENSOR(U8, 2, rows, bytes));
    cr_assert(right_under_random_knobs(&r, &p), "seed %d", (int)seed);
  }
}
