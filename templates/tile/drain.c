/* Rows that touch go as one, so that fewer lines are split. */
for (int64_t i = 0, next = 1; i < ${cols}; i = next++) {
  while (next < ${cols} && ${next} == ${row} + (next - i) * pitch) next++;
  weft_stream(block_dst + ${row}, stage + i * pitch, (next - i) * pitch, -1);
}
