/* The tables for a strip of lines. Each 16 bytes of a vector shuffle their taps out of a few windows
 * of a source line, in the same way on every row. A strip that goes directly has an eight in place of
 * those windows. */

enum { LINE_WINDOW = 16 };

/* A strip's `windows` is how many each tap needs. Floats may do with less: one window for both linear
 * taps of a single channel, or no shuffle where 16 bytes are a pixel. */
enum { SHARED_WINDOW = -1, WHOLE_PIXELS };

/* The elements that a word stands for. Those that stay as they are need no floats. */
INLINE int per_word(weft_cell cell, int taps, bool as_it_is) { return !as_it_is ? 1 : taps == 2 ? 2 : 1 << cell; }

/* The bytes of an element in the line that windows read. */
INLINE int line_bytes(weft_cell cell, bool as_it_is) { return as_it_is || cell == WEFT_CELL_BYTE ? cell_bytes(cell) : 4; }

/* Samples in words that need more do as well by gathering. */
INLINE int most_windows(bool as_it_is) { return as_it_is ? WEFT_LINE_WINDOWS : 2; }

/* Whether samples that the store would not change can do without floats. */
INLINE bool may_stay(weft_cell cell, int taps) { return taps == 1 || (taps == 2 && cell == WEFT_CELL_BYTE); }
INLINE bool filters_floats(weft_cell cell, int taps) { return cell != WEFT_CELL_BYTE && taps > 1; }
INLINE bool may_go_directly(weft_cell cell, int taps) { return cell != WEFT_CELL_BYTE && taps == 2; }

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

/* The taps of a vector of output rows. */
typedef struct line_rows {
  int32_t first[LANES], gaps[LANES]; /* to the first tap of the row below */
  float part[LANES], weights[4][LANES];
} line_rows;

INLINE void place_rows(int taps, const weft_lines *l, int64_t y, line_rows *rows) {
  const landmark mark = find_landmark(taps, l, 1, y);
  floats part, weights[4];
  const ints below = place_taps(taps, &mark, load_floats(ramp) + 1.0F, &part), first = place_taps(taps, &mark, load_floats(ramp), &part), gaps = below - first;
  weigh(taps, part, weights);
  SAVE(rows->first, first), SAVE(rows->gaps, gaps), SAVE(rows->part, part);
  EACH(k, taps) SAVE(rows->weights[k], weights[k]);
}

/* Floats get a cubic's four weights, or a linear filter's second. Bytes get two in each word: the second
 * of each of two elements that stay bytes, or else those of neighbouring taps. */
INLINE void save_weights(weft_cell cell, int taps, bool as_it_is, weft_lines *l, int at, const floats *parts) {
  floats weights[4];
  words fixed[4];
  weigh(taps, parts[0], weights);
  if (cell != WEFT_CELL_BYTE) {
    EACH(k, taps) if (taps == 4 || k == 1) SAVE(l->weights[taps == 4 ? k : 0] + at, weights[k]);
    return;
  }
  EACH(k, taps) fixed[k] = as_it_is ? low_bits(parts[k], 65535) : low_bits(weights[k], 1 << WEFT_PAIR_BITS);
  if (taps > 1 && !as_it_is) fixed[1] = (1 << WEFT_PAIR_BITS) - fixed[0] - (taps == 4 ? fixed[2] + fixed[3] : (words){0}); /* so that they sum to 1 */
  EACH(k, taps / 2) {
    const words pair = (fixed[2 * k] & 0xffff) | fixed[2 * k + 1] << 16;
    SAVE(l->weights[k] + at, pair);
  }
}

/* The shuffle index of an element at the start of its window, where a word has `count` elements. Each
 * is `size` bytes, or else a byte and its next tap, which lies `apart`. If those have a word to
 * themselves, they take a half each. */
INLINE uint32_t first_index(int count, int size, int apart) {
  if (size > 1) return 0x03020100;
  if (count > 1) return (uint32_t)apart << 8;
  return 0x80008000 | (uint32_t)(apart ? apart : 0x80) << 16;
}

/* Starts each window at the first element that is left, and returns how many that takes. An element
 * that has its window is left at INT32_MAX. */
