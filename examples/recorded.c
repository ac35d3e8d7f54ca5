/* A product with no manifest. It runs stock kernels until it is built from its own recording:
 *
 *     WEFT_RECORD=$PWD/run.txt build/examples/recorded
 *     cmake -B build -DWEFT_EXAMPLE_RECORDING=$PWD/run.txt && cmake --build build
 */
#include "seen.h"

#include <stdio.h>
#include <weft/warp.h>

enum { HEIGHT = 720, WIDTH = 1280, SIDE = 224 };

static uint8_t frame[HEIGHT][WIDTH][3], small[SIDE][SIDE][3], planes[3][SIDE][SIDE],
    framed[3][SIDE + 2][SIDE + 2];

static void show_and_free(weft_plan *plan) {
  char signature[200];
  weft_plan_signature(plan, signature, sizeof signature);
  printf("%s kernel for %s\n", weft_tier_name(weft_plan_choice(plan).tier), signature);
  weft_plan_free(plan);
}

static bool shrink(const weft_search *search, weft_error *error) {
  const weft_warp warp = {{WEFT_U8, WEFT_NHWC, HEIGHT, WIDTH, 3},
                          {WEFT_U8, WEFT_NHWC, SIDE, SIDE, 3},
                          .border = WEFT_EDGE};
  float matrix[9];
  weft_plan *plan;
  if (weft_resize_matrix(&warp.src, &warp.dst, matrix, error) ||
      weft_plan_warp(&plan, &warp, search, error))
    return false;
  const weft_warp_args args = {frame, small, .matrices = matrix};
  const weft_status status = weft_run_warp(plan, &args, error);
  show_and_free(plan);
  return status == WEFT_OK;
}

static bool move(const weft_op *op, weft_list shape, const void *src, void *dst,
                 const weft_search *search, weft_error *error) {
  weft_plan *plan;
  if (weft_plan_move(&plan, op, &(weft_tensor){WEFT_U8, .shape = shape}, NULL, search, error))
    return false;
  const weft_status status = weft_run(plan, src, dst);
  show_and_free(plan);
  return status == WEFT_OK;
}

int main(void) {
  const weft_search *search = WEFT_SEARCH(&weft_seen, &weft_stock);
  const weft_op split = {WEFT_PERMUTE, .perm = WEFT_LIST(2, 0, 1)};
  const weft_op pad = {WEFT_PAD, .before = WEFT_LIST(0, 1, 1), .after = WEFT_LIST(0, 1, 1)};
  weft_error error = {"a move failed"};
  if (shrink(search, &error) &&
      move(&split, (weft_list)WEFT_LIST(SIDE, SIDE, 3), small, planes, search, &error) &&
      move(&pad, (weft_list)WEFT_LIST(3, SIDE, SIDE), planes, framed, search, &error))
    return 0;
  fprintf(stderr, "%s\n", error.message);
  return 1;
}
