/* Pixels of many channels fill vectors by themselves, so they go one at a time. */

/* The taps of one pixel that are inside, and the weight of those that are not. */
typedef struct pixel_taps {
  const uint8_t *at[16];
  float weights[16], outside;
  int count;
} pixel_taps;

INLINE void find_taps(int taps, const weft_read *read, const weft_taps *x, const weft_taps *y, int at, pixel_taps *p) {
  floats across[4], down[4];
  weigh(taps, spread(x->part[at]), across);
  weigh(taps, spread(y->part[at]), down);
  p->count = 0;
  p->outside = 0;
  EACH(r, taps) EACH(k, taps) {
    const floats product = across[k] * down[r];
    float weight;
    memcpy(&weight, &product, sizeof weight);
    p->at[p->count] = read->base + y->offsets[r][at] + x->offsets[k][at];
    p->weights[p->count] = weight;
    if ((y->outside[at] >> r | x->outside[at] >> k) & 1) p->outside += weight;
    else p->count++;
  }
}

INLINE void deep(weft_dtype dtype, int taps, const weft_read *given, const weft_taps *x, const weft_taps *y,
                 const weft_write *write, int width, int rows) {
  const weft_read read = *given;
  const int bytes = dtype_bytes(dtype), last = read.channels - LANES, pitch = (width + WEFT_GRAIN - 1) & -WEFT_GRAIN;
  const floats scale = spread(write->scale[0]), bias = spread(write->bias[0]);
  const float value = *write->value;
  for (int j = 0; j < rows; j++) {
    uint8_t *dst = write->base + j * write->row;
    for (int at = j * pitch; at < j * pitch + width; at++, dst += read.channels * bytes) {
      pixel_taps p;
      find_taps(taps, &read, x, y, at, &p);
      for (int next = 0; next < read.channels; next += LANES) {
        const int64_t offset = (int64_t)(next < last ? next : last) * bytes;
        floats sum = spread(p.count == taps * taps ? 0 : p.outside * value);
        if (p.count == taps * taps) {
          EACH(t, taps * taps) accumulate(taps, t, &sum, load_elements(dtype, p.at[t] + offset), spread(p.weights[t]));
        } else {
          for (int t = 0; t < p.count; t++) sum = madd(load_elements(dtype, p.at[t] + offset), spread(p.weights[t]), sum);
        }
        sum = madd(sum, scale, bias);
        store_pixels(dtype, 1, dst + offset, &sum);
      }
    }
  }
}
