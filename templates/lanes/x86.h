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
  const ${half} halves = ${mm}_cvtps_ph(value, 0);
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
INLINE __m128i eight_halves(const uint8_t *const *from) { return _mm_set_epi64x((int64_t)weft_load64(from[1]), (int64_t)weft_load64(from[0])); }
INLINE void store_two_windows(uint8_t *const *to, int64_t at, __m256i a) {
  _mm_storeu_si128((void *)(to[0] + at), _mm256_castsi256_si128(a));
  _mm_storeu_si128((void *)(to[1] + at), _mm256_extracti128_si256(a, 1));
}

INLINE words within_windows(words a, words index) { return (words)${mm}_shuffle_epi8((${raw})a, (${raw})index); }

/* A broadcast is only a load, and a blend runs on any port. Both beat the gather instruction. */
#define WORD(i) _mm256_set1_epi32((int32_t)weft_load32(base + at[i]))
#define PAIR(i) _mm256_set1_epi64x((int64_t)weft_load64(base + at[i]))
#define BLEND _mm256_blend_epi32

INLINE __m256i gather_eight(const uint8_t *base, const int32_t *at) {
  return BLEND(BLEND(BLEND(WORD(0), WORD(1), 0x02), BLEND(WORD(2), WORD(3), 0x08), 0x0c),
               BLEND(BLEND(WORD(4), WORD(5), 0x20), BLEND(WORD(6), WORD(7), 0x80), 0xc0), 0xf0);
}

/* Pixels 0, 1, 4 and 5, which one shuffle then joins with 2, 3, 6 and 7. */
INLINE __m256i gather_four_pairs(const uint8_t *base, const int32_t *at) {
  return BLEND(BLEND(PAIR(0), PAIR(1), 0x0c), BLEND(PAIR(4), PAIR(5), 0xc0), 0xf0);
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
