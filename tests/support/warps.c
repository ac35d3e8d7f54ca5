/* Seeded warps, and their check against the f64 reference that `weft check` uses too. */
#include "support.h"
#include "warp_reference.h"

#include <math.h>
#include <string.h>

static double uniform(rng *r, double low, double high) {
  return low + (high - low) * (double)(next_random(r) >> 11) * 0x1p-53;
}

static int64_t random_side(rng *r, int64_t most) {
  return one_in(r, 8) ? between(r, 1, 3) : between(r, 1, most);
}

weft_warp random_warp(rng *r) {
  weft_warp warp = {.border = (weft_border)between(r, 0, WEFT_TRANSPARENT),
                    .clip_horizon = one_in(r, 6),
                    .interpolation =
                        one_in(r, 2) ? WEFT_LINEAR : (weft_interpolation)between(r, 1, 2)};
  weft_image *src = &warp.src, *dst = &warp.dst;
  src->dtype = (weft_dtype)between(r, 0, WEFT_U8);
  src->layout = (weft_layout)!one_in(r, 3);
  src->channels = one_in(r, 8) ? between(r, 5, 19) : between(r, 1, 4);
  src->height = random_side(r, 120);
  src->width = random_side(r, 260);
  if (one_in(r, 25)) *(one_in(r, 2) ? &src->height : &src->width) = between(r, 32768, 70000);
  if (src->height > 999) src->width = between(r, 1, 3);
  if (src->width > 999) src->height = between(r, 1, 3);
  if (one_in(r, 6)) {
    warp.format = (weft_format)between(r, WEFT_NV12, WEFT_NV21);
    warp.yuv = (weft_yuv)between(r, 0, 1);
    warp.full_range = one_in(r, 2);
    src->dtype = WEFT_U8;
    src->channels = 1;
  }
  *dst = *src;
  if (warp.format != WEFT_PLAIN) dst->channels = 3;
  if (one_in(r, 2)) dst->dtype = (weft_dtype)between(r, 0, WEFT_U8);
  if (one_in(r, 3)) dst->layout = (weft_layout)between(r, 0, 1);
  if (one_in(r, 5)) dst->channels = between(r, 1, 6);
  dst->width = random_side(r, one_in(r, 10) ? 700 : 100);
  dst->height = random_side(r, dst->width > 100 ? 4 : 20);
  return warp;
}

static void random_matrix(rng *r, const weft_warp *warp, float *m) {
  static const float odd[] = {0,     NAN,    INFINITY, -INFINITY, 1e12F, -1e12F,
                              3e38F, 1e-40F, 1e9F,     5e8F,      40000};
  const double width = (double)warp->dst.width, height = (double)warp->dst.height;
  const int64_t kind = between(r, 0, 11);
  const double angle = kind < 4 ? 0 : uniform(r, -1, 1) * (one_in(r, 2) ? 0.1 : 3.2),
               zoom = kind == 0 ? 1 : exp(uniform(r, -1.5, 1.5));
  const double across = kind < 4 && one_in(r, 5) ? -zoom : zoom,
               down = kind == 1 ? uniform(r, -3, 3) : zoom;
  double terms[9] = {across * cos(angle),
                     -down * sin(angle),
                     0,
                     across * sin(angle),
                     down * cos(angle),
                     0,
                     0,
                     0,
                     1};
  for (ptrdiff_t i = 0; i < 2; i++) {
    const double side = (double)(i ? warp->src.height : warp->src.width);
    const double centre = side * (one_in(r, 2) ? uniform(r, 0.4, 0.6) : uniform(r, -0.3, 1.3));
    terms[3 * i + 2] = centre - (terms[3 * i] * width + terms[3 * i + 1] * height) / 2;
    if (kind == 0) terms[3 * i + 2] = floor(terms[3 * i + 2] * 2) / 2;
    if (kind >= 8) terms[6 + i] = uniform(r, -1, 1) * (kind == 11 ? 4 : 0.2) / (i ? height : width);
  }
  const double factor = one_in(r, 6) ? uniform(r, -3, 3) : 1;
  for (int i = 0; i < 9; i++) m[i] = (float)(terms[i] * factor);
  while (one_in(r, 8)) m[between(r, 0, 8)] = odd[between(r, 0, COUNT(odd) - 1)];
  if (one_in(r, 60)) memset(m, 0, 9 * sizeof *m);
}

