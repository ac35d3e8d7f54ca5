/* A warp's images: their strides, and how their cells are loaded and stored. */
enum { F32, F16, S8, U8 };

/* Strides are in bytes. */
typedef struct {
  s64 offset, image, row, pixel, channel;
} batch;

/* With DENSE, pixels lie side by side and cells are aligned. */
#if DENSE && LANES == 1
#define PLACEMENT
#else
#define PLACEMENT __attribute__((packed))
#endif
#define DEFINE_CELL(name, type)                                                                    \
  typedef struct PLACEMENT {                                                                       \
    type value;                                                                                    \
  } name
DEFINE_CELL(src_cell, SRC_CELL);
DEFINE_CELL(src_word, SRC_WORD);
DEFINE_CELL(dst_cell, DST_CELL);
DEFINE_CELL(dst_cells, LANES_OF(DST_CELL));
#define CONVERT_TO(type, x) CONVERT(type, x)

typedef union {
  position all;
  int at[LANES];
} by_lane;

/* Loads a cell for each lane, or with `whole` a word that holds all of a pixel's channels. */
FUNCTION bits gather(GLOBAL const uchar *plane, position offsets, bool whole) {
  by_lane from = {offsets}, got;
  UNROLL for (int i = 0; i < LANES; i++) {
    got.at[i] = whole ? ((GLOBAL const src_word *)(plane + from.at[i]))->value
                      : ((GLOBAL const src_cell *)(plane + from.at[i]))->value;
  }
  return CONVERT(uint, got.all);
}

FUNCTION real decode(bits cell) {
  if (SRC_TYPE == F32) return AS(float, cell);
  if (SRC_TYPE == F16) return FROM_HALF(cell);
  return CONVERT(float, SRC_TYPE == U8 ? CONVERT(int, cell & 255) : CONVERT(int, cell << 24) >> 24);
}

FUNCTION real limit(real x, float low, float high) {
  const real above = x > low ? x : low;
  return above < high ? above : high;
}

FUNCTION bits encode(real x) {
  if (DST_TYPE == F32) return AS(uint, x);
  if (DST_TYPE == F16) return TO_HALF(x);
  const int low = DST_TYPE == S8 ? -128 : 0;
  const real level = limit(x == x ? x : 0.0f, low, low + 255);
  return CONVERT(uint, CONVERT(int, level + (0.5f - low)) + low) & 255;
}

/* Stores a cell for each lane that is `wanted`, `step` bytes apart. */
FUNCTION void scatter(GLOBAL uchar *dst, s64 step, bits cells, position wanted) {
  const by_lane cell = {CONVERT(int, cells)}, stores = {wanted};
  if (!ALL(wanted)) {
    for (int i = 0; i < LANES; i++) {
      if (stores.at[i]) ((GLOBAL dst_cell *)(dst + i * step))->value = cell.at[i];
    }
  } else if (step == sizeof(dst_cell)) {
    ((GLOBAL dst_cells *)dst)->value = CONVERT_TO(DST_CELL, cells);
  } else {
    UNROLL for (int i = 0; i < LANES; i++)
      ((GLOBAL dst_cell *)(dst + i * step))->value = cell.at[i];
  }
}
