/* A window is 16 bytes of the source, and fills a quartet of words. */

INLINE words load_windows(const uint8_t *base, const int32_t *starts) {
  const uint8_t *from[QUARTETS];
  EACH(q, QUARTETS) from[q] = base + starts[q];
  return join_windows(from);
}

/* Spreads four numbers, from the `n`th, over the quartets of a vector. */
INLINE floats each_quartet(const void *four, int n) {
  const words quartet = (words)(CONVERT(load_floats(ramp), ints) >> 2) + (uint32_t)n;
  return (floats)within_windows(repeat_window(four), quartet * 0x04040404 + 0x03020100);
}

INLINE floats join_quartets(weft_cell cell, const uint8_t *const *from) { return cell == WEFT_CELL_F16 ? join_halves(from) : (floats)join_windows(from); }

/* An eight is a run of so many floats for each quartet, which makes two vectors. They are loaded in
 * whichever order suits the target, and can be summed like that. `halve_eights` then leaves the first
 * four floats of each in one vector, and the rest in the other. `each_eight` spreads a number over
 * each eight in the `k`th vector. */
#ifdef EIGHTS_FILL_VECTORS
INLINE void load_eights(weft_cell cell, const uint8_t *base, const int32_t *starts, floats *both) {
  EACH(k, 2) both[k] = load_elements((weft_dtype)cell, base + offset_at(starts, k));
}
INLINE floats each_eight(const float *four, int n, int k) { return spread(four[n + k]); }
#else
INLINE void load_eights(weft_cell cell, const uint8_t *base, const int32_t *starts, floats *both) {
  const uint8_t *from[QUARTETS];
  EACH(k, 2) {
    EACH(q, QUARTETS) from[q] = base + starts[q] + 4 * k * cell_bytes(cell);
    both[k] = join_quartets(cell, from);
  }
}
INLINE floats each_eight(const float *four, int n, int k WEFT_UNUSED) { return each_quartet(four, n); }
INLINE void halve_eights(floats *both WEFT_UNUSED) {}
#endif

/* Shuffles the bytes of halved eights. An index has its top bit set to take from the second half. */
INLINE floats within_eights(const floats *both, words index) {
  return (floats)(within_windows((words)both[0], index) | within_windows((words)both[1], index ^ 0x80808080));
}

/* The index that takes so many floats into an eight. */
INLINE words index_in_eight(ints place) { return (words)(place & 3) * 0x04040404 + 0x03020100 + ((words)(place > 3) & 0x80808080); }

/* From `a`, `share` of the way to `b`. Their difference might overflow. */
INLINE floats between(floats a, floats b, floats share) { return madd(b, share, madd(-a, share, a)); }
