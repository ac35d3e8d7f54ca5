/* Orders the loops around a tile, and cuts the work into slabs. */
#include "passes.h"

enum {
  BLOCK_BYTES = 8 << 10, /* what a blocked loop may touch before its neighbour comes back to it */
  ENOUGH_GRAINS = 32     /* to share evenly between threads */
};

weft_status weft_start_fit(weft_fit *fit, const builder *b, const weft_move *move, bool final) {
  const int64_t widest = weft_vector_bytes(b->toolbox->isa);
  *fit = (weft_fit){.move = move,
                    .toolbox = b->toolbox,
                    .touched = final ? b->touched : 0,
                    .grain = {1, 1},
                    .vector = weft_min(widest, weft_knob(b->toolbox->knobs.vector, widest))};
  return weft_fit_tile(fit);
}

/* The bytes between neighbours on an axis, by default on the side where they are closer. Single
 * elements suffer more from scattered writes than from scattered reads. */
static int64_t nearness(const weft_fit *fit, int64_t src, int64_t dst) {
  const int64_t order = weft_knob(fit->toolbox->knobs.order, fit->order);
  if (!src && order != 1 && dst >= LONG_RUN / 4 && dst < LONG_RUN)
    return 0; /* rows to write side by side */
  return !src || order == 1 ? dst
         : order == 2       ? weft_abs(src)
                            : weft_min(weft_abs(src) * (fit->loops ? 1 : 2), dst);
}

void weft_order_loops(nest *n, const weft_fit *fit) {
  const weft_move *move = fit->move;
  n->count = 0;
  for (int k = 0; k < move->rank; k++) {
    const weft_axis *axis = &move->axes[k];
    if (fit->used & weft_bit(k)) continue;
    const bool innermost = fit->loops == 0 && k == move->rank - 1;
    int place = n->count++;
    for (; place && !innermost &&
           nearness(fit, n->loops[place - 1].src, n->loops[place - 1].dst) <
               nearness(fit, axis->src, axis->dst);
         place--) {
      n->loops[place] = n->loops[place - 1];
      n->axes[place] = n->axes[place - 1];
    }
    n->loops[place] = (weft_loop){axis->extent, axis->src, axis->dst, 1};
    n->axes[place] = k;
  }
}

static void prepend(nest *n, weft_loop loop) {
  memmove(n->loops + 1, n->loops, (size_t)n->count++ * sizeof *n->loops);
  n->loops[0] = loop;
}

/* Appends the tile's own loops. Where an element tile's would be very short, a longer one from
 * further out becomes its inner loop. */
static void finish_loops(nest *n, weft_fit *fit) {
  const int last = n->count - 1;
  if (fit->loops == 0 && fit->args.width < 64) {
    int64_t inside = 1;
    int longer = last;
    while (longer > 0 && n->loops[longer].count <= 4) inside *= n->loops[longer--].count;
    if (longer >= 0 && n->loops[longer].count > 8 && inside <= 32 &&
        inside * fit->args.width < 256) {
      const weft_loop loop = n->loops[longer];
      const int axis = n->axes[longer];
      for (int k = longer; k < last; k++)
        n->loops[k] = n->loops[k + 1], n->axes[k] = n->axes[k + 1];
      n->loops[last] = loop, n->axes[last] = axis;
    }
  }
  if (fit->loops == 2 && fit->args.ahead && n->count) fit->args.next = n->loops[last].src;
  if (fit->loops == 2) n->loops[n->count++] = fit->args.outer;
  if (fit->loops >= 1) n->loops[n->count++] = fit->args.inner;
}

/* Takes over the fit's table. `cut` counts from the first of `n`'s loops. */
static weft_status add_pass(builder *b, weft_fit *fit, nest *n, int cut, weft_reads reads) {
  for (; n->count < 2; cut += cut >= 0) prepend(n, (weft_loop){1, 0, 0, 1});
  weft_pass *pass = malloc(sizeof *pass + (size_t)n->count * sizeof(weft_loop));
  if (!pass) {
    free(fit->table);
    return WEFT_NO_MEMORY;
  }
  *pass = (weft_pass){.key = fit->key,
                      .args = fit->args,
                      .table = fit->table,
                      .reads = reads,
                      .src_offset = fit->src_offset,
                      .dst_offset = fit->dst_offset,
                      .rank = n->count,
                      .only = b->only,
                      .cut = cut};
  memcpy(pass->loops, n->loops, (size_t)n->count * sizeof(weft_loop));
  if (cut >= 0) pass->loops[cut].count = WEFT_ANY;
  pass->args.outer = pass->loops[pass->rank - 2];
  pass->args.inner = pass->loops[pass->rank - 1];
  b->schedule->streams |= pass->args.stream != 0;
  *b->tail = pass;
  b->tail = &pass->next;
  if (!b->toolbox->family) return WEFT_OK;
  pass->tile = weft_find_tile(b->toolbox, pass->key, &pass->args);
  return pass->tile ? WEFT_OK : WEFT_NO_KERNEL;
}

void weft_set_cut(weft_schedule *schedule, weft_loop loop, int64_t grain, int64_t most) {
  /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every loop's period is 1 or more */
  const int64_t periods = grain / loop.period;
  schedule->cut = (weft_loop){loop.count, periods * loop.src, periods * loop.dst, grain};
  schedule->grains = loop.count / grain;
  schedule->most = most;
}

