/* Warp as an operator of a graph. */
#include "warping.h"

#define IDS(...) COUNT(((int[]){__VA_ARGS__})), ((int[]){__VA_ARGS__})
#define QUANT(scale, zero) ((weft_quant){1, 0, FLOATS(scale), (int32_t[]){zero}})

static void add_warp(weft_graph *graph, weft_image dst, weft_warp options, weft_warp_args args,
                     int count, const int *from, int to) {
  options.dst = dst;
  add(graph,
      (weft_node){"w", OP(WEFT_WARP, .warp = &options, .warp_args = &args), count, 1, from, &to});
}

static const weft_warp PACKED = {.src.layout = WEFT_NHWC};
static const weft_warp_args DEFAULTS;

static int constant_matrix(weft_graph *graph, const float *matrix) {
  return declare(graph, (weft_decl){.role = WEFT_ROLE_CONSTANT, TENSOR(F32, 3, 3), .data = matrix});
}

static int quantised(weft_graph *graph, weft_role role, weft_tensor tensor, weft_quant quant) {
  return declare(graph, (weft_decl){.role = role, tensor, quant});
}

static void run_two(const weft_graph *graph, const void *a, const void *b, void *dst) {
  cr_assert_eq(weft_graph_run(graph, (const void *[]){a, b}, &dst, NULL), WEFT_OK);
}

Test(warp_graphs, moves_feed_it_and_follow_it) {
  for (int unfused = 0; unfused < 2; unfused++) {
    weft_graph *graph = weft_graph_create();
    const int flat = input(graph, TENSOR(U8, 6)), columns = input(graph, TENSOR(F32, 3, 3));
    const int rows = apply(graph, OP(WEFT_RESHAPE, .shape = L(1, 3, 2, 1)), flat, 0);
    const int image = apply(graph, OP(WEFT_PERMUTE, .perm = L(0, 2, 1, 3)), rows, 0);
    const int matrix = apply(graph, OP(WEFT_PERMUTE, .perm = L(1, 0)), columns, 0);
    const int warped = inferred(graph, WEFT_ROLE_TRANSIENT);
    add_warp(graph, IMAGE(U8, 2, 2, 0), PACKED, DEFAULTS, IDS(image, matrix), warped);
    apply(graph, OP(WEFT_PAD, .before = L(0, 0, 1, 0), .after = L(0, 0, 0, 0), .value = 9), warped,
          WEFT_ROLE_OUTPUT);
    compile(graph, (weft_graph_options){.unfused = unfused});
    cr_expect_eq(weft_graph_plan_count(graph), 4 + unfused);
    uint8_t out[6];
    run_two(graph, BYTES(1, 4, 2, 5, 3, 6), FLOATS(1, 0, 0, 0, 1, 0, 1, 0, 1), out);
    EXPECT_BYTES(out, 9, 2, 3, 9, 5, 6);
    weft_graph_free(graph);
  }
}

Test(warp_graphs, its_inputs_outlive_fusion_and_its_outputs_join_in_place) {
  weft_graph *graph = weft_graph_create();
  const weft_op swap = OP(WEFT_PERMUTE, .perm = L(1, 0));
  const int image = input(graph, TENSOR(U8, 1, 1, 3, 1));
  const int matrix = apply(graph, swap, input(graph, TENSOR(F32, 3, 3)), 0);
  const int crops[] = {inferred(graph, 0), inferred(graph, 0)};
  add_warp(graph, IMAGE(U8, 1, 2, 0), PACKED, DEFAULTS, IDS(image, matrix), crops[0]);
  add_warp(graph, IMAGE(U8, 1, 2, 0), PACKED, DEFAULTS, IDS(image, apply(graph, swap, matrix, 0)),
           crops[1]);
  join(graph, 0, crops, 2, WEFT_ROLE_OUTPUT);
  compile(graph, (weft_graph_options){0});
  cr_expect_eq(weft_graph_plan_count(graph), 4);
  uint8_t out[4];
  run_two(graph, BYTES(10, 20, 30), FLOATS(1, 0, 0, 0, 1, 0, 1, 0, 1), out);
  EXPECT_BYTES(out, 20, 30, 10, 15);
  weft_graph_free(graph);
}

