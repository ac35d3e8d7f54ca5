/* A warp's tensors, and its check against the reference. */
#include "trial.h"
#include "warp_reference.h"

enum { DST_SEED = 3 };

/* Makes one of the tensors, dense. */
static uint8_t *add_image(trial *t, int tensor, const weft_image *image, weft_pitch *pitch,
                          uint64_t seed) {
  const bool planar = image->layout == WEFT_NCHW;
  int64_t *strides = t->strides[tensor];
  strides[3] = weft_dtype_width(image->dtype);
  strides[2] = strides[3] * (planar ? image->width : image->channels);
  strides[1] = strides[2] * (planar ? image->height : image->width);
  strides[0] = strides[1] * (planar ? image->channels : image->height);
  pitch->all = strides;
  t->ranges[tensor] = (weft_range){0, strides[0]};
  return t->data[tensor] = trial_noise(t, (size_t)strides[0], seed);
}

/* Floats are noise from 64 to 256, made by fixing the top of their exponents. */
static void tame(uint8_t *bytes, int64_t size, weft_dtype dtype) {
  for (int64_t i = 3; dtype == WEFT_F32 && i < size; i += 4)
    bytes[i] = bytes[i - 1] & 0x80 ? 0x42 : 0x43;
  for (int64_t i = 1; dtype == WEFT_F16 && i < size; i += 2)
    bytes[i] = (uint8_t)(0x54 + bytes[i] % 8);
}

bool trial_prepare_warp(trial *t) {
  const weft_image *src = &t->warp.src, *dst = &t->warp.dst;
  const weft_image chroma = {WEFT_U8, WEFT_NHWC, (src->height + 1) / 2, (src->width + 1) / 2, 2};
  weft_warp_args *args = &t->args;
  args->src = add_image(t, TRIAL_SRC, src, &args->src_pitch, 1);
  args->chroma = add_image(t, TRIAL_CHROMA, &chroma, &args->chroma_pitch, 2);
  args->dst = add_image(t, TRIAL_DST, dst, &args->dst_pitch, DST_SEED);
  t->bytes = (size_t)t->ranges[TRIAL_DST].high;
  t->spare = trial_noise(t, t->bytes, DST_SEED);
  int32_t *channels = (void *)trial_noise(t, (size_t)dst->channels * sizeof *channels, 1);
  if (!args->src || !args->chroma || !args->dst || !t->spare || !channels) return false;
  tame(t->data[TRIAL_SRC], t->ranges[TRIAL_SRC].high, src->dtype);
  for (int64_t c = 0; c < dst->channels; c++)
    channels[c] = (int32_t)(c % weft_sample_channels(&t->warp));
  args->channels = channels;
  args->matrices = t->matrix;
  return true;
}

/* The reference is slow, so an output that it has passed is kept for the next contender. */
static bool is_right(trial *t, uint8_t **accepted) {
  const uint8_t *output = t->data[TRIAL_DST];
  if (*accepted && memcmp(output, *accepted, t->bytes) == 0) return true;
  t->current = -1;
  if (reference_judge(&t->warp, &t->args, t->spare, 256, t->cl).wrong) return false;
  if (!*accepted) *accepted = trial_noise(t, t->bytes, 1);
  if (*accepted) memcpy(*accepted, output, t->bytes);
  return true;
}

/* A resize, then the same turned a little and tilted, which is the one that is timed. */
weft_status trial_check_warp(trial *t, const trial_contender *c, bool *right, weft_error *error) {
  const weft_image *dst = &t->warp.dst;
  const int current = t->current;
  float *m = t->matrix;
  *right = true;
  if (weft_resize_matrix(&t->warp.src, dst, m, NULL) != WEFT_OK)
    return WEFT_OK; /* the output is empty */
  for (int tilted = 0; tilted < 2 && *right; tilted++) {
    if (tilted)
      m[1] = m[0] / 16, m[3] = -m[4] / 32, m[6] = 0.03F / (float)dst->width,
      m[7] = 0.05F / (float)dst->height;
    memcpy(t->data[TRIAL_DST], t->spare, t->bytes);
    t->current = current;
    WEFT_TRY(trial_run(t, c, error));
    *right = is_right(t, &t->accepted[tilted]);
  }
  return WEFT_OK;
}
