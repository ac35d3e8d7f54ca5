/* Runs a prepared graph's steps on a device. */
#include "../graph/graph.h"
#include "plan.h"
#include "tensor.h"

/* Where a tensor's element at index 0 lies: `offset` bytes into one of the graph's buffers. */
typedef struct site {
  int buffer;
  size_t offset;
} site;

typedef struct call {
  weft_cl_plan *plan;
  site src, dst;
  const weft_warp_node *warp; /* NULL for a move, which has none of the rest */
  site matrices, chroma, index;
} call;

/* An input, an output, a constant or the arena. The graph owns the last two. */
typedef struct store {
  weft_role role;
  int slot;
  size_t size;
  weft_cl_access access;
  cl_mem buffer;
  const void *constant;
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

/* Whether its writer leaves none of an output's bytes as they were. */
static bool is_overwritten(const weft_graph *graph, const weft_value *value) {
  const weft_tensor *tensor = &value->decl.tensor;
  const weft_warp_node *warp = graph->operators[value->writer].warp;
  int64_t written = weft_dtype_width(tensor->dtype);
  for (int k = 0; k < tensor->shape.count; k++) written *= tensor->shape.at[k];
  return written == value->range.high - value->range.low &&
         !(warp && warp->warp.border == WEFT_TRANSPARENT);
}

static weft_status add_store(weft_cl_graph *out, const weft_graph *graph, int id,
                             weft_error *error) {
  const weft_value *value = &graph->values[id];
  const weft_decl *decl = &value->decl;
  store *s = &out->stores[out->store_count++];
  *s = (store){decl->role,   value->slot, (size_t)(value->range.high - value->range.low),
               WEFT_CL_READ, NULL,        NULL};
  if (decl->role == WEFT_ROLE_OUTPUT && is_overwritten(graph, value))
    s->access = WEFT_CL_WRITE;
  else if (decl->role == WEFT_ROLE_OUTPUT)
    s->access = WEFT_CL_UPDATE;
  if (decl->role != WEFT_ROLE_CONSTANT || !s->size) return WEFT_OK;
  s->constant = (const char *)decl->data + value->range.low;
  return weft_cl_allocate(out->cl, s->size, s->constant, &s->buffer, error);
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
  const weft_operator *made_by = &graph->operators[step->node];
  const weft_warp_node *warp = made_by->warp;
  *c = (call){.src = site_of(graph, step->src), .dst = site_of(graph, step->dst), .warp = warp};
  if (warp) c->matrices = site_of(graph, made_by->node.inputs[1]);
  if (warp && warp->chroma >= 0) c->chroma = site_of(graph, warp->chroma);
  if (warp && warp->index >= 0) c->index = site_of(graph, warp->index);
  const weft_status status =
      warp ? weft_cl_plan_warp(&c->plan, out->cl, &warp->warp, error)
           : weft_cl_plan_canonical(&c->plan, out->cl, &step->move, NULL, (int64_t)c->src.offset,
                                    (int64_t)c->dst.offset, error);
  if (status != WEFT_OK) weft_say_where(error, "operator %s", made_by->node.name);
  return status;
}

static weft_status fill_graph(weft_cl_graph *out, const weft_graph *graph, weft_error *error) {
  out->stores = calloc((size_t)graph->external_count + 1, sizeof(store));
  out->calls = calloc((size_t)graph->step_count + 1, sizeof(call));
  if (!out->stores || !out->calls) return WEFT_OUT_OF_MEMORY(error);
  store *arena = &out->stores[out->store_count++];
  WEFT_TRY(weft_cl_allocate(out->cl, (size_t)graph->arena_size, NULL, &arena->buffer, error));
  for (int i = 0; i < graph->external_count; i++)
    WEFT_TRY(add_store(out, graph, graph->external[i], error));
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

const weft_cl_plan *weft_cl_graph_plan(const weft_cl_graph *graph, int index) {
  return index >= 0 && index < graph->call_count ? graph->calls[index].plan : NULL;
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

/* An index is checked, so it is read on the host. */
static weft_status warp_args(const weft_cl_graph *graph, const call *c, tensors given,
                             weft_warp_args *args, weft_error *error) {
  *args = c->warp->args;
  if (c->warp->index < 0) return WEFT_OK;
  const store *s = &graph->stores[c->index.buffer];
  void *index = (void *)s->constant;
  if (!index) WEFT_TRY(weft_cl_on_host(tensor_for(s, given), WEFT_CL_READ, &index, error));
  args->index = index;
  return weft_check_warp_batch(args, error);
}

static weft_status enqueue_call(const weft_cl_graph *graph, const call *c, tensors given,
                                weft_error *error) {
  const weft_cl_warp_buffers at = {address_of(graph, c->src), address_of(graph, c->dst),
                                   address_of(graph, c->chroma), address_of(graph, c->matrices)};
  WEFT_TRY(weft_cl_keep_order(graph->cl, error));
  if (!c->warp) return weft_cl_enqueue(c->plan, at.src, at.dst, NULL, error);
  weft_warp_args args;
  WEFT_TRY(warp_args(graph, c, given, &args, error));
  return weft_cl_enqueue_warp(c->plan, &args, &at, NULL, error);
}

weft_status weft_cl_graph_run(weft_cl_graph *graph, weft_cl_tensor *const *inputs,
                              weft_cl_tensor *const *outputs, weft_error *error) {
  if (!graph) return WEFT_REFUSE(error, "graph is NULL");
  const tensors given = {inputs, outputs};
  for (int i = 0; i < graph->store_count; i++) {
    if (is_given(&graph->stores[i])) WEFT_TRY(check_tensor(graph, &graph->stores[i], given, error));
  }
  for (int i = 0; i < graph->call_count; i++) {
    if (graph->calls[i].warp)
      WEFT_TRY(warp_args(graph, &graph->calls[i], given, &(weft_warp_args){0}, error));
  }
  for (int i = 0; i < graph->store_count; i++) {
    store *s = &graph->stores[i];
    weft_cl_tensor *tensor = tensor_for(s, given);
    if (!tensor) continue;
    /* Bytes past the end of an output are not written, so they must be kept. */
    const int kept = tensor->size > s->size ? WEFT_CL_READ : 0;
    WEFT_TRY(weft_cl_on_device(tensor, (weft_cl_access)((int)s->access | kept), &s->buffer, error));
  }
  for (int i = 0; i < graph->call_count; i++)
    WEFT_TRY(enqueue_call(graph, &graph->calls[i], given, error));
  return weft_cl_keep_order(graph->cl, error);
}
