/* Fits the tiles that exchange a run of the source with a run of the destination. */
#include "schedule.h"

enum { MAX_PERIOD = 512, MAX_SIDE = 2048, MAX_ZIP = 32, LINE = 64, PAGE = 4096 };

/* Axes that are contiguous on one side, innermost first. `strides` are the other side's. */
typedef struct run {
  int count;
  int64_t extents[WEFT_MAX_AXES], strides[WEFT_MAX_AXES];
  int64_t length;
} run;

typedef struct runs {
  run dst, src;
  uint64_t used;
  int64_t src_offset, dst_offset;
} runs;

/* Adds the axis that continues a run. One that falls through the source is taken backward. */
static bool grow(runs *both, run *r, const weft_move *move) {
  const int64_t bytes = r->length * move->width;
  for (int k = move->rank - 1; k >= 0; k--) {
    const weft_axis *axis = &move->axes[k];
    const int64_t own = r == &both->dst ? axis->dst : axis->src;
    if (both->used & weft_bit(k) || weft_abs(own) != bytes || axis->src == 0) continue;
    if (own < 0) {
      both->src_offset += (axis->extent - 1) * axis->src;
      both->dst_offset += (axis->extent - 1) * axis->dst;
    }
    r->extents[r->count] = axis->extent;
    r->strides[r->count++] = r == &both->dst ? axis->src : own < 0 ? -axis->dst : axis->dst;
    r->length *= axis->extent;
    both->used |= weft_bit(k);
    return true;
  }
  return false;
}

static bool start_runs(runs *both, const weft_move *move) {
  both->dst.count = both->src.count = 0;
  both->dst.length = both->src.length = 1;
  both->used = 0;
  both->src_offset = both->dst_offset = 0;
  return grow(both, &both->dst, move) && grow(both, &both->src, move);
}

/* The first `count` offsets along a run, carrying on past the end of its last axis. */
static void list_rows(const run *r, int64_t *rows, int64_t count) {
  rows[0] = 0;
  int64_t filled = 1;
  for (int k = 0; k < r->count; k++) {
    const int64_t end = k == r->count - 1 ? count : weft_min(filled * r->extents[k], count);
    for (int64_t i = filled; i < end; i++) rows[i] = rows[i - filled] + r->strides[k];
    filled = end;
  }
}

static void take_runs(weft_fit *fit, const runs *both, int loops) {
  fit->used = both->used;
  fit->src_offset = both->src_offset;
  fit->dst_offset = both->dst_offset;
  fit->loops = loops;
}

/* A few rows against one long axis that steps over all of them on the other side. */
static weft_status fit_zip(weft_fit *fit, weft_tile_kind kind, int64_t least_bytes) {
  const int64_t width = fit->move->width;
  const bool joins = kind == WEFT_TILE_INTERLEAVE;
  runs both;
  if (!start_runs(&both, fit->move)) return WEFT_NO_KERNEL;
  run *few = joins ? &both.dst : &both.src;
  const run *along = joins ? &both.src : &both.dst;
  while (few->length <= MAX_ZIP && grow(&both, few, fit->move)) {
  }
  const int64_t ways = few->length;
  if (ways > (fit->vector ? MAX_ZIP : 4) || ways * width > LINE ||
      along->strides[0] != ways * width) {
    return WEFT_NO_KERNEL;
  }
  int64_t vector = fit->vector;
  while (vector > along->length * width ||
         !weft_take_tile(fit, WEFT_KEY(kind, vector, width, ways, 0))) {
    if ((vector /= 2) < weft_max(least_bytes, 16)) return WEFT_NO_KERNEL;
  }
  int64_t *rows = fit->table = malloc((size_t)ways * sizeof *rows);
  if (!rows) return WEFT_NO_MEMORY;
  list_rows(few, rows, ways);
  *(joins ? &fit->args.src_rows : &fit->args.dst_rows) = rows;
  fit->args.inner =
      (weft_loop){along->length, joins ? width : ways * width, joins ? ways * width : width, 1};
  fit->grain[1] = 1024;
  take_runs(fit, &both, 1);
  return WEFT_OK;
}

weft_status weft_fit_zip(weft_fit *fit, int64_t least_bytes) {
  const int64_t width = fit->move->width;
  if (width > 8 || width & (width - 1)) return WEFT_NO_KERNEL;
  const weft_status status = fit_zip(fit, WEFT_TILE_INTERLEAVE, least_bytes);
  return status == WEFT_NO_KERNEL ? fit_zip(fit, WEFT_TILE_DEINTERLEAVE, least_bytes) : status;
}

/* The shorter run grows first, as the two may want the same axis. */
static void grow_both(runs *both, const weft_move *move, int64_t bytes) {
  const int64_t most = weft_min(bytes / move->width - 1, MAX_PERIOD);
  for (bool grew = true; grew;) {
    run *shorter = both->dst.length <= both->src.length ? &both->dst : &both->src;
    run *longer = shorter == &both->dst ? &both->src : &both->dst;
    grew = (shorter->length <= most && grow(both, shorter, move)) ||
           (longer->length <= most && grow(both, longer, move));
  }
}

/* A loop over a run whose period holds at least a block. */
static weft_loop loop_over(const run *r, int64_t block, int64_t width, bool in_dst) {
  const int64_t inside = r->length / r->extents[r->count - 1];
  const int64_t steps = (block + inside - 1) / inside;
  const int64_t own = steps * inside * width, other = steps * r->strides[r->count - 1];
  return (weft_loop){r->length, in_dst ? other : own, in_dst ? own : other, steps * inside};
}

/* The largest power of two, up to a page, by which all of a run's rows are apart. */
static int64_t row_alignment(const run *r) {
  int64_t bits = PAGE;
  for (int k = 0; k < r->count; k++) bits |= r->strides[k];
  return bits & -bits;
}

