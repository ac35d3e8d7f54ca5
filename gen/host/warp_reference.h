/* A warp's formulas in f64, and its accuracy contract. This shares no code with the runtime. */
#ifndef WEFT_WARP_REFERENCE_H
#define WEFT_WARP_REFERENCE_H

#include <weft/warp.h>

double reference_load(weft_dtype dtype, const void *element);

typedef struct reference_verdict {
  int64_t wrong;          /* elements outside the contract */
  double mean_difference; /* from the rounded reference */
  int64_t at[4];          /* output, row, column and channel of the first that is wrong */
  double found, expected;
} reference_verdict;

/* Judges a finished run, whose pitches must each give `all`. `before` is its output beforehand, and
 * `largest` the greatest magnitude in its source and value. A device computes positions `in_f32`,
 * so its bounds loosen for large ones. */
reference_verdict reference_judge(const weft_warp *warp, const weft_warp_args *args,
                                  const void *before, double largest, bool in_f32);

#endif
