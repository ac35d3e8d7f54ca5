INLINE int cell_bytes(weft_cell cell) { return 4 >> cell; }

INLINE void weigh(int taps, floats part, floats *weights) {
  const floats rest = 1.0F - part;
  weights[0] = taps == 1 ? spread(1) : taps == 2 ? rest : WEFT_CUBIC_FAR(part);
  weights[1] = taps == 2 ? part : WEFT_CUBIC_NEAR(part);
  weights[2] = WEFT_CUBIC_NEAR(rest);
  weights[3] = WEFT_CUBIC_FAR(rest);
}

/* Element `i` of a run of words. */
INLINE floats element(weft_cell cell, const words *run, int i) {
  const int byte = i * cell_bytes(cell);
  const words word = run[byte / 4] >> 8 * (byte % 4);
  if (cell == WEFT_CELL_BYTE) return CONVERT((ints)(word & 0xff), floats);
  return cell == WEFT_CELL_F16 ? from_half(word) : load_floats(&word);
}

/* Bytes `i` and `j` of a run, one in each half of a word. */
INLINE words byte_pair(const words *run, int i, int j) {
  const words low = run[i / 4] >> 8 * (i % 4), high = run[j / 4];
  return (low & 0xff) | ((j % 4 == 3 ? high >> 8 : high << 8 * (2 - j % 4)) & 0xff0000);
}

INLINE void accumulate(int taps, int k, floats *sum, floats sample, floats weight) {
  *sum = taps == 1 ? sample : k == 0 ? sample * weight : madd(sample, weight, *sum);
}

/* Filters `rows` rows of taps that lie side by side: `taps` of them, or 1 to leave the column
 * direction to a later blend. Two bytes are weighed by one integer multiply. */
INLINE void filter_packed(weft_cell cell, int channels, int taps, int rows, bool near, const weft_read *read,
                          const int32_t *offsets, floats x_part, floats y_part, floats *out) {
  const int length = (taps * channels * cell_bytes(cell) + 3) / 4;
  const bool paired = cell == WEFT_CELL_BYTE && taps == 2;
  const float unit = 1 << WEFT_PAIR_BITS;
  floats across[4], down[4];
  weigh(taps, x_part, across);
  weigh(rows, y_part, down);
  const words right = (words)nearest(x_part * unit), pair = right << 16 | ((1 << WEFT_PAIR_BITS) - right);
  EACH(r, rows) {
    const uint8_t *base = read->base + (int64_t)r * read->row;
    words run[16];
    EACH(i, length) {
      if (!near) RELOAD(offsets);
      if (near) run[i] = gather_near(base + 4 * i, offsets);
      else if (i % 2 == 0 && i + 1 < length) gather_two(base + 4 * i, offsets, run + i);
      else if (i % 2 == 0) run[i] = gather(base + 4 * i, offsets);
      if (cell == WEFT_CELL_BYTE) run[i] ^= read->flip;
    }
    EACH(c, channels) {
      floats sum = {0};
      if (paired) sum = CONVERT(dot_pairs(byte_pair(run, c, c + channels), pair), floats);
      EACH(k, taps) if (!paired) accumulate(taps, k, &sum, element(cell, run, k * channels + c), across[k]);
      accumulate(paired ? 2 : rows, r, &out[c], sum, paired ? down[r] * (1 / unit) : down[r]);
    }
  }
}

INLINE void sample_packed(weft_cell cell, int channels, int taps, int rows, bool near, const weft_read *given,
                          const weft_taps *x, const weft_taps *y, int from, int to, weft_samples *out) {
  const weft_read read = *given;
  for (int at = from; at < to; at += LANES) {
    const floats x_part = taps > 1 ? load_floats(x->part + at) : spread(0);
    floats samples[WEFT_SLOTS];
    filter_packed(cell, channels, taps, rows, near, &read, x->offsets[0] + at, x_part, rows > 1 ? load_floats(y->part + at) : x_part, samples);
    EACH(c, channels) SAVE(out[c] + at, samples[c]);
  }
}

/* A word at any offset in the plane. One that would run off the end is read early and shifted. */
INLINE words gather_safely(weft_cell cell, const weft_read *read, ints offset) {
  const ints early = cell == WEFT_CELL_F32 ? offset : least_int(offset, spread_int(read->last));
  int32_t stored[LANES];
  const int32_t *at = stored;
  SAVE(stored, early);
  RELOAD(at);
  return gather(read->base, at) >> (words)((offset - early) * 8);
}

/* Reads each tap by itself, for the channels in one word. With no `rows` it ignores `y`. */
INLINE void sample_folded(weft_cell cell, int taps, int rows, const weft_read *given, const weft_taps *x,
                          const weft_taps *y, int from, int to, weft_samples *out) {
  const weft_read read = *given;
  const int per_word = 4 / cell_bytes(cell);
  for (int at = from; at < to; at += LANES) {
    floats across[4], down[4], sums[WEFT_SLOTS] = {0};
    weigh(taps, load_floats(x->part + at), across);
    weigh(rows ? rows : 1, rows ? load_floats(y->part + at) : spread(0), down);
    for (int r = 0; r < (rows ? rows : 1); r++) {
      const ints row = rows ? load_ints(y->offsets[r] + at) : spread_int(0);
      const ints row_outside = rows ? load_ints(y->outside + at) >> r : spread_int(0);
      EACH(k, taps) {
        const ints outside = MASK(((row_outside | load_ints(x->outside + at) >> k) & 1) != 0);
        const words found = gather_safely(cell, &read, row + load_ints(x->offsets[k] + at));
        const words word = (words)choose(outside, spread_int((int32_t)read.value), (ints)found) ^ read.flip;
        EACH(c, per_word) {
          if (c < read.channels) accumulate(taps, 1, &sums[c], element(cell, &word, c), across[k] * down[r]);
        }
      }
    }
    EACH(c, per_word) if (c < read.channels) SAVE(out[c] + at, sums[c]);
  }
}

INLINE void blend(int taps, const float *const *rows, const float *weights, int count, float *out) {
  const float *from[4];
  floats down[4];
  EACH(r, taps) from[r] = rows[r], down[r] = spread(weights[r]);
  for (int at = 0; at < count; at += LANES) {
    floats sum = {0};
    EACH(r, taps) accumulate(taps, r, &sum, load_floats(from[r] + at), down[r]);
    SAVE(out + at, sum);
  }
}

INLINE void colour(weft_samples *samples, int count, const float *colours, const float *value) {
  floats k[8];
  EACH(i, 8) k[i] = spread(colours[i]);
  for (int at = 0; at < count; at += LANES) {
    const floats luma = madd(load_floats(samples[0] + at), k[0], k[1]);
    const floats u = load_floats(samples[1] + at) - 128.0F, v = load_floats(samples[2] + at) - 128.0F;
    EACH(c, 3) {
      floats level = least(most(madd(u, k[2 + 2 * c], madd(v, k[3 + 2 * c], luma)), spread(0)), spread(255));
      if (value) level = madd(level - value[c], load_floats(samples[3] + at) * (1.0F / 255), spread(value[c]));
      SAVE(samples[c] + at, level);
    }
  }
}
