/* What a warp computes, on each instruction set. The sweep has the random cases. */
#include "warp_reference.h"
#include "warping.h"

#include <float.h>
#include <pthread.h>
#include <stdlib.h>

Test(warps, weights_are_finer_than_a_32nd) {
  FOR_EACH_ISA(isa) {
    /* The shear moves no pixel of row 0, but takes the warp off the path for a resize. */
    for (int shear = 0; shear < 2; shear++) {
      uint8_t out[1];
      run_warp(isa, WARP(IMAGE(U8, 1, 2, 1), IMAGE(U8, 1, 1, 1)),
               ARGS(BYTES(0, 255), out, FLOATS(1, (float)shear, 0.515F, 0, 1, 0, 0, 0, 1)));
      EXPECT_BYTES(out, 131);
    }
  }
}

Test(warps, sides_may_pass_16_bits) {
  static uint8_t src[80000], out[80000];
  fill_random(&(rng){1}, src, sizeof src);
  const weft_image images[] = {IMAGE(U8, 2, 40000, 1), IMAGE(U8, 40000, 2, 1)};
  FOR_EACH_ISA(isa) {
    for (int i = 0; i < 4; i++) {
      memset(out, 0, sizeof out);
      run_warp(isa, WARP(images[i / 2], images[i / 2], i % 2 ? WEFT_TRANSPARENT : WEFT_CONSTANT),
               ARGS(src, out, IDENTITY));
      cr_expect_arr_eq(out, src, sizeof src);
    }
  }
}

Test(warps, transparent_writes_the_rim_and_no_further) {
  FOR_EACH_ISA(isa) {
    uint8_t same[] = {9, 9, 9, 9}, wider[] = {9, 9, 9, 9, 9, 9, 9, 9};
    run_warp(isa, WARP(IMAGE(U8, 2, 2, 1), IMAGE(U8, 2, 2, 1), WEFT_TRANSPARENT),
             ARGS(BYTES(1, 2, 3, 4), same, IDENTITY));
    EXPECT_BYTES(same, 1, 2, 3, 4);
    run_warp(isa, WARP(IMAGE(U8, 2, 2, 1), IMAGE(U8, 2, 4, 1), WEFT_TRANSPARENT),
             ARGS(BYTES(1, 2, 3, 4), wider, SHIFT(-1, 0)));
    EXPECT_BYTES(wider, 9, 1, 2, 9, 9, 3, 4, 9);
  }
}

Test(warps, far_positions_keep_their_side) {
  FOR_EACH_ISA(isa) {
    for (int i = 0; i < 6; i++) {
      uint8_t out[2];
      run_warp(isa,
               WARP(IMAGE(U8, 1, 3, 1), IMAGE(U8, 1, 2, 1), WEFT_EDGE, (weft_interpolation)(i / 2)),
               ARGS(BYTES(10, 20, 30), out, FLOATS(-2e12F, i % 2, 1e12F, 0, 1, 0, 0, 0, 1)));
      EXPECT_BYTES(out, 30, 10);
    }
  }
}

Test(warps, a_matrix_without_positions_gives_the_value) {
  const float *const matrices[] = {(float[9]){0}, SHIFT(NAN, 0), SHIFT(0, INFINITY),
                                   FLOATS(1, 0, 0, 0, 1, 0, NAN, 0, 1)};
  FOR_EACH_ISA(isa) {
    for (int i = 0; i < 6 * COUNT(matrices); i++) {
      const weft_border border = (weft_border)(i % 6);
      uint8_t out[9 * 70], expected[sizeof out];
      memset(out, 9, sizeof out);
      memset(expected, border == WEFT_TRANSPARENT ? 9 : 77, sizeof out);
      run_warp(isa, WARP(IMAGE(U8, 2, 2, 1), IMAGE(U8, 9, 70, 1), border),
               ARGS(BYTES(1, 2, 3, 4), out, matrices[i / 6], .value = NUMBERS(77)));
      cr_expect_arr_eq(out, expected, sizeof out, "case %d", i);
    }
  }
}

Test(warps, the_sign_of_w_counts_only_with_clip_horizon) {
  const float *const crossing =
      FLOATS(-2, 0, 2, 0, 0, 0, -1, 0, 1); /* u is 2 wherever w is not 0 */
  FOR_EACH_ISA(isa) {
    for (int clip = 0; clip < 2; clip++) {
      uint8_t out[3];
      run_warp(isa, WARP(IMAGE(U8, 1, 3, 1), IMAGE(U8, 1, 3, 1), .clip_horizon = clip),
               ARGS(BYTES(10, 20, 30), out, crossing, .value = NUMBERS(7)));
      EXPECT_BYTES(out, 30, 7, clip ? 7 : 30);
    }
  }
}

