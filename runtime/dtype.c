/* Element types, and numbers stored as them. */
#include "base.h"

#include <math.h>

int weft_dtype_width(weft_dtype dtype) {
  static const unsigned char widths[] = {4, 2, 1, 1, 2, 8, 2, 2, 4, 4, 8, 8, 1};
  return (unsigned)dtype < sizeof widths ? widths[dtype] : 0;
}

uint64_t weft_repeat_element(const void *element, int width) {
  unsigned char bytes[8];
  for (int i = 0; i < 8; i++) bytes[i] = ((const unsigned char *)element)[i & (width - 1)];
  uint64_t fill;
  memcpy(&fill, bytes, sizeof fill);
  return fill;
}

/* Rounds to nearest even, in a binary format of these field widths. False on overflow. */
static bool round_float(double value, int exponent_bits, int fraction_bits, uint64_t *out) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  const uint64_t one = 1;
  const uint64_t sign = bits >> 63 << (exponent_bits + fraction_bits);
  const uint64_t infinity = ((one << exponent_bits) - 1) << fraction_bits;
  if (!isfinite(value)) {
    *out = sign | infinity | (isnan(value) ? one << (fraction_bits - 1) : 0);
    return true;
  }
  const int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + (1 << (exponent_bits - 1)) - 1;
  const uint64_t fraction = (bits & ((one << 52) - 1)) | one << 52;
  const int dropped = (int)weft_min(52 - fraction_bits + weft_max(1 - exponent, 0), 63);
  const uint64_t rounded =
      (fraction + (one << (dropped - 1)) - 1 + (fraction >> dropped & 1)) >> dropped;
  const uint64_t magnitude = ((uint64_t)weft_max(exponent - 1, 0) << fraction_bits) + rounded;
  *out = sign | magnitude;
  return magnitude < infinity;
}

static bool whole_number(double value, int bits, bool is_signed, uint64_t *out) {
  const double half = (double)((uint64_t)1 << (bits - 1));
  if (!(value >= (is_signed ? -half : 0) && value < (is_signed ? half : 2 * half))) return false;
  *out = is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
  return (is_signed ? (double)(int64_t)*out : (double)*out) == value;
}

weft_status weft_encode(weft_dtype dtype, double value, uint64_t *fill, weft_error *error) {
  const int bits = 8 * weft_dtype_width(dtype);
  if (bits == 0) return WEFT_REFUSE(error, "dtype %d is unknown", (int)dtype);
  bool holds = true;
  switch (dtype) {
  case WEFT_F64: memcpy(fill, &value, sizeof value); break;
  case WEFT_F32: holds = round_float(value, 8, 23, fill); break;
  case WEFT_F16: holds = round_float(value, 5, 10, fill); break;
  case WEFT_BF16: holds = round_float(value, 8, 7, fill); break;
  case WEFT_BOOL: holds = whole_number(value, 1, false, fill); break;
  case WEFT_S8:
  case WEFT_S16:
  case WEFT_S32:
  case WEFT_S64: holds = whole_number(value, bits, true, fill); break;
  default: holds = whole_number(value, bits, false, fill);
  }
  if (!holds) return WEFT_REFUSE(error, "%s cannot hold value %g", weft_dtype_names[dtype], value);
  *fill &= UINT64_MAX >> (64 - bits);
  for (int filled = bits; filled < 64; filled *= 2) *fill |= *fill << filled;
  return WEFT_OK;
}
