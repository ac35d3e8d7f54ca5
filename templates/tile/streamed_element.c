if (stream && (uintptr_t)d % 16 == 0) {
  for (int64_t x = 0; x < width; x += 64) WEFT_PREFETCH(s, ahead * outer_src + x);
  for (int64_t at = 0; at < width; at += 16) {
    ${body}
  }
  continue;
}
