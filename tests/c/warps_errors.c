/* Bad warps are refused by name, with nothing written. Signatures print and parse. */
#include "warp/warp.h"
#include "warping.h"

#define RGB IMAGE(U8, 2, 2, 3)

static void expect_unplannable(weft_warp warp, const char *text) {
  weft_plan *plan = (weft_plan *)&warp;
  weft_error error = {"it planned"};
  cr_expect_eq(weft_plan_warp(&plan, &warp, STOCK, &error), WEFT_INVALID, "%s", text);
  cr_expect_null(plan);
  EXPECT_SAYS(error, text);
}

Test(warp_errors, problems) {
  expect_unplannable(WARP(IMAGE(F64, 2, 2, 3), RGB), "the source must be f32, f16, s8 or u8");
  expect_unplannable(WARP(RGB, IMAGE(S32, 2, 2, 3)), "the output must be f32, f16, s8 or u8");
  expect_unplannable(WARP(RGB, {WEFT_U8, (weft_layout)2, 2, 2, 3}), "the output's layout");
  expect_unplannable(WARP(IMAGE(U8, 0, 2, 3), RGB), "the source image is empty");
  expect_unplannable(WARP(RGB, IMAGE(U8, 2, -1, 3)), "the output's width is -1");
  expect_unplannable(WARP(IMAGE(U8, INT64_MAX, 2, 3), RGB), "the source's height is 9223");
  expect_unplannable(WARP(RGB, IMAGE(U8, WEFT_MAX_SIDE, WEFT_MAX_SIDE, 3)), "output overflows");
  expect_unplannable(WARP(RGB, RGB, (weft_border)6), "the border is unknown");
  expect_unplannable(WARP(RGB, RGB, .interpolation = 3), "linear, nearest or cubic");
  expect_unplannable(WARP(RGB, RGB, .format = 3), "the format");
  expect_unplannable(WARP(RGB, RGB, .format = WEFT_NV21), "luma of nv21 is u8 with 1 channel");

  weft_plan *plan;
  weft_error error;
  cr_expect_eq(weft_plan_warp(NULL, &WARP(RGB, RGB), STOCK, NULL), WEFT_INVALID);
  cr_expect_eq(weft_plan_warp(&plan, NULL, STOCK, NULL), WEFT_INVALID);
  cr_expect_eq(weft_plan_warp(&plan, &WARP(RGB, RGB), WEFT_SEARCH(NULL), &error), WEFT_NO_KERNEL);
  EXPECT_SAYS(error, "\"warp u8:nhwc:2:2:3 ");
  cr_expect_eq(weft_plan_move(&plan, &OP(WEFT_WARP), &TENSOR(U8, 2), NULL, STOCK, NULL),
               WEFT_INVALID);
}

static const uint8_t src[64] = {1, 2, 3};
static uint8_t dst[64];

static void expect_refused(weft_warp warp, weft_warp_args args, const char *text) {
  weft_plan *plan = warp_plan(WEFT_ISA_BEST, warp);
  weft_error error = {"it ran"};
  memset(dst, 9, sizeof dst);
  cr_expect_eq(weft_run_warp(plan, &args, &error), WEFT_INVALID, "%s", text);
  EXPECT_SAYS(error, text);
  for (size_t i = 0; i < sizeof dst; i++) cr_assert_eq(dst[i], 9, "%s", text);
  weft_plan_free(plan);
}

#define REFUSED(text, ...)                                                                         \
  expect_refused(WARP(RGB, RGB), ARGS(src, dst, (float[18]){0}, __VA_ARGS__), text)

Test(warp_errors, arguments) {
  expect_refused(WARP(RGB, RGB), ARGS(NULL, dst, IDENTITY), "src is NULL");
  expect_refused(WARP(RGB, RGB), ARGS(src, NULL, IDENTITY), "dst is NULL");
  expect_refused(WARP(RGB, RGB), ARGS(src, dst, NULL), "matrices is NULL");
  expect_refused(WARP(IMAGE(U8, 2, 2, 1), RGB, .format = WEFT_NV12), ARGS(src, dst, IDENTITY),
                 "chroma is NULL");
  expect_refused(WARP(RGB, IMAGE(U8, 2, 2, 4)), ARGS(src, dst, IDENTITY),
                 "channels is needed to make 4 channels of 3");
  REFUSED("count or images is negative", .count = -1);
  REFUSED("overflows", .count = INT64_MAX);
  REFUSED("2 matrices for 3 images need an index", .count = 2, .images = 3);
  REFUSED("index[1] is 2, but there are 2 images", .count = 2, .images = 2,
          .index = (int32_t[]){0, 2});
  REFUSED("index[0] is -1", .index = (int32_t[]){-1});
  REFUSED("channels names channel 3, but the source has 3", .channels = (int32_t[]){0, 1, 3});
  REFUSED("scale has 2 numbers for 3 channels", .scale = NUMBERS(1, 2));
  REFUSED("bias has 0 numbers", .bias = {3, NULL});
  REFUSED("value has 4 numbers", .value = NUMBERS(1, 2, 3, 4));
  REFUSED("u8 cannot hold value 256", .value = NUMBERS(0, 0, 256));
  REFUSED("u8 cannot hold value 0.5", .value = NUMBERS(0.5F));
  REFUSED("window does not lie inside", .window = {1, 0, 2, 2});
  REFUSED("window does not lie inside", .window = {INT64_MAX, 0, INT64_MAX, 1});
  REFUSED("nest", .dst_pitch.row = 5);
  REFUSED("the limit is 2 GiB", .src_pitch.row = INT32_MAX);
  REFUSED("the source overflows", .src_pitch.row = INT64_MIN);
}

