/* Turns a checked operator into a move. */
#include "move.h"

/* `spatial` and `depth` are the two tensors, whichever of them is the source. */
static void lower_blocks(const weft_op *op, const weft_view *spatial, const weft_view *depth,
                         weft_move *move) {
  const int c = op->layout == WEFT_NCHW ? 1 : 3;
  const int h = op->layout == WEFT_NCHW ? 2 : 1;
  const int64_t block = op->block, channels = spatial->shape[c], plane = depth->strides[c];
  const int64_t per_column = op->mode == WEFT_DCR ? channels * plane : plane;
  const int64_t per_channel = op->mode == WEFT_DCR ? plane : block * block * plane;
  weft_add_axis(move, depth->shape[0], depth->strides[0], spatial->strides[0]);
  weft_add_axis(move, channels, per_channel, spatial->strides[c]);
  for (int k = h; k < h + 2; k++) {
    weft_add_axis(move, depth->shape[k], depth->strides[k], block * spatial->strides[k]);
    weft_add_axis(move, block, k == h ? block * per_column : per_column, spatial->strides[k]);
  }
  for (int k = 0; op->kind == WEFT_SPACE_TO_DEPTH && k < move->rank; k++) {
    const weft_axis axis = move->axes[k];
    move->axes[k].src = axis.dst;
    move->axes[k].dst = axis.src;
  }
}

static void lower_pad(const weft_op *op, const weft_view *src, const weft_view *dst,
                      weft_move *move) {
  for (int k = 0; k < src->rank; k++) {
    const int64_t cropped = weft_max(-op->before.at[k], 0);
    const int64_t kept = weft_max(src->shape[k] - cropped + weft_min(op->after.at[k], 0), 0);
    const int64_t before = weft_min(weft_max(op->before.at[k], 0), dst->shape[k]);
    move->axes[move->rank++] = (weft_axis){
        kept, src->strides[k], dst->strides[k], op->border, before, dst->shape[k] - before - kept};
    if (kept) move->src_offset += cropped * src->strides[k];
  }
}

/* The move between `view` and a dense tensor of its shape. */
static void densify(const weft_view *view, bool to_view, weft_move *move) {
  weft_start_move(move, WEFT_MOVE, view->width);
  int64_t dense = view->width;
  for (int k = view->rank - 1; k >= 0; dense *= view->shape[k--]) {
    const int64_t stride = view->strides[k];
    weft_add_axis(move, view->shape[k], to_view ? dense : stride, to_view ? stride : dense);
  }
  weft_simplify(move);
}

static weft_status lower_reshape(const weft_view *src, const weft_view *dst, weft_move *move,
                                 weft_error *error) {
  weft_move gather, scatter;
  densify(src, false, &gather);
  densify(dst, true, &scatter);
  if (weft_compose(&gather, &scatter, move)) return WEFT_OK;
  return WEFT_REFUSE(error, "the strides of source and destination share no axes: make one dense");
}

static weft_status lower(const weft_op *op, const weft_view *src, const weft_view *dst,
                         weft_move *move, weft_error *error) {
  switch (op->kind) {
  case WEFT_PERMUTE:
    for (int k = 0; k < dst->rank; k++) {
      weft_add_axis(move, dst->shape[k], src->strides[op->perm.at[k]], dst->strides[k]);
    }
    break;
  case WEFT_DEPTH_TO_SPACE: lower_blocks(op, dst, src, move); break;
  case WEFT_SPACE_TO_DEPTH: lower_blocks(op, src, dst, move); break;
  case WEFT_TILE:
    for (int k = 0; k < dst->rank; k++) {
      weft_add_axis(move, op->repeats.at[k], 0, src->shape[k] * dst->strides[k]);
      weft_add_axis(move, src->shape[k], src->strides[k], dst->strides[k]);
    }
    break;
  case WEFT_PAD: lower_pad(op, src, dst, move); break;
  case WEFT_SLICE:
    for (int k = 0; k < dst->rank; k++) {
      int64_t first;
      const bool steps = weft_slice_axis(op, k, src->shape[k], &first) > 1 && op->step.count;
      weft_add_axis(move, dst->shape[k], src->strides[k] * (steps ? op->step.at[k] : 1),
                    dst->strides[k]);
      move->src_offset += first * src->strides[k];
    }
    break;
  case WEFT_EXPAND:
    for (int k = 0, from = src->rank - dst->rank; k < dst->rank; k++, from++) {
      const bool spreads = from < 0 || src->shape[from] == 1;
      weft_add_axis(move, dst->shape[k], spreads ? 0 : src->strides[from], dst->strides[k]);
    }
    break;
  default: return lower_reshape(src, dst, move, error);
  }
  return WEFT_OK;
}

