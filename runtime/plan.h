/* Plans from the inside, for the graph and the generator. */
#ifndef WEFT_PLAN_H
#define WEFT_PLAN_H

#include "schedule.h"

struct weft_plan {
  weft_kernel_fn *exact;          /* or NULL, to run the schedule */
  const weft_warp_stages *stages; /* for a warp, in place of both */
  weft_layout layouts[2]; /* a warp's, which its signature forgets where there is one channel */
  weft_range src_range, dst_range;
  int64_t src_offset, dst_offset;
  int64_t bytes; /* that a move writes */
  uint64_t fill;
  weft_schedule schedule;
  weft_choice choice;
  int64_t signature[];
};

/* Adds a problem to the file that WEFT_RECORD names, if it names one. */
weft_status weft_record(const weft_signature *signature, weft_error *error);

/* Records a warp's signature, and finds its stages. */
weft_status weft_plan_stages(weft_plan **plan, const weft_signature *signature,
                             const weft_search *search, weft_error *error);

/* Plans a canonical move. */
weft_status weft_plan_canonical(weft_plan **plan, const weft_move *move, const weft_search *search,
                                weft_error *error);

/* Runs a plan on pointers that are known to be good. */
static inline void weft_run_unchecked(const weft_plan *plan, const void *src, void *dst, int part,
                                      int parts) {
  uint8_t *to = (uint8_t *)dst + plan->dst_offset;
  const uint8_t *from =
      plan->src_range.high == plan->src_range.low ? to : (const uint8_t *)src + plan->src_offset;
  if (plan->exact)
    plan->exact(from, to, plan->fill, part, parts);
  else
    weft_run_schedule(&plan->schedule, from, to, plan->fill, part, parts);
}

/* Checks a search, and sets `*isa` to the best that it, the CPU and WEFT_ISA all allow. */
weft_status weft_check_search(const weft_search *search, weft_isa *isa, weft_error *error);

#endif
