/* Graphs: declare tensors, add operators, compile once, run many times.
 *
 * Compiling fuses neighbouring moves, drops those that move nothing, and packs the transients that
 * are left into one arena. Build a graph from one thread. */
#ifndef WEFT_GRAPH_H
#define WEFT_GRAPH_H

#include <weft/warp.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The most tensors in a graph, and the most operators. */
#define WEFT_MAX_GRAPH 16384

/* The most channels that a quantised tensor may have scales for. */
#define WEFT_MAX_SCALES (1 << 20)

/* The most moves and warps before fusion. Concat and split count one for each part, and a pad one
 * for each run of channels that store its value alike. */
#define WEFT_MAX_STEPS 65536

/* As a shape's count: the operator that writes the tensor decides its type and shape. */
#define WEFT_INFER (-1)

typedef enum weft_role {
  WEFT_ROLE_TRANSIENT,
  WEFT_ROLE_INPUT,
  WEFT_ROLE_OUTPUT,
  WEFT_ROLE_CONSTANT
} weft_role;

/* A real number is scale * (stored - zero point). */
typedef struct weft_quant {
  int64_t count; /* 0 for none, 1 for the whole tensor, or the extent of `axis` */
  int axis;
  const float *scales;
  const int32_t *zero_points;
} weft_quant;

typedef struct weft_decl {
  const char *name; /* for messages; may be NULL */
  weft_role role;
  weft_tensor tensor; /* a transient is dense */
  weft_quant quant;   /* a move's output takes its input's, and any given here must agree */
  const void *data;   /* a constant's, which must outlive the graph */
} weft_decl;

typedef struct weft_node {
  const char *name; /* for messages; may be NULL */
  weft_op op;       /* on a quantised tensor, a pad's value is a real number */
  int input_count, output_count;
  const int *inputs, *outputs; /* tensor ids */
} weft_node;

typedef struct weft_graph_options {
  bool unfused;       /* run every operator by itself */
  bool callers_arena; /* allocate no arena: each run brings one */
} weft_graph_options;

typedef struct weft_graph weft_graph;

/* The caller frees the graph. Returns NULL if memory runs out. */
WEFT_API weft_graph *weft_graph_create(void);
WEFT_API void weft_graph_free(weft_graph *graph);

/* These two copy what they are given, apart from a constant's data. Operators come in any order. */
WEFT_API weft_status weft_graph_declare(weft_graph *graph, const weft_decl *decl, int *id,
                                        weft_error *error);
WEFT_API weft_status weft_graph_add(weft_graph *graph, const weft_node *node, weft_error *error);

/* `options` may be NULL. Once this succeeds, the graph cannot change. */
WEFT_API weft_status weft_graph_compile(weft_graph *graph, const weft_search *search,
                                        const weft_graph_options *options, weft_error *error);

/* A tensor with its shape and quantisation inferred, or NULL for a bad id. The graph owns it. */
WEFT_API const weft_decl *weft_graph_tensor(const weft_graph *graph, int id);

WEFT_API size_t weft_graph_arena_size(const weft_graph *graph);

/* The kernels that a run calls, in order. The graph owns the plans. */
WEFT_API int weft_graph_plan_count(const weft_graph *graph);
WEFT_API const weft_plan *weft_graph_plan(const weft_graph *graph, int index);

/* `inputs` and `outputs` are in the order of their declaration. Running allocates nothing. A NULL
 * `arena` means the graph's own; threads that run one graph at once must each bring their own.
 * No output or arena may overlap another tensor. On failure nothing is written. */
WEFT_API weft_status weft_graph_run(const weft_graph *graph, const void *const *inputs,
                                    void *const *outputs, void *arena);

/* Runs one of `parts` shares of plan `index`. All shares of a plan must end before any share of the
 * next starts, and all take the same tensors and arena. */
WEFT_API weft_status weft_graph_run_part(const weft_graph *graph, const void *const *inputs,
                                         void *const *outputs, void *arena, int index, int part,
                                         int parts);

/* As weft_run_threads, for each plan in turn. */
WEFT_API weft_status weft_graph_run_threads(const weft_graph *graph, const void *const *inputs,
                                            void *const *outputs, void *arena, int threads);

#ifdef __cplusplus
}
#endif
#endif
