/* Lowers one operator of a graph to steps. Concat and split are moves into and out of windows. */
#include "graph.h"

weft_status weft_add_step(weft_graph *graph, int node, int src, int dst, const weft_move *move,
                          weft_error *error) {
  if (move->width == 0) return WEFT_OK;
  if (graph->step_count == WEFT_MAX_STEPS)
    return WEFT_REFUSE(error, "a graph holds at most %d steps before fusion", WEFT_MAX_STEPS);
  if (!weft_reserve(&graph->steps, graph->step_count, sizeof(weft_graph_step)))
    return WEFT_NO_MEMORY;
  weft_graph_step *step = &graph->steps[graph->step_count];
  *step = (weft_graph_step){*move, src, dst, node, -1, graph->step_count++, false};
  if (!weft_uses_fill(move)) step->move.fill = 0;
  weft_simplify(&step->move);
  return WEFT_OK;
}

static weft_status view_of(const weft_value *value, weft_view *view, weft_error *error) {
  const weft_tensor *tensor = &value->decl.tensor;
  return weft_view_of(view, tensor->dtype, &tensor->shape, &tensor->strides, "the output", error);
}

weft_status weft_settle(weft_value *value, const weft_tensor *made, weft_error *error) {
  weft_tensor *tensor = &value->decl.tensor;
  if (value->inferred) *tensor = (weft_tensor){.dtype = made->dtype, .shape = made->shape};
  if (tensor->dtype != made->dtype || !weft_same_list(&tensor->shape, &made->shape)) {
    return WEFT_REFUSE(error, "it makes %s %s, but tensor %s is declared %s %s",
                       weft_dtype_names[made->dtype], weft_list_text(&made->shape).text,
                       value->decl.name, weft_dtype_names[tensor->dtype],
                       weft_list_text(&tensor->shape).text);
  }
  weft_view view;
  WEFT_TRY(view_of(value, &view, error));
  value->range = view.range;
  return WEFT_OK;
}

/* Adds the step between `part` and the window of `whole` that starts at `first` on `axis`. */
static weft_status add_window(weft_graph *graph, int node, int whole, int part, int axis,
                              int64_t first, weft_error *error) {
  const bool joins = graph->operators[node].node.op.kind == WEFT_CONCAT;
  weft_view all, some;
  WEFT_TRY(view_of(&graph->values[whole], &all, error));
  WEFT_TRY(view_of(&graph->values[part], &some, error));
  const weft_view *src = joins ? &some : &all, *dst = joins ? &all : &some;
  weft_move move;
  weft_start_move(&move, WEFT_MOVE, some.count ? some.width : 0);
  for (int k = 0; k < some.rank; k++)
    weft_add_axis(&move, some.shape[k], src->strides[k], dst->strides[k]);
  *(joins ? &move.dst_offset : &move.src_offset) = first * all.strides[axis];
  return weft_add_step(graph, node, joins ? part : whole, joins ? whole : part, &move, error);
}

static weft_status check_axis(const weft_op *op, int rank, weft_error *error) {
  if (op->axis >= -rank && op->axis < rank) return WEFT_OK;
  return WEFT_REFUSE(error, "axis is %" PRId64 ", but there are %d axes", op->axis, rank);
}

static weft_status lower_concat(weft_graph *graph, int n, weft_error *error) {
  const weft_node *node = &graph->operators[n].node;
  weft_tensor made = graph->values[node->inputs[0]].decl.tensor;
  WEFT_TRY(check_axis(&node->op, made.shape.count, error));
  const int axis = weft_axis_of(&node->op, made.shape.count);
  int64_t total = 0;
  for (int i = 0; i < node->input_count; i++) {
    const weft_decl *input = &graph->values[node->inputs[i]].decl;
    made.shape.at[axis] = input->tensor.shape.at[axis];
    if (input->tensor.dtype != made.dtype || !weft_same_list(&input->tensor.shape, &made.shape)) {
      return WEFT_REFUSE(error, "input %s is %s %s, which differs from the first off axis %d",
                         input->name, weft_dtype_names[input->tensor.dtype],
                         weft_list_text(&input->tensor.shape).text, axis);
    }
    total = weft_min(total + made.shape.at[axis], 2 * WEFT_LIMIT);
  }
  made.shape.at[axis] = total;
  WEFT_TRY(weft_settle(&graph->values[node->outputs[0]], &made, error));
  WEFT_TRY(weft_carry_quant(graph, node, 0, 0, error));
  int64_t first = 0;
  for (int i = 0; i < node->input_count; i++) {
    WEFT_TRY(add_window(graph, n, node->outputs[0], node->inputs[i], axis, first, error));
    first += graph->values[node->inputs[i]].decl.tensor.shape.at[axis];
  }
  return WEFT_OK;
}

