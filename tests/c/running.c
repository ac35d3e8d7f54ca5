/* The promises about running: no allocation, and any number of threads. */
#include "common.h"

#include <pthread.h>

Test(running, a_plan_allocates_nothing) {
  for (uint64_t seed = 0; seed < 200; seed++) {
    rng r = {seed};
    const problem p = random_problem(&r, 100000);
    buffer src = guarded(&r, &p.src), dst = guarded(&r, &p.dst);
    weft_plan *plan = stock_plan(&p);
    cr_assert_gt(heap.calls, 0);
    heap.calls = 0;
    const weft_status status = weft_run(plan, src.data, dst.data);
    const long calls = heap.calls;
    cr_assert(status == WEFT_OK && calls == 0);
    weft_plan_free(plan);
    release(&src);
    release(&dst);
  }
}

enum { THREADS = 4 };

typedef struct share {
  const weft_plan *plan;
  const uint8_t *src;
  uint8_t *dst;
  int part;
} share;

static void *run_share(void *argument) {
  const share *s = argument;
  weft_run_part(s->plan, s->src, s->dst, s->part, THREADS);
  return NULL;
}

Test(running, threads_share_one_plan) {
  for (uint64_t seed = 0; seed < 100; seed++) {
    rng r = {seed};
    const problem p = random_problem(&r, 300000);
    trial t = start_trial(&r, &p);
    weft_plan *plan = stock_plan(&p);
    pthread_t threads[THREADS];
    share shares[THREADS];
    for (int i = 0; i < THREADS; i++) {
      shares[i] = (share){plan, t.src.data, t.dst.data, i};
      cr_assert_eq(pthread_create(&threads[i], NULL, run_share, &shares[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    cr_assert(end_trial(&t), "seed %d", (int)seed);
    weft_plan_free(plan);
  }
}
