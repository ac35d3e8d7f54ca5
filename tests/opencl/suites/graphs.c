/* Graphs on a device, and the transfers that they make. */
#include "suites.h"

static weft_cl *cl;

static void open_device(void) {
  cl = open_with((weft_cl_options){0});
}

TestSuite(graphs, .init = open_device);

#define EXPECT_TRANSFERS(up, down)                                                                 \
  do {                                                                                             \
    cr_expect_eq(weft_cl_count(cl).uploads, up);                                                   \
    cr_expect_eq(weft_cl_count(cl).downloads, down);                                               \
  } while (0)

static weft_cl_graph *on_device(weft_graph *graph, bool unfused) {
  weft_cl_graph *compiled;
  MUST(weft_cl_graph_compile, &compiled, cl, graph, &(weft_graph_options){.unfused = unfused});
  return compiled;
}

static weft_cl_tensor *tensor_of(size_t size, void *host) {
  weft_cl_tensor *tensor;
  MUST(weft_cl_tensor_create, &tensor, cl, size, host);
  return tensor;
}

static uint8_t *on_host(weft_cl_tensor *tensor, weft_cl_access access) {
  void *data;
  MUST(weft_cl_on_host, tensor, access, &data);
  return data;
}

static weft_graph *one_operator(weft_op op, weft_tensor src) {
  return chain_of(src, &op, 1);
}

static weft_graph *four_operators(void) {
  const weft_op ops[] = {
      {WEFT_PAD, .before = L(0, 0, 1, 1), .after = L(0, 0, 1, 1), .border = WEFT_EDGE},
      {WEFT_SPACE_TO_DEPTH, .block = 2},
      {WEFT_TILE, .repeats = L(1, 1, 1, 2)},
      {WEFT_PERMUTE, .perm = L(0, 2, 3, 1)}};
  return chain_of(TENSOR(U8, 1, 3, 6, 8), ops, COUNT(ops));
}

Test(graphs, copy_only_what_the_other_side_needs) {
  uint8_t src[3 * 6 * 8], expected[3 * 8 * 10 * 2];
  weft_graph *reference = four_operators();
  compile(reference, (weft_graph_options){0});
  fill_random(&(rng){1}, src, sizeof src);
  run_graph(reference, src, expected);

  weft_cl_graph *graph = on_device(four_operators(), true);
  cr_expect(weft_cl_graph_plan(graph, 3) && !weft_cl_graph_plan(graph, 4));
  weft_cl_tensor *x = tensor_of(sizeof src, src), *y = tensor_of(sizeof expected, NULL);
  MUST(weft_cl_graph_run, graph, &x, &y);
  EXPECT_TRANSFERS(1, 0);
  for (int twice = 0; twice < 2; twice++)
    cr_expect_arr_eq(on_host(y, WEFT_CL_READ), expected, sizeof expected);
  EXPECT_TRANSFERS(1, 1);

  MUST(weft_cl_graph_run, graph, &x, &y);
  EXPECT_TRANSFERS(1, 1);

  fill_random(&(rng){2}, on_host(x, WEFT_CL_WRITE), sizeof src);
  run_graph(reference, src, expected);
  MUST(weft_cl_graph_run, graph, &x, &y);
  cr_expect_arr_eq(on_host(y, WEFT_CL_READ), expected, sizeof expected);
  EXPECT_TRANSFERS(2, 2);
}

Test(graphs, take_a_host_step_between_two_parts) {
  weft_cl_graph *first =
      on_device(one_operator(OP(WEFT_PERMUTE, .perm = L(1, 0)), TENSOR(U8, 2, 3)), false);
  weft_cl_graph *second =
      on_device(one_operator(OP(WEFT_TILE, .repeats = L(2)), TENSOR(U8, 6)), false);
  weft_cl_tensor *x = tensor_of(6, (uint8_t[]){1, 2, 3, 4, 5, 6}), *t = tensor_of(6, NULL),
                 *y = tensor_of(12, NULL);
  MUST(weft_cl_graph_run, first, &x, &t);
  MUST(weft_cl_graph_run, second, &t, &y);
  EXPECT_TRANSFERS(1, 0);
  on_host(t, WEFT_CL_UPDATE)[1] *= 10;
  MUST(weft_cl_graph_run, second, &t, &y);
  EXPECT_BYTES(on_host(y, WEFT_CL_READ), 1, 40, 2, 5, 3, 6, 1, 40, 2, 5, 3, 6);
  EXPECT_TRANSFERS(2, 2);
}

