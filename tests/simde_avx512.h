/* Runs the AVX2 and AVX-512 code on any x86-64 CPU, through SIMDe. Compile with `-include` of this.
 * It also holds the intrinsics that SIMDe 0.7 lacks. */
#ifndef WEFT_TESTS_SIMDE_AVX512_H
#define WEFT_TESTS_SIMDE_AVX512_H

#ifndef _GNU_SOURCE /* this comes before any file's own request */
#define _GNU_SOURCE
#endif

#define WEFT_AVX2
#define WEFT_AVX512
#define WEFT_CPU_HAS(feature) 1

#ifdef __OPTIMIZE__     /* otherwise even the unused functions would be compiled */
#define SIMDE_NO_INLINE /* which compiles in a fraction of the time */
#endif
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/f16c.h>
#include <simde/x86/fma.h>
#include <stdlib.h>
#include <string.h>

/* GCC's and Clang's guards, so that generated code does not bring in the real intrinsics too. */
#define _IMMINTRIN_H_INCLUDED
#define __IMMINTRIN_H

/* As on the hardware, a byte outside the mask is not touched, so it may lie in a guard page. */
static inline void emulated_masked_copy(void *to, const void *from, uint64_t mask) {
  for (int i = 0; i < 64; i++) {
    if (mask >> i & 1) ((uint8_t *)to)[i] = ((const uint8_t *)from)[i];
  }
}

static inline simde__m512i emulated_masked_load(uint64_t mask, const void *address) {
  simde__m512i value = simde_mm512_setzero_si512();
  emulated_masked_copy(&value, address, mask);
  return value;
}

static inline void emulated_masked_store(void *address, uint64_t mask, simde__m512i value) {
  emulated_masked_copy(address, &value, mask);
}

/* The hardware faults on an unaligned streaming store. */
static inline void emulated_stream(void *address, simde__m512i value) {
  if ((uintptr_t)address % sizeof value) abort();
  memcpy(address, &value, sizeof value);
}

static inline simde__m512i emulated_shuffle_lanes(simde__m512i a, simde__m512i b, int control) {
  simde__m512i result;
  for (size_t lane = 0; lane < 4; lane++) {
    const uint8_t *from = (const uint8_t *)(lane < 2 ? &a : &b);
    memcpy((uint8_t *)&result + 16 * lane, from + 16 * ((size_t)control >> 2 * lane & 3), 16);
  }
  return result;
}

/* Defines an operation on 512 bits as the 256-bit one on each half of its operands. */
#define BY_HALVES(name, result, operand, half_result, half_operand, expression)                    \
  static inline result name(operand a, operand b) {                                                \
    half_operand x[2], y[2];                                                                       \
    half_result halves[2];                                                                         \
    result whole;                                                                                  \
    memcpy(x, &a, sizeof a);                                                                       \
    memcpy(y, &b, sizeof b);                                                                       \
    for (int i = 0; i < 2; i++) halves[i] = expression;                                            \
    memcpy(&whole, halves, sizeof whole);                                                          \
    return whole;                                                                                  \
  }

BY_HALVES(emulated_madd, __m512i, __m512i, __m256i, __m256i, _mm256_madd_epi16(x[i], y[i]))
BY_HALVES(emulated_mulhi, __m512i, __m512i, __m256i, __m256i, _mm256_mulhi_epu16(x[i], y[i]))
BY_HALVES(emulated_nearest, __m512i, __m512, __m256i, __m256, _mm256_cvtps_epi32(x[i]))
BY_HALVES(emulated_from_half, __m512, __m256i, __m256, __m128i, _mm256_cvtph_ps(x[i]))
BY_HALVES(emulated_to_half, __m256i, __m512, __m128i, __m256, _mm256_cvtps_ph(x[i], 0))
BY_HALVES(emulated_widen8, __m512i, __m128i, __m256i, int64_t,
          _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(x[i])))
BY_HALVES(emulated_widen16, __m512i, __m256i, __m256i, __m128i, _mm256_cvtepu16_epi32(x[i]))

static inline __m256i emulated_narrow(__m512i words) {
  __m256i halves;
  for (size_t i = 0; i < 16; i++) memcpy((uint8_t *)&halves + 2 * i, (uint8_t *)&words + 4 * i, 2);
  return halves;
}

#undef _mm512_madd_epi16
#define _mm512_madd_epi16 emulated_madd
#define _mm512_mulhi_epu16 emulated_mulhi
#define _mm512_cvtepi32_epi16 emulated_narrow
#define _mm512_cvtps_epi32(a) emulated_nearest(a, a)
#define _mm512_cvtph_ps(a) emulated_from_half(a, a)
#define _mm512_cvtps_ph(a, rounding) emulated_to_half(a, a)
#define _mm512_cvtepu8_epi32(a) emulated_widen8(a, a)
#define _mm512_cvtepu16_epi32(a) emulated_widen16(a, a)

#undef _mm512_maskz_loadu_epi8
#undef _mm512_mask_storeu_epi8
#undef _mm512_stream_si512
#undef _mm512_shuffle_i64x2
#define _mm512_maskz_loadu_epi8 emulated_masked_load
#define _mm512_mask_storeu_epi8 emulated_masked_store
#define _mm512_stream_si512 emulated_stream
#define _mm512_shuffle_i64x2 emulated_shuffle_lanes

#endif
