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

/* Shuffles are cheap only within 16 bytes. So a wider vector holds pieces of two rows, and each of
 * its halves is transposed alone, in squares of SIDE elements. */
#if SIDE == LANES
#define PAIR(a, b, end) ((vector)(a.end, b.end))
#else
#define PAIR(a, b, end) ((vector)(a.lo.end, b.lo.end, a.hi.end, b.hi.end))
#endif

#if SIDE == 16
#define ZIP(pair) pair.s08192a3b4c5d6e7f
#elif SIDE == 8 && LANES == 16
#define ZIP(pair) pair.s041526378c9daebf
#elif SIDE == 8
#define ZIP(pair) pair.s04152637
#elif SIDE == 4 && LANES == 8
#define ZIP(pair) pair.s02134657
#elif SIDE == 4
#define ZIP(pair) pair.s0213
#else
#define ZIP(pair) pair
#endif

/* Clang merges one round's shuffles with the next's, into dearer ones, unless it is stopped. */
#if defined(__clang__) && defined(__AVX2__) && SIDE < LANES && LANES * ELEMENT <= 32
#define SETTLE(row) __asm__("" : "+x"(row))
#else
#define SETTLE(row)
#endif

#if ELEMENT == 3 /* Eight of these lie in lanes of four bytes. */
DEFINE_LOOSE(uchar16);

FUNCTION uint4 load_piece(GLOBAL const uchar *row, int x) {
  return as_uint4(x ? LOOSE(uchar16, row + 8).s45667899abccdeff
                    : LOOSE(uchar16, row).s0122345567889abb);
}

FUNCTION void store_row(GLOBAL uchar *dst, vector row) {
  const uint8 packed = (uint8)(as_uint4(as_uchar16(row.lo).s01245689acdeeeee),
                               as_uint4(as_uchar16(row.hi).s01245689acdeeeee));
  LOOSE(uchar16, dst) = as_uchar16(packed.s0124);
  LOOSE(ulong, dst + 16) = as_ulong(packed.s56);
}
#else
typedef VECTOR(LANE, SIDE) piece;
DEFINE_LOOSE(piece);

FUNCTION piece load_piece(GLOBAL const uchar *row, int x) {
  return LOOSE(piece, row + x * ELEMENT);
}

FUNCTION void store_row(GLOBAL uchar *dst, vector row) {
  LOOSE(vector, dst) = row;
}
#endif

FUNCTION vector load_row(GLOBAL const uchar *row, int x) {
#if SIDE == LANES
  return load_piece(row, x);
#else
  return (vector)(load_piece(row, x), load_piece(row + SIDE * axes[DOWN].src, x));
#endif
}

FUNCTION void move_square(GLOBAL const uchar *src, GLOBAL uchar *dst, bool followed) {
  UNROLL for (int x = 0; x < LANES; x += SIDE) {
    vector rows[SIDE], next[SIDE];
    UNROLL for (int i = 0; i < SIDE; i++) {
      rows[i] = load_row(src + i * axes[DOWN].src, x);
      SETTLE(rows[i]);
    }
    UNROLL for (int span = 1; span < SIDE; span *= 2) {
      UNROLL for (int i = 0; i < SIDE / 2; i++) {
        next[2 * i] = ZIP(PAIR(rows[i], rows[i + SIDE / 2], lo));
        next[2 * i + 1] = ZIP(PAIR(rows[i], rows[i + SIDE / 2], hi));
      }
      UNROLL for (int i = 0; i < SIDE; i++) {
        rows[i] = next[i];
        SETTLE(rows[i]);
      }
    }
    UNROLL for (int i = 0; i < SIDE; i++) store_row(dst + (x + i) * axes[ACROSS].dst, rows[i]);
  }
}
#endif

/* OpenCL's own prefetch does nothing on some CPU devices. */
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(base, offset) __builtin_prefetch((const void *)((size_t)(base) + (offset)))
#else
#define PREFETCH(base, offset)
#endif

/* Asks for the square that lies so many bytes on, unless a neighbour has asked for its lines. */
FUNCTION void prefetch_square(GLOBAL const uchar *src, GLOBAL uchar *dst, s64 src_ahead,
                              s64 dst_ahead, s64 x, s64 y) {
  const int side = LANES * ELEMENT;
  if (x * ELEMENT % 64 < side) {
    UNROLL for (int i = 0; i < LANES; i++) PREFETCH(src, src_ahead + i * axes[DOWN].src);
  }
  if (y * ELEMENT % 64 < side) {
    UNROLL for (int i = 0; i < LANES; i++) PREFETCH(dst, dst_ahead + i * axes[ACROSS].dst);
  }
}

/* A band of source rows stays in the cache while it is crossed. A ragged end overlaps the square
 * before it. */
FUNCTION void move_line(GLOBAL const uchar *src, GLOBAL uchar *dst, unum row, num begin, num end,
                        bool outside, u64 fill) {
  const axis across = axes[ACROSS], down = axes[DOWN];
  const s64 left = LINE == ACROSS ? begin : 0, right = LINE == ACROSS ? end : across.extent;
  const s64 top = LINE == DOWN ? begin : 0, bottom = LINE == DOWN ? end : down.extent;
  const place here = locate(row, 0, LINE), next = locate(row + 1, 0, LINE);
  for (s64 band = top; band < bottom; band += BAND) {
    /* After the last band comes the next row's first. */
    const bool last = band + BAND >= bottom && ROWS > 1 && PIECES == 1;
    const s64 src_ahead = last ? next.from - here.from + (top - band) * down.src : BAND * down.src;
    const s64 dst_ahead = last ? next.to - here.to + (top - band) * ELEMENT : BAND * ELEMENT + 63;
    for (s64 i = left; i < right; i += LANES) {
      for (s64 j = band; j < min(band + BAND, bottom); j += LANES) {
        const s64 x = LANES > 1 ? min(i, right - LANES) : i;
        const s64 y = LANES > 1 ? min(j, bottom - LANES) : j;
        GLOBAL const uchar *from = src + x * ELEMENT + y * down.src;
        GLOBAL uchar *to = dst + x * across.dst + y * ELEMENT;
        if (AHEAD) prefetch_square(from, to, src_ahead, dst_ahead, i - left, j - top);
        move_square(from, to, y < bottom - 1);
      }
    }
  }
}
