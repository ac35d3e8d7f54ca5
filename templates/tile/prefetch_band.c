if (ahead && col.at * width % 64 < ${cols} * width) {
  for (int i = 0; i < ${rows}; i++) WEFT_PREFETCH(src, ${next_row} + col.at * width + 63);
}
if (ahead && !stream) {
  for (int i = 0; i < ${cols}; i++) WEFT_PREFETCH(d, ${dst_row} + 127);
}
