/* Each operator from its definition, one element at a time. */
#include "support.h"

#include <string.h>

int64_t naive_fold(weft_border border, int64_t p, int64_t n) {
  while (p < 0 || p >= n) {
    if (border == WEFT_CONSTANT) return -1;
    if (border == WEFT_WRAP)
      p += p < 0 ? n : -n;
    else if (border == WEFT_SYMMETRIC)
      p = p < 0 ? -p - 1 : 2 * n - 1 - p;
    else if (border == WEFT_REFLECT && n > 1)
      p = p < 0 ? -p : 2 * n - 2 - p;
    else
      p = p < 0 ? 0 : n - 1;
  }
  return p;
}

static void block_source(const problem *p, const int64_t *at, int64_t *from) {
  const weft_op *op = &p->op;
  const int c = op->layout == WEFT_NCHW ? 1 : 3, h = op->layout == WEFT_NCHW ? 2 : 1, w = h + 1;
  const int64_t b = op->block;
  from[0] = at[0];
  if (op->kind == WEFT_DEPTH_TO_SPACE) {
    const int64_t cell = at[h] % b * b + at[w] % b;
    from[c] = op->mode == WEFT_DCR ? cell * p->dst.shape.at[c] + at[c] : at[c] * b * b + cell;
    from[h] = at[h] / b;
    from[w] = at[w] / b;
  } else {
    const int64_t channels = p->src.shape.at[c];
    const int64_t cell = op->mode == WEFT_DCR ? at[c] / channels : at[c] % (b * b);
    from[c] = op->mode == WEFT_DCR ? at[c] % channels : at[c] / (b * b);
    from[h] = at[h] * b + cell / b;
    from[w] = at[w] * b + cell % b;
  }
}

static int64_t padded_index(const weft_op *op, int k, int64_t at, int64_t n) {
  const int64_t before = op->before.at[k], after = op->after.at[k];
  if (op->border == WEFT_CONSTANT) return naive_fold(op->border, at - before, n);
  const int64_t first = before < 0 ? -before : 0, end = after < 0 ? n + after : n;
  return first + naive_fold(op->border, at - before - first, end - first);
}

static int64_t sliced_index(const weft_op *op, int k, int64_t at, int64_t n) {
  int64_t start = op->start.at[k] < 0 ? op->start.at[k] + n : op->start.at[k];
  if (start < 0) start = 0;
  if (start > n - 1) start = n - 1;
  return start + at * (op->step.count ? op->step.at[k] : 1);
}

/* False inside a constant border. */
static bool source_of(const problem *p, const int64_t *at, int64_t flat, int64_t *from) {
  const weft_op *op = &p->op;
  const weft_list *shape = &p->src.shape;
  if (op->kind == WEFT_DEPTH_TO_SPACE || op->kind == WEFT_SPACE_TO_DEPTH) {
    block_source(p, at, from);
    return true;
  }
  for (int k = shape->count - 1; k >= 0; k--) {
    const int64_t n = shape->at[k];
    switch (op->kind) {
    case WEFT_PERMUTE: from[op->perm.at[k]] = at[k]; break;
    case WEFT_TILE: from[k] = at[k] % n; break;
    case WEFT_SLICE: from[k] = sliced_index(op, k, at[k], n); break;
    case WEFT_EXPAND: from[k] = at[k + p->dst.shape.count - shape->count] % n; break;
    case WEFT_RESHAPE: from[k] = flat % n, flat /= n; break;
    default:
      from[k] = padded_index(op, k, at[k], n);
      if (from[k] < 0) return false;
    }
  }
  return true;
}

static void store_value(const problem *p, uint8_t *element) {
  const int value = (int)p->op.value;
  int exponent = 0;
  while (value >> (exponent + 1)) exponent++;
  const uint16_t half =
      value ? (uint16_t)((exponent + 15) << 10 | (value << (10 - exponent) & 1023)) : 0;
  const void *bytes = &(int64_t){value};
  const float single = (float)value;
  if (p->src.dtype == WEFT_F32) bytes = &single;
  if (p->src.dtype == WEFT_F16) bytes = &half;
  if (p->src.dtype == WEFT_F64) bytes = &p->op.value;
  memcpy(element, p->op.stored ? p->op.stored : bytes, (size_t)weft_dtype_width(p->src.dtype));
}

void naive_move(const problem *p, const uint8_t *src, uint8_t *dst) {
  const size_t width = (size_t)weft_dtype_width(p->src.dtype);
  int64_t at[WEFT_MAX_RANK] = {0}, from[WEFT_MAX_RANK] = {0};
  for (int64_t flat = 0, count = count_of(&p->dst.shape); flat < count; flat++) {
    uint8_t *element = dst + offset_of(&p->dst, at);
    if (source_of(p, at, flat, from))
      memcpy(element, src + offset_of(&p->src, from), width);
    else
      store_value(p, element);
    next_index(&p->dst.shape, at);
  }
}
