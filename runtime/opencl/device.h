/* The OpenCL library from the inside. */
#ifndef WEFT_OPENCL_DEVICE_H
#define WEFT_OPENCL_DEVICE_H

#include "../gpu/launch.h"
#include "api.h"

#include <pthread.h>
#include <weft/opencl.h>

typedef struct weft_cl_tuning {
  struct weft_cl_tuning *next;
  const weft_table *table;
} weft_cl_tuning;

struct weft_cl {
  weft_cl_api api;
  cl_context context;
  cl_device_id device;
  cl_command_queue queue;
  bool out_of_order;
  weft_cl_info info;
  weft_device_traits traits;
  char *cache;    /* a folder, or NULL */
  char *options;  /* for the compiler */
  char *identity; /* all that a binary depends on, besides its source */

  pthread_mutex_t lock; /* guards the rest */
  weft_cl_counts counts;
  char *log;
  weft_cl_tuning *tunings; /* newest first */
};

/* device.c */

/* The strings joined, for the caller to free. The list ends with NULL. */
char *weft_join(const char *const *strings);
#define WEFT_JOIN(...) weft_join((const char *const[]){__VA_ARGS__, NULL})

void weft_cl_tally(weft_cl *cl, int64_t *count);

/* Makes later work on the queue wait for earlier work, as an in-order queue does by itself. */
weft_status weft_cl_keep_order(weft_cl *cl, weft_error *error);

/* `contents` may be NULL. */
weft_status weft_cl_allocate(weft_cl *cl, size_t size, const void *contents, cl_mem *buffer,
                             weft_error *error);
void weft_cl_release(weft_cl *cl, cl_mem buffer);

/* cache.c */

/* The binary stored under `key`, for the caller to free. NULL if it is absent or damaged. */
unsigned char *weft_cache_read(const char *folder, const char *key, size_t *size);
void weft_cache_write(const char *folder, const char *key, const unsigned char *binary,
                      size_t size);

/* program.c */

/* A file of templates/gpu, which the build embeds. The list ends with a NULL path. */
typedef struct weft_cl_text {
  const char *path;
  const unsigned char *bytes;
  size_t size;
} weft_cl_text;
extern const weft_cl_text weft_cl_texts[];

typedef struct weft_cl_kernel {
  cl_kernel kernel;
  size_t global, local;
  int64_t align;
} weft_cl_kernel;

typedef struct weft_cl_argument {
  const void *value;
  size_t size;
} weft_cl_argument;
#define WEFT_CL_ARGUMENT(variable)                                                                 \
  { &(variable), sizeof(variable) }

/* Builds the kernel named "run" from source, or reads it from the cache. */
weft_status weft_cl_build_source(weft_cl *cl, const char *source, cl_kernel *kernel,
                                 weft_error *error);
weft_status weft_cl_build(weft_cl *cl, const weft_launch *launch, weft_cl_kernel *kernel,
                          weft_error *error);

/* A kernel holds its arguments, so only one thread at a time may launch it. */
weft_status weft_cl_launch(weft_cl *cl, const weft_cl_kernel *kernel,
                           const weft_cl_argument *arguments, int count, const weft_cl_order *order,
                           weft_error *error);

/* Enqueues nothing but the waits and the event of `order`. */
weft_status weft_cl_launch_nothing(weft_cl *cl, const weft_cl_order *order, weft_error *error);

/* operands.c */

/* A tensor that a kernel reads or writes. `name` is for messages. */
typedef struct weft_cl_operand {
  const char *name;
  weft_range range;
  weft_cl_address address;
} weft_cl_operand;

/* Checks that each operand lies in its buffer, and that the last, which is written, overlaps no
 * other. */
weft_status weft_cl_check_operands(weft_cl *cl, const weft_cl_operand *operands, int count,
                                   weft_error *error);

typedef weft_status weft_cl_enqueue_fn(void *job, const weft_cl_operand *operands,
                                       weft_error *error);

/* Gives each operand a buffer that holds `data`, calls `enqueue`, and reads the last one back.
 * That one is uploaded too unless it is `overwritten` from end to end. */
weft_status weft_cl_round_trip(weft_cl *cl, weft_cl_operand *operands, const void *const *data,
                               int count, bool overwritten, weft_cl_enqueue_fn *enqueue, void *job,
                               weft_error *error);

#endif
