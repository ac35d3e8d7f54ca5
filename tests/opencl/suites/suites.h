/* What the OpenCL suites share. Each test has its own process, which frees what it leaves. */
#ifndef WEFT_TESTS_OPENCL_SUITES_H
#define WEFT_TESTS_OPENCL_SUITES_H

#include "common.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <weft/opencl.h>

/* For a call whose last argument is the error. */
#define MUST(function, ...)                                                                        \
  do {                                                                                             \
    weft_error error_ = {""};                                                                      \
    cr_assert_eq(function(__VA_ARGS__, &error_), WEFT_OK, "%s", error_.message);                   \
  } while (0)

#define EXPECT_FAILS(status, text, function, ...)                                                  \
  do {                                                                                             \
    weft_error error_ = {""};                                                                      \
    cr_expect_eq(function(__VA_ARGS__, &error_), status, "%s", error_.message);                    \
    EXPECT_SAYS(error_, text);                                                                     \
  } while (0)

static inline weft_cl *open_with(weft_cl_options options) {
  weft_cl *cl;
  MUST(weft_cl_open, &cl, 0, &options);
  return cl;
}

/* A plan that transposes u8 [2, 3]. */
static inline weft_cl_plan *plan_turn(weft_cl *cl) {
  weft_cl_plan *plan;
  MUST(weft_cl_plan_move, &plan, cl, &OP(WEFT_PERMUTE, .perm = L(1, 0)), &TENSOR(U8, 2, 3), NULL);
  return plan;
}

#endif
