/* What every part of the runtime shares: errors, names and the checks on a tensor. */
#ifndef WEFT_BASE_H
#define WEFT_BASE_H

#include <inttypes.h>
#include <weft/kernel.h>

/* The most bytes that a tensor may hold or span. It leaves sums of offsets far from overflow. */
#define WEFT_LIMIT ((int64_t)1 << 56)

#define WEFT_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Returns from the caller if `call` fails. */
#define WEFT_TRY(call)                                                                             \
  do {                                                                                             \
    const weft_status status_ = (call);                                                            \
    if (status_ != WEFT_OK) return status_;                                                        \
  } while (0)

#if defined(__GNUC__)
#define WEFT_SAYS __attribute__((format(printf, 2, 3), cold))
#else
#define WEFT_SAYS
#endif

WEFT_SAYS void weft_say(weft_error *error, const char *format, ...);

/* Puts a context and a colon before the message. */
WEFT_SAYS void weft_say_where(weft_error *error, const char *format, ...);

#define WEFT_FAIL(error, status, ...) (weft_say(error, __VA_ARGS__), status)
#define WEFT_REFUSE(error, ...) WEFT_FAIL(error, WEFT_INVALID, __VA_ARGS__)
#define WEFT_OUT_OF_MEMORY(error) WEFT_FAIL(error, WEFT_NO_MEMORY, "out of memory")

/* The words for each enumeration, in its order. Each list ends with NULL. */
extern const char *const weft_dtype_names[],
    *const weft_op_names[], *const weft_border_names[], *const weft_layout_names[],
                                                            *const weft_block_mode_names[];

static inline int64_t weft_abs(int64_t a) {
  return a < 0 ? -a : a;
}

/* Whether a * b stays within WEFT_LIMIT. */
static inline bool weft_fits(int64_t a, int64_t b) {
  const double product = (double)a * (double)b; /* near enough to rule out overflow */
  return product <= 2.0 * WEFT_LIMIT && product >= -2.0 * WEFT_LIMIT && a * b <= WEFT_LIMIT &&
         a * b >= -WEFT_LIMIT;
}

/* A checked tensor with its strides spelt out. */
typedef struct weft_view {
  int rank;
  int64_t width, count;
  int64_t shape[WEFT_MAX_RANK], strides[WEFT_MAX_RANK];
  weft_range range;
} weft_view;

/* Checks a tensor, whose `role` names it in messages. `strides` may be NULL. */
weft_status weft_view_of(weft_view *view, weft_dtype dtype, const weft_list *shape,
                         const weft_list *strides, const char *role, weft_error *error);

/* Refuses a destination in which two elements could share a byte. */
weft_status weft_check_nesting(const weft_view *view, weft_error *error);

bool weft_same_list(const weft_list *a, const weft_list *b);

/* A list as text, such as "[2, 3]", for messages. */
typedef struct weft_text {
  char text[100];
} weft_text;
weft_text weft_list_text(const weft_list *list);

/* Stores `value` as one element of `dtype`, repeated to eight bytes. */
weft_status weft_encode(weft_dtype dtype, double value, uint64_t *fill, weft_error *error);
uint64_t weft_repeat_element(const void *element, int width);

#endif
