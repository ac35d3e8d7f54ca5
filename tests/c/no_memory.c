/* Every allocation fails in turn. The call says so, leaks nothing, and works when repeated. */
#include "warping.h"

/* Calls `attempt` with its first allocation failing, then its second, until none does. */
static void fail_each(weft_status (*attempt)(uint64_t seed), uint64_t seed) {
  for (long call = 1;; call++) {
    heap = (heap_use){.failing_call = call};
    const weft_status status = attempt(seed);
    const heap_use used = heap;
    heap.failing_call = 0;
    if (used.live || status != (call <= used.calls ? WEFT_NO_MEMORY : WEFT_OK)) {
      cr_assert_fail("seed %d, allocation %ld: %s, and %ld blocks leak", (int)seed, call,
                     weft_status_text(status), used.live);
    }
    if (status == WEFT_OK) return;
  }
}

static weft_status plan_a_move(uint64_t seed) {
  const problem p = random_problem(&(rng){seed}, 300000);
  weft_plan *plan;
  const weft_status status = weft_plan_move(&plan, &p.op, &p.src, &p.dst, STOCK, NULL);
  weft_plan_free(plan);
  return status;
}

static weft_status plan_a_warp(uint64_t seed) {
  const weft_warp warp = random_warp(&(rng){seed});
  weft_plan *plan;
  const weft_status status = weft_plan_warp(&plan, &warp, STOCK, NULL);
  weft_plan_free(plan);
  return status;
}

Test(no_memory, plans) {
  for (uint64_t seed = 0; seed < 300; seed++) {
    fail_each(plan_a_move, seed);
    fail_each(plan_a_warp, seed);
  }
}

/* Makes a call, and repeats it if memory ran out. `*first` keeps that failure. */
#define PERSIST(first, call)                                                                       \
  if ((call) != WEFT_OK) {                                                                         \
    *(first) = strstr(error.message, "out of memory") ? WEFT_NO_MEMORY : WEFT_INVALID;             \
    if ((call) != WEFT_OK) *(first) = WEFT_INVALID;                                                \
  }

/* Swaps the channels of a quantised pixel, pads it, and shifts the row by a warp. */
static weft_status build_and_run_a_graph(uint64_t unfused) {
  const weft_decl transient = {.tensor.shape.count = WEFT_INFER};
  const weft_decl decls[] = {
      {"x", WEFT_ROLE_INPUT, TENSOR(U8, 1, 1, 1, 2), {2, 3, FLOATS(1, 2), (int32_t[]){3, 4}}, NULL},
      {"m", WEFT_ROLE_CONSTANT, TENSOR(F32, 3, 3), .data = SHIFT(-1, 0)},
      transient,
      transient,
      transient,
      transient,
      {"y", WEFT_ROLE_OUTPUT, .tensor.shape.count = WEFT_INFER}};
  const weft_warp warp = {.src.layout = WEFT_NHWC, .dst = IMAGE(U8, 1, 3, 2)};
  const weft_warp_args args = {.bias = NUMBERS(1), .value = NUMBERS(2)};
  const weft_node nodes[] = {
      {NULL, OP(WEFT_SPLIT, .axis = 3, .sizes = (int64_t[]){1, 1}), 1, 2, (int[]){0},
       (int[]){2, 3}},
      {NULL, OP(WEFT_CONCAT, .axis = 3), 2, 1, (int[]){3, 2}, (int[]){4}},
      {NULL, OP(WEFT_PAD, .before = L(0, 0, 0, 0), .after = L(0, 0, 1, 0)), 1, 1, (int[]){4},
       (int[]){5}},
      {NULL, OP(WEFT_WARP, .warp = &warp, .warp_args = &args), 2, 1, (int[]){5, 1}, (int[]){6}}};
  weft_graph *graph = weft_graph_create();
  if (!graph) return WEFT_NO_MEMORY;
  weft_status status = WEFT_OK;
  weft_error error;
  for (int i = 0; i < COUNT(decls); i++)
    PERSIST(&status, weft_graph_declare(graph, &decls[i], &(int){0}, &error))
  for (int i = 0; i < COUNT(nodes); i++) PERSIST(&status, weft_graph_add(graph, &nodes[i], &error))
  PERSIST(&status,
          weft_graph_compile(graph, STOCK, &(weft_graph_options){.unfused = unfused}, &error))
  uint8_t out[6] = {0};
  weft_graph_run(graph, (const void *[]){BYTES(10, 20)}, (void *[]){out}, NULL);
  weft_graph_free(graph);
  return memcmp(out, BYTES(3, 3, 33, 8, 1, 1), sizeof out) == 0 ? status : WEFT_INVALID;
}

Test(no_memory, graphs) {
  for (uint64_t unfused = 0; unfused < 2; unfused++) fail_each(build_and_run_a_graph, unfused);
}
