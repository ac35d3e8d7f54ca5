/* Fits the shuffle tile, which builds any short block of the destination from a table. Each vector
 * of the block looks its bytes up in a few windows of the source. That covers short padded rows,
 * short repeats, flips, strided picks, odd element sizes and small permutations. */
#include "schedule.h"

enum {
  MAX_BLOCK = 512,
  MAX_WINDOWS = 8,
  MAX_LANES = MAX_BLOCK / 16,
  NEAR = 1 << 29,  /* every source offset in a block is within this */
  FILLED = 1 << 30 /* stands for the offset of a byte in a constant border */
};

typedef struct block {
  int64_t bytes;
  weft_range source;
  int first;     /* the axes from here on are wholly inside */
  int64_t group; /* positions of the axis before those */
  bool padded;
  int32_t map[MAX_BLOCK]; /* the source offset of each byte */
} block;

static bool joins_block(const block *b, const weft_axis *axis, int64_t count) {
  return axis->dst == b->bytes && count <= MAX_BLOCK / b->bytes &&
         b->source.high - b->source.low + weft_abs(axis->src) * count < NEAR;
}

static void widen(block *b, int64_t stride, int64_t extent, int64_t total) {
  *(stride < 0 ? &b->source.low : &b->source.high) += (extent - 1) * stride;
  b->bytes *= total;
}

/* Takes in whole axes, then enough steps of the next to come out in whole vectors. */
static bool size_block(block *b, const weft_move *move, int64_t vector) {
  b->bytes = move->width;
  b->source = (weft_range){0, move->width};
  b->padded = false;
  b->group = 1;
  for (b->first = move->rank; b->first > 0; b->first--) {
    const weft_axis *axis = &move->axes[b->first - 1];
    if (!joins_block(b, axis, weft_total(axis)) || (b->bytes >= 2 * vector && !weft_padded(axis)))
      break;
    b->padded |= weft_padded(axis);
    widen(b, axis->src, axis->extent, weft_total(axis));
  }
  const weft_axis *next = b->first ? &move->axes[b->first - 1] : NULL;
  if (next && b->first == move->rank && next->src == move->width) return false;
  if (next && joins_block(b, next, weft_min(next->extent, MAX_BLOCK / b->bytes))) {
    const int64_t most = weft_min(next->extent, MAX_BLOCK / b->bytes);
    const int64_t whole = weft_max(vector / (b->bytes & -b->bytes), 1);
    const int64_t span = b->source.high - b->source.low;
    b->group = weft_min(whole, most);
    while (b->group + whole <= most &&
           (b->group * b->bytes < 2 * vector ||
            span + (b->group - 1) * weft_abs(next->src) < weft_reach(vector))) {
      b->group += whole;
    }
    widen(b, next->src, b->group, b->group);
  }
  return b->bytes >= vector && b->source.high - b->source.low >= weft_reach(vector);
}

/* Repeats the first `size` entries of the map along an axis. */
static int32_t map_axis(int32_t *map, int32_t size, const weft_axis *axis) {
  const int32_t total = (int32_t)weft_total(axis);
  for (int32_t i = total - 1; i >= 0; i--) {
    const int64_t from = weft_fold(axis->border, i - axis->before, axis->extent);
    const int32_t offset = (int32_t)(from * axis->src);
    int32_t *slice = map + (ptrdiff_t)i * size;
    for (int32_t j = 0; j < size; j++)
      slice[j] = from < 0 || map[j] == FILLED ? FILLED : map[j] + offset;
  }
  return size * total;
}

static void map_block(block *b, const weft_move *move) {
  int32_t size = (int32_t)move->width;
  for (int32_t i = 0; i < size; i++) b->map[i] = i;
  for (int k = move->rank - 1; k >= b->first; k--) size = map_axis(b->map, size, &move->axes[k]);
  if (b->group > 1) {
    map_axis(b->map, size, &(weft_axis){.extent = b->group, .src = move->axes[b->first - 1].src});
  }
}

/* The last vector overlaps the one before it, to end with the block. */
static const int32_t *lane_map(const block *b, int64_t vector, int64_t lane) {
  const int64_t byte = lane * weft_reach(vector), within = byte & (vector - 1);
  return b->map + weft_min(byte - within, b->bytes - vector) + within;
}

/* Covers a lane's bytes with windows inside the block's source. Returns how many, or `most` + 1. */
static int cover_lane(const block *b, const int32_t *map, int32_t reach, int32_t *starts,
                      int most) {
  int count = 0;
  for (int32_t covered = -NEAR;; covered = starts[count++] + reach) {
    int32_t least = FILLED;
    for (int32_t i = 0; i < reach; i++) {
      const int32_t offset = map[i] < covered ? FILLED : map[i];
      least = offset < least ? offset : least;
    }
    if (least >= NEAR) break;
    if (count == most) return most + 1;
    starts[count] = (int32_t)weft_min(least, b->source.high - reach);
  }
  for (int i = count; i < most; i++) starts[i] = (int32_t)b->source.low;
  return count;
}

