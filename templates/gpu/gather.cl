/* Neighbouring work-items write neighbouring packs of words, and fetch each word from wherever it
 * lies. The axes from INNER on make a row of ROW words, and a pack reaches into at most two rows. */
typedef union {
  PACK_TYPE whole;
  word at[PACK];
} pack;

KERNEL NAME(MOVE_PARAMS) {
  GLOBAL const word *src = (GLOBAL const word *)(src_buffer + src_offset);
  GLOBAL word *dst = (GLOBAL word *)(dst_buffer + dst_offset);
  const unum first = ((unum)GROUP_ID * TURNS * GROUP + (unum)LOCAL_ID) * PACK;
  pack packs[TURNS];
  num to[TURNS];
  /* Every load comes before any store, and no branch parts them, so they are in flight together. */
  UNROLL for (int turn = 0; turn < TURNS; turn++) {
    const unum i = min(first + turn * GROUP * PACK, (unum)((WORDS - 1) / PACK * PACK));
    const place row = locate(i / ROW, 0, INNER), start = locate(i % ROW, INNER, RANK);
    to[turn] = DENSE ? i : row.to + start.to;
    if (LOADS_PACKS) {
      UNROLL for (int j = 0; j < PACK; j++) packs[turn].at[j] = (word)fill_at(fill, i + j);
      if (!row.outside && !start.outside)
        packs[turn].whole = *(GLOBAL const PACK_TYPE *)(src + (row.from + start.from));
      continue;
    }
    const place next = locate(min(i / ROW + 1, (unum)(WORDS / ROW - 1)), 0, INNER);
    UNROLL for (int j = 0; j < PACK; j++) {
      const bool crosses = ROW % PACK && j && i % ROW + j >= ROW;
      const place inner = locate(i % ROW + j - (crosses ? ROW : 0), INNER, RANK);
      const bool outside = inner.outside || (crosses ? next.outside : row.outside);
      const num from = inner.from + (crosses ? next.from : row.from);
      const word found = FILLS ? 0 : src[from];
      packs[turn].at[j] = outside ? (word)fill_at(fill, i + j) : found;
    }
  }
  UNROLL for (int turn = 0; turn < TURNS; turn++) {
    const unum i = first + turn * GROUP * PACK;
    if (i + PACK <= WORDS) *(GLOBAL PACK_TYPE *)(dst + to[turn]) = packs[turn].whole;
    UNROLL for (int j = 0; j < WORDS % PACK; j++) {
      if (i == WORDS - WORDS % PACK) dst[to[turn] + j] = packs[turn].at[j];
    }
  }
}