Test(warps, nearest_rounds_ties_to_even) {
  FOR_EACH_ISA(isa) {
    uint8_t out[4];
    run_warp(isa, WARP(IMAGE(U8, 1, 5, 1), IMAGE(U8, 1, 4, 1), WEFT_EDGE, WEFT_NEAREST),
             ARGS(BYTES(0, 1, 2, 3, 4), out, SHIFT(0.5F, 0)));
    EXPECT_BYTES(out, 0, 2, 2, 4);
  }
}

enum { ROWS = 21, COLUMNS = 150, MOST_PIXEL = 20 };

/* Any finite bits, and for f32 the extremes, whose differences overflow. */
static void fill_finite(weft_dtype dtype, uint8_t *data, size_t size) {
  fill_random(&(rng){2}, data, size);
  const size_t width = (size_t)weft_dtype_width(dtype);
  for (size_t i = 0; width > 1 && i < size; i += width) {
    const double value = reference_load(dtype, data + i);
    if (!isfinite(value) || value == 0) data[i + width - 1] = 0x3c;
    if (width == 4 && data[i] < 64) memcpy(data + i, FLOATS(data[i] & 1 ? FLT_MAX : -FLT_MAX), 4);
  }
}

static bool shift_is_exact(weft_isa isa, weft_warp warp, int right, int down) {
  static uint8_t src[ROWS * COLUMNS * MOST_PIXEL], out[sizeof src], before[sizeof src];
  const int64_t pixel = warp.src.channels * weft_dtype_width(warp.src.dtype);
  const weft_border border = warp.border == WEFT_TRANSPARENT ? WEFT_CONSTANT : warp.border;
  fill_finite(warp.src.dtype, src, (size_t)(pixel * ROWS * COLUMNS));
  memset(out, 0, sizeof out);
  run_warp(isa, warp, ARGS(src, out, SHIFT((float)right, (float)down)));
  for (int64_t i = 0; i < (int64_t)ROWS * COLUMNS; i++) {
    const int64_t y = naive_fold(border, i / COLUMNS + down, ROWS);
    const int64_t x = naive_fold(border, i % COLUMNS + right, COLUMNS);
    const uint8_t *expected = x < 0 || y < 0 ? before : src + (y * COLUMNS + x) * pixel;
    if (memcmp(out + i * pixel, expected, (size_t)pixel) != 0) return false;
  }
  return true;
}

Test(warps, whole_shifts_copy_finite_data_exactly) {
  FOR_EACH_ISA(isa) {
    for (int i = 0; i < 4 * 3 * 6 * 3; i++) {
      const weft_image image = {(weft_dtype)(i % 4), WEFT_NHWC, ROWS, COLUMNS, 1 + i / 4 % 3 * 2};
      const weft_warp warp = WARP(image, image, (weft_border)(i / 12 % 6), i / 72);
      cr_expect(shift_is_exact(isa, warp, -7, 3), "case %d on %s", i, weft_isa_name(isa));
    }
  }
}

/* Warps noise into noise, between pages that fault. Both are packed, and floats are under 256. */
static reference_verdict judge_with(weft_isa isa, weft_warp warp, weft_warp_args args,
                                    uint64_t seed) {
  const weft_image *from = &warp.src, *to = &warp.dst;
  const int64_t width = weft_dtype_width(from->dtype), pixel = from->channels * width;
  rng r = {seed};
  buffer src = guarded(&r, &TENSOR(U8, from->height, from->width, pixel));
  buffer dst = guarded(&r, &TENSOR(U8, to->height, to->width, pixel)), before = twin(&dst);
  for (int64_t i = width - 1; width > 1 && i < from->height * from->width * pixel; i += width)
    src.data[i] = (src.data[i] & 0x81) | (width == 4 ? 0x40 : 0x54);
  args.src = src.data, args.dst = dst.data, args.count = args.images = 1;
  args.src_pitch.all = (int64_t[]){0, from->width * pixel, pixel, width};
  args.dst_pitch.all = (int64_t[]){0, to->width * pixel, pixel, width};
  run_warp(isa, warp, args);
  const reference_verdict verdict = reference_judge(&warp, &args, before.data, 255, false);
  release(&src);
  release(&dst);
  release(&before);
  return verdict;
}

static reference_verdict judge_u8(weft_isa isa, weft_warp warp, const float *matrix,
                                  uint64_t seed) {
  return judge_with(isa, warp, (weft_warp_args){.matrices = matrix}, seed);
}

