#include "support.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

buffer fenced(size_t bytes) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (bytes + page - 1) / page * page;
  uint8_t *map = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (map == MAP_FAILED) abort();
  /* qemu-user refuses an empty range. */
  if (size && mprotect(map + page, size, PROT_READ | PROT_WRITE) != 0) abort();
  return (buffer){map + page, map + page, size};
}

buffer guarded(rng *r, const weft_tensor *tensor) {
  int64_t low = 0, high = (int64_t)bytes_of(tensor);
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