Test(warp_errors, one_buffer_on_both_sides) {
  FOR_EACH_ISA(isa) {
    weft_plan *plan = warp_plan(isa, WARP(IMAGE(U8, 2, 2, 1), IMAGE(U8, 2, 2, 1)));
    uint8_t data[] = {1, 2, 3, 4, 5, 6, 7, 8};
    float matrix[9] = {1};
    weft_error error;
    cr_expect_eq(weft_run_warp(plan, &ARGS(data, data, SHIFT(1, 0)), &error), WEFT_OVERLAP);
    EXPECT_SAYS(error, "overlap");
    cr_expect_eq(weft_run_warp(plan, &ARGS(data, data + 3, IDENTITY), NULL), WEFT_OVERLAP);
    cr_expect_eq(weft_run_warp(plan, &ARGS(data, matrix + 8, matrix), NULL), WEFT_OVERLAP);
    EXPECT_BYTES(data, 1, 2, 3, 4, 5, 6, 7, 8);
    cr_expect_eq(weft_run_warp(plan, &ARGS(data, data + 4, IDENTITY), NULL), WEFT_OK);
    EXPECT_BYTES(data, 1, 2, 3, 4, 1, 2, 3, 4);
    weft_plan_free(plan);
  }
}

Test(warp_errors, plans_and_parts) {
  weft_plan *warp = warp_plan(WEFT_ISA_BEST, WARP(RGB, RGB));
  weft_plan *move = plan_of(OP(WEFT_TILE, .repeats = L(2)), TENSOR(U8, 2), STOCK);
  weft_error error;
  cr_expect_eq(weft_run(warp, src, dst), WEFT_INVALID);
  cr_expect_eq(weft_run_warp(move, &ARGS(src, dst, IDENTITY), NULL), WEFT_INVALID);
  cr_expect_eq(weft_run_warp(warp, NULL, NULL), WEFT_INVALID);
  cr_expect_eq(weft_run_warp_part(warp, &ARGS(src, dst, IDENTITY), 2, 2, &error), WEFT_INVALID);
  EXPECT_SAYS(error, "there is no part 2 of 2");
  EXPECT_BYTES(dst, 0, 0, 0);
  weft_plan_free(warp);
  weft_plan_free(move);
}

Test(warp_errors, an_empty_output_is_none) {
  run_warp(WEFT_ISA_BEST, WARP(RGB, IMAGE(U8, 0, 5, 3)), ARGS(src, NULL, IDENTITY));
  run_warp(WEFT_ISA_BEST, WARP(RGB, IMAGE(U8, 5, 0, 3)), ARGS(src, NULL, IDENTITY));
}

static void print(weft_warp warp, char text[static 200]) {
  weft_plan *plan = warp_plan(WEFT_ISA_BEST, warp);
  cr_assert_lt(weft_plan_signature(plan, text, 200), 200);
  weft_plan_free(plan);
}

Test(warp_signatures, leave_out_what_cannot_matter) {
  char text[200];
  print(WARP(PLANES(U8, 1080, 1920, 1), PLANES(F32, 640, 640, 3), WEFT_EDGE, WEFT_CUBIC, true,
             WEFT_NV21, WEFT_BT709, true),
        text);
  cr_expect_str_eq(text, "warp u8:nhwc:1080:1920:1 f32:nchw:640:640:3 edge:cubic:clipped "
                         "nv21:bt709:full");
  print(WARP(RGB, RGB, .yuv = WEFT_BT709, .full_range = true), text);
  cr_expect_str_eq(
      text, "warp u8:nhwc:2:2:3 u8:nhwc:2:2:3 constant:linear:unclipped plain:bt601:limited");
}

Test(warp_signatures, parse_back) {
  rng r = {4};
  for (int i = 0; i < 200; i++) {
    char text[200], again[200];
    weft_warp parsed;
    print(random_warp(&r), text);
    cr_assert_eq(weft_parse_warp(text, &parsed, NULL), WEFT_OK, "%s", text);
    print(parsed, again);
    cr_expect_str_eq(again, text);
    text[between(&r, 0, (int64_t)strlen(text) - 1)] = 0;
    cr_expect_eq(weft_parse_warp(text, &parsed, NULL), WEFT_INVALID, "%s", text);
  }
}
