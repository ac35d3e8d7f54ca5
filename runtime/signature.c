/* A problem as numbers and as text.
 *
 *     move 4 58:224:232:reflect:1:1 ...
 *
 * is the kind, the element's width, then extent:source stride:destination stride for each axis,
 * with :border:before:after on a padded one.
 *
 *     warp u8:nhwc:1080:1920:3 f32:nchw:640:640:3 edge:linear:unclipped plain:bt601:limited
 *
 * is type:layout:height:width:channels for the source and the output, then the sampling, then the
 * source's format. */
#include "warp/warp.h"

#include <stdio.h>

static const char *const kind_names[] = {"move", "fill", NULL};

void weft_sign(const weft_move *move, weft_signature *signature) {
  _Static_assert(sizeof(weft_axis) == WEFT_SIGNATURE_AXIS * sizeof(int64_t), "an axis is numbers");
  signature->at[0] = move->kind;
  signature->at[1] = move->width;
  signature->at[2] = move->rank;
  memcpy(signature->at + WEFT_SIGNATURE_HEAD, move->axes, (size_t)move->rank * sizeof(weft_axis));
  signature->length = WEFT_SIGNATURE_HEAD + WEFT_SIGNATURE_AXIS * (size_t)move->rank;
}

/* A warp's numbers after its kind. Those without words are extents. */
static const struct {
  const char *separator, *const *words;
} warp_fields[] = {{" ", weft_dtype_names},
                   {":", weft_layout_names},
                   {":", NULL},
                   {":", NULL},
                   {":", NULL},
                   {" ", weft_dtype_names},
                   {":", weft_layout_names},
                   {":", NULL},
                   {":", NULL},
                   {":", NULL},
                   {" ", weft_border_names},
                   {":", weft_interpolation_names},
                   {":", (const char *const[]){"unclipped", "clipped", NULL}},
                   {" ", weft_format_names},
                   {":", weft_yuv_names},
                   {":", (const char *const[]){"limited", "full", NULL}}};

void weft_sign_warp(const weft_warp *warp, weft_signature *signature) {
  const weft_image *src = &warp->src, *dst = &warp->dst;
  const bool yuv = warp->format != WEFT_PLAIN;
  const int64_t numbers[] = {WEFT_WARP_PROBLEM,
                             src->dtype,
                             src->channels == 1 ? WEFT_NHWC : src->layout,
                             src->height,
                             src->width,
                             src->channels,
                             dst->dtype,
                             dst->channels == 1 ? WEFT_NHWC : dst->layout,
                             dst->height,
                             dst->width,
                             dst->channels,
                             warp->border,
                             warp->interpolation,
                             warp->clip_horizon,
                             warp->format,
                             yuv ? warp->yuv : 0,
                             yuv && warp->full_range};
  memcpy(signature->at, numbers, sizeof numbers);
  signature->length = WEFT_COUNT(numbers);
}

weft_warp weft_warp_of(const int64_t *n) {
  return (weft_warp){{(weft_dtype)n[1], (weft_layout)n[2], n[3], n[4], n[5]},
                     {(weft_dtype)n[6], (weft_layout)n[7], n[8], n[9], n[10]},
                     (weft_border)n[11],
                     (weft_interpolation)n[12],
                     n[13],
                     (weft_format)n[14],
                     (weft_yuv)n[15],
                     n[16]};
}

typedef struct printer {
  char *text;
  size_t size, length;
} printer;

static void put_word(printer *p, const char *separator, const char *word) {
  const size_t room = p->length < p->size ? p->size - p->length : 0;
  p->length += (size_t)snprintf(room ? p->text + p->length : NULL, room, "%s%s", separator, word);
}

static void put_number(printer *p, const char *separator, int64_t number) {
  char digits[24] = "?";
  if (number != WEFT_ANY) snprintf(digits, sizeof digits, "%" PRId64, number);
  put_word(p, separator, digits);
}

static size_t print_warp(printer *p, const int64_t *numbers) {
  put_word(p, "", "warp");
  for (int i = 0; i < WEFT_COUNT(warp_fields); i++) {
    if (warp_fields[i].words)
      put_word(p, warp_fields[i].separator, warp_fields[i].words[numbers[i + 1]]);
    else
      put_number(p, warp_fields[i].separator, numbers[i + 1]);
  }
  return p->length;
}

