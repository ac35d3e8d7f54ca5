/* Picks the tile for a move, and fits the kinds that work an element at a time. */
#include "schedule.h"

enum {
  FEW_WINDOWS = 4,
  LONG_STREAM = 1 << 10,  /* a row so long has few lines that it shares with another */
  MEMCPY_BYTES = 16 << 10 /* from here libc's copy repays the call */
};

static bool agrees(int64_t fixed, int64_t actual) {
  return fixed == WEFT_ANY || fixed == actual;
}

static bool loop_agrees(const weft_loop *fixed, const weft_loop *actual) {
  return agrees(fixed->count, actual->count) && agrees(fixed->src, actual->src) &&
         agrees(fixed->dst, actual->dst) && agrees(fixed->period, actual->period);
}

static bool compiled_for(const weft_tile_args *fixed, const weft_tile_args *args) {
  return agrees(fixed->width, args->width) && loop_agrees(&fixed->outer, &args->outer) &&
         loop_agrees(&fixed->inner, &args->inner) && agrees(fixed->band, args->band) &&
         agrees(fixed->depth, args->depth) && agrees(fixed->align, args->align) &&
         agrees(fixed->ahead, args->ahead) && agrees(fixed->stream, args->stream) &&
         agrees(fixed->block, args->block) && agrees(fixed->next, args->next);
}

static const weft_tile *find_in(const weft_tile_set *set, uint64_t key,
                                const weft_tile_args *args) {
  size_t low = 0;
  for (size_t high = set->count; low < high;) {
    const size_t middle = (low + high) / 2;
    if (set->tiles[middle].key < key)
      low = middle + 1;
    else
      high = middle;
  }
  for (; low < set->count && set->tiles[low].key == key; low++) {
    const weft_tile *tile = &set->tiles[low];
    if (!args || !tile->fixed || compiled_for(tile->fixed, args)) return tile;
  }
  return NULL;
}

const weft_tile *weft_find_tile(const weft_toolbox *toolbox, uint64_t key,
                                const weft_tile_args *args) {
  const weft_family *const families[] = {toolbox->family, toolbox->spare};
  for (int i = 0; i < 2 && families[i]; i++) {
    for (weft_isa isa = toolbox->isa; isa != WEFT_ISA_BEST; isa = weft_isa_below(isa)) {
      const weft_tile_set *set = families[i]->tiles[isa];
      const weft_tile *tile = set ? find_in(set, key, args) : NULL;
      if (tile) return tile;
    }
  }
  return NULL;
}

bool weft_take_tile(weft_fit *fit, uint64_t key) {
  if (fit->toolbox->family && !weft_find_tile(fit->toolbox, key, NULL)) return false;
  fit->key = key;
  return true;
}

static int64_t piece_within(int64_t width, int64_t most) {
  while (most > width) most /= 2;
  return most;
}

static weft_status fit_repeat(weft_fit *fit, int64_t least_bytes) {
  const int last = fit->move->rank - 1;
  const weft_axis *axis = &fit->move->axes[last];
  const int64_t width = fit->move->width, run = axis->extent * width;
  if (axis->src || axis->dst != width || width > 16 || run < least_bytes ||
      (width > 8 && axis->extent <= 4))
    return WEFT_NO_KERNEL;
  const int64_t vector = piece_within(run, fit->vector), piece = piece_within(width, 8);
  const weft_cover cover = piece == width ? WEFT_COVER_ONE : WEFT_COVER_TWO;
  if (!weft_take_tile(fit, WEFT_KEY(WEFT_TILE_REPEAT, vector, piece, cover, 0)))
    return WEFT_NO_KERNEL;
  if (cover == WEFT_COVER_TWO) {
    /* One index starts an element and one ends on it. Each half of a lane holds a piece. */
    uint8_t *index = fit->table = malloc(2 * (size_t)vector);
    if (!index) return WEFT_NO_MEMORY;
    for (int64_t i = 0; i < 2 * vector; i++) {
      const int64_t byte = weft_mod(i < vector ? i : i - 2 * vector, width);
      index[i] = (uint8_t)(byte < piece ? byte : 8 + byte - (width - piece));
    }
    fit->args.index = index;
  }
  fit->args.inner = (weft_loop){axis->extent, 0, width, 1};
  fit->used = weft_bit(last);
  fit->loops = 1;
  fit->grain[1] = 4096;
  return WEFT_OK;
}

static bool strides_align(const weft_move *move, int64_t bytes) {
  int64_t bits = 0;
  for (int k = 0; k < move->rank; k++) bits |= move->axes[k].dst;
  return bits % bytes == 0;
}

/* A tile whose inner loop counts a row's bytes, so that slabs can cut it. With a vector it streams.
 */
