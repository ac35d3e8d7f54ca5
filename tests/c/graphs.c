/* Building, compiling and running graphs. */
#include "common.h"

static const weft_op transpose = {WEFT_PERMUTE, .perm = L(1, 0)};
static const weft_graph_options fused = {0};

static int named(weft_graph *graph, const char *name, weft_role role) {
  return declare(graph, (weft_decl){name, role, .tensor = TENSOR(U8, 2, 2)});
}

static weft_node turn(const char *name, const int *from, const int *to) {
  return (weft_node){name, transpose, 1, 1, from, to};
}

Test(graphs, several_inputs_and_outputs_and_a_constant) {
  static const uint8_t column[] = {7, 8};
  weft_graph *graph = weft_graph_create();
  const int parts[] = {
      input(graph, TENSOR(U8, 2, 2)),
      declare(graph, (weft_decl){"c", WEFT_ROLE_CONSTANT, TENSOR(U8, 2, 1), .data = column}),
      input(graph, TENSOR(U8, 2, 1))};
  const int joined = join(graph, -1, parts, 3, WEFT_ROLE_OUTPUT);
  const int halves[] = {inferred(graph, WEFT_ROLE_OUTPUT), inferred(graph, WEFT_ROLE_OUTPUT)};
  add(graph, (weft_node){"cut", OP(WEFT_SPLIT, .axis = 1, .sizes = (int64_t[]){1, 3}), 1, 2,
                         &joined, halves});
  compile(graph, fused);
  cr_expect(same_shape(weft_graph_tensor(graph, halves[1])->tensor.shape, LIST(2, 3)));
  uint8_t all[8], left[2], right[6];
  cr_expect_eq(weft_graph_run(graph, (const void *[]){BYTES(1, 2, 3, 4), BYTES(5, 6)},
                              (void *[]){all, left, right}, NULL),
               WEFT_OK);
  EXPECT_BYTES(all, 1, 2, 7, 5, 3, 4, 8, 6);
  EXPECT_BYTES(left, 1, 3);
  EXPECT_BYTES(right, 2, 7, 5, 4, 8, 6);
  weft_graph_free(graph);
}

Test(graphs, strided_tensors_and_operators_in_any_order) {
  weft_graph *graph = weft_graph_create();
  const int x = input(graph, VIEW(U8, L(2, 2), L(4, -2)));
  const int t = inferred(graph, WEFT_ROLE_TRANSIENT);
  const int y =
      declare(graph, (weft_decl){"y", WEFT_ROLE_OUTPUT, .tensor = VIEW(U8, L(2, 2), L(3, 1))});
  add(graph, turn("second", &t, &y));
  add(graph, turn("first", &x, &t));
  compile(graph, fused);
  uint8_t out[] = {9, 9, 9, 9, 9, 9};
  run_graph(graph, BYTES(0, 1, 2, 3, 4, 5, 6) + 2, out);
  EXPECT_BYTES(out, 2, 0, 9, 6, 4, 9);
  weft_graph_free(graph);
}

/* Each of its transients holds 1,024 bytes. */
static weft_graph *chain_of_transposes(int length) {
  weft_graph *graph = weft_graph_create();
  int id = input(graph, TENSOR(U8, 16, 64));
  for (int i = 1; i <= length; i++)
    id = apply(graph, transpose, id, i < length ? WEFT_ROLE_TRANSIENT : WEFT_ROLE_OUTPUT);
  return graph;
}

Test(graphs, the_arena_holds_only_live_transients) {
  weft_graph *graph = chain_of_transposes(10);
  compile(graph, (weft_graph_options){.unfused = true, .callers_arena = true});
  cr_expect_eq(weft_graph_plan_count(graph), 10);
  cr_assert_eq(weft_graph_arena_size(graph), 2048);
  rng r = {1};
  uint8_t src[1024], dst[1024];
  fill_random(&r, src, sizeof src);
  buffer arena = guarded(&r, &TENSOR(U8, 2048));
  const void *inputs[] = {src};
  cr_expect_eq(weft_graph_run(graph, inputs, (void *[]){dst}, NULL), WEFT_INVALID);
  cr_expect_eq(weft_graph_run(graph, inputs, (void *[]){arena.data + 1000}, arena.data),
               WEFT_OVERLAP);
  cr_expect_eq(weft_graph_run(graph, inputs, (void *[]){dst}, arena.data), WEFT_OK);
  cr_expect_arr_eq(dst, src, sizeof dst);
  release(&arena);
  weft_graph_free(graph);
}

Test(graphs, running_allocates_nothing) {
  weft_graph *graph = chain_of_transposes(5);
  compile(graph, (weft_graph_options){.unfused = true});
  uint8_t src[1024] = {0}, dst[1024];
  heap.calls = 0;
  const weft_status status = weft_graph_run(graph, (const void *[]){src}, (void *[]){dst}, NULL);
  const long calls = heap.calls;
  cr_expect(status == WEFT_OK && calls == 0);
  weft_graph_free(graph);
}

