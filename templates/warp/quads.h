/* A float pixel of three or four channels fills 16 bytes of a vector, so it goes whole, and needs no
 * shuffle on the way in. */

/* `weights` has a cubic's four, a tile's width apart, or a linear filter's second. */
INLINE floats filter_quads(int taps, const floats *each, const float *weights, int n) {
  if (taps == 2) return between(each[0], each[1], each_quartet(weights, n));
  floats sum = {0};
  EACH(k, 4) accumulate(4, k, &sum, each[k], each_quartet(weights + k * WEFT_TILE_WIDTH, n));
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

/* With three channels, it writes into the next pixel. */
INLINE void put_quads(weft_cell cell, int channels, uint8_t *dst, floats pixels) {
  uint8_t *to[QUARTETS];
  EACH(q, QUARTETS) to[q] = dst + 12 * q;
  if (channels == 4) put_pixels((weft_dtype)cell, 1, dst, &pixels);
  else if (cell == WEFT_CELL_F32) store_windows(to, 0, (words)pixels);
  else store_threes_of_halves(dst, pixels);
}

/* A tap needs care if it lies in the constant border, or would read past the source. */
typedef struct stand_ins {
  uint8_t last[QUARTETS][16]; /* copies of pixels that end the source */
  int32_t safe;     /* the highest offset at which four channels can be read */
} stand_ins;

INLINE floats filter_folded_quads(weft_cell cell, int pixel, int taps, bool careful, const weft_read *read, stand_ins *spare, const weft_taps *x, const weft_taps *y,
                              int64_t at, int r, const float *across, int n) {
  floats each[4];
  EACH(k, taps) {
    const uint8_t *from[QUARTETS];
    EACH(q, QUARTETS) {
      const int64_t i = at + n + q, offset = (int64_t)x->offsets[k][i] + y->offsets[r][i];
      from[q] = read->base + offset;
      if (careful && pixel == 3 * cell_bytes(cell) && offset > spare->safe) from[q] = memcpy(spare->last[q], from[q], (size_t)pixel);
      if (careful && (x->outside[i] >> k | y->outside[i] >> r) & 1) from[q] = read->value;
    }
    each[k] = join_quartets(cell, from);
  }
  return filter_quads(taps, each, across, n);
}

/* An eight holds two taps that lie side by side. Rows are summed first, so that there is less to shuffle. */
INLINE floats filter_aimed_quads(weft_cell cell, int channels, int taps, const weft_read *read, const int32_t *offsets, const float *across, const float *down, int n) {
  floats columns[4];
  EACH(pair, taps / 2) {
    floats rows[4][2], *const both = columns + 2 * pair;
    EACH(r, taps) load_eights(cell, read->base + (int64_t)r * read->row + 2 * pair * channels * cell_bytes(cell), offsets + n, rows[r]);
    EACH(k, 2) {
      if (taps == 2) both[k] = between(rows[0][k], rows[1][k], each_eight(down, n, k));
      EACH(r, 4) if (taps == 4) accumulate(4, r, both + k, rows[r][k], each_eight(down + r * WEFT_TILE_WIDTH, n, k));
    }
    halve_eights(both);
    if (channels == 3) both[1] = slide_windows(both[0], both[1]);
  }
  return filter_quads(taps, columns, across, n);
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

/* Filters and stores a tile of any width, four pixels at a time. */
INLINE void quads(weft_cell cell, int channels, int taps, bool aimed, const weft_read *given, const weft_taps *x, const weft_taps *y,
                  const weft_write *write, int width, int rows) {
  const weft_read read = *given;
  const floats scale = spread(*write->scale), bias = spread(*write->bias);
  const float value = *write->value;
  const bool covers = aimed && taps < 4 && x->covers;
  const int pixel = channels * cell_bytes(cell), pitch = (width + WEFT_GRAIN - 1) & -WEFT_GRAIN;
  stand_ins spare = {.safe = read.last + (4 - 4 * cell_bytes(cell))};
  _Alignas(64) float saved[2][4 * WEFT_TILE_WIDTH];
  _Alignas(64) int32_t marks[WEFT_TILE_WIDTH];
  for (int64_t j = 0, first = 0; j < rows; j++, first += pitch) {
    const float *across = quad_weights(taps, x->part + first, width, saved[0]), *down = quad_weights(taps, y->part + first, width, saved[1]);
    uint8_t *const row = write->base + j * write->row, ending[4 * 16];
    if (!aimed) mark_careful(taps, spare.safe, x, y, first, width, marks);
    for (int64_t i = 0; i < width; i += 4) {
      const int64_t at = first + i;
      const bool careful = !aimed && weft_load64(marks + i) | weft_load64(marks + i + 2);
      uint8_t *dst = i + 4 + (channels == 3) > width ? ending : row + i * pixel;
      EACH(n, 2) if (aimed) WEFT_PREFETCH(read.base, read.ahead + offset_at(x->offsets[0] + at, 2 * n));
      WEFT_UNROLL(2)
      for (int n = 0; n < 4; n += QUARTETS) {
        floats sums[4];
        if (careful) for (int r = 0; r < taps; r++) sums[r] = filter_folded_quads(cell, pixel, taps, true, &read, &spare, x, y, at, r, across + i, n);
        else if (!aimed) EACH(r, taps) sums[r] = filter_folded_quads(cell, pixel, taps, false, &read, &spare, x, y, at, r, across + i, n);
        floats sample = aimed ? filter_aimed_quads(cell, channels, taps, &read, x->offsets[0] + at, across + i, down + i, n) : filter_quads(taps, sums, down + i, n);
        if (covers) sample = uncover_vector(sample, each_quartet(y->offsets[0] + at, n), value);
        put_quads(cell, channels, dst + n * pixel, madd(sample, scale, bias));
      }
      if (dst != ending) continue;
      if (i + 4 <= width) memcpy(row + i * pixel, ending, (size_t)(4 * pixel));
      else EACH(n, 3) if (i + n < width) memcpy(row + (i + n) * pixel, ending + n * pixel, (size_t)pixel);
    }
  }
}
