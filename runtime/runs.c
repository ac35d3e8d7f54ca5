#include "runs.h"

bool weft_grow_run(runs *both, run *r, const weft_move *move) {
  const int64_t bytes = r->length * (r == &both->dst ? move->width : both->pitch);
  for (int k = move->rank - 1; k >= 0; k--) {
    const weft_axis *axis = &move->axes[k];
    const int64_t own = r == &both->dst ? axis->dst : axis->src;
    const bool may_repeat = r->count == 0 && !weft_padded(axis);
    if (both->used & weft_bit(k) || weft_abs(own) != bytes || !(axis->src || may_repeat)) continue;
    if (own < 0) {
      both->src_offset += (axis->extent - 1) * axis->src;
      both->dst_offset += (axis->extent - 1) * axis->dst;
    }
    r->extents[r->count] = axis->extent;
    r->strides[r->count++] = r == &both->dst ? axis->src : own < 0 ? -axis->dst : axis->dst;
    r->length *= axis->extent;
    both->used |= weft_bit(k);
    return true;
  }
  return false;
}

bool weft_start_runs(runs *both, const weft_move *move, int64_t dst_bytes, int64_t pitch) {
  both->dst.count = both->src.count = 0;
  both->dst.length = both->src.length = 1;
  both->used = 0;
  both->pitch = pitch;
  both->src_offset = both->dst_offset = 0;
  do {
    if (!weft_grow_run(both, &both->dst, move)) return false;
  } while (both->dst.length * move->width < dst_bytes);
  return weft_grow_run(both, &both->src, move);
}

void weft_list_rows(const run *r, int64_t *rows, int64_t count) {
  rows[0] = 0;
  int64_t filled = 1;
  for (int k = 0; k < r->count; k++) {
    const int64_t end = k == r->count - 1 ? count : weft_min(filled * r->extents[k], count);
    for (int64_t i = filled; i < end; i++) rows[i] = rows[i - filled] + r->strides[k];
    filled = end;
  }
}