Test(graphs, the_longest_chain_fuses_and_needs_no_arena) {
  weft_graph *graph = chain_of_transposes(WEFT_MAX_GRAPH - 1);
  weft_error error;
  cr_expect_eq(weft_graph_declare(graph, &(weft_decl){0}, &(int){0}, &error), WEFT_INVALID);
  EXPECT_SAYS(error, "at most 16384 tensors");
  compile(graph, fused);
  cr_expect_eq(weft_graph_plan_count(graph), 1);
  cr_expect_eq(weft_graph_arena_size(graph), 0);
  weft_graph_free(graph);
}

Test(graphs, bad_runs_write_nothing) {
  weft_graph *graph = chain_of_transposes(1);
  uint8_t data[2048] = {1, 2, 3};
  const void *inputs[] = {data + 1023};
  void *outputs[] = {data};
  cr_expect_eq(weft_graph_run(graph, inputs, outputs, NULL), WEFT_INVALID);
  compile(graph, fused);
  cr_expect_eq(weft_graph_run(graph, inputs, outputs, NULL), WEFT_OVERLAP);
  cr_expect_eq(weft_graph_run(graph, NULL, outputs, NULL), WEFT_INVALID);
  cr_expect_eq(weft_graph_run(graph, (const void *[]){NULL}, outputs, NULL), WEFT_INVALID);
  EXPECT_BYTES(data, 1, 2, 3);
  weft_error error;
  cr_expect_eq(weft_graph_declare(graph, &(weft_decl){0}, &(int){0}, &error), WEFT_INVALID);
  EXPECT_SAYS(error, "already compiled");
  weft_graph_free(graph);
}

Test(graphs, a_cycle) {
  weft_graph *graph = weft_graph_create();
  const int a = named(graph, "a", WEFT_ROLE_TRANSIENT), b = named(graph, "b", WEFT_ROLE_OUTPUT);
  add(graph, turn("there", &a, &b));
  add(graph, turn("back", &b, &a));
  expect_uncompilable(graph, "operator back: it is in a cycle, through tensor b");
}

Test(graphs, unwritten_tensors) {
  weft_graph *graph = weft_graph_create();
  const int a = named(graph, "a", WEFT_ROLE_TRANSIENT), b = named(graph, "b", WEFT_ROLE_OUTPUT);
  add(graph, turn("turn", &a, &b));
  expect_uncompilable(graph, "operator turn: it reads tensor a, which nothing writes");
  graph = weft_graph_create();
  named(graph, "y", WEFT_ROLE_OUTPUT);
  expect_uncompilable(graph, "tensor y is an output, but no operator writes it");
}

Test(graphs, a_refused_operator_leaves_the_graph_usable) {
  weft_graph *graph = weft_graph_create();
  const int x = named(graph, "x", WEFT_ROLE_INPUT), y = named(graph, "y", WEFT_ROLE_OUTPUT);
  const struct {
    weft_node node;
    const char *text;
  } cases[] = {
      {turn("back", &y, &x), "operator back: it writes tensor x, which is an input"},
      {turn("lost", &(int){7}, &y), "operator lost: input 0 is not a declared tensor"},
      {{"twice", OP(WEFT_SPLIT), 1, 2, &x, (int[]){y, y}}, "tensor y, which is written already"},
      {{"pair", transpose, 2, 1, (int[]){x, x}, &y}, "it has 2 inputs, but takes 1"},
  };
  weft_error error;
  for (int i = 0; i < COUNT(cases); i++) {
    cr_expect_eq(weft_graph_add(graph, &cases[i].node, &error), WEFT_INVALID);
    EXPECT_SAYS(error, cases[i].text);
  }
  const weft_node good = turn("turn", &x, &y);
  add(graph, good);
  cr_expect_eq(weft_graph_add(graph, &good, &error), WEFT_INVALID);
  EXPECT_SAYS(error, "operator turn: it writes tensor y, which is written already");
  compile(graph, fused);
  weft_graph_free(graph);
}

Test(graphs, shapes_that_do_not_fit) {
  const struct {
    weft_op op;
    int inputs, outputs;
    const char *text;
  } cases[] = {
      {OP(WEFT_TILE, .repeats = L(2)), 1, 1, "operator n: tile: repeats has 1 numbers for 2 axes"},
      {transpose, 1, 1, "it makes u8 [3, 2], but tensor y is declared u8 [2, 2]"},
      {OP(WEFT_CONCAT, .axis = 2), 2, 1, "axis is 2, but there are 2 axes"},
      {OP(WEFT_CONCAT), 2, 1, "input other is u8 [2, 2], which differs from the first"},
      {OP(WEFT_SPLIT, .axis = 1, .sizes = (int64_t[]){2, 2}), 1, 2, "sizes do not add up"},
  };
  for (int i = 0; i < COUNT(cases); i++) {
    weft_graph *graph = weft_graph_create();
    const int from[] = {input(graph, TENSOR(U8, 2, 3)), named(graph, "other", WEFT_ROLE_INPUT)};
    const int to[] = {named(graph, "y", WEFT_ROLE_OUTPUT), inferred(graph, WEFT_ROLE_TRANSIENT)};
    add(graph, (weft_node){"n", cases[i].op, cases[i].inputs, cases[i].outputs, from, to});
    expect_uncompilable(graph, cases[i].text);
  }
}