Test(warps, rounding_has_no_bias) {
  const float *const turn = FLOATS(0.8660254F, -0.5F, 135.3F, 0.5F, 0.8660254F, 7.9F, 0, 0, 1);
  FOR_EACH_ISA(isa) {
    for (int i = 0; i < 4; i++) {
      const int channels = i % 2 ? 3 : 1;
      const weft_warp warp = WARP(IMAGE(U8, 440, 500, channels), IMAGE(U8, 250, 400, channels),
                                  WEFT_REFLECT, i / 2 ? WEFT_CUBIC : WEFT_LINEAR);
      const reference_verdict verdict = judge_u8(isa, warp, turn, 3);
      cr_expect_eq(verdict.wrong, 0);
      cr_expect_lt(fabs(verdict.mean_difference), 0.02, "case %d: %g", i, verdict.mean_difference);
    }
  }
}

/* The tensors lie against pages that fault. */
Test(warps, any_term_may_be_anything) {
  const float terms[] = {0, NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 1e-42F, -0x1p31F, -0.05F};
  FOR_EACH_ISA(isa) {
    for (int i = 0; i < 2 * 9 * COUNT(terms); i++) {
      float matrix[9] = {0.9F, (float)(i % 2) / 8, 1.25F, 0, 1.1F, -2, 0, 0, 1};
      matrix[i / 2 % 9] = terms[i / 18];
      for (int border = 0; border <= WEFT_TRANSPARENT; border++) {
        const weft_warp warp = WARP(IMAGE(U8, 7, 30, 3), IMAGE(U8, 5, 37, 3), (weft_border)border,
                                    (weft_interpolation)((i + border) % 3));
        cr_expect_eq(judge_u8(isa, warp, matrix, (uint64_t)i).wrong, 0, "case %d, border %d", i,
                     border);
      }
    }
  }
}

Test(warps, a_tap_that_is_not_finite_spreads_only_to_its_neighbours) {
  FOR_EACH_ISA(isa) {
    for (int i = 0; i < 4; i++) {
      float src[2][40] = {{0}}, out[40];
      src[0][20] = i % 2 ? NAN : INFINITY;
      run_warp(isa, WARP(IMAGE(F32, 2, 40, 1), IMAGE(F32, 1, 40, 1), WEFT_EDGE),
               ARGS(src, out, FLOATS(1, i > 1, 0.5F, 0, 1, 0.5F, 0, 0, 1)));
      for (int x = 0; x < 40; x++)
        cr_expect(x == 19 || x == 20 ? !isfinite(out[x]) : out[x] == 0, "%d: %g", x, out[x]);
    }
  }
}

Test(warps, a_tap_that_is_not_finite_stays_out_of_a_constant_border) {
  FOR_EACH_ISA(isa) {
    for (int i = 0; i < 3 * 2; i++) {
      const float src[2][2] = {{NAN, INFINITY}, {INFINITY, NAN}};
      float out[32];
      run_warp(
          isa,
          WARP(IMAGE(F32, 2, 2, 1), IMAGE(F32, 1, 32, 1), WEFT_CONSTANT,
               (weft_interpolation)(i / 2)),
          ARGS(src, out, FLOATS(1, i % 2, -15.25F, 0, 1, 0.25F, 0, 0, 1), .value = NUMBERS(8)));
      for (int x = 0; x < 32; x++)
        cr_expect(abs(x - 16) < 4 || fabsf(out[x] - 8) < 0.01F, "case %d, %d: %g", i, x, out[x]);
    }
  }
}

/* The sweep's outputs are mostly narrow, and seldom keep the source's form. */
Test(warps, pixels_that_keep_their_form_cross_strips_and_stretches) {
  FOR_EACH_ISA(isa) {
    const weft_search search = {(const weft_table *const[]){&weft_stock, NULL}, isa};
    for (int i = 0; i < 4 * 3 * 6 * 12; i++) {
      rng r = {(uint64_t)i};
      const int64_t channels = (int64_t[]){1, 1, 2, 3, 3, 4, 7, 12}[between(&r, 0, 7)];
      const weft_image src = {(weft_dtype)(i % 4), WEFT_NHWC, between(&r, 2, 40),
                              between(&r, 2, 4000 / channels), channels};
      weft_image dst = src;
      dst.width = between(&r, 100, 5000) / channels;
      dst.height = between(&r, 1, 4) * (dst.width < 300 ? 5 : 1);
      const weft_warp warp = WARP(src, dst, (weft_border)(i / 12 % 6), i / 4 % 3);
      cr_expect(warp_is_right(&r, &warp, &search, &(weft_choice){0}), "case %d", i);
    }
  }
}

