for (int64_t i = 0; i < outer; i++) {
  /* A short first step aligns the rest, and a ragged end overlaps the step before it. */
  const int64_t second = weft_first_aligned(dst + i * outer_dst, inner_dst, ${step});
  ${unroll}
  for (int64_t at = 0; at < inner; at += at ? ${step} : second) {
    const int64_t j = weft_min(at, inner - ${step});
    const uint8_t *s = src + i * outer_src + j * inner_src;
    uint8_t *d = dst + i * outer_dst + j * inner_dst;
    ${load}
    if ((uintptr_t)d % 16 == 0) {
      ${stream}
    } else {
      ${body}
    }
  }
}
