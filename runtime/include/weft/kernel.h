/* The contract between the runtime and generated code. Programs do not include this. */
#ifndef WEFT_KERNEL_H
#define WEFT_KERNEL_H

#include <weft/cpu.h>

/* Raise this whenever a table from an earlier generator would be misread. */
#define WEFT_ABI 4

/* A number that arrives at run time. */
#define WEFT_ANY INT64_MIN

#if defined(__GNUC__)
/* The address may lie outside any object, so it is formed as an integer. */
#define WEFT_PREFETCH(base, offset)                                                                \
  __builtin_prefetch((const void *)((uintptr_t)(base) + (uintptr_t)(offset)))
#define WEFT_HIDE(value) __asm__("" : "+r"(value))
#define WEFT_UNUSED __attribute__((unused))
#define WEFT_PRAGMA(text) _Pragma(#text)
#define WEFT_UNROLL(steps) WEFT_PRAGMA(GCC unroll steps)
#else
#define WEFT_PREFETCH(base, offset) ((void)0)
#define WEFT_HIDE(value) ((void)0)
#define WEFT_UNUSED
#define WEFT_UNROLL(steps)
#endif

/* A table's entry for an instruction set, where this architecture has that set. */
#define WEFT_IF_PORTABLE(entry) entry
#ifdef WEFT_X86
#define WEFT_IF_AVX2(entry) entry
#else
#define WEFT_IF_AVX2(entry) NULL
#endif
#define WEFT_IF_AVX512 WEFT_IF_AVX2
#ifdef WEFT_ARM
#define WEFT_IF_NEON(entry) entry
#else
#define WEFT_IF_NEON(entry) NULL
#endif

/* `count` positions. Every `period` of them advance the source and destination by so many bytes.
 * Only the loops of a transpose, which may run through several axes, have a period above 1. */
typedef struct weft_loop {
  int64_t count, src, dst, period;
} weft_loop;

/* A tile is the two innermost loops of a move. These are the numbers that it reads. */
typedef struct weft_tile_args {
  int64_t width; /* bytes in an element */
  weft_loop outer, inner;
  int64_t band;   /* transpose: destination rows in a block. shuffle: positions in a block */
  int64_t depth;  /* transpose: source rows in a block */
  int64_t align;  /* transpose: 1 to align stores, 2 to align loads, 3 for both */
  int64_t ahead;  /* prefetch: 0 for none, 1 for the next block, or bytes along the row */
  int64_t stream; /* whether aligned stores bypass the cache */
  int64_t block;  /* shuffle: bytes that a block writes. picked: the source's pitch */
  int64_t next;   /* transpose: how far on the source of the next call lies, to prefetch it */
  /* Where rows start within a period: in the source, and in the destination. */
  const int64_t *src_rows, *dst_rows;
  const int32_t *windows; /* shuffle: where each lane of each lookup reads */
  const uint8_t *index;   /* shuffle, repeat: the byte that each byte takes, or 0x80 */
} weft_tile_args;

#define WEFT_TILE_PARAMS                                                                           \
  const weft_tile_args *t WEFT_UNUSED, const uint8_t *src WEFT_UNUSED, uint8_t *dst,               \
      int64_t outer_count WEFT_UNUSED, int64_t inner_count WEFT_UNUSED, uint64_t fill WEFT_UNUSED
typedef void weft_tile_fn(WEFT_TILE_PARAMS);

/* A tile's key. runtime/schedule.h says what `a` and `b` are for each kind. */
#define WEFT_KEY(kind, vector, width, a, b)                                                        \
  ((uint64_t)(kind) << 32 | (uint64_t)(vector) << 24 | (uint64_t)(width) << 16 |                   \
   (uint64_t)(a) << 8 | (uint64_t)(b))

typedef struct weft_tile {
  uint64_t key;
  weft_tile_fn *run;
  const char *name;
  const weft_tile_args *fixed; /* numbers compiled in, the rest WEFT_ANY; NULL if there are none */
} weft_tile;

typedef struct weft_tile_set {
  const weft_tile *tiles; /* sorted by key */
  size_t count;
} weft_tile_set;

/* `fill` is the border's value, repeated to eight bytes. */
#define WEFT_KERNEL_PARAMS                                                                         \
  const uint8_t *src WEFT_UNUSED, uint8_t *dst WEFT_UNUSED, uint64_t fill WEFT_UNUSED,             \
      int part WEFT_UNUSED, int parts WEFT_UNUSED
typedef void weft_kernel_fn(WEFT_KERNEL_PARAMS);

/* A signature is a list of numbers. Arrays by instruction set hold NULL for the absent ones. */
typedef struct weft_exact {
  const char *name;
  const int64_t *signature;
  size_t length;
  weft_kernel_fn *run[WEFT_ISA_COUNT];
} weft_exact;

typedef struct weft_warp_stages weft_warp_stages;

/* A family is tiles or warp stages made for one pattern of signatures. Stock is the family without
 * a pattern, and an exact warp is one whose pattern leaves nothing open. */
typedef struct weft_family {
  const char *name;
  const int64_t *pattern;
  size_t length;
  const weft_tile_set *tiles[WEFT_ISA_COUNT];
  const weft_warp_stages *stages[WEFT_ISA_COUNT];
} weft_family;

/* The winner of a sweep on an OpenCL device. */
typedef struct weft_tuned {
  const char *device; /* its CL_DEVICE_NAME */
  bool for_cpu;       /* which kind of schedules it ran */
  const char *signature;
  const char *knobs; /* such as "group=128 turns=2" */
} weft_tuned;

