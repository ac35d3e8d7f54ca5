/* Two moves as one. The first move's axes are the digits of an offset in the tensor between them.
 * Each axis of the second must count through those digits without a carry. */
#include "move.h"

typedef struct digit {
  const weft_axis *axis;
  int64_t start, low, high; /* its value at index 0, and the least and most that it takes */
  int users;
  int last_user; /* an axis of the result */
  int64_t last_step;
} digit;

typedef struct composer {
  digit digits[WEFT_MAX_AXES];
  int count;
  weft_move *out;
} composer;

static bool use_digit(composer *c, digit *d, weft_axis axis, int64_t step) {
  if (c->out->rank == WEFT_MAX_AXES) return false;
  *(step < 0 ? &d->low : &d->high) += (axis.extent - 1) * step;
  d->users++;
  d->last_user = c->out->rank;
  d->last_step = step;
  axis.src = step * d->axis->src;
  c->out->axes[c->out->rank++] = axis;
  return d->low >= 0 && d->high < weft_total(d->axis);
}

/* Splits an axis of the second move wherever it runs from one digit into the next. */
static bool place_axis(composer *c, weft_axis axis) {
  if (axis.src == 0) {
    if (c->out->rank == WEFT_MAX_AXES) return false;
    c->out->axes[c->out->rank++] = axis;
    return true;
  }
  for (int k = c->count - 1; k >= 0; k--) {
    digit *d = &c->digits[k];
    const int64_t unit = d->axis->dst, total = weft_total(d->axis);
    if (weft_abs(axis.src) >= unit * total) continue;
    if (axis.src % unit) return false;
    const int64_t step = axis.src / unit;
    if ((axis.extent - 1) * weft_abs(step) < total) return use_digit(c, d, axis, step);
    weft_axis part = axis;
    part.extent = total / weft_abs(step);
    if (weft_padded(&axis) || total % step || axis.extent % part.extent) return false;
    if (!use_digit(c, d, part, step)) return false;
    axis.extent /= part.extent;
    axis.src *= part.extent;
    axis.dst *= part.extent;
  }
  return false;
}

/* Carries a digit's border over to the one axis that reads it. */
static bool carry_border(weft_move *out, const digit *d) {
  const weft_axis *from = d->axis;
  const int64_t end = from->before + from->extent;
  if (d->low >= from->before && d->high < end) {
    out->src_offset += (d->start - from->before) * from->src;
    return true;
  }
  if (d->users != 1 || weft_abs(d->last_step) != 1) return false;
  weft_axis *axis = &out->axes[d->last_user];
  const int64_t first = weft_max(d->low, from->before), last = weft_min(d->high, end - 1);
  const bool whole = last - first + 1 == from->extent;
  const bool local = from->border == WEFT_CONSTANT || from->border == WEFT_EDGE;
  if (first > last || !(whole || local)) return false;
  if (weft_padded(axis) && !(local && axis->border == from->border)) return false;
  const bool forward = d->last_step > 0;
  axis->border = from->border;
  axis->extent = last - first + 1;
  axis->before += forward ? first - d->low : d->high - last;
  axis->after += forward ? d->high - last : first - d->low;
  out->src_offset += ((forward ? first : last) - from->before) * from->src;
  return true;
}

bool weft_compose(const weft_move *first, const weft_move *second, weft_move *out) {
  if (first->kind != WEFT_MOVE || second->kind != WEFT_MOVE || !second->width) return false;
  if (weft_uses_fill(first) && weft_uses_fill(second) && first->fill != second->fill) return false;
  weft_start_move(out, WEFT_MOVE, second->width);
  out->src_offset = first->src_offset;
  out->dst_offset = second->dst_offset;
  out->fill = weft_uses_fill(first) ? first->fill : second->fill;
  composer c = {.out = out};
  for (int k = 0; k < first->rank; k++) {
    const weft_axis *axis = &first->axes[k];
    const int64_t start = second->src_offset / axis->dst % weft_total(axis);
    c.digits[c.count++] = (digit){.axis = axis, .start = start, .low = start, .high = start};
  }
  for (int k = 0; k < second->rank; k++) {
    if (!place_axis(&c, second->axes[k])) return false;
  }
  for (int k = 0; k < c.count; k++) {
    if (!carry_border(out, &c.digits[k])) return false;
  }
  weft_simplify(out);
  return true;
}
