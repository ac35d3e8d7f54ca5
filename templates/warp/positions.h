typedef struct position {
  ints whole;
  floats part;
} position;

INLINE position split(int taps, floats offset, int32_t origin) {
  const ints whole = taps == 1 ? nearest(offset) : CONVERT(offset, ints);
  return (position){whole + origin, offset - CONVERT(whole, floats)};
}

/* The positions of a vector that starts at column `i` of row `j`. */
INLINE void position_at(int taps, const weft_frame *f, int i, int j, position *x, position *y) {
  static const float ramp[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const floats column = load_floats(ramp) + (float)i;
  floats u = madd(column, spread(f->u[1]), spread(f->u[0] + f->u[2] * (float)j));
  floats v = madd(column, spread(f->v[1]), spread(f->v[0] + f->v[2] * (float)j));
  if (f->w[0] != 0 || f->w[1] != 0) {
    const floats inverse = 1.0F / madd(column, spread(f->w[0]), spread(1 + f->w[1] * (float)j));
    u *= inverse;
    v *= inverse;
  }
  *x = split(taps, u, f->x);
  *y = split(taps, v, f->y);
}

INLINE ints first_tap(int taps, position x, position y, int32_t pixel, int32_t row) {
  return (x.whole - (taps == 4)) * pixel + (y.whole - (taps == 4)) * row;
}

INLINE void locate(int taps, const weft_frame *frame, const weft_read *read, weft_taps *xs, weft_taps *ys, int at) {
  const weft_frame f = *frame;
  const int32_t pixel = read ? read->pixel : 0, row = read ? read->row : 0;
  for (int j = 0; j < f.rows; j++) {
    for (int i = 0; i < f.width; i += LANES, at += LANES) {
      position x, y;
      position_at(taps, &f, i, j, &x, &y);
      if (taps > 1 || !read) SAVE(xs->part + at, x.part), SAVE(ys->part + at, y.part);
      if (read) {
        const ints offset = first_tap(taps, x, y, pixel, row);
        SAVE(xs->offsets[0] + at, offset);
      } else {
        const ints none = {0};
        SAVE(xs->whole + at, x.whole), SAVE(ys->whole + at, y.whole);
        SAVE(xs->outside + at, none), SAVE(ys->outside + at, none);
      }
    }
  }
}

/* The first quotient is good to a few hundred, and the second to one. */
INLINE ints modulo(ints p, int32_t period) {
  const float inverse = 1.0F / (float)period;
  EACH(round, 2) p -= nearest(CONVERT(p, floats) * inverse) * period;
  return p + (p >> 31 & period);
}

INLINE void fold(int taps, weft_taps *t, int count, weft_border border, int32_t extent, int32_t stride) {
  const bool repeats = border >= WEFT_REFLECT && border <= WEFT_WRAP && extent > 1;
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
