/* Planes of bytes that stay as they are go in 16-bit lanes, positions included. Each 16 bytes of a
 * vector are an octet: eight pixels of a row, which pick their taps from a patch of their own. An
 * octet is projected once, at its middle, and its pixels lie along a line from there. */

typedef uint16_t shorts __attribute__((vector_size(4 * LANES)));
typedef int16_t signed_shorts __attribute__((vector_size(4 * LANES)));

enum { OCTET_BITS = 12 }; /* of a position's fraction */

/* A vector of words has a word for each octet in a block: one grain of 2 * QUARTETS rows. Word j of
 * each 16 bytes is for the jth vector of pixels, and an even word is for the left of the grain. */
enum { BLOCK_ROWS = 2 * QUARTETS };

/* Octets follow a perspective only if it bends little. Nor do they take ties to even, so they leave
 * alone the frames that meet those. */
INLINE bool suits_octets(int taps, const weft_frame *f) {
  const float bend = magnitude(f->w[0]) * (magnitude(f->w[0]) * WEFT_TILE_WIDTH + magnitude(f->w[1]) * WEFT_TILE_ROWS);
  if (taps == 2 || f->w[0] != 0) return bend < (taps == 2 ? 1e-5F : 2.5e-5F);
  bool ties = false;
  EACH(axis, 2) {
    const float first = f->terms[axis][0] * 64, step = f->terms[axis][1] * 64;
    ties |= first == (float)(int32_t)first && step == (float)(int32_t)step;
  }
  return !ties;
}

/* Gives each octet its patch in `whole`. A word of `offsets[0]` has its middle in that patch, and
 * four times its slope. `offsets[1]` says how far along that slope each of its pixels lies. */
INLINE void aim_octets_as(int taps, bool perspective, const weft_frame *f, int32_t row, weft_taps *xs, weft_taps *ys) {
  const ints lane = CONVERT(load_floats(ramp), ints);
  const float w = f->w[2] + f->w[0] * (float)f->width / 2 + f->w[1] * (float)f->rows / 2;
  floats along[2];
  EACH(odd, 2) {
    const floats distance = CONVERT(lane & 3, floats) * 2.0F + ((float)odd - 3.5F);
    along[odd] = perspective ? distance * w / madd(distance, spread(f->w[0]), spread(w)) : distance;
  }
  const words steps = (low_bits(along[0], 1 << 13) & 0xffff) | low_bits(along[1], 1 << 13) << 16;
  SAVE(xs->offsets[1], steps);
  for (int top = 0, at = 0; top < f->rows; top += BLOCK_ROWS) {
    const floats j = least(CONVERT((lane >> 1 & 1) * QUARTETS + (lane >> 2) + top, floats), spread((float)f->rows - 1));
    floats i = CONVERT((lane & 1) * 8, floats) + 3.5F;
    for (int left = 0; left < f->width; left += WEFT_GRAIN, at += LANES, i += (float)WEFT_GRAIN) {
      const floats inverse = perspective ? 1.0F / madd(i, spread(f->w[0]), madd(j, spread(f->w[1]), spread(f->w[2]))) : spread(1);
      floats whole[2];
      EACH(axis, 2) {
        floats middle = madd(i, spread(f->terms[axis][1]), madd(j, spread(f->terms[axis][2]), spread(f->terms[axis][0]))) * inverse;
        const floats slope = perspective ? madd(middle, spread(-f->w[0]), spread(f->terms[axis][1])) * inverse : spread(f->terms[axis][1]);
        if (taps == 1) middle += 0.5F;
        whole[axis] = round_down(middle + least(madd(slope, spread(along[0][0]), spread(-WEFT_SLACK / 2)), madd(slope, spread(along[1][3]), spread(-WEFT_SLACK / 2))));
        const words both = (low_bits(middle - whole[axis], 1 << OCTET_BITS) & 0xffff) | low_bits(slope, 4 << OCTET_BITS) << 16;
        SAVE((axis ? ys : xs)->offsets[0] + at, both);
      }
      const ints offset = byte_offset(taps, f, whole, 1, row);
      SAVE(xs->whole + at, offset);
    }
  }
}

INLINE void aim_octets(int taps, const weft_frame *frame, int32_t pixel WEFT_UNUSED, int32_t row, weft_taps *xs, weft_taps *ys) {
  const weft_frame f = *frame;
  xs->patch_rows = count_patch_rows(taps, &f, 1, row, 8, 2, 16, 13); /* which also keeps four times a slope within 16 bits */
  xs->octets = xs->patch_rows && suits_octets(taps, &f);
  xs->covers = false;
  EACH(each, 2) if (xs->octets && divides(&f) == each) aim_octets_as(taps, each, &f, row, xs, ys);
}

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
  if (j % 2 == 0) EACH(q, QUARTETS) WEFT_PREFETCH(base, (int64_t)read->ahead + starts[q]);
  words upper = within_windows(load_windows(base, starts), index);
  if (taps == 2) base += read->row;
  words lower = within_windows(load_windows(base, starts), index), below = lower;
  signed_shorts rows_left = (signed_shorts)(uv[1] >> OCTET_BITS);
  WEFT_UNROLL(2)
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

INLINE void fuse_octets_as(int taps, int patch_rows, const weft_read *read, const weft_taps *x, const weft_taps *y, const weft_write *write, int width, int rows) {
  const words along = (words)load_ints(x->offsets[1]);
  for (int top = 0, at = 0; top < rows; top += BLOCK_ROWS) {
    uint8_t *dst[BLOCK_ROWS];
    EACH(j, BLOCK_ROWS) {
      dst[j] = write->base + weft_min(top + j, rows - 1) * write->row;
      EACH(i, WEFT_TILE_WIDTH / 64) WEFT_PREFETCH(dst[j], WEFT_TILE_WIDTH + 64 * i);
    }
    for (int64_t left = 0; left < width; left += WEFT_GRAIN, at += LANES) {
      const words aimed[] = {(words)load_ints(x->offsets[0] + at), (words)load_ints(y->offsets[0] + at)};
      EACH(half, 2) {
        words samples[2];
        EACH(v, 2) samples[v] = sample_octets(taps, patch_rows, read, x->whole + at, aimed, along, 2 * half + v);
        store_windows(dst + half * QUARTETS, left, high_bytes(samples) ^ (taps == 2 ? read->flip : 0));
      }
    }
  }
}

INLINE void fuse_octets(int taps, const weft_read *given, const weft_taps *x, const weft_taps *y, const weft_write *write, int width, int rows) {
  const weft_read read = *given;
  const int patch_rows = x->patch_rows;
  EACH(few, 2) if (patch_rows == few + 2) fuse_octets_as(taps, few + 2, &read, x, y, write, width, rows);
  if (patch_rows > 3) fuse_octets_as(taps, patch_rows, &read, x, y, write, width, rows);
}
