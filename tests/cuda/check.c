/* Runs the CUDA launchers of launched.lua, and compares them with the same entries on the CPU. It
 * links with CUDA, or with the imitation of it in mock/. */
#include "launched.h"
#include "launched_cuda.h"
#include "support.h"
#include "warp_reference.h"

#include <math.h>
#include <string.h>

enum { SIZE = 64 << 10 };

/* The host and the device each have one of these, with the same bytes at the start of a check. */
typedef struct memory {
  uint8_t src[SIZE], chroma[SIZE], arena[SIZE], dst[SIZE];
  float matrices[3][9];
  int32_t index[3];
} memory;

static memory host = {.matrices = {{1.3F, 0.2F, -2, -0.1F, 1.9F, 3, 0.002F, 0.001F, 1},
                                   {0.7F, -0.7F, 20, 0.7F, 0.7F, -4, 0, 0, 1},
                                   {1, 0, 5, 0, 1, 6, 0, 0, 1}},
                      .index = {1, 0, 1}};
static memory *device;
static int failed;

static void reset(void) {
  fill_random(&(rng){1}, &host, offsetof(memory, matrices));
  cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice);
}

/* Each warp is within 1 of the truth, so two are within 2 of each other. */
static void compare(const char *name, bool ran, weft_dtype dtype, double tolerance) {
  static uint8_t found[SIZE];
  bool right = ran && cudaMemcpy(found, device->dst, SIZE, cudaMemcpyDeviceToHost) == cudaSuccess;
  const size_t width = (size_t)weft_dtype_width(dtype);
  for (size_t i = 0; right && i < SIZE; i += width) {
    right =
        memcmp(found + i, host.dst + i, width) == 0 ||
        fabs(reference_load(dtype, found + i) - reference_load(dtype, host.dst + i)) <= tolerance;
  }
  printf("%-10s %s\n", name, right ? "ok" : "WRONG");
  failed += !right;
}

#define MOVE(name)                                                                                 \
  { #name, weft_launched_##name, weft_launched_##name##_cuda }

static void check_moves(void) {
  static const struct {
    const char *name;
    weft_status (*on_cpu)(const void *, void *);
    cudaError_t (*launch)(const void *, void *, cudaStream_t);
  } moves[] = {MOVE(turn),     MOVE(to_planar), MOVE(upscale), MOVE(mirror),
               MOVE(repeated), MOVE(rim),       MOVE(folded),  MOVE(blank)};
  for (int i = 0; i < COUNT(moves); i++) {
    for (int skew = 0; skew < 2; skew++) {
      reset();
      const bool ran = moves[i].on_cpu(host.src, host.dst + skew) == WEFT_OK &&
                       moves[i].launch(device->src, device->dst + skew, NULL) == cudaSuccess;
      compare(moves[i].name, ran, WEFT_U8, 0);
    }
  }
}

static void check_warps(void) {
  weft_warp_args args = {host.src, host.dst,   host.matrices[0],     3,
                         2,        host.index, .chroma = host.chroma};
  reset();
  compare("crops",
          weft_launched_crops(&args) == WEFT_OK &&
              weft_launched_crops_cuda(device->src, device->dst, device->matrices[0], 3, 2,
                                       device->index, NULL) == cudaSuccess,
          WEFT_U8, 2);
  args.count = 2;
  args.index = NULL;
  reset();
  compare("frame",
          weft_launched_frame(&args) == WEFT_OK &&
              weft_launched_frame_cuda(device->src, device->chroma, device->dst,
                                       device->matrices[0], 2, 2, NULL, NULL) == cudaSuccess,
          WEFT_F16, 1);
  reset();
  compare("chain",
          weft_launched_chain(host.src, host.matrices, host.dst, host.arena) == WEFT_OK &&
              weft_launched_chain_cuda(device->src, device->matrices, device->dst, device->arena,
                                       NULL) == cudaSuccess,
          WEFT_S8, 2);
}

static void check_refusals(void) {
  const float *m = device->matrices[0];
  reset();
  const bool refused =
      weft_launched_turn_cuda(NULL, device->dst, NULL) == cudaErrorInvalidValue &&
      weft_launched_turn_cuda(device->dst + 64, device->dst, NULL) == cudaErrorInvalidValue &&
      weft_launched_crops_cuda(device->src, device->dst, m, 3, 2, NULL, NULL) ==
          cudaErrorInvalidValue &&
      weft_launched_crops_cuda(device->src + 1, device->dst, m, 1, 1, NULL, NULL) ==
          cudaErrorMisalignedAddress;
  compare("refusals", refused, WEFT_U8, 0);
}

int main(void) {
  if (cudaMalloc((void **)&device, sizeof *device) != cudaSuccess) {
    fputs("there is no CUDA device\n", stderr);
    return 1;
  }
  check_moves();
  check_warps();
  check_refusals();
  cudaFree(device);
  return failed > 0;
}
