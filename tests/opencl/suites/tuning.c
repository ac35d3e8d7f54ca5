/* Planning finds a device's winners in a library's table. */
#include "suites.h"

#include <weft/kernel.h>

#define TURN "move 1 3:1:2 2:3:1"

static const char *knobs_of_turn(weft_cl *cl) {
  weft_cl_plan *plan = plan_turn(cl);
  uint8_t out[6];
  MUST(weft_cl_run, plan, BYTES(1, 2, 3, 4, 5, 6), out);
  cr_expect_arr_eq(out, BYTES(1, 4, 2, 5, 3, 6), sizeof out);
  return weft_cl_plan_knobs(plan);
}

Test(tuning, needs_the_device_the_kind_of_schedule_and_the_signature) {
  weft_cl_info info;
  MUST(weft_cl_describe, 0, &info);
  const weft_tuned rows[] = {{"another device", false, TURN, "group=8"},
                             {info.name, true, TURN, "task=64"},
                             {info.name, false, "move 1 4:1:2 2:4:1", "group=16"},
                             {info.name, false, TURN, "group=32 from_a_later_weft=1 local=-1"}};
  const weft_table others = {.abi = WEFT_ABI, .tuned = rows, .tuned_count = 3},
                   ours = {.abi = WEFT_ABI, .tuned = rows, .tuned_count = 4};
  weft_cl *cl = open_with((weft_cl_options){.schedules = WEFT_CL_FOR_GPU});
  MUST(weft_cl_use_tuning, cl, &others);
  cr_expect_str_eq(knobs_of_turn(cl), "");
  cr_expect_str_eq(weft_cl_plan_program(plan_turn(cl)), "tile");
  MUST(weft_cl_use_tuning, cl, &ours);
  MUST(weft_cl_use_tuning, cl, &weft_stock);
  cr_expect_str_eq(knobs_of_turn(cl), rows[3].knobs);
  cr_expect_str_eq(weft_cl_plan_program(plan_turn(cl)), "gather");
}

Test(tuning, refuses_a_bad_table) {
  const weft_table old = {.abi = WEFT_ABI - 1, .version = "0.0.1", .name = "old"};
  weft_cl *cl = open_with((weft_cl_options){0});
  EXPECT_FAILS(WEFT_WRONG_TABLE, "generate it again", weft_cl_use_tuning, cl, &old);
  EXPECT_FAILS(WEFT_INVALID, "table is NULL", weft_cl_use_tuning, cl, NULL);
}
