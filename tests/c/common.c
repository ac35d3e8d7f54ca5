#include "common.h"

weft_plan *plan_of(weft_op op, weft_tensor src, const weft_search *search) {
  weft_plan *plan;
  weft_error error;
  cr_assert_eq(weft_plan_move(&plan, &op, &src, NULL, search, &error), WEFT_OK, "%s",
               error.message);
  return plan;
}

weft_plan *stock_plan(const problem *p) {
  weft_plan *plan;
  weft_error error;
  if (weft_plan_move(&plan, &p->op, &p->src, &p->dst, STOCK, &error))
    cr_assert_fail("%s", error.message);
  return plan;
}

problem problem_of(weft_op op, weft_tensor src) {
  problem p = {.op = op, .src = src};
  weft_error error;
  cr_assert_eq(weft_output(&op, &src, &p.dst, &error), WEFT_OK, "%s", error.message);
  return p;
}

bool same_shape(weft_list a, weft_list b) {
  return a.count == b.count && memcmp(a.at, b.at, (size_t)a.count * sizeof *a.at) == 0;
}

int declare(weft_graph *graph, weft_decl decl) {
  int id;
  weft_error error;
  if (weft_graph_declare(graph, &decl, &id, &error)) cr_assert_fail("%s", error.message);
  return id;
}

int input(weft_graph *graph, weft_tensor tensor) {
  return declare(graph, (weft_decl){.role = WEFT_ROLE_INPUT, .tensor = tensor});
}

int inferred(weft_graph *graph, weft_role role) {
  return declare(graph, (weft_decl){.role = role, .tensor.shape.count = WEFT_INFER});
}

void add(weft_graph *graph, weft_node node) {
  weft_error error;
  if (weft_graph_add(graph, &node, &error)) cr_assert_fail("%s", error.message);
}

int apply(weft_graph *graph, weft_op op, int from, weft_role role) {
  const int to = inferred(graph, role);
  add(graph, (weft_node){NULL, op, 1, 1, &from, &to});
  return to;
}

int join(weft_graph *graph, int axis, const int *from, int count, weft_role role) {
  const int to = inferred(graph, role);
  add(graph, (weft_node){NULL, OP(WEFT_CONCAT, .axis = axis), count, 1, from, &to});
  return to;
}

weft_graph *chain_of(weft_tensor src, const weft_op *ops, int count) {
  weft_graph *graph = weft_graph_create();
  for (int i = 0, id = input(graph, src); i < count; i++)
    id = apply(graph, ops[i], id, i + 1 < count ? WEFT_ROLE_TRANSIENT : WEFT_ROLE_OUTPUT);
  return graph;
}

void compile(weft_graph *graph, weft_graph_options options) {
  weft_error error;
  if (weft_graph_compile(graph, STOCK, &options, &error)) cr_assert_fail("%s", error.message);
}

void run_graph(const weft_graph *graph, const void *src, void *dst) {
  cr_assert_eq(weft_graph_run(graph, &src, &dst, NULL), WEFT_OK);
}

void expect_uncompilable(weft_graph *graph, const char *text) {
  weft_error error = {"it compiled"};
  cr_expect_eq(weft_graph_compile(graph, STOCK, NULL, &error), WEFT_INVALID, "%s", text);
  EXPECT_SAYS(error, text);
  weft_graph_free(graph);
}
