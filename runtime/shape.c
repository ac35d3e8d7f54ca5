/* Checks each operator's arguments and works out the shape that it makes. */
#include "move.h"

static weft_status one_per_axis(const weft_list *list, const char *name, const weft_view *src,
                                weft_error *error) {
  if (list->count == src->rank) return WEFT_OK;
  return WEFT_REFUSE(error, "%s has %d numbers for %d axes", name, list->count, src->rank);
}

static weft_status permuted(const weft_op *op, const weft_view *src, weft_list *shape,
                            weft_error *error) {
  WEFT_TRY(one_per_axis(&op->perm, "perm", src, error));
  unsigned seen = 0;
  for (int k = 0; k < src->rank; k++) {
    const int64_t axis = op->perm.at[k];
    if (axis < 0 || axis >= src->rank) {
      return WEFT_REFUSE(error, "perm names axis %" PRId64 ", but the axes are 0 to %d", axis,
                         src->rank - 1);
    }
    if (seen >> axis & 1) return WEFT_REFUSE(error, "perm repeats axis %" PRId64, axis);
    seen |= 1U << axis;
    shape->at[k] = src->shape[axis];
  }
  return WEFT_OK;
}

static weft_status blocked(const weft_op *op, const weft_view *src, weft_list *shape,
                           weft_error *error) {
  if (src->rank != 4) return WEFT_REFUSE(error, "the source has %d axes, not 4", src->rank);
  if ((unsigned)op->mode > WEFT_CRD) return WEFT_REFUSE(error, "mode is neither dcr nor crd");
  if ((unsigned)op->layout > WEFT_NHWC)
    return WEFT_REFUSE(error, "layout is neither nchw nor nhwc");
  if (op->block < 1 || !weft_fits(op->block, op->block)) {
    return WEFT_REFUSE(error, "block is %" PRId64 ", but must be from 1 to 2^28", op->block);
  }
  const int channels = op->layout == WEFT_NCHW ? 1 : 3;
  shape->at[0] = src->shape[0];
  for (int k = 1; k < 4; k++) {
    const int64_t extent = src->shape[k];
    const int64_t factor = k == channels ? op->block * op->block : op->block;
    if ((k == channels) != (op->kind == WEFT_DEPTH_TO_SPACE)) {
      if (!weft_fits(extent, factor)) return WEFT_REFUSE(error, "block overflows axis %d", k);
      shape->at[k] = extent * factor;
    } else if (extent % factor) {
      return WEFT_REFUSE(
          error, "axis %d has extent %" PRId64 ", which does not divide by %" PRId64 " (block%s)",
          k, extent, factor, k == channels ? " squared" : "");
    } else {
      shape->at[k] = extent / factor;
    }
  }
  return WEFT_OK;
}

static weft_status tiled(const weft_op *op, const weft_view *src, weft_list *shape,
                         weft_error *error) {
  WEFT_TRY(one_per_axis(&op->repeats, "repeats", src, error));
  for (int k = 0; k < src->rank; k++) {
    const int64_t times = op->repeats.at[k];
    if (times < 0) return WEFT_REFUSE(error, "repeats is negative on axis %d", k);
    if (!weft_fits(times, weft_max(src->shape[k], 1))) {
      return WEFT_REFUSE(error, "repeats overflows axis %d", k);
    }
    shape->at[k] = times * src->shape[k];
  }
  return WEFT_OK;
}

static weft_status padded(const weft_op *op, const weft_view *src, weft_list *shape,
                          weft_error *error) {
  WEFT_TRY(one_per_axis(&op->before, "before", src, error));
  WEFT_TRY(one_per_axis(&op->after, "after", src, error));
  if ((unsigned)op->border > WEFT_WRAP) {
    return WEFT_REFUSE(error, "the mode must be constant, edge, reflect, symmetric or wrap");
  }
  for (int k = 0; k < src->rank; k++) {
    const int64_t before = op->before.at[k], after = op->after.at[k];
    if (!weft_fits(before, 1) || !weft_fits(after, 1)) {
      return WEFT_REFUSE(error, "the amounts overflow axis %d", k);
    }
    shape->at[k] = before + src->shape[k] + after;
    if (shape->at[k] < 0) {
      return WEFT_REFUSE(error, "the amounts leave axis %d a negative extent, %" PRId64, k,
                         shape->at[k]);
    }
    const int64_t kept = src->shape[k] + weft_min(before, 0) + weft_min(after, 0);
    if (op->border != WEFT_CONSTANT && kept <= 0 && (before > 0 || after > 0)) {
      return WEFT_REFUSE(error, "axis %d is empty or cropped to nothing, so %s cannot extend it", k,
                         weft_border_names[op->border]);
    }
  }
  return WEFT_OK;
}

