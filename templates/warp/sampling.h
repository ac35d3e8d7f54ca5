INLINE int cell_bytes(weft_cell cell) { return 4 >> cell; }

INLINE void weigh(int taps, floats part, floats *weights) {
  const floats rest = 1.0F - part, both = part * rest;
  weights[0] = taps == 1 ? spread(1) : taps == 2 ? rest : WEFT_CUBIC_FAR(both, rest);
  weights[1] = taps == 2 ? part : WEFT_CUBIC_NEAR(both, rest);
  weights[2] = WEFT_CUBIC_NEAR(both, part);
  weights[3] = WEFT_CUBIC_FAR(both, part);
}

/* Element `i` of a run of words. */
INLINE floats element(weft_cell cell, const words *run, int i) {
  const int byte = i * cell_bytes(cell);
  const words word = run[byte / 4] >> 8 * (byte % 4);
  if (cell == WEFT_CELL_BYTE) return CONVERT((ints)(word & 0xff), floats);
  return cell == WEFT_CELL_F16 ? from_half(run[byte / 4], i % 2) : load_floats(&word);
}

/* Bytes `i` and `j` of a run, one in each half of a word. */
INLINE words byte_pair(const words *run, int i, int j) {
  if (i / 4 == j / 4) return within_words(run[i / 4], 0x80008000U | (unsigned)(j % 4 << 16 | i % 4));
  return within_words(run[i / 4], 0x80808000U | (unsigned)(i % 4)) | within_words(run[j / 4], 0x80008080U | (unsigned)(j % 4 << 16));
}

/* Adding 1.5 * 2^23 rounds a product, and leaves it in the low bits. */
INLINE words low_bits(floats value, float factor) {
  const floats sum = madd(value, spread(factor), spread(0x1.8p23F));
  return (words)load_ints(&sum);
}

/* The weights of two neighbours, one in each half of a word. */
INLINE words pair_weights(floats part) {
  const words right = low_bits(part, 1 << WEFT_PAIR_BITS);
  return (right << 16) + ((0x4b400000 + (1 << WEFT_PAIR_BITS)) - right);
}

INLINE void accumulate(int taps, int k, floats *sum, floats sample, floats weight) {
  *sum = taps == 1 ? sample : k == 0 ? sample * weight : madd(sample, weight, *sum);
}

/* How a packed stage fetches its taps. */
typedef enum fetch { GATHERED, NEAR, SPLIT, PATCHED, LEVEL } fetch; /* a level patch has two rows */

/* Takes each lane's rows of taps from the patch that holds them all. A lane's key is the row in the
 * patch, times 256, plus the byte in that row. */
INLINE void fetch_patch(int pixel, int length, int rows, const uint8_t *base, int64_t stride, int patch_rows, ints keys, words (*runs)[16]) {
  words below[4][16];
  EACH(r, rows) EACH(i, length) runs[r][i] = below[r][i] = pick(base + r * stride, pixel, (words)keys, i);
  base += (rows - 1) * stride;
  ints limit = spread_int(255);
  for (int top = 1; top < patch_rows; top++, limit += 256) {
    base += stride;
    EACH(r, rows) EACH(i, length) {
      below[r][i] = r + 1 < rows ? below[r + 1][i] : pick(base, pixel, (words)keys, i);
      runs[r][i] = when_above(keys, limit, below[r][i], runs[r][i]);
    }
  }
}

INLINE void fetch_row(fetch how, int length, const uint8_t *base, const int32_t *offsets, words *run) {
  EACH(i, length) {
    if (how == NEAR) run[i] = gather_near(base, offsets, i);
    else if (how == SPLIT) run[i] = gather_split(base, offsets, i);
    else if (i % 2 == 0 && i + 1 < length) gather_two(base + 4 * i, offsets, run + i);
    else if (i % 2 == 0) run[i] = gather(base + 4 * i, offsets);
  }
}

/* Fetches `rows` rows of taps that lie side by side, and starts the next tile or row on its way. */
INLINE void fetch_runs(int pixel, int taps, int rows, fetch how, const weft_read *read, const weft_taps *x, int at, words (*runs)[16]) {
  const int length = (taps * pixel + 3) / 4;
  const int32_t *offsets = x->offsets[0] + at;
  WEFT_PREFETCH(read->base, (int64_t)read->ahead + (how >= PATCHED ? x->whole[at] : offsets[0]));
  if ((how == GATHERED || how == SPLIT) && LANES > 4) WEFT_PREFETCH(read->base, (int64_t)read->ahead + offsets[LANES / 2]);
  if (how == GATHERED) RELOAD(offsets);
  if (how >= PATCHED) fetch_patch(pixel, length, rows, read->base + x->whole[at], read->row, how == LEVEL ? 2 : x->patch_rows, load_ints(offsets), runs);
  EACH(r, rows) if (how < PATCHED) fetch_row(how, length, read->base + (int64_t)r * read->row, offsets, runs[r]);
}

