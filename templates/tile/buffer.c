/* Short rows then never straddle a page, which would make every store to them slow. */
_Alignas(4096) uint8_t stage[${cols} * WEFT_DRAIN_PITCH];
const int64_t pitch = (last_row + ${rows}) * width;
