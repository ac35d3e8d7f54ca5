/* Plans and enqueues a move. */
#include "plan.h"

/* The best kernel for tensors at these offsets, built now if none so far can run there. */
static weft_status kernel_for(weft_cl_plan *plan, int64_t src, int64_t dst,
                              const weft_cl_kernel **kernel, weft_error *error) {
  const weft_move *move = &plan->move;
  const int64_t from = move->kind == WEFT_FILL ? 0 : src + move->src_offset;
  const int64_t align = weft_alignment(from | (dst + move->dst_offset), WEFT_MOST_ALIGN);
  for (int i = 0; i < plan->kernel_count; i++) {
    *kernel = &plan->kernels[i];
    if ((*kernel)->align <= align) return WEFT_OK;
  }
  weft_launch launch;
  weft_launch_move(&launch, move, plan->traits, align);
  *kernel = &plan->kernels[plan->kernel_count];
  return weft_cl_add_kernel(plan, &launch, error);
}

weft_status weft_cl_plan_canonical(weft_cl_plan **out, weft_cl *cl, const weft_move *move,
                                   const char *knobs, int64_t src_offset, int64_t dst_offset,
                                   weft_error *error) {
  weft_signature signature;
  weft_sign(move, &signature);
  WEFT_TRY(weft_record(&signature, error));
  weft_cl_plan *plan = weft_cl_new_plan(cl);
  if (!plan) return WEFT_OUT_OF_MEMORY(error);
  plan->move = *move;
  plan->src_range = weft_src_range(move);
  weft_cl_set_knobs(plan, knobs);
  const weft_cl_kernel *kernel;
  return weft_cl_finish_plan(
      out, plan, move->width ? kernel_for(plan, src_offset, dst_offset, &kernel, error) : WEFT_OK);
}

weft_status weft_cl_plan_move(weft_cl_plan **plan, weft_cl *cl, const weft_op *op,
                              const weft_tensor *src, const weft_tensor *dst, weft_error *error) {
  if (!plan) return WEFT_REFUSE(error, "plan is NULL");
  *plan = NULL;
  if (!cl) return WEFT_REFUSE(error, "cl is NULL");
  weft_move move;
  weft_range src_range;
  WEFT_TRY(weft_lower(op, src, dst, &move, &src_range, error));
  weft_canonicalise(&move);
  /* The likeliest place for a tensor is at the start of its buffer. */
  WEFT_TRY(weft_cl_plan_canonical(plan, cl, &move, NULL, -src_range.low, -move.dst_offset, error));
  (*plan)->src_range = src_range;
  return WEFT_OK;
}

static weft_status check_plan(const weft_cl_plan *plan, weft_error *error) {
  if (plan && plan->move.kind != WEFT_WARP_PROBLEM) return WEFT_OK;
  return WEFT_REFUSE(error, "plan is %s", plan ? "a warp's" : "NULL");
}

static weft_status launch(weft_cl_plan *plan, weft_cl_address src, weft_cl_address dst,
                          const weft_cl_order *order, weft_error *error) {
  const weft_cl_kernel *kernel;
  WEFT_TRY(kernel_for(plan, (int64_t)src.offset, (int64_t)dst.offset, &kernel, error));
  const int64_t from = (int64_t)src.offset + plan->move.src_offset;
  const int64_t to = (int64_t)dst.offset + plan->move.dst_offset;
  const weft_cl_argument arguments[] = {{&src.buffer, sizeof(void *)},
                                        WEFT_CL_ARGUMENT(from),
                                        {&dst.buffer, sizeof(void *)},
                                        WEFT_CL_ARGUMENT(to),
                                        WEFT_CL_ARGUMENT(plan->move.fill)};
  return weft_cl_launch(plan->cl, kernel, arguments, WEFT_COUNT(arguments), order, error);
}

weft_status weft_cl_enqueue(weft_cl_plan *plan, weft_cl_address src, weft_cl_address dst,
                            const weft_cl_order *order, weft_error *error) {
  WEFT_TRY(check_plan(plan, error));
  if (!plan->move.width) return weft_cl_launch_nothing(plan->cl, order, error);
  const weft_cl_operand operands[] = {{"src", plan->src_range, src},
                                      {"dst", weft_dst_range(&plan->move), dst}};
  WEFT_TRY(weft_cl_check_operands(plan->cl, operands, WEFT_COUNT(operands), error));
  pthread_mutex_lock(&plan->lock);
  const weft_status status =
      launch(plan, plan->move.kind == WEFT_FILL ? dst : src, dst, order, error);
  pthread_mutex_unlock(&plan->lock);
  return status;
}

static weft_status enqueue_operands(void *plan, const weft_cl_operand *operands,
                                    weft_error *error) {
  return weft_cl_enqueue(plan, operands[0].address, operands[1].address, NULL, error);
}

weft_status weft_cl_run(weft_cl_plan *plan, const void *src, void *dst, weft_error *error) {
  WEFT_TRY(check_plan(plan, error));
  const weft_range range = weft_dst_range(&plan->move);
  weft_cl_operand operands[] = {{"src", plan->src_range, {0}}, {"dst", range, {0}}};
  return weft_cl_round_trip(plan->cl, operands, (const void *[]){src, dst}, WEFT_COUNT(operands),
                            weft_bytes_written(&plan->move) == range.high - range.low,
                            enqueue_operands, plan, error);
}
