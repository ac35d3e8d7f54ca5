for (int64_t i = 0; i < outer; i++) {
  ${unroll}
  for (int64_t at = 0; at < inner; at += ${step}) {
    const int64_t j = weft_min(at, inner - ${step}); /* a ragged end overlaps the step before it */
    const uint8_t *s = src + i * outer_src + j * inner_src;
    uint8_t *d = dst + i * outer_dst + j * inner_dst;
    ${body}
  }
}
