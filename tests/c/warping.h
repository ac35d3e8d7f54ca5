/* What the suites for warps share. */
#ifndef WEFT_TESTS_WARPING_H
#define WEFT_TESTS_WARPING_H

#include "common.h"

#include <math.h>

#define FLOATS(...) ((const float[]){__VA_ARGS__})
#define NUMBERS(...) ((weft_numbers){COUNT(FLOATS(__VA_ARGS__)), FLOATS(__VA_ARGS__)})
#define SHIFT(x, y) FLOATS(1, 0, x, 0, 1, y, 0, 0, 1)
#define IDENTITY SHIFT(0, 0)
#define IMAGE(type, ...) ((weft_image){WEFT_##type, WEFT_NHWC, __VA_ARGS__})
#define PLANES(type, ...) ((weft_image){WEFT_##type, WEFT_NCHW, __VA_ARGS__})
#define WARP(from, ...) ((weft_warp){from, .dst = __VA_ARGS__})
#define ARGS(from, to, ...) ((weft_warp_args){from, to, .matrices = __VA_ARGS__})

#define EXPECT_FLOATS(actual, ...)                                                                 \
  for (int at = 0; at < COUNT(FLOATS(__VA_ARGS__)); at++)                                          \
  cr_expect_float_eq((actual)[at], FLOATS(__VA_ARGS__)[at], 1e-4, "%d: %g", at, (actual)[at])

/* Repeats the next statement for each instruction set that this CPU runs. */
#define FOR_EACH_ISA(isa)                                                                          \
  for (weft_isa isas[5] = {0}, *next = (usable_isas(isas), isas), isa; ((isa) = *next++);)

static inline weft_plan *warp_plan(weft_isa isa, weft_warp warp) {
  weft_plan *plan;
  weft_error error;
  const weft_search search = {(const weft_table *const[]){&weft_stock, NULL}, isa};
  if (weft_plan_warp(&plan, &warp, &search, &error)) cr_assert_fail("%s", error.message);
  return plan;
}

static inline void run_warp(weft_isa isa, weft_warp warp, weft_warp_args args) {
  weft_plan *plan = warp_plan(isa, warp);
  weft_error error;
  if (weft_run_warp(plan, &args, &error)) cr_assert_fail("%s", error.message);
  weft_plan_free(plan);
}

#endif
