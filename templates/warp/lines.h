/* Resizes whose pixels keep their form. A row is then a line of elements, whatever its channels. */

/* The taps of one vector of a line: a vector for each tap, or for each pair of bytes. */
INLINE void look_up_taps(weft_cell cell, int taps, int windows, const weft_lines *l, const uint8_t *base, int64_t pixel, int64_t quartet, words *found) {
  const int together = cell == WEFT_CELL_BYTE ? 2 : 1;
  if (windows == SHARED_WINDOW) {
    const words window = load_windows(base, l->starts[0] + quartet), index = (words)load_ints(l->index[0] + 4 * quartet);
    EACH(k, 2) found[k] = within_windows(window, index + 0x04040404U * (unsigned)k);
  }
  EACH(pair, taps / 2) if (windows == WHOLE_PIXELS) {
    floats both[2];
    load_eights(WEFT_CELL_F32, base + 32 * pair, l->starts[0] + quartet, both);
    halve_eights(both);
    EACH(k, 2) found[2 * pair + k] = (words)both[k];
  }
  EACH(w, windows) {
    words index = (words)load_ints(l->index[w] + 4 * quartet);
    HOLD(index);
    EACH(k, (taps + together - 1) / together) found[k] |= within_windows(load_windows(base + k * together * pixel, l->starts[w] + quartet), index);
  }
}

/* Weighs those taps. Bytes come out in 256ths if they stay bytes, and otherwise in units of their
 * pairs' weights. */
INLINE floats filter_vector(weft_cell cell, int taps, bool as_it_is, const weft_lines *l, const words *found, uint32_t flip, int64_t quartet) {
  const bool bytes = cell == WEFT_CELL_BYTE;
  if (taps == 1) return as_it_is || !bytes ? (floats)found[0] : CONVERT((ints)(found[0] ^ (flip & 0xff)), floats);
  floats weights[4], sum = {0};
  EACH(k, taps) weights[k] = load_floats(l->weights[k] + 4 * quartet);
  if (taps == 2) HOLD(weights[0]);
  if (as_it_is) return (floats)between_pairs(raise_bytes(found[0] ^ flip), (found[0] ^ flip) & 0xff00ff00, (words)weights[0]);
  if (bytes) {
    ints total = {0};
    EACH(k, taps / 2) total += dot_pairs(found[k] ^ (flip & 0x00ff00ff), (words)weights[k]);
    return CONVERT(total, floats);
  }
  if (taps == 2) return between((floats)found[0], (floats)found[1], weights[0]);
  EACH(k, taps) accumulate(taps, k, &sum, (floats)found[k], weights[k]);
  return sum;
}

/* What a filtered sample of 1 comes to. */
INLINE float filtered_unit(weft_cell cell, int taps) { return cell == WEFT_CELL_BYTE && taps > 1 ? 1 << WEFT_PAIR_BITS : 1; }

/* An output row in the making. */
typedef struct line_row {
  const uint8_t *base;     /* the anchor of the line to filter */
  const uint8_t *source;   /* the anchor of the last source row that it came from */
  int64_t ahead[2];        /* from there to rows that will soon be needed */
  const void *filtered[4]; /* the lines that it blends */
  float weights[4], bias;  /* with two lines, the weights of the row below follow */
  uint8_t *dst;
  int64_t next;            /* from there to the next output row */
} line_row;

/* Only an enlargement makes two output rows at once, and it needs no second window. */
INLINE bool may_have_windows(weft_cell cell, int taps, bool as_it_is, int outputs, int windows) {
  if (windows == SHARED_WINDOW) return filters_floats(cell, taps) && taps == 2;
  if (windows == WHOLE_PIXELS) return filters_floats(cell, taps);
  return windows <= (outputs > 1 ? 1 : most_windows(as_it_is));
}

/* Filters a line into `held`. With `blends`, the line is the last of so many that make `outputs` rows
 * of the source's type, and those are stored on the way, so that arithmetic overlaps with memory. */
