/* How a pad's value is stored. */
#include "common.h"

#include <math.h>

static weft_status store(weft_dtype dtype, weft_op op, uint64_t *bits, weft_error *error) {
  op.before = op.after = LIST(1);
  const weft_tensor empty = {dtype, .shape = L(0)};
  uint64_t pair[2] = {0};
  weft_plan *plan;
  weft_status status = weft_plan_move(&plan, &op, &empty, NULL, STOCK, error);
  if (status == WEFT_OK) status = weft_run(plan, NULL, pair);
  weft_plan_free(plan);
  const size_t width = (size_t)weft_dtype_width(dtype);
  *bits = 0;
  memcpy(bits, (uint8_t *)pair + width, width);
  return status;
}

Test(fills, values_round_to_nearest_even) {
  static const struct {
    weft_dtype dtype;
    double value;
    uint64_t bits;
  } cases[] = {
      {WEFT_U8, 255, 0xff},
      {WEFT_S8, -128, 0x80},
      {WEFT_BOOL, 1, 1},
      {WEFT_S16, -2, 0xfffe},
      {WEFT_U32, 4294967295.0, 0xffffffff},
      {WEFT_S64, -0x1p63, 0x8000000000000000},
      {WEFT_U64, 0x1p63, 0x8000000000000000},
      {WEFT_F64, 0.1, 0x3fb999999999999a},
      {WEFT_F32, 0.1, 0x3dcccccd},
      {WEFT_F32, -0.0, 0x80000000},
      {WEFT_F32, 0x1p-149, 1},
      {WEFT_F32, -INFINITY, 0xff800000},
      {WEFT_BF16, 1.5, 0x3fc0},
      {WEFT_F16, 65519, 0x7bff},
      {WEFT_F16, 2049, 0x6800},
      {WEFT_F16, 2051, 0x6802},
      {WEFT_F16, 0x1p-25, 0},
      {WEFT_F16, 0x1.8p-25, 1},
      {WEFT_F16, 0x1.ffep-15, 0x400},
      {WEFT_F16, 1e-300, 0},
      {WEFT_F16, NAN, 0x7e00},
  };
  for (int i = 0; i < COUNT(cases); i++) {
    uint64_t bits;
    cr_expect_eq(store(cases[i].dtype, OP(WEFT_PAD, .value = cases[i].value), &bits, NULL),
                 WEFT_OK);
    cr_expect_eq(bits, cases[i].bits, "%g became %llx", cases[i].value, (unsigned long long)bits);
  }
}

Test(fills, f32_agrees_with_the_compiler) {
  rng r = {1};
  for (int i = 0; i < 2000; i++) {
    const double value =
        ldexp((double)between(&r, -(1 << 26), 1 << 26), (int)between(&r, -180, 99));
    const float expected = (float)value;
    uint64_t bits;
    store(WEFT_F32, OP(WEFT_PAD, .value = value), &bits, NULL);
    cr_assert_arr_eq(&bits, &expected, sizeof expected, "%a", value);
  }
}

Test(fills, values_that_do_not_fit_are_refused) {
  static const struct {
    weft_dtype dtype;
    double value;
    const char *text;
  } cases[] = {
      {WEFT_U8, 256, "pad: u8 cannot hold value 256"},
      {WEFT_U8, -1, "u8 cannot hold value -1"},
      {WEFT_S8, 128, "s8 cannot hold value 128"},
      {WEFT_S32, 0.5, "s32 cannot hold value 0.5"},
      {WEFT_S32, NAN, "s32 cannot hold"},
      {WEFT_S64, 0x1p63, "s64 cannot hold"},
      {WEFT_BOOL, 2, "bool cannot hold"},
      {WEFT_F16, 65520, "f16 cannot hold value 65520"},
      {WEFT_F32, 1e39, "f32 cannot hold"},
  };
  for (int i = 0; i < COUNT(cases); i++) {
    uint64_t bits;
    weft_error error = {"it was stored"};
    cr_expect_eq(store(cases[i].dtype, OP(WEFT_PAD, .value = cases[i].value), &bits, &error),
                 WEFT_INVALID);
    EXPECT_SAYS(error, cases[i].text);
  }
}

Test(fills, a_stored_element_keeps_its_bits) {
  const uint32_t signalling_nan = 0x7fa12345;
  uint64_t bits;
  cr_expect_eq(store(WEFT_F32, OP(WEFT_PAD, .stored = &signalling_nan), &bits, NULL), WEFT_OK);
  cr_expect_eq(bits, signalling_nan);
}
