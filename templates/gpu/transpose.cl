/* Transposes axis LINE with the one after it, in squares of LANES elements. Axis ACROSS is dense
 * in the source and axis DOWN in the destination. Strides count bytes. */
#if LANES == 1
/* Where another follows it on both sides, an element of an odd size moves as one larger piece. */
FUNCTION void move_square(GLOBAL const uchar *src, GLOBAL uchar *dst, bool followed) {
  const int piece = ELEMENT > 32 ? 64 : ELEMENT > 16 ? 32 : ELEMENT > 8 ? 16 : ELEMENT > 4 ? 8 : 4;
  const bool spills = ELEMENT > 2 && axes[DOWN].src >= ELEMENT && followed;
  if (spills)
    put_bytes(src, dst, piece, false, 0);
  else
    put_bytes(src, dst, ELEMENT, false, 0);
}
#else
typedef VECTOR(LANE, LANES) vector;
DEFINE_LOOSE(vector);

#if LANES == 16
#define ZIP(a, b) ((vector)(a, b)).s08192a3b4c5d6e7f
#elif LANES == 8
#define ZIP(a, b) ((vector)(a, b)).s04152637
#else
#define ZIP(a, b) ((vector)(a, b)).s0213
#endif

FUNCTION vector load_row(GLOBAL const uchar *src) {
#if ELEMENT == 3
  const uint4 dense = (uint4)(as_uint2(LOOSE(ulong, src)), LOOSE(uint, src + 8), 0);
  return as_uint4(as_uchar16(dense).s0122345567889abb);
#else
  return LOOSE(vector, src);
#endif
}

FUNCTION void store_row(GLOBAL uchar *dst, vector row) {
#if ELEMENT == 3
  const uint4 dense = as_uint4(as_uchar16(row).s01245689acdeeeee);
  LOOSE(ulong, dst) = as_ulong(dense.lo);
  LOOSE(uint, dst + 8) = dense.s2;
#else
  LOOSE(vector, dst) = row;
#endif
}

FUNCTION void move_square(GLOBAL const uchar *src, GLOBAL uchar *dst, bool followed) {
  vector rows[LANES], next[LANES];
  UNROLL for (int i = 0; i < LANES; i++) rows[i] = load_row(src + i * axes[DOWN].src);
  UNROLL for (int span = 1; span < LANES; span *= 2) {
    UNROLL for (int i = 0; i < LANES / 2; i++) {
      next[2 * i] = ZIP(rows[i].lo, rows[i + LANES / 2].lo);
      next[2 * i + 1] = ZIP(rows[i].hi, rows[i + LANES / 2].hi);
    }
    UNROLL for (int i = 0; i < LANES; i++) rows[i] = next[i];
  }
  UNROLL for (int i = 0; i < LANES; i++) store_row(dst + i * axes[ACROSS].dst, rows[i]);
}
#endif

/* A band of source rows stays in the cache while it is crossed. A ragged end overlaps the square
 * before it. */
FUNCTION void move_line(GLOBAL const uchar *src, GLOBAL uchar *dst, num begin, num end,
                        bool outside, u64 fill) {
  const axis across = axes[ACROSS], down = axes[DOWN];
  const s64 left = LINE == ACROSS ? begin : 0, right = LINE == ACROSS ? end : across.extent;
  const s64 top = LINE == DOWN ? begin : 0, bottom = LINE == DOWN ? end : down.extent;
  for (s64 band = top; band < bottom; band += BAND) {
    for (s64 i = left; i < right; i += LANES) {
      for (s64 j = band; j < min(band + BAND, bottom); j += LANES) {
        const s64 x = LANES > 1 ? min(i, right - LANES) : i;
        const s64 y = LANES > 1 ? min(j, bottom - LANES) : j;
        move_square(src + x * ELEMENT + y * down.src, dst + x * across.dst + y * ELEMENT,
                    y < bottom - 1);
      }
    }
  }
}