static bool offer(weft_fit *fit, const runs *both, weft_tile_kind kind, int64_t vector,
                  int64_t rows, int64_t cols) {
  return rows <= both->dst.length && cols <= both->src.length &&
         weft_take_tile(fit, WEFT_KEY(kind, vector, fit->move->width, rows, cols));
}

static int64_t covered(int64_t length, int64_t tile) {
  return (length + tile - 1) & -tile;
}

/* The largest tile on offer that the runs fill. An odd element sits in a slot of a power of two. */
static bool take_transpose(weft_fit *fit, const runs *both, weft_tile_kind kind,
                           int64_t least_bytes, int64_t most_cols) {
  const int64_t width = fit->move->width, slot = width % 3 ? width : width / 3 * 4;
  for (int64_t bytes = kind == WEFT_TILE_STREAM ? LINE : fit->vector;
       bytes >= least_bytes && bytes > slot; bytes /= 2) {
    const int64_t vector = weft_max(weft_min(bytes, fit->vector), 16), rows = bytes / slot;
    if (slot != width || bytes < 16) {
      if ((bytes >= 16 || (slot == width && rows >= 4)) &&
          offer(fit, both, kind, vector, rows, rows))
        return true;
      continue;
    }
    /* Half as many rows, two to a register, waste less on a ragged run. */
    const int64_t length = both->dst.length;
    if (kind != WEFT_TILE_STREAM && vector == 64 && rows >= 32 &&
        8 * covered(length, rows / 2) <= 7 * covered(length, rows) &&
        offer(fit, both, kind, vector, rows / 2, 32)) {
      return true;
    }
    for (int64_t cols = weft_max(weft_min(vector / slot, most_cols), 16 / slot); cols * slot >= 16;
         cols /= 2) {
      if (offer(fit, both, kind, vector, rows, cols)) return true;
    }
  }
  return false;
}

/* About `wanted` positions in whole tiles, or the whole run if that is little more. */
static int64_t block_side(int64_t wanted, int64_t tile, int64_t length) {
  const int64_t side = weft_max(weft_min(wanted, MAX_SIDE) / tile, 1) * tile;
  return length < side + tile ? length : side;
}

weft_status weft_fit_transpose(weft_fit *fit, int64_t least_bytes) {
  const int64_t width = fit->move->width, power = width % 3 ? width : width / 3;
  const weft_knobs *knobs = &fit->toolbox->knobs;
  runs both;
  if (width > 16 || power & (power - 1) || !start_runs(&both, fit->move)) return WEFT_NO_KERNEL;
  const bool large = weft_streams(fit);
  grow_both(&both, fit->move, large ? 2048 : 256);
  /* Rows a large power of two apart fight for a few cache sets, so few of them should be open. */
  const int64_t src_apart = row_alignment(&both.dst), dst_apart = row_alignment(&both.src);
  const bool stream = large && power == width && both.dst.length * width >= LINE;
  const bool crowded = dst_apart >= 2048 && !stream;
  const int64_t most_cols = weft_knob(knobs->cols, fit->vector == 64 && !crowded ? 16 : 8);
  if (!(stream && take_transpose(fit, &both, WEFT_TILE_STREAM, LINE, most_cols)) &&
      !take_transpose(fit, &both, WEFT_TILE_TRANSPOSE, least_bytes, most_cols)) {
    return WEFT_NO_KERNEL;
  }
  const int64_t rows = (uint8_t)(fit->key >> 8), cols = (uint8_t)fit->key;
  weft_tile_args *args = &fit->args;
  args->stream = fit->key >> 32 == WEFT_TILE_STREAM && dst_apart >= LINE &&
                 both.dst.length * width >= 4 * LINE;
  args->ahead = fit->key >> 32 == WEFT_TILE_STREAM ? weft_knob(knobs->ahead, 1) : 0;
  const bool aligns_dst = dst_apart >= LINE && both.dst.length * width >= 8 * LINE;
  const bool aligns_src = src_apart >= LINE && both.src.length * width >= 8 * LINE;
  args->align =
      power == width ? weft_knob(knobs->align, aligns_dst + 2 * aligns_src) | args->stream : 0;
  const int64_t least = args->align ? LINE / width : 1;
  /* Streamed lines need no revisit, so long source runs win. Cached ones want a squarer block. */
  const int64_t depth = args->stream ? (dst_apart >= 512 ? 128 : 64)
                        : crowded    ? 256 * width
                        : large      ? 256
                                     : 128;
  const int64_t band = args->stream ? 8192 : large ? 512 : 256;
  args->depth =
      block_side(weft_max(weft_knob(knobs->depth, depth) / width, least), rows, both.dst.length);
  args->band =
      block_side(weft_max(weft_knob(knobs->band, band) / width, least), cols, both.src.length);
  args->outer = loop_over(&both.dst, args->depth, width, true);
  args->inner = loop_over(&both.src, args->band, width, false);
  /* A block may start anywhere in a period, and a stream prefetches the block below. */
  const int64_t src_rows = args->outer.period + 2 * args->depth,
                dst_rows = args->inner.period + args->band;
  int64_t *table = fit->table = malloc((size_t)(src_rows + dst_rows) * sizeof *table);
  if (!table) return WEFT_NO_MEMORY;
  list_rows(&both.dst, table, src_rows);
  list_rows(&both.src, table + src_rows, dst_rows);
  args->src_rows = table;
  args->dst_rows = table + src_rows;
  fit->grain[0] = args->outer.period * (1 + 256 / args->outer.period);
  fit->grain[1] = args->inner.period * (1 + 256 / args->inner.period);
  take_runs(fit, &both, 2);
  return WEFT_OK;
}
