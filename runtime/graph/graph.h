/* A graph from the inside. Compiling goes: order, lower to steps, fuse, place in memory, plan. */
#ifndef WEFT_GRAPH_GRAPH_H
#define WEFT_GRAPH_GRAPH_H

#include "../warp/warp.h"
#include <weft/graph.h>

typedef struct weft_value {
  weft_decl decl; /* owns its name and quantisation */
  bool inferred;
  int writer; /* a node, or -1 */
  int slot;   /* its place among the inputs, or among the outputs */
  weft_range range;
  /* Its bytes lie at `offset` in tensor `home`. A transient that is its own home is in the arena.
   */
  int home;
  int64_t offset;
} weft_value;

typedef struct weft_warp_node {
  weft_warp warp;
  weft_warp_args given;
  /* Lowering sets the rest. `args` lacks only the pointers to tensors. */
  weft_warp_args args;
  int chroma, index; /* tensors, or -1 */
  int64_t strides[3][4];
  float *derived;  /* scale, bias and value, with quantisation folded in */
  float numbers[]; /* those of `given` */
} weft_warp_node;

typedef struct weft_operator {
  weft_node node; /* owns all that it points to */
  uint64_t stored;
  int stored_width;
  weft_warp_node *warp;
} weft_operator;

/* One move between two tensors, or a warp, whose move has only a kind and its bytes as width.
 * Fusing kills a step and chains it to the one that replaces it. */
typedef struct weft_graph_step {
  weft_move move;
  int src, dst;
  int node;
  int next, last; /* the chain of steps that this one stands for, itself first */
  bool dead;
} weft_graph_step;

typedef struct weft_call {
  weft_plan *plan;
  int src, dst, node;
} weft_call;

struct weft_graph {
  weft_value *values;
  weft_operator *operators;
  weft_graph_step *steps;
  weft_call *calls;
  int value_count, operator_count, step_count, call_count, input_count, output_count;
  int *external; /* the tensors that are not transient */
  int external_count;
  int64_t arena_size;
  void *arena;
  bool compiled;
};

/* Makes room for one more element in an array of `count` that grows by doubling. */
bool weft_reserve(void *array_pointer, int count, size_t size);

/* Everything but planning. It leaves `steps`, canonical, and each tensor's place. */
weft_status weft_graph_prepare(weft_graph *graph, bool fuse, weft_error *error);

/* Infers and checks a node's outputs, and appends its steps. */
weft_status weft_lower_node(weft_graph *graph, int node, weft_error *error);

weft_status weft_add_step(weft_graph *graph, int node, int src, int dst, const weft_move *move,
                          weft_error *error);

/* Gives an output the type and shape of `made`, or checks that it was declared with them. */
weft_status weft_settle(weft_value *value, const weft_tensor *made, weft_error *error);

weft_status weft_copy_warp(weft_warp_node **out, const weft_op *op, weft_error *error);
void weft_free_warp(weft_warp_node *node);
weft_status weft_lower_warp(weft_graph *graph, int node, weft_error *error);

/* The tensors that a step reads. Returns how many. */
static inline int weft_step_inputs(const weft_graph *graph, const weft_graph_step *step,
                                   const int **ids) {
  const weft_node *node = &graph->operators[step->node].node;
  *ids = step->move.kind == WEFT_WARP_PROBLEM ? node->inputs : &step->src;
  return step->move.kind == WEFT_WARP_PROBLEM ? node->input_count : step->move.kind == WEFT_MOVE;
}

weft_status weft_fuse(weft_graph *graph);
weft_status weft_place(weft_graph *graph, bool alias);

/* The memory of one run. */
typedef struct weft_graph_memory {
  const weft_graph *graph;
  const void *const *inputs;
  void *const *outputs;
  void *arena;
} weft_graph_memory;

/* Checks a run, and gives it the graph's own arena if it has none. */
weft_status weft_check_memory(weft_graph_memory *memory);

/* Runs a share of one of the graph's calls, on checked memory. */
weft_status weft_run_call(const weft_graph_memory *memory, int index, int part, int parts);

weft_status weft_check_quant(const weft_decl *decl, weft_error *error);
weft_status weft_check_scale_count(int64_t count, weft_error *error);
weft_status weft_copy_quant(weft_quant *to, const weft_quant *from);
void weft_free_quant(weft_quant *quant);

/* Carries quantisation to a node's output, which starts at `first` on a split's axis. */
weft_status weft_carry_quant(weft_graph *graph, const weft_node *node, int output, int64_t first,
                             weft_error *error);

/* A real number as channel `channel` stores it. */
weft_status weft_quantise(const weft_decl *decl, int64_t channel, double value, uint64_t *fill,
                          weft_error *error);

static inline int weft_axis_of(const weft_op *op, int rank) {
  return (int)(op->axis < 0 ? op->axis + rank : op->axis);
}

#endif
