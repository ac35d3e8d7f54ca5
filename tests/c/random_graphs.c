/* Seeded chains and DAGs give the same bits fused, unfused and from the naive loops. */
#include "common.h"

#include <stdlib.h>

enum { MOST_NODES = 8, MOST_PARTS = 4, MOST_TENSORS = 64, MOST_ELEMENTS = 4000 };

typedef struct node {
  weft_op op;
  int input_count, output_count, inputs[MOST_PARTS], outputs[MOST_PARTS];
  int64_t sizes[MOST_PARTS];
} node;

/* Each tensor's naive value is worked out as it is drawn. */
typedef struct model {
  rng r;
  int tensor_count, node_count;
  weft_decl tensors[MOST_TENSORS];
  buffer values[MOST_TENSORS];
  bool read[MOST_TENSORS];
  node nodes[MOST_NODES];
} model;

static int new_tensor(model *m, weft_role role, weft_tensor tensor) {
  if (role != WEFT_ROLE_TRANSIENT && one_in(&m->r, 5)) random_strides(&m->r, &tensor, true);
  const int id = m->tensor_count++;
  m->values[id] = guarded(&m->r, &tensor);
  m->tensors[id] = (weft_decl){.role = role, .tensor = tensor, .data = m->values[id].data};
  return id;
}

static int new_transient(model *m, weft_list shape) {
  return new_tensor(m, WEFT_ROLE_TRANSIENT,
                    (weft_tensor){m->tensors[0].tensor.dtype, .shape = shape});
}

/* Copies between a tensor and the window of `whole` that starts at `first` on `axis`. */
static void copy_window(const model *m, int whole, int part, int axis, int64_t first, bool joins) {
  const weft_tensor *all = &m->tensors[whole].tensor, *some = &m->tensors[part].tensor;
  int64_t at[WEFT_MAX_RANK] = {0};
  for (int64_t left = count_of(&some->shape); left--; next_index(&some->shape, at)) {
    uint8_t *inside = m->values[part].data + offset_of(some, at);
    at[axis] += first;
    uint8_t *outside = m->values[whole].data + offset_of(all, at);
    at[axis] -= first;
    memcpy(joins ? outside : inside, joins ? inside : outside,
           (size_t)weft_dtype_width(all->dtype));
  }
}

static bool draw_move(model *m, node *n) {
  problem p = {.src = m->tensors[n->inputs[0]].tensor};
  p.dst.dtype = p.src.dtype;
  if (!random_op(&m->r, n->op.kind, &p.src.shape, &p.op, &p.dst.shape)) return false;
  if (!holds_at_most(&p.dst.shape, MOST_ELEMENTS)) return false;
  p.op.value = (double)between(&m->r, 1, 2); /* so that two pads often agree */
  n->op = p.op;
  n->outputs[0] = new_transient(m, p.dst.shape);
  naive_move(&p, m->values[n->inputs[0]].data, m->values[n->outputs[0]].data);
  return true;
}

static void draw_split(model *m, node *n, int axis, int parts) {
  weft_list shape = m->tensors[n->inputs[0]].tensor.shape;
  const int64_t extent = shape.at[axis];
  const bool even = extent % parts == 0 && !one_in(&m->r, 4);
  n->output_count = parts;
  n->op.sizes = even ? NULL : n->sizes;
  for (int64_t i = 0, first = 0; i < parts; first += n->sizes[i++]) {
    const int64_t left = extent - first;
    shape.at[axis] = n->sizes[i] = even            ? extent / parts
                                   : i + 1 < parts ? between(&m->r, 0, left)
                                                   : left;
    n->outputs[i] = new_transient(m, shape);
    copy_window(m, n->inputs[0], n->outputs[i], axis, first, false);
  }
}

/* Any tensor that fits beside `shape`, which may be a new input or constant. */
static int draw_neighbour(model *m, weft_list shape, int axis) {
  for (int tries = 0; tries < 6; tries++) {
    const int id = (int)between(&m->r, 0, m->tensor_count - 1);
    weft_list other = m->tensors[id].tensor.shape;
    other.at[axis] = shape.at[axis];
    if (same_shape(other, shape)) return id;
  }
  shape.at[axis] = between(&m->r, 0, 3);
  return new_tensor(m, one_in(&m->r, 2) ? WEFT_ROLE_INPUT : WEFT_ROLE_CONSTANT,
                    (weft_tensor){m->tensors[0].tensor.dtype, .shape = shape});
}

static void draw_concat(model *m, node *n, int axis, int parts) {
  weft_list shape = m->tensors[n->inputs[0]].tensor.shape;
  n->input_count = parts;
  for (int i = 1; i < parts; i++) {
    n->inputs[i] = draw_neighbour(m, shape, axis);
    shape.at[axis] += m->tensors[n->inputs[i]].tensor.shape.at[axis];
  }
  n->outputs[0] = new_transient(m, shape);
  for (int64_t i = 0, first = 0; i < parts; i++) {
    copy_window(m, n->outputs[0], n->inputs[i], axis, first, true);
    first += m->tensors[n->inputs[i]].tensor.shape.at[axis];
  }
}

