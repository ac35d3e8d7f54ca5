/* The runs of a move: axes that are contiguous in the source, and in the destination. */
#ifndef WEFT_RUNS_H
#define WEFT_RUNS_H

#include "schedule.h"

/* A common first-level cache: lines a page apart share a set, of so many ways. */
enum { LINE = 64, PAGE = 4096, WAYS = 8 };

/* Axes that are contiguous on one side, innermost first. `strides` are the other side's. */
typedef struct run {
  int count;
  int64_t extents[WEFT_MAX_AXES], strides[WEFT_MAX_AXES];
  int64_t length;
} run;

typedef struct runs {
  run dst, src;
  uint64_t used;
  int64_t pitch; /* between the elements of the source's run */
  int64_t src_offset, dst_offset;
} runs;

/* Adds the axis that continues a run. One that falls through the source is taken backward. Only
 * the first of the destination's may be a repeat. */
bool weft_grow_run(runs *both, run *r, const weft_move *move);

/* Whether each side has axes to start a run with. The destination's takes `dst_bytes` or more. */
bool weft_start_runs(runs *both, const weft_move *move, int64_t dst_bytes, int64_t pitch);

/* The first `count` offsets along a run, carrying on past the end of its last axis. */
void weft_list_rows(const run *r, int64_t *rows, int64_t count);

/* The largest power of two, up to a page, by which a run's first `count` rows are apart. */
static inline int64_t alignment_within(const run *r, int64_t count) {
  int64_t bits = PAGE, rows = 1;
  for (int k = 0; k < r->count && rows < count; rows *= r->extents[k++]) bits |= r->strides[k];
  return bits & -bits;
}

static inline bool repeats(const runs *both) {
  return both->dst.strides[0] == 0;
}

static inline int64_t row_alignment(const run *r) {
  return alignment_within(r, r->length);
}

/* How many neighbouring rows the first-level cache can hold a line of. */
static inline int64_t rows_held(const run *r) {
  return WAYS * PAGE / weft_max(alignment_within(r, 4 * (int64_t)WAYS), LINE);
}

/* Rows a large power of two apart fight for a few cache sets, so few of them should be open. */
static inline bool is_crowded(const run *r) {
  return rows_held(r) <= 2 * (int64_t)WAYS;
}

/* Sets the loops and blocks of the transposing tile that the fit has taken. */
weft_status weft_block_transpose(weft_fit *fit, const runs *both, bool fetches);

static inline void take_runs(weft_fit *fit, const runs *both, int loops) {
  fit->used = both->used;
  fit->src_offset = both->src_offset;
  fit->dst_offset = both->dst_offset;
  fit->loops = loops;
}

#endif
