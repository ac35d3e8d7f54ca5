/* A window is 16 bytes of the source, and fills a quartet of words. */

INLINE words load_windows(const uint8_t *base, const int32_t *starts) {
  const uint8_t *from[QUARTETS];
  EACH(q, QUARTETS) from[q] = base + starts[q];
  return join_windows(from);
}

/* The windows at `starts`, and those that follow them. */
INLINE void load_neighbours(const uint8_t *base, const int32_t *starts, words *out) {
#ifdef JOINS_NEIGHBOURS
  join_neighbours(base + starts[0], base + starts[1], out);
#else
  EACH(k, 2) out[k] = load_windows(base + 16 * k, starts);
#endif
}
