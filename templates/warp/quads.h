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

INLINE quad sample_quad(weft_cell cell, int channels, int taps, reach how, const weft_read *read, const weft_taps *x,
                        const weft_taps *y, int64_t at, const float *across, const float *down) {
  const uint32_t value[] = {read->value, read->value, read->value, read->value};
  quad sums[4], each[4];
  EACH(r, taps) {
    const uint8_t *row = read->base + (how == AIMED ? (int64_t)r * read->row + x->offsets[0][at] : y->offsets[r][at]);
    EACH(k, taps) {
      const uint8_t *from = row + (how == AIMED ? k * channels * cell_bytes(cell) : x->offsets[k][at]);
      if (how == BORDERED && (x->outside[at] >> k | y->outside[at] >> r) & 1) from = (const uint8_t *)value;
      each[k] = load_quad(cell, how == AIMED ? 4 : channels, from);
    }
    sums[r] = filter_quads(taps, each, across);
  }
  return filter_quads(taps, sums, down);
}

/* Whether any of four words from `at` differs from `word`. */
INLINE bool any_but(const int32_t *at, uint32_t word) { return (weft_load64(at) ^ word * 0x100000001U) | (weft_load64(at + 2) ^ word * 0x100000001U); }

INLINE quad uncover_quad(quad pixel, const int32_t *at, float value) {
  float covered;
  memcpy(&covered, at, sizeof covered);
  return (covered == 0 ? (quad){0} : pixel * covered) + (1 - covered) * value;
}

/* Samples four pixels at a time, and stores them side by side. */
INLINE void quads(weft_cell cell, int channels, int taps, bool aimed, const weft_read *given, const weft_taps *x, const weft_taps *y,
                  const weft_write *write, int width, int rows) {
  const weft_read read = *given;
  const reach how = aimed ? AIMED : FOLDED;
  const quad scale = *write->scale - (quad){0}, bias = *write->bias - (quad){0};
  const bool covers = aimed && taps < 4 && x->covers;
  const int pitch = (width + WEFT_GRAIN - 1) & -WEFT_GRAIN;
  _Alignas(64) float saved[2][4 * QUAD_RUN];
  for (int64_t j = 0, first = 0; j < rows; j++, first += pitch) {
    const float *across = quad_weights(taps, x->part + first, width, saved[0]), *down = quad_weights(taps, y->part + first, width, saved[1]);
    uint8_t *const dst = write->base + j * write->row;
#define SAMPLE(how, i) sample_quad(cell, channels, taps, how, &read, x, y, first + (i), across + (i), down + (i))
#define STORE(i, pixel) store_quad(cell, channels, dst + (i) * channels * cell_bytes(cell), quad_madd(pixel, scale, bias))
    for (int64_t i = 0; i < width; i += 4) {
      const int64_t at = first + i, end = weft_min(i + 4, width);
      WEFT_PREFETCH(read.base, (int64_t)read.ahead + x->offsets[0][at] + (aimed ? 0 : y->offsets[0][at]));
      if (!aimed && any_but(x->outside + at, 0) | any_but(y->outside + at, 0)) {
        for (int64_t n = i; n < end; n++) STORE(n, SAMPLE(BORDERED, n));
      } else if (covers && any_but(y->offsets[0] + at, 0x3f800000)) { /* which is 1.0F */
        for (int64_t n = i; n < end; n++) STORE(n, uncover_quad(SAMPLE(how, n), y->offsets[0] + first + n, *write->value));
      } else if (taps == 4 || end < i + 4) {
        for (int64_t n = i; n < end; n++) STORE(n, SAMPLE(how, n));
      } else {
        EACH(n, 4) STORE(i + n, SAMPLE(how, i + n));
      }
    }
  }
}
