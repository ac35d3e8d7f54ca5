/* Stores that bypass the cache, for generated code and the loop nest. Programs do not include this.
 */
#ifndef WEFT_STREAM_H
#define WEFT_STREAM_H

#include <weft/kernel.h>

/* The fence orders such stores before any that follow. Arm cores stream by themselves. */
#ifdef WEFT_X86_STREAMS
#define WEFT_STREAMING WEFT_AVX2
typedef long long weft_half_line __attribute__((vector_size(32)));
#define WEFT_FENCE() __builtin_ia32_sfence()
#ifdef __clang__
#define WEFT_BYPASS(to, value) __builtin_nontemporal_store(value, to)
#else
#define WEFT_BYPASS(to, value) __builtin_ia32_movntdq256(to, value)
#endif
#else
#define WEFT_STREAMING
typedef uint8_t weft_half_line[32];
#define WEFT_FENCE() ((void)0)
#define WEFT_BYPASS(to, value) memcpy(to, &(value), sizeof(value))
#endif

/* Copies under 64 bytes, in two overlapping pieces. */
static inline void weft_copy_few(uint8_t *dst, const uint8_t *src, int64_t count) {
  if (count == 0) return;
  WEFT_UNROLL(6)
  for (int64_t piece = 32; piece; piece /= 2) {
    if (count < piece) continue;
    memcpy(dst, src, (size_t)piece);
    memcpy(dst + count - piece, src + count - piece, (size_t)piece);
    return;
  }
}

/* Byte `i` comes from `src[i & mask]`. Whole lines bypass the cache. */
static inline WEFT_STREAMING void weft_stream(uint8_t *dst, const uint8_t *src, int64_t count,
                                              int64_t mask) {
  const int64_t head = weft_min((int64_t)(-(uintptr_t)dst % 64), count);
  const int64_t end = count - (count - head) % 64;
  weft_copy_few(dst, src, head);
  for (int64_t at = head; at < end; at += 64) {
    for (int half = 0; half < 64; half += 32) {
      weft_half_line value;
      memcpy(&value, src + (at & mask) + half, sizeof value);
      WEFT_BYPASS((weft_half_line *)(void *)(dst + at + half), value);
    }
  }
  weft_copy_few(dst + end, src + (end & mask), count - end);
}

static inline WEFT_STREAMING void weft_stream_fill(uint8_t *dst, uint64_t fill, int64_t count) {
  const uint64_t line[] = {fill, fill, fill, fill, fill, fill, fill, fill, fill};
  weft_stream(dst, (const uint8_t *)line, count, sizeof fill - 1);
}

/* The first position, `stride` bytes apart from `dst` on, that is a multiple of 16. It is `step` if
 * `dst` is one already, or if there is none before that. */
static inline int64_t weft_first_aligned(const uint8_t *dst, int64_t stride, int64_t step) {
  int64_t at = 0;
  while (at < step && (uintptr_t)(dst + at * stride) % 16) at++;
  return at ? at : step;
}

#endif
