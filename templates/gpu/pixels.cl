/* Samples and stores a SLICE of the channels of LANES neighbouring pixels. */

typedef struct {
  batch src, chroma, dst;
  s64 matrices, index; /* offsets in their buffers; an index of -1 is none */
  s64 images;
  s64 x, y, width, height; /* the window */
} settings;

/* An output channel, and the border's value in the channel that it samples. */
typedef struct {
  int from;
  float scale, bias, value;
} channel;

/* A slice of one output, and the image that it samples. */
typedef struct {
  settings s;
  GLOBAL const uchar *src, *chroma;
  GLOBAL uchar *dst;
  int count; /* of channels; in a short slice, the last one repeats */
  channel channels[SLICE];
  float m[9];
} job;

/* Sets R, G and B from the luma at its taps and the chroma at (u, v). */
FUNCTION void sample_colour(const job *j, real u, real v, const taps *x, const taps *y, real *rgb) {
  const taps cx = find_taps((u - 0.5f) * 0.5f, (SRC_WIDTH + 1) / 2, false);
  const taps cy = find_taps((v - 0.5f) * 0.5f, (SRC_HEIGHT + 1) / 2, false);
  patch cells = fetch(j->src, j->s.src.row, j->s.src.pixel, x, y, false, false);
  real luma = blend(&cells, 0, x, y, false, 0), differences[2];
  if (!FULL_RANGE) luma = (luma - 16.0f) * (255.0f / 219);
  UNROLL for (int c = 0; c < 2; c++) {
    cells = fetch(j->chroma + c * j->s.chroma.channel, j->s.chroma.row, j->s.chroma.pixel, &cx, &cy,
                  false, false);
    differences[c ^ V_FIRST] =
        (blend(&cells, 0, &cx, &cy, false, 0) - 128.0f) * (FULL_RANGE ? 1.0f : 255.0f / 224);
  }
  const float red = BT709 ? 0.2126f : 0.299f, blue = BT709 ? 0.0722f : 0.114f;
  rgb[0] = luma + 2 * (1 - red) * differences[1];
  rgb[2] = luma + 2 * (1 - blue) * differences[0];
  rgb[1] = (luma - red * rgb[0] - blue * rgb[2]) * (1 / (1 - red - blue));
}

/* All taps of `interior` pixels are inside the image. */
FUNCTION void sample_pixels(const job *j, real u, real v, bool interior, real *samples) {
  const taps x = find_taps(u, SRC_WIDTH, interior), y = find_taps(v, SRC_HEIGHT, interior);
  const bool fills = BORDER == CONSTANT && !interior;
  real rgb[3];
  patch cells;
  if (YUV) sample_colour(j, u, v, &x, &y, rgb);
  if (WHOLE_PIXELS) cells = fetch(j->src, j->s.src.row, j->s.src.pixel, &x, &y, true, interior);
  UNROLL for (int c = 0; c < SLICE; c++) {
    const channel out = j->channels[c];
    const uint from = SRC_CHANNELS > 1 ? out.from : 0;
    if (YUV) {
      samples[c] = limit(out.from == 0 ? rgb[0] : out.from == 1 ? rgb[1] : rgb[2], 0, 255);
      if (fills) samples[c] = out.value + coverage(&x) * coverage(&y) * (samples[c] - out.value);
      continue;
    }
    if (!WHOLE_PIXELS) {
      cells = fetch(j->src + from * j->s.src.channel, j->s.src.row, j->s.src.pixel, &x, &y, false,
                    interior);
    }
    samples[c] = blend(&cells, WHOLE_PIXELS ? 8 * from : 0, &x, &y, fills, out.value);
  }
}

FUNCTION void store_pixels(const job *j, GLOBAL uchar *dst, const real *samples, position wanted) {
  bits cells[SLICE];
  UNROLL for (int c = 0; c < SLICE; c++)
    cells[c] = encode(samples[c] * j->channels[c].scale + j->channels[c].bias);
#if JOINS_CHANNELS
  if ((size_t)dst % 4 == 0) {
    if (wanted) *(GLOBAL uint *)dst = cells[0] | cells[1] << 8 | cells[2] << 16 | cells[3] << 24;
    return;
  }
#endif
  UNROLL for (int c = 0; c < SLICE; c++) {
    if (c < j->count) scatter(dst + c * j->s.dst.channel, j->s.dst.pixel, cells[c], wanted);
  }
}
