/* What planning and running refuse, and what they say. */
#include "common.h"

static const weft_op transpose = {WEFT_PERMUTE, .perm = L(1, 0)};
static const weft_tensor matrix = {WEFT_F32, .shape = L(2, 3)};

static void expect_refused(weft_op op, weft_tensor src, const weft_tensor *dst, const char *text) {
  weft_error error = {"it was planned"};
  weft_plan *plan = (weft_plan *)&error;
  cr_expect_eq(weft_plan_move(&plan, &op, &src, dst, STOCK, &error), WEFT_INVALID, "%s", text);
  cr_expect_null(plan);
  EXPECT_SAYS(error, text);
  cr_expect_eq(weft_plan_move(&plan, &op, &src, dst, STOCK, NULL), WEFT_INVALID);
}

Test(errors, arguments) {
  static const struct {
    weft_op op;
    const char *text;
  } cases[] = {
      {{WEFT_PERMUTE, .perm = L(0)}, "permute: perm has 1 numbers for 2 axes"},
      {{WEFT_PERMUTE, .perm = L(1, 1)}, "permute: perm repeats axis 1"},
      {{WEFT_PERMUTE, .perm = L(0, -1)}, "perm names axis -1, but the axes are 0 to 1"},
      {{WEFT_DEPTH_TO_SPACE, .block = 2}, "depth_to_space: the source has 2 axes, not 4"},
      {{WEFT_TILE, .repeats = L(1, -1)}, "tile: repeats is negative on axis 1"},
      {{WEFT_TILE, .repeats = L(INT64_MAX, 1)}, "repeats overflows axis 0"},
      {{WEFT_TILE, .repeats = L(1 << 30, 1 << 30)}, "overflows: it holds over 2^56 bytes"},
      {{WEFT_PAD, .before = L(1, 1), .after = L(1)}, "pad: after has 1 numbers for 2 axes"},
      {{WEFT_PAD, .before = L(-2, 0), .after = L(-1, 0)}, "axis 0 a negative extent, -1"},
      {{WEFT_PAD, .before = L(0, INT64_MIN), .after = L(0, 0)}, "amounts overflow axis 1"},
      {{WEFT_PAD, .before = L(-2, 0), .after = L(1, 0), .border = WEFT_EDGE}, "cropped to nothing"},
      {{WEFT_PAD, .before = L(0, 0), .after = L(0, 0), .border = WEFT_TRANSPARENT}, "mode must be"},
      {{WEFT_RESHAPE, .shape = L(4, -1)}, "reshape: shape [4, -1] does not fit 6 elements"},
      {{WEFT_RESHAPE, .shape = L(0, -1)}, "does not fit"},
      {{WEFT_RESHAPE, .shape = L(-1, -1)}, "more than one -1"},
      {{WEFT_RESHAPE, .shape = {.count = 99}}, "99 axes"},
      {{WEFT_EXPAND, .shape = L(2, 4)}, "expand: axis 1 has extent 3, which cannot expand to 4"},
      {{WEFT_SLICE, .start = L(0, 0), .stop = L(1, 1), .step = L(1, 0)}, "step is 0 on axis 1"},
      {{.kind = WEFT_CONCAT}, "needs a graph"},
      {{.kind = (weft_op_kind)99}, "is not a move"},
  };
  for (int i = 0; i < COUNT(cases); i++) expect_refused(cases[i].op, matrix, NULL, cases[i].text);
}

Test(errors, blocks) {
  const weft_tensor src = TENSOR(U8, 1, 6, 4, 5);
  expect_refused(OP(WEFT_DEPTH_TO_SPACE, .block = 2), src, NULL,
                 "axis 1 has extent 6, which does not divide by 4");
  expect_refused(OP(WEFT_SPACE_TO_DEPTH, .block = 2), src, NULL,
                 "axis 3 has extent 5, which does not divide by 2");
  expect_refused(OP(WEFT_SPACE_TO_DEPTH, .block = 0), src, NULL, "block is 0");
  expect_refused(OP(WEFT_SPACE_TO_DEPTH, .block = INT64_MAX), src, NULL, "from 1 to 2^28");
}

Test(errors, sources) {
  expect_refused(transpose, TENSOR(U8, 2, -3), NULL, "source axis 1 has a negative extent, -3");
  expect_refused(transpose, TENSOR(U8, 1LL << 32, 1LL << 32), NULL, "overflows");
  expect_refused(transpose, TENSOR(U8, 1, (1LL << 56) + 1), NULL, "overflows");
  expect_refused(transpose, VIEW(U8, L(2, 3), L(1)), NULL, "2 axes but 1 strides");
  expect_refused(transpose, VIEW(U8, L(2, 3), L(INT64_MIN, 1)), NULL, "strides overflow");
  expect_refused(transpose, (weft_tensor){.shape.count = 17}, NULL, "the limit is 16");
  expect_refused(transpose, (weft_tensor){.dtype = (weft_dtype)99}, NULL, "unknown dtype");
}

Test(errors, destinations) {
  expect_refused(transpose, matrix, &matrix, "has shape [2, 3], but the output has [3, 2]");
  expect_refused(transpose, matrix, &TENSOR(S32, 3, 2), "is s32, but the source is f32");
  expect_refused(transpose, matrix, &VIEW(F32, L(3, 2), L(0, 4)), "do not nest: axis 0");
  expect_refused(transpose, matrix, &VIEW(F32, L(3, 2), L(8, 3)), "do not nest: axis 1");
  /* No two of these elements share a byte, but the rows interleave. */
  expect_refused(transpose, matrix, &VIEW(F32, L(3, 2), L(8, 12)), "do not nest");
}

Test(errors, null_arguments) {
  weft_plan *plan;
  cr_expect_eq(weft_plan_move(NULL, &transpose, &matrix, NULL, STOCK, NULL), WEFT_INVALID);
  cr_expect_eq(weft_plan_move(&plan, NULL, &matrix, NULL, STOCK, NULL), WEFT_INVALID);
  cr_expect_eq(weft_plan_move(&plan, &transpose, NULL, NULL, STOCK, NULL), WEFT_INVALID);
  cr_expect_eq(weft_plan_move(&plan, &transpose, &matrix, NULL, NULL, NULL), WEFT_INVALID);
  float src[6] = {0}, dst[6];
  plan = plan_of(transpose, matrix, STOCK);
  cr_expect_eq(weft_run(NULL, src, dst), WEFT_INVALID);
  cr_expect_eq(weft_run(plan, NULL, dst), WEFT_INVALID);
  cr_expect_eq(weft_run(plan, src, NULL), WEFT_INVALID);
  cr_expect_eq(weft_run_part(plan, src, dst, 2, 2), WEFT_INVALID);
  cr_expect_eq(weft_run_part(plan, src, dst, -1, 2), WEFT_INVALID);
  weft_plan_free(plan);
}

Test(errors, overlap_is_exact_to_the_byte) {
  uint8_t data[18] = {0};
  /* The source runs backwards, so it spans bytes 6 to 11. */
  weft_plan *plan = plan_of(transpose, VIEW(U8, L(2, 3), L(-3, -1)), STOCK);
  for (int at = 0; at <= 12; at++)
    cr_expect_eq(weft_run(plan, data + 11, data + at), at % 12 ? WEFT_OVERLAP : WEFT_OK);
  weft_plan_free(plan);
}