/* The index bytes of every lookup, and after them where each lane's window starts. */
static weft_status write_table(weft_fit *fit, const block *b, int64_t vector, int64_t windows,
                               int32_t starts[][MAX_WINDOWS]) {
  const int32_t reach = (int32_t)weft_reach(vector);
  const int64_t per_vector = vector / reach, vectors = (b->bytes + vector - 1) / vector;
  const size_t lookups = (size_t)(vectors * windows * per_vector);
  uint8_t *index = fit->table =
      aligned_alloc(64, (lookups * (reach + sizeof(int32_t)) + 63) & ~(size_t)63);
  if (!index) return WEFT_NO_MEMORY;
  int32_t *offsets = (int32_t *)(void *)(index + lookups * reach);
  fit->args.index = index;
  fit->args.windows = offsets;
  for (int64_t first = 0; first < vectors * per_vector; first += per_vector) {
    for (int64_t window = 0; window < windows; window++) {
      for (int64_t lane = first; lane < first + per_vector; lane++, index += reach) {
        const int32_t *map = lane_map(b, vector, lane), start = *offsets++ = starts[lane][window];
        for (int32_t i = 0; i < reach; i++) {
          index[i] =
              (uint8_t)((uint32_t)(map[i] - start) < (uint32_t)reach ? map[i] - start : 0x80);
        }
      }
    }
  }
  return WEFT_OK;
}

/* Long unmoved rows are copied and then bordered sooner than looked up by a loop. That is more so
 * where a border is copied in one piece, and less so where it goes element by element. */
static bool take_shuffle(weft_fit *fit, int64_t vector, int64_t windows, int64_t vectors) {
  const int64_t width = fit->move->width;
  const weft_axis *row = &fit->move->axes[fit->move->rank - 1];
  const bool looped = weft_looped(fit), wraps = row->border == WEFT_WRAP;
  const bool long_rows = row->src == width &&
                         row->extent * width >= (looped && wraps && windows > 2 ? 16 : 2 * vector);
  const bool slow_border =
      row->border != WEFT_CONSTANT && !wraps && row->before + row->after > width + 1;
  if (long_rows && (vector < fit->vector || (looped && windows > 1))) return false;
  return weft_take_tile(fit, WEFT_KEY(WEFT_TILE_SHUFFLE, vector, 1, windows, vectors)) ||
         ((!long_rows || slow_border) &&
          weft_take_tile(fit, WEFT_KEY(WEFT_TILE_SHUFFLE, vector, 1, windows, 0)));
}

static weft_status fit_vector(weft_fit *fit, int64_t vector, int most_windows) {
  const weft_move *move = fit->move;
  block b;
  if (move->width > MAX_BLOCK || !size_block(&b, move, vector)) return WEFT_NO_KERNEL;
  /* A lookup in a lane costs about as much as one piece of an element in the copy tile. */
  const int32_t reach = (int32_t)weft_reach(vector);
  const int64_t pieces = (move->width & (move->width - 1) ? 2 : 1) * reach / move->width;
  const int most = (int)weft_min(b.padded ? weft_max(pieces, 3) : pieces / 2, most_windows);
  if (most == 0) return WEFT_NO_KERNEL;
  map_block(&b, move);

  const int64_t per_vector = vector / reach, vectors = (b.bytes + vector - 1) / vector;
  int32_t starts[MAX_LANES][MAX_WINDOWS];
  int64_t windows = 1;
  for (int64_t lane = 0; lane < vectors * per_vector; lane++) {
    windows =
        weft_max(windows, cover_lane(&b, lane_map(&b, vector, lane), reach, starts[lane], most));
    if (windows > most) return WEFT_NO_KERNEL;
  }
  if (!take_shuffle(fit, vector, windows, vectors)) return WEFT_NO_KERNEL;

  WEFT_TRY(write_table(fit, &b, vector, windows, starts));
  fit->args.block = b.bytes;
  fit->args.band = b.group;
  fit->args.inner = (weft_loop){1, 0, 0, 1};
  fit->used = fit->bordered = weft_bit(move->rank) - weft_bit(b.first);
  fit->loops = 1;
  fit->grain[1] = 16 * b.group;
  if (b.first) {
    const weft_axis *next = &move->axes[b.first - 1];
    fit->args.inner = (weft_loop){next->extent, next->src, next->dst, 1};
    fit->used |= weft_bit(b.first - 1);
  }
  return WEFT_OK;
}

weft_status weft_fit_shuffle(weft_fit *fit, int64_t least_bytes, int most_windows) {
  weft_status status = WEFT_NO_KERNEL;
  for (int64_t vector = fit->vector; vector >= least_bytes && status == WEFT_NO_KERNEL;
       vector /= 2) {
    status = fit_vector(fit, vector, most_windows);
  }
  return status;
}
