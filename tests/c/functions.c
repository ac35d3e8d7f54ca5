/* The functions in a generated header. */
#include "common.h"
#include "sample.h"

typedef weft_status caller(const void *src, void *dst, const weft_list *shape);

static void expect_naive(caller *call, weft_op op, weft_tensor tensor) {
  const problem p = problem_of(op, tensor);
  trial t = start_trial(&(rng){bytes_of(&tensor)}, &p);
  cr_expect_eq(call(t.src.data, t.dst.data, &tensor.shape), WEFT_OK);
  cr_expect(end_trial(&t), "%zu bytes", bytes_of(&tensor));
}

static weft_status planar(const void *src, void *dst, const weft_list *shape) {
  (void)shape;
  return weft_sample_planar(src, dst);
}

static weft_status to_nhwc(const void *src, void *dst, const weft_list *shape) {
  return weft_sample_to_nhwc(src, dst, shape->at[0], shape->at[2], shape->at[3]);
}

static weft_status upscale(const void *src, void *dst, const weft_list *shape) {
  return weft_sample_upscale(src, dst, shape->at[2], shape->at[3]);
}

static weft_status open_rim(const void *src, void *dst, const weft_list *shape) {
  return weft_sample_open_rim(src, dst, shape->at[0]);
}

Test(functions, exact) {
  expect_naive(planar, OP(WEFT_PERMUTE, .perm = L(2, 0, 1)), TENSOR(U8, 20, 30, 3));
  uint8_t out[7 * 9];
  cr_expect_eq(weft_sample_mirror(BYTES(1, 2, 3, 4), out), WEFT_OK);
  EXPECT_BYTES(out, 4, 3, 2, 1);
  cr_expect_eq(weft_sample_rim((uint8_t[5 * 7]){1, 2}, out), WEFT_OK);
  EXPECT_BYTES(out + 8, 9, 9, 1, 2, 0, 0, 0, 0, 0, 9);
  cr_expect_eq(weft_sample_nothing((float[6]){0}, NULL), WEFT_OK);
}

Test(functions, family) {
  for (int64_t n = 0; n < 150; n += 1 + n / 2) {
    expect_naive(to_nhwc, OP(WEFT_PERMUTE, .perm = L(0, 2, 3, 1)), TENSOR(F32, 2, 24, n, 3));
    expect_naive(upscale, OP(WEFT_DEPTH_TO_SPACE, .block = 2, .mode = WEFT_CRD),
                 TENSOR(U8, 1, 12, 5, n));
    expect_naive(open_rim, OP(WEFT_PAD, .before = L(1, 2), .after = L(0, 1), .value = 5),
                 TENSOR(F32, n, 7));
  }
}

Test(functions, graph) {
  uint8_t arena[weft_sample_fork_arena_size], turned[6], framed[8];
  const uint8_t a[] = {1, 2, 4, 5}, b[] = {3, 6};
  cr_expect_eq(weft_sample_fork(a, b, turned, framed, arena), WEFT_OK);
  EXPECT_BYTES(turned, 1, 4, 2, 5, 3, 6);
  EXPECT_BYTES(framed, 9, 1, 2, 3, 9, 4, 5, 6);
  cr_expect_eq(weft_sample_fork(a, b, turned, framed, NULL), WEFT_INVALID);
  cr_expect_eq(weft_sample_fork(a, b, framed + 2, framed, arena), WEFT_OVERLAP);
  cr_expect_eq(weft_sample_fork(a, b, turned, arena, arena), WEFT_OVERLAP);
  cr_expect_eq(weft_sample_zero_point(BYTES(5, 6), framed, NULL), WEFT_OK);
  EXPECT_BYTES(framed, 0x80, 5, 6, 0x80);
}

Test(functions, bad_calls_write_nothing) {
  uint8_t data[256] = {1, 2, 3, 4, 5, 6, 7};
  cr_expect_eq(weft_sample_mirror(data, data + 3), WEFT_OVERLAP);
  cr_expect_eq(weft_sample_mirror(data + 3, data), WEFT_OVERLAP);
  cr_expect_eq(weft_sample_mirror(NULL, data), WEFT_INVALID);
  cr_expect_eq(weft_sample_open_rim(data, data, 1), WEFT_OVERLAP);
  cr_expect_eq(weft_sample_open_rim(data + 128, data, -1), WEFT_INVALID);
  cr_expect_eq(weft_sample_open_rim(data + 128, data, INT64_MAX), WEFT_INVALID);
  EXPECT_BYTES(data, 1, 2, 3, 4, 5, 6, 7, 0);
}
