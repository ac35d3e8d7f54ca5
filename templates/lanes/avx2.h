enum { LANES = 8, WINDOW = 16, WINDOW_LANES = 4 };
${x86}

INLINE words pairs_in_order(words packed) { return (words)_mm256_permute4x64_epi64((__m256i)packed, 0xd8); }

INLINE floats from_half(words pairs, int which) {
  const words apart = {0x05040100, 0x0d0c0908, 0x07060302, 0x0f0e0b0a, 0x05040100, 0x0d0c0908, 0x07060302, 0x0f0e0b0a};
  const __m256i halves = (__m256i)pairs_in_order(within_windows(pairs, apart));
  return _mm256_cvtph_ps(which ? _mm256_extracti128_si256(halves, 1) : _mm256_castsi256_si128(halves));
}

INLINE words widen(const uint8_t *from) { return (words)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)weft_load64(from))); }
INLINE words join_windows(const uint8_t *const *from) { return (words)two_windows(from); }
INLINE floats join_halves(const uint8_t *const *from) { return _mm256_cvtph_ps(eight_halves(from)); }
INLINE words repeat_window(const void *from) { return (words)_mm256_broadcastsi128_si256(_mm_loadu_si128(from)); }
INLINE void store_threes_of_halves(uint8_t *to, floats a) { store_six_halves(to, _mm256_cvtps_ph(a, 0)); }
INLINE floats slide_windows(floats low, floats high) { return (floats)_mm256_alignr_epi8((__m256i)high, (__m256i)low, 12); }
INLINE void store_windows(uint8_t *const *to, int64_t at, words a) { store_two_windows(to, at, (__m256i)a); }
INLINE words in_order(__m256i packed) { return (words)_mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)); }

#define EIGHTS_FILL_VECTORS
INLINE void halve_eights(floats *both) {
  floats a = both[0], b = both[1];
  HOLD(a);
  HOLD(b);
  both[0] = _mm256_permute2f128_ps(a, b, 0x20);
  both[1] = _mm256_permute2f128_ps(a, b, 0x31);
}

INLINE words gather(const uint8_t *base, const int32_t *at) { return (words)gather_eight(base, at); }

INLINE void gather_two(const uint8_t *base, const int32_t *at, words *out) {
  unzip_pairs(gather_four_pairs(base, at), gather_four_pairs(base, at + 2), out);
}

INLINE words gather_near(const uint8_t *base, const int32_t *at, int word) {
  base += 4 * word;
  const __m256i offsets = _mm256_loadu_si256((const void *)at);
  const __m256i window = _mm256_loadu2_m128i((const void *)(base + at[4]), (const void *)(base + at[0]));
  return (words)_mm256_shuffle_epi8(window, word_bytes((words)offsets - (words)_mm256_shuffle_epi32(offsets, 0), 0));
}

INLINE floats round_down(floats a) { return _mm256_round_ps(a, 9); }
INLINE floats round_even(floats a) { return _mm256_round_ps(a, 8); }

INLINE words where(words mask, words yes, words no) { return (words)_mm256_blendv_epi8((__m256i)no, (__m256i)yes, (__m256i)mask); }
INLINE words when_above(ints a, ints b, words yes, words no) { return (words)_mm256_blendv_ps((floats)no, (floats)yes, (floats)(a > b)); }

/* Wider pixels would need shuffles across lanes, which cost as much as gathering. */
#define PATCH(pixel) ((pixel) == 1 ? 16 : 0)
INLINE words pick(const uint8_t *base, int pixel WEFT_UNUSED, words offsets, int word) {
  return within_windows(repeat_window(base), (words)word_bytes(offsets, word));
}
