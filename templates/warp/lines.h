/* Resizes whose pixels keep their form. A row is then a line of elements, whatever its channels, and
 * every four of them shuffle their taps out of one or two windows, by tables that all rows share. */

enum { LINE_WINDOW = 16, QUADS = LANES / 4 };

/* Gives each word the least of the four in its window's worth of lanes. */
INLINE ints least_of_four(ints a) {
  const words lane = (words)CONVERT(load_floats(ramp), ints) & 3;
  EACH(step, 2) a = least_int(a, (ints)within_windows((words)a, (lane ^ (1U << step)) * 0x04040404 + 0x03020100));
  return a;
}

/* Where the elements from `at` lie in the source. Only their distances from the first are in f32. */
INLINE ints place_elements(int taps, const weft_lines *l, int at, ints *channel, floats *part) {
  const floats element = least(load_floats(ramp) + (float)at, spread((float)l->count - 1));
  const floats pixel = round_down((element + 0.5F) * (1.0F / (float)l->channels));
  *channel = CONVERT(element - pixel * (float)l->channels, ints);
  const double exact = l->origin[0] + l->step[0] * ((double)l->column + pixel[0]), far = 2 * LANES * WEFT_LINE_STEP;
  const double position = exact < -far ? -far : exact > l->extent[0] + far ? l->extent[0] + far : exact;
  const int32_t origin = (int32_t)position & -2;
  /* Beyond this margin, an edge or a constant border changes no more. */
  const int margin = l->border == WEFT_EDGE ? taps / 4 : l->border == WEFT_CONSTANT ? 1 + taps / 4 : WEFT_LINE_RIM + 1;
  const int32_t last = l->extent[0] - 1 + margin - origin;
  floats offset = madd(pixel - pixel[0], spread((float)l->step[0]), spread((float)(position - origin)));
  offset = least(most(offset, spread((float)(-margin - origin))), spread((float)last));
  const floats whole = least(whole_part(taps, offset), spread((float)(last - (taps == 2 && !margin && l->extent[0] > 1))));
  *part = offset - whole;
  return CONVERT(whole, ints) + (origin - taps / 4);
}

INLINE void save_weights(weft_cell cell, int taps, weft_lines *l, int at, floats part) {
  floats weights[4];
  weigh(taps, part, weights);
  if (cell != WEFT_CELL_BYTE) {
    EACH(k, taps) if (taps == 4 || k == 1) SAVE(l->weights[k] + at, weights[k]);
    return;
  }
  words fixed[4];
  EACH(k, taps) fixed[k] = low_bits(weights[k], 1 << WEFT_PAIR_BITS);
  if (taps == 4) fixed[1] = (1 << WEFT_PAIR_BITS) - fixed[0] - fixed[2] - fixed[3];
  EACH(k, taps / 2) {
    const words pair = taps == 2 ? pair_weights(part) : (fixed[2 * k] & 0xffff) | fixed[2 * k + 1] << 16;
    SAVE(l->weights[k] + at, pair);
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
      l->rim[l->rim_count].from = from < 0 ? WEFT_LINE_VALUE : (from - l->first) * l->channels + c;
    }
  }
  return true;
}

INLINE void chart_lines(weft_cell cell, int taps, weft_lines *l) {
  const bool bytes = cell == WEFT_CELL_BYTE, paired = bytes && taps > 1;
  const int size = bytes ? 1 : 4, slack = LINE_WINDOW - size - (paired ? l->channels : 0);
  const uint32_t each = !bytes ? 0x01010101 : paired ? 0x00010001 : 1;
  const uint32_t pattern = !bytes ? 0x03020100 : paired ? 0x80008000 | (uint32_t)l->channels << 16 : 0x80808000;
  ints low = spread_int(INT32_MAX), high = spread_int(INT32_MIN), spilt = {0}, lost = {0};
  for (int at = 0; at < l->count; at += LANES) {
    ints channel;
    floats part;
    const ints pixel = place_elements(taps, l, at, &channel, &part);
    if (at == 0) l->anchor = pixel[0];
    low = least_int(low, pixel), high = most_int(high, pixel);
    save_weights(cell, taps, l, at, part);
    const ints offset = ((pixel - l->anchor) * l->channels + channel) * size, first = least_of_four(offset);
    const ints starts[] = {first, most_int(-least_of_four(-offset) - slack, first)}, second = offset - first > slack;
    spilt |= second;
    lost |= second & (offset < starts[1]);
    EACH(w, 2) {
      const words index = ((words)(offset - starts[w]) * each + pattern) | (words)(w ? ~second : second);
      SAVE(l->index[w] + at, index);
      EACH(q, QUADS) l->starts[w][at / 4 + q] = starts[w][4 * q];
    }
  }
  const ints found[] = {least_of_four(low), least_of_four(-high), least_of_four(spilt), least_of_four(lost)};
  int32_t all[4];
  EACH(i, 4) EACH(q, QUADS) all[i] = q && all[i] < found[i][4 * q] ? all[i] : found[i][4 * q];
  l->first = all[0], l->end = taps - all[1], l->split = all[2];
  l->fits = !all[3] && list_rim(l);
}

INLINE words look_up(bool split, const weft_lines *l, const uint8_t *base, int64_t quad_at, uint32_t flip) {
  words found = {0};
  EACH(w, 1 + split) found |= within_windows(load_windows(base, l->starts[w] + quad_at) ^ flip, (words)load_ints(l->index[w] + 4 * quad_at));
  return found;
}

