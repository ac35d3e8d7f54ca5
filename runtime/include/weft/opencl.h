/* Weft on OpenCL 1.2: plans, tensors and graphs on a device. Link Weft::opencl.
 *
 * The handles are OpenCL's own (cl_mem is `struct _cl_mem *`), but this header needs none of its
 * headers, and the ICD loader is opened only when a device is asked for. */
#ifndef WEFT_OPENCL_H
#define WEFT_OPENCL_H

#include <weft/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

struct _cl_command_queue;
struct _cl_context;
struct _cl_event;
struct _cl_mem;

typedef struct weft_cl_info {
  char name[128], platform[128], driver[128];
  bool cpu;
  uint64_t memory, most_allocation; /* bytes */
} weft_cl_info;

/* Devices are numbered from 0 across all platforms, GPUs first. With none, or past the last, this
 * and weft_cl_open give WEFT_NO_DEVICE. */
WEFT_API weft_status weft_cl_describe(int device, weft_cl_info *info, weft_error *error);

typedef enum weft_cl_schedules {
  WEFT_CL_FOR_DEVICE,
  WEFT_CL_FOR_GPU, /* either kind gives the right answer on any device */
  WEFT_CL_FOR_CPU
} weft_cl_schedules;

typedef struct weft_cl_options {
  weft_cl_schedules schedules;
  /* The folder for built programs, or "" for none. NULL means $WEFT_CACHE, or else weft in
   * $XDG_CACHE_HOME or ~/.cache. One that cannot be written only makes planning slower. */
  const char *cache;
  const char *build_options; /* for clBuildProgram; may be NULL */
} weft_cl_options;

/* A device and a queue. Many threads may share one. It must outlive all that is made from it. */
typedef struct weft_cl weft_cl;

/* `options` may be NULL. Attaching uses the queue's context and device, and retains the queue. */
WEFT_API weft_status weft_cl_open(weft_cl **cl, int device, const weft_cl_options *options,
                                  weft_error *error);
WEFT_API weft_status weft_cl_attach(weft_cl **cl, struct _cl_command_queue *queue,
                                    const weft_cl_options *options, weft_error *error);
WEFT_API void weft_cl_close(weft_cl *cl);

/* Later plans and graphs take the schedules that `weft tune` chose for this device from a generated
 * library's table, which must outlive them. Where several tables have one, the last added wins.
 * Adding a table again does nothing. */
WEFT_API weft_status weft_cl_use_tuning(weft_cl *cl, const weft_table *table, weft_error *error);

WEFT_API struct _cl_context *weft_cl_context(const weft_cl *cl);
WEFT_API struct _cl_command_queue *weft_cl_queue(const weft_cl *cl);

/* Writes the whole log of the latest WEFT_BUILD_FAILED as snprintf would. */
WEFT_API size_t weft_cl_build_log(weft_cl *cl, char *text, size_t size);

typedef struct weft_cl_counts {
  int64_t uploads, downloads; /* of tensors */
  int64_t builds, cache_hits; /* programs built from source, and read from disk */
} weft_cl_counts;

WEFT_API weft_cl_counts weft_cl_count(weft_cl *cl);

/* Plans. Many threads may enqueue one at once. */

typedef struct weft_cl_plan weft_cl_plan;

/* As weft_plan_move and weft_plan_warp. Each builds a program, or reads one from the cache. */
WEFT_API weft_status weft_cl_plan_move(weft_cl_plan **plan, weft_cl *cl, const weft_op *op,
                                       const weft_tensor *src, const weft_tensor *dst,
                                       weft_error *error);
WEFT_API weft_status weft_cl_plan_warp(weft_cl_plan **plan, weft_cl *cl, const weft_warp *warp,
                                       weft_error *error);
WEFT_API void weft_cl_plan_free(weft_cl_plan *plan);

/* A constant string that names the plan's program, such as "tile". */
WEFT_API const char *weft_cl_plan_program(const weft_cl_plan *plan);

/* The plan's tuned knobs, such as "group=128", or "" if it has the default schedule. */
WEFT_API const char *weft_cl_plan_knobs(const weft_cl_plan *plan);

/* As weft_plan_signature. */
WEFT_API size_t weft_cl_plan_signature(const weft_cl_plan *plan, char *text, size_t size);

