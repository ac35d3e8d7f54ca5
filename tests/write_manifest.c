/* Writes the manifest of the seeded problems that get exact and family kernels. */
#include "support.h"

static void print_entry(FILE *file, const char *prefix, int i, const problem *p, unsigned open) {
  fprintf(file, "  %s%d = ", prefix, i);
  print_problem(file, p, open);
  fputs(",\n", file);
}

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "w") : NULL;
  if (!file) return 1;
  fputs("return {\n", file);
  for (int i = 0; i < LISTED_PROBLEMS; i++) {
    unsigned open;
    const problem p = listed_problem(i, &open);
    print_entry(file, "p", i, &p, open);
  }
  for (int i = 0; i < LARGE_PROBLEMS; i++) {
    const problem p = large_problem(i);
    print_entry(file, "large", i, &p, 0);
  }
  for (int i = 0; i < LISTED_WARPS; i++) {
    const weft_warp warp = listed_warp(i);
    fprintf(file, "  warp%d = ", i);
    print_warp(file, &warp, i % 4 == 0);
    fputs(",\n", file);
  }
  fputs("}\n", file);
  return fclose(file) != 0;
}