INLINE void filter_line_as(weft_cell cell, int taps, bool as_it_is, int blends, int outputs, const weft_lines *l, const line_row *given, uint32_t flip, float *held) {
  const line_row row = *given;
  const int size = line_bytes(cell, as_it_is), bytes = cell_bytes(cell), count = per_word(cell, taps, as_it_is);
  const int64_t pixel = (int64_t)l->channels * size, last = weft_max(l->count - count * LANES, 0);
  const uintptr_t soon[] = {(uintptr_t)row.source + (uintptr_t)row.ahead[0], (uintptr_t)row.source + (uintptr_t)row.ahead[1]};
  const uintptr_t later = (uintptr_t)row.dst + (uintptr_t)(outputs * row.next);
  uint8_t *const dst[] = {row.dst, row.dst + (outputs > 1) * row.next};
  EACH(form, 2 + WEFT_LINE_WINDOWS) {
    const int windows = form + SHARED_WINDOW;
    if (!may_have_windows(cell, taps, as_it_is, outputs, windows) || l->windows != windows) continue;
    for (int64_t q = 0, at = 0; is_left(&at, last, count * LANES); q += QUARTETS, at += count * LANES) {
      EACH(i, 1 + (blends == 1 && taps > 1)) WEFT_PREFETCH(soon[i], l->starts[0][q] >> (size > bytes));
      words found[4] = {0};
      look_up_taps(cell, taps, windows, l, row.base, pixel, q, found);
      const floats filtered = filter_vector(cell, taps, as_it_is, l, found, flip, q);
      floats others[3];
      EACH(k, blends - 1) others[k] = load_floats((const float *)row.filtered[k] + at);
      if (blends != 1) SAVE((uint8_t *)held + at * (4 / count), filtered);
      EACH(j, outputs) {
        floats sum = spread(row.bias);
        EACH(k, blends) sum = as_it_is ? filtered : madd(k + 1 < blends ? others[k] : filtered, spread(row.weights[blends * j + k]), sum);
        if (j == 0) WEFT_PREFETCH(later, at * bytes);
        put_pixels(as_it_is ? WEFT_F32 : (weft_dtype)cell, 1, dst[j] + at * bytes, &sum);
      }
    }
  }
}

/* Inlined in the loop over rows, these loops would have to share their registers with it. */
#define DEFINE_FILTER(name, cell, taps) \
  APART void name(bool as_it_is, int blends, int outputs, const weft_lines *l, const line_row *row, uint32_t flip, float *held) { \
    if (may_stay(cell, taps) && as_it_is && (taps) == 1 && blends) filter_line_as(cell, taps, true, 1, 1, l, row, flip, held); \
    else if (may_stay(cell, taps) && as_it_is) filter_line_as(cell, taps, true, 0, 0, l, row, flip, held); \
    else if (!filters_floats(cell, taps) || !blends) filter_line_as(cell, taps, false, 0, 0, l, row, flip, held); \
    else if (blends == 1) filter_line_as(cell, taps, false, 1, 1, l, row, flip, held); \
    else if ((taps) == 2 && outputs == 2) filter_line_as(cell, taps, false, 2, 2, l, row, flip, held); \
    else filter_line_as(cell, taps, false, taps, 1, l, row, flip, held); \
  }
#define DEFINE_FILTERS(name, cell) DEFINE_FILTER(name##1, cell, 1) DEFINE_FILTER(name##2, cell, 2) DEFINE_FILTER(name##4, cell, 4)
DEFINE_FILTERS(filter_f32_line, WEFT_CELL_F32)
DEFINE_FILTERS(filter_f16_line, WEFT_CELL_F16)
DEFINE_FILTERS(filter_byte_line, WEFT_CELL_BYTE)
#define BY_TAPS(name) (taps == 1 ? name##1 : taps == 2 ? name##2 : name##4)
#define FILTER_LINE (cell == WEFT_CELL_F32 ? BY_TAPS(filter_f32_line) : cell == WEFT_CELL_F16 ? BY_TAPS(filter_f16_line) : BY_TAPS(filter_byte_line))

