_Alignas(64) uint8_t stage[WEFT_STAGE_ROWS * WEFT_STAGE_PITCH];
for (int64_t i = 0; i < last_row + ${rows}; i++) {
  const uint8_t *line = block_src + ${row};
  uint8_t *copy = stage + i * WEFT_STAGE_PITCH;
  ${body}
}
