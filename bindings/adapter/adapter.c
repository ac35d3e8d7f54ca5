#include "adapter.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_LIBRARIES = 64,
  PART_BYTES = 512 << 10, /* the least that repays waking a thread */
  MAX_PARTS = 32
};

struct adapter_kernels {
  int count;
  void *handles[MAX_LIBRARIES];
  const weft_table *tables[MAX_LIBRARIES + 2];
  weft_search search;
};

bool adapter_refuse(weft_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return false;
}

/* Planning checks the version of each table, so this plans a move of nothing. */
static bool is_usable(const weft_table *table, weft_error *error) {
  weft_plan *plan;
  const weft_status status =
      weft_plan_move(&plan, &(weft_op){.kind = WEFT_EXPAND}, &(weft_tensor){.shape = {1, {0}}},
                     NULL, WEFT_SEARCH(table, &weft_stock), error);
  weft_plan_free(plan);
  return status == WEFT_OK;
}

static bool add_library(adapter_kernels *kernels, const char *path, weft_error *error) {
  if (kernels->count == MAX_LIBRARIES)
    return adapter_refuse(error, "at most %d libraries can be loaded", MAX_LIBRARIES);
  char *real = realpath(path, NULL); /* a bare name would make dlopen search the system's folders */
  if (!real) return adapter_refuse(error, "cannot load %s: %s", path, strerror(errno));
  void *handle = dlopen(real, RTLD_NOW | RTLD_LOCAL);
  free(real);
  if (handle) kernels->handles[kernels->count++] = handle;
  const weft_table *const *table = handle ? dlsym(handle, "weft_library") : NULL;
  if (!table) return adapter_refuse(error, "not a library from `weft build`: %s", dlerror());
  kernels->tables[kernels->count - 1] = *table;
  return is_usable(*table, error);
}

adapter_kernels *adapter_open(const char *paths, weft_error *error) {
  adapter_kernels *kernels = calloc(1, sizeof *kernels);
  char *copy = strdup(paths ? paths : ""), *rest = NULL;
  bool ok = kernels && copy;
  if (!ok) adapter_refuse(error, "%s", weft_status_text(WEFT_NO_MEMORY));
  for (char *path = ok ? strtok_r(copy, ":", &rest) : NULL; ok && path;
       path = strtok_r(NULL, ":", &rest))
    ok = add_library(kernels, path, error);
  free(copy);
  if (!ok) {
    adapter_close(kernels);
    return NULL;
  }
  kernels->tables[kernels->count] = &weft_stock;
  kernels->search.tables = kernels->tables;
  return kernels;
}

void adapter_close(adapter_kernels *kernels) {
  for (int i = 0; kernels && i < kernels->count; i++) dlclose(kernels->handles[i]);
  free(kernels);
}

const weft_search *adapter_search(const adapter_kernels *kernels) {
  return &kernels->search;
}

int adapter_parts(size_t bytes) {
  int parts = 1; /* a power of two, as counts of threads tend to be */
  while (parts < MAX_PARTS && bytes / PART_BYTES >= 2 * (size_t)parts) parts *= 2;
  return parts;
}

adapter_line adapter_ran(const char *node, const weft_plan *plan) {
  const weft_choice choice = weft_plan_choice(plan);
  adapter_line line;
  snprintf(line.text, sizeof line.text, "Weft ran %s kernel %s on %s for %s",
           weft_tier_name(choice.tier), choice.name, weft_isa_name(choice.isa), node);
  return line;
}
