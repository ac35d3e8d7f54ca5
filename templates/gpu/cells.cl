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
  /* A GPU converts integers slowly. At 2^23, a float's low bits count whole numbers. */
  const uint zero = SRC_TYPE == S8 ? 0x4b000080 : 0x4b000000;
  return AS(float, (cell & 255) ^ zero) - as_float(zero);
}

FUNCTION real limit(real x, float low, float high) {
  return fmin(fmax(x, low), high);
}

FUNCTION bits encode(real x) {
  if (DST_TYPE == F32) return AS(uint, x);
  if (DST_TYPE == F16) return TO_HALF(x);
  const int low = DST_TYPE == S8 ? -128 : 0;
  const real level = limit(DST_TYPE == U8 ? x : x == x ? x : 0.0f, low, low + 255);
  return AS(uint, level + 0x1.8p23f) & 255; /* the sum rounds to a whole number */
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