Test(graphs, read_constants_and_keep_the_gaps_of_an_output) {
  static const uint8_t column[] = {7, 8};
  weft_graph *graph = weft_graph_create();
  const int parts[] = {
      input(graph, VIEW(U8, L(2, 1), L(-2, 1))),
      declare(graph, (weft_decl){"c", WEFT_ROLE_CONSTANT, TENSOR(U8, 2, 1), .data = column})};
  const int joined =
      declare(graph, (weft_decl){"y", WEFT_ROLE_OUTPUT, .tensor = VIEW(U8, L(2, 2), L(3, 1))});
  add(graph, (weft_node){"join", OP(WEFT_CONCAT, .axis = 1), 2, 1, parts, &joined});
  weft_cl_tensor *x = tensor_of(3, (uint8_t[]){1, 2, 3}),
                 *y = tensor_of(5, (uint8_t[]){9, 9, 9, 9, 9});
  MUST(weft_cl_graph_run, on_device(graph, false), &x, &y);
  EXPECT_BYTES(on_host(y, WEFT_CL_READ), 3, 7, 9, 1, 8);
}

Test(graphs, warp_by_matrices_that_never_leave_the_device) {
  weft_graph *graph = weft_graph_create();
  const int images = input(graph, TENSOR(U8, 2, 1, 3, 1)), turned = input(graph, TENSOR(F32, 3, 3));
  const int from[] = {images,
                      apply(graph, OP(WEFT_PERMUTE, .perm = L(1, 0)), turned, WEFT_ROLE_TRANSIENT),
                      input(graph, TENSOR(S32, 1))};
  const int to = inferred(graph, WEFT_ROLE_OUTPUT);
  const weft_warp warp = {
      .src.layout = WEFT_NHWC, .dst = {WEFT_U8, WEFT_NHWC, 1, 3, 1}, .border = WEFT_TRANSPARENT};
  add(graph, (weft_node){"shift", OP(WEFT_WARP, .warp = &warp), 3, 1, from, &to});
  weft_cl_graph *compiled = on_device(graph, false);
  weft_cl_tensor *inputs[] = {tensor_of(6, (uint8_t[]){1, 2, 3, 10, 20, 30}),
                              tensor_of(36, (float[]){1, 0, 0, 0, 1, 0, 0.5F, 0, 1}),
                              tensor_of(4, &(int32_t){1})};
  weft_cl_tensor *y = tensor_of(3, (uint8_t[]){9, 9, 9});
  MUST(weft_cl_graph_run, compiled, inputs, &y);
  EXPECT_BYTES(on_host(y, WEFT_CL_READ), 15, 25, 9);
  cr_expect_eq(weft_cl_count(cl).downloads, 1);
  on_host(inputs[2], WEFT_CL_UPDATE)[0] = 2;
  EXPECT_FAILS(WEFT_INVALID, "index[0] is 2", weft_cl_graph_run, compiled, inputs, &y);
}

Test(graphs, refuse_bad_tensors) {
  weft_cl_graph *graph =
      on_device(one_operator(OP(WEFT_PERMUTE, .perm = L(1, 0)), TENSOR(U8, 2, 3)), false);
  weft_cl_tensor *x = tensor_of(6, NULL), *small = tensor_of(5, NULL);
  EXPECT_FAILS(WEFT_INVALID, "output 0 is too small", weft_cl_graph_run, graph, &x, &small);
  EXPECT_FAILS(WEFT_INVALID, "input 0 is NULL", weft_cl_graph_run, graph, NULL, &x);
  EXPECT_FAILS(WEFT_OVERLAP, "output 0", weft_cl_graph_run, graph, &x, &x);
  EXPECT_TRANSFERS(0, 0);
}
