/* A work-group reads a tile in the source's order into local memory, then writes it in the
 * destination's, so both sides coalesce. A tile has `steps[k]` positions of axis k, and so short
 * axes share one. Local memory has a gap after every PITCH words, to spread a column over banks. */
TABLE num steps[RANK] = {STEPS};
TABLE num slots[RANK] = {SLOTS};      /* each axis's stride within the tile */
TABLE int src_order[RANK] = {ORDER}; /* the axes by falling source stride */

#define SPACED(slot) ((slot) + (slot) / PITCH * GAP)

/* A pack enters local memory in pieces that lie between its gaps. */
typedef union {
  LOAD_TYPE whole;
  PIECE_TYPE at[LOAD / PIECE];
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
  LOCAL union {
    PIECE_TYPE pieces[SPACED(TILE) / PIECE];
    word words[SPACED(TILE)];
  } tile;
  num origin[RANK];
  unum rest = GROUP_ID;
  UNROLL for (int k = RANK - 1; k >= 0; k--) {
    const unum tiles = (axes[k].extent + steps[k] - 1) / steps[k];
    origin[k] = (k ? rest % tiles : rest) * steps[k];
    rest /= tiles;
  }
  const num corner = find_cell(origin, 0, true).from;
  /* Every load comes before any use, so that they are in flight together. One that hangs over an end
   * reads the corner instead, which needs no branch. */
  LOAD_TYPE packs[(TILE + GROUP * LOAD - 1) / (GROUP * LOAD)];
  UNROLL for (int turn = 0; turn * GROUP * LOAD < TILE; turn++) {
    const cell c = find_cell(origin, (turn * GROUP + (unum)LOCAL_ID) * LOAD, true);
    packs[turn] = *(GLOBAL const LOAD_TYPE *)(src + (c.inside ? c.from : corner));
  }
  UNROLL for (int turn = 0; turn * GROUP * LOAD < TILE; turn++) {
    const unum i = (turn * GROUP + (unum)LOCAL_ID) * LOAD;
    const load_pack pack = {packs[turn]};
    UNROLL for (int j = 0; j < LOAD / PIECE; j++) {
      if (i < TILE) tile.pieces[SPACED(i) / PIECE + j] = pack.at[j];
    }
  }
  BARRIER();
  /* The words of a pack often lie evenly in local memory, and then need no search each. */
  const unum apart = slots[RANK - 1];
  const bool even =
      steps[RANK - 1] % STORE == 0 && (apart % PITCH == 0 || PITCH % (apart * STORE) == 0 || !GAP);
  UNROLL for (unum first = 0; first < TILE; first += GROUP * STORE) {
    const unum i = first + (unum)LOCAL_ID * STORE;
    const cell c = find_cell(origin, i, false);
    store_pack pack;
    UNROLL for (int j = 0; j < STORE; j++) {
      const unum slot = even ? c.slot : find_cell(origin, i + j, false).slot;
      pack.at[j] = tile.words[SPACED(slot) + (even ? j * SPACED(apart) : 0)];
    }
    if (c.inside) *(GLOBAL STORE_TYPE *)(dst + c.to) = pack.whole;
  }
}
