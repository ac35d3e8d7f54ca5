enum { LANES = 16, WINDOW = 128, WINDOW_LANES = 16 };
${x86}

#define JOIN(low, high) _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1)

INLINE floats from_half(words half) { return _mm512_cvtph_ps(_mm512_cvtepi32_epi16((__m512i)half)); }

INLINE words gather(const uint8_t *base, const int32_t *at) {
  return (words)JOIN(gather_eight(base, at), gather_eight(base, at + 8));
}

INLINE void gather_two(const uint8_t *base, const int32_t *at, words *out) {
  unzip_pairs(JOIN(gather_four_pairs(base, at), gather_four_pairs(base, at + 8)),
              JOIN(gather_four_pairs(base, at + 2), gather_four_pairs(base, at + 10)), out);
}

INLINE words gather_near(const uint8_t *base, const int32_t *at) {
  const __m512i index = word_bytes((words)_mm512_loadu_si512(at) - (uint32_t)at[0]);
  return (words)_mm512_permutex2var_epi8(_mm512_loadu_si512(base + at[0]), index, _mm512_loadu_si512(base + at[0] + 64));
}
