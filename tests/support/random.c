/* SplitMix64, so that a seed gives the same numbers everywhere. */
#include "support.h"

#include <string.h>

uint64_t next_random(rng *r) {
  uint64_t z = r->state += 0x9e3779b97f4a7c15U;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
  z = (z ^ z >> 27) * 0x94d049bb133111ebU;
  return z ^ z >> 31;
}

int64_t between(rng *r, int64_t low, int64_t high) {
  return low + (int64_t)(next_random(r) % (uint64_t)(high - low + 1));
}

bool one_in(rng *r, int n) {
  return between(r, 1, n) == 1;
}

void fill_random(rng *r, void *bytes, size_t size) {
  for (size_t i = 0; i < size; i += 8) {
    const uint64_t word = next_random(r);
    memcpy((uint8_t *)bytes + i, &word, size - i < 8 ? size - i : 8);
  }
}