Test(warp_graphs, a_bad_index_stops_every_operator) {
  weft_graph *graph = weft_graph_create();
  const int images = input(graph, TENSOR(U8, 2, 1, 1, 1));
  const int matrices = input(graph, TENSOR(F32, 3, 3, 3)), index = input(graph, TENSOR(S32, 3));
  apply(graph, OP(WEFT_RESHAPE, .shape = L(2)), images, WEFT_ROLE_OUTPUT);
  add_warp(graph, IMAGE(U8, 1, 1, 0), PACKED, DEFAULTS, IDS(images, matrices, index),
           inferred(graph, WEFT_ROLE_OUTPUT));
  compile(graph, (weft_graph_options){0});
  const float still[3][9] = {{[8] = 1}, {[8] = 1}, {[8] = 1}};
  int32_t picks[] = {1, 0, 2};
  uint8_t out[5] = {0};
  const void *const inputs[] = {BYTES(5, 6), still, picks};
  cr_expect_eq(weft_graph_run(graph, inputs, (void *[]){out, out + 2}, NULL), WEFT_INVALID);
  EXPECT_BYTES(out, 0, 0, 0, 0, 0);
  picks[2] = 1;
  cr_expect_eq(weft_graph_run(graph, inputs, (void *[]){out, out + 2}, NULL), WEFT_OK);
  EXPECT_BYTES(out, 5, 6, 6, 5, 6);
  weft_graph_free(graph);
}

Test(warp_graphs, nv12_planes_may_be_strided) {
  const float *const identity = IDENTITY;
  weft_graph *graph = weft_graph_create();
  const int luma = input(graph, VIEW(U8, L(1, 2, 1, 1), L(0, 4, 1, 1)));
  const int chroma = input(graph, VIEW(U8, L(1, 1, 1, 2), L(0, 0, 0, 3)));
  add_warp(graph, PLANES(U8, 2, 1, 0),
           (weft_warp){.src.layout = WEFT_NHWC, .format = WEFT_NV12, .full_range = true}, DEFAULTS,
           IDS(luma, constant_matrix(graph, identity), chroma), inferred(graph, WEFT_ROLE_OUTPUT));
  compile(graph, (weft_graph_options){0});
  uint8_t out[6];
  run_two(graph, BYTES(100, 0, 0, 0, 200), BYTES(128, 0, 0, 178), out);
  EXPECT_BYTES(out, 170, 255, 64, 164, 100, 200);
  weft_graph_free(graph);
}

Test(warp_graphs, it_reads_real_values) {
  const float *const identity = IDENTITY;
  weft_graph *graph = weft_graph_create();
  const int x = quantised(graph, WEFT_ROLE_INPUT, TENSOR(S8, 1, 1, 1, 2),
                          (weft_quant){2, 3, FLOATS(0.5F, 2), (int32_t[]){-128, 3}});
  add_warp(graph, IMAGE(F32, 1, 2, 2), PACKED,
           (weft_warp_args){.channels = (int32_t[]){1, 0},
                            .scale = NUMBERS(10, 1),
                            .bias = NUMBERS(1),
                            .value = NUMBERS(0, 4)},
           IDS(x, constant_matrix(graph, identity)), inferred(graph, WEFT_ROLE_OUTPUT));
  compile(graph, (weft_graph_options){0});
  float out[4];
  run_graph(graph, (int8_t[]){-100, 8}, out);
  EXPECT_FLOATS(out, 101, 15, 41, 1);
  weft_graph_free(graph);
}

