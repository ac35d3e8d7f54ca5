/* Chooses among the tiles that exchange a run of the source with a run of the destination. */
#include "runs.h"

enum { MAX_PERIOD = 512, SHORT_ROW = 4 * LINE, LONG_ROW = 28 * LINE, FEW_ROWS = 24 };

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

static bool choose_transpose(weft_fit *fit, const runs *both, int64_t least_bytes, bool fetches) {
  const int64_t width = fit->move->width, knob = fit->toolbox->knobs.cols;
  const bool wide = fit->vector == 64, large = wants_stream(fit, both);
  if (large && streams_directly(fit, both) &&
      take_transpose(fit, both, (weft_tile_kind[]){WEFT_TILE_STREAM, 0}, LINE, LINE,
                     weft_knob(knob, wide ? 16 : 8))) {
    return true;
  }
  weft_tile_kind kinds[6] = {0}, *kind = kinds;
  if (large) *kind++ = WEFT_TILE_DRAINED;
  if (wants_stage(fit, both)) *kind++ = WEFT_TILE_STAGED;
  if (fetches) *kind++ = WEFT_TILE_FETCHED;
  /* Destination rows that all share a set would lose a line between the stores to its halves. */
  const bool lines = kind == kinds && width % 3 && width != 8 && rows_held(&both->src) <= WAYS &&
                     both->dst.length * width >= SHORT_ROW;
  if (both->dst.count == 1 && both->src.count == 1) *kind++ = WEFT_TILE_STRIDED;
  *kind = WEFT_TILE_TRANSPOSE;
  return take_transpose(fit, both, kinds, lines && fit->vector == LINE / 2 ? LINE : fit->vector,
                        least_bytes,
                        weft_knob(knob, wide && (large || !is_crowded(&both->src)) ? 16 : 8));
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
  const bool fetches = wants_fetch(fit, &both);
  if (!choose_transpose(fit, &both, least_bytes, fetches)) return WEFT_NO_KERNEL;
  return weft_block_transpose(fit, &both, fetches);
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
    if (both.dst.length <= FEW_ROWS && !thrashes(&both.dst)) continue; /* plain copies keep up */
    if (!take_transpose(fit, &both, (weft_tile_kind[]){WEFT_TILE_PICKED, 0}, vector, vector, 8))
      continue;
    fit->args.block = pitch;
    return weft_block_transpose(fit, &both, false);
  }
  return WEFT_NO_KERNEL;
}
