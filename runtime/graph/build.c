/* Collects a graph's tensors and operators. */
#include "graph.h"

#include <stdio.h>

bool weft_reserve(void *array_pointer, int count, size_t size) {
  if (count & (count - 1)) return true;
  void *array;
  memcpy(&array, array_pointer, sizeof array);
  array = realloc(array, (size_t)(count ? 2 * count : 1) * size);
  if (array) memcpy(array_pointer, &array, sizeof array);
  return array != NULL;
}

static void *duplicate(const void *bytes, size_t size) {
  void *copy = malloc(size);
  return copy ? memcpy(copy, bytes, size) : NULL;
}

/* A copy of `name`, or else the number that stands for it. */
static char *name_or_number(const char *name, int number) {
  char digits[16];
  snprintf(digits, sizeof digits, "%d", number);
  if (!name) name = digits;
  return duplicate(name, strlen(name) + 1);
}

weft_graph *weft_graph_create(void) {
  return calloc(1, sizeof(weft_graph));
}

static weft_status check_open(const weft_graph *graph, const void *item, weft_error *error) {
  if (!graph || !item) return WEFT_REFUSE(error, "an argument is NULL");
  return graph->compiled ? WEFT_REFUSE(error, "the graph is already compiled") : WEFT_OK;
}

static weft_status check_decl(const weft_decl *decl, weft_range *range, weft_error *error) {
  const weft_tensor *tensor = &decl->tensor;
  const bool written = decl->role == WEFT_ROLE_TRANSIENT || decl->role == WEFT_ROLE_OUTPUT;
  if ((unsigned)decl->role > WEFT_ROLE_CONSTANT) return WEFT_REFUSE(error, "its role is unknown");
  if (tensor->strides.count &&
      (decl->role == WEFT_ROLE_TRANSIENT || tensor->shape.count == WEFT_INFER)) {
    return WEFT_REFUSE(error, "a transient or inferred tensor is dense, so takes no strides");
  }
  if (!written || tensor->shape.count != WEFT_INFER) {
    weft_view view;
    WEFT_TRY(weft_view_of(&view, tensor->dtype, &tensor->shape, &tensor->strides, "the", error));
    if (written) WEFT_TRY(weft_check_nesting(&view, error));
    if (decl->role == WEFT_ROLE_CONSTANT && view.count && !decl->data) {
      return WEFT_REFUSE(error, "a constant needs data");
    }
    *range = view.range;
  }
  return weft_check_quant(decl, error);
}

static void free_value(weft_value *value) {
  free((void *)value->decl.name);
  weft_free_quant(&value->decl.quant);
}

weft_status weft_graph_declare(weft_graph *graph, const weft_decl *decl, int *id,
                               weft_error *error) {
  WEFT_TRY(check_open(graph, id ? decl : NULL, error));
  if (graph->value_count == WEFT_MAX_GRAPH)
    return WEFT_REFUSE(error, "a graph holds at most %d tensors", WEFT_MAX_GRAPH);
  weft_value value = {
      .decl = *decl, .inferred = decl->tensor.shape.count == WEFT_INFER, .writer = -1};
  value.decl.quant = (weft_quant){0};
  value.decl.name = name_or_number(decl->name, graph->value_count);
  if (!value.decl.name) return WEFT_OUT_OF_MEMORY(error);
  weft_status status = check_decl(decl, &value.range, error);
  if (status != WEFT_OK) {
    weft_say_where(error, "tensor %s", value.decl.name);
  } else if (weft_copy_quant(&value.decl.quant, &decl->quant) != WEFT_OK ||
             !weft_reserve(&graph->values, graph->value_count, sizeof value) ||
             !weft_reserve(&graph->external, graph->external_count, sizeof(int))) {
    status = WEFT_OUT_OF_MEMORY(error);
  }
  if (status != WEFT_OK) {
    free_value(&value);
    return status;
  }
  if (decl->role == WEFT_ROLE_INPUT) value.slot = graph->input_count++;
  if (decl->role == WEFT_ROLE_OUTPUT) value.slot = graph->output_count++;
  if (decl->role != WEFT_ROLE_TRANSIENT)
    graph->external[graph->external_count++] = graph->value_count;
  graph->values[ *id = graph->value_count++] = value;
  return WEFT_OK;
}

static weft_status check_ids(const weft_graph *graph, const int *ids, int count, bool several,
                             const char *side, weft_error *error) {
  if (!ids || count < 1 || count > (several ? WEFT_MAX_GRAPH : 1)) {
    return WEFT_REFUSE(error, "it has %d %ss, but takes %s", ids ? count : 0, side,
                       several ? "1 to 16384" : "1");
  }
  for (int i = 0; i < count; i++) {
    if (ids[i] < 0 || ids[i] >= graph->value_count)
      return WEFT_REFUSE(error, "%s %d is not a declared tensor", side, i);
  }
  return WEFT_OK;
}

