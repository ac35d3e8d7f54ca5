/* Bands of ${rows} source rows, each `band` tiles long. Streaming starts with a short step, which
 * lands the rest on whole cache lines. */
const int64_t first_step = stream ? weft_to_aligned(dst, 64, width) : ${rows};
weft_cursor start = {0, 0, 0}, col = start;
for (bool more_cols = true; more_cols; start = col) {
  weft_cursor row = {0, 0, 0}, next = row;
  for (bool more_rows = true; more_rows; row = next) {
    more_rows = weft_advance(&next, row.at ? ${rows} : first_step, outer - ${rows}, outer_period, outer_src);
    col = start;
    int64_t left = band;
    do {
      const uint8_t *s = src + ${row} + col.at * width;
      uint8_t *d = dst + ${col} + row.at * width;
      ${tables}
      ${prefetch}
      ${body}
      more_cols = weft_advance(&col, ${cols}, inner - ${cols}, inner_period, inner_dst);
    } while (more_cols && --left);
  }
}
