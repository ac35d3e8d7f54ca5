/* Weft's runtime: describe a move, plan it once, run it many times.
 *
 * Nothing here aborts, keeps global state or starts a thread unasked. A function that can fail
 * returns a status and, given a weft_error, a message that names the argument at fault. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define WEFT_API __attribute__((visibility("default")))
#else
#define WEFT_API
#endif

#define WEFT_VERSION "0.1.2"
#define WEFT_MAX_RANK 16

typedef enum weft_status {
  WEFT_OK,
  WEFT_INVALID,       /* an argument is wrong */
  WEFT_OVERLAP,       /* the address ranges of source and destination intersect */
  WEFT_NO_KERNEL,     /* no table in the list can run this problem */
  WEFT_NO_MEMORY,     /* an allocation failed */
  WEFT_WRONG_TABLE,   /* a table was generated for another version of the runtime */
  WEFT_NO_DEVICE,     /* there is no such OpenCL device, or no platform at all */
  WEFT_BUILD_FAILED,  /* a device's compiler refused a program */
  WEFT_DEVICE_FAILED, /* any other error from a device's driver */
  WEFT_NO_RECORD      /* the file that WEFT_RECORD names cannot be written */
} weft_status;

typedef struct weft_error {
  char message[256];
} weft_error;

/* A constant string that describes `status`. */
WEFT_API const char *weft_status_text(weft_status status);

/* Moves copy bits, so a type matters only for its width and for a pad's value. */
typedef enum weft_dtype {
  WEFT_F32,
  WEFT_F16,
  WEFT_S8,
  WEFT_U8,
  WEFT_BF16,
  WEFT_F64,
  WEFT_S16,
  WEFT_U16,
  WEFT_S32,
  WEFT_U32,
  WEFT_S64,
  WEFT_U64,
  WEFT_BOOL
} weft_dtype;

/* Bytes in one element, or 0 if `dtype` is not a type. */
WEFT_API int weft_dtype_width(weft_dtype dtype);

/* One number per axis. In C, WEFT_LIST(2, 0, 1) stands for {3, {2, 0, 1}}. */
typedef struct weft_list {
  int count;
  int64_t at[WEFT_MAX_RANK];
} weft_list;

/* clang-format off */
#define WEFT_LIST(...) {(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}}
/* clang-format on */

/* The layout of a tensor, without its data. Strides are in bytes and may be negative or, in a
 * source, zero. With no strides the tensor is dense and row-major. It may span 2^56 bytes. */
typedef struct weft_tensor {
  weft_dtype dtype;
  weft_list shape;
  weft_list strides;
} weft_tensor;

typedef enum weft_op_kind {
  WEFT_PERMUTE,
  WEFT_DEPTH_TO_SPACE,
  WEFT_SPACE_TO_DEPTH,
  WEFT_TILE,
  WEFT_PAD,
  WEFT_RESHAPE,
  WEFT_SLICE,
  WEFT_EXPAND,
  WEFT_CONCAT, /* several inputs: only in a graph */
  WEFT_SPLIT,  /* several outputs: only in a graph */
  WEFT_WARP    /* only in a graph; weft/warp.h plans one alone */
} weft_op_kind;

typedef enum weft_layout { WEFT_NCHW, WEFT_NHWC } weft_layout;
typedef enum weft_block_mode { WEFT_DCR, WEFT_CRD } weft_block_mode;

/* The names are NumPy's. OpenCV's REFLECT is WEFT_SYMMETRIC, and its REFLECT_101 WEFT_REFLECT. */
typedef enum weft_border {
  WEFT_CONSTANT,
  WEFT_EDGE,
  WEFT_REFLECT,
  WEFT_SYMMETRIC,
  WEFT_WRAP,
  WEFT_TRANSPARENT /* warps only */
} weft_border;

