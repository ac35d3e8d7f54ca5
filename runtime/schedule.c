/* Orders the loops around a tile, cuts the work into slabs, and adds the passes that write borders.
 *
 * A padded move first writes its interior. Each border is then a plain move of its own, from the
 * constant or from the interior just written, while that slab is still in the cache. So any tile
 * can be padded, and each output byte comes from one pass. */
#include "schedule.h"

enum {
  SLAB_BYTES = 64 << 10, /* below this, work is not cut */
  LEAST_SLAB = 2 << 10,  /* a smaller slab would spend its time starting passes */
  BLOCK_BYTES = 8 << 10, /* what a blocked loop may touch before its neighbour comes back to it */
  LONG_RUN = 1 << 10,    /* is copied at full speed, however it is aligned */
  ENOUGH_GRAINS = 32     /* to share evenly between threads */
};

typedef struct builder {
  weft_schedule *schedule;
  weft_pass **tail;
  const weft_toolbox *toolbox;
  int64_t bytes, touched; /* written, and with those read */
  const weft_axis *cut;   /* the axis that all of several passes have cut, or NULL */
} builder;

/* The loops of one pass, outermost first, with the axes that they came from. */
typedef struct nest {
  int count;
  weft_loop loops[WEFT_MAX_AXES + 4];
  int axes[WEFT_MAX_AXES + 4];
} nest;

