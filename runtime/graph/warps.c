/* Warp as an operator of a graph. Quantisation on either side folds into its scale and bias. */
#include "graph.h"

#include <math.h>

static weft_numbers copy_numbers(weft_numbers numbers, float **free_space) {
  const weft_numbers copy = {numbers.count, *free_space};
  if (numbers.count) memcpy(*free_space, numbers.at, (size_t)numbers.count * sizeof(float));
  *free_space += numbers.count;
  return copy;
}

weft_status weft_copy_warp(weft_warp_node **out, const weft_op *op, weft_error *error) {
  if (!op->warp) return WEFT_REFUSE(error, "warp is NULL");
  const weft_warp_args given = op->warp_args ? *op->warp_args : (weft_warp_args){0};
  const weft_numbers lists[] = {
      given.scale,
      given.bias,
      given.value,
      {given.channels ? op->warp->dst.channels : 0, (const float *)(const void *)given.channels}};
  size_t total = 0;
  for (int i = 0; i < WEFT_COUNT(lists); i++) {
    if (lists[i].count < 0 || lists[i].count > WEFT_MAX_SIDE || (lists[i].count && !lists[i].at)) {
      return WEFT_REFUSE(error, "warp: scale, bias, value or channels has a bad count");
    }
    total += (size_t)lists[i].count;
  }
  weft_warp_node *node = *out = calloc(1, sizeof *node + total * sizeof(float));
  if (!node) return WEFT_OUT_OF_MEMORY(error);
  float *space = node->numbers;
  node->warp = *op->warp;
  node->given.window = given.window;
  node->given.scale = copy_numbers(lists[0], &space);
  node->given.bias = copy_numbers(lists[1], &space);
  node->given.value = copy_numbers(lists[2], &space);
  if (given.channels)
    node->given.channels = (const int32_t *)(const void *)copy_numbers(lists[3], &space).at;
  return WEFT_OK;
}

void weft_free_warp(weft_warp_node *node) {
  if (node) free(node->derived);
  free(node);
}

static weft_status need(const weft_decl *decl, weft_dtype dtype, const weft_list *shape,
                        const char *role, weft_error *error) {
  if (decl->tensor.dtype == dtype && weft_same_list(&decl->tensor.shape, shape)) return WEFT_OK;
  return WEFT_REFUSE(error, "warp: tensor %s is its %s, so must be %s %s", decl->name, role,
                     weft_dtype_names[dtype], weft_list_text(shape).text);
}

static weft_pitch pitch_of(const weft_tensor *tensor, int64_t *strides) {
  memcpy(strides, tensor->strides.at, 4 * sizeof *strides);
  return (weft_pitch){0, tensor->strides.count ? strides : NULL};
}

/* Fills in the source and the batch from the node's inputs. */
static weft_status take_inputs(const weft_graph *graph, const weft_node *node, weft_warp_node *w,
                               weft_error *error) {
  weft_image *src = &w->warp.src;
  const bool yuv = w->warp.format != WEFT_PLAIN;
  if (node->input_count != 2 + yuv && node->input_count != 3 + yuv) {
    return WEFT_REFUSE(error,
                       "warp: its inputs are the image, the matrices, %sand perhaps an index",
                       yuv ? "the chroma " : "");
  }
  const weft_decl *image = &graph->values[node->inputs[0]].decl,
                  *matrices = &graph->values[node->inputs[1]].decl;
  const int64_t *shape = image->tensor.shape.at;
  if (image->tensor.shape.count != 4)
    return WEFT_REFUSE(error, "warp: tensor %s has %d axes, not 4", image->name,
                       image->tensor.shape.count);
  const bool planar = src->layout == WEFT_NCHW;
  *src = (weft_image){image->tensor.dtype, src->layout, shape[1 + planar], shape[2 + planar],
                      shape[planar ? 1 : 3]};
  if (!w->given.channels) w->warp.dst.channels = weft_sample_channels(&w->warp);
  WEFT_TRY(weft_check_warp(&w->warp, error));
  if (shape[0] == 0) return WEFT_REFUSE(error, "warp: the source image is empty");

  const bool single = matrices->tensor.shape.count == 2;
  w->args = w->given;
  w->args.images = shape[0];
  w->args.count = single ? 1 : matrices->tensor.shape.at[0];
  w->args.src_pitch = pitch_of(&image->tensor, w->strides[0]);
  WEFT_TRY(need(matrices, WEFT_F32,
                single ? &(weft_list)WEFT_LIST(3, 3) : &(weft_list)WEFT_LIST(w->args.count, 3, 3),
                "matrices", error));
  w->chroma = yuv ? node->inputs[2] : -1;
  w->index = node->input_count == 3 + yuv ? node->inputs[2 + yuv] : -1;
  if (yuv) {
    const weft_decl *chroma = &graph->values[w->chroma].decl;
    WEFT_TRY(need(chroma, WEFT_U8,
                  &(weft_list)WEFT_LIST(shape[0], (src->height + 1) / 2, (src->width + 1) / 2, 2),
                  "chroma", error));
    w->args.chroma_pitch = pitch_of(&chroma->tensor, w->strides[2]);
  }
  const weft_value *index = w->index >= 0 ? &graph->values[w->index] : NULL;
  if (index)
    WEFT_TRY(need(&index->decl, WEFT_S32, &(weft_list)WEFT_LIST(w->args.count), "index", error));
  if (index && index->writer >= 0)
    return WEFT_REFUSE(
        error,
        "warp: its index is checked before the graph runs, so must be an input or a constant");
  if (matrices->tensor.strides.count || (index && index->decl.tensor.strides.count))
    return WEFT_REFUSE(error, "warp: its matrices and index must be dense");
  return WEFT_OK;
}