INLINE int save_windows(int count, int size, int apart, weft_lines *l, int at, ints *offsets) {
  const int bits = 32 >> count / 2;
  const uint32_t mask = ~0U >> (32 - bits), pattern = first_index(count, size, apart);
  const uint32_t ones = count == 1 && size == 1 ? 0x00010001 : 0x01010101; /* in the bytes of an index that count */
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

/* The first taps of some elements of a strip, as a count of elements from its anchor. The first call
 * sets the anchor. `extremes` gathers the least and the greatest pixel. */
INLINE ints place_elements(int taps, weft_lines *l, const landmark *mark, int skipped, floats elements, floats *part, ints *extremes) {
  const floats element = least(elements, spread((float)l->count - 1)), column = round_down((element + 0.5F) * (1.0F / (float)l->channels));
  ints channel = CONVERT(element - column * (float)l->channels, ints);
  if (l->reorders) channel = (ints)within_windows((words){0} + l->order, (words)channel | 0x80808000);
  const ints pixel = place_taps(taps, mark, column - (float)skipped, part);
  if (l->anchor == INT32_MIN) l->anchor = pixel[0];
  extremes[0] = least_int(extremes[0], pixel), extremes[1] = most_int(extremes[1], pixel);
  return (pixel - l->anchor) * l->channels + channel;
}

/* Gives each quartet the eight that starts at its first tap, or else the last in the row. Returns
 * whether those hold both taps of each element. */
INLINE bool save_eights(weft_lines *l, int at, ints firsts) {
  const ints start = least_int(least_of_four(firsts), spread_int((l->extent[0] - l->anchor) * l->channels - 8)), place = firsts - start;
  EACH(k, 2) {
    const words index = index_in_eight(place + k * l->channels);
    SAVE(l->index[k] + at, index);
  }
  EACH(q, QUARTETS) l->starts[0][at / 4 + q] = start[4 * q] * cell_bytes(l->cell);
  if (l->plain == at / LANES && l->channels >= 3 && !l->reorders && least_of_all(-place) > -l->channels) l->plain++;
  return least_of_all(-place) > l->channels - 8;
}

/* A vector with fewer windows than the strip takes nothing from the rest. */
INLINE void pad_windows(weft_lines *l, const uint8_t *needs, int length) {
  const ints nothing = spread_int(-1);
  for (int at = 0; at < length; at += LANES) {
    for (int w = needs[at / LANES]; w < l->windows; w++) {
      SAVE(l->index[w] + at, nothing);
      EACH(q, QUARTETS) l->starts[w][at / 4 + q] = l->starts[0][at / 4 + q];
    }
  }
}

/* Whether no element's first tap is the last float in its window. */
INLINE bool leaves_last_float(const weft_lines *l, int length) {
  ints highest = {0};
  for (int at = 0; at < length; at += LANES) highest = most_int(highest, load_ints(l->index[0] + at) & 0xff);
  return -least_of_all(-highest) < LINE_WINDOW - 4;
}

/* It runs once for a strip, so one copy serves every type. */
INLINE bool fill_chart(int taps, weft_lines *l) {
  const weft_cell cell = l->cell;
  const bool as_it_is = may_stay(cell, taps) && l->as_it_is, direct = may_go_directly(cell, taps) && l->direct, threes = direct && l->channels == 3;
  const int count = per_word(cell, taps, as_it_is), size = line_bytes(cell, as_it_is), each = threes ? 3 * QUARTETS : count * LANES;
  const ints lane = CONVERT(load_floats(ramp), ints);
  const floats lanes = CONVERT(threes ? (lane >> 2) * 3 + least_int(lane & 3, spread_int(2)) : lane * count, floats);
  ints extremes[] = {spread_int(INT32_MAX), spread_int(INT32_MIN)};
  uint8_t needs[WEFT_LINE / LANES];
  int length = 0;
  l->windows = 1, l->plain = 0, l->anchor = INT32_MIN;
  for (int next = 0; next < l->count; next += each, length += LANES) {
    const int start = (int)weft_min(next, weft_max(l->count - each, 0)); /* the last vector reaches back */
    const int skipped = (int)(((float)start + 0.5F) * (1.0F / (float)l->channels));
    const landmark mark = find_landmark(taps, l, 0, l->column + skipped);
    ints firsts[4];
    floats parts[4] = {0};
    for (int e = 0; e < count; e++) firsts[e] = place_elements(taps, l, &mark, skipped, lanes + (float)(start + e), parts + e, extremes);
    save_weights(cell, taps, as_it_is, l, length, parts);
    if (direct && !save_eights(l, length, firsts[0])) return false;
    if (direct) continue;
    for (int e = 0; e < count; e++) firsts[e] *= size;
    const int need = save_windows(count, size, cell == WEFT_CELL_BYTE && taps > 1 ? l->channels : 0, l, length, firsts);
    needs[length / LANES] = (uint8_t)need;
    l->windows = need > l->windows ? need : l->windows;
  }
  l->first = least_of_all(extremes[0]), l->end = taps - least_of_all(-extremes[1]);
  if (l->windows > most_windows(as_it_is) || !list_rim(l)) return false;
  if (filters_floats(cell, taps) && l->channels == 4 && !l->reorders) l->windows = WHOLE_PIXELS;
  if (filters_floats(cell, taps) && taps == 2 && l->channels == 1 && l->windows == 1 && !direct && leaves_last_float(l, length)) l->windows = SHARED_WINDOW;
  if (l->windows > 1) pad_windows(l, needs, length);
  return !direct || !l->rim_count;
}

/* Going directly filters a source row again for each output row that needs it. Pixels of three channels
 * fill less of a vector, so they can afford that less. */
INLINE bool suits_direct(int taps, const weft_lines *l) {
  const bool wide = l->count >= LANES && (int64_t)l->extent[0] * l->channels >= 8;
  return may_go_directly(l->cell, taps) && l->same_type && l->channels <= 4 && wide && magnitude((float)l->step[1]) > (l->channels == 3 ? 1.05F : 0.85F);
}

INLINE void chart_lines(int taps, weft_lines *l) {
  l->fits = set_steps(l);
  if (!l->fits) return;
  l->direct = suits_direct(taps, l);
  while (!(l->fits = fill_chart(taps, l)) && l->direct) l->direct = false;
}
