/* Runs a prepared graph's steps on a device. */
#include "../graph/graph.h"
#include "tensor.h"

/* Where a tensor's element at index 0 lies: `offset` bytes into one of the graph's buffers. */
typedef struct site {
  int buffer;
  size_t offset;
} site;

typedef struct call {
  weft_cl_plan *plan;
  site src, dst;
} call;

/* An input, an output, a constant or the arena. The graph owns the last two. */
typedef struct store {
  weft_role role;
  int slot;
  size_t size;
  weft_cl_access access;
  cl_mem buffer;
} store;

struct weft_cl_graph {
  weft_cl *cl;
  store *stores; /* the arena, then one for each tensor that is not transient */
  call *calls;
  int store_count, call_count;
};

static bool is_given(const store *s) {
  return s->role == WEFT_ROLE_INPUT || s->role == WEFT_ROLE_OUTPUT;
}

static weft_status add_store(weft_cl_graph *out, const weft_value *value, weft_error *error) {
  const weft_decl *decl = &value->decl;
  store *s = &out->stores[out->store_count++];
  *s = (store){decl->role, value->slot, (size_t)(value->range.high - value->range.low),
               WEFT_CL_READ, NULL};
  if (decl->role == WEFT_ROLE_OUTPUT) {
    size_t written = (size_t)weft_dtype_width(decl->tensor.dtype);
    for (int k = 0; k < decl->tensor.shape.count; k++) written *= (size_t)decl->tensor.shape.at[k];
    s->access = written == s->size ? WEFT_CL_WRITE : WEFT_CL_UPDATE;
  }
  if (decl->role != WEFT_ROLE_CONSTANT || !s->size) return WEFT_OK;
  return weft_cl_allocate(out->cl, s->size, (const char *)decl->data + value->range.low, &s->buffer,
                          error);
}

static site site_of(const weft_graph *graph, int id) {
  const weft_value *value = &graph->values[id];
  for (int i = 0; i < graph->external_count; i++) {
    if (graph->external[i] == value->home)
      return (site){i + 1, (size_t)(value->offset - graph->values[value->home].range.low)};
  }
  return (site){0, (size_t)value->offset};
}

static weft_status add_call(weft_cl_graph *out, const weft_graph *graph,
                            const weft_graph_step *step, weft_error *error) {
  call *c = &out->calls[out->call_count++];
  *c = (call){NULL, site_of(graph, step->src), site_of(graph, step->dst)};
  const weft_status status = weft_cl_plan_canonical(
      &c->plan, out->cl, &step->move, (int64_t)c->src.offset, (int64_t)c->dst.offset, error);
  if (status != WEFT_OK)
    weft_say_where(error, "operator %s", graph->operators[step->node].node.name);
  return status;
}

static weft_status fill_graph(weft_cl_graph *out, const weft_graph *graph, weft_error *error) {
  out->stores = calloc((size_t)graph->external_count + 1, sizeof(store));
  out->calls = calloc((size_t)graph->step_count + 1, sizeof(call));
  if (!out->stores || !out->calls) return WEFT_OUT_OF_MEMORY(error);
  store *arena = &out->stores[out->store_count++];
  WEFT_TRY(weft_cl_allocate(out->cl, (size_t)graph->arena_size, NULL, &arena->buffer, error));
  for (int i = 0; i < graph->external_count; i++)
    WEFT_TRY(add_store(out, &graph->values[graph->external[i]], error));
  for (int i = 0; i < graph->step_count; i++) {
    if (!graph->steps[i].dead) WEFT_TRY(add_call(out, graph, &graph->steps[i], error));
  }
  return WEFT_OK;
}

