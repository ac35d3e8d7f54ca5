/* Any warp is refused with a reason, or runs within its tensors and alike in any number of parts.
 */
#include "fuzz.h"
#include "warp/warp.h"

enum { MOST_OUTPUTS = 4 };

static weft_pitch draw_pitch(tape *t, weft_list *strides) {
  const int kind = draw_byte(t);
  *strides = draw_list(t, kind < 128 ? 0 : 4);
  return (weft_pitch){strides->at[0], kind < 192 ? NULL : strides->at};
}

static weft_tensor span_of(const weft_batch *batch) {
  return (weft_tensor){WEFT_U8, .shape = WEFT_LIST(batch->range.high - batch->range.low)};
}

static void run(const weft_plan *plan, const weft_warp_run *checked, weft_warp_args args, rng *r) {
  const weft_batch *const batches[] = {&checked->src, &checked->chroma, &checked->dst};
  buffer buffers[4];
  for (int i = 0; i < COUNT(batches); i++) {
    if (span_of(batches[i]).shape.at[0] > MOST_BYTES) return;
  }
  for (int i = 0; i < COUNT(batches); i++) {
    const weft_tensor span = span_of(batches[i]);
    buffers[i] = guarded(r, &span);
    buffers[i].data -= batches[i]->range.low;
  }
  buffers[3] = twin(&buffers[2]);
  args.src = buffers[0].data, args.chroma = buffers[1].data, args.dst = buffers[2].data;
  REQUIRE(weft_run_warp(plan, &args, NULL) == WEFT_OK);
  args.dst = buffers[3].data;
  for (int part = 3; part-- > 0;)
    REQUIRE(weft_run_warp_part(plan, &args, part, 3, NULL) == WEFT_OK);
  REQUIRE(memcmp(buffers[2].first, buffers[3].first, buffers[2].size) == 0);
  for (int i = 0; i < COUNT(buffers); i++) release(&buffers[i]);
}

static void try_helpers(const weft_warp *warp, const float *numbers) {
  float matrix[9];
  weft_rect window;
  weft_error error = {""};
  refused(weft_invert(numbers, matrix, &error), &error);
  refused(weft_matrix_from_points(numbers, numbers + 8, matrix, &error), &error);
  refused(weft_resize_matrix(&warp->src, &warp->dst, matrix, &error), &error);
  if (refused(weft_letterbox(&warp->src, &warp->dst, true, matrix, &window, &error), &error))
    return;
  REQUIRE(window.x >= 0 && window.width > 0 && window.x + window.width <= warp->dst.width);
  REQUIRE(window.y >= 0 && window.height > 0 && window.y + window.height <= warp->dst.height);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  tape t = {data, data + size};
  const weft_search search = draw_search(&t);
  const weft_warp warp = draw_warp(&t);
  warp_lists lists;
  weft_warp_args args = draw_warp_args(&t, &warp, &lists);
  weft_list strides[3];
  args.src_pitch = draw_pitch(&t, &strides[0]);
  args.chroma_pitch = draw_pitch(&t, &strides[1]);
  args.dst_pitch = draw_pitch(&t, &strides[2]);
  args.count = draw_choice(&t, MOST_OUTPUTS);
  args.images = draw_number(&t);
  float matrices[9 * MOST_OUTPUTS];
  int32_t index[MOST_OUTPUTS];
  args.index = draw_byte(&t) & 1 ? index : NULL;
  for (int m = 0; args.index && m < MOST_OUTPUTS; m++) index[m] = (int32_t)draw_number(&t);
  for (int i = 0; i < COUNT(matrices); i++) matrices[i] = draw_real(&t) + (i % 9 % 4 ? 0.0F : 1.0F);
  args.matrices = matrices;
  try_helpers(&warp, matrices);

  weft_plan *plan;
  weft_warp_run checked;
  weft_error error = {""};
  if (refused(weft_plan_warp(&plan, &warp, &search, &error), &error)) return 0;
  if (!refused(weft_prepare_warp(&checked, &warp, &args, &error), &error))
    run(plan, &checked, args, &(rng){size});
  weft_plan_free(plan);
  return 0;
}