/* A batch of noise. Floats are within 256 of zero. */
static buffer random_batch(rng *r, const weft_image *image, int64_t count, bool is_source,
                           weft_tensor *tensor, weft_pitch *pitch) {
  const bool planar = image->layout == WEFT_NCHW;
  *tensor = (weft_tensor){
      image->dtype,
      .shape = planar ? (weft_list)WEFT_LIST(count, image->channels, image->height, image->width)
                      : (weft_list)WEFT_LIST(count, image->height, image->width, image->channels),
      .strides.count = 4};
  const int64_t gap = one_in(r, 3) ? between(r, 1, 40) : 0;
  int64_t stride = weft_dtype_width(image->dtype);
  for (int k = 3; k >= 0; stride *= tensor->shape.at[k--])
    tensor->strides.at[k] = stride += k == 1 + planar ? gap : 0;
  *pitch = (weft_pitch){gap ? tensor->strides.at[1 + planar] : 0, NULL};
  if (one_in(r, 8)) {
    random_strides(r, tensor, is_source);
    pitch->all = tensor->strides.at;
  }
  const buffer b = guarded(r, tensor);
  int64_t index[4] = {0};
  for (bool more = image->dtype <= WEFT_F16; more; more = next_index(&tensor->shape, index)) {
    const float single = (float)uniform(r, -256, 256);
    const uint16_t half = (uint16_t)(between(r, 0x4000, 0x5bff) | between(r, 0, 1) << 15);
    memcpy(b.data + offset_of(tensor, index),
           image->dtype == WEFT_F32 ? (const void *)&single : &half,
           image->dtype == WEFT_F32 ? 4 : 2);
  }
  return b;
}

typedef struct lists {
  float matrices[3][9], scale[19], bias[19], value[19];
  int32_t index[3], channels[19];
} lists;

static weft_warp_args random_args(rng *r, const weft_warp *warp, lists *l) {
  const int64_t sampled = warp->format == WEFT_PLAIN ? warp->src.channels : 3,
                made = warp->dst.channels;
  weft_warp_args args = {.matrices = l->matrices[0], .count = one_in(r, 4) ? between(r, 2, 3) : 1};
  args.index = one_in(r, 5) ? l->index : NULL;
  args.images = args.index ? between(r, 1, 3) : one_in(r, 2) ? args.count : 1;
  for (int m = 0; m < args.count; m++) {
    random_matrix(r, warp, l->matrices[m]);
    l->index[m] = (int32_t)between(r, 0, args.images - 1);
  }
  for (int c = 0; c < COUNT(l->value); c++) {
    l->channels[c] = (int32_t)between(r, 0, sampled - 1);
    l->scale[c] = (float)uniform(r, -1.5, 1.5);
    l->bias[c] = (float)uniform(r, -100, 100);
    l->value[c] = (float)between(r, warp->src.dtype == WEFT_U8 ? 0 : -128, 127);
  }
  if (made != sampled || one_in(r, 3)) args.channels = l->channels;
  if (one_in(r, 2)) args.scale = (weft_numbers){one_in(r, 3) ? 1 : made, l->scale};
  if (one_in(r, 2)) args.bias = (weft_numbers){one_in(r, 3) ? 1 : made, l->bias};
  if (!one_in(r, 4)) args.value = (weft_numbers){one_in(r, 3) ? 1 : sampled, l->value};
  if (one_in(r, 3)) { /* pixels that keep their form have paths of their own */
    args.channels = made == sampled && !one_in(r, 4) ? NULL : args.channels;
    args.scale.count = args.bias.count = one_in(r, 3);
    args.scale.at = l->scale, args.bias.at = l->bias;
    args.value.count = args.value.count > 0;
  }
  if (one_in(r, 8)) {
    args.window.width = between(r, 1, warp->dst.width);
    args.window.height = between(r, 1, warp->dst.height);
    args.window.x = between(r, 0, warp->dst.width - args.window.width);
    args.window.y = between(r, 0, warp->dst.height - args.window.height);
  }
  return args;
}

