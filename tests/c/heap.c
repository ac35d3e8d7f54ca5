/* The linker's --wrap sends the allocator's calls here. */
#include "common.h"

_Thread_local heap_use heap;

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker chooses these names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *block);

static bool granted(bool is_new) {
  if (++heap.calls == heap.failing_call) return false;
  heap.live += is_new;
  return true;
}

void *__wrap_malloc(size_t size) {
  return granted(true) ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
  return granted(true) ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *block, size_t size) {
  return granted(!block) ? __real_realloc(block, size) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
  return granted(true) ? __real_aligned_alloc(alignment, size) : NULL;
}

void __wrap_free(void *block) {
  heap.live -= block != NULL;
  __real_free(block);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */
