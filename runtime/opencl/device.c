/* Lists devices, and opens one or attaches to the caller's. */
#include "device.h"

#include <stdio.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

char *weft_join(const char *const *strings) {
  size_t length = 0;
  for (int i = 0; strings[i]; i++) length += strlen(strings[i]);
  char *joined = calloc(length + 1, 1), *end = joined;
  for (int i = 0; joined && strings[i]; i++) end = stpcpy(end, strings[i]);
  return joined;
}

static weft_status find_device(const weft_cl_api *api, int wanted, cl_device_id *device,
                               weft_error *error) {
  static const uint64_t types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR,
                                   CL_DEVICE_TYPE_CPU};
  cl_platform_id platforms[MOST_PLATFORMS];
  uint32_t platform_count = 0;
  if (api->GetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) || !platform_count)
    return WEFT_FAIL(error, WEFT_NO_DEVICE, "there is no OpenCL platform: install a driver");
  cl_device_id devices[MOST_DEVICES];
  int count = 0;
  for (int t = 0; t < WEFT_COUNT(types); t++) {
    for (int p = 0; p < weft_min(platform_count, MOST_PLATFORMS); p++) {
      cl_device_id some[MOST_DEVICES];
      uint32_t found = 0;
      if (api->GetDeviceIDs(platforms[p], types[t], MOST_DEVICES, some, &found)) continue;
      for (int i = 0; i < weft_min(found, MOST_DEVICES) && count < MOST_DEVICES; i++) {
        bool seen = false; /* a simulator claims every type */
        for (int j = 0; j < count; j++) seen |= devices[j] == some[i];
        if (!seen) devices[count++] = some[i];
      }
    }
  }
  if (wanted < 0 || wanted >= count) {
    return WEFT_FAIL(error, WEFT_NO_DEVICE, "there is no OpenCL device %d: this machine has %d",
                     wanted, count);
  }
  *device = devices[wanted];
  return WEFT_OK;
}

/* OpenCL refuses to cut a string short, so each is read whole first. */
typedef struct long_text {
  char text[1024];
} long_text;

static long_text device_text(const weft_cl_api *api, cl_device_id device, uint32_t what) {
  long_text out = {""};
  cl_platform_id platform;
  if (what != CL_PLATFORM_NAME && what != CL_PLATFORM_VERSION)
    api->GetDeviceInfo(device, what, sizeof out.text - 1, out.text, NULL);
  else if (!api->GetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(void *), &platform, NULL))
    api->GetPlatformInfo(platform, what, sizeof out.text - 1, out.text, NULL);
  return out;
}

static uint64_t device_number(const weft_cl_api *api, cl_device_id device, uint32_t what) {
  uint64_t number = 0; /* a narrower size_t fills its low end */
  api->GetDeviceInfo(device, what, sizeof number, &number, NULL);
  return number;
}