weft_status weft_cl_graph_compile(weft_cl_graph **compiled, weft_cl *cl, weft_graph *graph,
                                  const weft_graph_options *options, weft_error *error) {
  if (!compiled) return WEFT_REFUSE(error, "compiled is NULL");
  *compiled = NULL;
  if (!cl || !graph) return WEFT_REFUSE(error, "%s is NULL", cl ? "graph" : "cl");
  if (graph->compiled) return WEFT_REFUSE(error, "the graph is already compiled for the CPU");
  WEFT_TRY(weft_graph_prepare(graph, !options || !options->unfused, error));
  weft_cl_graph *out = calloc(1, sizeof *out);
  if (!out) return WEFT_OUT_OF_MEMORY(error);
  out->cl = cl;
  const weft_status status = fill_graph(out, graph, error);
  if (status == WEFT_OK)
    *compiled = out;
  else
    weft_cl_graph_free(out);
  return status;
}

void weft_cl_graph_free(weft_cl_graph *graph) {
  if (!graph) return;
  for (int i = 0; i < graph->call_count; i++) weft_cl_plan_free(graph->calls[i].plan);
  for (int i = 0; i < graph->store_count; i++) {
    if (!is_given(&graph->stores[i])) weft_cl_release(graph->cl, graph->stores[i].buffer);
  }
  free(graph->calls);
  free(graph->stores);
  free(graph);
}

typedef struct tensors {
  weft_cl_tensor *const *inputs, *const *outputs;
} tensors;

static weft_cl_tensor *tensor_for(const store *s, tensors given) {
  weft_cl_tensor *const *list = s->role == WEFT_ROLE_INPUT ? given.inputs : given.outputs;
  return is_given(s) && list ? list[s->slot] : NULL;
}

static weft_status check_tensor(const weft_cl_graph *graph, const store *s, tensors given,
                                weft_error *error) {
  const weft_cl_tensor *tensor = tensor_for(s, given);
  const char *role = s->role == WEFT_ROLE_INPUT ? "input" : "output";
  if (!tensor) return WEFT_REFUSE(error, "%s %d is NULL", role, s->slot);
  if (tensor->cl != graph->cl)
    return WEFT_REFUSE(error, "%s %d belongs to another weft_cl", role, s->slot);
  if (tensor->size < s->size) {
    return WEFT_REFUSE(error, "%s %d is too small: it has %zu bytes, but needs %zu", role, s->slot,
                       tensor->size, s->size);
  }
  for (int i = 0; s->role == WEFT_ROLE_OUTPUT && i < graph->store_count; i++) {
    if (&graph->stores[i] != s && tensor_for(&graph->stores[i], given) == tensor)
      return WEFT_FAIL(error, WEFT_OVERLAP, "output %d is also another input or output", s->slot);
  }
  return WEFT_OK;
}

static weft_cl_address address_of(const weft_cl_graph *graph, site at) {
  return (weft_cl_address){graph->stores[at.buffer].buffer, at.offset};
}

weft_status weft_cl_graph_run(weft_cl_graph *graph, weft_cl_tensor *const *inputs,
                              weft_cl_tensor *const *outputs, weft_error *error) {
  if (!graph) return WEFT_REFUSE(error, "graph is NULL");
  const tensors given = {inputs, outputs};
  for (int i = 0; i < graph->store_count; i++) {
    if (is_given(&graph->stores[i])) WEFT_TRY(check_tensor(graph, &graph->stores[i], given, error));
  }
  for (int i = 0; i < graph->store_count; i++) {
    store *s = &graph->stores[i];
    weft_cl_tensor *tensor = tensor_for(s, given);
    if (!tensor) continue;
    /* Bytes past the end of an output are not written, so they must be kept. */
    const int kept = tensor->size > s->size ? WEFT_CL_READ : 0;
    WEFT_TRY(weft_cl_on_device(tensor, (weft_cl_access)((int)s->access | kept), &s->buffer, error));
  }
  for (int i = 0; i < graph->call_count; i++) {
    const call *c = &graph->calls[i];
    WEFT_TRY(weft_cl_keep_order(graph->cl, error));
    WEFT_TRY(
        weft_cl_enqueue(c->plan, address_of(graph, c->src), address_of(graph, c->dst), NULL, error));
  }
  return weft_cl_keep_order(graph->cl, error);
}
