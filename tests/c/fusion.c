/* The chains that real models hold, and the kernels that they become. */
#include "common.h"

/* Expects a graph to become `kernels` kernels that do what these operators do, and frees it. */
static void expect_kernels(weft_graph *graph, int kernels, weft_tensor tensor, const weft_op *ops,
                           int count) {
  rng r = {1};
  buffer src = guarded(&r, &tensor), expected = twin(&src);
  for (int i = 0; i < count; i++) {
    const problem p = problem_of(ops[i], tensor);
    buffer next = guarded(&r, &p.dst);
    naive_move(&p, expected.data, next.data);
    release(&expected);
    expected = next;
    tensor = p.dst;
  }
  compile(graph, (weft_graph_options){0});
  cr_expect_eq(weft_graph_plan_count(graph), kernels, "%d kernels", weft_graph_plan_count(graph));
  cr_expect(kernels > 1 || weft_graph_arena_size(graph) == 0);
  buffer dst = guarded(&r, &tensor);
  run_graph(graph, src.data, dst.data);
  cr_expect_eq(memcmp(dst.data, expected.data, bytes_of(&tensor)), 0);
  release(&src);
  release(&dst);
  release(&expected);
  weft_graph_free(graph);
}

static void expect_chain(int kernels, weft_tensor tensor, const weft_op *ops, int count) {
  expect_kernels(chain_of(tensor, ops, count), kernels, tensor, ops, count);
}

static weft_op every_other(int axis, int first) {
  weft_op op =
      OP(WEFT_SLICE, .start = L(0, 0, 0, 0), .stop = L(999, 999, 999, 999), .step = L(1, 1, 1, 1));
  op.start.at[axis] = first;
  op.step.at[axis] = 2;
  return op;
}

Test(fusion, focus) {
  const weft_tensor image = TENSOR(F32, 1, 3, 52, 52);
  weft_graph *graph = weft_graph_create();
  const int x = input(graph, image);
  int corners[4];
  for (int i = 0; i < 4; i++) {
    const int rows = apply(graph, every_other(2, i % 2), x, WEFT_ROLE_TRANSIENT);
    corners[i] = apply(graph, every_other(3, i / 2), rows, WEFT_ROLE_TRANSIENT);
  }
  join(graph, 1, corners, 4, WEFT_ROLE_OUTPUT);
  const weft_op same[] = {OP(WEFT_RESHAPE, .shape = L(1, 3, 26, 2, 26, 2)),
                          OP(WEFT_PERMUTE, .perm = L(0, 5, 3, 1, 2, 4))};
  expect_kernels(graph, 1, image, same, COUNT(same));
}

Test(fusion, reshape_transpose_reshape) {
  const weft_op ops[] = {OP(WEFT_RESHAPE, .shape = L(1, 4, 28, 14, 14)),
                         OP(WEFT_PERMUTE, .perm = L(0, 2, 1, 3, 4)),
                         OP(WEFT_RESHAPE, .shape = L(1, 112, 14, 14))};
  expect_chain(1, TENSOR(F32, 1, 112, 14, 14), ops, COUNT(ops));
}

Test(fusion, pad_then_transpose_in_every_mode) {
  for (weft_border border = WEFT_CONSTANT; border <= WEFT_WRAP; border++) {
    const weft_op ops[] = {
        OP(WEFT_PAD, .before = L(0, 0, 1, 2), .after = L(0, 0, 3, 1), .border = border, .value = 7),
        OP(WEFT_PERMUTE, .perm = L(0, 2, 3, 1))};
    expect_chain(1, TENSOR(F32, 2, 24, 28, 28), ops, COUNT(ops));
  }
}

Test(fusion, transpose_then_pad) {
  const weft_op ops[] = {OP(WEFT_PERMUTE, .perm = L(0, 3, 1, 2)),
                         OP(WEFT_PAD, .before = L(0, 0, 1, 1), .after = L(0, 0, 1, 1))};
  expect_chain(1, TENSOR(U8, 1, 30, 40, 3), ops, COUNT(ops));
}

Test(fusion, depth_to_space_then_to_nhwc) {
  for (weft_block_mode mode = WEFT_DCR; mode <= WEFT_CRD; mode++) {
    const weft_op ops[] = {OP(WEFT_DEPTH_TO_SPACE, .block = 3, .mode = mode),
                           OP(WEFT_PERMUTE, .perm = L(0, 2, 3, 1))};
    expect_chain(1, TENSOR(F16, 1, 27, 20, 30), ops, COUNT(ops));
  }
}

Test(fusion, split_then_concat) {
  weft_graph *graph = weft_graph_create();
  const int x = input(graph, TENSOR(U8, 4, 50));
  const int halves[] = {inferred(graph, WEFT_ROLE_TRANSIENT), inferred(graph, WEFT_ROLE_TRANSIENT)};
  add(graph, (weft_node){NULL, OP(WEFT_SPLIT, .axis = 1), 1, 2, &x, halves});
  join(graph, 1, halves, 2, WEFT_ROLE_OUTPUT);
  expect_kernels(graph, 1, TENSOR(U8, 4, 50), NULL, 0);
}

Test(fusion, two_values_of_border_stay_apart) {
  const weft_op ops[] = {OP(WEFT_PAD, .before = L(1), .after = L(1), .value = 1),
                         OP(WEFT_PAD, .before = L(1), .after = L(1), .value = 2)};
  expect_chain(2, TENSOR(U8, 5), ops, COUNT(ops));
}

Test(fusion, what_nothing_reads_is_dropped) {
  const weft_op turn = OP(WEFT_PERMUTE, .perm = L(1, 0));
  weft_graph *graph = weft_graph_create();
  const int x = input(graph, TENSOR(U8, 4, 5));
  apply(graph, turn, apply(graph, turn, x, WEFT_ROLE_TRANSIENT), WEFT_ROLE_TRANSIENT);
  apply(graph, turn, x, WEFT_ROLE_OUTPUT);
  expect_kernels(graph, 1, TENSOR(U8, 4, 5), &turn, 1);
}

Test(fusion, a_reshape_with_two_readers_is_free) {
  weft_graph *graph = weft_graph_create();
  const int x = input(graph, TENSOR(U8, 20));
  const int matrix = apply(graph, OP(WEFT_RESHAPE, .shape = L(4, 5)), x, WEFT_ROLE_TRANSIENT);
  apply(graph, OP(WEFT_PERMUTE, .perm = L(1, 0)), matrix, WEFT_ROLE_OUTPUT);
  apply(graph, OP(WEFT_TILE, .repeats = L(1, 2)), matrix, WEFT_ROLE_OUTPUT);
  compile(graph, (weft_graph_options){0});
  cr_expect_eq(weft_graph_plan_count(graph), 2);
  cr_expect_eq(weft_graph_arena_size(graph), 0);
  weft_graph_free(graph);
}