static void describe(const weft_cl_api *api, cl_device_id device, weft_cl_info *info) {
  const uint64_t type = device_number(api, device, CL_DEVICE_TYPE);
  *info =
      (weft_cl_info){.cpu = (type & CL_DEVICE_TYPE_CPU) && !(type & CL_DEVICE_TYPE_GPU),
                     .memory = device_number(api, device, CL_DEVICE_GLOBAL_MEM_SIZE),
                     .most_allocation = device_number(api, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
  snprintf(info->name, sizeof info->name, "%.127s", device_text(api, device, CL_DEVICE_NAME).text);
  snprintf(info->platform, sizeof info->platform, "%.127s",
           device_text(api, device, CL_PLATFORM_NAME).text);
  snprintf(info->driver, sizeof info->driver, "%.127s",
           device_text(api, device, CL_DRIVER_VERSION).text);
}

weft_status weft_cl_describe(int device, weft_cl_info *info, weft_error *error) {
  if (!info) return WEFT_REFUSE(error, "info is NULL");
  weft_cl_api api;
  cl_device_id id;
  WEFT_TRY(weft_cl_load(&api, error));
  WEFT_TRY(find_device(&api, device, &id, error));
  describe(&api, id, info);
  return WEFT_OK;
}

static char *cache_folder(const char *chosen) {
  const char *shared = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  if (!chosen) chosen = getenv("WEFT_CACHE");
  if (chosen) return *chosen ? WEFT_JOIN(chosen) : NULL;
  if (shared && *shared) return WEFT_JOIN(shared, "/weft");
  return home && *home ? WEFT_JOIN(home, "/.cache/weft") : NULL;
}

/* Fills in all that follows from the queue, which `cl` already holds. */
static weft_status set_up(weft_cl *cl, const weft_cl_options *options, weft_error *error) {
  const weft_cl_api *api = &cl->api;
  uint64_t properties = 0;
  api->GetCommandQueueInfo(cl->queue, CL_QUEUE_DEVICE, sizeof(void *), &cl->device, NULL);
  api->GetCommandQueueInfo(cl->queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
  cl->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  describe(api, cl->device, &cl->info);
  cl->traits = (weft_device_traits){
      .cpu = options->schedules ? options->schedules == WEFT_CL_FOR_CPU : cl->info.cpu,
      .group = weft_max((int64_t)device_number(api, cl->device, CL_DEVICE_MAX_WORK_GROUP_SIZE), 1)};
  cl->cache = cache_folder(options->cache);
  cl->options = WEFT_JOIN("-cl-std=CL1.2 -w ", options->build_options);
  if (!cl->options) return WEFT_OUT_OF_MEMORY(error);
  cl->identity =
      WEFT_JOIN(device_text(api, cl->device, CL_PLATFORM_VERSION).text, "\n",
                device_text(api, cl->device, CL_DEVICE_NAME).text, "\n",
                device_text(api, cl->device, CL_DEVICE_VERSION).text, "\n",
                device_text(api, cl->device, CL_DRIVER_VERSION).text, "\n", cl->options, "\n");
  return cl->identity ? WEFT_OK : WEFT_OUT_OF_MEMORY(error);
}

weft_status weft_cl_attach(weft_cl **out, cl_command_queue queue, const weft_cl_options *options,
                           weft_error *error) {
  if (!out) return WEFT_REFUSE(error, "cl is NULL");
  *out = NULL;
  if (!queue) return WEFT_REFUSE(error, "queue is NULL");
  if (options && (unsigned)options->schedules > WEFT_CL_FOR_CPU)
    return WEFT_REFUSE(error, "options has an unknown kind of schedules");
  weft_cl_api api;
  cl_context context;
  WEFT_TRY(weft_cl_load(&api, error));
  WEFT_TRY(weft_cl_check(
      api.GetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(void *), &context, NULL),
      "use the queue", error));
  weft_cl *cl = malloc(sizeof *cl);
  if (!cl) return WEFT_OUT_OF_MEMORY(error);
  *cl = (weft_cl){.api = api, .context = context, .queue = queue};
  pthread_mutex_init(&cl->lock, NULL);
  api.RetainContext(context);
  api.RetainCommandQueue(queue);
  const weft_status status = set_up(cl, options ? options : &(weft_cl_options){0}, error);
  if (status == WEFT_OK)
    *out = cl;
  else
    weft_cl_close(cl);
  return status;
}

weft_status weft_cl_open(weft_cl **cl, int device, const weft_cl_options *options,
                         weft_error *error) {
  if (!cl) return WEFT_REFUSE(error, "cl is NULL");
  *cl = NULL;
  weft_cl_api api;
  cl_device_id id;
  int32_t code;
  WEFT_TRY(weft_cl_load(&api, error));
  WEFT_TRY(find_device(&api, device, &id, error));
  cl_context context = api.CreateContext(NULL, 1, &id, NULL, NULL, &code);
  WEFT_TRY(weft_cl_check(code, "create a context", error));
  cl_command_queue queue = api.CreateCommandQueue(context, id, 0, &code);
  weft_status status = weft_cl_check(code, "create a queue", error);
  if (status == WEFT_OK) {
    status = weft_cl_attach(cl, queue, options, error);
    api.ReleaseCommandQueue(queue);
  }
  api.ReleaseContext(context);
  return status;
}

void weft_cl_close(weft_cl *cl) {
  if (!cl) return;
  cl->api.ReleaseCommandQueue(cl->queue);
  cl->api.ReleaseContext(cl->context);
  pthread_mutex_destroy(&cl->lock);
  free(cl->cache);
  free(cl->options);
  free(cl->identity);
  free(cl->log);
  for (weft_cl_tuning *tuning = cl->tunings, *next; tuning; tuning = next) {
    next = tuning->next;
    free(tuning);
  }
  free(cl);
}

cl_context weft_cl_context(const weft_cl *cl) {
  return cl->context;
}

cl_command_queue weft_cl_queue(const weft_cl *cl) {
  return cl->queue;
}

void weft_cl_tally(weft_cl *cl, int64_t *count) {
  pthread_mutex_lock(&cl->lock);
  ++*count;
  pthread_mutex_unlock(&cl->lock);
}

weft_cl_counts weft_cl_count(weft_cl *cl) {
  pthread_mutex_lock(&cl->lock);
  const weft_cl_counts counts = cl->counts;
  pthread_mutex_unlock(&cl->lock);
  return counts;
}

weft_status weft_cl_keep_order(weft_cl *cl, weft_error *error) {
  if (!cl->out_of_order) return WEFT_OK;
  return weft_cl_check(cl->api.EnqueueBarrierWithWaitList(cl->queue, 0, NULL, NULL),
                       "enqueue a barrier", error);
}

weft_status weft_cl_allocate(weft_cl *cl, size_t size, const void *contents, cl_mem *buffer,
                             weft_error *error) {
  *buffer = NULL;
  if (size > cl->info.most_allocation) {
    return WEFT_FAIL(error, WEFT_NO_MEMORY,
                     "cannot allocate %zu bytes: the device's limit for one buffer is %" PRIu64,
                     size, cl->info.most_allocation);
  }
  if (size == 0) return WEFT_OK;
  int32_t code;
  const uint64_t flags = CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0);
  *buffer = cl->api.CreateBuffer(cl->context, flags, size, (void *)contents, &code);
  return weft_cl_check(code, "allocate a buffer", error);
}

void weft_cl_release(weft_cl *cl, cl_mem buffer) {
  if (buffer) cl->api.ReleaseMemObject(buffer);
}
