/* What the plans of moves and warps share. */
#include "plan.h"

weft_cl_plan *weft_cl_new_plan(weft_cl *cl) {
  weft_cl_plan *plan = calloc(1, sizeof *plan);
  if (!plan) return NULL;
  plan->cl = cl;
  plan->program = "nothing";
  pthread_mutex_init(&plan->lock, NULL);
  return plan;
}

weft_status weft_cl_add_kernel(weft_cl_plan *plan, const weft_launch *launch, weft_error *error) {
  WEFT_TRY(weft_cl_build(plan->cl, launch, &plan->kernels[plan->kernel_count], error));
  if (plan->kernel_count++ == 0) plan->program = launch->program;
  return WEFT_OK;
}

weft_status weft_cl_finish_plan(weft_cl_plan **out, weft_cl_plan *plan, weft_status status) {
  if (status == WEFT_OK)
    *out = plan;
  else
    weft_cl_plan_free(plan);
  return status;
}

void weft_cl_plan_free(weft_cl_plan *plan) {
  if (!plan) return;
  for (int i = 0; i < plan->kernel_count; i++) plan->cl->api.ReleaseKernel(plan->kernels[i].kernel);
  pthread_mutex_destroy(&plan->lock);
  free(plan);
}

const char *weft_cl_plan_program(const weft_cl_plan *plan) {
  return plan->program;
}

size_t weft_cl_plan_signature(const weft_cl_plan *plan, char *text, size_t size) {
  weft_signature signature;
  if (plan->move.kind == WEFT_WARP_PROBLEM)
    weft_sign_warp(&plan->warp, &signature);
  else
    weft_sign(&plan->move, &signature);
  return weft_print_signature(signature.at, text, size);
}
