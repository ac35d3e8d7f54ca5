/* Draws problems. Short and ragged axes are common, since that is where tiles change. */
#include "support.h"

static int64_t random_extent(rng *r, int64_t most) {
  static const int64_t ranges[] = {3, 4, 6, 18, 34, 70, 140, 700, 20000};
  const int64_t range = ranges[between(r, 0, COUNT(ranges) - 1)];
  const int64_t extent = one_in(r, 6) ? (int64_t)1 << between(r, 0, 7) : between(r, 1, range);
  return extent > most ? between(r, 1, most) : extent;
}

static void shuffle(rng *r, weft_list *list) {
  for (int k = 1; k < list->count; k++) {
    const int64_t other = between(r, 0, k), kept = list->at[k];
    list->at[k] = list->at[other];
    list->at[other] = kept;
  }
}

static weft_list random_order(rng *r, int rank) {
  weft_list order = {.count = rank};
  for (int k = 0; k < rank; k++) order.at[k] = k;
  shuffle(r, &order);
  return order;
}

static void random_shape(rng *r, weft_list *shape, int rank, int64_t most) {
  shape->count = rank;
  for (int k = 0; k < rank; k++) {
    shape->at[k] =
        rank > 5 && !one_in(r, 5) && most >= 4 ? between(r, 1, 4) : random_extent(r, most);
    most /= shape->at[k];
  }
  shuffle(r, shape);
  if (rank && one_in(r, 60)) shape->at[between(r, 0, rank - 1)] = 0;
}

void random_strides(rng *r, weft_tensor *tensor, bool is_source) {
  const int rank = tensor->strides.count = tensor->shape.count;
  const weft_list order = random_order(r, rank);
  const bool reordered = one_in(r, 3);
  int64_t stride = weft_dtype_width(tensor->dtype);
  for (int i = rank - 1, gaps = 0; i >= 0; i--) {
    const int64_t k = reordered ? order.at[i] : i;
    if (one_in(r, 8) && gaps++ < 2)
      stride *= between(r, 2, 3);
    else if (one_in(r, 5))
      stride += between(r, 1, 9) * (one_in(r, 4) ? 1 : weft_dtype_width(tensor->dtype));
    tensor->strides.at[k] = is_source && one_in(r, 15) ? 0 : one_in(r, 6) ? -stride : stride;
    stride *= tensor->shape.at[k] ? tensor->shape.at[k] : 1;
  }
}

static bool random_blocks(rng *r, const weft_list *shape, weft_op *op, weft_list *out) {
  op->block = between(r, 1, 5);
  op->mode = (weft_block_mode)between(r, 0, 1);
  op->layout = (weft_layout)between(r, 0, 1);
  for (int k = 1; k < shape->count; k++) {
    const bool channels = k == (op->layout == WEFT_NCHW ? 1 : 3);
    const int64_t factor = channels ? op->block * op->block : op->block;
    const bool divides = channels == (op->kind == WEFT_DEPTH_TO_SPACE);
    if (divides && shape->at[k] % factor) return false;
    out->at[k] = divides ? shape->at[k] / factor : shape->at[k] * factor;
  }
  return shape->count == 4 && (op->block > 1 || one_in(r, 50));
}

static int64_t random_amount(rng *r, int64_t extent) {
  if (one_in(r, 3)) return 0;
  if (one_in(r, 6)) return -between(r, 0, extent + 1);
  return between(r, 1, one_in(r, 5) ? 3 * extent + 5 : 4);
}

static bool random_pad(rng *r, const weft_list *shape, weft_op *op, weft_list *out) {
  op->border = (weft_border)between(r, 0, WEFT_WRAP);
  op->value = (double)between(r, 0, 127);
  op->before.count = op->after.count = shape->count;
  for (int k = 0; k < shape->count; k++) {
    if (one_in(r, 3)) continue;
    const int64_t before = op->before.at[k] = random_amount(r, shape->at[k]);
    const int64_t after = op->after.at[k] = random_amount(r, shape->at[k]);
    const int64_t kept = shape->at[k] + (before < 0 ? before : 0) + (after < 0 ? after : 0);
    out->at[k] += before + after;
    if (out->at[k] < 0 || (op->border != WEFT_CONSTANT && kept <= 0)) return false;
  }
  return true;
}

static void random_slice(rng *r, const weft_list *shape, weft_op *op, weft_list *out) {
  op->start.count = op->stop.count = op->step.count = shape->count;
  for (int k = 0; k < shape->count; k++) {
    const int64_t n = shape->at[k];
    const int64_t step = op->step.at[k] =
        (one_in(r, 2) ? 1 : between(r, 1, 4)) * (one_in(r, 3) ? -1 : 1);
    int64_t low = 0, high = n - 1;
    if (n && one_in(r, 2)) low = between(r, 0, n / 3), high = between(r, low, n - 1);
    const int64_t start = step > 0 ? low : high, stop = step > 0 ? high + 1 : low - 1;
    op->start.at[k] = one_in(r, 2) ? start : start - n;
    op->stop.at[k] = stop < 0 ? INT64_MIN : stop == n && one_in(r, 2) ? INT64_MAX : stop;
    out->at[k] = n ? (high - low) / (step > 0 ? step : -step) + 1 : 0;
  }
}

