/* Whole lines bypass the cache. Rows that touch go as one, so that fewer lines are split. */
for (int64_t i = 0, next = 1; i < ${cols}; i = next++) {
  while (next < ${cols} && ${next} == ${row} + (next - i) * pitch) next++;
  uint8_t *row = block_dst + ${row};
  const uint8_t *copy = stage + i * pitch;
  const int64_t bytes = (next - i) * pitch, head = weft_min((int64_t)(-(uintptr_t)row % 64), bytes);
  const int64_t end = bytes - (bytes - head) % 64;
  weft_copy_few(row, copy, head);
  for (int64_t at = head; at < end; at += 64) {
    ${body}
  }
  weft_copy_few(row + end, copy + end, bytes - end);
}
