/* The canonical form of a move. */
#include "move.h"

/* Makes the destination stride positive and clears whatever cannot affect the result. */
static void normalise_axis(weft_move *move, weft_axis *axis) {
  if (axis->extent == 1 || move->kind == WEFT_FILL) axis->src = 0;
  const bool all_alike =
      move->kind == WEFT_FILL || (axis->src == 0 && axis->border != WEFT_CONSTANT);
  if (all_alike || !weft_padded(axis)) {
    *axis = (weft_axis){weft_total(axis), axis->src, axis->dst, WEFT_CONSTANT, 0, 0};
  }
  if (axis->dst < 0) {
    move->src_offset += (axis->extent - 1) * axis->src;
    move->dst_offset += (weft_total(axis) - 1) * axis->dst;
    *axis =
        (weft_axis){axis->extent, -axis->src, -axis->dst, axis->border, axis->after, axis->before};
  }
}

static bool continues(const weft_axis *outer, const weft_axis *inner) {
  return !weft_padded(outer) && !weft_padded(inner) && outer->src == inner->extent * inner->src &&
         outer->dst == inner->extent * inner->dst;
}

void weft_simplify(weft_move *move) {
  for (int k = 0; k < move->rank; k++) {
    if (move->axes[k].extent == 0) move->kind = WEFT_FILL;
    if (weft_total(&move->axes[k]) == 0) {
      weft_start_move(move, WEFT_MOVE, 0);
      return;
    }
  }
  int sorted = 0;
  for (int k = 0; k < move->rank; k++) {
    weft_axis axis = move->axes[k];
    if (weft_total(&axis) == 1) continue;
    normalise_axis(move, &axis);
    int place = sorted++;
    for (; place > 0 && move->axes[place - 1].dst < axis.dst; place--) {
      move->axes[place] = move->axes[place - 1];
    }
    move->axes[place] = axis;
  }
  if (move->kind == WEFT_FILL) move->src_offset = 0;
  move->rank = 0;
  for (int k = 0; k < sorted; k++) {
    weft_axis axis = move->axes[k];
    if (move->rank && continues(&move->axes[move->rank - 1], &axis)) {
      axis.extent *= move->axes[--move->rank].extent;
    }
    move->axes[move->rank++] = axis;
  }
}

void weft_canonicalise(weft_move *move) {
  weft_simplify(move);
  if (move->rank == 0) return;
  const weft_axis *inner = &move->axes[move->rank - 1];
  const bool unmoved = move->kind == WEFT_FILL || inner->src == move->width;
  if (unmoved && inner->dst == move->width && !weft_padded(inner)) {
    move->width *= inner->extent;
    move->rank--;
  }
}

bool weft_nests(const weft_move *move) {
  int64_t inside = move->width;
  for (int k = move->rank - 1; k >= 0; k--) {
    if (move->axes[k].dst < inside) return false;
    inside += (weft_total(&move->axes[k]) - 1) * move->axes[k].dst;
  }
  return true;
}

bool weft_uses_fill(const weft_move *move) {
  bool uses = move->kind == WEFT_FILL;
  for (int k = 0; k < move->rank; k++) {
    uses |= weft_padded(&move->axes[k]) && move->axes[k].border == WEFT_CONSTANT;
  }
  return uses;
}

int64_t weft_bytes_written(const weft_move *move) {
  int64_t bytes = move->width;
  for (int k = 0; k < move->rank; k++) bytes *= weft_total(&move->axes[k]);
  return bytes;
}

weft_range weft_src_range(const weft_move *move) {
  if (move->kind == WEFT_FILL) return (weft_range){0, 0};
  weft_range range = {move->src_offset, move->src_offset + move->width};
  for (int k = 0; k < move->rank; k++) {
    const int64_t reach = (move->axes[k].extent - 1) * move->axes[k].src;
    *(reach < 0 ? &range.low : &range.high) += reach;
  }
  return range;
}

weft_range weft_dst_range(const weft_move *move) {
  weft_range range = {move->dst_offset, move->dst_offset + move->width};
  for (int k = 0; k < move->rank; k++) {
    range.high += (weft_total(&move->axes[k]) - 1) * move->axes[k].dst;
  }
  return range;
}
