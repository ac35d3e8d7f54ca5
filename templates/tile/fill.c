for (int64_t i = 0; i < outer; i++) {
  ${unroll}
  for (int64_t j = 0; j < inner; j++) {
    uint8_t *d = dst + i * outer_dst + j * inner_dst;
    ${body}
  }
}