/* Puts the old bytes back under every element, so that any difference left is a stray write. */
static bool only_elements_changed(const weft_tensor *tensor, const buffer *after,
                                  const buffer *before) {
  int64_t index[4] = {0};
  do {
    const int64_t offset = offset_of(tensor, index);
    memcpy(after->data + offset, before->data + offset, (size_t)weft_dtype_width(tensor->dtype));
  } while (next_index(&tensor->shape, index));
  return memcmp(after->first, before->first, after->size) == 0;
}

bool check_random_run(rng *r, const weft_warp *warp, warp_runner *run, const void *context,
                      bool in_f32) {
  lists l;
  weft_warp_args args = random_args(r, warp, &l);
  const weft_image pairs = {WEFT_U8, WEFT_NHWC, (warp->src.height + 1) / 2,
                            (warp->src.width + 1) / 2, 2};
  weft_tensor tensors[3];
  buffer buffers[] = {random_batch(r, &warp->src, args.images, true, &tensors[0], &args.src_pitch),
                      random_batch(r, &pairs, args.images, true, &tensors[1], &args.chroma_pitch),
                      random_batch(r, &warp->dst, args.count, false, &tensors[2], &args.dst_pitch),
                      {0}};
  buffers[3] = twin(&buffers[2]);
  args.src = buffers[0].data, args.chroma = buffers[1].data, args.dst = buffers[2].data;
  bool right = run(context, &args, buffers);
  args.src_pitch.all = tensors[0].strides.at, args.chroma_pitch.all = tensors[1].strides.at,
  args.dst_pitch.all = tensors[2].strides.at;
  const reference_verdict v = reference_judge(warp, &args, buffers[3].data, 256, in_f32);
  if (v.wrong) {
    fprintf(stderr, "%d wrong: output %d, row %d, column %d, channel %d is %g, not %g, under",
            (int)v.wrong, (int)v.at[0], (int)v.at[1], (int)v.at[2], (int)v.at[3], v.found,
            v.expected);
    for (int i = 0; i < 9; i++) fprintf(stderr, " %.9g", l.matrices[v.at[0]][i]);
    fputs("\n", stderr);
  }
  right = right && !v.wrong && only_elements_changed(&tensors[2], &buffers[2], &buffers[3]);
  for (int i = 0; i < COUNT(buffers); i++) release(&buffers[i]);
  return right;
}

/* The whole and its three parts must give the same bits. */
static bool run_on_cpu(const void *plan, const weft_warp_args *args, const buffer *buffers) {
  buffer in_parts = twin(&buffers[2]);
  weft_warp_args again = *args;
  again.dst = in_parts.data;
  weft_error error = {"its parts differ from the whole"};
  bool right = weft_run_warp(plan, args, &error) == WEFT_OK;
  for (int part = 2; right && part >= 0; part--)
    right = weft_run_warp_part(plan, &again, part, 3, &error) == WEFT_OK;
  right = right && memcmp(in_parts.first, buffers[2].first, in_parts.size) == 0;
  if (!right) fprintf(stderr, "%s\n", error.message);
  release(&in_parts);
  return right;
}

bool warp_is_right(rng *r, const weft_warp *warp, const weft_search *search, weft_choice *choice) {
  weft_plan *plan;
  if (weft_plan_warp(&plan, warp, search, NULL) != WEFT_OK) return false;
  const bool right = check_random_run(r, warp, run_on_cpu, plan, false);
  char signature[200];
  weft_plan_signature(plan, signature, sizeof signature);
  *choice = weft_plan_choice(plan);
  if (!right)
    fprintf(stderr, "  in %s on %s: %s\n", choice->name, weft_isa_name(choice->isa), signature);
  weft_plan_free(plan);
  return right;
}

weft_warp listed_warp(int i) {
  return random_warp(&(rng){5000 + (uint64_t)i});
}
