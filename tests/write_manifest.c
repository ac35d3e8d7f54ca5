/* Writes the manifest of the seeded problems that get exact and family kernels. */
#include "support.h"

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "w") : NULL;
  if (!file) return 1;
  fputs("return {\n", file);
  for (int i = 0; i < LISTED_PROBLEMS; i++) {
    unsigned open;
    const problem p = listed_problem(i, &open);
    fprintf(file, "  p%d = ", i);
    print_problem(file, &p, open);
    fputs(",\n", file);
  }
  fputs("}\n", file);
  return fclose(file) != 0;
}