static weft_status reshaped(const weft_op *op, const weft_view *src, weft_list *shape,
                            weft_error *error) {
  *shape = op->shape;
  int64_t *unknown = NULL;
  for (int k = 0; k < shape->count && k < WEFT_MAX_RANK; k++) {
    if (shape->at[k] != -1) continue;
    if (unknown) return WEFT_REFUSE(error, "shape has more than one -1");
    unknown = &shape->at[k];
    *unknown = 1;
  }
  weft_view known;
  WEFT_TRY(weft_view_of(&known, WEFT_U8, shape, NULL, "the new", error));
  if (unknown ? known.count == 0 || src->count % known.count : known.count != src->count) {
    return WEFT_REFUSE(error, "shape %s does not fit %" PRId64 " elements",
                       weft_list_text(&op->shape).text, src->count);
  }
  if (unknown) *unknown = src->count / known.count;
  return WEFT_OK;
}

static int64_t clamp_position(int64_t position, int64_t extent, bool backward) {
  if (position < 0) position = weft_max(position, -extent - 1) + extent;
  return weft_min(weft_max(position, -backward), extent - backward);
}

int64_t weft_slice_axis(const weft_op *op, int k, int64_t extent, int64_t *first) {
  const int64_t step = op->step.count ? weft_max(op->step.at[k], -INT64_MAX) : 1;
  *first = clamp_position(op->start.at[k], extent, step < 0);
  const int64_t stop = clamp_position(op->stop.at[k], extent, step < 0);
  const int64_t length = step < 0 ? *first - stop : stop - *first;
  return length > 0 ? (length - 1) / weft_abs(step) + 1 : 0;
}

static weft_status sliced(const weft_op *op, const weft_view *src, weft_list *shape,
                          weft_error *error) {
  WEFT_TRY(one_per_axis(&op->start, "start", src, error));
  WEFT_TRY(one_per_axis(&op->stop, "stop", src, error));
  if (op->step.count) WEFT_TRY(one_per_axis(&op->step, "step", src, error));
  for (int k = 0; k < src->rank; k++) {
    if (op->step.count && op->step.at[k] == 0) return WEFT_REFUSE(error, "step is 0 on axis %d", k);
    int64_t first;
    shape->at[k] = weft_slice_axis(op, k, src->shape[k], &first);
  }
  return WEFT_OK;
}

static weft_status expanded(const weft_op *op, const weft_view *src, weft_list *shape,
                            weft_error *error) {
  weft_view wanted;
  WEFT_TRY(weft_view_of(&wanted, WEFT_U8, &op->shape, NULL, "the new", error));
  shape->count = (int)weft_max(src->rank, wanted.rank);
  for (int back = 1; back <= shape->count; back++) {
    const int64_t has = back <= src->rank ? src->shape[src->rank - back] : 1;
    const int64_t wants = back <= wanted.rank ? wanted.shape[wanted.rank - back] : 1;
    if (has != wants && has != 1 && wants != 1) {
      return WEFT_REFUSE(error, "axis %d has extent %" PRId64 ", which cannot expand to %" PRId64,
                         src->rank - back, has, wants);
    }
    shape->at[shape->count - back] = has == 1 ? wants : has;
  }
  return WEFT_OK;
}

weft_status weft_output_shape(const weft_op *op, const weft_view *src, weft_list *shape,
                              weft_error *error) {
  shape->count = src->rank;
  switch (op->kind) {
  case WEFT_PERMUTE: return permuted(op, src, shape, error);
  case WEFT_DEPTH_TO_SPACE:
  case WEFT_SPACE_TO_DEPTH: return blocked(op, src, shape, error);
  case WEFT_TILE: return tiled(op, src, shape, error);
  case WEFT_PAD: return padded(op, src, shape, error);
  case WEFT_RESHAPE: return reshaped(op, src, shape, error);
  case WEFT_SLICE: return sliced(op, src, shape, error);
  case WEFT_EXPAND: return expanded(op, src, shape, error);
  case WEFT_CONCAT:
  case WEFT_SPLIT: return WEFT_REFUSE(error, "it has several tensors on a side, so needs a graph");
  default: return WEFT_REFUSE(error, "the operator's kind, %d, is not a move", (int)op->kind);
  }
}
