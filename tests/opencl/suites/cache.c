/* Built programs on disk. */
#include "suites.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "cache-XXXXXX";

static glob_t entries(void) {
  char pattern[sizeof folder + 2];
  snprintf(pattern, sizeof pattern, "%s/*", folder);
  glob_t found = {0};
  glob(pattern, 0, NULL, &found);
  return found;
}

static void make_folder(void) {
  cr_assert(mkdtemp(folder));
}

static void remove_folder(void) {
  const glob_t found = entries();
  for (size_t i = 0; i < found.gl_pathc; i++) unlink(found.gl_pathv[i]);
  rmdir(folder);
}

TestSuite(cache, .init = make_folder, .fini = remove_folder);

/* Plans and runs afresh. Returns 1 if it built, 0 if it read the cache, and -1 if it went wrong. */
static int plan_afresh(weft_cl_options options) {
  weft_cl *cl;
  weft_cl_plan *plan;
  uint8_t out[6];
  if (weft_cl_open(&cl, 0, &options, NULL) ||
      weft_cl_plan_move(&plan, cl, &OP(WEFT_PERMUTE, .perm = L(1, 0)), &TENSOR(U8, 2, 3), NULL,
                        NULL) ||
      weft_cl_run(plan, BYTES(1, 2, 3, 4, 5, 6), out, NULL) ||
      memcmp(out, BYTES(1, 4, 2, 5, 3, 6), sizeof out) != 0)
    return -1;
  const weft_cl_counts counts = weft_cl_count(cl);
  weft_cl_plan_free(plan);
  weft_cl_close(cl);
  return counts.builds + counts.cache_hits == 1 ? (int)counts.builds : -1;
}

Test(cache, is_keyed_by_source_and_options) {
  const weft_cl_options variants[] = {{WEFT_CL_FOR_CPU, folder, NULL},
                                      {WEFT_CL_FOR_GPU, folder, NULL},
                                      {WEFT_CL_FOR_CPU, folder, "-DUNREAD"}};
  for (int i = 0; i < COUNT(variants); i++) cr_expect_eq(plan_afresh(variants[i]), 1);
  for (int i = 0; i < COUNT(variants); i++) cr_expect_eq(plan_afresh(variants[i]), 0);
  cr_expect_eq(entries().gl_pathc, 3);
}

Test(cache, rebuilds_a_damaged_entry) {
  const weft_cl_options options = {.cache = folder};
  cr_assert_eq(plan_afresh(options), 1);
  const char *path = entries().gl_pathv[0];
  for (int damage = 0; damage < 4; damage++) {
    FILE *file = fopen(path, "r+b");
    cr_assert(file && fseek(file, damage ? -100 : 0, damage ? SEEK_END : SEEK_SET) == 0);
    if (damage < 2)
      fputs("damage", file); /* to the key, then to the binary */
    else
      cr_assert_eq(truncate(path, damage == 2 ? ftell(file) : 0), 0);
    fclose(file);
    cr_expect_eq(plan_afresh(options), 1, "damage %d", damage);
    cr_expect_eq(plan_afresh(options), 0, "damage %d", damage);
  }
}

Test(cache, is_shared_by_processes_that_race) {
  const weft_cl_options options = {.cache = folder};
  enum { RACERS = 3 };
  for (int i = 0; i < RACERS; i++) {
    if (fork() == 0) _exit(plan_afresh(options) < 0);
  }
  for (int i = 0, status; i < RACERS; i++) cr_expect(wait(&status) > 0 && status == 0);
  cr_expect_eq(entries().gl_pathc, 1);
  cr_expect_eq(plan_afresh(options), 0);
}

Test(cache, that_cannot_be_written_is_no_error) {
  cr_expect_eq(plan_afresh((weft_cl_options){.cache = "/dev/null/cache"}), 1);
}
