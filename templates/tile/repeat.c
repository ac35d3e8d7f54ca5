const int64_t step = ${vector} - ${vector} % width, last = inner * width - ${vector};
for (int64_t i = 0; i < outer; i++) {
  const uint8_t *s = src + i * outer_src;
  uint8_t *d = dst + i * outer_dst;
  ${first}
  for (int64_t x = ${second}; x < last; x += step) {
    ${middle}
  }
  ${last}
}