/* Readies a line from a source row, or from a blend of `taps` rows of floats, and gives it its rim. */
INLINE void stage_line(weft_cell cell, int size, int taps, weft_lines *l, const weft_read *read, const int64_t *rows, const float *weights) {
  const int bytes = cell_bytes(cell);
  const bool copies = taps == 1 && size == bytes;
  const int64_t first = weft_max(l->first, 0), count = (weft_min(l->end, l->extent[0]) - first) * l->channels;
  uint8_t *const line = l->line + WEFT_LINE_START, *const inside = line + (first - l->first) * l->channels * size, spare[4][sizeof(floats)];
  const void *from[4];
  EACH(k, taps) {
    const int64_t offset = rows[k] * read->row + first * read->pixel;
    from[k] = read->base + offset;
    if (!copies && count > 0 && count < LANES && offset + LANES * bytes - 4 > read->last)
      from[k] = memcpy(memset(spare[k], 0, sizeof spare[k]), from[k], (size_t)(count * bytes));
  }
  if (count > 0 && copies) memcpy(inside, from[0], (size_t)(count * bytes));
  if (count > 0 && !copies) blend_as((weft_dtype)cell, WEFT_F32, taps, from, weights, -0.0F, (int)weft_max(count, LANES), inside, NULL);
  for (int i = 0; i < l->rim_count; i++) memcpy(line + l->rim[i].to * size, line + l->rim[i].from * size, (size_t)size);
}

/* Points `row` at a source row, or at the blend of all that are under it. Windows read past their
 * taps, so they take a row where it lies only if it needs no rim and is not the last. */
INLINE void find_line(weft_cell cell, int taps, bool as_it_is, bool blends, weft_lines *l, const weft_read *read, const int64_t *rows, const float *weights, line_row *row) {
  const int size = line_bytes(cell, as_it_is);
  const int64_t offset = rows[blends ? taps - 1 : 0] * read->row, pixel = (int64_t)l->channels * size;
  row->source = read->base + offset + weft_min(weft_max(l->anchor, 0), l->extent[0] - 1) * read->pixel;
  row->base = l->line + WEFT_LINE_START + (l->anchor - l->first) * pixel;
  if (blends) stage_line(cell, size, taps, l, read, rows, weights);
  else if (size != cell_bytes(cell) || l->rim_count || offset + l->end * pixel + LINE_WINDOW > read->last) stage_line(cell, size, 1, l, read, rows, (const float[]){1});
  else row->base = row->source;
}

/* Blends two lines of 256ths into bytes. */
INLINE void blend_bytes(const uint8_t *upper, const uint8_t *lower, float share, uint32_t flip, int count, uint8_t *dst, int64_t ahead) {
  const words weight = twice(spread(share));
  uint8_t spare[sizeof(words)], *to = count < 4 * LANES ? spare : dst;
  const int64_t last = weft_max(count - 4 * LANES, 0);
  for (int64_t at = 0; is_left(&at, last, 4 * LANES); at += 4 * LANES) {
    words sums[2];
    EACH(v, 2) {
      const int64_t from = 2 * at + v * 4 * LANES;
      sums[v] = scale_pairs((words)load_ints(upper + from), ~weight) + scale_pairs((words)load_ints(lower + from), weight) + 0x00820082; /* a half, and what truncations lose */
    }
    WEFT_PREFETCH(dst, at + ahead);
    store_bytes(4, to + at, pairs_in_order(high_bytes(sums)) ^ flip);
  }
  if (to == spare) memcpy(dst, spare, (size_t)count);
}

/* Sets the constant before the staged line, for its rim, and returns it as a filtered word. */
INLINE uint32_t set_value(weft_cell cell, int taps, bool as_it_is, weft_lines *l, const weft_read *read, float value) {
  const int size = line_bytes(cell, as_it_is);
  memcpy(l->line + WEFT_LINE_START - size, size == cell_bytes(cell) ? (const void *)read->value : &value, (size_t)size);
  if (as_it_is && taps == 2) return (uint32_t)value * 0x01000100;
  if (as_it_is) return (weft_load32(read->value) & ~0U >> (32 - 8 * size)) * (size == 1 ? 0x01010101 : size == 2 ? 0x00010001 : 1);
  value *= filtered_unit(cell, taps);
  return weft_load32(&value);
}

/* Lists `count` source rows from the `first`, and their weights. The constant is a negative row. */
INLINE void list_rows(int taps, const weft_lines *l, const line_rows *placed, int lane, int32_t first, int count, int64_t *rows, float *weights) {
  EACH(k, taps) rows[k] = first + k, weights[k] = count == 1 ? 1 : placed->weights[k][lane];
  if (first >= 0 && first + taps <= l->extent[1]) return;
  for (int k = 0; k < count; k++) rows[k] = weft_fold(l->border, rows[k], l->extent[1]);
}

