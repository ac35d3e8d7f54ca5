/* The part of OpenCL 1.2 that Weft calls. It is declared here and found at run time, so that
 * building needs no OpenCL, and a program starts on a machine that has none. */
#ifndef WEFT_OPENCL_API_H
#define WEFT_OPENCL_API_H

#include "../base.h"

typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_context *cl_context;
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_mem *cl_mem;
typedef struct _cl_program *cl_program;
typedef struct _cl_kernel *cl_kernel;
typedef struct _cl_event *cl_event;

enum {
  CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
  CL_OUT_OF_HOST_MEMORY = -6,
  CL_DEVICE_TYPE_CPU = 2,
  CL_DEVICE_TYPE_GPU = 4,
  CL_DEVICE_TYPE_ACCELERATOR = 8,
  CL_MEM_READ_WRITE = 1,
  CL_MEM_COPY_HOST_PTR = 32,
  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1,
  CL_PLATFORM_VERSION = 0x0901,
  CL_PLATFORM_NAME = 0x0902,
  CL_DEVICE_TYPE = 0x1000,
  CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
  CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
  CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F,
  CL_DEVICE_NAME = 0x102B,
  CL_DRIVER_VERSION = 0x102D,
  CL_DEVICE_VERSION = 0x102F,
  CL_DEVICE_PLATFORM = 0x1031,
  CL_QUEUE_CONTEXT = 0x1090,
  CL_QUEUE_DEVICE = 0x1091,
  CL_QUEUE_PROPERTIES = 0x1093,
  CL_MEM_SIZE = 0x1102,
  CL_MEM_CONTEXT = 0x1106,
  CL_MEM_ASSOCIATED_MEMOBJECT = 0x1107,
  CL_MEM_OFFSET = 0x1108,
  CL_PROGRAM_DEVICES = 0x1163,
  CL_PROGRAM_BINARY_SIZES = 0x1165,
  CL_PROGRAM_BINARIES = 0x1166,
  CL_PROGRAM_BUILD_LOG = 0x1183
};

#define WEFT_CL_QUERY uint32_t, size_t, void *, size_t *
#define WEFT_CL_EVENTS uint32_t, const cl_event *, cl_event *

/* Each is a result, a name less its "cl", and parameters. Callbacks are never used. */
#define WEFT_CL_FUNCTIONS(X)                                                                       \
  X(int32_t, GetPlatformIDs, uint32_t, cl_platform_id *, uint32_t *)                               \
  X(int32_t, GetPlatformInfo, cl_platform_id, WEFT_CL_QUERY)                                       \
  X(int32_t, GetDeviceIDs, cl_platform_id, uint64_t, uint32_t, cl_device_id *, uint32_t *)         \
  X(int32_t, GetDeviceInfo, cl_device_id, WEFT_CL_QUERY)                                           \
  X(cl_context, CreateContext, const intptr_t *, uint32_t, const cl_device_id *, void *, void *,   \
    int32_t *)                                                                                     \
  X(int32_t, RetainContext, cl_context)                                                            \
  X(int32_t, ReleaseContext, cl_context)                                                           \
  X(cl_command_queue, CreateCommandQueue, cl_context, cl_device_id, uint64_t, int32_t *)           \
  X(int32_t, GetCommandQueueInfo, cl_command_queue, WEFT_CL_QUERY)                                 \
  X(int32_t, RetainCommandQueue, cl_command_queue)                                                 \
  X(int32_t, ReleaseCommandQueue, cl_command_queue)                                                \
  X(cl_mem, CreateBuffer, cl_context, uint64_t, size_t, void *, int32_t *)                         \
  X(int32_t, GetMemObjectInfo, cl_mem, WEFT_CL_QUERY)                                              \
  X(int32_t, ReleaseMemObject, cl_mem)                                                             \
  X(cl_program, CreateProgramWithSource, cl_context, uint32_t, const char **, const size_t *,      \
    int32_t *)                                                                                     \
  X(cl_program, CreateProgramWithBinary, cl_context, uint32_t, const cl_device_id *,               \
    const size_t *, const unsigned char **, int32_t *, int32_t *)                                  \
  X(int32_t, BuildProgram, cl_program, uint32_t, const cl_device_id *, const char *, void *,       \
    void *)                                                                                        \
  X(int32_t, GetProgramInfo, cl_program, WEFT_CL_QUERY)                                            \
  X(int32_t, GetProgramBuildInfo, cl_program, cl_device_id, WEFT_CL_QUERY)                         \
  X(int32_t, ReleaseProgram, cl_program)                                                           \
  X(cl_kernel, CreateKernel, cl_program, const char *, int32_t *)                                  \
  X(int32_t, SetKernelArg, cl_kernel, uint32_t, size_t, const void *)                              \
  X(int32_t, ReleaseKernel, cl_kernel)                                                             \
  X(int32_t, EnqueueNDRangeKernel, cl_command_queue, cl_kernel, uint32_t, const size_t *,          \
    const size_t *, const size_t *, WEFT_CL_EVENTS)                                                \
  X(int32_t, EnqueueReadBuffer, cl_command_queue, cl_mem, uint32_t, size_t, size_t, void *,        \
    WEFT_CL_EVENTS)                                                                                \
  X(int32_t, EnqueueWriteBuffer, cl_command_queue, cl_mem, uint32_t, size_t, size_t, const void *, \
    WEFT_CL_EVENTS)                                                                                \
  X(int32_t, EnqueueCopyBuffer, cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t,          \
    WEFT_CL_EVENTS)                                                                                \
  X(int32_t, EnqueueMarkerWithWaitList, cl_command_queue, WEFT_CL_EVENTS)                          \
  X(int32_t, EnqueueBarrierWithWaitList, cl_command_queue, WEFT_CL_EVENTS)                         \
  X(int32_t, Finish, cl_command_queue)

typedef struct weft_cl_api {
#define WEFT_CL_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
  WEFT_CL_FUNCTIONS(WEFT_CL_MEMBER)
#undef WEFT_CL_MEMBER
} weft_cl_api;

weft_status weft_cl_load(weft_cl_api *api, weft_error *error);

/* The status for what an OpenCL function returned. `action` follows "cannot" in the message. */
weft_status weft_cl_check(int32_t code, const char *action, weft_error *error);

#endif
