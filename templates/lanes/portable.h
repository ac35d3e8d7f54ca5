/* One lane, in plain C. */
#include <math.h>

enum { LANES = 1, WINDOW = 0, WINDOW_LANES = 1 };
typedef float floats;
typedef int32_t ints;
typedef uint32_t words;

#define MASK(condition) (-(ints)(condition))
#define CONVERT(value, type) ((type)(value))

INLINE floats madd(floats a, floats b, floats c) { return a * b + c; }
INLINE floats least(floats a, floats b) { return a < b ? a : b; }
INLINE floats most(floats a, floats b) { return a > b ? a : b; }
INLINE ints least_int(ints a, ints b) { return a < b ? a : b; }
INLINE ints most_int(ints a, ints b) { return a > b ? a : b; }
INLINE floats round_down(floats a) { const floats cut = (floats)(ints)a; return cut - (floats)(cut > a); }
INLINE floats round_even(floats a) { return rintf(a); }
INLINE ints nearest(floats a) { return (ints)lrintf(a); }
INLINE ints signed_byte(floats a) { return a == a ? nearest(least(most(a, -128), 127)) : 0; }
INLINE ints dot_pairs(words a, words b) { return (ints)((a & 0xffff) * (b & 0xffff) + (a >> 16) * (b >> 16)); }

INLINE words scale_pairs(words a, words b) { return (a & 0xffff) * (b & 0xffff) >> 16 | ((a >> 16) * (b >> 16) & 0xffff0000); }
INLINE words raise_bytes(words a) { return a << 8 & 0xff00ff00; }

INLINE words within_words(words a, uint32_t bytes) {
  words result = 0;
  EACH(i, 4) result |= bytes >> 8 * i & 0x80 ? 0 : (a >> 8 * (bytes >> 8 * i & 3) & 0xff) << 8 * i;
  return result;
}

INLINE floats from_half(words pairs, int which) {
  const words half = pairs >> 16 * which, size = (half & 0x7fff) << 13;
  const words bits = (half & 0x8000) << 16 | size | (size >= 0x0f800000 ? 0x7f800000 : 0);
  floats value;
  memcpy(&value, &bits, sizeof value);
  return value * 0x1p112F;
}

INLINE void store_halves(uint8_t *dst, floats value) {
  const words bits = weft_load32(&value), size = bits & 0x7fffffff;
  words half = size > 0x7f800000 ? 0x7e00 : 0x7c00;
  if (size < 0x38800000) half = (words)nearest(fabsf(value) * 0x1p24F);
  else if (size < 0x47800000) half = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
  memcpy(dst, &(uint16_t){(uint16_t)(half | (bits >> 16 & 0x8000))}, 2);
}

INLINE words pack_bytes(bool is_signed, const floats *values) {
  words packed = 0;
  EACH(v, 4) packed |= (words)((is_signed ? signed_byte(values[v]) : nearest(least(most(values[v], 0), 255))) & 0xff) << 8 * v;
  return packed;
}

INLINE words widen(const uint8_t *from) { return *from; }
INLINE floats load_halves(const uint8_t *from) { return from_half(weft_load16(from), 0); }
INLINE words gather(const uint8_t *base, const int32_t *at) { return weft_load32(base + *at); }

INLINE void gather_two(const uint8_t *base, const int32_t *at, words *out) {
  out[0] = gather(base, at);
  out[1] = gather(base + 4, at);
}

INLINE words gather_near(const uint8_t *base, const int32_t *at, int word) { return gather(base + 4 * word, at); }

INLINE words when_above(ints a, ints b, words yes, words no) { return a > b ? yes : no; }

#define PATCH(pixel) 0
INLINE words pick(const uint8_t *base, int pixel WEFT_UNUSED, words offsets, int word) { return weft_load32(base + (offsets & 0xff) + 4 * word); }
