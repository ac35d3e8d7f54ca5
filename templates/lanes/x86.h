${vector}

#ifndef SIMDE_VERSION
#define HOLD(vector) __asm__("" : "+v"(vector))
#else
#define HOLD(vector) ((void)0)
#endif

INLINE floats madd(floats a, floats b, floats c) { return ${mm}_fmadd_ps(a, b, c); }
INLINE floats least(floats a, floats b) { return ${mm}_min_ps(a, b); }
INLINE floats most(floats a, floats b) { return ${mm}_max_ps(a, b); }
INLINE ints least_int(ints a, ints b) { return (ints)${mm}_min_epi32((${raw})a, (${raw})b); }
INLINE ints most_int(ints a, ints b) { return (ints)${mm}_max_epi32((${raw})a, (${raw})b); }
INLINE ints nearest(floats a) { return (ints)${mm}_cvtps_epi32(a); }
INLINE ints signed_byte(floats a) { return nearest(least(${mm}_set1_ps(127), most(${mm}_set1_ps(-128), a))); }
INLINE ints dot_pairs(words a, words b) { return (ints)${mm}_madd_epi16((${raw})a, (${raw})b); }

INLINE words scale_pairs(words a, words b) { return (words)${mm}_mulhi_epu16((${raw})a, (${raw})b); }
INLINE words scale_rounding(words a, words b) { return (words)${mm}_mulhrs_epi16((${raw})a, (${raw})b); }
INLINE words raise_bytes(words a) { return (words)${mm}_slli_epi16((${raw})a, 8); }

INLINE void store_halves(uint8_t *dst, floats value) {
  ${half} halves = ${mm}_cvtps_ph(value, 0);
  HOLD(halves); /* converting straight to memory is slower */
  memcpy(dst, &halves, sizeof halves);
}

INLINE floats load_halves(const uint8_t *from) {
  ${half} halves;
  memcpy(&halves, from, sizeof halves);
  return ${mm}_cvtph_ps(halves);
}

/* Packing works within 16 bytes, so it leaves its words shuffled. */
INLINE words in_order(${raw} packed);

INLINE words high_bytes(const words *pairs) { return (words)${mm}_packus_epi16(${mm}_srli_epi16((${raw})pairs[0], 8), ${mm}_srli_epi16((${raw})pairs[1], 8)); }

/* A NaN or a number that is too large converts to the least integer. */
INLINE words pack_bytes(bool is_signed, const floats *values) {
  ${raw} whole[4];
  EACH(v, 4) whole[v] = (${raw})(nearest(least(${mm}_set1_ps(255), values[v])) & (is_signed ? values[v] == values[v] : ~(ints){0}));
  const ${raw} low = ${mm}_packs_epi32(whole[0], whole[1]), high = ${mm}_packs_epi32(whole[2], whole[3]);
  return in_order(is_signed ? ${mm}_packs_epi16(low, high) : ${mm}_packus_epi16(low, high));
}

INLINE __m256i two_windows(const uint8_t *const *from) { return _mm256_loadu2_m128i((const void *)from[1], (const void *)from[0]); }
INLINE __m128i eight_halves(const uint8_t *const *from) { return (__m128i)_mm_loadh_pi((__m128)_mm_loadl_epi64((const void *)from[0]), (const void *)from[1]); }
INLINE void store_six_halves(uint8_t *to, __m128i a) { _mm_storeu_si128((void *)to, _mm_shuffle_epi8(a, _mm_setr_epi8(0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, 0, 0, 0, 0))); }
INLINE void store_two_windows(uint8_t *const *to, int64_t at, __m256i a) {
  _mm_storeu_si128((void *)(to[0] + at), _mm256_castsi256_si128(a));
  _mm_storeu_si128((void *)(to[1] + at), _mm256_extracti128_si256(a, 1));
}

INLINE words within_windows(words a, words index) { return (words)${mm}_shuffle_epi8((${raw})a, (${raw})index); }

/* Inserting beats the gather instruction. */
#define WORD(i) (int32_t)weft_load32(base + offset_at(at, i))

INLINE __m128i gather_four(const uint8_t *base, const int32_t *at) {
  return _mm_insert_epi32(_mm_insert_epi32(_mm_insert_epi32(_mm_cvtsi32_si128(WORD(0)), WORD(1), 1), WORD(2), 2), WORD(3), 3);
}

INLINE __m256i gather_eight(const uint8_t *base, const int32_t *at) { return _mm256_set_m128i(gather_four(base, at + 4), gather_four(base, at)); }

/* Pixels 0, 1, 4 and 5, which one shuffle then joins with 2, 3, 6 and 7. */
INLINE __m256i gather_four_pairs(const uint8_t *base, const int32_t *at) {
  const uint8_t *from[4];
  EACH(i, 4) from[i] = base + offset_at(at, i / 2 * 4 + i % 2);
  return _mm256_set_m128i(eight_halves(from + 2), eight_halves(from));
}

INLINE void unzip_pairs(${raw} a, ${raw} b, words *out) {
  out[0] = (words)${mm}_shuffle_ps((floats)a, (floats)b, 0x88);
  out[1] = (words)${mm}_shuffle_ps((floats)a, (floats)b, 0xdd);
}

INLINE words within_words(words a, uint32_t bytes) {
  const words firsts = {${first_bytes}};
  return within_windows(a, firsts + bytes);
}

/* The four byte indices of a word that lies `word` words on from each lane's low byte. */
INLINE ${raw} word_bytes(words offsets, int word) {
  return (${raw})(within_words(offsets, 0) + (0x03020100 + 0x04040404U * (unsigned)word));
}
