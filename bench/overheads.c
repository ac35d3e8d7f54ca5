/* What planning costs, and what running a plan adds to its kernel. */
#include "overhead_kernels.h"
#include "plan.h"

#include <stdio.h>
#include <time.h>

typedef struct example {
  const char *name;
  weft_op op;
  weft_tensor src;
} example;

static const example examples[] = {
    {"exact, tiny", {WEFT_PERMUTE, .perm = WEFT_LIST(1, 0)}, {WEFT_F32, .shape = WEFT_LIST(4, 4)}},
    {"family",
     {WEFT_PERMUTE, .perm = WEFT_LIST(0, 2, 3, 1)},
     {WEFT_F16, .shape = WEFT_LIST(1, 197, 12, 64)}},
    {"stock transpose",
     {WEFT_PERMUTE, .perm = WEFT_LIST(0, 2, 3, 1)},
     {WEFT_F32, .shape = WEFT_LIST(1, 96, 40, 40)}},
    {"stock interleave",
     {WEFT_DEPTH_TO_SPACE, .block = 3, .mode = WEFT_CRD},
     {WEFT_U8, .shape = WEFT_LIST(1, 27, 90, 160)}},
    {"stock rank 6",
     {WEFT_PERMUTE, .perm = WEFT_LIST(5, 4, 3, 2, 1, 0)},
     {WEFT_F32, .shape = WEFT_LIST(9, 8, 7, 6, 5, 12)}},
    {"stock copy",
     {WEFT_PERMUTE, .perm = WEFT_LIST(1, 0, 2)},
     {WEFT_F32, .shape = WEFT_LIST(12, 197, 64)}},
    {"stock short pad",
     {WEFT_PAD, .before = WEFT_LIST(0, 1, 1), .after = WEFT_LIST(0, 1, 1)},
     {WEFT_S8, .shape = WEFT_LIST(256, 7, 7)}},
    {"stock long pad",
     {WEFT_PAD, .before = WEFT_LIST(0, 3, 3), .after = WEFT_LIST(0, 3, 3), .border = WEFT_REFLECT},
     {WEFT_F32, .shape = WEFT_LIST(3, 300, 300)}},
};

static double now(void) {
  struct timespec time;
  timespec_get(&time, TIME_UTC);
  return (double)(time.tv_sec % 100000) * 1e9 + (double)time.tv_nsec;
}

/* Sets `least` to the least time of `call`, in nanoseconds. */
#define TIME(least, call)                                                                          \
  for (int round = 0; round < 100; round++) {                                                      \
    const double start = now();                                                                    \
    for (int repeat = 0; repeat < 500; repeat++) (call);                                           \
    const double each = (now() - start) / 500;                                                     \
    (least) = round == 0 || each < (least) ? each : (least);                                       \
  }

static weft_plan *plan_of(const example *e) {
  weft_plan *plan;
  if (weft_plan_move(&plan, &e->op, &e->src, NULL, WEFT_SEARCH(&weft_overhead_kernels, &weft_stock),
                     NULL))
    abort();
  return plan;
}

int main(void) {
  double least = 0, bare = 0, header = 0;
  for (int i = 0; i < WEFT_COUNT(examples); i++) {
    TIME(least, weft_plan_free(plan_of(&examples[i])))
    printf("plan and free, %-18s %6.0f ns\n", examples[i].name, least);
  }
  static uint8_t src[64], dst[64];
  weft_plan *plan = plan_of(&examples[0]);
  TIME(bare, plan->exact(src, dst, 0, 0, 1))
  TIME(least, weft_run(plan, src, dst))
  TIME(header, weft_overhead_kernels_tiny(src, dst))
  printf("weft_run adds %.1f ns to its kernel, and a header's function %.1f ns\n", least - bare,
         header - bare);
  weft_plan_free(plan);
  if (weft_plan_move(&plan, &examples[0].op, &examples[0].src, NULL, WEFT_SEARCH(&weft_stock),
                     NULL))
    abort();
  const weft_pass *pass = plan->schedule.passes;
  TIME(bare,
       pass->tile->run(&pass->args, src, dst, pass->args.outer.count, pass->args.inner.count, 0))
  TIME(least, weft_run(plan, src, dst))
  printf("weft_run adds %.1f ns to a stock tile\n", least - bare);
  weft_plan_free(plan);
  return 0;
}
