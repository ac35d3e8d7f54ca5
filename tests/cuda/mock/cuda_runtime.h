/* As much of CUDA as generated code uses, on the host. Each thread of a block is a real one. */
#ifndef WEFT_TESTS_CUDA_RUNTIME_H
#define WEFT_TESTS_CUDA_RUNTIME_H

#include <stdlib.h>
#include <string.h>

typedef enum {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorMisalignedAddress
} cudaError_t;
typedef enum { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost } cudaMemcpyKind;
typedef void *cudaStream_t;

static inline cudaError_t cudaMalloc(void **pointer, size_t size) {
  *pointer = malloc(size);
  return *pointer ? cudaSuccess : cudaErrorMemoryAllocation;
}

static inline void cudaFree(void *pointer) {
  free(pointer);
}

static inline cudaError_t cudaMemcpy(void *dst, const void *src, size_t size, cudaMemcpyKind kind) {
  (void)kind;
  memcpy(dst, src, size);
  return cudaSuccess;
}

#ifdef __cplusplus
#include <algorithm>
#include <pthread.h>
#include <thread>
#include <utility>
#include <vector>

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static

using std::max;
using std::min;

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

struct dim3 {
  unsigned x;
  explicit dim3(unsigned count = 1) : x(count) {}
};

static thread_local dim3 blockIdx, threadIdx;
static pthread_barrier_t block_barrier;

static inline void __syncthreads() {
  pthread_barrier_wait(&block_barrier);
}

template <typename To, typename From> To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
#define __uint_as_float same_bits<float, unsigned>
#define __float_as_uint same_bits<unsigned, float>

template <typename T> cudaError_t cudaGetSymbolAddress(void **address, const T &symbol) {
  *address = (void *)&symbol;
  return cudaSuccess;
}

template <typename... Parameters, size_t... I>
void call_kernel(void (*kernel)(Parameters...), void **arguments, std::index_sequence<I...>) {
  kernel(*static_cast<Parameters *>(arguments[I])...);
}

/* Blocks run one after another, since they share their static memory. */
template <typename... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **arguments,
                             size_t, cudaStream_t) {
  pthread_barrier_init(&block_barrier, nullptr, block.x);
  std::vector<std::thread> threads;
  for (unsigned i = 0; i < block.x; i++) {
    threads.emplace_back([=] {
      threadIdx.x = i;
      for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++) {
        call_kernel(kernel, arguments, std::index_sequence_for<Parameters...>());
        __syncthreads();
      }
    });
  }
  for (std::thread &thread : threads) thread.join();
  pthread_barrier_destroy(&block_barrier);
  return cudaSuccess;
}
#endif

#endif
