/* A work-item warps 16 neighbouring pixels at a time. */
typedef float16 real;
typedef int16 position;
typedef uint16 bits;
#define LANE_NUMBERS (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define ANY(mask) any_lane(mask)
#define ALL(mask) !any_lane(!(mask))
#define CONVERT(type, x) convert_##type##16(x)
#define AS(type, x) as_##type##16(x)
#define FROM_HALF(x) halves_to_floats(x)
#define TO_HALF(x) floats_to_halves(x)
#define LANES_OF(type) VECTOR(type, 16)

FUNCTION bool any_lane(position mask) {
  const ulong2 bytes = as_ulong2(convert_char16(mask));
  return (bytes.lo | bytes.hi) != 0;
}

FUNCTION real halves_to_floats(bits x) {
  const ushort16 halves = convert_ushort16(x);
  return vload_half16(0, (const half *)&halves);
}

FUNCTION bits floats_to_halves(real x) {
  ushort16 halves;
  vstore_half16(x, 0, (half *)&halves);
  return convert_uint16(halves);
}
