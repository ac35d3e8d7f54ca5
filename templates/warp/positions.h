static const float ramp[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

INLINE bool divides(const weft_frame *f) { return (weft_load64(f->w) & 0x7fffffff7fffffff) != 0; }

/* A frame's offsets at some columns and rows. */
INLINE void project(bool perspective, const weft_frame *f, floats i, floats j, floats *uv) {
  EACH(axis, 2) uv[axis] = madd(j, spread(f->terms[axis][2]), madd(i, spread(f->terms[axis][1]), spread(f->terms[axis][0])));
  if (!perspective) return;
  const floats inverse = 1.0F / madd(j, spread(f->w[1]), madd(i, spread(f->w[0]), spread(f->w[2])));
  EACH(axis, 2) uv[axis] *= inverse;
}

INLINE floats columns_from(const weft_frame *f, int i) { return least(load_floats(ramp) + (float)i, spread(f->last_column)); }

INLINE floats whole_part(int taps, floats offset) { return taps == 1 ? round_even(offset) : round_down(offset); }

INLINE void locate(int taps, const weft_frame *frame, weft_taps *xs, weft_taps *ys, int at) {
  const weft_frame f = *frame;
  for (int j = 0; j < f.rows; j++) {
    for (int i = 0; i < f.width; i += LANES, at += LANES) {
      floats uv[2];
      project(true, &f, columns_from(&f, i), spread(ramp[j]), uv);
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

/* It rounds positions that are not whole. */
INLINE ints byte_offset(int taps, const weft_frame *f, const floats *whole, int32_t pixel, int32_t row) {
  const uint32_t origin = (uint32_t)(f->origin[0] - (taps == 4)) * (uint32_t)pixel + (uint32_t)(f->origin[1] - (taps == 4)) * (uint32_t)row;
  return (ints)((words)nearest(whole[0]) * (uint32_t)pixel + (words)nearest(whole[1]) * (uint32_t)row + origin);
}

/* Finds each vector's patch: just above and left of whichever of its ends is further that way.
 * Vectors count down a tile's eight rows, then across. `keys` gets what to add to a position's. */
INLINE void anchor(int taps, bool clamps, const weft_frame *f, int32_t pixel, int32_t row, int32_t *offsets, float *keys) {
  for (int at = 0; at < f->width / LANES * 8; at += LANES) {
    const ints number = CONVERT(load_floats(ramp), ints) + at;
    const floats i = CONVERT((number >> 3) * LANES, floats), j = least(CONVERT(number & 7, floats), spread((float)f->rows - 1));
    floats first[2], last[2], whole[2];
    project(divides(f), f, i, j, first);
    project(divides(f), f, i + (float)(LANES - 1), j, last);
    EACH(axis, 2) {
      floats corner = least(first[axis], last[axis]) - WEFT_SLACK / 2;
      whole[axis] = clamps ? confine(taps, f, axis, &corner) : whole_part(taps, corner);
    }
    const ints offset = byte_offset(taps, f, whole, pixel, row);
    const floats key = -madd(whole[1], spread(256), whole[0] * (float)pixel);
    SAVE(offsets + at, offset), SAVE(keys + at, key);
  }
}

/* Brings a position in from the next copy of an image that repeats. */
INLINE floats bring_back(const weft_frame *f, int axis, floats offset) {
  const float beyond = f->border == WEFT_REFLECT ? 0 : 0.5F, low = f->low[axis] - beyond, high = f->high[axis] + beyond;
  if (f->border != WEFT_WRAP) return least(most(offset, 2 * low - offset), 2 * high - offset);
  return madd(CONVERT(MASK(offset > high) - MASK(offset < low), floats), spread(high - low), offset);
}

/* A vector of positions: their first taps, how far past those they lie, and how much of their weight
 * is inside a constant border. */
typedef struct places {
  floats whole[2], part[2], covered;
} places;

/* In a frame that `clamps`, positions beyond the image come back in as the border repeats, or else
 * stop at its edge. Tests of the frame always go the same way, and cost less than a copy of the
 * caller's loop for each outcome. Nearest positions are whole only with `clamps` or `patches`. */
INLINE places find_places(int taps, bool clamps, bool patches, const weft_frame *f, floats columns, int64_t row) {
  places p = {.covered = spread(1)};
  floats uv[2], kept[2];
  project(divides(f), f, columns, spread(ramp[row]), uv);
  EACH(axis, 2) kept[axis] = uv[axis] = taps == 1 && (clamps || patches) ? round_even(uv[axis]) : uv[axis];
  if (clamps && !patches && weft_repeats(f->border)) EACH(axis, 2) kept[axis] = bring_back(f, axis, uv[axis]);
  EACH(axis, 2) {
    if (clamps) kept[axis] = least(most(kept[axis], spread(f->low[axis])), spread(f->high[axis]));
    p.whole[axis] = taps == 1 ? kept[axis] : clamps ? least(round_down(kept[axis]), spread(f->high[axis] - 1)) : round_down(kept[axis]);
    p.part[axis] = kept[axis] - p.whole[axis];
  }
  if (clamps && f->border == WEFT_CONSTANT) EACH(axis, 2) p.covered *= most(1.0F - most(uv[axis] - kept[axis], kept[axis] - uv[axis]), spread(0));
  return p;
}

INLINE void aim_as(int taps, bool clamps, bool patches, const weft_frame *f, int32_t pixel, int32_t row, weft_taps *xs, weft_taps *ys) {
  _Alignas(64) float keys[WEFT_SPAN / LANES];
  if (patches) anchor(taps, clamps, f, pixel, row, ys->whole, keys);
  for (int i = 0; i < f->width; i += LANES) {
    const floats columns = columns_from(f, i);
    for (int64_t j = 0, at = i; j < f->rows; j++, at += f->width) {
      const places p = find_places(taps, clamps, patches, f, columns, j);
      if (taps > 1) SAVE(xs->part + at, p.part[0]), SAVE(ys->part + at, p.part[1]);
      if (clamps && f->border == WEFT_CONSTANT) SAVE(ys->offsets[0] + at, p.covered);
      const int64_t number = i / LANES * 8 + j;
      const ints offset = patches ? CONVERT(madd(p.whole[1], spread(256), madd(p.whole[0], spread((float)pixel), spread(keys[number]))), ints)
                                  : byte_offset(taps, f, p.whole, pixel, row);
      SAVE(xs->offsets[0] + at, offset);
      if (patches) xs->whole[at] = ys->whole[number];
    }
  }
}

/* Wide runs would not leave a patch's rows in registers, and wide nearest pixels are just copied. */
INLINE int patch_bytes(int taps, int pixel) { return taps * taps * pixel <= (taps > 1 ? 64 : 4) ? PATCH(pixel) : 0; }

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
  const bool clamps = taps < 4 && f.clamps;
  const int run = (taps * pixel + 3) / 4 * 4;
  xs->patch_rows = clamps && weft_repeats(f.border) ? 0 : count_patch_rows(taps, &f, pixel, row, LANES, run, patch_bytes(taps, pixel), LANES / (pixel < 3 ? 2.0F : 3.0F));
  xs->octets = false;
  xs->covers = clamps && f.border == WEFT_CONSTANT;
  const bool patches = PATCH(1) > 0 && xs->patch_rows;
  EACH(each, 4) if (clamps == each / 2 && patches == each % 2) aim_as(taps, each / 2, each % 2, &f, pixel, row, xs, ys);
}

/* What a grain of columns takes its taps from. Each other copy of an image that repeats has a number
 * of its own. Stages test no taps in a grain that is from the image, so rounding must not put it there. */
enum { FROM_BOTH, FROM_BORDER, FROM_IMAGE };

INLINE void class_grains(int taps, const weft_frame *f, int32_t *kinds) {
  const weft_border border = f->border;
  const bool repeats = weft_repeats(border);
  for (int at = 0; at * WEFT_GRAIN < f->width; at += LANES) {
    const floats first = least((load_floats(ramp) + (float)at) * (float)WEFT_GRAIN, spread(f->last_column - (WEFT_GRAIN - 1)));
    floats corners[4][2], copies = {0};
    EACH(c, 4) project(divides(f), f, first + (float)(c % 2 * (WEFT_GRAIN - 1)), spread((float)(c / 2 * (f->rows - 1))), corners[c]);
    ints inside = spread_int(-1), outside = {0};
    EACH(axis, 2) {
      const float *terms = f->terms[axis], reach = magnitude(terms[0]) + magnitude(terms[1]) * WEFT_STRETCH + magnitude(terms[2]) * WEFT_TILE_ROWS;
      const float rim = (float)(taps == 4) + 2 * WEFT_SLACK + 1e-5F * reach;
      floats low = corners[0][axis], high = low, copy = {0};
      EACH(c, 4) low = least(low, corners[c][axis]), high = most(high, corners[c][axis]);
      low -= rim, high += rim;
      const float last = f->high[axis] - f->low[axis], size = last + (float)(border != WEFT_REFLECT || last == 0);
      if (repeats) copy = round_down(least(most((low - f->low[axis]) * (1 / size), spread(-9999)), spread(9999)));
      inside &= MASK(low >= madd(copy, spread(size), spread(f->low[axis]))) & MASK(high < madd(copy, spread(size), spread(f->high[axis])));
      outside |= MASK(high < f->low[axis] - 1) | MASK(low > f->high[axis] + 1);
      copies = madd(copies, spread(256), copy);
    }
    const ints kind = (inside & (CONVERT(copies, ints) * 4 + FROM_IMAGE)) | (outside & (repeats || border == WEFT_EDGE ? 0 : FROM_BORDER));
    SAVE(kinds + at, kind);
  }
}

INLINE void survey(int taps, const weft_frame *f, int shortest, weft_survey *found) {
  int32_t kinds[WEFT_STRETCH / WEFT_GRAIN];
  class_grains(taps, f, kinds);
  const int grains = f->width / WEFT_GRAIN;
  for (int from = 0, to = 1; to <= grains; to++) {
    if (to < grains && kinds[to] == kinds[from]) continue;
    const uint32_t run = (1U << to) - (1U << from);
    if (kinds[from] == FROM_BORDER) found->outside |= run;
    if (kinds[from] == FROM_IMAGE) found->inside |= run;
    if (kinds[from] != FROM_BOTH && to - from >= (kinds[from] == FROM_BORDER ? 2 : shortest)) found->cuts |= 1U << from | 1U << to;
    from = to;
  }
}

/* Each side of the image is a straight line in the output, so a row meets it once. A pixel is within
 * that side where across * i + margin >= 0. */
INLINE void find_spans(const weft_frame *f, int width, weft_spans *spans) {
  for (int j = 0; j < f->rows; j += LANES) {
    const floats row = load_floats(ramp) + (float)j;
    floats from = spread(0), last = spread((float)width - 1);
    for (int side = 0; side < 4; side++) {
      const float *terms = f->terms[side / 2], sign = side % 2 ? -1 : 1;
      const float limit = side % 2 ? f->high[side / 2] + WEFT_GRACE : f->low[side / 2] - WEFT_GRACE;
      const float across = sign * (terms[1] - limit * f->w[0]);
      const floats margin = sign * madd(row, spread(terms[2] - limit * f->w[1]), spread(terms[0] - limit * f->w[2]));
      const floats distance = least(most(margin / (magnitude(across) + 1e-20F), spread(-WEFT_SPAN)), spread(WEFT_SPAN));
      if (across < 0) last = least(last, round_down(distance));
      else from = most(from, -round_down(distance));
    }
    const ints ends[] = {CONVERT(from, ints), CONVERT(most(last + 1, from), ints)};
    SAVE(spans->from + j, ends[0]), SAVE(spans->to + j, ends[1]);
  }
  spans->shown = 0;
  for (int j = 0; j < f->rows; j++) spans->shown += spans->to[j] - spans->from[j];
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
    ints p = load_ints(t->whole + at) - (taps == 4), outside = load_ints(t->outside + at);
    if (repeats) p = modulo(p, period);
    EACH(k, taps) {
      const ints folded = repeats ? least_int(p, mirror - p) : least_int(most_int(p, spread_int(0)), spread_int(extent - 1));
      const ints offset = folded * stride;
      SAVE(t->offsets[k] + at, offset);
      if (border == WEFT_CONSTANT) outside |= MASK(folded != p) & 1 << k;
      p += 1;
      if (repeats) p &= MASK(p != period);
    }
    SAVE(t->outside + at, outside);
  }
}
