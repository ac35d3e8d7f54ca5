/* Asks for as much of the next block as was just moved, a row at a time, so that the CPU's own prefetcher joins in. */
earned += ahead == 1 ? ${moved} * ${cols} * width : 0;
for (; earned >= coming_bytes && fetched < coming_rows; earned -= coming_bytes, fetched++) {
  const int64_t start = coming + ${fetched};
  for (int64_t at = 0; at < coming_bytes; at += 64) WEFT_PREFETCH(src, start + at);
  WEFT_PREFETCH(src, start + coming_bytes - 1);
}
