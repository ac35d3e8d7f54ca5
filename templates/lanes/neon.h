enum { LANES = 4, WINDOW = 32, WINDOW_LANES = 4 };
${vector}

INLINE floats madd(floats a, floats b, floats c) { return vfmaq_f32(c, a, b); }
INLINE floats least(floats a, floats b) { return vminnmq_f32(a, b); }
INLINE floats most(floats a, floats b) { return vmaxnmq_f32(a, b); }
INLINE ints least_int(ints a, ints b) { return vminq_s32(a, b); }
INLINE ints most_int(ints a, ints b) { return vmaxq_s32(a, b); }
INLINE ints nearest(floats a) { return vcvtnq_s32_f32(a); }
INLINE ints signed_byte(floats a) { return nearest(vminq_f32(vmaxq_f32(a, vdupq_n_f32(-128)), vdupq_n_f32(127))); }
INLINE floats from_half(words pairs, int which) { return vcvt_f32_f16(vreinterpret_f16_u16(vmovn_u32(pairs >> 16 * which))); }
INLINE void store_halves(uint8_t *dst, floats value) { vst1_u8(dst, vreinterpret_u8_f16(vcvt_f16_f32(value))); }

INLINE ints dot_pairs(words a, words b) {
  const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
  return vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

INLINE words scale_pairs(words a, words b) {
  const uint16x8_t x = (uint16x8_t)a, y = (uint16x8_t)b;
  return (words)vuzp2q_u16((uint16x8_t)vmull_u16(vget_low_u16(x), vget_low_u16(y)), (uint16x8_t)vmull_high_u16(x, y));
}

INLINE words scale_rounding(words a, words b) { return (words)vqrdmulhq_s16((int16x8_t)a, (int16x8_t)b); }
INLINE words where(words mask, words yes, words no) { return vbslq_u32(mask, yes, no); }
INLINE words raise_bytes(words a) { return (words)vshlq_n_u16((uint16x8_t)a, 8); }

INLINE words join_windows(const uint8_t *const *from) { return (words)vld1q_u8(*from); }
INLINE floats slide_windows(floats low, floats high) { return vextq_f32(low, high, 3); }
INLINE words within_windows(words a, words index) { return (words)vqtbl1q_u8((uint8x16_t)a, (uint8x16_t)index); }
INLINE words within_words(words a, uint32_t bytes) { return within_windows(a, (words){0, 0x04040404, 0x08080808, 0x0c0c0c0c} + bytes); }

INLINE words widen(const uint8_t *from) { return vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(weft_load32(from))))); }
INLINE floats load_halves(const uint8_t *from) { return vcvt_f32_f16(vcreate_f16(weft_load64(from))); }

INLINE floats join_halves(const uint8_t *const *from) { return load_halves(*from); }
INLINE words repeat_window(const void *from) { return (words)vld1q_u8(from); }
INLINE void store_threes_of_halves(uint8_t *to, floats a) { store_halves(to, a); }
INLINE words pairs_in_order(words packed) { return packed; }
INLINE void store_windows(uint8_t *const *to, int64_t at, words a) { vst1q_u8(*to + at, (uint8x16_t)a); }
INLINE words high_bytes(const words *pairs) { return (words)vuzp2q_u8((uint8x16_t)pairs[0], (uint8x16_t)pairs[1]); }

INLINE words pack_bytes(bool is_signed, const floats *values) {
  int16x8_t halves[2];
  EACH(i, 2) halves[i] = vqmovn_high_s32(vqmovn_s32(nearest(values[2 * i])), nearest(values[2 * i + 1]));
  return is_signed ? (words)vqmovn_high_s16(vqmovn_s16(halves[0]), halves[1]) : (words)vqmovun_high_s16(vqmovun_s16(halves[0]), halves[1]);
}

INLINE words gather(const uint8_t *base, const int32_t *at) {
  return (words){weft_load32(base + at[0]), weft_load32(base + at[1]), weft_load32(base + at[2]), weft_load32(base + at[3])};
}

INLINE void gather_two(const uint8_t *base, const int32_t *at, words *out) {
  const uint32x4_t a = (uint32x4_t)vcombine_u8(vld1_u8(base + at[0]), vld1_u8(base + at[1]));
  const uint32x4_t b = (uint32x4_t)vcombine_u8(vld1_u8(base + at[2]), vld1_u8(base + at[3]));
  out[0] = vuzp1q_u32(a, b);
  out[1] = vuzp2q_u32(a, b);
}

INLINE floats round_down(floats a) { return vrndmq_f32(a); }
INLINE floats round_even(floats a) { return vrndnq_f32(a); }

INLINE words when_above(ints a, ints b, words yes, words no) { return vbslq_u32(vcgtq_s32(a, b), yes, no); }

#define PATCH(pixel) 32
INLINE words pick(const uint8_t *base, int pixel WEFT_UNUSED, words offsets, int word) {
  const words index = within_words(offsets, 0) + (0x03020100 + 0x04040404U * (unsigned)word);
  return (words)vqtbl2q_u8((uint8x16x2_t){{vld1q_u8(base), vld1q_u8(base + 16)}}, (uint8x16_t)index);
}

INLINE words gather_near(const uint8_t *base, const int32_t *at, int word) {
  return pick(base + at[0] + 4 * word, 4, (words)vld1q_s32(at) - (uint32_t)at[0], 0);
}
