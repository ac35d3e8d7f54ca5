/* Finds a position's taps, and blends them. TAPS is 1 for nearest, 2 for linear and 4 for cubic. */

/* The taps along one axis. Those in a constant border are not `inside`. */
typedef struct {
  position index[TAPS], inside[TAPS];
  real weight[TAPS];
} taps;

/* Whether every tap is inside. The factor allows for an extent that a float rounds up. */
FUNCTION position is_interior(real at, int extent) {
  return (at >= TAPS / 4) & (at < (extent - (TAPS + 1) / 2) * (1 - 0x1p-23f));
}

FUNCTION taps find_taps(real at, int extent, bool interior) {
  const real whole = TAPS == 1 ? rint(at) : floor(at);
  taps found;
#if TAPS == 4 /* Keys' kernel with a = -0.75 */
  const real t = at - whole, s = 1.0f - t;
  found.weight[0] = -0.75f * t * s * s;
  found.weight[1] = (1.25f * t - 2.25f) * t * t + 1.0f;
  found.weight[2] = (1.25f * s - 2.25f) * s * s + 1.0f;
  found.weight[3] = -0.75f * s * t * t;
#elif TAPS == 2
  found.weight[1] = at - whole;
  found.weight[0] = 1.0f - found.weight[1];
#else
  found.weight[0] = 1.0f;
#endif
  UNROLL for (int i = 0; i < TAPS; i++) {
    const position p = CONVERT(int, whole) + (i - TAPS / 4);
    found.index[i] = interior ? p : fold(BORDER, p, extent, false);
    found.inside[i] = found.index[i] == p;
  }
  return found;
}

typedef struct {
  bits at[TAPS][TAPS];
} patch;

/* A word reaches one byte past a pixel of three, so all but a row's first start a byte early. */
FUNCTION patch fetch(GLOBAL const uchar *plane, int row, int pixel, const taps *x, const taps *y,
                     bool whole, bool interior) {
  patch cells;
  UNROLL for (int i = 0; i < TAPS; i++) {
    const position early = x->index[i] > 0 ? (int)(whole && SRC_CHANNELS == 3) : 0;
    UNROLL for (int j = 0; j < TAPS; j++) {
      const position start = y->index[j] * row + x->index[interior ? 0 : i] * pixel - early;
      cells.at[j][i] = gather(plane + (interior ? i * pixel : 0), start, whole) >> CONVERT(uint, 8 * early);
    }
  }
  return cells;
}

/* Blends the cells that lie `shift` bits up in a patch. If it `fills`, taps outside are `value`. */
FUNCTION real blend(const patch *cells, int shift, const taps *x, const taps *y, bool fills,
                    float value) {
  real sum;
  UNROLL for (int j = 0; j < TAPS; j++) {
    real row;
    UNROLL for (int i = 0; i < TAPS; i++) {
      real tap = decode(cells->at[j][i] >> shift);
      if (fills) tap = x->inside[i] && y->inside[j] ? tap : value;
      row = i ? row + x->weight[i] * tap : x->weight[i] * tap;
    }
    sum = j ? sum + y->weight[j] * row : y->weight[j] * row;
  }
  return sum;
}

/* The weight that falls inside the image. */
FUNCTION real coverage(const taps *along) {
  real sum = 0.0f;
  UNROLL for (int i = 0; i < TAPS; i++) sum += along->inside[i] ? along->weight[i] : 0.0f;
  return sum;
}
