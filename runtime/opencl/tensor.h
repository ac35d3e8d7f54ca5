/* A device's tensor from the inside, for graphs. */
#ifndef WEFT_OPENCL_TENSOR_H
#define WEFT_OPENCL_TENSOR_H

#include "device.h"

typedef enum weft_newer { WEFT_NONE_NEWER, WEFT_HOST_NEWER, WEFT_DEVICE_NEWER } weft_newer;

struct weft_cl_tensor {
  weft_cl *cl;
  size_t size;
  cl_mem buffer; /* NULL if the size is 0 */
  void *host;
  bool owns_host;
  weft_newer newer;
};

#endif