static weft_status lower_split(weft_graph *graph, int n, weft_error *error) {
  const weft_node *node = &graph->operators[n].node;
  weft_tensor made = graph->values[node->inputs[0]].decl.tensor;
  WEFT_TRY(check_axis(&node->op, made.shape.count, error));
  const int axis = weft_axis_of(&node->op, made.shape.count);
  const int64_t extent = made.shape.at[axis];
  int64_t first = 0;
  for (int i = 0; i < node->output_count; i++) {
    const int64_t size = node->op.sizes ? node->op.sizes[i] : extent / node->output_count;
    if (size < 0 || size > extent - first ||
        (i == node->output_count - 1 && size != extent - first)) {
      return WEFT_REFUSE(error, "axis %d has extent %" PRId64 ", which %s", axis, extent,
                         node->op.sizes ? "the sizes do not add up to"
                                        : "does not divide into that many equal parts");
    }
    made.shape.at[axis] = size;
    WEFT_TRY(weft_settle(&graph->values[node->outputs[i]], &made, error));
    WEFT_TRY(weft_carry_quant(graph, node, i, first, error));
    WEFT_TRY(add_window(graph, n, node->inputs[0], node->outputs[i], axis, first, error));
    first += size;
  }
  return WEFT_OK;
}

/* Channels may store one real number differently, so each run that agrees gets its own step. */
static weft_status add_quantised_pad(weft_graph *graph, int n, weft_move *move, weft_error *error) {
  const weft_node *node = &graph->operators[n].node;
  const weft_decl *output = &graph->values[node->outputs[0]].decl;
  const int64_t count = output->quant.count;
  weft_axis *channels = count > 1 ? &move->axes[output->quant.axis] : &(weft_axis){0};
  for (int64_t first = 0, end; first < count; first = end) {
    WEFT_TRY(weft_quantise(output, first, node->op.value, &move->fill, error));
    for (end = first + 1; end < count; end++) {
      uint64_t fill;
      WEFT_TRY(weft_quantise(output, end, node->op.value, &fill, error));
      if (fill != move->fill) break;
    }
    channels->extent = end - first;
    WEFT_TRY(weft_add_step(graph, n, node->inputs[0], node->outputs[0], move, error));
    move->src_offset += channels->extent * channels->src;
    move->dst_offset += channels->extent * channels->dst;
  }
  return WEFT_OK;
}

weft_status weft_lower_node(weft_graph *graph, int n, weft_error *error) {
  const weft_node *node = &graph->operators[n].node;
  if (node->op.kind == WEFT_WARP) return weft_lower_warp(graph, n, error);
  if (node->op.kind == WEFT_CONCAT) return lower_concat(graph, n, error);
  if (node->op.kind == WEFT_SPLIT) return lower_split(graph, n, error);
  const weft_decl *input = &graph->values[node->inputs[0]].decl;
  weft_value *output = &graph->values[node->outputs[0]];
  weft_op op = node->op;
  const bool real =
      op.kind == WEFT_PAD && op.border == WEFT_CONSTANT && !op.stored && input->quant.count;
  if (op.kind == WEFT_PAD && op.stored &&
      graph->operators[n].stored_width != weft_dtype_width(input->tensor.dtype)) {
    return WEFT_REFUSE(error, "a stored fill needs tensor %s declared with its dtype", input->name);
  }
  if (op.stored || real) op.stored = &graph->operators[n].stored;
  weft_tensor made;
  WEFT_TRY(weft_output(&op, &input->tensor, &made, error));
  WEFT_TRY(weft_settle(output, &made, error));
  WEFT_TRY(weft_carry_quant(graph, node, 0, 0, error));
  weft_move move;
  WEFT_TRY(weft_lower(&op, &input->tensor, &output->decl.tensor, &move, &(weft_range){0}, error));
  if (real && move.width) return add_quantised_pad(graph, n, &move, error);
  return weft_add_step(graph, n, node->inputs[0], node->outputs[0], &move, error);
}
