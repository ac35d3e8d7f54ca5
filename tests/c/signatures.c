/* The canonical form of a move, and its text. */
#include "common.h"
#include "move.h"

static void expect_signature(weft_op op, weft_tensor src, const char *expected) {
  char text[WEFT_SIGNATURE_TEXT];
  weft_plan *plan = plan_of(op, src, STOCK);
  cr_expect_eq(weft_plan_signature(plan, text, sizeof text), strlen(expected));
  cr_expect_str_eq(text, expected, "got %s, not %s", text, expected);
  weft_plan_free(plan);
}

Test(signatures, spellings_of_one_transpose_agree) {
  const char *const expected = "move 4 6:4:20 5:24:4";
  expect_signature(OP(WEFT_PERMUTE, .perm = L(1, 0)), TENSOR(F32, 5, 6), expected);
  expect_signature(OP(WEFT_PERMUTE, .perm = L(1, 0)), TENSOR(S32, 5, 6), expected);
  expect_signature(OP(WEFT_PERMUTE, .perm = L(0, 2, 3, 1)), TENSOR(F32, 1, 5, 2, 3), expected);
  expect_signature(OP(WEFT_PERMUTE, .perm = L(1, 0, 2)), TENSOR(U8, 5, 6, 4), expected);
  expect_signature(OP(WEFT_RESHAPE, .shape = L(-1)), VIEW(F32, L(6, 5), L(4, 24)), expected);
}

Test(signatures, an_unmoved_tensor_is_one_element) {
  expect_signature(OP(WEFT_PERMUTE, .perm = L(1, 0, 2)), TENSOR(F16, 1, 5, 6), "move 60");
  expect_signature(OP(WEFT_TILE, .repeats = L(1, 1)), TENSOR(F16, 5, 6), "move 60");
  expect_signature(OP(WEFT_TILE, .repeats = L(0, 1)), TENSOR(F16, 5, 6), "move 0");
}

Test(signatures, views_are_strides) {
  expect_signature(OP(WEFT_EXPAND, .shape = L(3, 5)), TENSOR(U8, 5), "move 5 3:0:5");
  expect_signature(OP(WEFT_SLICE, .start = L(-1), .stop = L(INT64_MIN), .step = L(-2)),
                   TENSOR(F32, 9), "move 4 5:-8:4");
}

Test(signatures, padded_axes_never_merge_and_leave_out_the_value) {
  weft_op op = OP(WEFT_PAD, .before = L(0, 0, 1), .after = L(0, 0, 2), .value = 7);
  expect_signature(op, TENSOR(U8, 2, 3, 4), "move 1 6:4:7 4:1:1:constant:1:2");
  op.border = WEFT_REFLECT;
  expect_signature(op, TENSOR(U8, 2, 3, 4), "move 1 6:4:7 4:1:1:reflect:1:2");
  expect_signature(OP(WEFT_PAD, .before = L(-4), .after = L(3)), TENSOR(F32, 4), "fill 12");
}

Test(signatures, a_short_buffer_gets_a_prefix) {
  char text[7];
  weft_plan *plan = plan_of(OP(WEFT_PERMUTE, .perm = L(1, 0)), TENSOR(F32, 5, 6), STOCK);
  cr_expect_eq(weft_plan_signature(plan, NULL, 0), 20);
  cr_expect_eq(weft_plan_signature(plan, text, sizeof text), 20);
  cr_expect_str_eq(text, "move 4");
  weft_plan_free(plan);
}

Test(signatures, random_ones_print_parse_and_print_alike) {
  for (uint64_t seed = 0; seed < 5000; seed++) {
    const problem p = random_problem(&(rng){seed}, 100000);
    char text[WEFT_SIGNATURE_TEXT], again[WEFT_SIGNATURE_TEXT];
    weft_plan *plan = stock_plan(&p);
    weft_move move;
    weft_signature signature;
    weft_error error;
    weft_plan_signature(plan, text, sizeof text);
    weft_plan_free(plan);
    if (weft_parse_signature(text, &move, &error)) cr_assert_fail("%s: %s", text, error.message);
    weft_sign(&move, &signature);
    weft_print_signature(signature.at, again, sizeof again);
    cr_assert_str_eq(again, text, "%s came back as %s", text, again);
  }
}

Test(signatures, bad_text_is_refused) {
  static const char *const cases[][2] = {
      {"", "starts with a kind"},
      {"shove 4", "starts with a kind"},
      {"move -4", "starts with a kind"},
      {"move 4 3:4", "axis 0 is not"},
      {"move 4 2:4:12 ?:8:4", "axis 1 is not"},
      {"move 4 3:4:4:mirror:1:1", "axis 0 is not"},
      {"move 4 3:4:4:transparent:1:1", "axis 0 is not"},
      {"move 4 99999999999999999999:4:4", "axis 0 is not"},
      {"move 4 3:4:2", "do not nest"},
      {"move 0 3:4:4", "takes no axes"},
      {"move 1 4294967296:1:4294967296", "overflows"},
  };
  for (int i = 0; i < COUNT(cases); i++) {
    weft_move move;
    weft_error error = {"it parsed"};
    cr_expect_eq(weft_parse_signature(cases[i][0], &move, &error), WEFT_INVALID);
    EXPECT_SAYS(error, cases[i][1]);
  }
}
