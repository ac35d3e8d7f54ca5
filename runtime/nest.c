/* The one loop nest that stock and family tiles run under. */
#include "schedule.h"

typedef struct call {
  const weft_pass *pass;
  int64_t cut_count;
  uint64_t fill;
} call;

static int64_t count_of(const call *c, int level) {
  return level == c->pass->cut ? c->cut_count : c->pass->loops[level].count;
}

static inline void run_tile(const call *c, const uint8_t *src, uint8_t *dst) {
  const weft_pass *pass = c->pass;
  pass->tile->run(&pass->args, src, dst, count_of(c, pass->rank - 2), count_of(c, pass->rank - 1),
                  c->fill);
}

/* It recurses once for each loop outside the tile. */
static void run_loops(const call *c, int level, const uint8_t *src, uint8_t *dst) {
  const weft_loop *loop = &c->pass->loops[level];
  const int64_t count = count_of(c, level);
  if (level == c->pass->rank - 3) {
    for (int64_t i = 0; i < count; i++) run_tile(c, src + i * loop->src, dst + i * loop->dst);
    return;
  }
  for (int64_t i = 0; i < count; i++)
    run_loops(c, level + 1, src + i * loop->src, dst + i * loop->dst);
}

void weft_run_schedule(const weft_schedule *schedule, WEFT_KERNEL_PARAMS) {
  const weft_loop *cut = &schedule->cut;
  weft_slab slab = weft_first_slab(schedule->indices, schedule->grains, part, parts);
  while (weft_next_slab(&slab, cut->count, cut->period, schedule->grains, schedule->most)) {
    int64_t from = slab.at * cut->src, to = slab.at * cut->dst, rest = slab.index;
    bool outside = false;
    for (int k = schedule->rank - 1; k >= 0; k--) {
      const weft_axis *axis = &schedule->axes[k];
      const int64_t i = k ? rest % weft_total(axis) : rest;
      const int64_t folded = weft_fold(axis->border, i - axis->before, axis->extent);
      if (k) rest /= weft_total(axis);
      outside |= folded < 0;
      from += folded * axis->src;
      to += i * axis->dst;
    }
    for (const weft_pass *pass = schedule->passes; pass; pass = pass->next) {
      if (outside != (pass->reads == WEFT_READS_NOTHING) ||
          (pass->only >= 0 && pass->only != slab.at))
        continue;
      const call c = {pass, slab.count, fill};
      const uint8_t *input =
          (pass->reads == WEFT_READS_SRC ? src + from : dst + to) + pass->src_offset;
      if (pass->rank == 2)
        run_tile(&c, input, dst + to + pass->dst_offset);
      else
        run_loops(&c, 0, input, dst + to + pass->dst_offset);
    }
  }
  if (schedule->streams) WEFT_FENCE();
}
