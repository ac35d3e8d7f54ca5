_Alignas(64) uint8_t stage[WEFT_STAGE_ROWS * WEFT_STAGE_PITCH];
for (int64_t i = 0; i < last_row + ${rows}; i++) {
  const uint8_t *line = block_src + ${row};
  uint8_t *copy = stage + i * WEFT_STAGE_PITCH;
  if ((last_col + ${cols}) * width < WEFT_STAGE_PITCH) {
    for (int64_t at = 0; at >= 0; at = weft_step(at, ${cols}, last_col)) memcpy(copy + at * width, line + at * width, ${cols} * width);
    continue;
  }
  ${body}
}
