/* Turns a launch into a kernel, through the cache, and enqueues it. */
#include "device.h"

#include <stdio.h>

enum { MOST_PARTS = 8, MOST_DEVICES = 64 };

static const char *text_of(const char *part) {
  const weft_cl_text *text = weft_cl_texts;
  while (strcmp(text->path, part) != 0) text++;
  return (const char *)text->bytes;
}

static cl_program from_cache(weft_cl *cl, const char *key) {
  size_t size;
  unsigned char *binary = weft_cache_read(cl->cache, key, &size);
  if (!binary) return NULL;
  cl_program program = cl->api.CreateProgramWithBinary(
      cl->context, 1, &cl->device, &size, &(const unsigned char *){binary}, NULL, &(int32_t){0});
  free(binary);
  if (program && cl->api.BuildProgram(program, 1, &cl->device, cl->options, NULL, NULL)) {
    cl->api.ReleaseProgram(program);
    return NULL;
  }
  return program;
}

/* A program lists a binary for each device of its context, and only ours is built. */
static void to_cache(weft_cl *cl, const char *key, cl_program program) {
  cl_device_id devices[MOST_DEVICES] = {0};
  size_t sizes[MOST_DEVICES] = {0}, listed = 0;
  unsigned char *binaries[MOST_DEVICES] = {0};
  if (cl->api.GetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &listed) ||
      cl->api.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL))
    return;
  for (int i = 0; i < MOST_DEVICES; i++) {
    if (devices[i] != cl->device || !sizes[i]) continue;
    binaries[i] = malloc(sizes[i]);
    if (binaries[i] &&
        !cl->api.GetProgramInfo(program, CL_PROGRAM_BINARIES, listed, binaries, NULL))
      weft_cache_write(cl->cache, key, binaries[i], sizes[i]);
    free(binaries[i]);
    return;
  }
}

static weft_status report_failure(weft_cl *cl, cl_program program, int32_t code,
                                  weft_error *error) {
  size_t size = 0;
  cl->api.GetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = calloc(size + 1, 1);
  if (!log) return WEFT_OUT_OF_MEMORY(error);
  cl->api.GetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  if (*log)
    weft_say(error, "cannot build the program: %s", log);
  else
    weft_cl_check(code, "build the program", error);
  pthread_mutex_lock(&cl->lock);
  free(cl->log);
  cl->log = log;
  pthread_mutex_unlock(&cl->lock);
  return WEFT_BUILD_FAILED;
}

size_t weft_cl_build_log(weft_cl *cl, char *text, size_t size) {
  pthread_mutex_lock(&cl->lock);
  const int length = snprintf(text, size, "%s", cl->log ? cl->log : "");
  pthread_mutex_unlock(&cl->lock);
  return (size_t)length;
}

static weft_status from_source(weft_cl *cl, const char *source, cl_program *program,
                               weft_error *error) {
  int32_t code;
  *program = cl->api.CreateProgramWithSource(cl->context, 1, &source, NULL, &code);
  WEFT_TRY(weft_cl_check(code, "create a program", error));
  code = cl->api.BuildProgram(*program, 1, &cl->device, cl->options, NULL, NULL);
  return code ? report_failure(cl, *program, code, error) : WEFT_OK;
}

weft_status weft_cl_build_source(weft_cl *cl, const char *source, cl_kernel *kernel,
                                 weft_error *error) {
  char *key = cl->cache ? WEFT_JOIN(cl->identity, source) : NULL;
  cl_program program = key ? from_cache(cl, key) : NULL;
  const bool cached = program != NULL;
  weft_status status = cached ? WEFT_OK : from_source(cl, source, &program, error);
  if (status == WEFT_OK) {
    weft_cl_tally(cl, cached ? &cl->counts.cache_hits : &cl->counts.builds);
    if (key && !cached) to_cache(cl, key, program);
    int32_t code;
    *kernel = cl->api.CreateKernel(program, "run", &code);
    status = weft_cl_check(code, "create a kernel", error);
  }
  if (program) cl->api.ReleaseProgram(program);
  free(key);
  return status;
}

weft_status weft_cl_build(weft_cl *cl, const weft_launch *launch, weft_cl_kernel *kernel,
                          weft_error *error) {
  const char *texts[MOST_PARTS + 4] = {"#define NAME run\n", launch->macros, text_of("opencl")};
  for (int i = 0; launch->parts[i]; i++) texts[i + 3] = text_of(launch->parts[i]);
  char *source = weft_join(texts);
  if (!source) return WEFT_OUT_OF_MEMORY(error);
  *kernel = (weft_cl_kernel){NULL, (size_t)(launch->groups * launch->group), (size_t)launch->group,
                             launch->align};
  const weft_status status = weft_cl_build_source(cl, source, &kernel->kernel, error);
  free(source);
  return status;
}

static weft_cl_order complete(const weft_cl *cl, const weft_cl_order *order) {
  weft_cl_order whole = order ? *order : (weft_cl_order){0};
  if (!whole.queue) whole.queue = cl->queue;
  if (!whole.wait_count) whole.wait = NULL;
  return whole;
}

weft_status weft_cl_launch(weft_cl *cl, const weft_cl_kernel *kernel,
                           const weft_cl_argument *arguments, int count, const weft_cl_order *order,
                           weft_error *error) {
  for (int i = 0; i < count; i++) {
    WEFT_TRY(weft_cl_check(
        cl->api.SetKernelArg(kernel->kernel, (uint32_t)i, arguments[i].size, arguments[i].value),
        "set a kernel's argument", error));
  }
  const weft_cl_order o = complete(cl, order);
  return weft_cl_check(cl->api.EnqueueNDRangeKernel(o.queue, kernel->kernel, 1, NULL,
                                                    &kernel->global, &kernel->local, o.wait_count,
                                                    o.wait, o.done),
                       "enqueue a kernel", error);
}

weft_status weft_cl_launch_nothing(weft_cl *cl, const weft_cl_order *order, weft_error *error) {
  const weft_cl_order o = complete(cl, order);
  if (!o.done && !o.wait_count) return WEFT_OK;
  return weft_cl_check(cl->api.EnqueueMarkerWithWaitList(o.queue, o.wait_count, o.wait, o.done),
                       "enqueue a marker", error);
}
