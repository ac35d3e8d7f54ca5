/* Plans and enqueues a warp. */
#include "plan.h"

enum { SRC, CHROMA, MATRICES, DST, OPERANDS };
enum { DENSE_KERNEL, STRIDED_KERNEL };

/* These three are as in templates/gpu/cells.cl and warp.cl. */
typedef struct batch {
  int64_t offset, image, row, pixel, channel;
} batch;

typedef struct settings {
  batch src, chroma, dst;
  int64_t matrices, index, images;
  weft_rect window;
} settings;

typedef struct channel {
  int32_t from;
  float scale, bias, value;
} channel;

static weft_status add_kernel(weft_cl_plan *plan, weft_error *error) {
  weft_launch launch;
  weft_launch_warp(&launch, &plan->warp, plan->traits, plan->kernel_count == DENSE_KERNEL);
  return weft_cl_add_kernel(plan, &launch, error);
}

weft_status weft_cl_plan_tuned_warp(weft_cl_plan **out, weft_cl *cl, const weft_warp *warp,
                                    const char *knobs, weft_error *error) {
  if (!out) return WEFT_REFUSE(error, "plan is NULL");
  *out = NULL;
  if (!cl) return WEFT_REFUSE(error, "cl is NULL");
  WEFT_TRY(weft_check_warp(warp, error));
  weft_signature signature;
  weft_sign_warp(warp, &signature);
  WEFT_TRY(weft_record(&signature, error));
  weft_cl_plan *plan = weft_cl_new_plan(cl);
  if (!plan) return WEFT_OUT_OF_MEMORY(error);
  plan->move.kind = WEFT_WARP_PROBLEM;
  plan->warp = *warp;
  weft_cl_set_knobs(plan, knobs);
  const bool empty = !warp->dst.height || !warp->dst.width || !warp->dst.channels;
  return weft_cl_finish_plan(out, plan, empty ? WEFT_OK : add_kernel(plan, error));
}

weft_status weft_cl_plan_warp(weft_cl_plan **plan, weft_cl *cl, const weft_warp *warp,
                              weft_error *error) {
  return weft_cl_plan_tuned_warp(plan, cl, warp, NULL, error);
}

static batch batch_of(const weft_batch *b, const weft_cl_operand *operand) {
  return (batch){(int64_t)operand->address.offset, b->image, b->row, b->pixel, b->channel};
}

/* Whether the dense kernel can address a batch, given the alignment that its pixels need. */
static bool is_dense(const batch *b, const weft_image *image, int64_t align) {
  const bool packed = image->layout == WEFT_NHWC;
  return (image->width == 1 || b->pixel == weft_dense_pixel(image)) &&
         (!packed || b->channel == weft_dtype_width(image->dtype)) &&
         (b->offset | b->image | b->row | (packed ? 0 : b->channel)) % align == 0;
}

/* Uploads the channels, then the index, then the matrices unless they have a buffer. */
static weft_status upload_lists(weft_cl *cl, const weft_warp_run *run, bool with_matrices,
                                settings *s, cl_mem *buffer, weft_error *error) {
  const weft_warp_args *args = &run->args;
  const size_t index_at = (size_t)run->dst.channels * sizeof(channel);
  const size_t matrices_at = index_at + (args->index ? (size_t)args->count * sizeof(int32_t) : 0);
  const size_t size = matrices_at + (with_matrices ? (size_t)args->count * 9 * sizeof(float) : 0);
  channel *lists = malloc(size);
  if (!lists) return WEFT_OUT_OF_MEMORY(error);
  for (int64_t c = 0; c < run->dst.channels; c++) {
    const int32_t from = args->channels ? args->channels[c] : (int32_t)c;
    lists[c] = (channel){from, weft_number(args->scale, c, 1), weft_number(args->bias, c, 0),
                         weft_number(args->value, from, 0)};
  }
  if (args->index) {
    memcpy((char *)lists + index_at, args->index, matrices_at - index_at);
    s->index = (int64_t)index_at;
  }
  if (with_matrices) {
    memcpy((char *)lists + matrices_at, args->matrices, size - matrices_at);
    s->matrices = (int64_t)matrices_at;
  }
  const weft_status status = weft_cl_allocate(cl, size, lists, buffer, error);
  free(lists);
  return status;
}

