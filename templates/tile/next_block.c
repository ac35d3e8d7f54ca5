/* The next block is below this one, or at the top of the next band, or in the next call. */
weft_cursor below = top;
int64_t coming = left.at * width, fetched = 0, earned = 0;
if (ahead == 1 && !weft_advance(&below, rows, outer, ${rows}, outer_period, outer_src)) {
  below = (weft_cursor){0, 0, 0};
  coming = left.at + cols < inner ? (left.at + cols) * width : next;
}
coming += ${below};
const int64_t coming_rows = weft_min(depth, outer - below.at), coming_bytes = weft_min(band, inner) * width;
