/* A device's schedule: a program, the macros that fit it to one problem, and a grid to run it on.
 * Nothing here needs OpenCL, so the generator prints the launches that the runtime would build. */
#ifndef WEFT_GPU_LAUNCH_H
#define WEFT_GPU_LAUNCH_H

#include "../move.h"

#include <weft/warp.h>

/* No load or store needs more alignment than this. */
#define WEFT_MOST_ALIGN 16

/* Choices that a sweep can override, each a power of two. At 0 it is the scheduler's own. */
typedef struct weft_device_knobs {
  int64_t group;         /* GPU: work-items in a group */
  int64_t turns;         /* GPU: packs that a work-item gathers, or rows that it warps */
  int64_t tile;          /* GPU move: bytes of local memory */
  int64_t local;         /* GPU move: -1 to gather without local memory */
  int64_t across;        /* GPU warp: work-items in a row of the group */
  int64_t task;          /* CPU move: bytes that a work-item writes */
  int64_t lanes;         /* CPU move: the side of a transposed square */
  int64_t band;          /* CPU move: source rows that are crossed together */
  int64_t span;          /* CPU move: the least bytes of a row that a work-item transposes */
  int64_t ahead;         /* CPU move: 1 to prefetch the next band, -1 not to */
  int64_t width, height; /* CPU warp: a work-item's tile */
} weft_device_knobs;

/* Reads text such as "group=128 turns=2", and passes over what it does not know. */
weft_device_knobs weft_parse_knobs(const char *text);

/* A knob within its bounds, or the scheduler's own choice if it is not set. */
static inline int64_t weft_within(int64_t knob, int64_t least, int64_t most, int64_t own) {
  return knob > 0 ? weft_max(weft_min(knob, most), least) : own;
}

typedef struct weft_device_traits {
  bool cpu;
  int64_t group; /* the most work-items in a group */
  weft_device_knobs knobs;
} weft_device_traits;

typedef struct weft_launch {
  const char *program;
  const char *const *parts; /* its files in templates/gpu, in order; ends with NULL */
  int64_t groups, group;    /* work-groups, and work-items in each */
  int64_t align;            /* both addresses must be multiples of this */
  size_t length;
  char macros[8192];
} weft_launch;

/* Schedules a canonical move that writes something, less its offsets, for addresses that are
 * multiples of `align`. */
void weft_launch_move(weft_launch *launch, const weft_move *move, weft_device_traits device,
                      int64_t align);
void weft_launch_gpu_move(weft_launch *launch, const weft_move *move, weft_device_traits device,
                          int64_t align);
void weft_launch_cpu_move(weft_launch *launch, const weft_move *move,
                          const weft_device_knobs *knobs);

/* Schedules one output of a checked warp that writes something. A `dense` one needs pixels side by
 * side, and all its strides and addresses aligned: the source's to `align`, the output's to a cell.
 */
void weft_launch_warp(weft_launch *launch, const weft_warp *warp, weft_device_traits device,
                      bool dense);

/* The stride between pixels that lie side by side. */
int64_t weft_dense_pixel(const weft_image *image);

/* The largest power of two, up to `most`, that divides `bytes`. */
static inline int64_t weft_alignment(int64_t bytes, int64_t most) {
  return (bytes | most) & -(bytes | most);
}

static inline int64_t weft_ceil_div(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

/* `parts` starts with the files that the program needs and ends with its own. */
void weft_start_launch(weft_launch *launch, const char *const *parts, int64_t groups,
                       int64_t group);

/* The borders as fold.cl names them. */
extern const char *const weft_border_macros[];

void weft_define(weft_launch *launch, const char *name, int64_t value);
void weft_define_list(weft_launch *launch, const char *name, const int64_t *values, int count);
void weft_define_word(weft_launch *launch, const char *name, const char *word);

/* Defines an unsigned type of 1 to 16 bytes. */
void weft_define_type(weft_launch *launch, const char *name, int64_t bytes);

/* Defines the type of indices and offsets, none of which exceeds `most`. */
void weft_define_index(weft_launch *launch, int64_t most);

/* Defines what axes.cl needs. Strides of `move` count words of `word` bytes, and so does its
 * width. */
void weft_define_axes(weft_launch *launch, const weft_move *move, int64_t word);

/* Recounts a move in the widest words, of up to `most` bytes, that divide all its numbers, and
 * makes a last axis of an element's words. Returns the bytes in a word. */
int64_t weft_split_words(weft_move *move, int64_t most);

#endif