/* Bytes come out in units of their pairs' weights. */
INLINE void filter_line_as(weft_cell cell, int taps, bool split, const weft_lines *l, const uint8_t *line, uint32_t flip, float *out) {
  const int64_t pixel = (int64_t)l->channels * (cell == WEFT_CELL_BYTE ? 1 : 4), end = (l->count + 3) / 4;
  const uint8_t *base = line + (l->anchor - l->first) * pixel;
  WEFT_UNROLL(2)
  for (int64_t q = 0; q < end; q += QUADS) {
    floats sum = {0};
    if (cell == WEFT_CELL_BYTE) {
      ints total = taps == 1 ? (ints)look_up(split, l, base, q, flip) : spread_int(0);
      EACH(k, taps / 2) total += dot_pairs(look_up(split, l, base + 2 * k * pixel, q, flip), (words)load_ints(l->weights[k] + 4 * q));
      sum = CONVERT(total, floats);
    }
    EACH(k, taps) if (cell != WEFT_CELL_BYTE) {
      const floats tap = (floats)look_up(split, l, base + k * pixel, q, 0);
      const floats weight = taps > 1 ? load_floats(l->weights[taps == 2 ? 1 : k] + 4 * q) : tap;
      if (taps == 2 && k == 0) sum = madd(-tap, weight, tap);
      else accumulate(taps, k, &sum, tap, weight);
    }
    SAVE(out + 4 * q, sum);
  }
}

/* Readies a line of bytes or floats from a blend of source rows, and gives it its rim. */
INLINE void stage_line(weft_cell cell, int taps, weft_lines *l, const weft_read *read, const int64_t *rows, const float *weights) {
  const int bytes = cell_bytes(cell), size = cell == WEFT_CELL_BYTE ? 1 : 4;
  const int64_t first = weft_max(l->first, 0), count = (weft_min(l->end, l->extent[0]) - first) * l->channels;
  uint8_t *const line = (uint8_t *)l->line, *const inside = line + (first - l->first) * l->channels * size, spare[4][sizeof(floats)];
  const void *from[4];
  EACH(k, taps) {
    const int64_t offset = rows[k] * read->row + first * read->pixel;
    from[k] = read->base + offset;
    if (size == 4 && count > 0 && count < LANES && offset + LANES * bytes - 4 > read->last)
      from[k] = memcpy(memset(spare[k], 0, sizeof spare[k]), from[k], (size_t)(count * bytes));
  }
  if (count > 0 && size == 1) memcpy(inside, from[0], (size_t)count);
  if (count > 0 && size == 4) blend_as((weft_dtype)cell, WEFT_F32, taps, from, weights, 0, (int)weft_max(count, LANES), inside);
  for (int i = 0; i < l->rim_count; i++) memcpy(line + l->rim[i].to * size, line + l->rim[i].from * size, (size_t)size);
}

/* Filters a source row, or the blend of `count` of them. Windows read past their taps, so they take
 * a row where it lies only if it needs no rim and is not the last. */
INLINE void filter_line(weft_cell cell, int taps, weft_lines *l, const weft_read *read, int count, const int64_t *rows, const float *weights, float *out) {
  const int64_t offset = rows[0] * read->row;
  const uint8_t *line = (const uint8_t *)l->line;
  if (cell != WEFT_CELL_BYTE && taps > 1 && count > 1) stage_line(cell, taps, l, read, rows, weights);
  else if (cell == WEFT_CELL_F16 || l->rim_count || offset + (int64_t)l->end * read->pixel + LINE_WINDOW > read->last) stage_line(cell, 1, l, read, rows, &ramp[1]);
  else line = read->base + offset + (int64_t)l->first * read->pixel;
  EACH(split, 2) if (l->split == split) filter_line_as(cell, taps, split, l, line, cell == WEFT_CELL_BYTE ? read->flip : 0, out);
}

/* Floats that shrink are blended first, and filtered once for each output row. Otherwise each source
 * row is filtered once, and held. */
INLINE void resize_lines(weft_cell cell, int taps, weft_lines *l, const weft_read *given, const weft_write *write, int64_t top, int64_t bottom) {
  const weft_read read = *given;
  const float unit = cell == WEFT_CELL_BYTE && taps > 1 ? 1 << WEFT_PAIR_BITS : 1, scale = *write->scale / unit, bias = *write->bias;
  const bool blends_first = cell != WEFT_CELL_BYTE && taps > 1 && (l->step[1] > 1 || l->step[1] < -1);
  if (cell == WEFT_CELL_BYTE) ((uint8_t *)l->line)[WEFT_LINE_VALUE] = (uint8_t)read.value;
  else l->line[WEFT_LINE_VALUE] = write->value;
  int64_t held[4];
  EACH(k, taps) held[k] = WEFT_NO_ROW;
  uint8_t *dst = write->base;
  for (int64_t y = top; y < bottom; y++, dst += write->row) {
    weft_under under;
    weft_find_under(&under, l->origin[1] + l->step[1] * (double)y, taps, l->border, l->extent[1]);
    const void *from[4];
    const bool once = blends_first && under.taps > 1 && (under.rows[0] | under.rows[taps - 1]) >= 0;
    const int count = once ? 1 : under.taps;
    for (int k = 0; k < count; k++) {
      const int place = (under.first + k) & (taps - 1);
      from[k] = l->rows[place];
      if (!once && held[place] == under.rows[k]) continue;
      held[place] = once ? WEFT_NO_ROW : under.rows[k];
      if (under.rows[k] >= 0) filter_line(cell, taps, l, &read, once ? taps : 1, under.rows + k, under.weights, l->rows[place]);
      else for (int i = 0; i < l->count; i++) l->rows[place][i] = write->value * unit;
    }
    EACH(k, taps) under.weights[k] = once ? scale : under.weights[k] * scale;
    l->blend(from, under.weights, count, bias, l->count, dst);
  }
}
