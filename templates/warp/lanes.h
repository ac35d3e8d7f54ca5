/* Warp stages, written once over a target's lanes. Their leading arguments are constants. */
#include <weft/stages.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Weft's warps need a little-endian CPU"
#endif

#if defined(__GNUC__) && !defined(__NO_INLINE__)
#define INLINE ${attribute}static inline __attribute__((always_inline, unused))
#define EACH(i, count) _Pragma("GCC unroll 16") for (int i = 0; i < (count); i++)
#define APART ${attribute}static __attribute__((noinline, unused))
#define LIKELY(condition) __builtin_expect(condition, 1)
/* Makes the compiler load offsets as it needs them, where it would hold or extract them all. */
#define RELOAD(pointer) __asm__ volatile("" : "+r"(pointer) : "m"(*(const int32_t(*)[LANES])(pointer)))
#else
#define INLINE ${attribute}static inline WEFT_UNUSED
#define EACH(i, count) for (int i = 0; i < (count); i++)
#define APART INLINE
#define LIKELY(condition) (condition)
#define RELOAD(pointer) ((void)0)
#endif

/* Gathering is bound by loads, so it takes its offsets two at a time. */
INLINE int64_t offset_at(const int32_t *offsets, int i) {
  int64_t pair = (int64_t)weft_load64(offsets + (i & -2));
  WEFT_HIDE(pair);
  return i % 2 ? pair >> 32 : (int32_t)pair;
}

/* Besides arithmetic, a target has three ways to load a word for each lane. `gather` takes any
 * offsets. `gather_near` shuffles from WINDOW bytes that start at every WINDOW_LANES-th offset.
 * `pick` shuffles from the PATCH bytes at `base`. Where SPLIT_WINDOW is not 0, `gather_split` has
 * a window of that many bytes for each half of the lanes. `within_words` takes a byte index for
 * each byte of a word, or 0x80 for zero. `signed_byte` rounds and saturates, and its low byte is 0
 * for a NaN.
 *
 * Vector targets also work on each 16 bytes by itself. `join_windows` loads those from a pointer
 * each, `join_halves` four f16 each, and `repeat_window` all from one. `within_windows` shuffles their
 * bytes, and `slide_windows` follows the last float of one with three of another. `high_bytes` packs
 * two vectors' in place, which `pairs_in_order` then puts right. `store_threes_of_halves` stores three
 * f16 from each, and up to two more. */
${primitives}

/* Makes the compiler keep a vector in a register, where it would load it again for each use. */
#ifndef HOLD
#define HOLD(vector) ((void)0)
#endif

#ifndef SPLIT_WINDOW
#define SPLIT_WINDOW 0
#define gather_split gather_near
#endif

/* GCC turns some copies of a wide vector into several narrow ones, by way of the stack. */
#ifdef __GNUC__
#define AT(type, address) (((struct __attribute__((packed, may_alias)) { type held; } *)(address))->held)
#define SAVE(to, value) (AT(__typeof__(+(value)), to) = (value))
#define DEFINE_LOAD(type) INLINE type load_##type(const void *from) { return AT(type, from); }
#else
#define SAVE(to, value) memcpy(to, &(value), sizeof(value))
#define DEFINE_LOAD(type) \
  INLINE type load_##type(const void *from) { type value; memcpy(&value, from, sizeof value); return value; }
#endif
DEFINE_LOAD(floats)
DEFINE_LOAD(ints)

INLINE floats spread(float value) { return value - (floats){0}; }
INLINE float magnitude(float value) { return value < 0 ? -value : value; }
INLINE ints spread_int(int32_t value) { return value - (ints){0}; }
INLINE ints choose(ints mask, ints yes, ints no) { return (mask & yes) | (~mask & no); }

/* store_lowN keeps N bytes of each word. store_zippedN interleaves N registers of words. */
${derived}
