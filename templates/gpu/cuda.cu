/* The words that differ between CUDA and OpenCL C. */
#define KERNEL __global__ __launch_bounds__(GROUP) void
#define FUNCTION [[maybe_unused]] static __device__ __forceinline__
#define GLOBAL
#define LOCAL __shared__
#define TABLE static __device__ constexpr
#define UNROLL _Pragma("unroll")
#define KEEP_LOOP _Pragma("unroll 1")
#define GROUP_ID blockIdx.x
#define LOCAL_ID threadIdx.x
#define BARRIER() __syncthreads()
#define restrict __restrict__
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef long long s64;
typedef unsigned long long u64;

#define as_float __uint_as_float
#define as_uint __float_as_uint
#define half_to_float(x) __half2float(__ushort_as_half(x))
#define float_to_half(x) __half_as_ushort(__float2half_rn(x))
