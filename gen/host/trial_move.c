/* A move's tensors, and its check against a naive loop. */
#include "trial.h"

enum { MARGIN = 256, DST_SEED = 2 };

static size_t with_margins(const trial *t) {
  return (size_t)t->ranges[TRIAL_DST].high + 2 * (size_t)MARGIN;
}

bool trial_prepare_move(trial *t) {
  const weft_range from = t->ranges[TRIAL_SRC] = weft_src_range(&t->move);
  t->ranges[TRIAL_DST] = weft_dst_range(&t->move);
  t->bytes = (size_t)weft_bytes_written(&t->move);
  uint8_t *src = trial_noise(t, (size_t)(from.high - from.low), 1),
          *dst = trial_noise(t, with_margins(t), DST_SEED),
          *spare = trial_noise(t, with_margins(t), DST_SEED);
  if (!src || !dst || !spare) return false;
  t->data[TRIAL_SRC] = src - from.low;
  t->data[TRIAL_DST] = dst + MARGIN;
  t->spare = spare + MARGIN;
  return true;
}

/* `src` is NULL inside a constant border. */
static void reference(const weft_move *move, int k, const uint8_t *src, uint8_t *dst) {
  if (k == move->rank) {
    if (src) memcpy(dst, src, (size_t)move->width);
    for (int64_t i = 0; !src && i < move->width; i++)
      dst[i] = ((const uint8_t *)&move->fill)[i % 8];
    return;
  }
  const weft_axis *axis = &move->axes[k];
  for (int64_t i = 0; i < weft_total(axis); i++) {
    const int64_t from = weft_fold(axis->border, i - axis->before, axis->extent);
    reference(move, k + 1, src && from >= 0 ? src + from * axis->src : NULL, dst + i * axis->dst);
  }
}

weft_status trial_check_move(trial *t, const trial_contender *c, bool *right, weft_error *error) {
  uint8_t *output = t->data[TRIAL_DST] - MARGIN;
  if (t->accepted[0]) {
    trial_scramble(output, with_margins(t), DST_SEED);
  } else {
    /* A slow reference is no contender's fault. */
    const int current = atomic_exchange(&t->current, -1);
    reference(&t->move, 0, t->move.kind == WEFT_MOVE ? t->data[TRIAL_SRC] : NULL, t->spare);
    t->accepted[0] = t->spare - MARGIN;
    t->current = current;
  }
  WEFT_TRY(trial_run(t, c, error));
  *right = memcmp(output, t->accepted[0], with_margins(t)) == 0;
  return WEFT_OK;
}
