INLINE int dtype_bytes(weft_dtype dtype) { return dtype == WEFT_F32 ? 4 : dtype == WEFT_F16 ? 2 : 1; }

/* Rounds and saturates. Taking the greater of a NaN and zero gives zero. */
INLINE words to_byte(weft_dtype dtype, floats value) {
  if (dtype == WEFT_U8) return (words)nearest(least(most(value, spread(0)), spread(255)));
  return (words)(nearest(least(most(value, spread(-128)), spread(127))) & MASK(value == value) & 0xff);
}

/* Stores a vector of pixels whose channels lie side by side. */
INLINE void store_pixels(weft_dtype dtype, int channels, uint8_t *dst, const floats *values) {
  words w[WEFT_SLOTS] = {0};
  if (dtype_bytes(dtype) == 1) {
    EACH(c, channels) w[0] |= to_byte(dtype, values[c]) << 8 * c;
    if (channels == 1) store_low1(dst, w);
    if (channels == 2) store_low2(dst, w);
    if (channels == 3) store_low3(dst, w);
    if (channels == 4) SAVE(dst, w[0]);
    return;
  }
  uint8_t zipped[WEFT_SLOTS * sizeof(floats)];
  uint8_t *to = dtype == WEFT_F32 ? dst : zipped;
  EACH(c, channels) SAVE(&w[c], values[c]);
  if (channels == 1) SAVE(to, w[0]);
  if (channels == 2) store_zipped2(to, w);
  if (channels == 3) store_zipped3(to, w);
  if (channels == 4) store_zipped4(to, w);
  EACH(c, channels) if (dtype == WEFT_F16) store_halves(dst + c * 2 * LANES, load_floats(zipped + c * sizeof(floats)));
}

INLINE void store(weft_dtype dtype, int channels, const weft_write *write, weft_samples *samples, int pitch, int width, int rows) {
  const float *from[WEFT_SLOTS];
  floats scale[WEFT_SLOTS], bias[WEFT_SLOTS], values[WEFT_SLOTS];
  EACH(c, channels) from[c] = samples[write->slots[c]], scale[c] = spread(write->scale[c]), bias[c] = spread(write->bias[c]);
  for (int j = 0; j < rows; j++) {
    uint8_t *dst = write->base + j * write->row;
    for (int i = 0; i < width; i += LANES) {
      EACH(c, channels) values[c] = madd(load_floats(from[c] + j * pitch + i), scale[c], bias[c]);
      store_pixels(dtype, channels, dst + i * channels * dtype_bytes(dtype), values);
    }
  }
}

/* Samples go from the taps to the output in registers, unless the run reorders their channels. */
INLINE void fuse(weft_cell cell, int channels, int taps, weft_dtype dtype, int out_channels, bool planar,
                 const weft_frame *frame, const weft_read *given_read, const weft_write *given_write) {
  const weft_frame f = *frame;
  const weft_read read = *given_read;
  const weft_write write = *given_write;
  _Alignas(64) int32_t offsets[WEFT_SPAN];
  _Alignas(64) float x_parts[WEFT_SPAN], y_parts[WEFT_SPAN];
  for (int j = 0, at = 0; j < f.rows; j++) {
    for (int i = 0; i < f.width; i += LANES, at += LANES) {
      position x, y;
      position_at(taps, &f, i, j, &x, &y);
      const ints offset = first_tap(taps, x, y, channels * cell_bytes(cell), read.row);
      SAVE(offsets + at, offset);
      if (taps > 1) SAVE(x_parts + at, x.part), SAVE(y_parts + at, y.part);
    }
  }
  floats scale[WEFT_SLOTS], bias[WEFT_SLOTS];
  bool in_order = out_channels <= channels;
  EACH(c, out_channels) scale[c] = spread(write.scale[c]), bias[c] = spread(write.bias[c]), in_order &= write.slots[c] == c;
  for (int j = 0, at = 0; j < f.rows; j++) {
    for (int i = 0; i < f.width; i += LANES, at += LANES) {
      floats samples[WEFT_SLOTS] = {0}, values[WEFT_SLOTS], kept[WEFT_SLOTS];
      filter_packed(cell, channels, taps, taps, false, &read, offsets + at, taps > 1 ? load_floats(x_parts + at) : spread(0),
                    taps > 1 ? load_floats(y_parts + at) : spread(0), samples);
      if (channels > 1 && !in_order) {
        EACH(c, channels) kept[c] = samples[c];
        EACH(c, out_channels) samples[c] = kept[write.slots[c]];
      }
      EACH(c, out_channels) values[c] = madd(samples[channels > 1 ? c : 0], scale[c], bias[c]);
      uint8_t *dst = write.base + j * write.row + i * (planar ? 1 : out_channels) * dtype_bytes(dtype);
      if (!planar) store_pixels(dtype, out_channels, dst, values);
      EACH(c, out_channels) if (planar) store_pixels(dtype, 1, dst + c * write.plane, values + c);
    }
  }
}