static weft_status launch(weft_cl_plan *plan, const weft_warp_run *run,
                          const weft_cl_operand *operands, const settings *s, cl_mem lists,
                          const weft_cl_order *order, weft_error *error) {
  const weft_warp *warp = &plan->warp;
  const bool dense = is_dense(&s->src, &warp->src, plan->kernels[DENSE_KERNEL].align) &&
                     is_dense(&s->dst, &warp->dst, weft_dtype_width(warp->dst.dtype));
  if (!dense && plan->kernel_count == STRIDED_KERNEL) WEFT_TRY(add_kernel(plan, error));
  weft_cl_kernel kernel = plan->kernels[dense ? DENSE_KERNEL : STRIDED_KERNEL];
  kernel.global *= (size_t)run->args.count;
  cl_mem matrices = operands[MATRICES].address.buffer;
  const cl_mem buffers[] = {operands[SRC].address.buffer,
                            operands[warp->format == WEFT_PLAIN ? SRC : CHROMA].address.buffer,
                            matrices ? matrices : lists,
                            lists,
                            lists,
                            operands[DST].address.buffer};
  weft_cl_argument arguments[WEFT_COUNT(buffers) + 1];
  for (int i = 0; i < WEFT_COUNT(buffers); i++)
    arguments[i] = (weft_cl_argument){&buffers[i], sizeof(void *)};
  arguments[WEFT_COUNT(buffers)] = (weft_cl_argument){s, sizeof *s};
  return weft_cl_launch(plan->cl, &kernel, arguments, WEFT_COUNT(arguments), order, error);
}

/* A checked run. */
typedef struct job {
  weft_cl_plan *plan;
  const weft_cl_order *order;
  weft_warp_run run;
} job;

static weft_status enqueue(void *given, const weft_cl_operand *operands, weft_error *error) {
  const job *j = given;
  const weft_warp_run *run = &j->run;
  const weft_cl_address matrices = operands[MATRICES].address;
  if (!matrices.buffer && !run->args.matrices) return WEFT_REFUSE(error, "warp: matrices is NULL");
  if (matrices.offset % sizeof(float))
    return WEFT_REFUSE(error, "warp: the offset of matrices is not a multiple of 4");
  WEFT_TRY(weft_cl_check_operands(j->plan->cl, operands, OPERANDS, error));
  settings s = {.src = batch_of(&run->src, &operands[SRC]),
                .chroma = batch_of(&run->chroma, &operands[CHROMA]),
                .dst = batch_of(&run->dst, &operands[DST]),
                .matrices = (int64_t)matrices.offset,
                .index = -1,
                .images = run->args.images,
                .window = run->args.window};
  cl_mem lists;
  WEFT_TRY(upload_lists(j->plan->cl, run, !matrices.buffer, &s, &lists, error));
  pthread_mutex_lock(&j->plan->lock);
  const weft_status status = launch(j->plan, run, operands, &s, lists, j->order, error);
  pthread_mutex_unlock(&j->plan->lock);
  weft_cl_release(j->plan->cl, lists); /* OpenCL keeps it until the kernel ends */
  return status;
}

static weft_status prepare(job *j, const weft_warp_args *args, const weft_cl_warp_buffers *buffers,
                           weft_cl_operand *operands, weft_error *error) {
  if (!j->plan || j->plan->move.kind != WEFT_WARP_PROBLEM || !args || !buffers)
    return WEFT_REFUSE(error, "warp: it needs a warp's plan and arguments");
  const weft_warp_run *run = &j->run;
  WEFT_TRY(weft_prepare_warp(&j->run, &j->plan->warp, args, error));
  const weft_range matrices = {0, buffers->matrices.buffer ? 36 * run->args.count : 0};
  operands[SRC] = (weft_cl_operand){"src", run->src.range, buffers->src};
  operands[CHROMA] = (weft_cl_operand){"chroma", run->chroma.range, buffers->chroma};
  operands[MATRICES] = (weft_cl_operand){"matrices", matrices, buffers->matrices};
  operands[DST] = (weft_cl_operand){"dst", run->dst.range, buffers->dst};
  return WEFT_OK;
}

weft_status weft_cl_enqueue_warp(weft_cl_plan *plan, const weft_warp_args *args,
                                 const weft_cl_warp_buffers *buffers, const weft_cl_order *order,
                                 weft_error *error) {
  job j = {.plan = plan, .order = order};
  weft_cl_operand operands[OPERANDS];
  WEFT_TRY(prepare(&j, args, buffers, operands, error));
  const bool empty = j.run.dst.range.low == j.run.dst.range.high;
  return empty ? weft_cl_launch_nothing(plan->cl, order, error) : enqueue(&j, operands, error);
}

weft_status weft_cl_run_warp(weft_cl_plan *plan, const weft_warp_args *args, weft_error *error) {
  job j = {.plan = plan};
  weft_cl_operand operands[OPERANDS];
  WEFT_TRY(prepare(&j, args, &(weft_cl_warp_buffers){0}, operands, error));
  const weft_batch *dst = &j.run.dst;
  const int64_t cells = j.run.args.count * dst->height * dst->width * dst->channels;
  const bool overwritten =
      plan->warp.border != WEFT_TRANSPARENT &&
      cells * weft_dtype_width(plan->warp.dst.dtype) == dst->range.high - dst->range.low;
  return weft_cl_round_trip(plan->cl, operands,
                            (const void *[]){args->src, args->chroma, NULL, args->dst}, OPERANDS,
                            overwritten, enqueue, &j, error);
}
