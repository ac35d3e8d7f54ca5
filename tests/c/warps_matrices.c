/* The helpers that make matrices. */
#include "warping.h"

static void expect_maps(const float *m, const float *from, const float *to) {
  for (int i = 0; i < 8; i += 2) {
    const double x = from[i], y = from[i + 1], w = m[6] * x + m[7] * y + m[8];
    cr_expect_gt(w, 0, "clip_horizon would drop the picture");
    cr_expect_float_eq((m[0] * x + m[1] * y + m[2]) / w, to[i], 0.01);
    cr_expect_float_eq((m[3] * x + m[4] * y + m[5]) / w, to[i + 1], 0.01);
  }
}

Test(matrices, invert) {
  float m[9] = {2, 0, 4, 0, 0.5F, -3, 0, 0, 1};
  cr_expect_eq(weft_invert(m, m, NULL), WEFT_OK);
  EXPECT_FLOATS(m, 0.5F, 0, -2, 0, 2, 6, 0, 0, 1);
  cr_expect_eq(weft_invert(FLOATS(1, 2, 3, 0, 1, 4, 5, 6, 0), m, NULL), WEFT_OK);
  EXPECT_FLOATS(m, -24, 18, 5, 20, -15, -4, -5, 4, 1);
  cr_expect_eq(weft_invert(FLOATS(0x1p-60F, 0, 0, 0, 0x1p-60F, 0, 0, 0, 1), m, NULL), WEFT_OK);
  cr_expect_eq(m[0], 0x1p60F, "a small determinant alone is not singular");
}

Test(matrices, a_singular_matrix_has_no_inverse) {
  const float *const matrices[] = {
      (float[9]){0},
      FLOATS(1, 2, 3, 4, 5, 6, 7, 8, 9),
      FLOATS(0.1F, 0.2F, 0.3F, 0.4F, 0.5F, 0.6F, 0.7F, 0.8F, 0.9F), /* but for rounding */
      FLOATS(1e-42F, 0, 0, 0, 1, 0, 0, 0, 1),                       /* the inverse overflows */
      SHIFT(NAN, 0),
      SHIFT(0, INFINITY)};
  for (int i = 0; i < COUNT(matrices); i++) {
    float m[9] = {7};
    weft_error error = {""};
    cr_expect_eq(weft_invert(matrices[i], m, &error), WEFT_INVALID, "case %d", i);
    EXPECT_SAYS(error, "singular or not finite");
    cr_expect_eq(m[0], 7);
  }
  cr_expect_eq(weft_invert(NULL, (float[9]){0}, NULL), WEFT_INVALID);
}

#define SQUARE FLOATS(0, 0, 10, 0, 10, 10, 0, 10)

Test(matrices, from_points) {
  float m[9];
  cr_expect_eq(weft_matrix_from_points(SQUARE, FLOATS(5, 7, 25, 7, 25, 37, 5, 37), m, NULL), 0);
  EXPECT_FLOATS(m, 2, 0, 5, 0, 3, 7, 0, 0, 1);
  rng r = {5};
  for (int i = 0; i < 200; i++) {
    float from[8], to[8];
    const int origin = i % 2 * 1000; /* so that (0, 0) may lie beyond the horizon */
    for (int k = 0; k < 8; k++) {
      from[k] = SQUARE[k] * 50 + (float)(between(&r, -100, 100) + origin);
      to[k] = SQUARE[k ^ (i % 3 == 0)] * 100 + (float)between(&r, -200, 200);
    }
    cr_assert_eq(weft_matrix_from_points(from, to, m, NULL), WEFT_OK);
    expect_maps(m, from, to);
  }
}

