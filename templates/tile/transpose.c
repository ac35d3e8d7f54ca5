/* Blocks of `depth` source rows by `band` destination rows. A short first block can land the rest
 * of a side on whole cache lines. */
const int64_t first_rows = align & 1 ? weft_to_aligned(dst, 64, width) : depth;
const int64_t first_cols = align & 2 ? weft_to_aligned(src, 64, width) : band;
weft_cursor left = {0, 0, 0};
for (int64_t cols = first_cols;; cols = band) {
  const int64_t last_col = weft_max(weft_min(cols, inner - left.at) - ${cols}, 0);
  weft_cursor top = {0, 0, 0};
  for (int64_t rows = first_rows;; rows = depth) {
    const int64_t last_row = weft_max(weft_min(rows, outer - top.at) - ${rows}, 0);
    const uint8_t *const block_src = src + ${top} + left.at * ${pitch};
    ${stage}
    uint8_t *const block_dst = dst + ${left} + top.at * width;
    for (int64_t col = 0; col >= 0; col = weft_step(col, ${cols}, last_col)) {
      for (int64_t row = 0; row >= 0; row = weft_step(row, ${rows}, last_row)) {
        const uint8_t *s = ${source} + ${row}col * width;
        uint8_t *d = ${destination}row * width;
        ${tables}
        ${body}
      }
      ${drain}
    }
    if (!weft_advance(&top, rows, outer, ${rows}, outer_period, outer_src)) break;
  }
  if (!weft_advance(&left, cols, inner, ${cols}, inner_period, inner_dst)) break;
}
