/* Cuts a transpose into blocks that suit the cache, and lists where their rows are. */
#include "runs.h"

enum { MAX_SIDE = 2048 };

/* A loop over a run whose period holds at least a block. */
static weft_loop loop_over(const run *r, int64_t block, int64_t width, bool in_dst) {
  const int64_t inside = r->length / r->extents[r->count - 1];
  const int64_t steps = (block + inside - 1) / inside;
  const int64_t own = steps * inside * width, other = steps * r->strides[r->count - 1];
  return (weft_loop){r->length, in_dst ? other : own, in_dst ? own : other, steps * inside};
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
static void choose_blocks(weft_fit *fit, const runs *both, bool fetches) {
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
  args->ahead = args->stream ? weft_knob(knobs->ahead, along ? 2 * LINE : 1)
                             : fetches && (staged || kind == WEFT_TILE_FETCHED);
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

weft_status weft_block_transpose(weft_fit *fit, const runs *both, bool fetches) {
  choose_blocks(fit, both, fetches);
  weft_tile_args *args = &fit->args;
  const bool strided = weft_kind_of(fit->key) == WEFT_TILE_STRIDED;
  args->outer = loop_over(&both->dst, strided ? 1 : args->depth, fit->move->width, true);
  args->inner = loop_over(&both->src, strided ? 1 : args->band, both->pitch, false);
  fit->grain[0] = args->outer.period * (1 + 255 / args->outer.period);
  fit->grain[1] = args->inner.period * (1 + 255 / args->inner.period);
  take_runs(fit, both, 2);
  return strided ? WEFT_OK : list_both(fit, both);
}
