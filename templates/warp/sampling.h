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
  const uintptr_t soon = (uintptr_t)read->base + (uintptr_t)read->ahead;
  if (how == GATHERED) RELOAD(offsets);
  WEFT_PREFETCH(soon, how >= PATCHED ? x->whole[at] : how == GATHERED ? offset_at(offsets, 0) : offsets[0]);
  if ((how == GATHERED || how == SPLIT) && LANES > 4) WEFT_PREFETCH(soon, offset_at(offsets, LANES / 2));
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

/* Pairs of 16-bit numbers, `share` of the way from one to the other. */
INLINE words between_pairs(words from, words to, words share) { return from - scale_pairs(from, share) + scale_pairs(to, share); }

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

/* Reads each tap by itself, for the channels in one word. With no `rows` it ignores `y`. A word that
 * would run off the end of the plane is read early, and shifted. */
INLINE void sample_folded(weft_cell cell, int taps, int rows, const weft_read *given, const weft_taps *x,
                          const weft_taps *y, int from, int to, weft_samples *out) {
  const weft_read read = *given;
  const int per_word = 4 / cell_bytes(cell), all_rows = rows ? rows : 1;
  const uint32_t flip = cell == WEFT_CELL_BYTE ? read.flip : 0;
  const ints value = spread_int((int32_t)weft_load32(read.value));
  for (int at = from; at < to; at += LANES) {
    _Alignas(64) int32_t offsets[4][4][LANES];
    words found[4][4];
    floats across[4], down[4];
    EACH(r, all_rows) EACH(k, taps) {
      const ints offset = load_ints(x->offsets[k] + at) + (rows ? load_ints(y->offsets[r] + at) : spread_int(0));
      const ints early = cell == WEFT_CELL_F32 ? offset : least_int(offset, spread_int(read.last));
      SAVE(offsets[r][k], early);
      found[r][k] = (words)(offset - early) * 8;
    }
    WEFT_UNROLL(1)
    for (int r = 0; r < all_rows; r++) EACH(k, taps) {
      const int32_t *held = offsets[r][k];
      RELOAD(held);
      found[r][k] = (gather(read.base, held) >> (cell == WEFT_CELL_F32 ? (words){0} : found[r][k])) ^ flip;
    }
    if (x->marked) {
      for (int r = 0; r < all_rows; r++) EACH(k, taps) {
        const ints outside = (rows ? load_ints(y->outside + at) >> r : spread_int(0)) | load_ints(x->outside + at) >> k;
        found[r][k] = (words)choose(MASK((outside & 1) != 0), value ^ (int32_t)flip, (ints)found[r][k]);
      }
    }
    weigh(taps, load_floats(x->part + at), across);
    weigh(all_rows, rows ? load_floats(y->part + at) : spread(0), down);
    for (int c = 0; c < (per_word > 1 ? read.channels : 1); c++) {
      floats sample = {0};
      EACH(r, all_rows) {
        floats sum = {0};
        EACH(k, taps) {
          const words word = found[r][k] >> 8 * cell_bytes(cell) * c;
          accumulate(taps, k, &sum, element(cell, &word, 0), across[k]);
        }
        accumulate(all_rows, r, &sample, sum, down[r]);
      }
      SAVE(out[c] + at, sample);
    }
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
