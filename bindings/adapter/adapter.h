/* What the adapters for ONNX Runtime and OpenCV share. */
#ifndef WEFT_ADAPTER_H
#define WEFT_ADAPTER_H

#include <weft/weft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Formats the error's message, and returns false. */
__attribute__((format(printf, 2, 3))) bool adapter_refuse(weft_error *error, const char *format,
                                                          ...);

/* Open libraries from `weft build`, and then the stock kernels. */
typedef struct adapter_kernels adapter_kernels;

/* `paths` are separated by colons, and may be NULL. Returns NULL on failure. */
adapter_kernels *adapter_open(const char *paths, weft_error *error);

/* Free their plans first. Accepts NULL. */
void adapter_close(adapter_kernels *kernels);

const weft_search *adapter_search(const adapter_kernels *kernels);

/* The shares to offer an engine's threads, for a kernel that writes so many bytes. */
int adapter_parts(size_t bytes);

typedef struct adapter_line {
  char text[512];
} adapter_line;

/* The line for an engine's log that says which kernel ran for a node. */
adapter_line adapter_ran(const char *node, const weft_plan *plan);

#ifdef __cplusplus
}
#endif
#endif
