/* The judge of warps must take every right answer, and no other. */
#include "warp_reference.h"
#include "warping.h"

Test(warp_reference, luma_and_chroma_settle_their_ties_apart) {
  const weft_warp warp = WARP(IMAGE(U8, 1, 4, 1), IMAGE(U8, 1, 1, 1), .format = WEFT_NV12,
                              .interpolation = WEFT_NEAREST, .full_range = true);
  const int64_t strides[] = {0, 0, 1, 1}, pairs[] = {0, 0, 2, 1};
  for (uint8_t red = 0; red < 250; red += 10) {
    const weft_warp_args args =
        ARGS(BYTES(10, 50, 90, 130), &red, SHIFT(1.5F, 0), .chroma = BYTES(128, 128, 128, 178),
             .src_pitch.all = strides, .dst_pitch.all = strides, .chroma_pitch.all = pairs);
    /* Either of the middle lumas, with or without the 70 that the second chroma adds. */
    const bool right = red == 50 || red == 90 || red == 120 || red == 160;
    cr_expect_eq(reference_judge(&warp, &args, &red, 255, false).wrong, !right, "%d", red);
  }
}
