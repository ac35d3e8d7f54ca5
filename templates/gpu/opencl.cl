/* The words that differ between OpenCL C and CUDA. */
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define TABLE __constant
#define UNROLL _Pragma("unroll")
#define KEEP_LOOP _Pragma("unroll 1")
#define GROUP_ID get_group_id(0)
#define LOCAL_ID get_local_id(0)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
typedef long s64;
typedef ulong u64;

#define PASTE(a, b) a##b
#define VECTOR(type, lanes) PASTE(type, lanes)

FUNCTION float half_to_float(ushort x) {
  return vload_half(0, (const half *)&x);
}

FUNCTION ushort float_to_half(float x) {
  ushort y;
  vstore_half(x, 0, (half *)&y);
  return y;
}
