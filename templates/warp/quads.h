/* A float pixel of three or four channels fills 16 bytes of a vector, so it goes whole, and needs no
 * shuffle on the way in. */

/* Spreads four numbers, from the `n`th, over the pixels of a vector. */
INLINE floats each_pixel(const void *four, int n) {
  const words pixel = (words)(CONVERT(load_floats(ramp), ints) >> 2) + (uint32_t)n;
  return (floats)within_windows(repeat_window(four), pixel * 0x04040404 + 0x03020100);
}

/* `weights` has a cubic's four, a tile's width apart, or a linear filter's second. */
INLINE floats filter_quads(int taps, const floats *each, const float *weights, int n) {
  if (taps == 1) return each[0];
  const floats first = each_pixel(weights, n);
  if (taps == 2) return madd(each[1], first, madd(-each[0], first, each[0]));
  floats sum = each[0] * first;
  EACH(k, 3) sum = madd(each[k + 1], each_pixel(weights + (k + 1) * WEFT_TILE_WIDTH, n), sum);
  return sum;
}

/* Cubic weights are worked out for a row of pixels at once. */
INLINE const float *quad_weights(int taps, const float *part, int count, float *saved) {
  for (int i = 0; taps == 4 && i < count; i += LANES) {
    floats weights[4];
    weigh(taps, load_floats(part + i), weights);
    EACH(k, 4) SAVE(saved + k * WEFT_TILE_WIDTH + i, weights[k]);
  }
  return taps == 4 ? saved : part;
}

/* With three channels, it writes a quarter of a vector too much. */
INLINE void put_quads(weft_cell cell, int channels, uint8_t *dst, floats pixels) {
  if (channels == 3) pixels = drop_fourths(pixels);
  put_pixels((weft_dtype)cell, 1, dst, &pixels);
}

/* How a pixel finds its taps: side by side, each by itself, or with care, since some lie in the
 * constant border or would read past the source. */
typedef enum reach { AIMED, FOLDED, CAREFUL } reach;

/* What a careful tap reads in place of the source. */
typedef struct stand_ins {
  uint32_t value[4];
  uint8_t last[QUARTETS][16]; /* copies of pixels that end the source */
  int32_t safe;     /* the highest offset at which four channels can be read */
} stand_ins;

INLINE floats filter_quad_row(weft_cell cell, int pixel, int taps, reach how, const weft_read *read, stand_ins *spare, const weft_taps *x, const weft_taps *y,
                              int64_t at, int r, const float *across, int n) {
  floats each[4];
  if (how == AIMED && pixel == 16 && taps > 1) {
    words found[4];
    EACH(k, taps / 2) load_neighbours(read->base + (int64_t)r * read->row + 32 * k, x->offsets[0] + at + n, found + 2 * k);
    EACH(k, taps) each[k] = (floats)found[k];
    return filter_quads(taps, each, across, n);
  }
  EACH(k, taps) {
    const uint8_t *from[QUARTETS];
    EACH(q, QUARTETS) {
      const int64_t i = at + n + q, offset = how == AIMED ? x->offsets[0][i] : (int64_t)x->offsets[k][i] + y->offsets[r][i];
      from[q] = read->base + (how == AIMED ? (int64_t)r * read->row + k * pixel : 0) + offset;
      if (how == CAREFUL && pixel == 3 * cell_bytes(cell) && offset > spare->safe) from[q] = memcpy(spare->last[q], from[q], (size_t)pixel);
      if (how == CAREFUL && (x->outside[i] >> k | y->outside[i] >> r) & 1) from[q] = (const uint8_t *)spare->value;
    }
    each[k] = cell == WEFT_CELL_F16 ? join_halves(from) : (floats)join_windows(from);
  }
  return filter_quads(taps, each, across, n);
}

/* Says of each pixel whether it needs care. */
INLINE void mark_careful(int taps, int32_t safe, const weft_taps *x, const weft_taps *y, int64_t first, int count, int32_t *marks) {
  for (int64_t i = 0; i < count; i += LANES) {
    ints column = load_ints(x->offsets[0] + first + i), row = load_ints(y->offsets[0] + first + i);
    EACH(k, taps) column = most_int(column, load_ints(x->offsets[k] + first + i)), row = most_int(row, load_ints(y->offsets[k] + first + i));
    const ints careful = (column + row > safe) | load_ints(x->outside + first + i) | load_ints(y->outside + first + i);
    SAVE(marks + i, careful);
  }
}

/* Samples and stores a tile of any width, four pixels at a time. */
INLINE void quads(weft_cell cell, int channels, int taps, bool aimed, const weft_read *given, const weft_taps *x, const weft_taps *y,
                  const weft_write *write, int width, int rows) {
  const weft_read read = *given;
  const floats scale = spread(*write->scale), bias = spread(*write->bias);
  const float value = *write->value;
  const bool covers = aimed && taps < 4 && x->covers;
  const int pixel = channels * cell_bytes(cell), pitch = (width + WEFT_GRAIN - 1) & -WEFT_GRAIN;
  stand_ins spare = {{read.value, read.value, read.value, read.value}, .safe = read.last + (4 - 4 * cell_bytes(cell))};
  _Alignas(64) float saved[2][4 * WEFT_TILE_WIDTH];
  _Alignas(64) int32_t marks[WEFT_TILE_WIDTH];
  for (int64_t j = 0, first = 0; j < rows; j++, first += pitch) {
    const float *across = quad_weights(taps, x->part + first, width, saved[0]), *down = quad_weights(taps, y->part + first, width, saved[1]);
    uint8_t *const row = write->base + j * write->row, ending[4 * 16];
    if (!aimed) mark_careful(taps, spare.safe, x, y, first, width, marks);
    for (int64_t i = 0; i < width; i += 4) {
      const int64_t at = first + i;
      const bool careful = !aimed && weft_load64(marks + i) | weft_load64(marks + i + 2);
      uint8_t *dst = i + 4 + (channels == 3) * 2 > width ? ending : row + i * pixel;
      EACH(n, 2) if (aimed) WEFT_PREFETCH(read.base, (int64_t)read.ahead + x->offsets[0][at + 2 * n]);
      WEFT_PREFETCH(row, (i + WRITE_AHEAD) * pixel);
      WEFT_UNROLL(2)
      for (int n = 0; n < 4; n += QUARTETS) {
        floats sums[4];
        if (careful) for (int r = 0; r < taps; r++) sums[r] = filter_quad_row(cell, pixel, taps, CAREFUL, &read, &spare, x, y, at, r, across + i, n);
        else EACH(r, taps) sums[r] = filter_quad_row(cell, pixel, taps, aimed ? AIMED : FOLDED, &read, &spare, x, y, at, r, across + i, n);
        floats sample = filter_quads(taps, sums, down + i, n);
        if (covers) sample = uncover_vector(sample, each_pixel(y->offsets[0] + at, n), value);
        put_quads(cell, channels, dst + n * pixel, madd(sample, scale, bias));
      }
      if (dst != ending) continue;
      if (i + 4 <= width) memcpy(row + i * pixel, ending, (size_t)(4 * pixel));
      else EACH(n, 3) if (i + n < width) memcpy(row + (i + n) * pixel, ending + n * pixel, (size_t)pixel);
    }
  }
}
