/* CUDA's half, as the compiler's. */
#ifndef WEFT_TESTS_CUDA_FP16_H
#define WEFT_TESTS_CUDA_FP16_H

#include "cuda_runtime.h"

#ifdef __aarch64__
typedef __fp16 half;
#else
typedef _Float16 half;
#endif

#define __ushort_as_half same_bits<half, unsigned short>
#define __half_as_ushort same_bits<unsigned short, half>
#define __half2float(x) ((float)(x))
#define __float2half_rn(x) ((half)(x))

#endif
