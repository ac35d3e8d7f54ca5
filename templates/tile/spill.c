/* Where the next element follows on, one wider piece does: that element overwrites the excess. */
const int64_t spilling = inner_dst == width && inner_src >= width && inner > 4 ? inner - 1 : 0;
for (int64_t i = 0; i < outer; i++) {
  /* Source rows take turns to ask for a line that later steps will read. */
  for (int64_t j = i % ${turns}; ahead && j < inner; j += ${turns}) WEFT_PREFETCH(src, (i + 2 * ${turns}) * outer_src + j * inner_src + 64);
  ${unroll}
  for (int64_t j = 0; j < spilling; j++) {
    const uint8_t *s = src + i * outer_src + j * inner_src;
    uint8_t *d = dst + i * outer_dst + j * inner_dst;
    ${wide}
  }
  ${unroll}
  for (int64_t j = spilling; j < inner; j++) {
    const uint8_t *s = src + i * outer_src + j * inner_src;
    uint8_t *d = dst + i * outer_dst + j * inner_dst;
    ${body}
  }
}
