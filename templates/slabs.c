const uint8_t *const input = src;
uint8_t *const output = dst;
weft_slab slab = weft_first_slab(${indices}, ${grains}, part, parts);
while (weft_next_slab(&slab, ${count}, ${grain}, ${grains}, ${most})) {
  ${body}
}
