/* Finds OpenCL, and words its errors. */
#include "api.h"

#include <dlfcn.h>

/* The OpenCL that the program already has comes first, since the caller's handles belong to it.
 * Drivers do not survive unloading, so a loader that is opened stays open. */
static void *open_loader(void) {
  static const char *const names[] = {NULL, "libOpenCL.so.1", "libOpenCL.so",
                                      "/System/Library/Frameworks/OpenCL.framework/OpenCL"};
  for (int i = 0; i < WEFT_COUNT(names); i++) {
    void *library = dlopen(names[i], RTLD_NOW | RTLD_LOCAL);
    if (library && dlsym(library, "clGetPlatformIDs")) return library;
  }
  return NULL;
}

weft_status weft_cl_load(weft_cl_api *api, weft_error *error) {
#define ROW(result, name, ...) {"cl" #name, offsetof(weft_cl_api, name)},
  static const struct {
    const char *name;
    size_t offset;
  } functions[] = {WEFT_CL_FUNCTIONS(ROW)};
  void *library = open_loader();
  if (!library) {
    return WEFT_FAIL(error, WEFT_NO_DEVICE,
                     "there is no OpenCL platform: libOpenCL.so.1 is not installed");
  }
  for (int i = 0; i < WEFT_COUNT(functions); i++) {
    void *function = dlsym(library, functions[i].name);
    if (!function) {
      return WEFT_FAIL(error, WEFT_NO_DEVICE, "the OpenCL loader is older than 1.2: it has no %s",
                       functions[i].name);
    }
    memcpy((char *)api + functions[i].offset, &function, sizeof function);
  }
  return WEFT_OK;
}

static const char *code_name(int32_t code) {
  switch (code) {
  case -2: return "CL_DEVICE_NOT_AVAILABLE";
  case -3: return "CL_COMPILER_NOT_AVAILABLE";
  case -4: return "CL_MEM_OBJECT_ALLOCATION_FAILURE";
  case -5: return "CL_OUT_OF_RESOURCES";
  case -6: return "CL_OUT_OF_HOST_MEMORY";
  case -11: return "CL_BUILD_PROGRAM_FAILURE";
  case -14: return "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST";
  case -30: return "CL_INVALID_VALUE";
  case -34: return "CL_INVALID_CONTEXT";
  case -36: return "CL_INVALID_COMMAND_QUEUE";
  case -38: return "CL_INVALID_MEM_OBJECT";
  case -43: return "CL_INVALID_BUILD_OPTIONS";
  case -54: return "CL_INVALID_WORK_GROUP_SIZE";
  case -57: return "CL_INVALID_EVENT_WAIT_LIST";
  case -61: return "CL_INVALID_BUFFER_SIZE";
  case -63: return "CL_INVALID_GLOBAL_WORK_SIZE";
  default: return "an error";
  }
}

weft_status weft_cl_check(int32_t code, const char *action, weft_error *error) {
  if (code == 0) return WEFT_OK;
  const bool memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
  return WEFT_FAIL(error, memory ? WEFT_NO_MEMORY : WEFT_DEVICE_FAILED,
                   "cannot %s: OpenCL gave %s (%d)", action, code_name(code), (int)code);
}
