/* Rows that touch go as one, so that fewer lines are split. */
for (int64_t i = 0, end = 1; i < ${cols}; i = end++) {
  while (end < ${cols} && ${next} == ${row} + (end - i) * pitch) end++;
  weft_stream(block_dst + ${row}, stage + i * pitch, (end - i) * pitch, -1);
}
