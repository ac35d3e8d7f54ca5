for (int64_t i = 0; i < outer; i++) {
  ${unroll}
  for (int64_t j = 0; j < inner; j++) {
    const uint8_t *s = src + i * outer_src + j * inner_src;
    uint8_t *d = dst + i * outer_dst + j * inner_dst;
    ${body}
  }
}
