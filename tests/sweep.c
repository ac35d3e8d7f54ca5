/* Seeded random problems on every tier, for each instruction set here. It needs no test framework,
 * so that a cross build can run it under an emulator.
 *
 * Usage: sweep ISA COUNT [SEED], where ISA is "any" for all, or the best set to sweep it alone. */
#include "listed.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

static int passed, failed;

static void tally(bool right) {
  ++*(right ? &passed : &failed);
}

static void sweep_stock(weft_isa isa, int count, uint64_t seed) {
  const weft_search search = {(const weft_table *const[]){&weft_stock, NULL}, isa};
  for (int i = 0; i < count; i++) {
    rng r = {seed + (uint64_t)i};
    const problem p = random_problem(&r, i % 16 ? 6000 : 300000);
    weft_choice choice;
    tally(move_is_right(&r, &p, &search, &choice) && choice.isa == isa);
  }
}

static void sweep_listed(weft_isa isa) {
  const weft_search search = {(const weft_table *const[]){&weft_stock, &weft_listed, NULL}, isa};
  int families = 0, open_entries = 0;
  for (int i = 0; i < LISTED_PROBLEMS; i++) {
    unsigned open;
    const problem p = listed_problem(i, &open);
    for (uint64_t round = 0; round < 3; round++) {
      rng r = {round};
      weft_choice choice;
      tally(move_is_right(&r, &p, &search, &choice) && choice.isa == isa &&
            (open || choice.tier == WEFT_EXACT));
      open_entries += open != 0;
      families += choice.tier == WEFT_FAMILY;
    }
  }
  printf("%s: %d of %d runs of open entries used their family\n", weft_isa_name(isa), families,
         open_entries);
  tally(10 * families >= 9 * open_entries); /* a stock tile may suit a size better */
}

static void sweep_warps(weft_isa isa, int count, uint64_t seed) {
  const weft_search search = {(const weft_table *const[]){&weft_stock, &weft_listed, NULL}, isa};
  for (int i = 0; i < count; i++) {
    rng r = {seed + (uint64_t)i};
    const int listed = i % 4 ? -1 : i / 4 % LISTED_WARPS;
    const weft_warp warp = listed < 0 ? random_warp(&r) : listed_warp(listed);
    weft_choice choice;
    tally(warp_is_right(&r, &warp, &search, &choice) && choice.isa == isa &&
          (listed < 0 || choice.tier == (listed % 4 ? WEFT_EXACT : WEFT_FAMILY)));
  }
}

/* The naive answer is the slow part, so all instruction sets and tiers share one. */
static void sweep_large(const problem *p, const weft_isa *isas, int count) {
  const weft_table *const tables[] = {&weft_listed, &weft_stock, NULL};
  const size_t bytes = bytes_of(&p->dst);
  buffer src = guarded(&(rng){bytes}, &p->src), expected = fenced(bytes);
  naive_move(p, src.data, expected.data);
  for (int i = 0; i < 2 * count; i++) {
    const bool stock = i % 2;
    weft_plan *plan;
    if (weft_plan_move(&plan, &p->op, &p->src, NULL, &(weft_search){tables + stock, isas[i / 2]},
                       NULL) != WEFT_OK)
      abort();
    const weft_choice choice = weft_plan_choice(plan);
    const bool right = choice.tier == (stock ? WEFT_STOCK : WEFT_EXACT) &&
                       right_at_every_alignment(plan, src.data, expected.data, bytes);
    if (!right) fprintf(stderr, "large: %s fails on %s\n", choice.name, weft_isa_name(choice.isa));
    tally(right);
    weft_plan_free(plan);
  }
  release(&src);
  release(&expected);
}

int main(int argc, char **argv) {
  weft_isa isas[4];
  int count = usable_isas(isas);
  if (argc < 3 || (strcmp(argv[1], "any") != 0 && strcmp(argv[1], weft_isa_name(isas[0])) != 0)) {
    fprintf(stderr, "usage: sweep ISA COUNT [SEED]; the best set here is %s\n",
            weft_isa_name(isas[0]));
    return 2;
  }
  if (strcmp(argv[1], "any") != 0) count = 1;
  const int problems = (int)strtol(argv[2], NULL, 10);
  const uint64_t seed = argc > 3 ? strtoull(argv[3], NULL, 10) << 32 : 0;
  for (int i = 0; i < count; i++) {
    sweep_stock(isas[i], problems, seed);
    sweep_warps(isas[i], problems / 2, seed);
    sweep_listed(isas[i]);
  }
  for (int i = 0; i < LARGE_PROBLEMS; i++) {
    const problem p = large_problem(i);
    sweep_large(&p, isas, count);
  }
  printf("%d passed, %d failed\n", passed, failed);
  return failed > 0;
}