/* An operator and its arguments. Each kind reads only its own fields. */
typedef struct weft_op {
  weft_op_kind kind;
  weft_border border; /* pad */

  weft_list perm; /* permute: output axis k is input axis perm[k] */

  int64_t block; /* depth_to_space, space_to_depth */
  weft_block_mode mode;
  weft_layout layout;

  weft_list repeats; /* tile */

  weft_list before, after; /* pad: a negative amount crops */
  double value;            /* the constant border; an error if the type cannot hold it */
  const void *stored;      /* or, if not NULL, one element to use as it is; read while planning */

  weft_list shape; /* reshape: one extent may be -1. expand: broadcasts both ways, as in ONNX */

  /* slice, as in Python: negative positions count from the end and all are clamped, so INT64_MIN
   * and INT64_MAX leave an end open. With no steps, each is 1. */
  weft_list start, stop, step;

  int64_t axis;         /* concat, split: negative counts from the end */
  const int64_t *sizes; /* split: one extent per output, or NULL for equal parts */

  /* warp. Its inputs are the image, the matrices, any chroma, and perhaps an s32 index, which
   * decide all of `warp->src` but its layout. Of `warp_args`, which may be NULL, it reads the
   * channels, scale, bias, value and window. On a quantised tensor those are real numbers. */
  const struct weft_warp *warp;
  const struct weft_warp_args *warp_args;
} weft_op;

/* Sets `*dst` to the dense tensor that `op` makes from `src`. */
WEFT_API weft_status weft_output(const weft_op *op, const weft_tensor *src, weft_tensor *dst,
                                 weft_error *error);

/* A constant table of kernels. Each generated library exports one. */
typedef struct weft_table weft_table;

/* The stock kernels, which run any valid problem. */
WEFT_API extern const weft_table weft_stock;

typedef enum weft_isa {
  WEFT_ISA_BEST,
  WEFT_ISA_PORTABLE,
  WEFT_ISA_AVX2,
  WEFT_ISA_AVX512, /* with BW, DQ, VL and VBMI */
  WEFT_ISA_NEON
} weft_isa;

/* Where planning looks for kernels. The best tier wins, then the earliest table. */
typedef struct weft_search {
  const weft_table *const *tables; /* ends with NULL; the tables must outlive the plans */
  weft_isa isa;                    /* a cap; the variable WEFT_ISA sets another */
} weft_search;

/* In C, WEFT_SEARCH(&weft_camera, &weft_stock) points to a search of those tables. */
#define WEFT_SEARCH(...)                                                                           \
  (&(weft_search){(const weft_table *const[]){__VA_ARGS__, NULL}, WEFT_ISA_BEST})

typedef struct weft_plan weft_plan;

/* Plans `op` from `src` to `dst`, or to a dense output if `dst` is NULL. The plan keeps no pointer
 * to its arguments. The caller frees it. On failure `*plan` is NULL.
 *
 * If the variable WEFT_RECORD names a file, the problem's signature is added to it. */
WEFT_API weft_status weft_plan_move(weft_plan **plan, const weft_op *op, const weft_tensor *src,
                                    const weft_tensor *dst, const weft_search *search,
                                    weft_error *error);

/* Accepts NULL. */
WEFT_API void weft_plan_free(weft_plan *plan);

/* Each pointer is to the element at index 0 and needs no alignment. Running allocates nothing, and
 * many threads may run one plan at once. On failure nothing is written. */
WEFT_API weft_status weft_run(const weft_plan *plan, const void *src, void *dst);

/* Runs one of `parts` shares of the work. The shares write separate bytes, in any order. */
WEFT_API weft_status weft_run_part(const weft_plan *plan, const void *src, void *dst, int part,
                                   int parts);

/* Runs on up to `threads` of OpenMP's threads, the caller's among them: fewer for small work, no
 * more than there are cores, and one in a build without OpenMP. The result is weft_run's. */
WEFT_API weft_status weft_run_threads(const weft_plan *plan, const void *src, void *dst,
                                      int threads);

/* Ends the idle threads that the caller's runs have left. Later runs start new ones. Call it before
 * a fork, or else a child that runs on several threads may wait for ever. */
WEFT_API void weft_stop_threads(void);

typedef enum weft_tier { WEFT_EXACT, WEFT_FAMILY, WEFT_STOCK } weft_tier;

typedef struct weft_choice {
  const char *name; /* a manifest entry, or a stock tile; it lives as long as its table */
  weft_tier tier;
  weft_isa isa;
} weft_choice;

/* The kernel that planning chose. */
WEFT_API weft_choice weft_plan_choice(const weft_plan *plan);

/* Writes the problem's signature as snprintf would, and returns its full length. */
WEFT_API size_t weft_plan_signature(const weft_plan *plan, char *text, size_t size);

/* Constant strings, such as "exact" and "avx2". */
WEFT_API const char *weft_tier_name(weft_tier tier);
WEFT_API const char *weft_isa_name(weft_isa isa);

#ifdef __cplusplus
}
#endif
#endif
