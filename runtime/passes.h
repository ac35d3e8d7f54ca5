/* A schedule while it is built, for schedule.c and borders.c. */
#ifndef WEFT_PASSES_H
#define WEFT_PASSES_H

#include "schedule.h"

enum {
  SLAB_BYTES = 64 << 10, /* below this, work is not cut */
  LONG_RUN = 1 << 10     /* is copied at full speed, however it is aligned */
};

typedef struct builder {
  weft_schedule *schedule;
  weft_pass **tail;
  const weft_toolbox *toolbox;
  int64_t bytes, touched; /* written, and with those read */
  const weft_axis *cut;   /* the axis that all of several passes have cut, or NULL */
  int64_t only;           /* as in weft_pass, for the next ones */
} builder;

/* The loops of one pass, outermost first, with the axes that they came from. */
typedef struct nest {
  int count;
  weft_loop loops[WEFT_MAX_AXES + 4];
  int axes[WEFT_MAX_AXES + 4];
} nest;

static inline void drop_outer(nest *n, int count) {
  n->count -= count;
  memmove(n->loops, n->loops + count, (size_t)n->count * sizeof *n->loops);
}

/* A pass whose output later passes will read is never `final`, and so stays in the cache. */
weft_status weft_start_fit(weft_fit *fit, const builder *b, const weft_move *move, bool final);

/* Lists the axes that the tile leaves, with the nearest neighbours innermost. */
void weft_order_loops(nest *n, const weft_fit *fit);

void weft_set_cut(weft_schedule *schedule, weft_loop loop, int64_t grain, int64_t most);

/* Moves the first `count` loops out of the nest, to be counted by the slab's index. */
weft_status weft_set_slab_axes(weft_schedule *schedule, nest *n, int count, const weft_move *move);

/* Adds a pass that shares its slabs with others. Its move lacks the axes that the slabs run over.
 */
weft_status weft_add_shared_pass(builder *b, weft_fit *fit, nest *n, weft_reads reads);

/* Whether borders will copy much of the interior. */
bool weft_reads_back(const weft_move *move);

/* Adds the fit's pass, and those for each border that its tile does not write. */
weft_status weft_schedule_bordered(builder *b, weft_fit *fit, nest *n);

/* A block that is slow to build is better built once. Its repeats are then an edge border. Those
 * that are too far apart for the cache, or that would save little, are left for slabs to count. */
bool weft_repeats_as_borders(weft_move *bordered, const builder *b, const weft_fit *fit);

#endif
