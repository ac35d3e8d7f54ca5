/* Quantisation follows its data through a graph. */
#include "common.h"

static const float scales[] = {0.5F, 1, 2};
static const int32_t zero_points[] = {10, 20, 30};
static const weft_quant by_row = {3, 0, scales, zero_points};

static int quantised(weft_graph *graph, weft_tensor tensor, weft_quant quant) {
  return declare(graph, (weft_decl){"x", WEFT_ROLE_INPUT, tensor, quant, NULL});
}

/* Its output is tensor 1. */
static weft_graph *graph_of(weft_op op, weft_tensor tensor, weft_quant quant) {
  weft_graph *graph = weft_graph_create();
  apply(graph, op, quantised(graph, tensor, quant), WEFT_ROLE_OUTPUT);
  return graph;
}

static void expect_channels(const weft_graph *graph, int id, int axis, weft_list channels) {
  const weft_quant *quant = &weft_graph_tensor(graph, id)->quant;
  cr_assert_eq(quant->count, channels.count);
  cr_expect_eq(quant->axis, axis);
  for (int c = 0; c < channels.count; c++) {
    cr_expect_eq(quant->scales[c], scales[channels.at[c]]);
    cr_expect_eq(quant->zero_points[c], zero_points[channels.at[c]]);
  }
}

static void pad_into(weft_op op, weft_tensor tensor, weft_quant quant, uint8_t *out) {
  weft_graph *graph = graph_of(op, tensor, quant);
  compile(graph, (weft_graph_options){0});
  run_graph(graph, BYTES(5, 6, 7), out);
  weft_graph_free(graph);
}

Test(quantisation, a_pad_value_is_a_real_number) {
  const weft_quant quant = {1, 0, scales, (int32_t[]){-128}};
  weft_op op = OP(WEFT_PAD, .before = L(1), .after = L(1));
  uint8_t out[4];
  pad_into(op, TENSOR(S8, 2), quant, out);
  EXPECT_BYTES(out, 0x80, 5, 6, 0x80);
  op.value = 65.5;
  pad_into(op, TENSOR(S8, 2), quant, out);
  EXPECT_BYTES(out, 3, 5, 6, 3);
  op.value = -1;
  expect_uncompilable(graph_of(op, TENSOR(S8, 2), quant), "quantises to -130, which s8 cannot");
  op.stored = BYTES(42);
  pad_into(op, TENSOR(S8, 2), quant, out);
  EXPECT_BYTES(out, 42, 5, 6, 42);
}

Test(quantisation, each_channel_pads_with_its_own_value) {
  uint8_t out[6];
  pad_into(OP(WEFT_PAD, .before = L(0, 1), .after = L(0, 0), .value = 4), TENSOR(U8, 3, 1), by_row,
           out);
  EXPECT_BYTES(out, 18, 5, 24, 6, 32, 7);
  pad_into(OP(WEFT_PAD, .before = L(1, -1), .after = L(1, 0)), TENSOR(U8, 1, 3),
           (weft_quant){3, 1, scales, zero_points}, out);
  EXPECT_BYTES(out, 20, 30, 6, 7, 20, 30);
}

Test(quantisation, the_axis_follows_its_data) {
  static const struct {
    weft_op op;
    int axis;
    weft_list channels;
  } cases[] = {
      {{WEFT_PERMUTE, .perm = L(1, 0)}, 1, L(0, 1, 2)},
      {{WEFT_RESHAPE, .shape = L(1, 3, 2, 2)}, 1, L(0, 1, 2)},
      {{WEFT_EXPAND, .shape = L(5, 3, 4)}, 1, L(0, 1, 2)},
      {{WEFT_TILE, .repeats = L(2, 1)}, 0, L(0, 1, 2, 0, 1, 2)},
      {{WEFT_SLICE, .start = L(2, 0), .stop = L(INT64_MIN, 4), .step = L(-2, 1)}, 0, L(2, 0)},
      {{WEFT_PAD, .before = L(-1, 0), .after = L(2, 0), .border = WEFT_WRAP}, 0, L(1, 2, 1, 2)},
  };
  for (int i = 0; i < COUNT(cases); i++) {
    weft_graph *graph = graph_of(cases[i].op, TENSOR(U8, 3, 4), by_row);
    compile(graph, (weft_graph_options){0});
    expect_channels(graph, 1, cases[i].axis, cases[i].channels);
    weft_graph_free(graph);
  }
}

Test(quantisation, split_and_concat_deal_out_channels) {
  weft_graph *graph = weft_graph_create();
  const int x = quantised(graph, TENSOR(U8, 3, 4), by_row);
  const int parts[] = {inferred(graph, WEFT_ROLE_TRANSIENT), inferred(graph, WEFT_ROLE_TRANSIENT)};
  add(graph,
      (weft_node){NULL, OP(WEFT_SPLIT, .axis = -2, .sizes = (int64_t[]){1, 2}), 1, 2, &x, parts});
  const int y = join(graph, 0, (int[]){parts[1], parts[0]}, 2, WEFT_ROLE_OUTPUT);
  compile(graph, (weft_graph_options){0});
  expect_channels(graph, parts[1], 0, LIST(1, 2));
  expect_channels(graph, y, 0, LIST(1, 2, 0));
  weft_graph_free(graph);
}

Test(quantisation, moves_that_would_lose_it_are_refused) {
  expect_uncompilable(graph_of(OP(WEFT_RESHAPE, .shape = L(12)), TENSOR(U8, 3, 4), by_row),
                      "reshape splits or merges axis 0 of tensor x");
  expect_uncompilable(graph_of(OP(WEFT_SPACE_TO_DEPTH, .block = 2), TENSOR(U8, 1, 3, 2, 2),
                               (weft_quant){3, 1, scales, zero_points}),
                      "space_to_depth splits or merges axis 1");
  expect_uncompilable(
      graph_of(OP(WEFT_PAD, .before = L(1, 0), .after = L(0, 0)), TENSOR(U8, 3, 4), by_row),
      "they would have no scale");
  weft_graph *graph = weft_graph_create();
  const int unlike[] = {quantised(graph, TENSOR(U8, 4), (weft_quant){1, 0, scales, zero_points}),
                        input(graph, TENSOR(U8, 4))};
  join(graph, 0, unlike, 2, WEFT_ROLE_OUTPUT);
  expect_uncompilable(graph, "quantised differently");
}

Test(quantisation, bad_declarations) {
  const struct {
    weft_quant quant;
    const char *text;
  } cases[] = {
      {{3, 1, scales, zero_points}, "tensor x: it has 3 scales, but no axis 1 of that extent"},
      {{1, 0, scales, NULL}, "needs a count, scales and zero points"},
      {{1, 0, (float[]){0}, zero_points}, "scale 0 is not positive"},
      {{1, 0, scales, (int32_t[]){-1}}, "u8 cannot hold zero point -1"},
  };
  weft_graph *graph = weft_graph_create();
  for (int i = 0; i < COUNT(cases); i++) {
    const weft_decl decl = {"x", WEFT_ROLE_INPUT, TENSOR(U8, 3, 4), cases[i].quant, NULL};
    weft_error error = {"it was declared"};
    cr_expect_eq(weft_graph_declare(graph, &decl, &(int){0}, &error), WEFT_INVALID);
    EXPECT_SAYS(error, cases[i].text);
  }
  weft_graph_free(graph);
}
