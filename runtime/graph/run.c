/* Runs a compiled graph. All is checked before the first call, so a failure writes nothing. */
#include "graph.h"

static uint8_t *address(const weft_graph_memory *m, int id) {
  const weft_value *value = &m->graph->values[id], *home = &m->graph->values[value->home];
  const void *base = m->arena;
  if (home->decl.role == WEFT_ROLE_INPUT) base = m->inputs[home->slot];
  if (home->decl.role == WEFT_ROLE_OUTPUT) base = m->outputs[home->slot];
  if (home->decl.role == WEFT_ROLE_CONSTANT) base = home->decl.data;
  return base ? (uint8_t *)base + value->offset : NULL;
}

static weft_warp_args warp_args(const weft_graph_memory *m, const weft_call *call) {
  const weft_operator *made_by = &m->graph->operators[call->node];
  const weft_warp_node *warp = made_by->warp;
  weft_warp_args args = warp->args;
  args.src = address(m, call->src);
  args.dst = address(m, call->dst);
  args.matrices = (const float *)(void *)address(m, made_by->node.inputs[1]);
  if (warp->chroma >= 0) args.chroma = address(m, warp->chroma);
  if (warp->index >= 0) args.index = (const int32_t *)(void *)address(m, warp->index);
  return args;
}

static weft_status check_tensors(const weft_graph_memory *m) {
  const weft_graph *graph = m->graph;
  for (int i = 0; i < graph->external_count; i++) {
    const weft_value *value = &graph->values[graph->external[i]];
    const uint8_t *data = address(m, graph->external[i]);
    if (!data && value->range.high) return WEFT_INVALID;
    if (weft_overlap(data, value->range, m->arena, (weft_range){0, graph->arena_size}))
      return WEFT_OVERLAP;
    for (int j = 0; value->decl.role == WEFT_ROLE_OUTPUT && j < graph->external_count; j++) {
      const int other = graph->external[j];
      if (j != i && weft_overlap(data, value->range, address(m, other), graph->values[other].range))
        return WEFT_OVERLAP;
    }
  }
  return WEFT_OK;
}

weft_status weft_check_memory(weft_graph_memory *m) {
  const weft_graph *graph = m->graph;
  if (!graph || !graph->compiled) return WEFT_INVALID;
  if (!m->arena) m->arena = graph->arena;
  if ((graph->input_count && !m->inputs) || (graph->output_count && !m->outputs) ||
      (graph->arena_size && !m->arena)) {
    return WEFT_INVALID;
  }
  WEFT_TRY(check_tensors(m));
  for (int i = 0; i < graph->call_count; i++) {
    if (!graph->calls[i].plan->stages) continue;
    const weft_warp_args args = warp_args(m, &graph->calls[i]);
    WEFT_TRY(weft_check_warp_batch(&args, NULL));
  }
  return WEFT_OK;
}

weft_status weft_run_call(const weft_graph_memory *m, int index, int part, int parts) {
  const weft_call *call = &m->graph->calls[index];
  if (call->plan->stages) {
    const weft_warp_args args = warp_args(m, call);
    return weft_run_warp_part(call->plan, &args, part, parts, NULL);
  }
  weft_run_unchecked(call->plan, address(m, call->src), address(m, call->dst), part, parts);
  return WEFT_OK;
}

weft_status weft_graph_run(const weft_graph *graph, const void *const *inputs, void *const *outputs,
                           void *arena) {
  weft_graph_memory m = {graph, inputs, outputs, arena};
  WEFT_TRY(weft_check_memory(&m));
  for (int i = 0; i < graph->call_count; i++) WEFT_TRY(weft_run_call(&m, i, 0, 1));
  return WEFT_OK;
}

weft_status weft_graph_run_part(const weft_graph *graph, const void *const *inputs,
                                void *const *outputs, void *arena, int index, int part, int parts) {
  weft_graph_memory m = {graph, inputs, outputs, arena};
  WEFT_TRY(weft_check_memory(&m));
  if (index < 0 || index >= graph->call_count || part < 0 || part >= parts) return WEFT_INVALID;
  return weft_run_call(&m, index, part, parts);
}
