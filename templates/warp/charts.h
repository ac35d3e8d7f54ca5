/* The tables for a strip of lines. Each 16 bytes of a vector shuffle their taps out of a few windows
 * of a source line, in the same way on every row. */

enum { LINE_WINDOW = 16 };

/* The elements that a word stands for. Those that stay as they are need no floats. */
INLINE int per_word(weft_cell cell, int taps, bool as_it_is) { return !as_it_is ? 1 : taps == 2 ? 2 : 1 << cell; }

/* The bytes of an element in the line that windows read. */
INLINE int line_bytes(weft_cell cell, bool as_it_is) { return as_it_is || cell == WEFT_CELL_BYTE ? cell_bytes(cell) : 4; }

/* Samples in words that need more do as well by gathering. */
INLINE int most_windows(bool as_it_is) { return as_it_is ? WEFT_LINE_WINDOWS : 2; }

INLINE bool may_stay(weft_cell cell, int taps) { return taps == 1 || (taps == 2 && cell == WEFT_CELL_BYTE); }

/* Gives each word the least of the four in its 16 bytes. */
INLINE ints least_of_four(ints a) {
  const words lane = (words)CONVERT(load_floats(ramp), ints) & 3;
  EACH(step, 2) a = least_int(a, (ints)within_windows((words)a, (lane ^ (1U << step)) * 0x04040404 + 0x03020100));
  return a;
}

INLINE int32_t least_of_all(ints a) {
  a = least_of_four(a);
  int32_t found = a[0];
  EACH(q, QUARTETS) found = a[4 * q] < found ? a[4 * q] : found;
  return found;
}

/* Where an output column or row lies in the source. Only distances from it are in f32. */
typedef struct landmark {
  int32_t origin;
  float step, offset, low, high, last; /* the last four count from `origin` */
} landmark;

/* An edge or a constant border changes no more beyond a margin, so positions stop there. Two
 * columns of taps at an edge become the outermost pair, so that a line needs no rim. */
INLINE landmark find_landmark(int taps, const weft_lines *l, int axis, int64_t at) {
  const int margin = l->border == WEFT_EDGE ? taps / 4 * 2 : l->border == WEFT_CONSTANT ? 1 + taps / 2 : 1 << 29;
  const double exact = l->origin[axis] + l->step[axis] * (double)at, far = margin + 8 * LANES * WEFT_LINE_STEP;
  const double position = exact < -far ? -far : exact > l->extent[axis] + far ? l->extent[axis] + far : exact;
  const int32_t origin = (int32_t)position & -2; /* so that ties still round to even */
  const int32_t high = l->extent[axis] - 1 + margin - origin, last = high - (taps == 2 && !margin && axis == 0 && l->extent[axis] > 1);
  return (landmark){origin, (float)l->step[axis], (float)(position - origin), (float)(-margin - origin), (float)high, (float)last};
}

/* The first tap of each output that is `distance` on from a landmark. */
INLINE ints place_taps(int taps, const landmark *mark, floats distance, floats *part) {
  const floats offset = least(most(madd(distance, spread(mark->step), spread(mark->offset)), spread(mark->low)), spread(mark->high));
  const floats whole = least(whole_part(taps, offset), spread(mark->last));
  *part = offset - whole;
  return CONVERT(whole, ints) + (mark->origin - taps / 4);
}

INLINE void save_weights(weft_cell cell, int taps, bool as_it_is, weft_lines *l, int at, const floats *parts) {
  floats weights[4];
  words fixed[4];
  weigh(taps, parts[0], weights);
  EACH(k, taps) if (cell != WEFT_CELL_BYTE && (taps == 4 || k == 1)) SAVE(l->weights[taps == 4 ? k : 0] + at, weights[k]);
  if (cell != WEFT_CELL_BYTE) return;
  EACH(k, taps) fixed[k] = as_it_is ? low_bits(parts[k], 65535) : low_bits(weights[k], 1 << WEFT_PAIR_BITS);
  if (taps > 1 && !as_it_is) fixed[1] = (1 << WEFT_PAIR_BITS) - fixed[0] - (taps == 4 ? fixed[2] + fixed[3] : (words){0});
  EACH(k, taps / 2) {
    const words pair = (fixed[2 * k] & 0xffff) | fixed[2 * k + 1] << 16;
    SAVE(l->weights[k] + at, pair);
  }
}

/* Starts each window at the first element that is left, and returns how many that takes. An element
 * is `size` bytes, or else a pair of bytes `apart`, which take a half of a word each if it is alone. */
INLINE int save_windows(int count, int size, int apart, weft_lines *l, int at, ints *offsets) {
  const int bits = 32 >> count / 2;
  const uint32_t mask = ~0U >> (32 - bits), ones = count == 1 && size == 1 ? 0x00010001 : 0x01010101 & mask;
  const uint32_t pattern = size > 1 ? 0x03020100 & mask : count > 1 ? (uint32_t)apart << 8 : apart ? 0x80008000 | (uint32_t)apart << 16 : 0x80008000 | 0x80 << 16;
  for (int w = 0;; w++) {
    ints start = offsets[0];
    for (int e = 1; e < count; e++) start = least_int(start, offsets[e]);
    start = least_of_four(start);
    if (w && least_of_all(start) == INT32_MAX) return w;
    if (w == WEFT_LINE_WINDOWS) return w + 1;
    start &= start != INT32_MAX;
    words index = {0};
    for (int e = 0; e < count; e++) {
      const ints inside = offsets[e] <= start + (LINE_WINDOW - size - apart);
      index |= (((((words)offsets[e] - (words)start) * ones + pattern) | (words)~inside) & mask) << bits * e;
      offsets[e] = choose(inside, spread_int(INT32_MAX), offsets[e]);
    }
    SAVE(l->index[w] + at, index);
    EACH(q, QUARTETS) l->starts[w][at / 4 + q] = start[4 * q];
  }
}

