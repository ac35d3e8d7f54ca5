/* Which kernel planning chooses. */
#include "common.h"
#include "sample.h"

#include <weft/kernel.h>

#define BOTH WEFT_SEARCH(&weft_stock, &weft_sample)

static const weft_op to_last = {WEFT_PERMUTE, .perm = L(0, 2, 3, 1)};

/* What it chooses must also give the right answer. */
static weft_choice choose(weft_op op, weft_tensor src, const weft_search *search) {
  const problem p = problem_of(op, src);
  weft_choice choice = {0};
  cr_assert(move_is_right(&(rng){bytes_of(&src)}, &p, search, &choice));
  return choice;
}

static void expect_choice(weft_op op, weft_tensor src, weft_tier tier, const char *name) {
  const weft_choice choice = choose(op, src, BOTH);
  cr_expect(choice.tier == tier && (!name || strcmp(choice.name, name) == 0),
            "%zu bytes ran on %s kernel %s", bytes_of(&src), weft_tier_name(choice.tier),
            choice.name);
}

Test(tiers, exact_beats_family_beats_stock) {
  expect_choice(to_last, TENSOR(F16, 1, 77, 12, 64), WEFT_EXACT, "keys_77");
  expect_choice(to_last, TENSOR(F16, 1, 78, 12, 64), WEFT_FAMILY, "keys");
  expect_choice(to_last, TENSOR(F16, 1, 78, 12, 63), WEFT_STOCK, NULL);
}

Test(tiers, an_exact_kernel_serves_any_spelling_and_fill) {
  expect_choice(OP(WEFT_PERMUTE, .perm = L(1, 0)), TENSOR(S8, 600, 3), WEFT_EXACT, "planar");
  expect_choice(OP(WEFT_PAD, .before = L(1, 1), .after = L(1, 1), .value = 100), TENSOR(U8, 5, 7),
                WEFT_EXACT, "rim");
}

Test(tiers, a_family_serves_many_sizes) {
  static const int64_t sizes[] = {33, 64, 100, 128, 197, 256, 384};
  for (int i = 0; i < COUNT(sizes); i++) {
    const int64_t n = sizes[i];
    expect_choice(to_last, TENSOR(F16, 1, n, 12, 64), WEFT_FAMILY, "keys");
    expect_choice(to_last, TENSOR(F32, 1 + i % 3, 24, n, 7), WEFT_FAMILY, "to_nhwc");
    expect_choice(OP(WEFT_DEPTH_TO_SPACE, .block = 2, .mode = WEFT_CRD),
                  TENSOR(U8, 1, 12, 9, 2 * n), WEFT_FAMILY, "upscale");
  }
}

Test(tiers, a_family_gives_way_where_stock_has_a_better_tile) {
  const weft_tensor narrow = TENSOR(F16, 1, 3, 12, 64), large = TENSOR(F16, 1, 7001, 12, 64);
  for (int i = 0; i < 2; i++) {
    const weft_choice choice = choose(to_last, i ? large : narrow, BOTH);
    cr_expect(choice.tier == WEFT_STOCK || choice.isa == WEFT_ISA_PORTABLE);
  }
  cr_expect_eq(choose(to_last, large, WEFT_SEARCH(&weft_sample)).tier, WEFT_FAMILY);
}

Test(tiers, every_small_size_is_right_on_whichever_tier) {
  weft_isa isas[4];
  for (int i = usable_isas(isas) - 1; i >= 0; i--) {
    const weft_search search = {BOTH->tables, isas[i]};
    for (int64_t n = 0; n <= 70; n++) {
      choose(to_last, TENSOR(F16, 1, n, 12, 64), &search);
      choose(to_last, TENSOR(F32, 1 + n % 2, 24, n, 1), &search);
      choose(OP(WEFT_DEPTH_TO_SPACE, .block = 2, .mode = WEFT_CRD), TENSOR(U8, 1, 12, 3, n),
             &search);
      choose(OP(WEFT_PAD, .before = L(1, 2), .after = L(0, 1)), TENSOR(F32, n, 7), &search);
    }
  }
  expect_choice(to_last, TENSOR(F16, 1, 1, 12, 64), WEFT_STOCK, NULL);
}

Test(tiers, without_stock_an_unknown_problem_is_named) {
  weft_plan *plan;
  weft_error error;
  cr_expect_eq(weft_plan_move(&plan, &OP(WEFT_PERMUTE, .perm = L(1, 0)), &TENSOR(F64, 5, 6), NULL,
                              WEFT_SEARCH(&weft_sample), &error),
               WEFT_NO_KERNEL);
  cr_expect_null(plan);
  EXPECT_SAYS(error, "\"move 8 6:8:40 5:48:8\"");
}

Test(tiers, a_table_of_another_version_is_refused) {
  const weft_table old = {.abi = WEFT_ABI - 1, .version = "0.0.1", .name = "old"};
  weft_plan *plan;
  weft_error error;
  cr_expect_eq(weft_plan_move(&plan, &to_last, &TENSOR(U8, 1, 2, 3, 4), NULL,
                              WEFT_SEARCH(&weft_stock, &old), &error),
               WEFT_WRONG_TABLE);
  EXPECT_SAYS(error, "library old is from Weft 0.0.1");
}

Test(tiers, the_variable_caps_every_tier) {
  weft_isa isas[4];
  for (int i = usable_isas(isas) - 1; i >= 0; i--) {
    setenv("WEFT_ISA", weft_isa_name(isas[i]), 1);
    cr_expect_eq(choose(to_last, TENSOR(F16, 1, 77, 12, 64), BOTH).isa, isas[i]);
    cr_expect_eq(choose(to_last, TENSOR(F16, 1, 78, 12, 64), BOTH).isa, isas[i]);
    cr_expect_eq(choose(to_last, TENSOR(F16, 1, 78, 12, 64), STOCK).isa, isas[i]);
  }
}

Test(tiers, a_cap_from_another_architecture_leaves_portable_c) {
  setenv("WEFT_ISA", weft_cpu_isa() == WEFT_ISA_NEON ? "avx2" : "neon", 1);
  cr_expect_eq(choose(to_last, TENSOR(U8, 1, 20, 30, 40), STOCK).isa, WEFT_ISA_PORTABLE);
}

Test(tiers, a_misspelt_cap_is_an_error) {
  setenv("WEFT_ISA", "avx-2", 1);
  weft_plan *plan;
  weft_error error;
  cr_expect_eq(weft_plan_move(&plan, &to_last, &TENSOR(U8, 1, 2, 3, 4), NULL, STOCK, &error),
               WEFT_INVALID);
  EXPECT_SAYS(error, "WEFT_ISA must be portable, avx2, avx512 or neon");
  cr_expect_eq(weft_sample_mirror(BYTES(1, 2, 3, 4), (uint8_t[4]){0}), WEFT_INVALID);
}
