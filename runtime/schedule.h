/* A schedule is data: slabs, the passes over each slab, and each pass's loops and tile. The loop
 * nest in nest.c runs one with stock or family tiles. The generator prints one as an exact kernel.
 */
#ifndef WEFT_SCHEDULE_H
#define WEFT_SCHEDULE_H

#include "move.h"

#include <weft/stream.h>

/* Each kind has a template of its name. `vector` is a register's bytes, or 0 in portable C. */
typedef enum weft_tile_kind {
  WEFT_TILE_COPY,    /* a: how each element is covered by pieces of `width` bytes */
  WEFT_TILE_FILL,    /* the same, from the constant */
  WEFT_TILE_REPEAT,  /* one element, many times. a: as for copy */
  WEFT_TILE_SHUFFLE, /* any short block, by table. a: source windows for each of b vectors, or any
                        number */
  WEFT_TILE_INTERLEAVE,   /* a rows into one. b: 1 if it streams */
  WEFT_TILE_DEINTERLEAVE, /* one row into a */
  WEFT_TILE_TRANSPOSE,    /* a source rows by b destination rows */
  WEFT_TILE_STREAM,       /* the same beyond the cache: it prefetches, and writes whole lines */
  WEFT_TILE_STRIDED,      /* the same for evenly spaced rows, which need no table */
  WEFT_TILE_STAGED,       /* the same from a copy of each block, for rows that share cache sets */
  WEFT_TILE_DRAINED, /* the same into a buffer that is then streamed, for rows that split lines */
  WEFT_TILE_FETCHED, /* the same through the cache, while it prefetches both sides */
  WEFT_TILE_PICKED   /* the same from a copy of each block, where the source's elements have gaps */
} weft_tile_kind;

typedef enum weft_cover {
  WEFT_COVER_LOOP,
  WEFT_COVER_ONE,
  WEFT_COVER_TWO,   /* pieces that overlap */
  WEFT_COVER_MEMCPY /* the inner loop counts bytes; with a vector, they are streamed */
} weft_cover;

typedef enum weft_reads {
  WEFT_READS_SRC,
  WEFT_READS_DST,    /* a border, copied from what earlier passes wrote, or filled */
  WEFT_READS_NOTHING /* runs alone, on slabs that lie wholly in a constant border */
} weft_reads;

typedef struct weft_pass {
  struct weft_pass *next;
  uint64_t key;
  const weft_tile *tile; /* NULL in a schedule for the generator */
  weft_tile_args args;
  void *table; /* holds the arrays in `args` */
  weft_reads reads;
  int64_t src_offset, dst_offset;
  int rank;     /* the last two loops are the tile's */
  int64_t only; /* the one grain of the cut whose slabs it runs on, or -1 */
  int cut;      /* the loop whose count is the slab's, or -1 */
  weft_loop loops[];
} weft_pass;

typedef struct weft_schedule {
  weft_pass *passes;
  int rank;
  weft_axis *axes; /* the loops that a slab's index counts through; borders are folded */
  int64_t indices;
  weft_loop cut; /* its period is the grain */
  int64_t grains, most;
  bool streams; /* whether any store bypasses the cache */
} weft_schedule;

/* Choices that a sweep can override. Each is the scheduler's own where it is 0. */
typedef struct weft_knobs {
  int64_t vector; /* the widest register to use */
  int64_t cols;   /* destination rows in a transposed tile */
  int64_t band;   /* bytes of each source row in a cache block */
  int64_t ahead;  /* prefetch distance; -1 for none */
  int64_t stream; /* 1 to bypass the cache, -1 not to */
  int64_t depth;  /* bytes of each destination row in a cache block */
  int64_t align;  /* as in weft_tile_args; -1 for neither side */
  int64_t order;  /* of the outer loops: 1 the destination's, 2 the source's, -1 the nearer */
  int64_t stage;  /* 1 to transpose through a buffer, -1 not to */
  int64_t looped; /* 1 if tiles will read their tables at run time, as a family's do */

} weft_knobs;

