enum { LANES = 16, WINDOW = 96, WINDOW_LANES = 16 };
${x86}

#define JOIN(low, high) _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1)

INLINE __m512i permute_words(ints order, __m512i a) { return _mm512_permutexvar_epi32((__m512i)order, a); }

INLINE floats from_half(words pairs, int which) { return _mm512_cvtph_ps(_mm512_cvtepi32_epi16((__m512i)(pairs >> 16 * which))); }

INLINE words widen(const uint8_t *from) { return (words)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from)); }
INLINE words join_windows(const uint8_t *const *from) { return (words)JOIN(two_windows(from), two_windows(from + 2)); }
INLINE words pairs_in_order(words packed) { return (words)permute_words((ints){0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15}, (__m512i)packed); }
INLINE words in_order(__m512i packed) { return (words)permute_words((ints){0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}, (__m512i)packed); }

INLINE floats join_halves(const uint8_t *const *from) { return _mm512_cvtph_ps(_mm256_set_m128i(eight_halves(from + 2), eight_halves(from))); }
INLINE words repeat_window(const void *from) { return (words)_mm512_broadcast_i32x4(_mm_loadu_si128(from)); }

INLINE void store_threes_of_halves(uint8_t *to, floats a) {
  const __m256i halves = _mm512_cvtps_ph(a, 0);
  store_six_halves(to, _mm256_castsi256_si128(halves));
  store_six_halves(to + 12, _mm256_extracti128_si256(halves, 1));
}

INLINE floats slide_windows(floats low, floats high) {
  const ints order = {3, 16, 17, 18, 7, 20, 21, 22, 11, 24, 25, 26, 15, 28, 29, 30};
  return _mm512_permutex2var_ps(low, (__m512i)order, high);
}

INLINE void store_windows(uint8_t *const *to, int64_t at, words a) {
  store_two_windows(to, at, _mm512_castsi512_si256((__m512i)a));
  store_two_windows(to + 2, at, _mm512_extracti64x4_epi64((__m512i)a, 1));
}

INLINE words gather(const uint8_t *base, const int32_t *at) {
  return (words)JOIN(gather_eight(base, at), gather_eight(base, at + 8));
}

INLINE void gather_two(const uint8_t *base, const int32_t *at, words *out) {
  unzip_pairs(JOIN(gather_four_pairs(base, at), gather_four_pairs(base, at + 8)),
              JOIN(gather_four_pairs(base, at + 2), gather_four_pairs(base, at + 10)), out);
}

INLINE floats round_down(floats a) { return _mm512_roundscale_ps(a, 9); }
INLINE floats round_even(floats a) { return _mm512_roundscale_ps(a, 8); }

INLINE words where(words mask, words yes, words no) { return (mask & yes) | (~mask & no); }
INLINE words when_above(ints a, ints b, words yes, words no) {
  return (words)_mm512_mask_blend_epi32(_mm512_cmpgt_epi32_mask((__m512i)a, (__m512i)b), (__m512i)no, (__m512i)yes);
}

#define PATCH(pixel) ((pixel) < 3 ? 64 : 128)
INLINE words pick(const uint8_t *base, int pixel, words offsets, int word) {
  const __m512i low = _mm512_loadu_si512(base), index = word_bytes(offsets, word);
  return (words)(pixel < 3 ? _mm512_permutexvar_epi8(index, low) : _mm512_permutex2var_epi8(low, index, _mm512_loadu_si512(base + 64)));
}

/* Eight words share the loads of one patch. */
INLINE words gather_near(const uint8_t *base, const int32_t *at, int word) {
  return pick(base + at[0] + word / 8 * 32, 4, (words)_mm512_loadu_si512(at) - (uint32_t)at[0], word % 8);
}

#define SPLIT_WINDOW 128
INLINE words gather_split(const uint8_t *base, const int32_t *at, int word) {
  const words offsets = (words)_mm512_loadu_si512(at);
  const ints firsts = {0, 0, 0, 0, 0, 0, 0, 0, 8, 8, 8, 8, 8, 8, 8, 8};
  const words own = offsets - (words)_mm512_permutexvar_epi32((__m512i)firsts, (__m512i)offsets);
  return (words)_mm512_mask_blend_epi32(0xff00, (__m512i)pick(base + at[0], 4, own, word), (__m512i)pick(base + at[8], 4, own, word));
}