static double scale_of(const weft_quant *quant, int64_t c) {
  return quant->count ? quant->scales[quant->count > 1 ? c : 0] : 1;
}

static double zero_of(const weft_quant *quant, int64_t c) {
  return quant->count ? quant->zero_points[quant->count > 1 ? c : 0] : 0;
}

static weft_status fold_quantisation(weft_warp_node *w, const weft_quant *in, const weft_quant *out,
                                     weft_error *error) {
  const int64_t sampled = weft_sample_channels(&w->warp), made = w->warp.dst.channels;
  if ((in->count > 1 && in->axis != (w->warp.src.layout == WEFT_NCHW ? 1 : 3)) ||
      (out->count > 1 && out->axis != (w->warp.dst.layout == WEFT_NCHW ? 1 : 3))) {
    return WEFT_REFUSE(error,
                       "warp: it mixes pixels, so only channels can have scales of their own");
  }
  if (in->count && w->warp.format != WEFT_PLAIN)
    return WEFT_REFUSE(error, "warp: a luma plane takes no quantisation");
  WEFT_TRY(weft_check_scale_count(weft_max(made, sampled), error));
  free(w->derived);
  float *scale = w->derived = malloc((size_t)(2 * made + sampled) * sizeof(float));
  if (!scale) return WEFT_NO_MEMORY;
  float *bias = scale + made, *value = bias + made;
  for (int64_t c = 0; c < made; c++) {
    const int64_t from = w->given.channels ? w->given.channels[c] : c;
    const double gain = scale_of(in, from) * weft_number(w->given.scale, c, 1) / scale_of(out, c);
    scale[c] = (float)gain;
    bias[c] = (float)(weft_number(w->given.bias, c, 0) / scale_of(out, c) + zero_of(out, c) -
                      gain * zero_of(in, from));
  }
  for (int64_t c = 0; c < sampled; c++) {
    const float real = weft_number(w->given.value, c, 0);
    value[c] = in->count ? (float)(nearbyint(real / scale_of(in, c)) + zero_of(in, c)) : real;
  }
  w->args.scale = (weft_numbers){made, scale};
  w->args.bias = (weft_numbers){made, bias};
  w->args.value = (weft_numbers){sampled, value};
  return WEFT_OK;
}

weft_status weft_lower_warp(weft_graph *graph, int n, weft_error *error) {
  const weft_node *node = &graph->operators[n].node;
  weft_warp_node *w = graph->operators[n].warp;
  WEFT_TRY(take_inputs(graph, node, w, error));
  const weft_image *dst = &w->warp.dst;
  const weft_tensor made = {
      dst->dtype,
      .shape = dst->layout == WEFT_NCHW
                   ? (weft_list)WEFT_LIST(w->args.count, dst->channels, dst->height, dst->width)
                   : (weft_list)WEFT_LIST(w->args.count, dst->height, dst->width, dst->channels)};
  weft_value *output = &graph->values[node->outputs[0]];
  WEFT_TRY(weft_settle(output, &made, error));
  WEFT_TRY(weft_check_quant(&output->decl, error)); /* its type may be new */
  if (w->warp.border == WEFT_TRANSPARENT && output->decl.role != WEFT_ROLE_OUTPUT) {
    return WEFT_REFUSE(error,
                       "warp: a transparent border keeps what is there, so must write an output");
  }
  w->args.dst_pitch = pitch_of(&output->decl.tensor, w->strides[1]);
  const weft_quant *in = &graph->values[node->inputs[0]].decl.quant;
  if (in->count || output->decl.quant.count) {
    WEFT_TRY(weft_check_warp_lists(&w->warp, &w->given, error));
    WEFT_TRY(fold_quantisation(w, in, &output->decl.quant, error));
  }
  weft_warp_args without_index = w->args;
  if (w->index >= 0) without_index.images = 1;
  weft_warp_run run;
  WEFT_TRY(weft_prepare_warp(&run, &w->warp, &without_index, error));
  weft_move stand_in;
  weft_start_move(&stand_in, WEFT_WARP_PROBLEM, output->range.high - output->range.low);
  return weft_add_step(graph, n, node->inputs[0], node->outputs[0], &stand_in, error);
}
