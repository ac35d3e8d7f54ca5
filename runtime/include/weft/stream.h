/* Stores that bypass the cache, for generated code and the loop nest. Programs do not include this.
 */
#ifndef WEFT_STREAM_H
#define WEFT_STREAM_H

#include <weft/kernel.h>

/* The fence orders such stores before any that follow. Arm cores stream by themselves. */
#ifdef WEFT_X86_STREAMS
#define WEFT_STREAMING WEFT_AVX2
#define WEFT_FENCE() __builtin_ia32_sfence()
#ifdef __clang__
#define WEFT_STORE_PAST(bytes, to, value) __builtin_nontemporal_store(value, to)
#else
#define WEFT_STORE_PAST(bytes, to, value) WEFT_MOVNT_##bytes(to, value)
#define WEFT_MOVNT_16 __builtin_ia32_movntdq
#define WEFT_MOVNT_32 __builtin_ia32_movntdq256
#endif
/* All loads come first: one that followed a store to the same place in another page would wait. */
#define WEFT_BYPASS(dst, src, count, bytes)                                                        \
  do {                                                                                             \
    typedef long long vector __attribute__((vector_size(bytes)));                                  \
    vector values[count];                                                                          \
    for (int i = 0; i < (count); i++) memcpy(values + i, (src) + sizeof(vector) * i, bytes);       \
    for (int i = 0; i < (count); i++)                                                              \
      WEFT_STORE_PAST(bytes, (vector *)(void *)(dst) + i, values[i]);                              \
  } while (0)
#else
#define WEFT_STREAMING
#define WEFT_FENCE() ((void)0)
#define WEFT_BYPASS(dst, src, count, bytes) memcpy(dst, src, (size_t)(count) * (bytes))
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

/* An ordinary store would wait for the rest of its line to be read, so whole lanes stream. */
static inline WEFT_STREAMING void weft_stream_few(uint8_t *dst, const uint8_t *src, int64_t count,
                                                  bool lanes) {
  if (!lanes) weft_copy_few(dst, src, count);
  for (int64_t at = 0; lanes && at < count; at += 16) WEFT_BYPASS(dst + at, src + at, 1, 16);
}

/* Byte `i` comes from `src[i & mask]`. */
static inline WEFT_STREAMING void weft_stream(uint8_t *dst, const uint8_t *src, int64_t count,
                                              int64_t mask) {
  const int64_t head = weft_min((int64_t)(-(uintptr_t)dst % 64), count);
  const int64_t end = count - (count - head) % 64;
  const bool lanes = ((uintptr_t)dst | (uintptr_t)count) % 16 == 0;
  weft_stream_few(dst, src, head, lanes);
  for (int64_t at = head; at < end; at += 64) WEFT_BYPASS(dst + at, src + (at & mask), 2, 32);
  weft_stream_few(dst + end, src + (end & mask), count - end, lanes);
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
