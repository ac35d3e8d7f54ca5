/* Threads plan, record and run at once, and each must get the bytes that one thread gets alone. It
 * needs no test framework, so that the preset `tsan` has little to build. */
#include "support.h"

#include <pthread.h>
#include <string.h>
#include <weft/graph.h>

enum { THREADS = 3, HEIGHT = 400, WIDTH = 640, BYTES = HEIGHT * WIDTH * 3 };

static const float tilt[9] = {0.9F, 0.1F, -9, -0.05F, 1.1F, 4, 1e-4F, 0, 1};

/* What all threads share. The graph warps a frame to f32, and pads that. */
static struct {
  weft_graph *graph;
  uint8_t frame[BYTES];
  float alone[2 * BYTES], by_parts[2 * BYTES];
  pthread_barrier_t barrier;
} shared;

static weft_graph *make_graph(void) {
  const weft_decl decls[] = {
      {"x", WEFT_ROLE_INPUT, .tensor = {WEFT_U8, .shape = WEFT_LIST(1, HEIGHT, WIDTH, 3)}},
      {"m", WEFT_ROLE_CONSTANT, {WEFT_F32, .shape = WEFT_LIST(3, 3)}, .data = tilt},
      {"warped", WEFT_ROLE_TRANSIENT, .tensor.shape.count = WEFT_INFER},
      {"y", WEFT_ROLE_OUTPUT, .tensor.shape.count = WEFT_INFER}};
  const weft_warp warp = {.src.layout = WEFT_NHWC, .dst = {WEFT_F32, WEFT_NCHW, HEIGHT, WIDTH, 3}};
  const weft_op pad = {WEFT_PAD, .before = WEFT_LIST(0, 0, HEIGHT, 0),
                       .after = WEFT_LIST(0, 0, 0, 0), .border = WEFT_SYMMETRIC};
  const weft_node nodes[] = {{NULL, {WEFT_WARP, .warp = &warp}, 2, 1, (int[]){0, 1}, (int[]){2}},
                             {NULL, pad, 1, 1, (int[]){2}, (int[]){3}}};
  weft_graph *graph = weft_graph_create();
  for (int i = 0; i < COUNT(decls); i++)
    REQUIRE(!weft_graph_declare(graph, &decls[i], &(int){0}, NULL));
  for (int i = 0; i < COUNT(nodes); i++) REQUIRE(!weft_graph_add(graph, &nodes[i], NULL));
  REQUIRE(!weft_graph_compile(graph, WEFT_SEARCH(&weft_stock), NULL, NULL));
  return graph;
}

static bool is_right(const void *output) {
  return memcmp(output, (const void *)shared.alone, sizeof shared.alone) == 0;
}

static void plan_and_run_alone(rng *r) {
  for (int i = 0; i < 20; i++) {
    const problem move = random_problem(r, 3000);
    const weft_warp warp = random_warp(r);
    REQUIRE(move_is_right(r, &move, WEFT_SEARCH(&weft_stock), &(weft_choice){0}));
    REQUIRE(warp_is_right(r, &warp, WEFT_SEARCH(&weft_stock), &(weft_choice){0}));
  }
}

static void run_with_helpers(const weft_graph *graph) {
  buffer arena = fenced(weft_graph_arena_size(graph)), out = fenced(sizeof shared.alone);
  REQUIRE(!weft_graph_run_threads(graph, (const void *[]){shared.frame}, (void *[]){out.data},
                                  arena.data, 2));
  REQUIRE(is_right(out.data));
  release(&arena);
  release(&out);
}

static void run_a_part(int part) {
  for (int index = 0; index < weft_graph_plan_count(shared.graph); index++) {
    pthread_barrier_wait(&shared.barrier);
    REQUIRE(!weft_graph_run_part(shared.graph, (const void *[]){shared.frame},
                                 (void *[]){shared.by_parts}, NULL, index, part, THREADS));
  }
}

static void *work(void *part) {
  plan_and_run_alone(&(rng){(uint64_t) * (int *)part});
  weft_graph *own = make_graph();
  run_with_helpers(own);
  run_with_helpers(shared.graph);
  weft_graph_free(own);
  run_a_part(*(int *)part);
  return NULL;
}

int main(void) {
  FILE *recording = tmpfile(); /* it has no name, so a failure leaves nothing behind */
  REQUIRE(recording);
  char path[32];
  snprintf(path, sizeof path, "/dev/fd/%d", fileno(recording));
  REQUIRE(setenv("WEFT_RECORD", path, 1) == 0);
  shared.graph = make_graph();
  fill_random(&(rng){1}, shared.frame, BYTES);
  REQUIRE(!weft_graph_run(shared.graph, (const void *[]){shared.frame}, (void *[]){shared.alone},
                          NULL));
  pthread_barrier_init(&shared.barrier, NULL, THREADS);
  pthread_t threads[THREADS];
  int parts[THREADS];
  for (int i = 0; i < THREADS; i++) {
    parts[i] = i;
    REQUIRE(pthread_create(&threads[i], NULL, work, &parts[i]) == 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  REQUIRE(is_right(shared.by_parts));
  weft_graph_free(shared.graph);
  REQUIRE(fgetc(recording) != EOF);
  return fclose(recording);
}
