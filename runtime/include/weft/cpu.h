/* Which instruction set to run. Inline, because generated libraries work without the runtime. */
#ifndef WEFT_CPU_H
#define WEFT_CPU_H

#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

#define WEFT_ISA_COUNT (WEFT_ISA_NEON + 1)
#define WEFT_ISA_NAMES "best", "portable", "avx2", "avx512", "neon"

#if defined(__x86_64__) && defined(__GNUC__)
#define WEFT_X86 1
/* A build that emulates the intrinsics defines the first three of these itself. */
#ifndef WEFT_AVX512
#define WEFT_AVX2 __attribute__((target("avx2,fma,f16c")))
#define WEFT_AVX512                                                                                \
  __attribute__((target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi")))
#define WEFT_CPU_HAS(feature) __builtin_cpu_supports(feature)
#define WEFT_X86_STREAMS 1
#endif
#elif defined(__aarch64__) && defined(__GNUC__) && !defined(__AARCH64EB__)
#define WEFT_ARM 1
#endif

/* The best instruction set that both allow. Sets of another architecture leave only portable C. */
static inline weft_isa weft_lesser_isa(weft_isa a, weft_isa b) {
  if (a == b || b == WEFT_ISA_BEST) return a;
  if (a == WEFT_ISA_NEON || b == WEFT_ISA_NEON) return WEFT_ISA_PORTABLE;
  return a < b ? a : b;
}

/* The next set down, or WEFT_ISA_BEST below portable C. */
static inline weft_isa weft_isa_below(weft_isa isa) {
  return isa == WEFT_ISA_NEON ? WEFT_ISA_PORTABLE : (weft_isa)(isa - 1);
}

static inline weft_isa weft_cpu_isa(void) {
#if defined(WEFT_X86)
  if (!WEFT_CPU_HAS("avx2") || !WEFT_CPU_HAS("fma")) return WEFT_ISA_PORTABLE;
  const bool wide = WEFT_CPU_HAS("avx512vbmi") && WEFT_CPU_HAS("avx512bw") &&
                    WEFT_CPU_HAS("avx512dq") && WEFT_CPU_HAS("avx512vl");
  return wide ? WEFT_ISA_AVX512 : WEFT_ISA_AVX2;
#elif defined(WEFT_ARM)
  return WEFT_ISA_NEON;
#else
  return WEFT_ISA_PORTABLE;
#endif
}

/* The CPU's best under the cap in WEFT_ISA, or WEFT_ISA_BEST if that variable is misspelt. */
static inline weft_isa weft_allowed_isa(void) {
  static const char *const names[] = {WEFT_ISA_NAMES};
  const char *cap = getenv("WEFT_ISA");
  if (!cap || !*cap) return weft_cpu_isa();
  for (int isa = 0; isa < WEFT_ISA_COUNT; isa++) {
    if (strcmp(cap, names[isa]) == 0) return weft_lesser_isa(weft_cpu_isa(), (weft_isa)isa);
  }
  return WEFT_ISA_BEST;
}

#endif