/* Where a tensor's element at index 0 lies. Any offset works, but on a GPU the first use of one
 * that is not a multiple of 16 may build another program. */
typedef struct weft_cl_address {
  struct _cl_mem *buffer;
  size_t offset;
} weft_cl_address;

/* The last arguments of any clEnqueue call. */
typedef struct weft_cl_order {
  struct _cl_command_queue *queue; /* of the same context and device; NULL for the weft_cl's */
  uint32_t wait_count;
  struct _cl_event *const *wait;
  struct _cl_event **done; /* if not NULL, receives an event that the caller releases */
} weft_cl_order;

/* Returns without waiting. `order` may be NULL. On failure nothing is enqueued. */
WEFT_API weft_status weft_cl_enqueue(weft_cl_plan *plan, weft_cl_address src, weft_cl_address dst,
                                     const weft_cl_order *order, weft_error *error);

/* These stand for the pointers of the same names in weft_warp_args. */
typedef struct weft_cl_warp_buffers {
  weft_cl_address src, dst, chroma;
  weft_cl_address matrices; /* with no buffer, those on the host are uploaded */
} weft_cl_warp_buffers;

/* As weft_cl_enqueue. The lists in `args` are on the host, and are copied before it returns. */
WEFT_API weft_status weft_cl_enqueue_warp(weft_cl_plan *plan, const weft_warp_args *args,
                                          const weft_cl_warp_buffers *buffers,
                                          const weft_cl_order *order, weft_error *error);

/* As weft_run and weft_run_warp, on host memory: each uploads, runs, downloads and waits. Gaps in a
 * strided destination are written back as they were. */
WEFT_API weft_status weft_cl_run(weft_cl_plan *plan, const void *src, void *dst, weft_error *error);
WEFT_API weft_status weft_cl_run_warp(weft_cl_plan *plan, const weft_warp_args *args,
                                      weft_error *error);

/* Tensors: bytes with a copy on each side, and a record of which is newer. Use each from one
 * thread at a time. */

typedef struct weft_cl_tensor weft_cl_tensor;

typedef enum weft_cl_access {
  WEFT_CL_READ = 1,
  WEFT_CL_WRITE = 2, /* of every byte, so nothing is copied first */
  WEFT_CL_UPDATE = 3
} weft_cl_access;

/* `host` is the caller's memory, which holds the first contents and must outlive the tensor. If it
 * is NULL, a host copy is allocated when first needed, and the contents start undefined. */
WEFT_API weft_status weft_cl_tensor_create(weft_cl_tensor **tensor, weft_cl *cl, size_t size,
                                           void *host, weft_error *error);
WEFT_API void weft_cl_tensor_free(weft_cl_tensor *tensor);

/* Each of these gives one side's copy, after bringing it up to date if it will be read. Writing
 * makes the other side stale, so ask again before each change. Enqueue work on `*buffer` in
 * weft_cl_queue. */
WEFT_API weft_status weft_cl_on_host(weft_cl_tensor *tensor, weft_cl_access access, void **data,
                                     weft_error *error);
WEFT_API weft_status weft_cl_on_device(weft_cl_tensor *tensor, weft_cl_access access,
                                       struct _cl_mem **buffer, weft_error *error);

/* Graphs. Constants are uploaded once, and transients never leave the device. */

typedef struct weft_cl_graph weft_cl_graph;

/* `graph` must not be compiled for the CPU, and must outlive the result. */
WEFT_API weft_status weft_cl_graph_compile(weft_cl_graph **compiled, weft_cl *cl, weft_graph *graph,
                                           const weft_graph_options *options, weft_error *error);
WEFT_API void weft_cl_graph_free(weft_cl_graph *graph);

/* The plans that a run enqueues, in order, and NULL past the last. The graph owns them. */
WEFT_API const weft_cl_plan *weft_cl_graph_plan(const weft_cl_graph *graph, int index);

/* Uploads the inputs that are newer on the host, enqueues the kernels and returns. Tensors are in
 * the order of their declaration, and each starts at its lowest address. Run a graph from one
 * thread at a time. */
WEFT_API weft_status weft_cl_graph_run(weft_cl_graph *graph, weft_cl_tensor *const *inputs,
                                       weft_cl_tensor *const *outputs, weft_error *error);

#ifdef __cplusplus
}
#endif
#endif
