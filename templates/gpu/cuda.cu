/* The words that differ between CUDA and OpenCL C. */
#define KERNEL __global__ __launch_bounds__(GROUP) void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL __shared__
#define TABLE static __device__ constexpr
#define UNROLL _Pragma("unroll")
#define GROUP_ID blockIdx.x
#define LOCAL_ID threadIdx.x
#define BARRIER() __syncthreads()
#define restrict __restrict__
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef long long s64;
typedef unsigned long long u64;