static weft_status check_destination(const weft_tensor *dst, weft_dtype dtype,
                                     const weft_list *shape, weft_view *view, weft_error *error) {
  if (!dst) return weft_view_of(view, dtype, shape, NULL, "the output", error);
  WEFT_TRY(weft_view_of(view, dst->dtype, &dst->shape, &dst->strides, "the destination", error));
  if (dst->dtype != dtype) {
    return WEFT_REFUSE(error, "the destination is %s, but the source is %s",
                       weft_dtype_names[dst->dtype], weft_dtype_names[dtype]);
  }
  if (!weft_same_list(&dst->shape, shape)) {
    return WEFT_REFUSE(error, "the destination has shape %s, but the output has %s",
                       weft_list_text(&dst->shape).text, weft_list_text(shape).text);
  }
  return dst->strides.count ? weft_check_nesting(view, error) : WEFT_OK;
}

static weft_status check(const weft_op *op, const weft_tensor *src, const weft_tensor *dst,
                         weft_view *from, weft_view *to, weft_list *shape, weft_error *error) {
  if (!op || !src) return WEFT_REFUSE(error, "%s is NULL", op ? "src" : "op");
  WEFT_TRY(weft_view_of(from, src->dtype, &src->shape, &src->strides, "the source", error));
  WEFT_TRY(weft_output_shape(op, from, shape, error));
  return check_destination(dst, src->dtype, shape, to, error);
}

static weft_status name_operator(const weft_op *op, weft_status status, weft_error *error) {
  if (status != WEFT_OK && op && (unsigned)op->kind <= WEFT_SPLIT) {
    weft_say_where(error, "%s", weft_op_names[op->kind]);
  }
  return status;
}

weft_status weft_output(const weft_op *op, const weft_tensor *src, weft_tensor *dst,
                        weft_error *error) {
  if (!dst) return WEFT_REFUSE(error, "dst is NULL");
  weft_view from, to;
  weft_list shape = {0};
  WEFT_TRY(name_operator(op, check(op, src, NULL, &from, &to, &shape, error), error));
  *dst = (weft_tensor){.dtype = src->dtype, .shape = shape};
  return WEFT_OK;
}

static weft_status check_and_lower(const weft_op *op, const weft_tensor *src,
                                   const weft_tensor *dst, weft_move *move, weft_range *src_range,
                                   weft_error *error) {
  weft_view from, to;
  weft_list shape;
  WEFT_TRY(check(op, src, dst, &from, &to, &shape, error));
  *src_range = from.range;
  weft_start_move(move, WEFT_MOVE, to.count ? from.width : 0);
  if (op->kind == WEFT_PAD && op->border == WEFT_CONSTANT) {
    if (op->stored)
      move->fill = weft_repeat_element(op->stored, (int)from.width);
    else
      WEFT_TRY(weft_encode(src->dtype, op->value, &move->fill, error));
  }
  return to.count ? lower(op, &from, &to, move, error) : WEFT_OK;
}

weft_status weft_lower(const weft_op *op, const weft_tensor *src, const weft_tensor *dst,
                       weft_move *move, weft_range *src_range, weft_error *error) {
  return name_operator(op, check_and_lower(op, src, dst, move, src_range, error), error);
}
