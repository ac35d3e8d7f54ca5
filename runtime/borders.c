/* Adds the passes that write borders.
 *
 * A padded move first writes its interior. Each border is then a plain move of its own, from the
 * constant or from the interior just written, while that slab is still in the cache. So any tile
 * can be padded, and each output byte comes from one pass. */
#include "passes.h"

enum { LEAST_SLAB = 2 << 10 }; /* a smaller slab would spend its time starting passes */

static weft_status add_border(builder *b, weft_move *move, weft_reads reads, bool final) {
  weft_canonicalise(move);
  weft_fit fit;
  WEFT_TRY(weft_start_fit(&fit, b, move, final || move->kind == WEFT_FILL));
  fit.src_offset += move->src_offset;
  fit.dst_offset += move->dst_offset;
  nest n;
  weft_order_loops(&n, &fit);
  return weft_add_shared_pass(b, &fit, &n, reads);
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

bool weft_reads_back(const weft_move *move) {
  bool much = false;
  for (const weft_axis *axis = move->axes; axis < move->axes + move->rank; axis++) {
    much |= axis->border != WEFT_CONSTANT && axis->dst < LEAST_SLAB &&
            axis->before + axis->after > axis->extent / 16;
  }
  return much;
}

/* No canonical move has such an axis, only one whose repeats became borders. */
static bool is_repeat(const weft_axis *axis) {
  return axis->border == WEFT_EDGE && !axis->src;
}

/* Gives outer loops to the slabs until one fits the cache. Returns how many the index counts. */
static int choose_slabs(builder *b, const weft_move *move, const nest *n) {
  int count = 0;
  for (int64_t bytes = b->bytes; count < n->count && bytes > SLAB_BYTES; count++) {
    const weft_axis *axis = &move->axes[n->axes[count]];
    bytes /= weft_total(axis);
    if (is_repeat(axis)) break;
    if (bytes > SLAB_BYTES || (weft_padded(axis) && bytes >= LEAST_SLAB)) continue;
    /* The slab at each end of a cut must hold all that the border there copies. */
    const int64_t grain = weft_max(SLAB_BYTES / 4 / bytes, weft_max(axis->before, axis->after) + 1);
    if (axis->border == WEFT_WRAP || (weft_padded(axis) && axis->extent < 2 * grain)) break;
    b->cut = axis;
    weft_set_cut(b->schedule, n->loops[count], grain, 1);
    break;
  }
  return count;
}

weft_status weft_schedule_bordered(builder *b, weft_fit *fit, nest *n) {
  const weft_move *move = fit->move;
  const int counted = choose_slabs(b, move, n);
  side s = {move, 0, 0, fit->bordered, false};
  bool skips = false;
  for (int i = 0; i < counted + (b->cut != NULL); i++) {
    const weft_axis *axis = &move->axes[n->axes[i]];
    s.absent |= weft_bit(n->axes[i]);
    skips |= i < counted && weft_padded(axis) && axis->border == WEFT_CONSTANT;
  }
  uint64_t left = 0; /* the axes whose borders are still to add */
  for (int k = 0; k < move->rank; k++) {
    if (!weft_padded(&move->axes[k]) || (s.absent | s.bordered) & weft_bit(k)) continue;
    fit->dst_offset += move->axes[k].before * move->axes[k].dst;
    left |= weft_bit(k);
  }
  if (weft_set_slab_axes(b->schedule, n, counted, move) != WEFT_OK) {
    free(fit->table);
    return WEFT_NO_MEMORY;
  }
  drop_outer(n, b->cut != NULL);
  WEFT_TRY(weft_add_shared_pass(b, fit, n, WEFT_READS_SRC));

  for (s.axis = move->rank; s.axis-- > 0;) {
    const weft_axis *axis = &move->axes[s.axis];
    if (!(left & weft_bit(s.axis))) continue;
    left -= weft_bit(s.axis);
    s.final = !left && axis->dst >= LONG_RUN;
    WEFT_TRY(add_side(b, &s, -axis->before, axis->before));
    WEFT_TRY(add_side(b, &s, axis->extent, axis->after));
    s.bordered |= weft_bit(s.axis);
  }
  if (b->cut && weft_padded(b->cut)) {
    s.axis = (int)(b->cut - move->axes);
    s.absent -= weft_bit(s.axis);
    b->only = 0;
    WEFT_TRY(add_side(b, &s, -b->cut->before, b->cut->before));
    b->only = b->schedule->grains - 1;
    WEFT_TRY(add_side(b, &s, b->cut->extent, b->cut->after));
  }
  if (!skips) return WEFT_OK;
  weft_move blank;
  written_box(&blank, move, s.absent, UINT64_MAX);
  blank.kind = WEFT_FILL;
  return add_border(b, &blank, WEFT_READS_NOTHING, true);
}

bool weft_repeats_as_borders(weft_move *bordered, const builder *b, const weft_fit *fit) {
  const weft_tile_kind kind = weft_kind_of(fit->key);
  const uint8_t a = (uint8_t)(fit->key >> 8);
  const int64_t run = fit->args.width * (fit->loops ? fit->args.inner.count : 1);
  if ((kind == WEFT_TILE_COPY || kind == WEFT_TILE_REPEAT) &&
      (run >= LONG_RUN / 2 || fit->args.stream))
    return false;
  const bool slow = kind == WEFT_TILE_COPY     ? run <= 32
                    : kind == WEFT_TILE_REPEAT ? run < 64
                                               : kind == WEFT_TILE_SHUFFLE && a > 2;
  int64_t repeats = 1;
  for (int k = fit->move->rank - 1; k >= 0; k--) {
    const weft_axis *axis = &fit->move->axes[k];
    /* Beyond the cache, copying back costs more than a fast tile, unless those copies stream. */
    if (weft_padded(axis) && !slow && b->touched >= WEFT_LARGE) return false;
    const bool short_run = axis->dst < LONG_RUN / 4 && (!slow || k == fit->move->rank - 1);
    const int64_t least = short_run ? 3 * LONG_RUN : slow ? LONG_RUN / 4 : LONG_RUN;
    if (axis->src || weft_padded(axis) || axis->dst >= (repeats < 32 ? 4 : 1) * SLAB_BYTES ||
        axis->extent * axis->dst < least)
      continue;
    if (repeats == 1) *bordered = *fit->move;
    bordered->axes[k] =
        (weft_axis){.extent = 1, .dst = axis->dst, .border = WEFT_EDGE, .after = axis->extent - 1};
    repeats *= axis->extent;
  }
  return repeats > 1;
}
