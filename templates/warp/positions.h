static const float ramp[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/* A frame's offsets at some columns and rows. */
INLINE void project(bool divides, const weft_frame *f, floats i, floats j, floats *uv) {
  const floats inverse = divides ? 1.0F / madd(j, spread(f->w[1]), madd(i, spread(f->w[0]), spread(f->w[2]))) : spread(1);
  EACH(axis, 2) {
    uv[axis] = madd(j, spread(f->terms[axis][2]), madd(i, spread(f->terms[axis][1]), spread(f->terms[axis][0])));
    if (divides) uv[axis] *= inverse;
  }
}

INLINE floats whole_part(int taps, floats offset) { return taps == 1 ? round_even(offset) : round_down(offset); }

INLINE void locate(int taps, const weft_frame *frame, weft_taps *xs, weft_taps *ys, int at) {
  const weft_frame f = *frame;
  for (int j = 0; j < f.rows; j++) {
    for (int i = 0; i < f.width; i += LANES, at += LANES) {
      floats uv[2];
      project(true, &f, load_floats(ramp) + (float)i, spread(ramp[j]), uv);
      EACH(axis, 2) {
        weft_taps *t = axis ? ys : xs;
        const floats whole = whole_part(taps, uv[axis]), part = uv[axis] - whole;
        const ints pixel = CONVERT(whole, ints) + f.origin[axis], none = {0};
        SAVE(t->whole + at, pixel), SAVE(t->part + at, part), SAVE(t->outside + at, none);
      }
    }
  }
}

/* Clamping leaves a linear filter's second tap inside, by moving all of its weight there. */
INLINE floats confine(int taps, const weft_frame *f, int axis, floats *offset) {
  *offset = least(most(*offset, spread(f->low[axis])), spread(f->high[axis]));
  return least(whole_part(taps, *offset), spread(f->high[axis] - (taps == 2)));
}

INLINE ints byte_offset(int taps, const weft_frame *f, const floats *whole, int32_t pixel, int32_t row) {
  const uint32_t origin = (uint32_t)(f->origin[0] - (taps == 4)) * (uint32_t)pixel + (uint32_t)(f->origin[1] - (taps == 4)) * (uint32_t)row;
  return (ints)((words)CONVERT(whole[0], ints) * (uint32_t)pixel + (words)CONVERT(whole[1], ints) * (uint32_t)row + origin);
}

/* Finds each vector's patch: just above and left of whichever of its ends is further that way.
 * Vectors count down a tile's eight rows, then across. `keys` gets what to add to a position's. */
INLINE void anchor(int taps, bool divides, bool clamps, const weft_frame *f, int32_t pixel, int32_t row, int32_t *offsets, float *keys) {
  for (int at = 0; at < f->width / LANES * 8; at += LANES) {
    const ints number = CONVERT(load_floats(ramp), ints) + at;
    const floats i = CONVERT((number >> 3) * LANES, floats), j = least(CONVERT(number & 7, floats), spread((float)f->rows - 1));
    floats first[2], last[2], whole[2];
    project(divides, f, i, j, first);
    project(divides, f, i + (float)(LANES - 1), j, last);
    EACH(axis, 2) {
      floats corner = least(first[axis], last[axis]) - WEFT_SLACK / 2;
      whole[axis] = clamps ? confine(taps, f, axis, &corner) : whole_part(taps, corner);
    }
    const ints offset = byte_offset(taps, f, whole, pixel, row);
    const floats key = -madd(whole[1], spread(256), whole[0] * (float)pixel);
    SAVE(offsets + at, offset), SAVE(keys + at, key);
  }
}

/* What becomes of positions beyond the image: there are none, they clamp, they clamp and say how
 * much of their weight was inside, or they come back in once as the border repeats. */
typedef enum straying { STAYS, CLAMPS, COVERS, RETURNS } straying;

INLINE floats bring_back(const weft_frame *f, int axis, floats offset) {
  const float low = f->low[axis], high = f->high[axis], beyond = f->border == WEFT_REFLECT ? 0 : 1;
  const bool wraps = f->border == WEFT_WRAP;
  const floats sign = spread(wraps ? 1 : -1);
  const floats before = madd(offset, sign, spread(wraps ? high - low + 1 : 2 * low - beyond)), after = madd(offset, sign, spread(wraps ? low - high - 1 : 2 * high + beyond));
  const ints back = choose(MASK(offset < low - beyond / 2), load_ints(&before), choose(MASK(offset > high + beyond / 2), load_ints(&after), load_ints(&offset)));
  return load_floats(&back);
}

INLINE void aim_as(int taps, bool divides, straying strays, bool patches, const weft_frame *f, int32_t pixel, int32_t row, weft_taps *xs, weft_taps *ys) {
  _Alignas(64) float keys[WEFT_SPAN / LANES];
  if (patches) anchor(taps, divides, strays != STAYS, f, pixel, row, ys->whole, keys);
  for (int i = 0; i < f->width; i += LANES) {
    const floats columns = load_floats(ramp) + (float)i;
    for (int j = 0, at = i; j < f->rows; j++, at += f->width) {
      floats uv[2], whole[2], covered = spread(1);
      project(divides, f, columns, spread(ramp[j]), uv);
      EACH(axis, 2) {
        const floats free = taps == 1 ? round_even(uv[axis]) : uv[axis];
        floats kept = strays == RETURNS ? bring_back(f, axis, free) : free;
        if (strays != STAYS) kept = least(most(kept, spread(f->low[axis])), spread(f->high[axis]));
        whole[axis] = taps == 1 ? kept : strays == STAYS ? round_down(kept) : least(round_down(kept), spread(f->high[axis] - 1));
        const floats part = kept - whole[axis], moved = free - kept;
        if (taps > 1) SAVE((axis ? ys : xs)->part + at, part);
        covered *= most(1.0F - most(moved, -moved), spread(0));
      }
      if (strays == COVERS) SAVE(ys->offsets[0] + at, covered);
      const int number = i / LANES * 8 + j;
      const ints offset = patches ? CONVERT(madd(whole[1], spread(256), madd(whole[0], spread((float)pixel), spread(keys[number]))), ints)
                                  : byte_offset(taps, f, whole, pixel, row);
      SAVE(xs->offsets[0] + at, offset);
      if (patches) xs->whole[at] = ys->whole[number];
    }
  }
}

/* Wide runs would not leave a patch's rows in registers. */
INLINE int patch_bytes(int taps, int pixel) { return taps * taps * pixel <= 64 ? PATCH(pixel) : 0; }

/* The rows that the first taps of `lanes` pixels may lie on, or 0 unless a patch `bytes` wide holds
 * their runs. Each row costs a little, so patches give way to gathering at `most`. */
INLINE int count_patch_rows(int taps, const weft_frame *f, int32_t pixel, int32_t row, int lanes, int run, int bytes, float most) {
  const float across = (float)(lanes - 1) * f->slopes[0] + WEFT_SLACK, down = (float)(lanes - 1) * f->slopes[1] + WEFT_SLACK;
  if (!bytes || !(across < 128 && down < most)) return 0;
  const int rows = (int)down + 2;
  return ((int)across + 1) * pixel + run <= bytes && (int64_t)(rows + taps / 2) * row + bytes <= f->room ? rows : 0;
}

INLINE void aim(int taps, const weft_frame *frame, int32_t pixel, int32_t row, weft_taps *xs, weft_taps *ys) {
  const weft_frame f = *frame;
  const bool divides = f.w[0] != 0 || f.w[1] != 0;
  const straying strays = taps == 4 || !f.clamps ? STAYS : f.border == WEFT_EDGE ? CLAMPS : f.border == WEFT_CONSTANT ? COVERS : RETURNS;
  const int run = (taps * pixel + 3) / 4 * 4;
  xs->patch_rows = strays == RETURNS ? 0 : count_patch_rows(taps, &f, pixel, row, LANES, run, patch_bytes(taps, pixel), LANES / (pixel < 3 ? 2.0F : 3.0F));
  xs->octets = false;
  xs->covers = strays == COVERS;
  const bool patches = PATCH(1) > 0 && xs->patch_rows;
  /* Only inside tiles are common enough for a form that does not divide. */
  EACH(each, 2) if (strays == STAYS && !divides && patches == each) aim_as(taps, false, STAYS, each, &f, pixel, row, xs, ys);
  EACH(each, 7) if (strays == (straying)(each / 2) && (strays != STAYS || divides) && patches == each % 2) aim_as(taps, true, (straying)(each / 2), each % 2, &f, pixel, row, xs, ys);
}

/* Numbers each grain of columns: 0 if it meets a border, 1 if it takes no tap from the image, and
 * otherwise by the copy of the image that it is inside. */
INLINE void class_grains(int taps, const weft_frame *f, int32_t *kinds) {
  const weft_border border = f->border;
  const bool repeats = weft_repeats(border);
  const float rim = (float)(taps == 4) + 2 * WEFT_SLACK;
  for (int at = 0; at * WEFT_GRAIN < f->width; at += LANES) {
    const floats first = least((load_floats(ramp) + (float)at) * (float)WEFT_GRAIN, spread((float)(f->width - WEFT_GRAIN)));
    floats corners[4][2], copies = {0};
    EACH(c, 4) project(true, f, first + (float)(c % 2 * (WEFT_GRAIN - 1)), spread((float)(c / 2 * (f->rows - 1))), corners[c]);
    ints inside = spread_int(-1), outside = {0};
    EACH(axis, 2) {
      floats low = corners[0][axis], high = low;
      EACH(c, 4) low = least(low, corners[c][axis]), high = most(high, corners[c][axis]);
      low -= f->low[axis] + rim, high -= f->low[axis] - rim;
      const float last = f->high[axis] - f->low[axis], size = last + (float)(border != WEFT_REFLECT || last == 0);
      const floats copy = repeats ? round_down(least(most(low * (1 / size), spread(-9999)), spread(9999))) : spread(0);
      inside &= MASK(low >= copy * size) & MASK(high < madd(copy, spread(size), spread(last)));
      outside |= MASK(high < -1.0F) | MASK(low > last + 1);
      copies = madd(copies, spread(256), copy);
    }
    const ints kind = (inside & (CONVERT(copies, ints) * 4 + 2)) | (outside & (int32_t)(!repeats && border != WEFT_EDGE));
    SAVE(kinds + at, kind);
  }
}

/* The pieces are landed afresh, so none of this need be exact. */
INLINE void survey(int taps, const weft_frame *f, int shortest, uint32_t *cuts) {
  int32_t kinds[WEFT_STRETCH / WEFT_GRAIN];
  class_grains(taps, f, kinds);
  const int grains = f->width / WEFT_GRAIN;
  uint32_t found = 0;
  for (int from = 0, to = 1; to <= grains; to++) {
    if (to < grains && kinds[to] == kinds[from]) continue;
    if (kinds[from] && to - from >= (kinds[from] == 1 ? 2 : shortest)) found |= 1U << from | 1U << to;
    from = to;
  }
  *cuts = found;
}

/* The first quotient is good to a few hundred, and the second to one. */
INLINE ints modulo(ints p, int32_t period) {
  const float inverse = 1.0F / (float)period;
  EACH(round, 2) p -= nearest(CONVERT(p, floats) * inverse) * period;
  return p + (p >> 31 & period);
}

INLINE void fold(int taps, weft_taps *t, int count, weft_border border, int32_t extent, int32_t stride) {
  const bool repeats = weft_repeats(border) && extent > 1;
  const int32_t period = border == WEFT_WRAP ? extent : border == WEFT_REFLECT ? 2 * extent - 2 : 2 * extent;
  const int32_t mirror = border == WEFT_SYMMETRIC ? period - 1 : border == WEFT_WRAP ? 2 * period : period;
  for (int at = 0; at < count; at += LANES) {
    const ints whole = load_ints(t->whole + at);
    ints p = whole - (taps == 4), outside = load_ints(t->outside + at);
    if (repeats) p = modulo(p, period);
    EACH(k, taps) {
      const ints folded = repeats ? least_int(p, mirror - p) : least_int(most_int(p, spread_int(0)), spread_int(extent - 1));
      const ints offset = folded * stride;
      SAVE(t->offsets[k] + at, offset);
      if (border == WEFT_CONSTANT) outside |= MASK(folded != p) & 1 << k;
      p += 1;
      if (repeats) p &= MASK(p != period);
    }
    if (border == WEFT_TRANSPARENT) {
      const floats part = load_floats(t->part + at);
      outside |= (MASK(CONVERT(whole, floats) + part < -0x1p-8F) | MASK(CONVERT(whole - (extent - 1), floats) + part > 0x1p-8F)) & WEFT_UNTOUCHED;
    }
    SAVE(t->outside + at, outside);
  }
}
