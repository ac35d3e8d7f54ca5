/* Neighbouring work-items write neighbouring packs of words, and fetch each word from wherever it
 * lies. The axes from INNER on hold INNER_WORDS words, a whole number of packs. */
typedef union {
  PACK_TYPE whole;
  word at[PACK];
} pack;

KERNEL NAME(MOVE_PARAMS) {
  GLOBAL const word *src = (GLOBAL const word *)(src_buffer + src_offset);
  GLOBAL word *dst = (GLOBAL word *)(dst_buffer + dst_offset);
  pack packs[TURNS];
  num to[TURNS];
  /* Every load comes before any store, so that they are in flight together. */
  UNROLL for (int turn = 0; turn < TURNS; turn++) {
    const unum i = (((unum)GROUP_ID * TURNS + turn) * GROUP + (unum)LOCAL_ID) * PACK;
    to[turn] = -1;
    if (i >= WORDS) continue;
    const place outer = locate(i / INNER_WORDS, 0, INNER);
    const place first = locate(i % INNER_WORDS, INNER, RANK);
    to[turn] = outer.to + first.to;
    if (LOADS_PACKS && !outer.outside && !first.outside) {
      packs[turn].whole = *(GLOBAL const PACK_TYPE *)(src + outer.from + first.from);
      continue;
    }
    UNROLL for (int j = 0; j < PACK; j++) {
      const place inner = locate(i % INNER_WORDS + j, INNER, RANK);
      packs[turn].at[j] = LOADS_PACKS || outer.outside || inner.outside
                              ? (word)fill_at(fill, i + j)
                              : src[outer.from + inner.from];
    }
  }
  UNROLL for (int turn = 0; turn < TURNS; turn++) {
    if (to[turn] >= 0) *(GLOBAL PACK_TYPE *)(dst + to[turn]) = packs[turn].whole;
  }
}
