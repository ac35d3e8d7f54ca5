#define EXACT weft_${library}.exact

/* The first call settles the instruction set. */
WEFT_UNUSED static weft_isa isa(void) {
  static atomic_int settled;
  int found = atomic_load_explicit(&settled, memory_order_relaxed);
  if (!found) atomic_store_explicit(&settled, found = weft_allowed_isa(), memory_order_relaxed);
  return (weft_isa)found;
}

WEFT_UNUSED static weft_kernel_fn *kernel(const weft_exact *entry) {
  weft_isa best = isa();
  while (!entry->run[best]) best = weft_isa_below(best);
  return entry->run[best];
}
