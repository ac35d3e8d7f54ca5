_Alignas(64) uint8_t stage[${cols} * WEFT_DRAIN_PITCH];
const int64_t pitch = (last_row + ${rows}) * width;
