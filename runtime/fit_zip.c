/* Fits the tiles that interleave a few rows into one run, or part one run into a few rows. */
#include "runs.h"

enum { MAX_ZIP = 32, MAX_STREAMED = 4, STREAMED_VECTOR = 32, STREAMED_ROW = 4 * LINE };

/* With 16 registers, a network of many rows spills until a ragged transpose is faster. */
static int64_t most_ways(const weft_fit *fit, int64_t ways, bool joins) {
  if (fit->toolbox->isa != WEFT_ISA_AVX2) return fit->vector ? MAX_ZIP : 4;
  return !joins ? 18 : ways % 2 == 0 ? MAX_ZIP : fit->move->width == 1 ? 23 : 19;
}

/* Whether the rows fill a transposing tile, and would crowd the registers or the cache. */
static bool transposes_better(const weft_fit *fit, const run *few, const run *along, bool joins) {
  const int64_t bytes = few->length * fit->move->width, side = joins ? fit->vector : 16;
  if (!fit->vector || bytes < side || along->length * fit->move->width < LINE) return false;
  return fit->toolbox->knobs.cols || few->length > rows_held(few) ||
         (2 * few->length >= fit->vector && bytes % side == 0);
}

/* A streamed row must be long, or follow on from the last in whole registers, so that few lines
 * also take ordinary stores. A deinterleave would leave several lines part written at once. */
static bool interleave_streams(const weft_fit *fit, int64_t ways, int64_t row_bytes) {
  if (!weft_streams_any_tile(fit, WEFT_LARGE) || fit->vector < STREAMED_VECTOR ||
      ways > MAX_STREAMED)
    return false;
  return ways * row_bytes >= PAGE ||
         (row_bytes >= STREAMED_ROW && row_bytes % STREAMED_VECTOR == 0);
}

/* A few rows against one long axis that steps over all of them on the other side. */
static weft_status fit_zip(weft_fit *fit, weft_tile_kind kind, int64_t least_bytes) {
  const int64_t width = fit->move->width;
  const bool joins = kind == WEFT_TILE_INTERLEAVE;
  runs both;
  if (!weft_start_runs(&both, fit->move, 0, width)) return WEFT_NO_KERNEL;
  /* A repeat is the interleave of a row with itself. An exact shuffle does that with fewer loads.
   */
  if (repeats(&both) && !(joins && weft_looped(fit))) return WEFT_NO_KERNEL;
  run *few = joins ? &both.dst : &both.src;
  const run *along = joins ? &both.src : &both.dst;
  while (few->length <= MAX_ZIP && weft_grow_run(&both, few, fit->move)) {
  }
  const int64_t ways = few->length;
  if (ways > most_ways(fit, ways, joins) || ways * width > LINE ||
      along->strides[0] != ways * width) {
    return WEFT_NO_KERNEL;
  }
  if (transposes_better(fit, few, along, joins)) return WEFT_NO_KERNEL;
  const bool streams = joins && interleave_streams(fit, ways, along->length * width) &&
                       weft_take_tile(fit, WEFT_KEY(kind, STREAMED_VECTOR, width, ways, 1));
  int64_t vector = fit->vector;
  while (!streams && (vector > along->length * width ||
                      !weft_take_tile(fit, WEFT_KEY(kind, vector, width, ways, 0)))) {
    if ((vector /= 2) < weft_max(least_bytes, 16)) return WEFT_NO_KERNEL;
  }
  int64_t *rows = fit->table = malloc((size_t)ways * sizeof *rows);
  if (!rows) return WEFT_NO_MEMORY;
  weft_list_rows(few, rows, ways);
  *(joins ? &fit->args.src_rows : &fit->args.dst_rows) = rows;
  fit->args.inner =
      (weft_loop){along->length, joins ? width : ways * width, joins ? ways * width : width, 1};
  fit->args.stream = streams;
  fit->grain[1] = 1024;
  /* A few long rows prefetch well wherever they are, so the joined side can run straight on. */
  if (ways <= 4 && ways * along->length * width >= 512) fit->order = joins ? 1 : 2;
  take_runs(fit, &both, 1);
  return WEFT_OK;
}

weft_status weft_fit_zip(weft_fit *fit, int64_t least_bytes) {
  const int64_t width = fit->move->width;
  if (width > 8 || width & (width - 1)) return WEFT_NO_KERNEL;
  const weft_status status = fit_zip(fit, WEFT_TILE_INTERLEAVE, least_bytes);
  return status == WEFT_NO_KERNEL ? fit_zip(fit, WEFT_TILE_DEINTERLEAVE, least_bytes) : status;
}
