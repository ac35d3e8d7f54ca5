#include "harness.h"

typedef struct mirror {
  weft_cl_tensor *tensor;
  weft_cl_address address;
} mirror;

static mirror upload(weft_cl *cl, const buffer *b, weft_cl_access access) {
  mirror m = {NULL, {NULL, (size_t)(b->data - b->first)}};
  if (weft_cl_tensor_create(&m.tensor, cl, b->size, b->first, NULL) == WEFT_OK)
    weft_cl_on_device(m.tensor, access, &m.address.buffer, NULL);
  return m;
}

bool move_is_right_on(weft_cl *cl, rng *r, const problem *p, const char **program) {
  weft_cl_plan *plan;
  weft_error error = {"the output differs"};
  bool right = weft_cl_plan_move(&plan, cl, &p->op, &p->src, &p->dst, &error) == WEFT_OK;
  *program = right ? weft_cl_plan_program(plan) : "planning";
  if (right) {
    trial t = start_trial(r, p);
    const mirror from = upload(cl, &t.src, WEFT_CL_READ), to = upload(cl, &t.dst, WEFT_CL_UPDATE);
    right = weft_cl_enqueue(plan, from.address, to.address, NULL, &error) == WEFT_OK &&
            weft_cl_on_host(to.tensor, WEFT_CL_READ, NULL, &error) == WEFT_OK;
    weft_cl_tensor_free(from.tensor);
    weft_cl_tensor_free(to.tensor);
    right &= end_trial(&t);
  }
  if (!right) {
    fprintf(stderr, "%s %s: %s: ", *program, plan ? weft_cl_plan_knobs(plan) : "", error.message);
    print_problem(stderr, p, 0);
    fputs("\n", stderr);
  }
  weft_cl_plan_free(plan);
  return right;
}

typedef struct device_warp {
  weft_cl *cl;
  weft_cl_plan *plan;
} device_warp;

static bool run_on_device(const void *context, const weft_warp_args *args, const buffer *buffers) {
  const device_warp *on = context;
  const mirror src = upload(on->cl, &buffers[0], WEFT_CL_READ),
               chroma = upload(on->cl, &buffers[1], WEFT_CL_READ),
               dst = upload(on->cl, &buffers[2], WEFT_CL_UPDATE);
  const weft_cl_warp_buffers at = {src.address, dst.address, chroma.address, {0}};
  weft_error error;
  const bool ran = weft_cl_enqueue_warp(on->plan, args, &at, NULL, &error) == WEFT_OK &&
                   weft_cl_on_host(dst.tensor, WEFT_CL_READ, NULL, &error) == WEFT_OK;
  if (!ran) fprintf(stderr, "%s\n", error.message);
  weft_cl_tensor_free(src.tensor);
  weft_cl_tensor_free(chroma.tensor);
  weft_cl_tensor_free(dst.tensor);
  return ran;
}

bool warp_is_right_on(weft_cl *cl, rng *r, const weft_warp *warp) {
  enum { RUNS = 6 }; /* a build costs far more than a run */
  device_warp on = {cl, NULL};
  weft_error error = {"it is outside the contract"};
  bool right = weft_cl_plan_warp(&on.plan, cl, warp, &error) == WEFT_OK;
  for (int i = 0; right && i < RUNS; i++)
    right = check_random_run(r, warp, run_on_device, &on, true);
  if (!right) {
    fprintf(stderr, "warp %s: %s: ", on.plan ? weft_cl_plan_knobs(on.plan) : "", error.message);
    print_warp(stderr, warp, false);
    fputs("\n", stderr);
  }
  weft_cl_plan_free(on.plan);
  return right;
}
