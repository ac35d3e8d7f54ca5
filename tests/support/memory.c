#include "support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

int64_t count_of(const weft_list *shape) {
  int64_t count = 1;
  for (int k = 0; k < shape->count; k++) count *= shape->at[k];
  return count;
}

int64_t offset_of(const weft_tensor *tensor, const int64_t *index) {
  int64_t offset = 0;
  for (int k = 0; k < tensor->shape.count; k++) {
    offset = tensor->strides.count ? offset + index[k] * tensor->strides.at[k]
                                   : offset * tensor->shape.at[k] + index[k];
  }
  return tensor->strides.count ? offset : offset * weft_dtype_width(tensor->dtype);
}

bool next_index(const weft_list *shape, int64_t *index) {
  for (int k = shape->count - 1; k >= 0; k--) {
    if (++index[k] < shape->at[k]) return true;
    index[k] = 0;
  }
  return false;
}

buffer fenced(size_t bytes) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (bytes + page - 1) / page * page;
  uint8_t *map = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (map == MAP_FAILED) abort();
  /* qemu-user refuses an empty range. */
  if (size && mprotect(map + page, size, PROT_READ | PROT_WRITE) != 0) abort();
  return (buffer){map + page, map + page, size};
}

buffer guarded(rng *r, const weft_tensor *tensor) {
  int64_t low = 0, high = count_of(&tensor->shape) * weft_dtype_width(tensor->dtype);
  if (high && tensor->strides.count) {
    high = weft_dtype_width(tensor->dtype);
    for (int k = 0; k < tensor->shape.count; k++) {
      const int64_t reach = (tensor->shape.at[k] - 1) * tensor->strides.at[k];
      *(reach < 0 ? &low : &high) += reach;
    }
  }
  const int64_t skew = one_in(r, 5) ? between(r, 1, 63) : 0;
  buffer b = fenced((size_t)(high - low + skew));
  fill_random(r, b.first, b.size);
  b.data = one_in(r, 2) ? b.first + skew - low : b.first + b.size - skew - high;
  return b;
}

buffer twin(const buffer *original) {
  buffer b = fenced(original->size);
  memcpy(b.first, original->first, b.size);
  b.data = b.first + (original->data - original->first);
  return b;
}

void release(buffer *b) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  munmap(b->first - page, b->size + 2 * page);
}
