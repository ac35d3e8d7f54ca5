#include "fuzz.h"

#include <math.h>

int draw_byte(tape *t) {
  return t->at < t->end ? *t->at++ : 0;
}

int draw_choice(tape *t, int count) {
  const int byte = draw_byte(t);
  return byte == 255 ? -1 : byte == 254 ? count : byte % count;
}

int64_t draw_number(tape *t) {
  const int byte = draw_byte(t);
  if (byte < 176) return byte < 128 ? (byte + 1) % 8 : byte - 120;
  if (byte < 208) return 175 - byte;
  if (byte < 240) return draw_byte(t) * (byte - 207);
  const uint64_t near = ((uint64_t)1 << draw_byte(t) % 64) + (uint64_t)(byte % 4) - 2;
  return (int64_t)(byte < 248 ? near : 0 - near);
}

float draw_real(tape *t) {
  const int byte = draw_byte(t);
  if (byte < 224)
    return byte < 96 ? (float)(byte % 3) : (float)draw_number(t) / (float)(1 << byte % 12);
  uint32_t bits = 0;
  for (int i = 0; i < 4; i++) bits = bits << 8 | (uint32_t)draw_byte(t);
  float real;
  memcpy(&real, &bits, sizeof real);
  return byte == 255 ? INFINITY : real;
}

weft_list draw_list(tape *t, int count) {
  weft_list list = {draw_byte(t) < 250 ? count : draw_choice(t, WEFT_MAX_RANK + 1), {0}};
  for (int k = 0; k < list.count && k < WEFT_MAX_RANK; k++) list.at[k] = draw_number(t);
  return list;
}

weft_tensor draw_tensor(tape *t) {
  weft_tensor tensor = {.dtype = (weft_dtype)draw_choice(t, WEFT_BOOL + 1)};
  tensor.shape = draw_list(t, draw_choice(t, 6));
  if (draw_byte(t) >= 192) tensor.strides = draw_list(t, tensor.shape.count);
  return tensor;
}

static weft_list draw_permutation(tape *t, int rank) {
  weft_list perm = {rank, {0}};
  for (int k = 0; k < rank && k < WEFT_MAX_RANK; k++) {
    const int other = draw_byte(t) % (k + 1);
    perm.at[k] = perm.at[other];
    perm.at[other] = k;
  }
  return perm;
}

weft_op draw_op(tape *t, int rank) {
  weft_op op = {.kind = (weft_op_kind)draw_choice(t, WEFT_WARP)};
  weft_list first = draw_list(t, op.kind == WEFT_RESHAPE ? draw_choice(t, 6) : rank);
  if (op.kind == WEFT_PERMUTE && draw_byte(t) < 240) first = draw_permutation(t, rank);
  op.perm = op.repeats = op.before = op.shape = op.start = first;
  op.block = op.axis = first.at[0];
  if (op.kind == WEFT_PAD || op.kind == WEFT_SLICE) op.after = op.stop = draw_list(t, rank);
  if (op.kind == WEFT_SLICE) op.step = draw_list(t, rank);
  op.mode = (weft_block_mode)draw_choice(t, 2);
  op.layout = (weft_layout)draw_choice(t, 2);
  op.border = (weft_border)draw_choice(t, WEFT_TRANSPARENT);
  op.value = draw_real(t);
  return op;
}

static weft_image draw_image(tape *t) {
  weft_image image = {.dtype = (weft_dtype)draw_choice(t, WEFT_U8 + 1)};
  image.layout = (weft_layout)draw_choice(t, 2);
  image.height = draw_number(t);
  image.width = draw_number(t);
  image.channels = draw_number(t);
  return image;
}

weft_warp draw_warp(tape *t) {
  weft_warp warp = {.src = draw_image(t)};
  warp.dst = draw_image(t);
  warp.border = (weft_border)draw_choice(t, WEFT_TRANSPARENT + 1);
  warp.interpolation = (weft_interpolation)draw_choice(t, 3);
  warp.clip_horizon = draw_byte(t) & 1;
  warp.format = (weft_format)draw_choice(t, 3);
  warp.yuv = (weft_yuv)draw_choice(t, 2);
  warp.full_range = draw_byte(t) & 1;
  return warp;
}

weft_warp_args draw_warp_args(tape *t, const weft_warp *warp, warp_lists *lists) {
  weft_warp_args args = {0};
  weft_numbers *const numbers[] = {&args.scale, &args.bias, &args.value};
  for (int i = 0; i < COUNT(numbers); i++) {
    *numbers[i] = (weft_numbers){draw_choice(t, MOST_NUMBERS), lists->numbers[i]};
    for (int c = 0; c < numbers[i]->count; c++) lists->numbers[i][c] = draw_real(t);
  }
  if (draw_byte(t) & 1 && warp->dst.channels <= MOST_NUMBERS) args.channels = lists->channels;
  for (int c = 0; args.channels && c < warp->dst.channels; c++)
    lists->channels[c] = (int32_t)draw_number(t);
  const weft_list window = draw_list(t, draw_byte(t) & 4);
  args.window = (weft_rect){window.at[0], window.at[1], window.at[2], window.at[3]};
  return args;
}

weft_search draw_search(tape *t) {
  static const weft_table *const tables[] = {&weft_stock, NULL};
  return (weft_search){tables, (weft_isa)(draw_byte(t) % (WEFT_ISA_NEON + 1))};
}

bool is_small(const weft_tensor *tensor) {
  double bytes = weft_dtype_width(tensor->dtype), span = 0;
  for (int k = 0; k < tensor->shape.count; k++) {
    const double extent = fmax((double)tensor->shape.at[k], 1);
    bytes *= extent;
    if (tensor->strides.count) span += extent * fabs((double)tensor->strides.at[k]);
  }
  return bytes <= MOST_BYTES && span <= MOST_BYTES;
}

bool refused(weft_status status, const weft_error *error) {
  REQUIRE(status == WEFT_OK || (status == WEFT_INVALID && *error->message));
  return status != WEFT_OK;
}