size_t weft_print_signature(const int64_t *numbers, char *text, size_t size) {
  printer p = {.size = size};
  p.text = text;
  if (numbers[0] == WEFT_WARP_PROBLEM) return print_warp(&p, numbers);
  put_word(&p, "", kind_names[numbers[0]]);
  put_number(&p, " ", numbers[1]);
  for (int64_t k = 0; k < numbers[2]; k++) {
    weft_axis axis;
    memcpy(&axis, numbers + WEFT_SIGNATURE_HEAD + k * WEFT_SIGNATURE_AXIS, sizeof axis);
    put_number(&p, " ", axis.extent);
    put_number(&p, ":", axis.src);
    put_number(&p, ":", axis.dst);
    if (!weft_padded(&axis)) continue;
    put_word(&p, ":", weft_border_names[axis.border]);
    put_number(&p, ":", axis.before);
    put_number(&p, ":", axis.after);
  }
  return p.length;
}

/* Each of these moves `*text` past what it takes, and only if it succeeds. */
static bool take_word(const char **text, const char *separator, const char *const *words,
                      int64_t *index) {
  const size_t skip = strspn(*text, separator);
  const size_t length = strcspn(*text + skip, ": \t\r\n");
  for (*index = 0; words[*index]; ++*index) {
    if (strlen(words[*index]) != length || strncmp(words[*index], *text + skip, length) != 0)
      continue;
    *text += skip + length;
    return true;
  }
  return false;
}

static bool take_number(const char **text, const char *separator, int64_t least, int64_t *number) {
  const char *start = *text + strspn(*text, separator);
  char *end;
  *number = strtoll(start, &end, 10);
  if (start == *text || end == start || *number < least || *number > WEFT_LIMIT) return false;
  *text = end;
  return true;
}

static bool take_axis(const char **text, weft_axis *axis) {
  *axis = (weft_axis){0};
  if (!take_number(text, " \t", 1, &axis->extent) ||
      !take_number(text, ":", -WEFT_LIMIT, &axis->src) || !take_number(text, ":", 1, &axis->dst)) {
    return false;
  }
  return **text != ':' ||
         (take_word(text, ":", weft_border_names, &axis->border) && axis->border <= WEFT_WRAP &&
          take_number(text, ":", 0, &axis->before) && take_number(text, ":", 0, &axis->after));
}

static weft_status check_axes(const weft_move *move, weft_error *error) {
  int64_t written = move->width, read = move->width;
  for (int k = move->rank - 1; k >= 0; k--) {
    const weft_axis *axis = &move->axes[k];
    if (!weft_fits(weft_total(axis) - 1, axis->dst) || !weft_fits(axis->extent - 1, axis->src)) {
      return WEFT_REFUSE(error, "axis %d overflows: it spans over 2^56 bytes", k);
    }
    written += (weft_total(axis) - 1) * axis->dst;
    read += (axis->extent - 1) * weft_abs(axis->src);
  }
  if (weft_max(written, read) > WEFT_LIMIT) {
    return WEFT_REFUSE(error, "the axes overflow: they span over 2^56 bytes");
  }
  if (move->rank && !move->width) return WEFT_REFUSE(error, "a width of 0 takes no axes");
  return weft_nests(move) ? WEFT_OK : WEFT_REFUSE(error, "the destination strides do not nest");
}

weft_status weft_parse_signature(const char *text, weft_move *move, weft_error *error) {
  int64_t kind, width;
  if (!take_word(&text, " \t", kind_names, &kind) || !take_number(&text, " \t", 0, &width)) {
    return WEFT_REFUSE(error, "a signature starts with a kind and a width, such as \"move 4\"");
  }
  weft_start_move(move, (weft_problem_kind)kind, width);
  while (text[strspn(text, " \t\r\n")]) {
    if (move->rank == WEFT_MAX_AXES) return WEFT_REFUSE(error, "there are over 32 axes");
    if (!take_axis(&text, &move->axes[move->rank])) {
      return WEFT_REFUSE(error, "axis %d is not extent:stride:stride[:border:before:after]",
                         move->rank);
    }
    move->rank++;
  }
  WEFT_TRY(check_axes(move, error));
  weft_canonicalise(move);
  return WEFT_OK;
}

weft_status weft_parse_warp(const char *text, weft_warp *warp, weft_error *error) {
  int64_t numbers[1 + WEFT_COUNT(warp_fields)];
  bool ok = take_word(&text, " \t", (const char *const[]){"warp", NULL}, numbers);
  int i = 0;
  for (; ok && i < WEFT_COUNT(warp_fields); i++) {
    const char *separator = *warp_fields[i].separator == ':' ? ":" : " \t";
    ok = warp_fields[i].words ? take_word(&text, separator, warp_fields[i].words, &numbers[i + 1])
                              : take_number(&text, separator, 0, &numbers[i + 1]);
  }
  if (!ok || text[strspn(text, " \t\r\n")])
    return WEFT_REFUSE(error, "a warp's signature is wrong at field %d", i + ok);
  *warp = weft_warp_of(numbers);
  return weft_check_warp(warp, error);
}
