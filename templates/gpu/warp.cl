/* A work-group warps a tile of TILE_WIDTH by TILE_HEIGHT pixels, ACROSS work-items to a row. */
#define DOWN (GROUP / ACROSS)

/* Where LANES pixels lie in the source. One that is not `sampled` gets the value, unless it is left
 * alone. */
typedef struct {
  real u, v;
  position windowed, sampled, finite;
} aim;

FUNCTION aim aim_pixels(const job *j, int left, int top) {
  const position column = left - (int)j->s.x + LANE_NUMBERS, row = top - (int)j->s.y;
  const real px = CONVERT(float, column);
  const float py = top - (int)j->s.y, *m = j->m;
  const real w = m[7] * py + (m[6] * px + m[8]), inverse = 1.0f / w;
  const real uw = m[1] * py + (m[0] * px + m[2]), vw = m[4] * py + (m[3] * px + m[5]);
  aim a = {uw * inverse, vw * inverse};
  a.windowed =
      (CONVERT(uint, column) < (uint)j->s.width) & (CONVERT(uint, row) < (uint)j->s.height);
  a.sampled = a.windowed & ((CLIP_HORIZON ? w : fabs(w)) > 0.0f);
  a.finite = (uw - uw) + (vw - vw) == 0.0f;
  return a;
}

FUNCTION void warp_anywhere(const job *j, int left, int top, GLOBAL uchar *dst) {
  const aim a = aim_pixels(j, left, top);
  position sampled = a.sampled && a.finite, wanted = left + LANE_NUMBERS < DST_WIDTH;
  if ((BORDER == CONSTANT) | (BORDER == TRANSPARENT)) {
    const float rim = BORDER == CONSTANT ? (TAPS + 1) / 2 : 1.0f / 256;
    sampled = sampled && a.u >= -rim && a.u <= SRC_WIDTH - 1 + rim && a.v >= -rim &&
              a.v <= SRC_HEIGHT - 1 + rim;
  }
  if (BORDER == TRANSPARENT) wanted = wanted && (sampled || !a.windowed);
  real samples[SLICE] = {0.0f};
  if (ANY(sampled))
    sample_pixels(j, limit(a.u, -0x1p30f, 0x1p30f), limit(a.v, -0x1p30f, 0x1p30f), false, samples);
  UNROLL for (int c = 0; c < SLICE; c++) samples[c] = sampled ? samples[c] : j->channels[c].value;
  store_pixels(j, dst, samples, wanted);
}

/* Warps LANES pixels of each of a BATCH of rows. If all their taps are inside, there is no border
 * test, and all their loads are in flight together. */
FUNCTION void warp_batch(const job *j, int left, int top) {
  GLOBAL uchar *dst = j->dst + top * j->s.dst.row + left * j->s.dst.pixel;
  const s64 step = DOWN * j->s.dst.row;
  aim aims[BATCH];
  position interior = left + LANE_NUMBERS < DST_WIDTH;
  UNROLL for (int i = 0; i < BATCH; i++) {
    aims[i] = aim_pixels(j, left, top + i * DOWN);
    interior &= aims[i].sampled & is_interior(aims[i].u, SRC_WIDTH) &
                is_interior(aims[i].v, SRC_HEIGHT);
  }
  if (ALL(interior) && top + (BATCH - 1) * DOWN < DST_HEIGHT) {
    real samples[BATCH][SLICE];
    UNROLL for (int i = 0; i < BATCH; i++) sample_pixels(j, aims[i].u, aims[i].v, true, samples[i]);
    UNROLL for (int i = 0; i < BATCH; i++) store_pixels(j, dst + i * step, samples[i], (position)-1);
    return;
  }
  KEEP_LOOP for (int i = 0; i < BATCH && top + i * DOWN < DST_HEIGHT; i++)
    warp_anywhere(j, left, top + i * DOWN, dst + i * step);
}

KERNEL NAME(GLOBAL const uchar *restrict src, GLOBAL const uchar *restrict chroma,
            GLOBAL const uchar *restrict matrices, GLOBAL const uchar *restrict index,
            GLOBAL const channel *restrict channels, GLOBAL uchar *restrict dst, settings s) {
  const uint across = (DST_WIDTH + TILE_WIDTH - 1) / TILE_WIDTH;
  const uint down = (DST_HEIGHT + TILE_HEIGHT - 1) / TILE_HEIGHT;
  const uint slices = (DST_CHANNELS + SLICE - 1) / SLICE, tile = (uint)GROUP_ID / slices;
  const int first = (uint)GROUP_ID % slices * SLICE;
  const s64 output = tile / across / down;
  s64 image = s.images > 1 ? output : 0;
  if (s.index >= 0) image = ((GLOBAL const uint *)(index + s.index))[output];
  if (image >= s.images) return; /* a CUDA launcher cannot check its index */
  job j = {s};
  if (DENSE) j.s.src.pixel = SRC_PIXEL, j.s.dst.pixel = DST_PIXEL;
  if (DENSE && SRC_PIXEL > sizeof(src_cell)) j.s.src.channel = sizeof(src_cell);
  if (DENSE && DST_PIXEL > sizeof(dst_cell)) j.s.dst.channel = sizeof(dst_cell);
  j.src = src + s.src.offset + image * s.src.image;
  j.chroma = chroma + s.chroma.offset + image * s.chroma.image;
  j.dst = dst + s.dst.offset + output * s.dst.image + first * j.s.dst.channel;
  j.count = DST_CHANNELS % SLICE ? min(DST_CHANNELS - first, SLICE) : SLICE;
  UNROLL for (int c = 0; c < SLICE; c++) j.channels[c] = channels[first + min(c, j.count - 1)];

  /* A matrix means the same at any scale, so it takes one at which nothing overflows. */
  GLOBAL const float *m = (GLOBAL const float *)(matrices + s.matrices) + 9 * output;
  float most = 0.0f;
  UNROLL for (int i = 0; i < 9; i++) most = fmax(most, fabs(m[i]));
  const float scale = most > 0x1p96f ? 0x1p-32f : most < 0x1p-32f ? 0x1p64f : 1.0f;
  UNROLL for (int i = 0; i < 9; i++) j.m[i] = m[i] * scale;

  const int left = tile % across * TILE_WIDTH + (uint)LOCAL_ID % ACROSS * LANES;
  const int top = tile / across % down * TILE_HEIGHT + (uint)LOCAL_ID / ACROSS;
  KEEP_LOOP for (int y = 0; y < TILE_HEIGHT && top + y < DST_HEIGHT; y += BATCH * DOWN) {
    for (int x = 0; x < TILE_WIDTH && left + x < DST_WIDTH; x += ACROSS * LANES)
      warp_batch(&j, left + x, top + y);
  }
}
