for (int64_t i = 0; i < outer; i++) {
  for (int64_t j = 0; j >= 0; j = weft_step(j, ${step}, inner - ${step})) {
    const uint8_t *s = src + i * outer_src + j * inner_src;
    uint8_t *d = dst + i * outer_dst + j * inner_dst;
    ${body}
  }
}