/* Filters `taps` rows, or 1 to leave the column direction to a later blend. Two bytes are weighed
 * by one integer multiply. */
INLINE void filter_packed(weft_cell cell, int channels, int taps, int rows, fetch how, const weft_read *read,
                          const weft_taps *x, const weft_taps *y, int at, floats *out) {
  const int pixel = channels * cell_bytes(cell), length = (taps * pixel + 3) / 4;
  const bool paired = cell == WEFT_CELL_BYTE && taps == 2;
  const float unit = 1 << WEFT_PAIR_BITS;
  const floats x_part = taps > 1 ? load_floats(x->part + at) : spread(0);
  floats across[4], down[4];
  words runs[4][16];
  fetch_runs(pixel, taps, rows, how, read, x, at, runs);
  weigh(taps, x_part, across);
  weigh(rows, rows > 1 ? load_floats(y->part + at) : x_part, down);
  const words pair = pair_weights(x_part);
  EACH(r, rows) {
    words *run = runs[r];
    EACH(i, length) if (cell == WEFT_CELL_BYTE) run[i] ^= read->flip;
    EACH(c, channels) {
      floats sum = {0};
      if (paired) sum = CONVERT(dot_pairs(byte_pair(run, c, c + channels), pair), floats);
      EACH(k, taps) if (!paired) accumulate(taps, k, &sum, element(cell, run, k * channels + c), across[k]);
      accumulate(paired ? 2 : rows, r, &out[c], sum, paired ? down[r] * (1 / unit) : down[r]);
    }
  }
}

INLINE words twice(floats part) { return within_words(low_bits(part, 65535), 0x01000100); }

/* A whole pixel of bytes as one word, for an output that takes it as it is. Linear sampling works on
 * two channels at once, to 1/256 of a level: enough for bytes, but not for floats. */
INLINE words filter_bytes(int channels, int taps, fetch how, const weft_read *read, const weft_taps *x, const weft_taps *y, int at) {
  words runs[4][16];
  fetch_runs(channels, taps, taps, how, read, x, at, runs);
  if (taps == 1) return runs[0][0];
  if (channels == 1) {
    const words pair = pair_weights(load_floats(x->part + at));
    const ints top = dot_pairs(within_words(runs[0][0] ^ read->flip, 0x80018000), pair);
    const ints bottom = dot_pairs(within_words(runs[1][0] ^ read->flip, 0x80018000), pair);
    const floats sum = madd(CONVERT(bottom - top, floats), load_floats(y->part + at), CONVERT(top, floats));
    return low_bits(sum, 1.0F / (1 << WEFT_PAIR_BITS)) ^ read->flip;
  }
  const words right = twice(load_floats(x->part + at)), lower = twice(load_floats(y->part + at));
  const words lower_left = scale_pairs(~right, lower), lower_right = scale_pairs(right, lower);
  const words weights[2][2] = {{~right - lower_left, right - lower_right}, {lower_left, lower_right}};
  words even = (words)spread_int(0x00820082), odd = even; /* a half, and what four truncations lose */
  EACH(r, 2) EACH(k, 2) {
    const words *run = runs[r];
    const words next = channels == 4 ? run[1] : channels == 3 ? run[0] >> 24 | run[1] << 8 : run[0] >> 16;
    const words pixel = (k ? next : run[0]) ^ read->flip;
    even += scale_pairs(raise_bytes(pixel), weights[r][k]);
    odd += scale_pairs(pixel & 0xff00ff00, weights[r][k]);
  }
  return ((even >> 8 & 0x00ff00ff) | (odd & 0xff00ff00)) ^ read->flip;
}

/* All sixteen taps of wide pixels would not fit in registers. */
INLINE void filter_row_by_row(weft_cell cell, int channels, const weft_read *read, const weft_taps *x, const weft_taps *y, int at, floats *out) {
  floats down[4], row[WEFT_SLOTS];
  weigh(4, load_floats(y->part + at), down);
  EACH(c, channels) out[c] = spread(0);
  WEFT_UNROLL(1)
  for (int r = 0; r < 4; r++) {
    weft_read one = *read;
    one.base += (int64_t)r * read->row;
    filter_packed(cell, channels, 4, 1, GATHERED, &one, x, NULL, at, row);
    EACH(c, channels) out[c] = madd(row[c], down[r], out[c]);
  }
}