/* Stores an output row from `count` filtered lines. */
INLINE void blend_lines(weft_cell cell, int taps, bool as_it_is, const weft_lines *l, const line_row *row, int count, float part, uint32_t flip) {
  if (as_it_is && taps == 1) memcpy(row->dst, row->filtered[0], (size_t)l->count * (size_t)cell_bytes(cell));
  else if (as_it_is) blend_bytes(row->filtered[0], row->filtered[count - 1], part, flip, l->count, row->dst, row->next);
  else l->blend(row->filtered, row->weights, count, row->bias, l->count, row->dst, row->next);
}

/* Each source row is filtered once, into a line that is held until the next output rows have blended
 * it. Floats that shrink would not use a line twice, so their rows are blended first. Where it can,
 * the last line that an output row needs stores that row too. */
INLINE void resize_as(weft_cell cell, int taps, bool as_it_is, weft_lines *l, const weft_read *given, const weft_write *write, int64_t top, int64_t bottom) {
  const weft_read read = *given;
  const int each = per_word(cell, taps, as_it_is);
  const bool shrinks = filters_floats(cell, taps) && (l->step[1] > 1 || l->step[1] < -1);
  const bool can_store = (filters_floats(cell, taps) || (as_it_is && taps == 1)) && l->same_type && l->count >= each * LANES;
  const bool can_store_two = filters_floats(cell, taps) && taps == 2 && l->windows < 2;
  const float scale = *write->scale / filtered_unit(cell, taps);
  const ints value = spread_int((int32_t)set_value(cell, taps, as_it_is, l, &read, *write->value));
  line_row row = {.bias = *write->bias, .next = write->row};
  line_rows placed;
  int64_t held[4]; /* the source row in each line */
  EACH(k, taps) held[k] = WEFT_NO_ROW;
  for (int64_t y = top; y < bottom; y++) {
    const int lane = (int)(y & (LANES - 1));
    if (lane == 0 || y == top) place_rows(taps, l, y - lane, &placed);
    const int count = taps > 1 && placed.part[lane] != 0 ? taps : 1; /* on a row, the others weigh nothing */
    const int32_t first = placed.first[lane] + (count < taps ? taps / 4 : 0);
    int64_t rows[4];
    float weights[4];
    list_rows(taps, l, &placed, lane, first, count, rows, weights);
    const bool blends_first = shrinks && count > 1 && (rows[0] | rows[taps - 1]) >= 0;
    const int lines = blends_first ? 1 : count, gap = placed.gaps[lane];
    row.ahead[0] = (int64_t)(gap ? gap : l->step[1] < 0 ? -1 : 1) * read.row, row.ahead[1] = row.ahead[0] - (gap > 1) * (int64_t)read.row;
    row.dst = write->base + (y - top) * row.next;
    EACH(k, taps) row.weights[k] = blends_first ? scale : weights[k] * scale;
    bool stored = false;
    for (int k = 0; k < lines; k++) {
      const int place = (first + k) & (taps - 1);
      float *const line = l->rows[place];
      row.filtered[k] = line;
      if (!blends_first && held[place] == rows[k]) continue;
      if (rows[k] < 0) {
        for (int at = 0; at * each < l->count; at += LANES) SAVE(line + at, value);
      } else {
        stored = can_store && k + 1 == lines;
        const bool two = stored && can_store_two && lines == 2 && !gap && lane + 1 < LANES && y + 1 < bottom && placed.part[lane + 1] != 0;
        EACH(n, 2) if (two) row.weights[2 + n] = placed.weights[n][lane + 1] * scale;
        find_line(cell, taps, as_it_is, blends_first, l, &read, rows + k, weights, &row);
        FILTER_LINE(as_it_is, stored ? lines : 0, 1 + two, l, &row, read.flip, line);
        y += two;
      }
      if (!stored || lines > 1) held[place] = blends_first ? WEFT_NO_ROW : rows[k]; /* a lone line that stores is not kept */
    }
    if (!stored) blend_lines(cell, taps, as_it_is, l, &row, lines, placed.part[lane], read.flip);
  }
}

INLINE void resize_lines(weft_cell cell, int taps, weft_lines *l, const weft_read *read, const weft_write *write, int64_t top, int64_t bottom) {
  if (may_go_directly(cell, taps) && l->direct) resize_directly(cell, l, read, write, top, bottom);
  else if (may_stay(cell, taps) && l->as_it_is) resize_as(cell, taps, true, l, read, write, top, bottom);
  else resize_as(cell, taps, false, l, read, write, top, bottom);
}
