/* Quantisation. Moves pass it through, and a per-channel axis follows its data. */
#include "graph.h"

#include <math.h>

weft_status weft_check_scale_count(int64_t count, weft_error *error) {
  if (count <= WEFT_MAX_SCALES) return WEFT_OK;
  return WEFT_REFUSE(error, "%" PRId64 " channels need scales, and the limit is 2^20", count);
}

weft_status weft_check_quant(const weft_decl *decl, weft_error *error) {
  const weft_quant *quant = &decl->quant;
  const weft_list *shape = &decl->tensor.shape;
  if (quant->count == 0) return WEFT_OK;
  if (quant->count < 0 || !quant->scales || !quant->zero_points) {
    return WEFT_REFUSE(error, "quantisation needs a count, scales and zero points");
  }
  WEFT_TRY(weft_check_scale_count(quant->count, error));
  if (quant->count > 1 &&
      (quant->axis < 0 || quant->axis >= shape->count || shape->at[quant->axis] != quant->count)) {
    return WEFT_REFUSE(error, "it has %" PRId64 " scales, but no axis %d of that extent",
                       quant->count, quant->axis);
  }
  for (int64_t c = 0; c < quant->count; c++) {
    if (!(quant->scales[c] > 0) || isinf(quant->scales[c]))
      return WEFT_REFUSE(error, "scale %g is not positive and finite", quant->scales[c]);
    uint64_t stored;
    if (shape->count != WEFT_INFER &&
        weft_encode(decl->tensor.dtype, quant->zero_points[c], &stored, NULL) != WEFT_OK) {
      return WEFT_REFUSE(error, "%s cannot hold zero point %d",
                         weft_dtype_names[decl->tensor.dtype], (int)quant->zero_points[c]);
    }
  }
  return WEFT_OK;
}

static weft_status allocate(weft_quant *quant, int64_t count, int axis) {
  *quant = (weft_quant){0};
  if (count == 0) return WEFT_OK;
  float *scales = malloc((size_t)count * (sizeof(float) + sizeof(int32_t)));
  if (scales)
    *quant = (weft_quant){count, count > 1 ? axis : 0, scales, (int32_t *)(void *)(scales + count)};
  return scales ? WEFT_OK : WEFT_NO_MEMORY;
}

static void copy_channel(weft_quant *to, int64_t at, const weft_quant *from, int64_t channel) {
  ((float *)to->scales)[at] = from->scales[channel];
  ((int32_t *)to->zero_points)[at] = from->zero_points[channel];
}

weft_status weft_copy_quant(weft_quant *to, const weft_quant *from) {
  WEFT_TRY(allocate(to, from->count, from->axis));
  for (int64_t c = 0; c < from->count; c++) copy_channel(to, c, from, c);
  return WEFT_OK;
}

void weft_free_quant(weft_quant *quant) {
  free((void *)quant->scales);
  *quant = (weft_quant){0};
}

static bool same_quant(const weft_quant *a, const weft_quant *b) {
  bool same = a->count == b->count && a->axis == b->axis;
  for (int64_t c = 0; same && c < a->count; c++) {
    same = a->scales[c] == b->scales[c] && a->zero_points[c] == b->zero_points[c];
  }
  return same;
}

/* The output axis that holds input axis `axis` whole, or -1. */
static int follow_axis(const weft_op *op, const weft_list *from, const weft_list *to, int axis) {
  int64_t outside = 1, seen = 1;
  switch (op->kind) {
  case WEFT_PERMUTE:
    for (int k = 0;; k++) {
      if (op->perm.at[k] == axis) return k;
    }
  case WEFT_DEPTH_TO_SPACE:
  case WEFT_SPACE_TO_DEPTH: return axis == 0 || op->block == 1 ? axis : -1;
  case WEFT_EXPAND: return axis + to->count - from->count;
  case WEFT_RESHAPE:
    for (int k = 0; k < axis; k++) outside *= from->at[k];
    for (int k = 0; k < to->count; seen *= to->at[k++]) {
      if (seen == outside && to->at[k] == from->at[axis]) return k;
    }
    return -1;
  default: return axis;
  }
}

