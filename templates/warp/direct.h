/* Linear resizes of floats that keep their type, where few source rows serve two output rows. Each
 * vector comes straight from the eights of two source rows, in one pass over memory. */

typedef struct direct_row {
  const uint8_t *sources[2]; /* their anchors */
  uintptr_t soon;            /* that of the lower one for the next output row */
  float weights[2], bias;
  int64_t next; /* to the next output row */
} direct_row;

/* Makes vectors `from` up to `to`, with `kept` elements from each quartet. */
INLINE void filter_eights_as(weft_cell cell, int kept, bool shuffles, const weft_lines *l, const direct_row *given, int64_t from, int64_t to, uint8_t *dst) {
  const direct_row row = *given;
  for (int64_t q = from * QUARTETS; q < to * QUARTETS; q += QUARTETS, dst += kept * QUARTETS * cell_bytes(cell)) {
    floats each[2][2], both[2], taps[2], part = load_floats(l->weights[0] + 4 * q);
    HOLD(part);
    EACH(r, 2) load_eights(cell, row.sources[r], l->starts[0] + q, each[r]);
    WEFT_PREFETCH(row.soon, offset_at(l->starts[0] + q, 0));
    if (cell == WEFT_CELL_F32) WEFT_PREFETCH(dst, row.next);
    EACH(k, 2) both[k] = madd(each[1][k], spread(row.weights[1]), madd(each[0][k], spread(row.weights[0]), spread(row.bias)));
    halve_eights(both);
    EACH(k, 2) taps[k] = shuffles ? within_eights(both, (words)load_ints(l->index[k] + 4 * q)) : both[k];
    if (kept == 3) taps[1] = slide_windows(both[0], both[1]);
    put_quads(cell, kept, dst, between(taps[0], taps[1], part));
  }
}

/* Inlined in the loop over rows, these loops would have to share their registers with it. */
APART void filter_eights(weft_cell cell, int kept, bool shuffles, const weft_lines *l, const direct_row *row, int64_t from, int64_t to, uint8_t *dst) {
  EACH(each, 2) if (cell == (weft_cell)each) {
    if (shuffles) filter_eights_as((weft_cell)each, 4, true, l, row, from, to, dst);
    else EACH(n, 2) if (kept == 3 + n) filter_eights_as((weft_cell)each, 3 + n, false, l, row, from, to, dst);
  }
}

/* The last vector reaches back. Pixels of three channels that need a shuffle, or end the row, go by way
 * of a spare vector. */
INLINE void make_direct_row(weft_cell cell, int kept, const weft_lines *l, const direct_row *row, uint8_t *dst) {
  const int bytes = cell_bytes(cell), each = kept * QUARTETS, whole = (l->count - (kept == 3)) / each;
  int done = (int)weft_min(l->plain, whole);
  if (done) filter_eights(cell, kept, false, l, row, 0, done, dst);
  if (kept == 4 && done < whole) filter_eights(cell, 4, true, l, row, done, whole, dst + done * each * bytes), done = whole;
  for (uint8_t spare[sizeof(floats)]; done * each < l->count; done++) {
    uint8_t *const to = dst + weft_min(done * each, l->count - each) * bytes;
    filter_eights_as(cell, 4, true, l, row, done, done + 1, kept == 3 ? spare : to);
    EACH(q, QUARTETS) if (kept == 3) memcpy(to + 3 * q * bytes, spare + 4 * q * bytes, (size_t)(3 * bytes));
  }
}

/* Fills the staged line with the constant, for rows beyond the image, and returns its anchor. */
INLINE const uint8_t *border_line(weft_cell cell, weft_lines *l, const weft_read *read) {
  const int64_t pixel = (int64_t)l->channels * cell_bytes(cell), end = WEFT_LINE_START + (l->end - l->first) * pixel + 8 * cell_bytes(cell);
  const words value = (words){0} + (cell == WEFT_CELL_F32 ? weft_load32(read->value) : weft_load16(read->value) * 0x10001U);
  for (int64_t at = 0; at < end; at += 4 * LANES) SAVE(l->line + at, value);
  return l->line + WEFT_LINE_START + (l->anchor - l->first) * pixel;
}

INLINE void resize_directly(weft_cell cell, weft_lines *l, const weft_read *read, const weft_write *write, int64_t top, int64_t bottom) {
  const uint8_t *const source = read->base + (int64_t)l->anchor * read->pixel, *const border = l->border == WEFT_CONSTANT ? border_line(cell, l, read) : NULL;
  direct_row row = {.bias = *write->bias, .next = write->row};
  line_rows placed;
  for (int64_t y = top; y < bottom; y++) {
    const int lane = (int)(y & (LANES - 1));
    if (lane == 0 || y == top) place_rows(2, l, y - lane, &placed);
    const int64_t first = placed.first[lane];
    row.soon = (uintptr_t)source + (uintptr_t)((first + placed.gaps[lane] + 1) * read->row);
    EACH(r, 2) {
      const int64_t folded = weft_fold(l->border, first + (r && placed.part[lane] != 0), l->extent[1]);
      row.sources[r] = folded < 0 ? border : source + folded * read->row;
      row.weights[r] = placed.weights[r][lane] * *write->scale;
    }
    EACH(n, 2) if ((l->channels == 3) == n) make_direct_row(cell, 4 - n, l, &row, write->base + (y - top) * write->row);
  }
}
