/* The warps in a generated header. */
#include "warping.h"
#include "warps.h"

Test(warp_functions, the_manifest_gives_the_defaults) {
  const uint8_t src[] = {10, 20, 30, 40, 50, 60};
  float out[6];
  cr_expect_eq(weft_warps_to_tensor(&ARGS(src, out, IDENTITY)), WEFT_OK);
  EXPECT_FLOATS(out, 1, 14, 29, 7, 19, 79);
  cr_expect_eq(weft_warps_to_tensor(&ARGS(src, out, IDENTITY, .channels = (int32_t[]){1, 1},
                                          .bias = NUMBERS(0), .window = {0, 0, 3, 1})),
               WEFT_OK);
  EXPECT_FLOATS(out, 10, 25, 2, 40, 100, 8);
  cr_expect_eq(weft_warps_to_tensor(NULL), WEFT_INVALID);
  cr_expect_eq(weft_warps_to_tensor(&ARGS(out, out, IDENTITY)), WEFT_OVERLAP);
  cr_expect_eq(heap.live, 0);
}

Test(warp_functions, a_batch_has_a_matrix_for_each_image_or_an_index) {
  const float still[2][9] = {{[8] = 1}, {[8] = 1}};
  uint8_t out[2];
  cr_expect_eq(weft_warps_pair(&ARGS(BYTES(5, 6), out, still[0])), WEFT_OK);
  EXPECT_BYTES(out, 5, 6);
  cr_expect_eq(weft_warps_pair(&ARGS(BYTES(7, 8), out, still[0], .index = (int32_t[]){1})), 0);
  EXPECT_BYTES(out, 8, 6);
}

static bool call_any_size(const void *context, const weft_warp_args *args, const buffer *buffers) {
  const weft_warp *warp = context;
  (void)buffers;
  return weft_warps_any_size(args, warp->src.height, warp->src.width, warp->dst.width) == WEFT_OK;
}

Test(warp_functions, a_family_takes_its_open_sides) {
  rng r = {7};
  for (int64_t n = 1; n < 200; n += 1 + n / 2) {
    const weft_warp warp = WARP(IMAGE(U8, n, 200 - n, 3), IMAGE(U8, 20, n, 3), WEFT_WRAP);
    cr_expect(check_random_run(&r, &warp, call_any_size, &warp, false));
  }
  cr_expect_eq(weft_warps_any_size(&ARGS(BYTES(1), (uint8_t[60]){0}, IDENTITY), 0, 1, 1),
               WEFT_INVALID);
}

Test(warp_functions, graphs) {
  const float matrices[2][9] = {{1, 0, 0, 0, 1, 0, 0, 0, 1}, {1, 0, 1, 0, 1, 0, 0, 0, 1}};
  const uint8_t x[] = {8, 20, 12, 44};
  uint8_t arena[weft_warps_crops_arena_size], out[6] = {0};
  cr_expect_eq(weft_warps_crops(x, matrices, (int32_t[]){1, -1}, out, arena), WEFT_INVALID);
  EXPECT_BYTES(out, 0, 0, 0, 0, 0, 0);
  cr_expect_eq(weft_warps_crops(x, matrices, (int32_t[]){1, 0}, out, arena), WEFT_OK);
  EXPECT_BYTES(out, 10, 14, 20, 10, 12, 10);
  cr_expect_eq(weft_warps_from_nv21(BYTES(100, 0, 0, 0, 200), BYTES(178, 128), matrices, out, NULL),
               WEFT_OK);
  EXPECT_BYTES(out, 170, 64, 100, 255, 164, 200);
}