Test(matrices, no_three_points_may_share_a_line) {
  const float *const flat[] = {
      FLOATS(0, 0, 1, 1, 2, 2, 0, 5),   FLOATS(0, 5, 0, 0, 1, 1, 2, 2),
      FLOATS(2, 2, 0, 5, 0, 0, 1, 1),   FLOATS(1, 1, 2, 2, 0, 5, 0, 0),
      FLOATS(0, 0, 0, 0, 1, 1, 0, 1),   (float[8]){0},
      FLOATS(0, 0, 1, 0, 1, 1, NAN, 1), FLOATS(INFINITY, 0, 1, 0, 1, 1, 0, 1)};
  for (int i = 0; i < COUNT(flat); i++) {
    float m[9] = {7};
    weft_error error = {""};
    cr_expect_eq(weft_matrix_from_points(flat[i], SQUARE, m, NULL), WEFT_INVALID, "case %d", i);
    cr_expect_eq(weft_matrix_from_points(SQUARE, flat[i], m, &error), WEFT_INVALID, "case %d", i);
    EXPECT_SAYS(error, "three points lie on a line");
    cr_expect_eq(m[0], 7);
  }
}

Test(matrices, resize_matches_outer_edges) {
  float m[9];
  weft_error error;
  cr_expect_eq(weft_resize_matrix(&IMAGE(U8, 10, 30, 3), &IMAGE(U8, 20, 10, 3), m, NULL), WEFT_OK);
  EXPECT_FLOATS(m, 3, 0, 1, 0, 0.5F, -0.25F, 0, 0, 1);
  cr_expect(weft_resize_matrix(&IMAGE(U8, 10, 30, 3), &IMAGE(U8, 0, 10, 3), m, &error));
  EXPECT_SAYS(error, "each side must be from 1 to 2^28");
}

static void expect_window(int height, int width, bool centred, weft_rect expected) {
  float m[9];
  weft_rect window;
  cr_assert_eq(weft_letterbox(&IMAGE(U8, height, width, 3), &IMAGE(U8, 640, 640, 3), centred, m,
                              &window, NULL),
               WEFT_OK);
  cr_expect_arr_eq(&window, &expected, sizeof window, "%d x %d", height, width);
}

Test(matrices, letterbox_says_where_the_picture_went) {
  expect_window(1080, 1920, true, (weft_rect){0, 140, 640, 360});
  expect_window(1080, 1920, false, (weft_rect){0, 0, 640, 360});
  expect_window(500, 333, true, (weft_rect){107, 0, 426, 640});
  expect_window(7, 7, true, (weft_rect){0, 0, 640, 640});
  expect_window(1, 100000, true, (weft_rect){0, 319, 640, 1});
  cr_expect(weft_letterbox(&IMAGE(U8, 0, 1, 3), &IMAGE(U8, 1, 1, 3), true, (float[9]){0},
                           &(weft_rect){0}, NULL));
}

Test(matrices, letterbox_is_resize_then_pad) {
  static uint8_t src[90 * 90 * 3], boxed[sizeof src], resized[sizeof src], padded[sizeof src];
  rng r = {6};
  fill_random(&r, src, sizeof src);
  FOR_EACH_ISA(isa) {
    for (int i = 0; i < 60; i++) {
      const weft_image from = IMAGE(U8, between(&r, 1, 90), between(&r, 1, 90), 3);
      const weft_image to = IMAGE(U8, between(&r, 1, 90), between(&r, 1, 90), 3);
      float m[9];
      weft_rect w;
      cr_assert_eq(weft_letterbox(&from, &to, i % 2, m, &w, NULL), WEFT_OK);
      run_warp(isa, WARP(from, to, WEFT_EDGE, i % 3),
               ARGS(src, boxed, m, .value = NUMBERS(114), .window = w));

      const weft_image picture = IMAGE(U8, w.height, w.width, 3);
      cr_assert_eq(weft_resize_matrix(&from, &picture, m, NULL), WEFT_OK);
      run_warp(isa, WARP(from, picture, WEFT_EDGE, i % 3), ARGS(src, resized, m));
      const problem pad =
          problem_of(OP(WEFT_PAD, .before = L(w.y, w.x, 0), .value = 114,
                        .after = L(to.height - w.height - w.y, to.width - w.width - w.x, 0)),
                     TENSOR(U8, w.height, w.width, 3));
      naive_move(&pad, resized, padded);
      cr_expect_arr_eq(boxed, padded, bytes_of(&pad.dst), "case %d", i);
    }
  }
}
