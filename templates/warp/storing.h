enum { WRITE_AHEAD = 128 }; /* pixels */

INLINE int dtype_bytes(weft_dtype dtype) { return dtype == WEFT_F32 ? 4 : dtype == WEFT_F16 ? 2 : 1; }

/* Rounds and saturates, into byte `place` of each word. */
INLINE words to_byte(weft_dtype dtype, floats value, int place) {
  if (dtype == WEFT_U8) return (words)nearest(least(most(value, spread(0)), spread(255))) << 8 * place; /* the greater of a NaN and 0 is 0 */
  return within_words((words)signed_byte(value), ~(0xffU << 8 * place) & 0x80808080);
}

INLINE void store_bytes(int channels, uint8_t *dst, words pixels) {
  if (channels == 1) store_low1(dst, &pixels);
  if (channels == 2) store_low2(dst, &pixels);
  if (channels == 3) store_low3(dst, &pixels);
  if (channels == 4) SAVE(dst, pixels);
}

/* Stores a vector of pixels whose channels lie side by side. */
INLINE void put_pixels(weft_dtype dtype, int channels, uint8_t *dst, const floats *values) {
  words w[WEFT_SLOTS] = {0};
  if (dtype_bytes(dtype) == 1) {
    EACH(c, channels) w[0] |= to_byte(dtype, values[c], c);
    store_bytes(channels, dst, w[0]);
    return;
  }
  _Alignas(64) uint8_t zipped[WEFT_SLOTS * sizeof(floats)];
  uint8_t *to = dtype == WEFT_F32 ? dst : zipped;
  EACH(c, channels) SAVE(&w[c], values[c]);
  if (channels == 1) SAVE(to, w[0]);
  if (channels == 2) store_zipped2(to, w);
  if (channels == 3) store_zipped3(to, w);
  if (channels == 4) store_zipped4(to, w);
  EACH(c, channels) if (dtype == WEFT_F16) store_halves(dst + c * 2 * LANES, load_floats(zipped + c * sizeof(floats)));
}

INLINE void store_pixels(weft_dtype dtype, int channels, uint8_t *dst, const floats *values) {
  WEFT_PREFETCH(dst, WRITE_AHEAD * channels * dtype_bytes(dtype));
  put_pixels(dtype, channels, dst, values);
}

INLINE void store_as(weft_dtype dtype, int channels, bool blends, const weft_write *write, weft_samples *samples, int pitch, int width, int rows) {
  const float *from[WEFT_SLOTS], *below[WEFT_SLOTS];
  floats scale[WEFT_SLOTS], lower[WEFT_SLOTS], bias[WEFT_SLOTS], values[WEFT_SLOTS];
  EACH(c, channels) {
    from[c] = samples[write->slots[c]], bias[c] = spread(write->bias[c]);
    scale[c] = spread(write->scale[c] * (blends ? 1 - write->share : 1));
    if (blends) below[c] = write->below[write->slots[c]], lower[c] = spread(write->scale[c] * write->share);
  }
  const int64_t stride = write->row;
  uint8_t *dst = write->base;
  for (int j = 0; j < rows; j++) {
    for (int i = 0; i < width; i += LANES) {
      EACH(c, channels) values[c] = madd(load_floats(from[c] + j * pitch + i), scale[c], blends ? madd(load_floats(below[c] + i), lower[c], bias[c]) : bias[c]);
      store_pixels(dtype, channels, dst + j * stride + i * channels * dtype_bytes(dtype), values);
    }
  }
}

INLINE void store(weft_dtype dtype, int channels, const weft_write *write, weft_samples *samples, int pitch, int width, int rows) {
  if (write->below) store_as(dtype, channels, true, write, samples, 0, width, 1);
  else store_as(dtype, channels, false, write, samples, pitch, width, rows);
}

INLINE void fuse_as(weft_cell cell, int channels, int taps, weft_dtype dtype, int out_channels, bool planar, fetch how,
                    const weft_read *read, const weft_taps *x, const weft_taps *y, const weft_write *write, int width, int rows) {
  floats scale[WEFT_SLOTS], bias[WEFT_SLOTS];
  const bool covers = taps < 4 && x->covers;
  bool in_order = out_channels <= channels;
  EACH(c, out_channels) scale[c] = spread(write->scale[c]), bias[c] = spread(write->bias[c]), in_order &= write->slots[c] == c;
  for (int j = 0, at = 0; j < rows; j++) {
    for (int i = 0; i < width; i += LANES, at += LANES) {
      floats samples[WEFT_SLOTS] = {0}, values[WEFT_SLOTS], kept[WEFT_SLOTS];
      filter_packed(cell, channels, taps, taps, how, read, x, y, at, samples);
      if (covers) EACH(c, channels) samples[c] = uncover_vector(samples[c], load_floats(y->offsets[0] + at), write->value[c]);
      if (channels > 1 && !in_order) {
        EACH(c, channels) kept[c] = samples[c];
        EACH(c, out_channels) samples[c] = kept[write->slots[c]];
      }
      EACH(c, out_channels) values[c] = madd(samples[channels > 1 ? c : 0], scale[c], bias[c]);
      uint8_t *dst = write->base + j * write->row + i * (planar ? 1 : out_channels) * dtype_bytes(dtype);
      if (!planar) store_pixels(dtype, out_channels, dst, values);
      EACH(c, out_channels) if (planar) store_pixels(dtype, 1, dst + c * write->plane, values + c);
    }
  }
}

/* Samples go from the taps to the output in registers, unless the run reorders their channels. */
INLINE void fuse(weft_dtype from, int channels, int taps, weft_dtype dtype, int out_channels, bool planar,
                 const weft_read *given_read, const weft_taps *x, const weft_taps *y, const weft_write *given_write, int width, int rows) {
  const weft_cell cell = from == WEFT_U8 ? WEFT_CELL_BYTE : (weft_cell)from;
  const weft_read read = {.base = given_read->base, .row = given_read->row, .ahead = given_read->ahead, .flip = from == WEFT_S8 ? 0x80808080 : 0};
  const weft_write write = *given_write;
  const bool patched = patch_bytes(taps, channels * cell_bytes(cell)) && x->patch_rows;
  EACH(each, 2) if (patched == each) fuse_as(cell, channels, taps, dtype, out_channels, planar, each ? PATCHED : GATHERED, &read, x, y, &write, width, rows);
}
