/* Sums rows by weight, element by element. */

INLINE floats load_elements(weft_dtype dtype, const uint8_t *from) {
  if (dtype == WEFT_F32) return load_floats(from);
  return dtype == WEFT_F16 ? load_halves(from) : CONVERT((ints)(widen(from) ^ (dtype == WEFT_S8 ? 0x80 : 0)), floats);
}

/* For a loop in steps whose last one reaches back over the one before, to start at `last`. */
INLINE bool is_left(int64_t *at, int64_t last, int step) {
  if (LIKELY(*at <= last)) return true;
  const bool ragged = *at < last + step;
  *at = last;
  return ragged;
}

/* Stores `vectors` of them, which is 1, or 4 of bytes. */
INLINE void blend_vectors(weft_dtype from, weft_dtype to, int taps, int vectors, const uint8_t *const *rows, const floats *weights, floats bias, int64_t at, uint8_t *dst, const int64_t *ahead) {
  if (ahead) WEFT_PREFETCH(dst, at * dtype_bytes(to) + *ahead);
  floats sums[4];
  EACH(v, vectors) {
    sums[v] = bias;
    EACH(k, taps) sums[v] = madd(load_elements(from, rows[k] + (at + v * LANES) * dtype_bytes(from)), weights[k], sums[v]);
  }
  if (vectors == 4) store_bytes(4, dst + at, pack_bytes(to == WEFT_S8, sums));
  else put_pixels(to, 1, dst + at * dtype_bytes(to), sums);
}

/* `count` is a vector or more. */
INLINE void blend_as(weft_dtype from, weft_dtype to, int taps, const void *const *given, const float *shares, float bias, int count, uint8_t *dst, const int64_t *ahead) {
  const uint8_t *rows[4];
  floats weights[4];
  EACH(k, taps) rows[k] = given[k], weights[k] = spread(shares[k]);
  EACH(narrow, 2) {
    const int vectors = narrow ? 1 : 4, last = count - vectors * LANES;
    if (!narrow && (dtype_bytes(to) > 1 || last < 0)) continue;
    for (int64_t at = 0; is_left(&at, last, vectors * LANES); at += vectors * LANES) blend_vectors(from, to, taps, vectors, rows, weights, spread(bias), at, dst, ahead);
    return;
  }
}

INLINE void blend(weft_dtype dtype, const void *const *rows, const float *weights, int taps, float bias, int count, uint8_t *dst, int64_t ahead) {
  uint8_t spare[sizeof(floats)];
  EACH(each, 3) if (taps == 1 << each) blend_as(WEFT_F32, dtype, 1 << each, rows, weights, bias, count < LANES ? LANES : count, count < LANES ? spare : dst, &ahead);
  if (count < LANES) memcpy(dst, spare, (size_t)count * (size_t)dtype_bytes(dtype));
}