struct weft_table {
  int abi; /* these three keep their place in every version */
  const char *version;
  const char *name;
  const weft_exact *exact; /* sorted by signature */
  size_t exact_count;
  const weft_family *families;
  size_t family_count;
  const weft_tuned *tuned;
  size_t tuned_count;
};

#define WEFT_DEFINE_LOAD(bits)                                                                     \
  static inline uint##bits##_t weft_load##bits(const void *p) {                                    \
    uint##bits##_t value;                                                                          \
    memcpy(&value, p, sizeof value);                                                               \
    return value;                                                                                  \
  }
WEFT_DEFINE_LOAD(8)
WEFT_DEFINE_LOAD(16)
WEFT_DEFINE_LOAD(32)
WEFT_DEFINE_LOAD(64)

static inline int64_t weft_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline int64_t weft_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static inline int64_t weft_mod(int64_t a, int64_t n) {
  const int64_t rest = a % n;
  return rest < 0 ? rest + n : rest;
}

/* The index that position `p` reads on an axis of `n`, or -1 for the constant. */
static inline int64_t weft_fold(int64_t border, int64_t p, int64_t n) {
  if (p >= 0 && p < n) return p;
  if (border == WEFT_CONSTANT) return -1;
  if (border == WEFT_WRAP) return weft_mod(p, n);
  if (border == WEFT_EDGE || n == 1) return p < 0 ? 0 : n - 1;
  const int64_t q = weft_mod(p, border == WEFT_REFLECT ? 2 * n - 2 : 2 * n);
  return weft_min(q, (border == WEFT_REFLECT ? 2 * n - 2 : 2 * n - 1) - q);
}

/* Bytes from `low` up to `high`, counted from a tensor's pointer. */
typedef struct weft_range {
  int64_t low, high;
} weft_range;

static inline bool weft_overlap(const void *a, weft_range of_a, const void *b, weft_range of_b) {
  return of_a.low < of_a.high && of_b.low < of_b.high &&
         (uintptr_t)a + (uintptr_t)of_a.low < (uintptr_t)b + (uintptr_t)of_b.high &&
         (uintptr_t)b + (uintptr_t)of_b.low < (uintptr_t)a + (uintptr_t)of_a.high;
}

/* Where share `part` of `parts` starts among `total` things. */
static inline int64_t weft_share(int64_t total, int part, int parts) {
  if (part == 0 || part == parts) return part ? total : 0;
  return total / parts * part + total % parts * part / parts;
}

/* Work is cut into slabs: one index of the outermost loops, by some grains of the next. The last
 * grain takes that loop's remainder, so no slab is shorter than a grain. */
typedef struct weft_slab {
  int64_t index;      /* of the outermost loops, row-major */
  int64_t at;         /* in grains */
  int64_t count;      /* in positions */
  int64_t next, left; /* in grains */
} weft_slab;

static inline weft_slab weft_first_slab(int64_t indices, int64_t grains, int part, int parts) {
  const int64_t first = weft_share(indices * grains, part, parts);
  const int64_t left = weft_share(indices * grains, part + 1, parts) - first;
  return (weft_slab){first ? first / grains : 0, 0, 0, first ? first % grains : 0, left};
}

/* Steps to a slab of at most `most` grains. */
static inline bool weft_next_slab(weft_slab *slab, int64_t count, int64_t grain, int64_t grains,
                                  int64_t most) {
  if (slab->left == 0) return false;
  if (slab->next == grains) slab->index++, slab->next = 0;
  const int64_t taken = weft_min(weft_min(most, slab->left), grains - slab->next);
  slab->at = slab->next;
  slab->next += taken;
  slab->left -= taken;
  slab->count = slab->next == grains ? count - slab->at * grain : taken * grain;
  return true;
}

/* The position after `at`, or -1 after `last`. A ragged end overlaps the step before it. */
static inline int64_t weft_step(int64_t at, int64_t step, int64_t last) {
  return at == last ? -1 : weft_min(at + step, last);
}

/* A position in a loop with a period. Its row starts at base + rows[phase]. */
typedef struct weft_cursor {
  int64_t at, phase, base;
} weft_cursor;

/* Moves on from a block of `step` positions, but no nearer to `count` than a tile. */
static inline bool weft_advance(weft_cursor *cursor, int64_t step, int64_t count, int64_t tile,
                                int64_t period, int64_t stride) {
  if (cursor->at + step >= count) return false;
  step = weft_min(step, count - tile - cursor->at);
  cursor->at += step;
  cursor->phase += step;
  if (cursor->phase >= period) cursor->phase -= period, cursor->base += stride;
  return true;
}

/* Where row `i` starts. Hiding every fourth row from the compiler makes it address the next three
 * from there, where it would keep a pointer to each on the stack. */
static inline uint8_t *weft_row(const uint8_t *first, int64_t stride, int i) {
  first += (i & -4) * stride;
  WEFT_HIDE(first);
  return (uint8_t *)first + (i & 3) * stride;
}

/* The most source rows in a staged block and bytes in each, and the most bytes in a drained row. */
enum { WEFT_STAGE_ROWS = 64, WEFT_STAGE_PITCH = 256, WEFT_DRAIN_PITCH = 1024 };

/* Elements from `p` to the next multiple of `bytes`, or a whole vector of them if there are none
 * or no whole number. */
static inline int64_t weft_to_aligned(const void *p, int64_t bytes, int64_t width) {
  const int64_t gap = (int64_t)((0 - (uintptr_t)p) % (uintptr_t)bytes);
  return (gap && gap % width == 0 ? gap : bytes) / width;
}

#endif
