/* A device's plans from the inside. */
#ifndef WEFT_OPENCL_PLAN_H
#define WEFT_OPENCL_PLAN_H

#include "../warp/warp.h"
#include "device.h"

/* A move may need one for each power of two up to WEFT_MOST_ALIGN, and a warp needs two. */
enum { WEFT_CL_MOST_KERNELS = 5 };

struct weft_cl_plan {
  weft_cl *cl;
  const char *program;
  weft_move move; /* of a warp, only its kind */
  weft_range src_range;
  weft_warp warp;
  const char *knobs;
  weft_device_traits traits; /* the device's, with those knobs */

  pthread_mutex_t lock; /* guards the kernels and their arguments */
  /* The fastest, then any that less regular tensors have needed. */
  weft_cl_kernel kernels[WEFT_CL_MOST_KERNELS];
  int kernel_count;
};

/* NULL if memory runs out. */
weft_cl_plan *weft_cl_new_plan(weft_cl *cl);

/* Call it once the plan has its problem. `knobs` must outlive the plan. Here and below, NULL stands
 * for the tuned ones. */
void weft_cl_set_knobs(weft_cl_plan *plan, const char *knobs);

/* Builds the plan's next kernel. */
weft_status weft_cl_add_kernel(weft_cl_plan *plan, const weft_launch *launch, weft_error *error);

/* Hands the plan over if `status` is WEFT_OK, and frees it if not. Returns `status`. */
weft_status weft_cl_finish_plan(weft_cl_plan **out, weft_cl_plan *plan, weft_status status);

/* Plans a canonical move, and builds for tensors at these offsets. */
weft_status weft_cl_plan_canonical(weft_cl_plan **out, weft_cl *cl, const weft_move *move,
                                   const char *knobs, int64_t src_offset, int64_t dst_offset,
                                   weft_error *error);
weft_status weft_cl_plan_tuned_warp(weft_cl_plan **out, weft_cl *cl, const weft_warp *warp,
                                    const char *knobs, weft_error *error);

#endif