/* The input channel behind output channel `c`, or -1 for a new one. */
static int64_t follow_channel(const weft_op *op, int axis, int64_t extent, int64_t first,
                              int64_t c) {
  if (op->kind == WEFT_SLICE) {
    weft_slice_axis(op, axis, extent, &first);
    return first + c * (op->step.count ? op->step.at[axis] : 1);
  }
  if (op->kind == WEFT_SPLIT && op->axis == axis) return first + c;
  if (op->kind != WEFT_PAD) return c % extent;
  const int64_t cropped = weft_max(-op->before.at[axis], 0);
  const int64_t kept = extent - cropped + weft_min(op->after.at[axis], 0);
  const int64_t folded = weft_fold(op->border, c - weft_max(op->before.at[axis], 0), kept);
  return folded < 0 ? -1 : cropped + folded;
}

static weft_status follow(weft_op op, const weft_decl *input, const weft_list *shape, int64_t first,
                          weft_quant *out, weft_error *error) {
  const weft_quant *quant = &input->quant;
  if (quant->count <= 1) return weft_copy_quant(out, quant);
  if (op.kind == WEFT_SPLIT) op.axis = weft_axis_of(&op, shape->count);
  const int axis = follow_axis(&op, &input->tensor.shape, shape, quant->axis);
  if (axis < 0) {
    return WEFT_REFUSE(error,
                       "%s splits or merges axis %d of tensor %s, which is quantised per channel",
                       weft_op_names[op.kind], quant->axis, input->name);
  }
  WEFT_TRY(weft_check_scale_count(shape->at[axis], error));
  WEFT_TRY(allocate(out, shape->at[axis], axis));
  for (int64_t c = 0; c < out->count; c++) {
    const int64_t channel = follow_channel(&op, quant->axis, quant->count, first, c);
    if (channel < 0)
      return WEFT_REFUSE(error,
                         "pad adds channels to axis %d of tensor %s, and they would have no scale",
                         quant->axis, input->name);
    copy_channel(out, c, quant, channel);
  }
  return WEFT_OK;
}

/* Inputs must agree, unless each has a scale for every channel on the axis that they join on. */
static weft_status join(const weft_graph *graph, const weft_node *node, const weft_list *shape,
                        weft_quant *out, weft_error *error) {
  const int axis = weft_axis_of(&node->op, shape->count);
  const weft_quant *first = &graph->values[node->inputs[0]].decl.quant;
  bool same = true, by_channel = true;
  for (int i = 0; i < node->input_count; i++) {
    const weft_decl *input = &graph->values[node->inputs[i]].decl;
    const bool on_axis = input->quant.count > 1 && input->quant.axis == axis;
    same &= !on_axis && same_quant(first, &input->quant);
    by_channel &=
        on_axis || (input->quant.count <= 1 && input->quant.count == input->tensor.shape.at[axis]);
  }
  if (same) return weft_copy_quant(out, first);
  if (!by_channel)
    return WEFT_REFUSE(error, "its inputs are quantised differently, and concat only copies bits");
  WEFT_TRY(weft_check_scale_count(shape->at[axis], error));
  WEFT_TRY(allocate(out, shape->at[axis], axis));
  for (int64_t i = 0, at = 0; at < out->count; i++) {
    const weft_quant *quant = &graph->values[node->inputs[i]].decl.quant;
    for (int64_t c = 0; c < quant->count; c++) copy_channel(out, at++, quant, c);
  }
  return WEFT_OK;
}

weft_status weft_carry_quant(weft_graph *graph, const weft_node *node, int output, int64_t first,
                             weft_error *error) {
  weft_decl *decl = &graph->values[node->outputs[output]].decl;
  const weft_decl *input = &graph->values[node->inputs[0]].decl;
  weft_quant made = {0};
  weft_status status = node->op.kind == WEFT_CONCAT
                           ? join(graph, node, &decl->tensor.shape, &made, error)
                           : follow(node->op, input, &decl->tensor.shape, first, &made, error);
  if (status == WEFT_OK && decl->quant.count == 0) {
    decl->quant = made;
    return WEFT_OK;
  }
  if (status == WEFT_OK && !same_quant(&made, &decl->quant)) {
    status = WEFT_REFUSE(
        error, "tensor %s is quantised differently from the input, and a move only copies bits",
        decl->name);
  }
  weft_free_quant(&made);
  return status;
}

weft_status weft_quantise(const weft_decl *decl, int64_t channel, double value, uint64_t *fill,
                          weft_error *error) {
  const double stored =
      nearbyint(value / decl->quant.scales[channel]) + decl->quant.zero_points[channel];
  if (weft_encode(decl->tensor.dtype, stored, fill, NULL) == WEFT_OK) return WEFT_OK;
  return WEFT_REFUSE(error, "pad: value %g quantises to %g, which %s cannot hold", value, stored,
                     weft_dtype_names[decl->tensor.dtype]);
}