static bool take_bytes(weft_fit *fit, weft_tile_kind kind, int64_t vector, int64_t bytes) {
  if (!weft_take_tile(fit, WEFT_KEY(kind, vector, 1, WEFT_COVER_MEMCPY, 0))) return false;
  fit->args.width = 1;
  fit->args.stream = vector > 0;
  if (vector) fit->order = 2; /* a streamed store costs the same anywhere, but a load does not */
  fit->args.inner = (weft_loop){bytes, kind == WEFT_TILE_COPY, 1, 1};
  fit->loops = 1;
  fit->grain[1] = 4096;
  return true;
}

/* Whether the source may run along another axis than the destination does. */
static bool crosses(const weft_move *move) {
  for (int k = 0; k < move->rank - 1; k++) {
    if (weft_abs(move->axes[k].src) == move->width) return move->width <= 16;
  }
  return false;
}

static bool take_pieces(weft_fit *fit, weft_tile_kind kind, int64_t width, bool stream) {
  const int64_t piece = piece_within(width, fit->vector ? fit->vector : 16);
  const weft_cover cover = stream || width > 2 * piece ? WEFT_COVER_LOOP
                           : width == piece            ? WEFT_COVER_ONE
                                                       : WEFT_COVER_TWO;
  if (!weft_take_tile(fit, WEFT_KEY(kind, fit->vector && piece >= 16 ? piece : 0, piece, cover, 0)))
    return false;
  fit->args.width = width;
  fit->args.stream = stream;
  /* Of the rest, only the tiles for odd elements can prefetch. */
  const bool fetches = cover == WEFT_COVER_TWO && fit->touched >= WEFT_LARGE && crosses(fit->move);
  fit->args.ahead = stream || fetches ? weft_knob(fit->toolbox->knobs.ahead, 1) : 0;
  return true;
}

static weft_status fit_copy(weft_fit *fit) {
  const weft_move *move = fit->move;
  const weft_axis *row = move->rank ? &move->axes[move->rank - 1] : NULL;
  /* Such a row is unmoved, but for its border. */
  const bool whole = row && row->src == move->width && row->dst == move->width;
  const int64_t width = move->width * (whole ? row->extent : 1);
  const bool copies = move->kind != WEFT_FILL;
  const weft_tile_kind kind = copies ? WEFT_TILE_COPY : WEFT_TILE_FILL;
  const bool stream = copies && weft_streams(fit, WEFT_LARGE) && row && !whole && width >= 64 &&
                      width < MEMCPY_BYTES && width % 16 == 0 && strides_align(move, 16);
  const bool calls = copies && !stream && width >= (fit->vector ? MEMCPY_BYTES : 128);
  const bool taken =
      (weft_streams_any_tile(fit, copies ? WEFT_UNCACHED : WEFT_LARGE) && width >= LONG_STREAM &&
       take_bytes(fit, kind, 32, width)) ||
      (calls ? take_bytes(fit, kind, 0, width) : take_pieces(fit, kind, width, stream));
  if (taken && whole) fit->used = weft_bit(move->rank - 1);
  return taken ? WEFT_OK : WEFT_NO_KERNEL;
}

/* A transpose of half-filled registers beats a shuffle of many windows. One through a stage beats
 * a shuffle of any that evict each other. */
static weft_status fit_short_runs(weft_fit *fit) {
  weft_fit transposed = *fit;
  WEFT_TRY(weft_fit_shuffle(fit, 16, 8));
  const bool many = (uint8_t)(fit->key >> 8) > FEW_WINDOWS;
  weft_status status = many ? weft_fit_transpose(&transposed, 8) : WEFT_NO_KERNEL;
  if (status == WEFT_NO_KERNEL)
    status = weft_fit_picked(&transposed, many ? 2 * fit->move->width : 0);
  if (status == WEFT_NO_KERNEL) return WEFT_OK;
  free(fit->table);
  *fit = transposed;
  return status;
}

weft_status weft_fit_tile(weft_fit *fit) {
  const weft_move *move = fit->move;
  weft_status status = WEFT_NO_KERNEL;
  fit->args.width = move->width;
  if (move->kind == WEFT_MOVE && move->rank) {
    /* Full registers first, then narrower ones. Only portable C has none, and zips single elements.
     */
    const int64_t full = fit->vector;
    const bool zips = crosses(move), transposes = zips && full;
    if (full) status = fit_repeat(fit, 64);
    if (status == WEFT_NO_KERNEL && zips) status = weft_fit_zip(fit, full);
    if (status == WEFT_NO_KERNEL && transposes) status = weft_fit_transpose(fit, full);
    if (status == WEFT_NO_KERNEL && full == 64) status = weft_fit_shuffle(fit, 64, 2);
    if (status == WEFT_NO_KERNEL && transposes) status = weft_fit_zip(fit, 16);
    if (status == WEFT_NO_KERNEL && full) status = fit_short_runs(fit);
    if (status == WEFT_NO_KERNEL && transposes) status = weft_fit_transpose(fit, 4);
    if (status == WEFT_NO_KERNEL && full) status = fit_repeat(fit, 16);
    if (status == WEFT_NO_KERNEL && full) status = weft_fit_picked(fit, 48);
  }
  return status == WEFT_NO_KERNEL ? fit_copy(fit) : status;
}
