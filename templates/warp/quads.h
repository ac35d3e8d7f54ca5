/* A float pixel of three or four channels fills a small vector, so it goes whole, and needs no
 * shuffle on the way in or out. Portable C has no such vector. */

INLINE quad load_quad(weft_cell cell, int channels, const uint8_t *from) {
  if (cell == WEFT_CELL_F16) return quad_from_halves(channels == 4 ? weft_load64(from) : weft_load32(from) | (uint64_t)weft_load16(from + 4) << 32);
  float pixel[4];
  EACH(c, channels) memcpy(pixel + c, from + 4 * c, 4);
  quad whole;
  if (channels == 4) memcpy(&whole, from, sizeof whole);
  return channels == 4 ? whole : (quad){pixel[0], pixel[1], pixel[2], 0};
}

INLINE void store_quad(weft_cell cell, int channels, uint8_t *dst, quad pixel) {
  const uint64_t halves = quad_to_halves(pixel);
  memcpy(dst, cell == WEFT_CELL_F16 ? (const void *)&halves : &pixel, (size_t)(channels * cell_bytes(cell)));
}

/* How a pixel finds its taps: side by side, each by itself, or also in the constant border. */
typedef enum reach { AIMED, FOLDED, BORDERED } reach;

enum { QUAD_RUN = WEFT_TILE_WIDTH };

/* Cubic weights are worked out for a run of pixels at once. A linear filter needs only `part`. */
INLINE const float *quad_weights(int taps, const float *part, int count, float *saved) {
  for (int i = 0; taps == 4 && i < count; i += LANES) {
    floats weights[4];
    weigh(taps, load_floats(part + i), weights);
    EACH(k, 4) SAVE(saved + k * QUAD_RUN + i, weights[k]);
  }
  return taps == 4 ? saved : part;
}

INLINE quad filter_quads(int taps, const quad *each, const float *weights) {
  if (taps == 1) return each[0];
  const quad first = *weights - (quad){0};
  if (taps == 2) return quad_madd(each[1], first, quad_madd(-each[0], first, each[0]));
  quad sum = each[0] * first;
  EACH(k, 3) sum = quad_madd(each[k + 1], weights[(k + 1) * QUAD_RUN] - (quad){0}, sum);
  return sum;
}

/* With no `rows` it ignores `y`. */
INLINE quad sample_quad(weft_cell cell, int channels, int taps, int rows, reach how, const weft_read *read, const weft_taps *x,
                        const weft_taps *y, int64_t at, const float *across, const float *down) {
  const uint32_t value[] = {read->value, read->value, read->value, read->value};
  quad sums[4], each[4];
  EACH(r, rows + !rows) {
    const uint8_t *row = read->base + (how == AIMED ? (int64_t)r * read->row + x->offsets[0][at] : rows ? y->offsets[r][at] : 0);
    EACH(k, taps) {
      const uint8_t *from = row + (how == AIMED ? k * channels * cell_bytes(cell) : x->offsets[k][at]);
      if (how == BORDERED && (x->outside[at] >> k | (rows ? y->outside[at] >> r : 0)) & 1) from = (const uint8_t *)value;
      each[k] = load_quad(cell, how == AIMED ? 4 : channels, from);
    }
    sums[r] = filter_quads(taps, each, across);
  }
  return filter_quads(rows + !rows, sums, down);
}

INLINE uint64_t any_outside(const weft_taps *t, int64_t at) { return weft_load64(t->outside + at) | weft_load64(t->outside + at + 2); }

/* Samples up to QUAD_RUN pixels from index `first`, four at a time, and stores them side by side. */
INLINE void run_quads(weft_cell cell, int channels, int taps, int rows, reach how, weft_cell out, const weft_read *read, const weft_taps *x,
                      const weft_taps *y, int64_t first, int count, quad scale, quad bias, uint8_t *dst) {
  _Alignas(64) float saved[2][4 * QUAD_RUN];
  const float *across = quad_weights(taps, x->part + first, count, saved[0]), *down = rows ? quad_weights(taps, y->part + first, count, saved[1]) : across;
#define ONE_QUAD(how, i) \
  const quad pixel = sample_quad(cell, channels, taps, rows, how, read, x, y, first + (i), across + (i), down + (i)); \
  store_quad(out, channels, dst + (i) * channels * cell_bytes(out), rows ? quad_madd(pixel, scale, bias) : pixel)
  for (int64_t i = 0; i < count; i += 4) {
    WEFT_PREFETCH(read->base, (int64_t)read->ahead + x->offsets[0][first + i] + (rows && how != AIMED ? y->offsets[0][first + i] : 0));
    if (how != AIMED && any_outside(x, first + i) | (rows ? any_outside(y, first + i) : 0)) {
      for (int64_t n = i; n < i + 4; n++) { ONE_QUAD(BORDERED, n); }
    } else if (rows == 4) {
      for (int64_t n = i; n < i + 4; n++) { ONE_QUAD(how, n); }
    } else {
      EACH(n, 4) { ONE_QUAD(how, i + n); }
    }
  }
}

INLINE void quads(weft_cell cell, int channels, int taps, bool aimed, const weft_read *given, const weft_taps *x, const weft_taps *y,
                  const weft_write *write, int width, int rows) {
  const weft_read read = *given;
  for (int j = 0; j < rows; j++) {
    run_quads(cell, channels, taps, taps, aimed ? AIMED : FOLDED, cell, &read, x, y, j * width, width, *write->scale - (quad){0}, *write->bias - (quad){0}, write->base + j * write->row);
  }
}
