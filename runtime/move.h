/* A move: the list of axes that every operator but warp comes down to. */
#ifndef WEFT_MOVE_H
#define WEFT_MOVE_H

#include "base.h"

/* Tile makes two axes of each of a tensor's. */
#define WEFT_MAX_AXES (2 * WEFT_MAX_RANK)

/* Destination index `before + i` takes source index `i`, for `extent` of them. The `before` and
 * `after` indices around those follow the border. Strides are in bytes. */
typedef struct weft_axis {
  int64_t extent, src, dst, border, before, after;
} weft_axis;

typedef enum weft_problem_kind {
  WEFT_MOVE,        /* with a width of 0, it writes nothing */
  WEFT_FILL,        /* a pad with no source element in view */
  WEFT_WARP_PROBLEM /* only in signatures */
} weft_problem_kind;

typedef struct weft_move {
  weft_problem_kind kind;
  int rank;
  int64_t width;
  /* These three are arguments of a kernel, and no part of its signature. */
  int64_t src_offset, dst_offset;
  uint64_t fill;
  weft_axis axes[WEFT_MAX_AXES + 1]; /* a border that repeats needs one more */
} weft_move;

static inline void weft_start_move(weft_move *move, weft_problem_kind kind, int64_t width) {
  move->kind = kind;
  move->rank = 0;
  move->width = width;
  move->src_offset = move->dst_offset = 0;
  move->fill = 0;
}

static inline void weft_add_axis(weft_move *move, int64_t extent, int64_t src, int64_t dst) {
  move->axes[move->rank++] = (weft_axis){extent, src, dst, WEFT_CONSTANT, 0, 0};
}

static inline bool weft_padded(const weft_axis *axis) {
  return axis->before || axis->after;
}

/* The axis's extent in the destination. */
static inline int64_t weft_total(const weft_axis *axis) {
  return axis->before + axis->extent + axis->after;
}

/* Drops unit axes, sorts the rest by falling destination stride and merges neighbours. */
void weft_simplify(weft_move *move);

/* Simplifies, then folds an unmoved inner run into the element. */
void weft_canonicalise(weft_move *move);

/* Whether no two elements of a simplified move share a destination byte. */
bool weft_nests(const weft_move *move);

bool weft_uses_fill(const weft_move *move);
int64_t weft_bytes_written(const weft_move *move);
weft_range weft_src_range(const weft_move *move);
weft_range weft_dst_range(const weft_move *move);

/* Sets `*move` to what `op` does, not yet simplified, and `*src_range` to all that `src` spans.
 * `dst` may be NULL for a dense one. */
weft_status weft_lower(const weft_op *op, const weft_tensor *src, const weft_tensor *dst,
                       weft_move *move, weft_range *src_range, weft_error *error);

/* The extents that `op` makes of a checked source. */
weft_status weft_output_shape(const weft_op *op, const weft_view *src, weft_list *shape,
                              weft_error *error);

/* The first source index and the number of them that a slice takes on axis `k`. */
int64_t weft_slice_axis(const weft_op *op, int k, int64_t extent, int64_t *first);

/* Sets `*out` to `first` and then `second`, where `first` writes the whole of a dense tensor that
 * `second` reads. False if that is not one list of axes. All three have the tensor's width. */
bool weft_compose(const weft_move *first, const weft_move *second, weft_move *out);

/* A problem as numbers: kind, width and rank, then six for each axis. */
#define WEFT_SIGNATURE_HEAD 3
#define WEFT_SIGNATURE_AXIS 6
typedef struct weft_signature {
  size_t length;
  int64_t at[WEFT_SIGNATURE_HEAD + WEFT_SIGNATURE_AXIS * WEFT_MAX_AXES];
} weft_signature;

void weft_sign(const weft_move *move, weft_signature *signature);

/* Writes as snprintf would, with "?" for WEFT_ANY. */
size_t weft_print_signature(const int64_t *numbers, char *text, size_t size);
#define WEFT_SIGNATURE_TEXT 4096

/* Reads a printed signature into a checked, canonical move. */
weft_status weft_parse_signature(const char *text, weft_move *move, weft_error *error);

#endif
