/* What the suites share. A helper that cannot do its job fails the test. */
#ifndef WEFT_TESTS_COMMON_H
#define WEFT_TESTS_COMMON_H

#include "support.h"

#include <criterion/criterion.h>
#include <string.h>
#include <weft/graph.h>

#define STOCK WEFT_SEARCH(&weft_stock)
#define L WEFT_LIST
#define LIST(...) ((weft_list)WEFT_LIST(__VA_ARGS__))
#define BYTES(...) ((const uint8_t[]){__VA_ARGS__})
#define OP(...) ((weft_op){.kind = __VA_ARGS__})
#define TENSOR(type, ...) ((weft_tensor){.dtype = WEFT_##type, .shape = WEFT_LIST(__VA_ARGS__)})
#define VIEW(type, extents, steps) ((weft_tensor){WEFT_##type, extents, steps})

#define EXPECT_BYTES(actual, ...)                                                                  \
  cr_expect_arr_eq(actual, BYTES(__VA_ARGS__), sizeof BYTES(__VA_ARGS__))

#define EXPECT_SAYS(error, text)                                                                   \
  cr_expect(strstr((error).message, text), "\"%s\" lacks \"%s\"", (error).message, text)

/* common.c */

weft_plan *plan_of(weft_op op, weft_tensor src, const weft_search *search);
weft_plan *stock_plan(const problem *p);
problem problem_of(weft_op op, weft_tensor src);
bool same_shape(weft_list a, weft_list b);

int declare(weft_graph *graph, weft_decl decl);
int input(weft_graph *graph, weft_tensor tensor);
int inferred(weft_graph *graph, weft_role role);

/* These add an operator and its output, whose id they return. */
int apply(weft_graph *graph, weft_op op, int from, weft_role role);
int join(weft_graph *graph, int axis, const int *from, int count, weft_role role);

/* A graph of these operators in a row, from one input to one output. */
weft_graph *chain_of(weft_tensor src, const weft_op *ops, int count);

void add(weft_graph *graph, weft_node node);
void compile(weft_graph *graph, weft_graph_options options);

/* Runs a graph of one input and one output. */
void run_graph(const weft_graph *graph, const void *src, void *dst);

/* Expects compiling to fail with this in its message, and frees the graph. */
void expect_uncompilable(weft_graph *graph, const char *text);

/* heap.c: the calls that the runtime and the suites make. Each test has its own process. */

typedef struct heap_use {
  long calls, live;
  long failing_call; /* the call of this number returns NULL */
} heap_use;

extern _Thread_local heap_use heap;

#endif
