typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));

enum { QUARTETS = LANES / 4 }; /* of words, each 16 bytes */

#define MASK(condition) (condition)
#define CONVERT(value, type) __builtin_convertvector(value, type)
