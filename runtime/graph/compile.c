/* Compiles a graph, pass by pass. */
#include "graph.h"

static weft_status check_written(const weft_graph *graph, weft_error *error) {
  for (int n = 0; n < graph->operator_count; n++) {
    const weft_node *node = &graph->operators[n].node;
    for (int i = 0; i < node->input_count; i++) {
      const weft_value *value = &graph->values[node->inputs[i]];
      if (value->writer >= 0 || value->decl.role == WEFT_ROLE_INPUT ||
          value->decl.role == WEFT_ROLE_CONSTANT)
        continue;
      return WEFT_REFUSE(error, "operator %s: it reads tensor %s, which nothing writes", node->name,
                         value->decl.name);
    }
  }
  for (int i = 0; i < graph->value_count; i++) {
    const weft_value *value = &graph->values[i];
    if (value->decl.role == WEFT_ROLE_OUTPUT && value->writer < 0) {
      return WEFT_REFUSE(error, "tensor %s is an output, but no operator writes it",
                         value->decl.name);
    }
  }
  return WEFT_OK;
}

typedef struct visit {
  int caller, next_input;
  enum { UNSEEN, OPEN, DONE } state;
} visit;

/* Lowers `root` after all that it depends on. The stack is the chain of callers in `visits`. */
static weft_status lower_from(weft_graph *graph, visit *visits, int root, weft_error *error) {
  visits[root] = (visit){-1, 0, OPEN};
  for (int n = root; n >= 0;) {
    const weft_node *node = &graph->operators[n].node;
    if (visits[n].next_input == node->input_count) {
      const weft_status status = weft_lower_node(graph, n, error);
      if (status != WEFT_OK) {
        weft_say_where(error, "operator %s", node->name);
        return status;
      }
      visits[n].state = DONE;
      n = visits[n].caller;
      continue;
    }
    const weft_value *input = &graph->values[node->inputs[visits[n].next_input++]];
    if (input->writer < 0 || visits[input->writer].state == DONE) continue;
    if (visits[input->writer].state == OPEN) {
      return WEFT_REFUSE(error, "operator %s: it is in a cycle, through tensor %s", node->name,
                         input->decl.name);
    }
    visits[input->writer] = (visit){n, 0, OPEN};
    n = input->writer;
  }
  return WEFT_OK;
}

weft_status weft_graph_prepare(weft_graph *graph, bool fuse, weft_error *error) {
  WEFT_TRY(check_written(graph, error));
  graph->step_count = 0;
  visit *visits = calloc((size_t)graph->operator_count + 1, sizeof *visits);
  weft_status status = visits ? WEFT_OK : WEFT_NO_MEMORY;
  for (int n = 0; n < graph->operator_count && status == WEFT_OK; n++) {
    if (visits[n].state == UNSEEN) status = lower_from(graph, visits, n, error);
  }
  free(visits);
  if (status == WEFT_OK && fuse) status = weft_fuse(graph);
  for (int i = 0; i < graph->step_count; i++) weft_canonicalise(&graph->steps[i].move);
  if (status == WEFT_OK) status = weft_place(graph, fuse);
  if (status == WEFT_OK && graph->arena_size > WEFT_LIMIT)
    return WEFT_REFUSE(error, "the transients overflow 2^56 bytes");
  return status == WEFT_NO_MEMORY ? WEFT_OUT_OF_MEMORY(error) : status;
}

static weft_status plan_steps(weft_graph *graph, const weft_search *search, weft_error *error) {
  for (int i = 0; i < graph->step_count; i++) {
    const weft_graph_step *step = &graph->steps[i];
    if (step->dead) continue;
    if (!weft_reserve(&graph->calls, graph->call_count, sizeof(weft_call)))
      return WEFT_OUT_OF_MEMORY(error);
    weft_call call = {NULL, step->src, step->dst, step->node};
    const weft_warp_node *warp = graph->operators[step->node].warp;
    const weft_status status = warp ? weft_plan_warp(&call.plan, &warp->warp, search, error)
                                    : weft_plan_canonical(&call.plan, &step->move, search, error);
    if (status != WEFT_OK) {
      weft_say_where(error, "operator %s", graph->operators[step->node].node.name);
      return status;
    }
    graph->calls[graph->call_count++] = call;
  }
  return WEFT_OK;
}

weft_status weft_graph_compile(weft_graph *graph, const weft_search *search,
                               const weft_graph_options *options, weft_error *error) {
  if (!graph) return WEFT_REFUSE(error, "graph is NULL");
  if (graph->compiled) return WEFT_REFUSE(error, "the graph is already compiled");
  WEFT_TRY(weft_check_search(search, &(weft_isa){0}, error));
  while (graph->call_count) weft_plan_free(graph->calls[--graph->call_count].plan);
  WEFT_TRY(weft_graph_prepare(graph, !options || !options->unfused, error));
  WEFT_TRY(plan_steps(graph, search, error));
  if (graph->arena_size && !(options && options->callers_arena)) {
    graph->arena = aligned_alloc(64, (size_t)graph->arena_size);
    if (!graph->arena) return WEFT_OUT_OF_MEMORY(error);
  }
  free(graph->steps);
  graph->steps = NULL;
  graph->step_count = 0;
  graph->compiled = true;
  return WEFT_OK;
}

size_t weft_graph_arena_size(const weft_graph *graph) {
  return (size_t)graph->arena_size;
}

int weft_graph_plan_count(const weft_graph *graph) {
  return graph->call_count;
}

const weft_plan *weft_graph_plan(const weft_graph *graph, int index) {
  return index >= 0 && index < graph->call_count ? graph->calls[index].plan : NULL;
}
