/* A work-group warps a tile of TILE_WIDTH by TILE_HEIGHT pixels, ACROSS work-items to a row. */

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

/* One output, and the image that it samples. */
typedef struct {
  settings s;
  GLOBAL const uchar *src, *chroma;
  GLOBAL uchar *dst;
  GLOBAL const channel *channels;
  float m[9];
} job;

/* Sets R, G and B from the luma at its taps and the chroma at (u, v). */
FUNCTION void sample_colour(const job *j, real u, real v, const taps *x, const taps *y, real *rgb) {
  const taps cx = find_taps((u - 0.5f) * 0.5f, (SRC_WIDTH + 1) / 2);
  const taps cy = find_taps((v - 0.5f) * 0.5f, (SRC_HEIGHT + 1) / 2);
  patch cells = fetch(j->src, j->s.src.row, j->s.src.pixel, x, y, false);
  real luma = blend(&cells, 0, x, y, false, 0), differences[2];
  if (!FULL_RANGE) luma = (luma - 16.0f) * (255.0f / 219);
  UNROLL for (int c = 0; c < 2; c++) {
    cells = fetch(j->chroma + c * j->s.chroma.channel, j->s.chroma.row, j->s.chroma.pixel, &cx, &cy,
                  false);
    differences[c ^ V_FIRST] =
        (blend(&cells, 0, &cx, &cy, false, 0) - 128.0f) * (FULL_RANGE ? 1.0f : 255.0f / 224);
  }
  const float red = BT709 ? 0.2126f : 0.299f, blue = BT709 ? 0.0722f : 0.114f;
  rgb[0] = luma + 2 * (1 - red) * differences[1];
  rgb[2] = luma + 2 * (1 - blue) * differences[0];
  rgb[1] = (luma - red * rgb[0] - blue * rgb[2]) * (1 / (1 - red - blue));
}

FUNCTION position is_finite(real x) {
  return x - x == 0.0f;
}

/* Warps LANES pixels of row `top`, from column `left`. */
FUNCTION void warp_pixels(const job *j, int left, int top) {
  const position column = left - (int)j->s.x + LANE_NUMBERS, row = top - (int)j->s.y;
  const position windowed =
      column >= 0 && column < (int)j->s.width && row >= 0 && row < (int)j->s.height;
  const real px = CONVERT(float, column);
  const float py = top - (int)j->s.y, *m = j->m;
  const real w = m[6] * px + (m[7] * py + m[8]);
  const real uw = m[0] * px + (m[1] * py + m[2]), vw = m[3] * px + (m[4] * py + m[5]);
  const real u = limit(uw / w, -0x1p30f, 0x1p30f), v = limit(vw / w, -0x1p30f, 0x1p30f);

  /* A pixel that is not sampled gets the value, unless it is left alone. */
  position sampled =
      windowed && is_finite(uw) && is_finite(vw) && (CLIP_HORIZON ? w : fabs(w)) > 0.0f;
  position wanted = left + LANE_NUMBERS < DST_WIDTH;
  if ((BORDER == CONSTANT) | (BORDER == TRANSPARENT)) {
    const float rim = BORDER == CONSTANT ? (TAPS + 1) / 2 : 1.0f / 256;
    sampled = sampled && u >= -rim && u <= SRC_WIDTH - 1 + rim && v >= -rim &&
              v <= SRC_HEIGHT - 1 + rim;
  }
  if (BORDER == TRANSPARENT) wanted = wanted && (sampled || !windowed);

  GLOBAL uchar *dst = j->dst + top * j->s.dst.row + left * j->s.dst.pixel;
  if (!ANY(sampled)) {
    for (int c = 0; c < DST_CHANNELS; c++) {
      const channel out = j->channels[c];
      scatter(dst + c * j->s.dst.channel, j->s.dst.pixel, encode(out.value * out.scale + out.bias),
              wanted);
    }
    return;
  }
  const taps x = find_taps(u, SRC_WIDTH), y = find_taps(v, SRC_HEIGHT);
  real rgb[3];
  patch cells;
  if (YUV) sample_colour(j, u, v, &x, &y, rgb);
  if (WHOLE_PIXELS) cells = fetch(j->src, j->s.src.row, j->s.src.pixel, &x, &y, true);
  for (int c = 0; c < DST_CHANNELS; c++) {
    const channel out = j->channels[c];
    real sample;
    if (YUV) {
      sample = limit(out.from == 0 ? rgb[0] : out.from == 1 ? rgb[1] : rgb[2], 0, 255);
      if (BORDER == CONSTANT)
        sample = out.value + coverage(&x) * coverage(&y) * (sample - out.value);
    } else {
      if (!WHOLE_PIXELS) {
        cells = fetch(j->src + out.from * j->s.src.channel, j->s.src.row, j->s.src.pixel, &x, &y,
                      false);
      }
      const int shift = WHOLE_PIXELS ? 8 * out.from : 0;
      sample = blend(&cells, shift, &x, &y, BORDER == CONSTANT, out.value);
    }
    sample = (sampled ? sample : out.value) * out.scale + out.bias;
    scatter(dst + c * j->s.dst.channel, j->s.dst.pixel, encode(sample), wanted);
  }
}

KERNEL NAME(GLOBAL const uchar *restrict src, GLOBAL const uchar *restrict chroma,
            GLOBAL const uchar *restrict matrices, GLOBAL const uchar *restrict index,
            GLOBAL const channel *restrict channels, GLOBAL uchar *restrict dst, settings s) {
  const uint across = (DST_WIDTH + TILE_WIDTH - 1) / TILE_WIDTH;
  const uint down = (DST_HEIGHT + TILE_HEIGHT - 1) / TILE_HEIGHT;
  const s64 output = (uint)GROUP_ID / across / down;
  s64 image = s.images > 1 ? output : 0;
  if (s.index >= 0) image = ((GLOBAL const uint *)(index + s.index))[output];
  if (image >= s.images) return; /* a CUDA launcher cannot check its index */
  job j = {s, src + s.src.offset + image * s.src.image,
           chroma + s.chroma.offset + image * s.chroma.image,
           dst + s.dst.offset + output * s.dst.image, channels};
  if (DENSE) j.s.src.pixel = SRC_PIXEL, j.s.dst.pixel = DST_PIXEL;

  /* A matrix means the same at any scale, so a huge one shrinks until no product overflows. */
  GLOBAL const float *m = (GLOBAL const float *)(matrices + s.matrices) + 9 * output;
  float scale = 1.0f;
  UNROLL for (int i = 0; i < 9; i++) scale = fabs(m[i]) > 0x1p96f ? 0x1p-32f : scale;
  UNROLL for (int i = 0; i < 9; i++) j.m[i] = m[i] * scale;

  const int left = (uint)GROUP_ID % across * TILE_WIDTH + (uint)LOCAL_ID % ACROSS * LANES;
  const int top = (uint)GROUP_ID / across % down * TILE_HEIGHT + (uint)LOCAL_ID / ACROSS;
  for (int y = top; y < top + TILE_HEIGHT && y < DST_HEIGHT; y += GROUP / ACROSS) {
    for (int x = left; x < left + TILE_WIDTH && x < DST_WIDTH; x += ACROSS * LANES)
      warp_pixels(&j, x, y);
  }
}