/* Their positions have 16 bits, and follow a perspective along a line for every eight pixels. */
Test(warps, planes_of_bytes_hold_at_any_slope_and_bend) {
  FOR_EACH_ISA(isa) {
    for (int i = 0; i < 2 * 4 * 24; i++) {
      const float zoom = 1.8F + (float)(i / 8 % 6) * 0.07F, turn = (float)(i - i % 48) * 0.016F;
      const float tilt = (float[]){0, 2.7e-4F, -4.3e-4F, 2e-5F}[i / 2 % 4];
      const float across = zoom * cosf(turn), down = zoom * sinf(turn);
      const weft_warp warp = WARP(IMAGE(U8, 640, 700, 1), IMAGE(U8, 11, 144, 1), WEFT_CONSTANT,
                                  i % 2 ? WEFT_NEAREST : WEFT_LINEAR);
      const float *const matrix =
          FLOATS(across, -down, 350.3F, down, across, 320.6F, tilt, i % 8 > 5 ? 0.002F : 0, 1);
      cr_expect_eq(judge_u8(isa, warp, matrix, (uint64_t)i).wrong, 0, "case %d", i);
    }
  }
}

/* Sources are on both sides of the size that a run copies. Outputs are narrow, ragged, and over a
 * stretch wide. The image's sides run along their rows, down their columns, or neither. */
Test(warps, tiles_meet_each_border_in_each_form) {
  FOR_EACH_ISA(isa) {
    for (int i = 0; i < 4 * 4 * 3 * 6 * 3; i++) {
      rng r = {(uint64_t)i};
      const int64_t width = (int64_t[]){between(&r, 1, 15), between(&r, 17, 90), 300}[i / 288];
      const weft_image src = {(weft_dtype)(i % 4), WEFT_NHWC, one_in(&r, 2) ? 9 : 140,
                              width * 3 / 4 + 2, 1 + i / 4 % 4};
      weft_image dst = src;
      dst.height = 13, dst.width = width;
      const float *const turns[] = {FLOATS(1, 0.1F, -0.08F, 1), FLOATS(-1, 0.03F, 0, -1),
                                    FLOATS(0, 1, 1, 0), FLOATS(0.9F, -0.4F, 0.3F, 0.9F)};
      const float *t = turns[between(&r, 0, 3)], tilt = one_in(&r, 3) ? 0.3F / (float)width : 0;
      const float x = (float)width / 2, u = (float)src.width / 2, v = (float)src.height - 4;
      const float *const matrix = FLOATS(t[0], t[1], u - t[0] * x - t[1] * 6, t[2], t[3],
                                         v - t[2] * x - t[3] * 6, tilt, 0, 1);
      const weft_warp_args args = {
          .matrices = matrix, .value = {one_in(&r, 2) ? 1 : src.channels, FLOATS(90, 7, 0, 120)}};
      const weft_warp warp = WARP(src, dst, (weft_border)(i / 48 % 6), i / 16 % 3);
      cr_expect_eq(judge_with(isa, warp, args, (uint64_t)i).wrong, 0, "case %d", i);
    }
  }
}

/* Their taps come from runs of eight elements, which must stay within a row. */
Test(warps, floats_shrink_at_any_step_and_in_any_order) {
  FOR_EACH_ISA(isa) {
    for (int i = 0; i < 2 * 4 * 5 * 8 * 3; i++) {
      rng r = {(uint64_t)i};
      const float step = (float[]){0.6F, 1, 1.3F, 2, 2.01F, 3.5F, -1.7F, -1}[i / 40 % 8];
      const int64_t width = (int64_t[]){between(&r, 2, 9), between(&r, 10, 70), 1100}[i / 320];
      const weft_image dst = {(weft_dtype)(i % 2), WEFT_NHWC, 6, width, 1 + i / 2 % 4};
      weft_image src = dst;
      src.height = 5, src.width = (int64_t)(fabsf(step) * (float)(width - 1)) + 2;
      const float left = step > 0 ? 0.4F : (float)src.width - 1.2F;
      const int32_t *const order = (int32_t[]){(int32_t)dst.channels - 1, 0, 0, 1};
      const weft_warp_args args = {.matrices = FLOATS(step, 0, left, 0, 1.4F, -1.6F, 0, 0, 1),
                                   .channels = one_in(&r, 3) ? order : NULL,
                                   .scale = NUMBERS(0.5F),
                                   .bias = NUMBERS(3),
                                   .value = NUMBERS(40)};
      const weft_warp warp = WARP(src, dst, (weft_border)(i / 8 % 5));
      cr_expect_eq(judge_with(isa, warp, args, (uint64_t)i).wrong, 0, "case %d", i);
    }
  }
}

