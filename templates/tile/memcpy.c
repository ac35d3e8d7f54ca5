for (int64_t i = 0; i < outer; i++) {
  const uint8_t *s = src + i * outer_src;
  uint8_t *d = dst + i * outer_dst;
  /* Some CPUs' string copy crawls if the destination is just ahead of the source within a page.
   * libc does not use it for short pieces. */
  const int64_t piece = ((uintptr_t)d - (uintptr_t)s - 1) % 4096 < 64 ? 2048 : inner;
  for (int64_t at = 0; at < inner; at += piece) memcpy(d + at, s + at, (size_t)weft_min(piece, inner - at));
}