Test(warp_graphs, it_writes_real_values_and_moves_carry_them_on) {
  const float *const identity = IDENTITY;
  for (int both = 0; both < 2; both++) {
    weft_graph *graph = weft_graph_create();
    const int x = quantised(graph, WEFT_ROLE_INPUT, TENSOR(U8, 1, 1, 2, 1),
                            both ? QUANT(0.5F, 4) : (weft_quant){0});
    const int y = quantised(graph, WEFT_ROLE_TRANSIENT, (weft_tensor){.shape.count = WEFT_INFER},
                            QUANT(2, 10));
    add_warp(graph, IMAGE(S8, 1, 3, 0), PACKED, DEFAULTS, IDS(x, constant_matrix(graph, identity)),
             y);
    apply(graph, OP(WEFT_PAD, .before = L(0, 0, 1, 0), .after = L(0, 0, 0, 0)), y,
          WEFT_ROLE_OUTPUT);
    compile(graph, (weft_graph_options){0});
    uint8_t out[4];
    run_graph(graph, BYTES(20, 252), out);
    EXPECT_BYTES(out, 10, both ? 14 : 20, both ? 72 : 127, 10);
    weft_graph_free(graph);
  }
}

typedef struct bad_graph {
  const char *text;
  weft_tensor image, matrices, third;
  weft_border border;
  weft_format format;
  weft_quant in, out;
  weft_warp_args args;
} bad_graph;

Test(warp_graphs, refusals) {
  const weft_tensor pair = TENSOR(U8, 2, 2, 2, 1), two = TENSOR(F32, 2, 3, 3);
  const bad_graph cases[] = {
      {"operator w: warp: tensor 0 has 3 axes", .image = TENSOR(U8, 2, 2, 1), two},
      {"the source image is empty", .image = TENSOR(U8, 0, 2, 2, 1), two},
      {"the source must be f32", .image = TENSOR(S16, 2, 2, 2, 1), two},
      {"is its matrices, so must be f32", .image = pair, TENSOR(F64, 2, 3, 3)},
      {"3 matrices for 2 images need an index", .image = pair, TENSOR(F32, 3, 3, 3)},
      {"must be dense", .image = pair, VIEW(F32, L(2, 3, 3), L(0, 4, 12))},
      {"is its index, so must be s32", .image = pair, two, TENSOR(S64, 2)},
      {"the chroma and perhaps", .image = pair, two, .format = WEFT_NV12},
      {"is its chroma", .image = pair, two, pair, .format = WEFT_NV12},
      {"must write an output", .image = pair, two, .border = WEFT_TRANSPARENT},
      {"only channels can have scales", .image = pair, two,
       .in = {2, 1, FLOATS(1, 2), (int32_t[]){0, 0}}},
      {"u8 cannot hold value -2", .image = pair, two, .in = QUANT(0.5F, 0),
       .args.value = NUMBERS(-1)},
      {"u8 cannot hold zero point -1", .image = pair, two, .out = QUANT(1, -1)},
      {"bias has 2 numbers", .image = pair, two, .out = QUANT(1, 0), .args.bias = NUMBERS(1, 2)},
  };
  for (const bad_graph *c = cases; c < cases + COUNT(cases); c++) {
    weft_graph *graph = weft_graph_create();
    const int x = quantised(graph, WEFT_ROLE_INPUT, c->image, c->in), m = input(graph, c->matrices);
    const int y =
        quantised(graph, WEFT_ROLE_TRANSIENT, (weft_tensor){.shape.count = WEFT_INFER}, c->out);
    add_warp(graph, IMAGE(U8, 2, 2, 0),
             (weft_warp){.src.layout = WEFT_NHWC, .border = c->border, .format = c->format},
             c->args, c->third.shape.count ? 3 : 2, (int[]){x, m, input(graph, c->third)}, y);
    apply(graph, OP(WEFT_RESHAPE, .shape = L(-1)), y, WEFT_ROLE_OUTPUT);
    expect_uncompilable(graph, c->text);
  }
  cr_expect_eq(heap.live, 0);
}
