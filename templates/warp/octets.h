/* Planes of bytes that stay as they are go in 16-bit lanes, positions included. Each 16 bytes of a
 * vector are an octet: eight pixels of a row, which pick their taps from a patch of their own. An
 * octet is projected once, at its middle, and its pixels lie along a line from there. */

typedef uint16_t shorts __attribute__((vector_size(4 * LANES)));
typedef int16_t signed_shorts __attribute__((vector_size(4 * LANES)));

enum { OCTET_BITS = 12 }; /* of a position's fraction */

/* How far along its middle's slope a pixel lies, `distance` columns from there. */
INLINE float bend(const weft_frame *f, float distance) {
  return distance / (1 + distance * f->w[0] / (f->w[2] + f->w[0] * (float)f->width / 2 + f->w[1] * (float)f->rows / 2));
}

/* Gives each octet its patch in `whole`. A word of `offsets` has its middle in that patch, and four
 * times its slope. Octets count along rows, but word j of each 16 bytes is for the jth vector. */
INLINE void aim_octets(int taps, const weft_frame *frame, int32_t pixel WEFT_UNUSED, int32_t row, weft_taps *xs, weft_taps *ys) {
  const weft_frame copy = *frame, *f = &copy;
  xs->patch_rows = f->patch_rows;
  float along[8];
  EACH(i, 8) along[i] = bend(f, (float)i - 3.5F);
  EACH(i, 8) xs->offsets[1][i] = (int32_t)(along[i] * 8192 + (i < 4 ? -0.5F : 0.5F));
  const ints lane = CONVERT(load_floats(ramp), ints);
  const floats order = CONVERT((lane & 3) * QUARTETS + (lane >> 2), floats) + 0.5F;
  const float across = (float)(f->width / 8), per_row = 1 / across;
  for (int at = 0; at < f->width / 8 * f->rows; at += LANES) {
    const floats number = order + (float)at, line = round_down(number * per_row);
    const floats i = madd(madd(line, spread(-across), number), spread(8), spread(-0.5F)), j = least(line, spread((float)f->rows - 1));
    const floats inverse = 1.0F / madd(j, spread(f->w[1]), madd(i, spread(f->w[0]), spread(f->w[2])));
    floats middle[2], whole[2];
    project(false, f, i, j, middle);
    EACH(axis, 2) {
      const floats slope = madd(middle[axis] * inverse, spread(-f->w[0]), spread(f->terms[axis][1])) * inverse;
      middle[axis] = madd(middle[axis], inverse, spread(taps == 1 ? 0.5F : 0));
      whole[axis] = round_down(middle[axis] - WEFT_SLACK / 2 + least(slope * along[0], slope * along[7]));
      const words both = (low_bits(middle[axis] - whole[axis], 1 << OCTET_BITS) & 0xffff) | low_bits(slope, 4 << OCTET_BITS) << 16;
      SAVE((axis ? ys : xs)->offsets[0] + at, both);
    }
    const ints offset = byte_offset(taps, f, whole, 1, row);
    SAVE(xs->whole + at, offset);
  }
}

/* Pairs of 16-bit numbers, `share` of the way from one to the other. */
INLINE words between_pairs(words from, words to, words share) { return from - scale_pairs(from, share) + scale_pairs(to, share); }

/* The samples of the `j`th vector of some octets, in the high byte of each lane. */
INLINE words sample_octets(int taps, int patch_rows, const weft_read *read, const int32_t *patches, const words *aimed, words along, int j) {
  shorts uv[2];
  EACH(axis, 2) {
    const uint32_t middle = 0x01000100 + 0x04040404 * (uint32_t)j;
    uv[axis] = (shorts)within_windows(aimed[axis], (words){0} + middle) + (shorts)scale_rounding(within_windows(aimed[axis], (words){0} + middle + 0x02020202), along);
  }
  int32_t starts[QUARTETS];
  EACH(q, QUARTETS) starts[q] = patches[4 * q + j];
  const words index = taps == 1 ? (words)(uv[0] >> 4) : within_words((words)(uv[0] >> OCTET_BITS), 0x02020000) + 0x01000100;
  const uint8_t *base = read->base;
  WEFT_PREFETCH(base, (int64_t)read->ahead + starts[0]);
  words upper = within_windows(load_windows(base, starts), index);
  if (taps == 2) base += read->row;
  words lower = within_windows(load_windows(base, starts), index), below = lower;
  signed_shorts rows_left = (signed_shorts)(uv[1] >> OCTET_BITS);
  for (int top = 1; top < patch_rows; top++, rows_left -= 1) {
    const words passed = (words)(rows_left > 0);
    base += read->row;
    upper = where(passed, below, upper);
    below = within_windows(load_windows(base, starts), index);
    lower = where(passed, below, lower);
  }
  if (taps == 1) return lower;
  upper ^= read->flip, lower ^= read->flip;
  const words down = (words)(uv[1] << (16 - OCTET_BITS));
  const words left = between_pairs(raise_bytes(upper), raise_bytes(lower), down), right = between_pairs(upper & 0xff00ff00, lower & 0xff00ff00, down);
  return between_pairs(left, right, (words)(uv[0] << (16 - OCTET_BITS))) + 0x00800080;
}

INLINE void fuse_octets_as(int taps, int patch_rows, const weft_read *read, const weft_taps *x, const weft_taps *y, int count, uint8_t *out) {
  shorts along;
  EACH(i, 2 * LANES) along[i] = (uint16_t)x->offsets[1][i % 8];
  for (int at = 0; at < count; at += LANES) {
    const words aimed[] = {(words)load_ints(x->offsets[0] + at), (words)load_ints(y->offsets[0] + at)};
    EACH(half, 2) {
      words samples[2];
      EACH(v, 2) samples[v] = sample_octets(taps, patch_rows, read, x->whole + at, aimed, (words)along, 2 * half + v);
      store_bytes(4, out + 8 * at + half * 4 * LANES, high_bytes(samples) ^ (taps == 2 ? read->flip : 0));
    }
  }
}

INLINE void fuse_octets(int taps, const weft_read *given, const weft_taps *x, const weft_taps *y, const weft_write *write, int width, int rows) {
  const weft_read read = *given;
  uint8_t *const dst = write->base;
  const int64_t stride = write->row;
  _Alignas(64) uint8_t tile[WEFT_SPAN];
  for (int j = 0; j < rows; j++) EACH(i, 2) WEFT_PREFETCH(dst, j * stride + WEFT_TILE_WIDTH + 64 * i);
  EACH(few, 2) if (x->patch_rows == few + 2) fuse_octets_as(taps, few + 2, &read, x, y, width / 8 * rows, tile);
  if (x->patch_rows > 3) fuse_octets_as(taps, x->patch_rows, &read, x, y, width / 8 * rows, tile);
  for (int j = 0; j < rows; j++) {
    for (int i = 0; i < width; i += WEFT_GRAIN) {
      WEFT_HIDE(i); /* or this would become a call */
      memcpy(dst + j * stride + i, tile + j * width + i, WEFT_GRAIN);
    }
  }
}
