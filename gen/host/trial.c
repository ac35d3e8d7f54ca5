/* What the trials of moves and warps share: memory, plans and runs. */
#include "trial.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static bool is_warp(const trial *t) {
  return t->move.kind == WEFT_WARP_PROBLEM;
}

/* It finishes its last word, for which trial_noise leaves room. */
void trial_scramble(uint8_t *bytes, size_t size, uint64_t seed) {
  for (size_t i = 0; i < size; i += sizeof seed) {
    seed ^= seed << 13, seed ^= seed >> 7, seed ^= seed << 17;
    memcpy(bytes + i, &seed, sizeof seed);
  }
}

/* Large buffers ask for huge pages, as NumPy's do. */
uint8_t *trial_noise(trial *t, size_t size, uint64_t seed) {
  const size_t alignment = size >= 2 * (size_t)HUGE_PAGE ? HUGE_PAGE : 64;
  const size_t room = (size + alignment) / alignment * alignment;
  void *block;
  if (posix_memalign(&block, alignment, room) != 0) return NULL;
#ifdef MADV_HUGEPAGE
  if (alignment == HUGE_PAGE) madvise(block, room, MADV_HUGEPAGE);
#endif
  trial_scramble(block, size, seed);
  return t->blocks[t->block_count++] = block;
}

weft_status trial_open(trial *t, const char *signature, uint64_t fill, weft_cl *cl,
                       weft_error *error) {
  *t = (trial){.cl = cl, .move.kind = WEFT_WARP_PROBLEM, .current = -1};
  WEFT_TRY(strstr(signature, "warp ") ? weft_parse_warp(signature, &t->warp, error)
                                      : weft_parse_signature(signature, &t->move, error));
  t->move.fill = fill;
  if (is_warp(t) ? trial_prepare_warp(t) : trial_prepare_move(t)) return WEFT_OK;
  return WEFT_FAIL(error, WEFT_NO_MEMORY, "there is not enough memory for its tensors");
}

void trial_close(trial *t) {
  for (int i = 0; i < t->block_count; i++) free(t->blocks[i]);
  for (int i = 0; i < TRIAL_TENSORS; i++) weft_cl_release(t->cl, t->addresses[i].buffer);
  weft_cl_release(t->cl, t->device_spare);
}

weft_status trial_plan(const trial *t, trial_contender *c, const weft_table *table, weft_isa isa,
                       const char *knobs, weft_error *error) {
  const weft_search search = {(const weft_table *const[]){table, NULL}, isa};
  if (t->cl && is_warp(t))
    return weft_cl_plan_tuned_warp(&c->on_device, t->cl, &t->warp, knobs, error);
  if (t->cl) {
    return weft_cl_plan_canonical(&c->on_device, t->cl, &t->move, knobs, -t->ranges[TRIAL_SRC].low,
                                  0, error);
  }
  return is_warp(t) ? weft_plan_warp(&c->plan, &t->warp, &search, error)
                    : weft_plan_canonical(&c->plan, &t->move, &search, error);
}

void trial_drop(trial_contender *c) {
  weft_plan_free(c->plan);
  weft_cl_plan_free(c->on_device);
}

weft_status trial_run(const trial *t, const trial_contender *c, weft_error *error) {
  if (is_warp(t)) {
    return t->cl ? weft_cl_run_warp(c->on_device, &t->args, error)
                 : weft_run_warp(c->plan, &t->args, error);
  }
  return t->cl ? weft_cl_run(c->on_device, t->data[TRIAL_SRC], t->data[TRIAL_DST], error)
               : weft_run(c->plan, t->data[TRIAL_SRC], t->data[TRIAL_DST]);
}

weft_status trial_check(trial *t, const trial_contender *c, bool *right, weft_error *error) {
  return (is_warp(t) ? trial_check_warp : trial_check_move)(t, c, right, error);
}