/* Marks `node` as the writer of its outputs, or leaves them all as they were. */
static weft_status claim_outputs(weft_graph *graph, const weft_node *node, weft_error *error) {
  for (int i = 0; i < node->output_count; i++) {
    weft_value *value = &graph->values[node->outputs[i]];
    const bool given =
        value->decl.role == WEFT_ROLE_INPUT || value->decl.role == WEFT_ROLE_CONSTANT;
    if (given || value->writer >= 0) {
      while (i--) graph->values[node->outputs[i]].writer = -1;
      return WEFT_REFUSE(error, "it writes tensor %s, which %s", value->decl.name,
                         given ? "is an input or a constant" : "is written already");
    }
    value->writer = graph->operator_count;
  }
  return WEFT_OK;
}

static void free_operator(weft_operator *operator) {
  const weft_node *node = &operator->node;
  weft_free_warp(operator->warp);
  free((void *)node->name);
  free((void *)node->inputs);
  free((void *)node->outputs);
  free((void *)node->op.sizes);
}

static weft_status fill_operator(weft_graph *graph, const weft_node *node, weft_operator *copy,
                                 weft_error *error) {
  const weft_op *op = &node->op;
  if ((unsigned)op->kind > WEFT_WARP) return WEFT_REFUSE(error, "its kind is unknown");
  WEFT_TRY(check_ids(graph, node->inputs, node->input_count,
                     op->kind == WEFT_CONCAT || op->kind == WEFT_WARP, "input", error));
  WEFT_TRY(
      check_ids(graph, node->outputs, node->output_count, op->kind == WEFT_SPLIT, "output", error));
  if (op->kind == WEFT_PAD && op->stored) {
    const weft_value *input = &graph->values[node->inputs[0]];
    copy->stored_width = weft_dtype_width(input->decl.tensor.dtype);
    if (copy->stored_width) copy->stored = weft_repeat_element(op->stored, copy->stored_width);
  }
  if (op->kind == WEFT_WARP) WEFT_TRY(weft_copy_warp(&copy->warp, op, error));
  const bool sized = op->kind == WEFT_SPLIT && op->sizes;
  copy->node.inputs = duplicate(node->inputs, (size_t)node->input_count * sizeof(int));
  copy->node.outputs = duplicate(node->outputs, (size_t)node->output_count * sizeof(int));
  if (sized)
    copy->node.op.sizes = duplicate(op->sizes, (size_t)node->output_count * sizeof(int64_t));
  if (!copy->node.inputs || !copy->node.outputs || (sized && !copy->node.op.sizes) ||
      !weft_reserve(&graph->operators, graph->operator_count, sizeof *copy)) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  return claim_outputs(graph, node, error);
}

weft_status weft_graph_add(weft_graph *graph, const weft_node *node, weft_error *error) {
  WEFT_TRY(check_open(graph, node, error));
  if (graph->operator_count == WEFT_MAX_GRAPH)
    return WEFT_REFUSE(error, "a graph holds at most %d operators", WEFT_MAX_GRAPH);
  weft_operator copy = {.node = *node};
  copy.node.inputs = copy.node.outputs = NULL;
  copy.node.op.sizes = NULL;
  copy.node.name = name_or_number(node->name, graph->operator_count);
  if (!copy.node.name) return WEFT_OUT_OF_MEMORY(error);
  const weft_status status = fill_operator(graph, node, &copy, error);
  if (status == WEFT_OK) {
    graph->operators[graph->operator_count++] = copy;
  } else {
    weft_say_where(error, "operator %s", copy.node.name);
    free_operator(&copy);
  }
  return status;
}

const weft_decl *weft_graph_tensor(const weft_graph *graph, int id) {
  return id >= 0 && id < graph->value_count ? &graph->values[id].decl : NULL;
}

void weft_graph_free(weft_graph *graph) {
  if (!graph) return;
  for (int i = 0; i < graph->value_count; i++) free_value(&graph->values[i]);
  for (int i = 0; i < graph->operator_count; i++) free_operator(&graph->operators[i]);
  for (int i = 0; i < graph->call_count; i++) weft_plan_free(graph->calls[i].plan);
  free(graph->values);
  free(graph->operators);
  free(graph->steps);
  free(graph->calls);
  free(graph->external);
  free(graph->arena);
  free(graph);
}
