/* Races Weft on an OpenCL device against a plain kernel and clEnqueueCopyBuffer. */
#ifndef WEFT_BENCH_OPENCL_BENCH_H
#define WEFT_BENCH_OPENCL_BENCH_H

#include "opencl/device.h"
#include "warp/warp.h"

typedef struct bench_case {
  const char *suite, *name;
  weft_tensor src;
  weft_op op;
  weft_warp warp; /* these two are for the kind WEFT_WARP */
  weft_warp_args args;
} bench_case;

/* cases.py writes these. The list ends with a NULL name. */
extern const bench_case cases[];

/* One case, ready to run. Both contenders read `src` and write `dst`. */
typedef struct entry {
  const bench_case *about;
  weft_cl *cl;
  size_t dst_size;
  uint8_t *source, *expected; /* on the host */
  cl_mem src, dst, table;
  weft_cl_plan *plan;
  weft_cl_kernel plain; /* with its arguments set */
} entry;

/* What differs between moves and warps. */
typedef struct operation {
  size_t (*output_size)(const bench_case *about);
  weft_status (*plan)(entry *e, weft_error *error);
  weft_status (*enqueue)(entry *e, weft_error *error);
  weft_status (*build_plain)(entry *e, weft_error *error);
  weft_status (*run_on_cpu)(entry *e, weft_error *error); /* into `expected` */
  bool (*agrees)(const entry *e, const uint8_t *output);
} operation;

extern const operation moves, warps;

/* Builds `e->plain` for `items` work-items, with arguments src, dst and a copy of `table`. */
weft_status build_plain(entry *e, const char *source, int64_t items, const void *table, size_t size,
                        weft_error *error);

#endif