Test(warps, integer_stores_saturate_and_take_nan_as_zero) {
  const float *const src = FLOATS(NAN, INFINITY, -INFINITY, 3e9F, -3e9F, 254.6F, -3.4F, 126.4F);
  FOR_EACH_ISA(isa) {
    uint8_t out[8];
    run_warp(isa, WARP(IMAGE(F32, 1, 8, 1), IMAGE(U8, 1, 8, 1), WEFT_EDGE, WEFT_NEAREST),
             ARGS(src, out, IDENTITY));
    EXPECT_BYTES(out, 0, 255, 0, 255, 0, 255, 0, 126);
    run_warp(isa, WARP(IMAGE(F32, 1, 2, 4), IMAGE(S8, 1, 2, 4), WEFT_EDGE, WEFT_NEAREST),
             ARGS(src, out, IDENTITY));
    EXPECT_BYTES(out, 0, 127, 128, 127, 128, 127, 253, 126);
    run_warp(isa, WARP(IMAGE(U8, 1, 1, 2), IMAGE(S8, 1, 1, 2)),
             ARGS(BYTES(5, 6), out, IDENTITY, .scale = NUMBERS(NAN, INFINITY)));
    EXPECT_BYTES(out, 0, 127);
  }
}

Test(warps, the_value_goes_through_the_store) {
  FOR_EACH_ISA(isa) {
    float out[4];
    run_warp(isa, WARP(IMAGE(U8, 1, 1, 3), PLANES(F32, 1, 2, 2)),
             ARGS(BYTES(10, 20, 30), out, IDENTITY, .channels = (int32_t[]){2, 0},
                  .scale = NUMBERS(0.5F, 2), .bias = NUMBERS(-1), .value = NUMBERS(4, 5, 6)));
    EXPECT_FLOATS(out, 14, 2, 19, 7);
  }
}

typedef struct stack_probe {
  const weft_plan *plan;
  weft_warp_args args;
  uintptr_t top;
} stack_probe;

static void *run_probe(void *context) {
  stack_probe *probe = context;
  probe->top = (uintptr_t)__builtin_frame_address(0);
  return weft_run_warp(probe->plan, &probe->args, NULL) == WEFT_OK ? probe : NULL;
}

/* Runs on a painted stack, and finds the deepest byte that changed. */
static size_t stack_used(stack_probe *probe) {
  buffer stack = fenced(1 << 20);
  memset(stack.first, 0xa5, stack.size);
  pthread_attr_t attributes;
  pthread_t thread;
  void *ran = NULL;
  cr_assert(!pthread_attr_init(&attributes) &&
            !pthread_attr_setstack(&attributes, stack.first, stack.size) &&
            !pthread_create(&thread, &attributes, run_probe, probe) &&
            !pthread_join(thread, &ran) && ran);
  pthread_attr_destroy(&attributes);
  const uint8_t *deepest = stack.first;
  while (*deepest == 0xa5) deepest++;
  const size_t used = probe->top - (uintptr_t)deepest;
  release(&stack);
  return used;
}

Test(warps, a_run_keeps_to_its_stack_and_off_the_heap) {
#ifdef __SANITIZE_ADDRESS__
  cr_skip_test("the sanitizer has frames of its own");
#endif
  static uint8_t src[40 * 100 * 16], out[30 * 700 * 16];
  FOR_EACH_ISA(isa) {
    for (int i = 0; i < 3 * 3 * 2 * 2; i++) {
      const weft_image sources[] = {IMAGE(U8, 40, 100, 1), IMAGE(U8, 40, 100, 3),
                                    IMAGE(F32, 40, 100, 3)};
      weft_plan *plan = warp_plan(isa, WARP(sources[i % 3], IMAGE(F32, 30, 700, 3),
                                            i / 9 % 2 ? WEFT_TRANSPARENT : WEFT_WRAP, i / 3 % 3,
                                            .format = i % 3 ? WEFT_PLAIN : WEFT_NV12));
      const float tilt = i < 18 ? 0 : 0.001F;
      stack_probe probe = {
          plan,
          .args = ARGS(src, out, FLOATS(0.2F, 0, -5, 0, 1.5F, -2, tilt, 0, 1), .chroma = src)};
      const long calls = heap.calls;
      cr_expect(run_probe(&probe));
      cr_expect_eq(heap.calls, calls);
      const size_t used = stack_used(&probe);
      cr_expect_leq(used, WEFT_WARP_STACK, "case %d used %zu bytes", i, used);
      weft_plan_free(plan);
    }
  }
}
