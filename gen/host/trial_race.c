/* Times contenders on the same tensors. They take turns, so that a slow spell falls on them all. */
#include "trial.h"

#include <math.h>
#include <time.h>

/* A reading of the clock spans at least the first. A run longer than the second has flushed what
 * the last contender left in the cache, so needs no others to warm it. */
static const double least_reading = 50e-6, long_run = 5e-3;
enum { READINGS_IN_TURN = 3 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static weft_status upload(trial *t, weft_error *error) {
  for (int i = 0; i < TRIAL_TENSORS && t->data[i]; i++) {
    const weft_range range = t->ranges[i];
    t->addresses[i].offset = (size_t)-range.low;
    WEFT_TRY(weft_cl_allocate(t->cl, (size_t)(range.high - range.low), t->data[i] + range.low,
                              &t->addresses[i].buffer, error));
  }
  return weft_cl_allocate(t->cl, t->bytes, t->spare, &t->device_spare, error);
}

static weft_status enqueue(const trial *t, const trial_contender *c, weft_error *error) {
  const weft_cl_warp_buffers at = {.src = t->addresses[TRIAL_SRC],
                                   .dst = t->addresses[TRIAL_DST],
                                   .chroma = t->addresses[TRIAL_CHROMA]};
  if (!t->bytes) return WEFT_OK;
  if (!c->on_device) {
    return weft_cl_check(t->cl->api.EnqueueCopyBuffer(t->cl->queue, t->device_spare, at.dst.buffer,
                                                      0, 0, t->bytes, 0, NULL, NULL),
                         "copy a buffer", error);
  }
  return t->move.kind == WEFT_WARP_PROBLEM
             ? weft_cl_enqueue_warp(c->on_device, &t->args, &at, NULL, error)
             : weft_cl_enqueue(c->on_device, at.src, at.dst, NULL, error);
}

static weft_status read_clock(const trial *t, const trial_contender *c, double *seconds,
                              weft_error *error) {
  void *(*volatile copy)(void *, const void *, size_t) = memcpy;
  const double start = now();
  for (int64_t i = 0; i < c->repeats; i++) {
    if (t->cl)
      WEFT_TRY(enqueue(t, c, error));
    else if (c->plan)
      trial_run(t, c, NULL);
    else
      copy(t->data[TRIAL_DST], t->spare, t->bytes);
  }
  if (t->cl) WEFT_TRY(weft_cl_check(t->cl->api.Finish(t->cl->queue), "finish a run", error));
  *seconds = (now() - start) / (double)c->repeats;
  return WEFT_OK;
}

static weft_status take_turn(const trial *t, trial_contender *c, double *least, weft_error *error) {
  double seconds = 0;
  for (int i = 0; i < READINGS_IN_TURN && seconds < long_run; i++) {
    c->repeats = weft_max(c->repeats, 1);
    WEFT_TRY(read_clock(t, c, &seconds, error));
    *least = fmin(*least, seconds);
    c->repeats = 1 + (int64_t)(least_reading / (*least + 1e-9));
  }
  return WEFT_OK;
}

static weft_status run_lap(trial *t, trial_contender *const *contenders, int count, int lap,
                           double end, weft_error *error) {
  for (int round = 0; round == 0 || now() < end; round++) {
    for (int i = 0; i < count; i++) {
      if (!contenders[i]) continue;
      if (round == 0) contenders[i]->laps[lap] = INFINITY;
      t->current = i;
      t->turns++;
      WEFT_TRY(take_turn(t, contenders[i], &contenders[i]->laps[lap], error));
    }
  }
  t->current = -1;
  return WEFT_OK;
}

weft_status trial_race(trial *t, trial_contender *const *contenders, int count, int laps,
                       double seconds, weft_error *error) {
  if (t->cl) WEFT_TRY(upload(t, error));
  const double start = now();
  for (int lap = 0; lap < laps; lap++)
    WEFT_TRY(run_lap(t, contenders, count, lap, start + seconds * (lap + 1) / laps, error));
  return WEFT_OK;
}
