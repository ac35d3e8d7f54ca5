/* Fits the tiles that exchange a run of the source with a run of the destination. */
#include "schedule.h"

enum { MAX_PERIOD = 512, MAX_SIDE = 2048, MAX_ZIP = 32, LINE = 64, PAGE = 4096, WAYS = 8 };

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

/* The largest power of two, up to a page, by which all of a run's rows are apart. */
static int64_t row_alignment(const run *r) {
  int64_t bits = PAGE;
  for (int k = 0; k < r->count; k++) bits |= r->strides[k];
  return bits & -bits;
}

/* How many of a run's rows the first-level cache can hold a line of. */
static int64_t rows_held(const run *r) {
  return WAYS * PAGE / weft_max(row_alignment(r), LINE);
}

static void take_runs(weft_fit *fit, const runs *both, int loops) {
  fit->used = both->used;
  fit->src_offset = both->src_offset;
  fit->dst_offset = both->dst_offset;
  fit->loops = loops;
}

/* Whether the rows fill a transposing tile, and would crowd the registers or the cache. */
static bool transposes_better(const weft_fit *fit, const run *few, const run *along, bool joins) {
  const int64_t bytes = few->length * fit->move->width, side = joins ? fit->vector : 16;
  if (!fit->vector || bytes < side || along->length * fit->move->width < LINE) return false;
  return fit->toolbox->knobs.cols || (joins && few->length > rows_held(few)) ||
         (2 * few->length >= fit->vector && bytes % side == 0);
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
  if (transposes_better(fit, few, along, joins)) return WEFT_NO_KERNEL;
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

/* `kinds` lists those that suit, best first, and ends with a 0. */
static bool offer(weft_fit *fit, const runs *both, const weft_tile_kind *kinds, int64_t vector,
                  int64_t rows, int64_t cols) {
  for (; *kinds && rows <= both->dst.length && cols <= both->src.length; kinds++) {
    if (weft_take_tile(fit, WEFT_KEY(*kinds, vector, fit->move->width, rows, cols))) return true;
  }
  return false;
}

static int64_t covered(int64_t length, int64_t tile) {
  return (length + tile - 1) & -tile;
}

/* The largest tile on offer that the runs fill. An odd element sits in a slot of a power of two. */
static bool take_transpose(weft_fit *fit, const runs *both, const weft_tile_kind *kinds,
                           int64_t least_bytes, int64_t most_cols) {
  const int64_t width = fit->move->width, slot = width % 3 ? width : width / 3 * 4;
  for (int64_t bytes = *kinds == WEFT_TILE_STREAM ? LINE : fit->vector;
       bytes >= least_bytes && bytes > slot; bytes /= 2) {
    const int64_t vector = weft_max(weft_min(bytes, fit->vector), 16), rows = bytes / slot;
    if (slot != width || bytes < 16) {
      if ((bytes >= 16 || (slot == width && rows >= 4)) &&
          offer(fit, both, kinds, vector, rows, rows))
        return true;
      continue;
    }
    /* Half as many rows, two to a register, waste less on a ragged run. */
    const int64_t length = both->dst.length;
    if (*kinds != WEFT_TILE_STREAM && vector == 64 && rows >= 32 &&
        8 * covered(length, rows / 2) <= 7 * covered(length, rows) &&
        offer(fit, both, kinds, vector, rows / 2, 32)) {
      return true;
    }
    for (int64_t cols = weft_max(weft_min(vector / slot, most_cols), 16 / slot); cols * slot >= 16;
         cols /= 2) {
      if (offer(fit, both, kinds, vector, rows, cols)) return true;
    }
  }
  return false;
}

/* Rows a large power of two apart fight for a few cache sets, so few of them should be open. */
static bool is_crowded(const run *r) {
  return row_alignment(r) >= 2048;
}

/* Whether source lines would leave the cache before a tile came back for the rest of them. */
static bool wants_stage(const weft_fit *fit, const runs *both) {
  const int64_t line = LINE / fit->move->width;
  return weft_knob(fit->toolbox->knobs.stage,
                   weft_min(both->dst.length - 1, line) >= rows_held(&both->dst) &&
                       both->src.length >= line);
}

static bool choose_transpose(weft_fit *fit, const runs *both, int64_t least_bytes) {
  const int64_t width = fit->move->width, knob = fit->toolbox->knobs.cols;
  const bool wide = fit->vector == 64;
  if (weft_streams(fit) && width % 3 && both->dst.length * width >= LINE &&
      take_transpose(fit, both, (weft_tile_kind[]){WEFT_TILE_STREAM, 0}, LINE,
                     weft_knob(knob, wide ? 16 : 8))) {
    return true;
  }
  weft_tile_kind kinds[4] = {0}, *kind = kinds;
  if (wants_stage(fit, both)) *kind++ = WEFT_TILE_STAGED;
  if (both->dst.count == 1 && both->src.count == 1) *kind++ = WEFT_TILE_STRIDED;
  *kind = WEFT_TILE_TRANSPOSE;
  return take_transpose(fit, both, kinds, least_bytes,
                        weft_knob(knob, wide && !is_crowded(&both->src) ? 16 : 8));
}

/* About `wanted` positions in whole tiles, or the whole run if that is little more. */
static int64_t block_side(int64_t wanted, int64_t most, int64_t tile, int64_t length) {
  const int64_t side = weft_max(weft_min(wanted, most) / tile, 1) * tile;
  return length < side + tile && length <= most ? length : side;
}

/* Sets how the tile meets the cache: what it aligns, streams and prefetches, and its blocks. */
static void choose_blocks(weft_fit *fit, const runs *both) {
  const weft_knobs *knobs = &fit->toolbox->knobs;
  const int64_t width = fit->move->width, dst_run = both->dst.length * width;
  const int64_t src_apart = row_alignment(&both->dst), dst_apart = row_alignment(&both->src);
  const bool large = weft_streams(fit), streams = fit->key >> 32 == WEFT_TILE_STREAM,
             staged = fit->key >> 32 == WEFT_TILE_STAGED;
  weft_tile_args *args = &fit->args;
  args->stream = streams && dst_apart >= LINE && dst_run >= 4 * LINE;
  args->ahead = streams ? weft_knob(knobs->ahead, 1) : 0;
  const bool aligns_dst = dst_apart >= LINE && dst_run >= 8 * LINE;
  const bool aligns_src = src_apart >= LINE && both->src.length * width >= 8 * LINE;
  args->align = width % 3 ? weft_knob(knobs->align, aligns_dst + 2 * aligns_src) | args->stream : 0;
  /* Streamed lines need no revisit, so long source runs win. Cached ones want a squarer block. */
  const int64_t held = weft_max(rows_held(&both->dst) * width, 2 * (int64_t)LINE);
  const int64_t depth = args->stream             ? (dst_apart >= 512 ? 128 : 64)
                        : staged                 ? WEFT_STAGE_ROWS * width
                        : large                  ? 256
                        : is_crowded(&both->src) ? weft_min(256 * width, held)
                                                 : dst_run <= held ? 128 : weft_min(128, held / 2);
  const int64_t band = args->stream ? 8192 : large ? 512 : 256;
  const int64_t least = args->align ? LINE / width : 1;
  args->depth = block_side(weft_max(weft_knob(knobs->depth, depth) / width, least),
                           staged ? WEFT_STAGE_ROWS : MAX_SIDE, (uint8_t)(fit->key >> 8),
                           both->dst.length);
  args->band = block_side(weft_max(weft_knob(knobs->band, band) / width, least),
                          staged ? WEFT_STAGE_PITCH / width : MAX_SIDE, (uint8_t)fit->key,
                          both->src.length);
}

/* A block may start anywhere in a period, and a stream prefetches the block below. */
static weft_status list_both(weft_fit *fit, const runs *both) {
  weft_tile_args *args = &fit->args;
  const int64_t src_rows = args->outer.period + 2 * args->depth,
                dst_rows = args->inner.period + args->band;
  int64_t *table = fit->table = malloc((size_t)(src_rows + dst_rows) * sizeof *table);
  if (!table) return WEFT_NO_MEMORY;
  list_rows(&both->dst, table, src_rows);
  list_rows(&both->src, table + src_rows, dst_rows);
  args->src_rows = table;
  args->dst_rows = table + src_rows;
  return WEFT_OK;
}

weft_status weft_fit_transpose(weft_fit *fit, int64_t least_bytes) {
  const int64_t width = fit->move->width, power = width % 3 ? width : width / 3;
  runs both;
  if (width > 16 || power & (power - 1) || !start_runs(&both, fit->move)) return WEFT_NO_KERNEL;
  grow_both(&both, fit->move, weft_streams(fit) ? 2048 : 256);
  if (width > 8 && both.dst.length * both.src.length < 64) return WEFT_NO_KERNEL;
  if (!choose_transpose(fit, &both, least_bytes)) return WEFT_NO_KERNEL;
  choose_blocks(fit, &both);
  weft_tile_args *args = &fit->args;
  const bool strided = fit->key >> 32 == WEFT_TILE_STRIDED;
  args->outer = loop_over(&both.dst, strided ? 1 : args->depth, width, true);
  args->inner = loop_over(&both.src, strided ? 1 : args->band, width, false);
  fit->grain[0] = args->outer.period * (1 + 255 / args->outer.period);
  fit->grain[1] = args->inner.period * (1 + 255 / args->inner.period);
  take_runs(fit, &both, 2);
  return strided ? WEFT_OK : list_both(fit, &both);
}
