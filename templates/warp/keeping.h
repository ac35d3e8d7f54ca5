/* Tiles whose samples the store would not change. They need no floats. */

/* A pixel of up to four bytes in each word. Linear sampling is only of bytes. It works on two
 * channels at once, to 1/256 of a level. */
INLINE words filter_words(int pixel, int taps, fetch how, bool covers, const weft_read *read, const weft_taps *x, const weft_taps *y, int at) {
  const words value = (words){0} + (weft_load32(read->value) ^ read->flip);
  const floats covered = covers ? load_floats(y->offsets[0] + at) : spread(1);
  words runs[4][16];
  fetch_runs(pixel, taps, taps, how, read, x, at, runs);
  if (taps == 1) return covers ? (words)choose(MASK(covered != 0), (ints)runs[0][0], (ints)value) : runs[0][0];
  if (pixel == 1) {
    const words pair = pair_weights(load_floats(x->part + at));
    const ints top = dot_pairs(within_words(runs[0][0] ^ read->flip, 0x80018000), pair);
    const ints bottom = dot_pairs(within_words(runs[1][0] ^ read->flip, 0x80018000), pair);
    const floats outside = CONVERT((ints)(value & 0xff) << WEFT_PAIR_BITS, floats);
    floats sum = madd(CONVERT(bottom - top, floats), load_floats(y->part + at), CONVERT(top, floats));
    if (covers) sum = madd(sum - outside, covered, outside);
    return low_bits(sum, 1.0F / (1 << WEFT_PAIR_BITS)) ^ read->flip;
  }
  const words right = twice(load_floats(x->part + at)), lower = twice(load_floats(y->part + at));
  const words lower_left = scale_pairs(~right, lower), lower_right = scale_pairs(right, lower);
  const words weights[2][2] = {{~right - lower_left, right - lower_right}, {lower_left, lower_right}};
  words even = (words)spread_int(0x00820082), odd = even; /* a half, and what four truncations lose */
  EACH(r, 2) EACH(k, 2) {
    const words *run = runs[r];
    const words next = pixel == 4 ? run[1] : pixel == 3 ? run[0] >> 24 | run[1] << 8 : run[0] >> 16;
    const words tap = (k ? next : run[0]) ^ read->flip;
    even += scale_pairs(raise_bytes(tap), weights[r][k]);
    odd += scale_pairs(tap & 0xff00ff00, weights[r][k]);
  }
  if (covers) even = between_pairs(raise_bytes(value) + 0x00800080, even, twice(covered));
  if (covers) odd = between_pairs((value & 0xff00ff00) + 0x00800080, odd, twice(covered));
  return ((even >> 8 & 0x00ff00ff) | (odd & 0xff00ff00)) ^ read->flip;
}

/* Nearest pixels that are wider than a word go one by one. Three channels move as four, and the next
 * pixel overwrites the excess. So many loads are in flight that prefetching only slows them. */
INLINE void copy_pixels(int pixel, bool covers, const weft_read *read, const weft_taps *x, const weft_taps *y, int64_t at, uint8_t *dst) {
  EACH(pair, (LANES + 1) / 2) {
    const int64_t offsets[] = {offset_at(x->offsets[0] + at, 2 * pair), offset_at(x->offsets[0] + at, 2 * pair + 1)};
    EACH(n, 1 + (LANES > 1)) {
      const int i = 2 * pair + n;
      const uint8_t *from = covers && !y->offsets[0][at + i] ? read->value : read->base + offsets[n];
      memcpy(dst + i * pixel, from, (size_t)(pixel % 3 || i == LANES - 1 ? pixel : pixel / 3 * 4));
    }
  }
}

INLINE void keep_as(int pixel, int taps, fetch how, bool covers, const weft_read *read, const weft_taps *x, const weft_taps *y, uint8_t *dst, int64_t stride, int width, int rows) {
  for (int j = 0, at = 0; j < rows; j++) {
    uint8_t *to = dst + j * stride;
    for (const int end = at + width; at < end; at += LANES, to += LANES * pixel) {
      if (pixel > 4) copy_pixels(pixel, covers, read, x, y, at, to);
      else store_bytes(pixel, to, filter_words(pixel, taps, how, covers, read, x, y, at));
    }
  }
}

/* `pixel` is in bytes. Nearest sampling copies bits, so it has no type and no sign. */
INLINE void keep(int pixel, int taps, bool is_signed, const weft_read *given, const weft_taps *x, const weft_taps *y, const weft_write *write, int width, int rows) {
  weft_read read = *given;
  read.flip = is_signed ? 0x80808080 : 0;
  const bool patched = patch_bytes(taps, pixel) && x->patch_rows;
  const fetch how = !patched ? GATHERED : x->patch_rows == 2 && !x->covers ? LEVEL : PATCHED;
  if (how == LEVEL) keep_as(pixel, taps, LEVEL, false, &read, x, y, write->base, write->row, width, rows);
  EACH(covers, 2) EACH(each, 2) if (x->covers == covers && how == (each ? PATCHED : GATHERED))
    keep_as(pixel, taps, each ? PATCHED : GATHERED, covers, &read, x, y, write->base, write->row, width, rows);
}
