/* Small moves that other libraries got wrong, on each instruction set. */
#include "common.h"

static const uint8_t counting[] = {0, 1, 2, 3, 4, 5, 6, 7}, *const from_one = counting + 1;

static void expect_move(weft_op op, weft_tensor src, const weft_tensor *dst, const uint8_t *data,
                        const uint8_t *expected, size_t size) {
  weft_isa isas[4];
  for (int i = usable_isas(isas) - 1; i >= 0; i--) {
    const weft_search search = {STOCK->tables, isas[i]};
    uint8_t out[32];
    memset(out, 9, sizeof out);
    weft_plan *plan;
    cr_assert_eq(weft_plan_move(&plan, &op, &src, dst, &search, NULL), WEFT_OK);
    cr_expect_eq(weft_run(plan, data, out), WEFT_OK);
    cr_expect_arr_eq(out, expected, size);
    cr_expect_eq(out[size], 9);
    weft_plan_free(plan);
  }
}

#define EXPECT_MOVE(op, src, dst, data, ...)                                                       \
  expect_move(op, src, dst, data, BYTES(__VA_ARGS__), sizeof BYTES(__VA_ARGS__))

Test(known_answers, depth_to_space_modes) {
  const weft_tensor src = TENSOR(U8, 1, 8, 1, 1);
  EXPECT_MOVE(OP(WEFT_DEPTH_TO_SPACE, .block = 2, .mode = WEFT_CRD), src, NULL, counting, 0, 1, 2,
              3, 4, 5, 6, 7);
  EXPECT_MOVE(OP(WEFT_DEPTH_TO_SPACE, .block = 2), src, NULL, counting, 0, 2, 4, 6, 1, 3, 5, 7);
}

Test(known_answers, space_to_depth_modes) {
  const weft_tensor src = TENSOR(U8, 1, 2, 2, 2);
  EXPECT_MOVE(OP(WEFT_SPACE_TO_DEPTH, .block = 2, .mode = WEFT_CRD), src, NULL, counting, 0, 1, 2,
              3, 4, 5, 6, 7);
  EXPECT_MOVE(OP(WEFT_SPACE_TO_DEPTH, .block = 2), src, NULL, counting, 0, 4, 1, 5, 2, 6, 3, 7);
}

Test(known_answers, copy_into_a_corner) {
  EXPECT_MOVE(OP(WEFT_PERMUTE, .perm = L(0, 1)), TENSOR(U8, 2, 2), &VIEW(U8, L(2, 2), L(3, 1)),
              from_one, 1, 2, 9, 3, 4, 9, 9, 9, 9);
}

Test(known_answers, tile_repeats_whole_axes) {
  EXPECT_MOVE(OP(WEFT_TILE, .repeats = L(1, 2)), TENSOR(U8, 2, 2), NULL, from_one, 1, 2, 1, 2, 3, 4,
              3, 4);
  EXPECT_MOVE(OP(WEFT_TILE, .repeats = L(2)), TENSOR(U8, 2), NULL, counting + 5, 5, 6, 5, 6);
}

Test(known_answers, tile_zero_times) {
  const problem p = problem_of(OP(WEFT_TILE, .repeats = L(0, 2)), TENSOR(U8, 2, 3));
  cr_expect(same_shape(p.dst.shape, LIST(0, 6)));
  EXPECT_MOVE(p.op, p.src, NULL, counting, 9);
}

Test(known_answers, long_reflection_keeps_folding) {
  EXPECT_MOVE(OP(WEFT_PAD, .before = L(5), .after = L(0), .border = WEFT_REFLECT), TENSOR(U8, 3),
              NULL, from_one, 2, 1, 2, 3, 2, 1, 2, 3);
}

Test(known_answers, negative_amounts_crop_first) {
  EXPECT_MOVE(OP(WEFT_PAD, .before = L(-1), .after = L(2)), TENSOR(U8, 4), NULL, from_one, 2, 3, 4,
              0, 0);
  EXPECT_MOVE(OP(WEFT_PAD, .before = L(-1), .after = L(1), .border = WEFT_WRAP), TENSOR(U8, 4),
              NULL, from_one, 2, 3, 4, 2);
}

Test(known_answers, rank_zero) {
  EXPECT_MOVE(OP(WEFT_PERMUTE), (weft_tensor){.dtype = WEFT_U8}, NULL, counting + 7, 7);
}

Test(known_answers, one_buffer_on_both_sides) {
  uint8_t data[] = {1, 2, 3, 4};
  weft_plan *plan = plan_of(OP(WEFT_PERMUTE, .perm = L(1, 0)), TENSOR(U8, 2, 2), STOCK);
  cr_expect_eq(weft_run(plan, data, data), WEFT_OVERLAP);
  EXPECT_BYTES(data, 1, 2, 3, 4);
  weft_plan_free(plan);
}
