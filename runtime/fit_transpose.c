/* Fits the tiles that exchange a run of the source with a run of the destination. */
#include "runs.h"

enum {
  MAX_PERIOD = 512,
  MAX_SIDE = 2048,
  SHORT_ROW = 4 * LINE,
  LONG_ROW = 28 * LINE,
  FEW_ROWS = 24
};

/* The shorter run grows first, as the two may want the same axis. */
static void grow_both(runs *both, const weft_move *move, int64_t bytes) {
  const int64_t most = weft_min(bytes / move->width - 1, MAX_PERIOD);
  for (bool grew = true; grew;) {
    run *shorter = both->dst.length <= both->src.length ? &both->dst : &both->src;
    run *longer = shorter == &both->dst ? &both->src : &both->dst;
    grew = (shorter->length <= most && weft_grow_run(both, shorter, move)) ||
           (longer->length <= most && weft_grow_run(both, longer, move));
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
                           int64_t most_bytes, int64_t least_bytes, int64_t most_cols) {
  const int64_t width = fit->move->width, slot = width % 3 ? width : width / 3 * 4;
  for (int64_t bytes = most_bytes; bytes >= least_bytes && bytes > slot; bytes /= 2) {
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
  return rows_held(r) <= 2 * (int64_t)WAYS;
}

/* Whether source lines would leave the cache before a tile came back for the rest of them. */
static bool wants_stage(const weft_fit *fit, const runs *both) {
  const int64_t line = LINE / fit->move->width;
  return weft_knob(fit->toolbox->knobs.stage,
                   weft_min(both->dst.length - 1, line) >= rows_held(&both->dst) &&
                       both->src.length >= line);
}

/* Tiles can stream straight to rows that are long and start alike within a line, if neither side's
 * rows crowd the cache. */
static bool streams_directly(const weft_fit *fit, const runs *both) {
  const int64_t width = fit->move->width;
  const bool drains = both->dst.length * width < LONG_ROW || is_crowded(&both->src) ||
                      rows_held(&both->dst) <= 4 * (int64_t)WAYS;
  return width % 3 && row_alignment(&both->src) >= LINE &&
         !weft_knob(fit->toolbox->knobs.stage, drains);
}

/* Whether the source's rows are short and touch, so that the CPU prefetches them as one. */
static bool source_is_compact(const weft_fit *fit, const runs *both) {
  const int64_t row = both->src.length * fit->move->width;
  return both->dst.strides[0] == row && row < LINE;
}

/* Streaming needs destination rows that hold whole lines, or that touch to make them, and more rows
 * than the CPU would prefetch. A stage is worth more where crowded lines would be read four times,
 * or where the rows crowd the second level too. */
static bool wants_stream(const weft_fit *fit, const runs *both) {
  const int64_t width = fit->move->width;
  if (!weft_streams(fit, width == 1 ? WEFT_UNCACHED : WEFT_LARGE)) return false;
  if (fit->toolbox->knobs.stream > 0) return true;
  const bool stages =
      width <= 2 ? is_crowded(&both->dst) : both->dst.strides[0] % (8 * (int64_t)PAGE) == 0;
  const int64_t row = both->dst.length * width;
  const bool joins = both->src.strides[0] == row && row * both->src.extents[0] >= SHORT_ROW &&
                     (row >= SHORT_ROW / 2 || row % 16 == 0) && !source_is_compact(fit, both);
  return (row >= SHORT_ROW || joins) && both->src.length > FEW_ROWS &&
         !(stages && wants_stage(fit, both));
}

/* The CPU cannot prefetch for itself where the rows of either side are many and apart. */
static bool wants_fetch(const weft_fit *fit, const runs *both) {
  const int64_t row = both->dst.length * fit->move->width;
  const bool compact = both->src.strides[0] == row && source_is_compact(fit, both);
  return weft_knob(fit->toolbox->knobs.ahead,
                   fit->touched >= WEFT_LARGE && !compact && row * both->src.length >= PAGE / 2);
}

static bool choose_transpose(weft_fit *fit, const runs *both, int64_t least_bytes) {
  const int64_t knob = fit->toolbox->knobs.cols;
  const bool wide = fit->vector == 64, large = wants_stream(fit, both);
  if (large && streams_directly(fit, both) &&
      take_transpose(fit, both, (weft_tile_kind[]){WEFT_TILE_STREAM, 0}, LINE, LINE,
                     weft_knob(knob, wide ? 16 : 8))) {
    return true;
  }
  weft_tile_kind kinds[6] = {0}, *kind = kinds;
  if (large) *kind++ = WEFT_TILE_DRAINED;
  if (wants_stage(fit, both)) *kind++ = WEFT_TILE_STAGED;

  if (wants_fetch(fit, both)) *kind++ = WEFT_TILE_FETCHED;
  /* Destination rows that all share a set would lose a line between the stores to its halves. */
  const bool lines = kind == kinds && fit->move->width % 3 && rows_held(&both->src) <= WAYS &&
                     both->dst.length * fit->move->width >= SHORT_ROW;
  if (both->dst.count == 1 && both->src.count == 1) *kind++ = WEFT_TILE_STRIDED;
  *kind = WEFT_TILE_TRANSPOSE;
  return take_transpose(fit, both, kinds, lines && fit->vector == LINE / 2 ? LINE : fit->vector,
                        least_bytes,
                        weft_knob(knob, wide && (large || !is_crowded(&both->src)) ? 16 : 8));
}

/* About `wanted` positions in whole tiles, or the whole run if that is little more. */
static int64_t block_side(int64_t wanted, int64_t most, int64_t tile, int64_t length) {
  const int64_t side = weft_max(weft_min(wanted, most) / tile, 1) * tile;
  return length < side + tile && length <= most ? length : side;
}

/* The bytes in each destination row of a block. A cached block should be near square, with no
 * more source rows than stay in the cache. A streamed line needs no second visit. */
static int64_t usual_depth(const weft_fit *fit, const runs *both) {
  const int64_t width = fit->move->width;
  const int64_t held = weft_max(rows_held(&both->dst) * width, 2 * (int64_t)LINE);
  switch (weft_kind_of(fit->key)) {
  case WEFT_TILE_STREAM: return row_alignment(&both->src) >= 512 ? 128 : 64;
  case WEFT_TILE_DRAINED: return WEFT_DRAIN_PITCH;
  case WEFT_TILE_PICKED:
  case WEFT_TILE_STAGED: return WEFT_STAGE_ROWS * width;
  default: break;
  }
  if (is_crowded(&both->src)) return weft_min(256 * width, held);
  return both->dst.length * width <= held ? 128 : weft_min(128, held / 2);
}

/* Sets how the tile meets the cache: what it aligns, streams and prefetches, and its blocks. */
static void choose_blocks(weft_fit *fit, const runs *both) {
  const weft_knobs *knobs = &fit->toolbox->knobs;
  const weft_tile_kind kind = weft_kind_of(fit->key);
  const bool direct = kind == WEFT_TILE_STREAM, drained = kind == WEFT_TILE_DRAINED,
             picked = kind == WEFT_TILE_PICKED, staged = picked || kind == WEFT_TILE_STAGED;
  const int64_t width = fit->move->width, dst_run = both->dst.length * width;
  weft_tile_args *args = &fit->args;
  args->stream = direct || drained;
  /* Prefetching along long rows keeps up, unless a few wide elements of each are soon transposed.
   */
  const bool along = drained && both->src.length * width >= WEFT_DRAIN_PITCH &&
                     (width < 4 || dst_run >= WEFT_DRAIN_PITCH);
  args->ahead = args->stream
                    ? weft_knob(knobs->ahead, along ? 2 * LINE : 1)
                    : kind == WEFT_TILE_FETCHED || (staged && !picked && wants_fetch(fit, both));
  if (drained || (args->ahead && !direct)) fit->order = 2;
  const bool aligns_dst =
      row_alignment(&both->src) >= LINE && dst_run >= (drained ? WEFT_DRAIN_PITCH + 1 : 8 * LINE);
  const bool aligns_src =
      !picked && row_alignment(&both->dst) >= LINE && both->src.length * width >= 8 * LINE;
  args->align = width % 3 ? weft_knob(knobs->align, aligns_dst + 2 * aligns_src) | direct : 0;
  const int64_t least = args->align ? LINE / width : 1;
  const int64_t depth = weft_knob(knobs->depth, usual_depth(fit, both)) / width;
  const int64_t band = weft_knob(knobs->band, direct || along ? 8192 : drained ? 512 : 256) / width;
  args->depth = block_side(weft_max(depth, least),
                           staged    ? WEFT_STAGE_ROWS
                           : drained ? WEFT_DRAIN_PITCH / width
                                     : MAX_SIDE,
                           (uint8_t)(fit->key >> 8), both->dst.length);
  args->band = block_side(weft_max(band, least), staged ? WEFT_STAGE_PITCH / width : MAX_SIDE,
                          (uint8_t)fit->key, both->src.length);
}

/* A block may start anywhere in a period, and a stream prefetches the block below. */
static weft_status list_both(weft_fit *fit, const runs *both) {
  weft_tile_args *args = &fit->args;
  const int64_t src_rows = args->outer.period + 2 * args->depth,
                dst_rows = args->inner.period + args->band;
  int64_t *table = fit->table = malloc((size_t)(src_rows + dst_rows) * sizeof *table);
  if (!table) return WEFT_NO_MEMORY;
  weft_list_rows(&both->dst, table, src_rows);
  weft_list_rows(&both->src, table + src_rows, dst_rows);
  args->src_rows = table;
  args->dst_rows = table + src_rows;
  return WEFT_OK;
}

static weft_status finish(weft_fit *fit, const runs *both) {
  choose_blocks(fit, both);
  weft_tile_args *args = &fit->args;
  const bool strided = weft_kind_of(fit->key) == WEFT_TILE_STRIDED;
  args->outer = loop_over(&both->dst, strided ? 1 : args->depth, fit->move->width, true);
  args->inner = loop_over(&both->src, strided ? 1 : args->band, both->pitch, false);
  fit->grain[0] = args->outer.period * (1 + 255 / args->outer.period);
  fit->grain[1] = args->inner.period * (1 + 255 / args->inner.period);
  take_runs(fit, both, 2);
  return strided ? WEFT_OK : list_both(fit, both);
}

weft_status weft_fit_transpose(weft_fit *fit, int64_t least_bytes) {
  const int64_t width = fit->move->width, power = width % 3 ? width : width / 3;
  runs both;
  if (width > 16 || power & (power - 1) || !weft_start_runs(&both, fit->move, 0, width) ||
      repeats(&both))
    return WEFT_NO_KERNEL;
  grow_both(&both, fit->move, weft_streams(fit, WEFT_LARGE) ? 2048 : 256);
  /* A tile of wide elements is so small that it needs long runs to beat plain copies. Odd ones also
   * need the cache, as only their copies prefetch. */
  const bool brief =
      both.dst.length * both.src.length < 64 || weft_min(both.dst.length, both.src.length) <= 4;
  if (width % 6 == 0 ? brief || fit->touched >= WEFT_LARGE : width == 16 && brief)
    return WEFT_NO_KERNEL;
  return choose_transpose(fit, &both, least_bytes) ? finish(fit, &both) : WEFT_NO_KERNEL;
}

/* Whether a tile without a stage would hold more source lines in one set than it has ways. */
static bool thrashes(const run *r) {
  for (int k = 0; k < r->count; k++) {
    if (r->strides[k] % PAGE == 0 && r->extents[k] > WAYS) return true;
  }
  return false;
}

weft_status weft_fit_picked(weft_fit *fit, int64_t most_pitch) {
  const weft_move *move = fit->move;
  const int64_t width = move->width, vector = weft_min(fit->vector, 32);
  uint64_t pitches = 0;
  for (int k = 0; k < move->rank - 1; k++) {
    if (weft_abs(move->axes[k].src) < LINE) pitches |= weft_bit((int)weft_abs(move->axes[k].src));
  }
  if (width > 8 || width & (width - 1)) return WEFT_NO_KERNEL;
  for (int pitch = 1; pitch < LINE && pitches >> pitch; pitch++) {
    runs both;
    if (!(pitches & weft_bit(pitch)) || !weft_start_runs(&both, move, vector, pitch) ||
        repeats(&both) || (pitch > most_pitch && !(width >= 4 && thrashes(&both.dst))))
      continue;
    if (weft_abs(both.dst.strides[0]) < pitch &&
        weft_abs(both.dst.strides[both.dst.count - 1]) < pitch)
      continue; /* the source runs along these axes already */
    grow_both(&both, move, 256);
    if (!take_transpose(fit, &both, (weft_tile_kind[]){WEFT_TILE_PICKED, 0}, vector, vector, 8))
      continue;
    fit->args.block = pitch;
    return finish(fit, &both);
  }
  return WEFT_NO_KERNEL;
}
