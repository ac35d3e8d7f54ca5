/* A row of elements of ELEMENT bytes, with its borders. It runs any move. */
FUNCTION void put_border(GLOBAL const uchar *src, GLOBAL uchar *dst, num begin, num end,
                         bool fills, u64 fill) {
  const axis line = axes[LINE];
  if (fills && line.dst == ELEMENT) {
    put_bytes(src, dst + begin * ELEMENT, (end - begin) * ELEMENT, true, fill);
    return;
  }
  for (num i = begin; i < end; i++) {
    const num from = fold(line.border, i - line.before, line.extent, false);
    put_bytes(src + from * line.src, dst + i * line.dst, ELEMENT, fills, fill);
  }
}

FUNCTION void move_line(GLOBAL const uchar *src, GLOBAL uchar *dst, unum row, num begin, num end,
                        bool outside, u64 fill) {
  const axis line = axes[LINE];
  if (outside) {
    put_border(src, dst, begin, end, true, fill);
    return;
  }
  const num low = clamp(line.before, begin, end), high = clamp(line.before + line.extent, low, end);
  if (line.before) put_border(src, dst, begin, low, line.border == CONSTANT, fill);
  if (line.src == ELEMENT && line.dst == ELEMENT) {
    put_bytes(src + (low - line.before) * ELEMENT, dst + low * ELEMENT, (high - low) * ELEMENT,
              false, 0);
  } else {
    for (num i = low; i < high; i++)
      put_bytes(src + (i - line.before) * line.src, dst + i * line.dst, ELEMENT, false, 0);
  }
  if (line.after) put_border(src, dst, high, end, line.border == CONSTANT, fill);
}