typedef struct weft_toolbox {
  weft_isa isa;
  const weft_family *family; /* the tiles on offer; NULL offers whatever can be generated */
  weft_knobs knobs;
  const weft_family *spare; /* more tiles, for keys that the family lacks; may be NULL */
} weft_toolbox;

/* Schedules a canonical move, less its offsets. Free the schedule whether or not this succeeds. */
weft_status weft_schedule_move(weft_schedule *schedule, const weft_move *move,
                               const weft_toolbox *toolbox);
void weft_schedule_free(weft_schedule *schedule);

void weft_run_schedule(const weft_schedule *schedule, WEFT_KERNEL_PARAMS);

/* The tile on offer with this key and, unless `args` is NULL, compiled for these numbers. */
const weft_tile *weft_find_tile(const weft_toolbox *toolbox, uint64_t key,
                                const weft_tile_args *args);

/* Bytes in a register, and how many of them one byte shuffle can reach. */
static inline int64_t weft_vector_bytes(weft_isa isa) {
  return isa == WEFT_ISA_AVX512 ? 64 : isa == WEFT_ISA_AVX2 ? 32 : isa == WEFT_ISA_NEON ? 16 : 0;
}

static inline int64_t weft_reach(int64_t vector) {
  return vector == 64 ? 64 : 16;
}

/* A tile fitted to the innermost axes of a move. */
typedef struct weft_fit {
  const weft_move *move;
  const weft_toolbox *toolbox;
  int64_t vector;  /* the widest on offer */
  int64_t touched; /* bytes that the whole problem reads and writes, or 0 if this pass must not
                      stream */

  uint64_t key;
  weft_tile_args args;
  void *table;
  int64_t src_offset, dst_offset; /* from running an axis backward */
  uint64_t used;                  /* a bit for each axis that the tile runs through */
  uint64_t bordered;              /* and for those whose borders it writes too */
  int loops;                      /* how many of its two loops it has set, inner first */
  int64_t order;                  /* that it wants of the loops outside, as in weft_knobs */
  int64_t grain[2];               /* the outer and inner loops may be cut at multiples of these */
} weft_fit;

/* Each of these gives WEFT_NO_KERNEL, and leaves `fit` as it was, if its tile does not apply. */
weft_status weft_fit_tile(weft_fit *fit);
weft_status weft_fit_shuffle(weft_fit *fit, int64_t least_bytes, int most_windows);
weft_status weft_fit_zip(weft_fit *fit, int64_t least_bytes);
weft_status weft_fit_transpose(weft_fit *fit, int64_t least_bytes);
/* Gaps of any size will do for words whose rows would otherwise evict each other. */
weft_status weft_fit_picked(weft_fit *fit, int64_t most_pitch);

/* Takes `key` for the fit if the toolbox has it. */
bool weft_take_tile(weft_fit *fit, uint64_t key);

static inline int64_t weft_knob(int64_t knob, int64_t fallback) {
  return knob ? weft_max(knob, 0) : fallback;
}

/* Bytes of source and output together that crowd most caches, and that overflow them. */
enum { WEFT_LARGE = 20 << 20, WEFT_UNCACHED = 32 << 20 };

/* Whether to bypass the cache, for a tile that gains by it from `least` bytes on. */
static inline bool weft_streams(const weft_fit *fit, int64_t least) {
  return fit->vector && weft_knob(fit->toolbox->knobs.stream, fit->touched >= least);
}

/* The same for tiles that gain nothing from it where the CPU streams by itself. */
static inline bool weft_streams_any_tile(const weft_fit *fit, int64_t least) {
  return fit->toolbox->isa != WEFT_ISA_NEON && weft_streams(fit, least);
}

/* Whether tiles will read their tables at run time. */
static inline bool weft_looped(const weft_fit *fit) {
  return fit->toolbox->family || fit->toolbox->knobs.looped;
}

static inline weft_tile_kind weft_kind_of(uint64_t key) {
  return (weft_tile_kind)(key >> 32);
}

static inline uint64_t weft_bit(int axis) {
  return (uint64_t)1 << axis;
}

#endif