static bool draw_node(model *m, node *n, bool chain) {
  const int last = m->tensor_count - 1;
  *n = (node){.op.kind = (weft_op_kind)between(&m->r, 0, chain ? WEFT_EXPAND : WEFT_SPLIT),
              .input_count = 1,
              .output_count = 1,
              .inputs = {chain || one_in(&m->r, 2) ? last : (int)between(&m->r, 0, last)}};
  if (n->op.kind < WEFT_CONCAT) return draw_move(m, n);
  const weft_list *shape = &m->tensors[n->inputs[0]].tensor.shape;
  if (count_of(shape) > MOST_ELEMENTS) return false;
  const int axis = (int)between(&m->r, 0, shape->count - 1);
  n->op.axis = one_in(&m->r, 2) ? axis : axis - shape->count;
  (n->op.kind == WEFT_CONCAT ? draw_concat : draw_split)(m, n, axis,
                                                         (int)between(&m->r, 1, MOST_PARTS));
  return true;
}

static void draw_model(model *m, bool chain) {
  static const weft_dtype dtypes[] = {WEFT_U8, WEFT_F16, WEFT_F32, WEFT_S64};
  weft_tensor first = {.dtype = dtypes[between(&m->r, 0, COUNT(dtypes) - 1)]};
  first.shape.count = (int)between(&m->r, 1, 4);
  for (int k = 0; k < first.shape.count; k++) first.shape.at[k] = between(&m->r, 1, 8);
  new_tensor(m, WEFT_ROLE_INPUT, first);
  for (const int64_t count = between(&m->r, 2, MOST_NODES); m->node_count < count;) {
    node *n = &m->nodes[m->node_count];
    if (!draw_node(m, n, chain)) continue;
    for (int i = 0; i < n->input_count; i++) m->read[n->inputs[i]] = true;
    m->node_count++;
  }
  for (int id = 0; id < m->tensor_count; id++) {
    const bool wanted = id == m->tensor_count - 1 || (!chain && one_in(&m->r, 8) == m->read[id]);
    if (wanted && m->tensors[id].role == WEFT_ROLE_TRANSIENT)
      m->tensors[id].role = WEFT_ROLE_OUTPUT;
  }
}

/* Returns the number of kernels, or -1 if an output is wrong. */
static int try_model(model *m, bool unfused) {
  weft_graph *graph = weft_graph_create();
  const void *inputs[MOST_TENSORS];
  void *outputs[MOST_TENSORS];
  buffer actual[MOST_TENSORS], expected[MOST_TENSORS];
  int input_count = 0, count = 0;
  for (int id = 0; id < m->tensor_count; id++) {
    weft_decl decl = m->tensors[id];
    if (decl.role == WEFT_ROLE_INPUT) inputs[input_count++] = decl.data;
    if (decl.role == WEFT_ROLE_OUTPUT) {
      problem copy = {OP(WEFT_RESHAPE), decl.tensor, decl.tensor};
      if (one_in(&m->r, 5)) random_strides(&m->r, &copy.dst, false);
      /* One move cannot always reshape from one view to another. */
      for (int i = 0; i < m->node_count; i++) {
        const node *n = &m->nodes[i];
        if (n->outputs[0] == id && n->op.kind == WEFT_RESHAPE) copy.dst = copy.src;
      }
      decl.tensor = copy.dst;
      actual[count] = guarded(&m->r, &copy.dst);
      expected[count] = twin(&actual[count]);
      naive_move(&copy, decl.data, expected[count].data);
      outputs[count] = actual[count].data;
      count++;
    }
    declare(graph, decl);
  }
  for (int i = 0; i < m->node_count; i++) {
    const node *n = &m->nodes[unfused ? i : m->node_count - 1 - i];
    add(graph, (weft_node){NULL, n->op, n->input_count, n->output_count, n->inputs, n->outputs});
  }
  compile(graph, (weft_graph_options){unfused, .callers_arena = true});
  buffer arena = guarded(&m->r, &TENSOR(U8, (int64_t)weft_graph_arena_size(graph)));
  bool right = weft_graph_run(graph, inputs, outputs, arena.data) == WEFT_OK;
  while (count--) {
    right &= memcmp(actual[count].first, expected[count].first, actual[count].size) == 0;
    release(&actual[count]);
    release(&expected[count]);
  }
  const int kernels = weft_graph_plan_count(graph);
  release(&arena);
  weft_graph_free(graph);
  return right ? kernels : -1;
}

static void sweep_models(bool chain) {
  int fused_total = 0, unfused_total = 0;
  for (int seed = 0, count = getenv("WEFT_FULL") ? 100000 : 3000; seed < count; seed++) {
    model m = {.r = {(uint64_t)seed}};
    draw_model(&m, chain);
    const int unfused = try_model(&m, true), fused = try_model(&m, false);
    if (unfused < 0 || fused < 0 || fused > unfused)
      cr_assert_fail("seed %d: %d kernels fused and %d unfused; -1 is wrong", seed, fused, unfused);
    fused_total += fused;
    unfused_total += unfused;
    while (m.tensor_count--) release(&m.values[m.tensor_count]);
  }
  cr_expect_lt(fused_total, chain ? unfused_total / 2 : unfused_total * 9 / 10, "%d of %d kernels",
               fused_total, unfused_total);
}

Test(random_graphs, chains) {
  sweep_models(true);
}

Test(random_graphs, dags) {
  sweep_models(false);
}
