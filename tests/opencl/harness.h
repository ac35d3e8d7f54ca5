/* Runs the seeded problems on a device. It needs no test framework and no OpenCL headers. */
#ifndef WEFT_TESTS_OPENCL_HARNESS_H
#define WEFT_TESTS_OPENCL_HARNESS_H

#include "support.h"

#include <weft/opencl.h>

/* Runs with each tensor at its offset in a buffer of its accessible bytes, and compares them all.
 * Explains a failure on stderr. `*program` is the plan's. */
bool move_is_right_on(weft_cl *cl, rng *r, const problem *p, const char **program);

bool warp_is_right_on(weft_cl *cl, rng *r, const weft_warp *warp);

#endif
