/* A work-item warps one pixel at a time. */
typedef float real;
typedef int position;
typedef uint bits;
#define LANE_NUMBERS 0
#define ANY(mask) (mask)
#define ALL(mask) (mask)
#define CONVERT(type, x) ((type)(x))
#define AS(type, x) as_##type(x)
#define FROM_HALF(x) half_to_float(x)
#define TO_HALF(x) float_to_half(x)
#define LANES_OF(type) type
