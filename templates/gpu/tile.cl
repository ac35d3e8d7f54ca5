/* A work-group reads a tile in the source's order into local memory, then writes it in the
 * destination's, so both sides coalesce. A tile has `steps[k]` positions of axis k, and so short
 * axes share one. Local memory has a gap after every PITCH words, to spread a column over banks. */
TABLE num steps[RANK] = {STEPS};
TABLE num slots[RANK] = {SLOTS};      /* each axis's stride within the tile */
TABLE int src_order[RANK] = {ORDER}; /* the axes by falling source stride */

#define SPACED(slot) ((slot) + (slot) / PITCH * GAP)

typedef union {
  LOAD_TYPE whole;
  word at[LOAD];
} load_pack;

typedef union {
  STORE_TYPE whole;
  word at[STORE];
} store_pack;

/* `inside` is false where a tile hangs over the end of an axis. */
typedef struct {
  num from, to;
  unum slot;
  bool inside;
} cell;

/* Word `i` of the tile that starts at `origin`, in the order of one side. */
FUNCTION cell find_cell(const num *origin, unum i, bool reading) {
  cell c = {0, 0, 0, i < TILE};
  UNROLL for (int j = RANK - 1; j >= 0; j--) {
    const int k = reading ? src_order[j] : j;
    const num at = i % (unum)steps[k];
    i /= (unum)steps[k];
    c.from += (origin[k] + at) * axes[k].src;
    c.to += (origin[k] + at) * axes[k].dst;
    c.slot += at * slots[k];
    if (axes[k].extent % steps[k]) c.inside &= origin[k] + at < axes[k].extent;
  }
  return c;
}

KERNEL NAME(MOVE_PARAMS) {
  GLOBAL const word *src = (GLOBAL const word *)(src_buffer + src_offset);
  GLOBAL word *dst = (GLOBAL word *)(dst_buffer + dst_offset);
  LOCAL word tile[SPACED(TILE)];
  num origin[RANK];
  unum rest = GROUP_ID;
  UNROLL for (int k = RANK - 1; k >= 0; k--) {
    const unum tiles = (axes[k].extent + steps[k] - 1) / steps[k];
    origin[k] = rest % tiles * steps[k];
    rest /= tiles;
  }
  UNROLL for (unum first = 0; first < TILE; first += GROUP * LOAD) {
    const unum i = first + (unum)LOCAL_ID * LOAD;
    const cell c = find_cell(origin, i, true);
    if (!c.inside) continue;
    load_pack pack;
    pack.whole = *(GLOBAL const LOAD_TYPE *)(src + c.from);
    UNROLL for (int j = 0; j < LOAD; j++) tile[SPACED(i) + j] = pack.at[j];
  }
  BARRIER();
  UNROLL for (unum first = 0; first < TILE; first += GROUP * STORE) {
    const unum i = first + (unum)LOCAL_ID * STORE;
    const cell c = find_cell(origin, i, false);
    if (!c.inside) continue;
    store_pack pack;
    UNROLL for (int j = 0; j < STORE; j++) {
      const unum slot = find_cell(origin, i + j, false).slot;
      pack.at[j] = tile[SPACED(slot)];
    }
    *(GLOBAL STORE_TYPE *)(dst + c.to) = pack.whole;
  }
}