INLINE void sample_as(weft_cell cell, int channels, int taps, int rows, fetch how, const weft_read *read,
                      const weft_taps *x, const weft_taps *y, int from, int to, weft_samples *out) {
  for (int at = from; at < to; at += LANES) {
    floats samples[WEFT_SLOTS];
    if (rows == 4 && how == GATHERED && channels * cell_bytes(cell) > 4) filter_row_by_row(cell, channels, read, x, y, at, samples);
    else filter_packed(cell, channels, taps, rows, how, read, x, y, at, samples);
    EACH(c, channels) SAVE(out[c] + at, samples[c]);
  }
}

INLINE void sample_packed(weft_cell cell, int channels, int taps, const weft_read *given, const weft_taps *x,
                          const weft_taps *y, int from, int to, weft_samples *out) {
  const weft_read read = *given;
  if (patch_bytes(taps, channels * cell_bytes(cell)) && x->patch_rows) sample_as(cell, channels, taps, taps, PATCHED, &read, x, y, from, to, out);
  else sample_as(cell, channels, taps, taps, GATHERED, &read, x, y, from, to, out);
}

INLINE void sample_row(weft_cell cell, int channels, int taps, fetch how, const weft_read *given, const weft_taps *x,
                       const weft_taps *y WEFT_UNUSED, int from, int to, weft_samples *out) {
  const weft_read read = *given;
  if (SPLIT_WINDOW && how == NEAR && x->split) sample_as(cell, channels, taps, 1, SPLIT, &read, x, NULL, from, to, out);
  else sample_as(cell, channels, taps, 1, how, &read, x, NULL, from, to, out);
}

/* Blends the value into samples whose positions were clamped, by the weight that fell outside. */
INLINE floats uncover_vector(floats samples, floats covered, float value) {
  const floats inside = samples * covered;
  const ints kept = load_ints(&inside) & MASK(covered != 0);
  return madd(1.0F - covered, spread(value), load_floats(&kept));
}

INLINE void uncover(const weft_taps *y, int count, float value, float *samples) {
  for (int at = 0; at < count; at += LANES) {
    const floats sample = uncover_vector(load_floats(samples + at), load_floats(y->offsets[0] + at), value);
    SAVE(samples + at, sample);
  }
}

/* A word at any offset in the plane. One that would run off the end is read early and shifted. */
INLINE words gather_safely(weft_cell cell, const weft_read *read, ints offset) {
  const ints early = cell == WEFT_CELL_F32 ? offset : least_int(offset, spread_int(read->last));
  _Alignas(64) int32_t stored[LANES];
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
        const words word = (words)choose(outside, spread_int((int32_t)read.value), (ints)found) ^ (cell == WEFT_CELL_BYTE ? read.flip : 0);
        EACH(c, per_word) {
          if (c == 0 || c < read.channels) accumulate(taps, 1, &sums[c], element(cell, &word, c), across[k] * down[r]);
        }
      }
    }
    EACH(c, per_word) if (c < read.channels) SAVE(out[c] + at, sums[c]);
  }
}

INLINE void colour(const weft_source *sources, int count, const float *colours, const float *value, weft_samples *out) {
  floats k[8], planes[WEFT_SLOTS] = {0};
  weft_source from[WEFT_SLOTS];
  EACH(i, 8) k[i] = spread(colours[i]);
  EACH(c, WEFT_SLOTS) from[c] = sources[c];
  for (int at = 0; at < count; at += LANES) {
    EACH(c, WEFT_SLOTS) if (c < 3 || value) {
      const floats row = load_floats(from[c].row + at);
      planes[c] = madd(load_floats(from[c].below + at) - row, spread(from[c].share), row);
    }
    const floats luma = madd(planes[0], k[0], k[1]), u = planes[1] - 128.0F, v = planes[2] - 128.0F;
    EACH(c, 3) {
      floats level = least(most(madd(u, k[2 + 2 * c], madd(v, k[3 + 2 * c], luma)), spread(0)), spread(255));
      if (value) level = madd(level - value[c], planes[3] * (1.0F / 255), spread(value[c]));
      SAVE(out[c] + at, level);
    }
  }
}