/* Lists the elements of a line that lie beyond the image, each with the element that it copies. */
INLINE bool list_rim(weft_lines *l) {
  l->rim_count = 0;
  if (l->first < -WEFT_LINE_RIM || l->end > l->extent[0] + WEFT_LINE_RIM) return false;
  for (int32_t p = l->first; p < l->end; p++) {
    if (p >= 0 && p < l->extent[0]) {
      p = l->extent[0] - 1;
      continue;
    }
    const int32_t from = (int32_t)weft_fold(l->border, p, l->extent[0]);
    if (from >= 0 && (from < l->first || from >= l->end)) return false;
    for (int c = 0; c < l->channels; c++, l->rim_count++) {
      l->rim[l->rim_count].to = (p - l->first) * l->channels + c;
      l->rim[l->rim_count].from = from < 0 ? -1 : (from - l->first) * l->channels + c;
    }
  }
  return true;
}

/* Refuses steps that would overflow a staged line, and positions that would overflow 32 bits. */
INLINE bool set_steps(weft_lines *l) {
  bool near = true;
  EACH(axis, 2) {
    l->origin[axis] = l->matrix[3 * axis + 2] / l->matrix[8], l->step[axis] = l->matrix[4 * axis] / l->matrix[8];
    const double step = l->step[axis] < 0 ? -l->step[axis] : l->step[axis], room = 0x1p28 - step * (double)(axis ? l->window->height : l->window->width);
    near &= step <= WEFT_LINE_STEP && l->origin[axis] < room && -l->origin[axis] < room;
  }
  return near;
}

/* It runs once for a strip, so one copy serves every type. */
INLINE void chart_lines(int taps, weft_lines *l) {
  l->fits = set_steps(l);
  if (!l->fits) return;
  const weft_cell cell = l->cell;
  const bool as_it_is = may_stay(cell, taps) && l->as_it_is;
  const int count = per_word(cell, taps, as_it_is), size = line_bytes(cell, as_it_is), each = count * LANES;
  const floats lanes = load_floats(ramp) * (float)count;
  const float inverse = 1.0F / (float)l->channels;
  ints low = spread_int(INT32_MAX), high = spread_int(INT32_MIN);
  uint8_t needs[WEFT_LINE / LANES];
  uint32_t order = 0;
  for (int c = 0; l->order && c < l->channels; c++) order |= (uint32_t)l->order[c] << 8 * c;
  int length = 0;
  l->windows = 1;
  for (int next = 0; next < l->count; next += each, length += LANES) {
    const int start = (int)weft_min(next, weft_max(l->count - each, 0)); /* the last vector reaches back */
    const int skipped = (int)(((float)start + 0.5F) * inverse);
    const landmark mark = find_landmark(taps, l, 0, l->column + skipped);
    ints offsets[4];
    floats parts[4] = {0};
    for (int e = 0; e < count; e++) {
      const floats element = least(lanes + (float)(start + e), spread((float)l->count - 1)), column = round_down((element + 0.5F) * inverse);
      ints channel = CONVERT(element - column * (float)l->channels, ints);
      if (l->order) channel = (ints)within_windows((words){0} + order, (words)channel | 0x80808000);
      const ints pixel = place_taps(taps, &mark, column - (float)skipped, &parts[e]);
      if (e == 0 && next == 0) l->anchor = pixel[0];
      low = least_int(low, pixel), high = most_int(high, pixel);
      offsets[e] = ((pixel - l->anchor) * l->channels + channel) * size;
    }
    save_weights(cell, taps, as_it_is, l, length, parts);
    const int need = save_windows(count, size, cell == WEFT_CELL_BYTE && taps > 1 ? l->channels : 0, l, length, offsets);
    needs[length / LANES] = (uint8_t)need;
    l->windows = need > l->windows ? need : l->windows;
  }
  l->first = least_of_all(low), l->end = taps - least_of_all(-high);
  l->fits = l->windows <= most_windows(as_it_is) && list_rim(l);
  if (cell != WEFT_CELL_BYTE && taps > 1 && l->channels == 4 && !l->order) l->windows = 0; /* each quartet is a pixel, and needs no shuffle */
  for (int at = 0; l->fits && l->windows > 1 && at < length; at += LANES) {
    for (int w = needs[at / LANES]; w < l->windows; w++) {
      const ints nothing = spread_int(-1);
      SAVE(l->index[w] + at, nothing);
      EACH(q, QUARTETS) l->starts[w][at / 4 + q] = l->starts[0][at / 4 + q];
    }
  }
}
