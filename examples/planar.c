/* Splits a frame into planes twice: through the generated function, then through a plan. */
#include "camera.h"

#include <stdio.h>

enum { HEIGHT = 1080, WIDTH = 1920 };

static uint8_t frame[HEIGHT][WIDTH][3], planes[3][HEIGHT][WIDTH];

int main(void) {
  frame[10][20][1] = 7;
  if (weft_camera_to_planar(frame, planes) != WEFT_OK) return 1;
  printf("green at (20, 10) is %d\n", planes[1][10][20]);

  /* A plan takes any shape. It finds the manifest's kernel if one fits, or else a stock one. */
  const weft_op op = {WEFT_PERMUTE, .perm = WEFT_LIST(2, 0, 1)};
  const weft_tensor packed = {WEFT_U8, .shape = WEFT_LIST(HEIGHT, WIDTH, 3)};
  weft_plan *plan;
  weft_error error;
  if (weft_plan_move(&plan, &op, &packed, NULL, WEFT_SEARCH(&weft_camera, &weft_stock), &error)) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  const weft_choice choice = weft_plan_choice(plan);
  printf("the plan runs %s kernel %s on %s\n", weft_tier_name(choice.tier), choice.name,
         weft_isa_name(choice.isa));
  const weft_status status = weft_run(plan, frame, planes);
  weft_plan_free(plan);
  return status != WEFT_OK;
}