weft_status weft_set_slab_axes(weft_schedule *schedule, nest *n, int count, const weft_move *move) {
  if (count == 0) return WEFT_OK;
  schedule->axes = malloc((size_t)count * sizeof(weft_axis));
  if (!schedule->axes) return WEFT_NO_MEMORY;
  for (schedule->rank = 0; schedule->rank < count; schedule->rank++) {
    schedule->axes[schedule->rank] = move->axes[n->axes[schedule->rank]];
    schedule->indices *= weft_total(&schedule->axes[schedule->rank]);
  }
  drop_outer(n, count);
  return WEFT_OK;
}

/* The grain at which to block the inner loop, if the outer one comes back to the same lines. */
static int64_t blocking(const nest *n, const weft_fit *fit) {
  if (fit->loops == 2 || n->count < 2) return 0;
  const weft_loop *outer = &n->loops[n->count - 2], *inner = outer + 1;
  if (weft_abs(outer->src) >= weft_abs(inner->src) && outer->dst >= inner->dst) return 0;
  const int64_t stride = weft_max(weft_abs(inner->src), inner->dst);
  if (stride == 1 && inner->count <= 4 * (int64_t)SLAB_BYTES)
    return 0; /* a run that the cache holds is best copied whole */
  const int64_t touched = weft_min(stride, weft_max(fit->args.width, 256));
  const int64_t bytes =
      weft_knob(fit->toolbox->knobs.band, fit->args.stream ? BLOCK_BYTES / 2 : BLOCK_BYTES);
  const int64_t grain = (bytes / touched + fit->grain[1] - 1) / fit->grain[1] * fit->grain[1];
  return grain >= 4 && 2 * grain <= inner->count ? grain : 0;
}

static weft_status schedule_alone(builder *b, weft_fit *fit, nest *n) {
  finish_loops(n, fit);
  const int outside = (int)weft_max(n->count - 2, 0);
  int cut = -1;
  int64_t grain = b->bytes > SLAB_BYTES / 2 ? blocking(n, fit) : 0;
  if (grain) {
    cut = n->count - 1;
    weft_set_cut(b->schedule, n->loops[cut], grain, 1);
  } else if (b->bytes > SLAB_BYTES) {
    int64_t indices = 1, best = 1;
    for (int k = 0; k < n->count && best < ENOUGH_GRAINS; k++) {
      grain = k < n->count - 2 ? 1 : fit->grain[k - (n->count - 2)];
      if (indices * (n->loops[k].count / grain) > best) {
        best = indices * (n->loops[k].count / grain);
        weft_set_cut(b->schedule, n->loops[cut = k], grain, WEFT_LIMIT);
      }
      if (k < outside) indices *= n->loops[k].count;
    }
  }
  const int dropped = (int)weft_min(weft_max(cut, 0), outside);
  const weft_status status = weft_set_slab_axes(b->schedule, n, dropped, fit->move);
  if (status == WEFT_OK) return add_pass(b, fit, n, cut - dropped, WEFT_READS_SRC);
  free(fit->table);
  return status;
}

weft_status weft_add_shared_pass(builder *b, weft_fit *fit, nest *n, weft_reads reads) {
  finish_loops(n, fit);
  const bool cuts = b->cut && b->only < 0;
  if (cuts)
    prepend(n, (weft_loop){0, reads == WEFT_READS_SRC ? b->cut->src : b->cut->dst, b->cut->dst, 1});
  /* Slabs count from the cut axis's interior, and a pass for one slab from the axis's start. */
  const int64_t origin = cuts ? b->cut->before * b->cut->dst : -b->only * b->schedule->cut.dst;
  fit->dst_offset += origin;
  fit->src_offset += reads == WEFT_READS_SRC ? 0 : origin;
  return add_pass(b, fit, n, cuts ? 0 : -1, reads);
}

weft_status weft_schedule_move(weft_schedule *schedule, const weft_move *move,
                               const weft_toolbox *toolbox) {
  *schedule = (weft_schedule){.indices = 1, .cut = {1, 0, 0, 1}, .grains = 1, .most = 1};
  if (move->width == 0) return WEFT_OK;
  int64_t read = move->kind == WEFT_FILL ? 0 : move->width;
  for (int k = 0; k < move->rank; k++) read *= move->axes[k].src ? move->axes[k].extent : 1;
  const int64_t bytes = weft_bytes_written(move);
  builder b = {schedule, &schedule->passes, toolbox, bytes, bytes + read, NULL, -1};
  weft_fit fit;
  WEFT_TRY(weft_start_fit(&fit, &b, move, !weft_reads_back(move)));
  weft_move bordered;
  if (weft_repeats_as_borders(&bordered, &b, &fit)) {
    free(fit.table);
    WEFT_TRY(weft_start_fit(&fit, &b, move = &bordered, false));
    fit.order = 1;
  }
  nest n;
  weft_order_loops(&n, &fit);
  for (int k = 0; k < move->rank; k++) {
    if (weft_padded(&move->axes[k]) && !(fit.bordered & weft_bit(k)))
      return weft_schedule_bordered(&b, &fit, &n);
  }
  return schedule_alone(&b, &fit, &n);
}

void weft_schedule_free(weft_schedule *schedule) {
  for (weft_pass *pass = schedule->passes, *next; pass; pass = next) {
    next = pass->next;
    free(pass->table);
    free(pass);
  }
  free(schedule->axes);
  *schedule = (weft_schedule){0};
}