static void random_reshape(rng *r, const weft_list *shape, weft_op *op, weft_list *out) {
  *out = (weft_list){1, {1}};
  for (int k = 0; k < shape->count; k++) {
    int64_t factor = between(r, 1, 6);
    while (shape->at[k] % factor) factor--;
    for (int half = 0; half < 2; half++) {
      if (out->count < 8 && out->at[out->count - 1] > 1 && one_in(r, 2)) out->at[out->count++] = 1;
      out->at[out->count - 1] *= half ? factor : shape->at[k] / factor;
    }
  }
  if (one_in(r, 5)) shuffle(r, out);
  op->shape = *out;
  if (count_of(out) && one_in(r, 3)) op->shape.at[between(r, 0, out->count - 1)] = -1;
}

bool random_op(rng *r, weft_op_kind kind, const weft_list *shape, weft_op *op, weft_list *out) {
  *op = (weft_op){.kind = kind};
  *out = *shape;
  switch (kind) {
  case WEFT_PERMUTE:
    op->perm = random_order(r, shape->count);
    for (int k = 0; k < shape->count; k++) out->at[k] = shape->at[op->perm.at[k]];
    return true;
  case WEFT_TILE:
    op->repeats.count = shape->count;
    for (int k = 0; k < shape->count; k++) {
      out->at[k] *= op->repeats.at[k] = one_in(r, 2) ? 1 : one_in(r, 50) ? 0 : random_extent(r, 90);
    }
    return true;
  case WEFT_EXPAND: {
    const int extra = shape->count < 8 && one_in(r, 2);
    out->count += extra;
    for (int k = 0; k < out->count; k++) {
      out->at[k] =
          k < extra || shape->at[k - extra] == 1 ? random_extent(r, 40) : shape->at[k - extra];
    }
    op->shape = *out;
    return true;
  }
  case WEFT_PAD: return random_pad(r, shape, op, out);
  case WEFT_SLICE: random_slice(r, shape, op, out); return true;
  case WEFT_RESHAPE: random_reshape(r, shape, op, out); return true;
  default: return random_blocks(r, shape, op, out);
  }
}

problem random_problem(rng *r, int64_t most) {
  static const weft_dtype dtypes[] = {WEFT_F32, WEFT_F16, WEFT_S8, WEFT_U8, WEFT_F32, WEFT_S64};
  static const weft_op_kind kinds[] = {
      WEFT_PERMUTE,        WEFT_PERMUTE, WEFT_PERMUTE, WEFT_PERMUTE, WEFT_DEPTH_TO_SPACE,
      WEFT_SPACE_TO_DEPTH, WEFT_TILE,    WEFT_PAD,     WEFT_PAD,     WEFT_PAD,
      WEFT_RESHAPE,        WEFT_SLICE,   WEFT_EXPAND};
  problem p = {0};
  p.src.dtype = p.dst.dtype = dtypes[between(r, 0, COUNT(dtypes) - 1)];
  const weft_op_kind kind = kinds[between(r, 0, COUNT(kinds) - 1)];
  do {
    random_shape(r, &p.src.shape,
                 (int)(one_in(r, 8) ? between(r, 0, WEFT_MAX_RANK) : between(r, 2, 4)), most);
    if (p.src.shape.count > 1 && one_in(r, 8)) p.src.shape.at[p.src.shape.count - 1] = 3;
  } while (!random_op(r, kind, &p.src.shape, &p.op, &p.dst.shape) ||
           !holds_at_most(&p.dst.shape, 2 * most));
  if (one_in(r, 4)) random_strides(r, &p.src, true);
  if (one_in(r, 5) && !(kind == WEFT_RESHAPE && p.src.strides.count))
    random_strides(r, &p.dst, false);
  return p;
}

problem listed_problem(int i, unsigned *open) {
  rng r = {1000 + (uint64_t)i};
  problem p = random_problem(&r, i % 4 ? 20000 : 200000);
  *open = 0;
  while (i % 5 == 0 && !*open) {
    p = random_problem(&r, 1000);
    const int k = (int)between(&r, 0, p.src.shape.count ? p.src.shape.count - 1 : 0);
    if (p.src.strides.count || p.dst.strides.count || !p.src.shape.count ||
        !count_of(&p.dst.shape) || !p.src.shape.at[k])
      continue;
    const int64_t extent = between(&r, 130, 200);
    if (p.op.kind == WEFT_PAD && p.op.before.at[k] >= 0 && p.op.after.at[k] >= 0) {
      p.dst.shape.at[k] += extent - p.src.shape.at[k];
    } else if (p.op.kind == WEFT_TILE) {
      p.dst.shape.at[k] = extent * p.op.repeats.at[k];
    } else if (p.op.kind == WEFT_PERMUTE) {
      for (int j = 0; j < p.dst.shape.count; j++)
        p.dst.shape.at[j] = p.op.perm.at[j] == k ? extent : p.dst.shape.at[j];
    } else {
      continue;
    }
    p.src.shape.at[k] = extent;
    *open = 1U << k;
  }
  return p;
}
