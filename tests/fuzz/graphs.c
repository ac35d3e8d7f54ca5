/* Any graph is refused with a reason, or compiles. A small one must give the same bytes fused as
 * unfused. */
#include "fuzz.h"

enum { MOST_TENSORS = 16, MOST_PER_SIDE = 4, MOST_CHANNELS = 8 };

/* Most bytes give what a sound graph would have, or the fuzzer would seldom get past the checks. */
static int usually(tape *t, int usual, int count) {
  return draw_byte(t) < 232 ? usual : draw_choice(t, count);
}

static void declare(tape *t, weft_graph *graph, weft_role role, int rank) {
  static const uint8_t zeros[2 * MOST_BYTES];
  weft_decl decl = {.role = (weft_role)usually(t, role, 4), .tensor.shape.count = WEFT_INFER};
  const bool given = decl.role == WEFT_ROLE_INPUT || decl.role == WEFT_ROLE_CONSTANT;
  if ((draw_byte(t) < 240) == given) decl.tensor = draw_tensor(t);
  if (given && decl.tensor.shape.count != rank && usually(t, 1, 2))
    decl.tensor.shape = draw_list(t, rank);
  decl.data = zeros + MOST_BYTES;
  float scales[MOST_CHANNELS];
  int32_t zero_points[MOST_CHANNELS];
  if (draw_byte(t) >= 192) {
    decl.quant = (weft_quant){draw_choice(t, MOST_CHANNELS), 0, scales, zero_points};
    decl.quant.axis = draw_choice(t, 4);
  }
  for (int c = 0; c < decl.quant.count; c++)
    scales[c] = draw_real(t), zero_points[c] = (int32_t)draw_number(t);
  weft_error error = {""};
  refused(weft_graph_declare(graph, &decl, &(int){0}, &error), &error);
}

/* The tensors below `*made` have data so far. */
static void add(tape *t, weft_graph *graph, int *made, int rank) {
  int ids[2][MOST_PER_SIDE];
  weft_node node = {NULL, draw_op(t, rank), 1, 1, ids[0], ids[1]};
  weft_warp warp;
  weft_warp_args args;
  warp_lists lists;
  if (draw_byte(t) >= 224) {
    warp = draw_warp(t);
    args = draw_warp_args(t, &warp, &lists);
    node.op = (weft_op){WEFT_WARP, .warp = &warp, .warp_args = &args};
  }
  const weft_list sizes = draw_list(t, node.op.kind == WEFT_SPLIT ? MOST_PER_SIDE : 0);
  node.op.sizes = sizes.at[0] ? sizes.at : NULL;
  if (node.op.kind >= WEFT_CONCAT)
    *(node.op.kind == WEFT_SPLIT ? &node.output_count : &node.input_count) =
        draw_choice(t, MOST_PER_SIDE);
  for (int i = 0; i < node.input_count; i++)
    ids[0][i] = usually(t, *made - 1 - i % *made, MOST_TENSORS);
  for (int i = 0; i < node.output_count; i++) ids[1][i] = usually(t, *made + i, MOST_TENSORS);
  weft_error error = {""};
  if (!refused(weft_graph_add(graph, &node, &error), &error)) *made += node.output_count;
}

/* NULL if the graph is refused. Each call reads its own copy of the tape. */
static weft_graph *compiled(tape t, bool unfused) {
  weft_graph *graph = weft_graph_create();
  const weft_search search = draw_search(&t);
  int made = 1 + draw_byte(&t) % 3;
  const int tensors = made + 1 + draw_byte(&t) % 8, rank = draw_byte(&t) % 5;
  for (int i = 0; i < tensors; i++) {
    const weft_role written = i == tensors - 1 ? WEFT_ROLE_OUTPUT : WEFT_ROLE_TRANSIENT;
    declare(&t, graph, i < made ? WEFT_ROLE_INPUT : written, rank);
  }
  for (int i = 0; i < MOST_TENSORS && made < tensors; i++) add(&t, graph, &made, rank);
  weft_error error = {""};
  const weft_graph_options options = {unfused, .callers_arena = true};
  if (!refused(weft_graph_compile(graph, &search, &options, &error), &error)) return graph;
  weft_graph_free(graph);
  return NULL;
}

/* Sets a buffer for each tensor, and last for the arena. */
static weft_status run(const weft_graph *graph, int tensors, buffer *buffers) {
  const void *inputs[MOST_TENSORS], **input = inputs;
  void *outputs[MOST_TENSORS], **output = outputs;
  for (int id = 0; id < tensors; id++) {
    const weft_decl *decl = weft_graph_tensor(graph, id);
    const bool outside = decl->role == WEFT_ROLE_INPUT || decl->role == WEFT_ROLE_OUTPUT;
    buffers[id] = outside ? guarded(&(rng){(uint64_t)id}, &decl->tensor) : fenced(0);
    if (decl->role == WEFT_ROLE_INPUT) *input++ = buffers[id].data;
    if (decl->role == WEFT_ROLE_OUTPUT) *output++ = buffers[id].data;
  }
  buffers[tensors] = fenced(weft_graph_arena_size(graph));
  return weft_graph_run(graph, inputs, outputs, buffers[tensors].data);
}

static void compare(const weft_graph *fused, const weft_graph *unfused) {
  int tensors = 0;
  for (const weft_decl *decl; (decl = weft_graph_tensor(fused, tensors)); tensors++) {
    if (!is_small(&decl->tensor)) return;
  }
  buffer a[MOST_TENSORS + 1], b[MOST_TENSORS + 1];
  const weft_status first = run(fused, tensors, a), second = run(unfused, tensors, b);
  /* A bad index is an error, unless fusion drops its warp. */
  REQUIRE(second == WEFT_INVALID || (first == WEFT_OK && second == WEFT_OK));
  for (int id = 0; id <= tensors; id++) {
    REQUIRE(second || id == tensors || memcmp(a[id].first, b[id].first, a[id].size) == 0);
    release(&a[id]);
    release(&b[id]);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const tape t = {data, data + size};
  weft_graph *fused = compiled(t, false), *unfused = fused ? compiled(t, true) : NULL;
  if (unfused) compare(fused, unfused);
  weft_graph_free(fused);
  weft_graph_free(unfused);
  return 0;
}