/* A pass whose output later passes will read is never `final`, and so stays in the cache. */
static weft_status start_fit(weft_fit *fit, const builder *b, const weft_move *move, bool final) {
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

/* Lists the axes that the tile leaves, with the nearest neighbours innermost. */
static void order_loops(nest *n, const weft_fit *fit) {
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

static void drop_outer(nest *n, int count) {
  n->count -= count;
  memmove(n->loops, n->loops + count, (size_t)n->count * sizeof *n->loops);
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

static void set_cut(weft_schedule *schedule, weft_loop loop, int64_t grain, int64_t most) {
  /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every loop's period is 1 or more */
  const int64_t periods = grain / loop.period;
  schedule->cut = (weft_loop){loop.count, periods * loop.src, periods * loop.dst, grain};
  schedule->grains = loop.count / grain;
  schedule->most = most;
}

/* Moves the first `count` loops out of the nest, to be counted by the slab's index. */
static weft_status set_slab_axes(weft_schedule *schedule, nest *n, int count,
                                 const weft_move *move) {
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
    set_cut(b->schedule, n->loops[cut], grain, 1);
  } else if (b->bytes > SLAB_BYTES) {
    int64_t indices = 1, best = 1;
    for (int k = 0; k < n->count && best < ENOUGH_GRAINS; k++) {
      grain = k < n->count - 2 ? 1 : fit->grain[k - (n->count - 2)];
      if (indices * (n->loops[k].count / grain) > best) {
        best = indices * (n->loops[k].count / grain);
        set_cut(b->schedule, n->loops[cut = k], grain, WEFT_LIMIT);
      }
      if (k < outside) indices *= n->loops[k].count;
    }
  }
  const int dropped = (int)weft_min(weft_max(cut, 0), outside);
  const weft_status status = set_slab_axes(b->schedule, n, dropped, fit->move);
  if (status == WEFT_OK) return add_pass(b, fit, n, cut - dropped, WEFT_READS_SRC);
  free(fit->table);
  return status;
}

/* Adds a pass that shares its slabs with others. `move` lacks the axes that the slabs run over. */
static weft_status add_shared_pass(builder *b, weft_fit *fit, nest *n, weft_reads reads) {
  finish_loops(n, fit);
  if (b->cut)
    prepend(n, (weft_loop){0, reads == WEFT_READS_SRC ? b->cut->src : b->cut->dst, b->cut->dst, 1});
  return add_pass(b, fit, n, b->cut ? 0 : -1, reads);
}

static weft_status add_border(builder *b, weft_move *move, weft_reads reads, bool final) {
  weft_canonicalise(move);
  weft_fit fit;
  WEFT_TRY(start_fit(&fit, b, move, final || move->kind == WEFT_FILL));
  fit.src_offset += move->src_offset;
  fit.dst_offset += move->dst_offset;
  nest n;
  order_loops(&n, &fit);
  return add_shared_pass(b, &fit, &n, reads);
}

/* The part of a slab that is written so far, less `absent` axes, as a move onto itself. */
static void written_box(weft_move *box, const weft_move *move, uint64_t absent, uint64_t bordered) {
  weft_start_move(box, WEFT_MOVE, move->width);
  for (int k = 0; k < move->rank; k++) {
    const weft_axis *axis = &move->axes[k];
    if (absent & weft_bit(k)) continue;
    const bool whole = bordered & weft_bit(k);
    weft_add_axis(box, whole ? weft_total(axis) : axis->extent, axis->dst, axis->dst);
    box->src_offset = box->dst_offset += whole ? 0 : axis->before * axis->dst;
  }
}

static int64_t border_period(const weft_axis *axis) {
  if (axis->border == WEFT_WRAP) return axis->extent;
  return axis->border == WEFT_REFLECT ? 2 * axis->extent - 2 : 2 * axis->extent;
}

typedef struct side {
  const weft_move *move;
  int axis;
  uint64_t absent, bordered;
  bool final;
} side;

/* Adds a pass for each straight run of positions `from` up to `to`, repeated `times` periods. */
static weft_status add_runs(builder *b, const side *s, const weft_axis *axis, int64_t from,
                            int64_t to, int64_t times) {
  const int64_t period = border_period(axis);
  for (int64_t length; from < to && times; from += length) {
    int64_t step = 0;
    length = to - from;
    if (axis->border > WEFT_EDGE) {
      const int64_t phase = weft_mod(from, period);
      const int64_t turn = axis->border == WEFT_WRAP ? period : period / 2;
      step = phase < turn ? 1 : -1;
      length = weft_min(length, (phase < turn ? turn : period) - phase);
    }
    weft_move border;
    written_box(&border, s->move, s->absent | weft_bit(s->axis), s->bordered);
    if (axis->border == WEFT_CONSTANT) border.kind = WEFT_FILL;
    border.src_offset += (axis->before + weft_fold(axis->border, from, axis->extent)) * axis->dst;
    border.dst_offset += (axis->before + from) * axis->dst;
    weft_add_axis(&border, length, step * axis->dst, axis->dst);
    if (times > 1) weft_add_axis(&border, times, 0, period * axis->dst);
    WEFT_TRY(add_border(b, &border, WEFT_READS_DST, s->final));
  }
  return WEFT_OK;
}

static weft_status add_side(builder *b, const side *s, int64_t from, int64_t amount) {
  weft_axis axis = s->move->axes[s->axis];
  if (axis.border == WEFT_EDGE && axis.dst > 16 && axis.dst < LONG_RUN / 4 &&
      amount * axis.dst >= 2 * LONG_RUN) {
    /* Once there are enough copies of a short edge to make a long run, that run wraps. */
    const int64_t first = LONG_RUN / axis.dst;
    WEFT_TRY(add_runs(b, s, &axis, from, from + first, 1));
    axis = (weft_axis){first, 0, axis.dst, WEFT_WRAP, axis.before + from, 0};
    from = first, amount -= first;
  }
  const int64_t period = border_period(&axis),
                times = axis.border > WEFT_EDGE ? amount / period : 0;
  WEFT_TRY(add_runs(b, s, &axis, from, from + period, times));
  return add_runs(b, s, &axis, from + times * period, from + amount, 1);
}

/* No canonical move has such an axis, only one from repeats_as_borders. */
static bool is_repeat(const weft_axis *axis) {
  return axis->border == WEFT_EDGE && !axis->src;
}

/* Gives outer loops to the slabs until one fits the cache. Returns how many the index counts. */
static int choose_slabs(builder *b, const weft_move *move, const nest *n) {
  int count = 0;
  for (int64_t bytes = b->bytes; count < n->count && bytes > SLAB_BYTES; count++) {
    const weft_axis *axis = &move->axes[n->axes[count]];
    bytes /= weft_total(axis);
    if (weft_padded(axis) && (bytes < LEAST_SLAB || is_repeat(axis))) break;
    if (weft_padded(axis) || bytes > SLAB_BYTES) continue;
    b->cut = axis;
    set_cut(b->schedule, n->loops[count], weft_max(SLAB_BYTES / 4 / bytes, 1), 1);
    break;
  }
  return count;
}

static weft_status schedule_bordered(builder *b, weft_fit *fit, nest *n) {
  const weft_move *move = fit->move;
  const int counted = choose_slabs(b, move, n);
  side s = {move, 0, 0, fit->bordered, false};
  bool skips = false;
  for (int i = 0; i < counted + (b->cut != NULL); i++) {
    const weft_axis *axis = &move->axes[n->axes[i]];
    s.absent |= weft_bit(n->axes[i]);
    skips |= weft_padded(axis) && axis->border == WEFT_CONSTANT;
  }
  uint64_t left = 0; /* the axes whose borders are still to add */
  for (int k = 0; k < move->rank; k++) {
    if (!weft_padded(&move->axes[k]) || (s.absent | s.bordered) & weft_bit(k)) continue;
    fit->dst_offset += move->axes[k].before * move->axes[k].dst;
    left |= weft_bit(k);
  }
  if (set_slab_axes(b->schedule, n, counted, move) != WEFT_OK) {
    free(fit->table);
    return WEFT_NO_MEMORY;
  }
  drop_outer(n, b->cut != NULL);
  WEFT_TRY(add_shared_pass(b, fit, n, WEFT_READS_SRC));

  for (s.axis = move->rank; s.axis-- > 0;) {
    const weft_axis *axis = &move->axes[s.axis];
    if (!(left & weft_bit(s.axis))) continue;
    left -= weft_bit(s.axis);
    s.final = !left && axis->dst >= LONG_RUN;
    WEFT_TRY(add_side(b, &s, -axis->before, axis->before));
    WEFT_TRY(add_side(b, &s, axis->extent, axis->after));
    s.bordered |= weft_bit(s.axis);
  }
  if (!skips) return WEFT_OK;
  weft_move blank;
  written_box(&blank, move, s.absent, UINT64_MAX);
  blank.kind = WEFT_FILL;
  return add_border(b, &blank, WEFT_READS_NOTHING, true);
}

/* A block that is slow to build is better built once. Its repeats are then an edge border. Those
 * that are too far apart for the cache, or that would save little, are left for slabs to count. */
static bool repeats_as_borders(weft_move *bordered, const weft_fit *fit) {
  const weft_tile_kind kind = weft_kind_of(fit->key);
  const uint8_t a = (uint8_t)(fit->key >> 8);
  const int64_t run = fit->args.width * (fit->loops ? fit->args.inner.count : 1);
  if ((kind == WEFT_TILE_COPY || kind == WEFT_TILE_REPEAT) &&
      (run >= LONG_RUN / 2 || fit->args.stream))
    return false;
  const bool slow = kind == WEFT_TILE_COPY     ? run < 32
                    : kind == WEFT_TILE_REPEAT ? run < 64
                                               : kind == WEFT_TILE_SHUFFLE && a > 2;
  int64_t repeats = 1;
  for (int k = fit->move->rank - 1; k >= 0; k--) {
    const weft_axis *axis = &fit->move->axes[k];
    const bool short_run = axis->dst < LONG_RUN / 4 && (!slow || k == fit->move->rank - 1);
    if (axis->src || weft_padded(axis) || axis->dst >= (repeats < 32 ? 4 : 1) * SLAB_BYTES ||
        axis->extent * axis->dst < (short_run ? 3 * LONG_RUN
                                    : slow    ? 256
                                              : LONG_RUN))
      continue;
    if (repeats == 1) *bordered = *fit->move;
    bordered->axes[k] =
        (weft_axis){.extent = 1, .dst = axis->dst, .border = WEFT_EDGE, .after = axis->extent - 1};
    repeats *= axis->extent;
  }
  return repeats > 1;
}

weft_status weft_schedule_move(weft_schedule *schedule, const weft_move *move,
                               const weft_toolbox *toolbox) {
  *schedule = (weft_schedule){.indices = 1, .cut = {1, 0, 0, 1}, .grains = 1, .most = 1};
  if (move->width == 0) return WEFT_OK;
  int64_t read = move->kind == WEFT_FILL ? 0 : move->width;
  for (int k = 0; k < move->rank; k++) read *= move->axes[k].src ? move->axes[k].extent : 1;
  const int64_t bytes = weft_bytes_written(move);
  builder b = {schedule, &schedule->passes, toolbox, bytes, bytes + read, NULL};
  weft_fit fit;
  WEFT_TRY(start_fit(&fit, &b, move, true));
  weft_move bordered;
  if (repeats_as_borders(&bordered, &fit)) {
    free(fit.table);
    WEFT_TRY(start_fit(&fit, &b, move = &bordered, false));
    fit.order = 1;
  }
  nest n;
  order_loops(&n, &fit);
  for (int k = 0; k < move->rank; k++) {
    if (weft_padded(&move->axes[k]) && !(fit.bordered & weft_bit(k)))
      return schedule_bordered(&b, &fit, &n);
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
