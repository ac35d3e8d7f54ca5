/* Looks a problem up in the tables, best tier first, and runs what it finds. */
#include "plan.h"

weft_status weft_check_search(const weft_search *search, weft_isa *isa, weft_error *error) {
  if (!search || !search->tables) return WEFT_REFUSE(error, "search has no list of tables");
  if ((unsigned)search->isa >= WEFT_ISA_COUNT)
    return WEFT_REFUSE(error, "search has an unknown isa");
  for (const weft_table *const *table = search->tables; *table; table++) {
    if ((*table)->abi == WEFT_ABI) continue;
    return WEFT_FAIL(
        error, WEFT_WRONG_TABLE,
        "library %s is from Weft %s (ABI %d), but the runtime is %s (ABI %d): generate it again",
        (*table)->name, (*table)->version, (*table)->abi, WEFT_VERSION, WEFT_ABI);
  }
  const weft_isa allowed = weft_allowed_isa();
  if (allowed == WEFT_ISA_BEST) {
    return WEFT_REFUSE(error, "the variable WEFT_ISA must be portable, avx2, avx512 or neon");
  }
  *isa = weft_lesser_isa(allowed, search->isa);
  return WEFT_OK;
}

static int compare_exact(const void *key, const void *element) {
  const weft_signature *signature = key;
  const weft_exact *exact = element;
  for (size_t i = 0; i < signature->length && i < exact->length; i++) {
    if (signature->at[i] != exact->signature[i])
      return signature->at[i] < exact->signature[i] ? -1 : 1;
  }
  return 0; /* the rank, which comes early, sets the length */
}

static bool find_exact(weft_plan *plan, const weft_table *table, const weft_signature *signature,
                       weft_isa isa) {
  if (!table->exact_count) return false;
  const weft_exact *exact =
      bsearch(signature, table->exact, table->exact_count, sizeof *exact, compare_exact);
  for (; exact && isa != WEFT_ISA_BEST; isa = weft_isa_below(isa)) {
    if (!exact->run[isa]) continue;
    plan->exact = exact->run[isa];
    plan->choice = (weft_choice){exact->name, WEFT_EXACT, isa};
    return true;
  }
  return false;
}

static bool in_tier(const weft_family *family, weft_tier tier, const weft_signature *signature) {
  if (tier == WEFT_STOCK) return !family->pattern;
  if (!family->pattern || family->length != signature->length) return false;
  bool open = false;
  for (size_t i = 0; i < family->length; i++) {
    if (family->pattern[i] != WEFT_ANY && family->pattern[i] != signature->at[i]) return false;
    open |= family->pattern[i] == WEFT_ANY;
  }
  return open == (tier == WEFT_FAMILY);
}

/* Tries to plan from one family. `move` is NULL for a warp. A program that plans only warps never
 * names the function for moves, and so does not link the scheduler. */
typedef weft_status attempt(weft_plan *plan, weft_toolbox *toolbox, weft_tier tier,
                            const weft_move *move);

static weft_status try_stages(weft_plan *plan, weft_toolbox *toolbox, weft_tier tier,
                              const weft_move *move WEFT_UNUSED) {
  const weft_family *family = toolbox->family;
  weft_isa isa = toolbox->isa;
  while (isa != WEFT_ISA_BEST && !family->stages[isa]) isa = weft_isa_below(isa);
  plan->stages = family->stages[isa];
  plan->choice = (weft_choice){tier == WEFT_STOCK ? "warp" : family->name, tier, isa};
  return plan->stages ? WEFT_OK : WEFT_NO_KERNEL;
}

/* A family competes with stock's tiles, lest a size that it does not suit run on a poor one. It
 * gives way if the main pass takes one of those, which have no numbers compiled in. */
static weft_status try_tiles(weft_plan *plan, weft_toolbox *toolbox, weft_tier tier,
                             const weft_move *move) {
  const weft_family *family = toolbox->family;
  while (toolbox->isa != WEFT_ISA_BEST && !family->tiles[toolbox->isa])
    toolbox->isa = weft_isa_below(toolbox->isa);
  weft_status status = weft_schedule_move(&plan->schedule, move, toolbox);
  const weft_pass *first = plan->schedule.passes;
  if (status == WEFT_OK && tier == WEFT_FAMILY && first && !first->tile->fixed)
    status = WEFT_NO_KERNEL;
  if (status != WEFT_OK) {
    weft_schedule_free(&plan->schedule);
    return status;
  }
  plan->choice = (weft_choice){tier == WEFT_FAMILY ? family->name
                               : first             ? first->tile->name
                                                   : "nothing",
                               tier, toolbox->isa};
  return WEFT_OK;
}

static const weft_family *find_stock(const weft_table *const *tables) {
  for (; *tables; tables++) {
    if ((*tables)->family_count && !(*tables)->families->pattern) return (*tables)->families;
  }
  return NULL;
}

static weft_status find_kernel(weft_plan *plan, attempt *try_family, const weft_move *move,
                               const weft_signature *signature, const weft_table *const *tables,
                               weft_isa isa) {
  for (size_t t = 0; tables[t]; t++) {
    if (find_exact(plan, tables[t], signature, isa)) return WEFT_OK;
  }
  for (weft_tier tier = move ? WEFT_FAMILY : WEFT_EXACT; tier <= WEFT_STOCK; tier++) {
    for (size_t t = 0; tables[t]; t++) {
      for (size_t f = 0; f < tables[t]->family_count; f++) {
        const weft_family *family = &tables[t]->families[f];
        if (!in_tier(family, tier, signature)) continue;
        const weft_status status =
            try_family(plan,
                       &(weft_toolbox){.isa = isa,
                                       .family = family,
                                       .spare = tier == WEFT_FAMILY ? find_stock(tables) : NULL},
                       tier, move);
        if (status != WEFT_NO_KERNEL) return status;
      }
    }
  }
  return WEFT_NO_KERNEL;
}

static weft_status plan_problem(weft_plan **out, const weft_signature *signature,
                                attempt *try_family, const weft_move *move,
                                const weft_search *search, weft_error *error) {
  weft_isa isa;
  WEFT_TRY(weft_check_search(search, &isa, error));
  WEFT_TRY(weft_record(signature, error));
  weft_plan *plan = malloc(sizeof *plan + signature->length * sizeof(int64_t));
  if (!plan) return WEFT_OUT_OF_MEMORY(error);
  *plan = (weft_plan){0};
  memcpy(plan->signature, signature->at, signature->length * sizeof(int64_t));
  const weft_status status = find_kernel(plan, try_family, move, signature, search->tables, isa);
  if (status == WEFT_OK) {
    *out = plan;
    return WEFT_OK;
  }
  free(plan);
  if (status == WEFT_NO_MEMORY) return WEFT_OUT_OF_MEMORY(error);
  char text[160];
  weft_print_signature(signature->at, text, sizeof text);
  return WEFT_FAIL(error, status, "no table in the search has a kernel for \"%s\"", text);
}

weft_status weft_plan_stages(weft_plan **plan, const weft_signature *signature,
                             const weft_search *search, weft_error *error) {
  return plan_problem(plan, signature, try_stages, NULL, search, error);
}

weft_status weft_plan_canonical(weft_plan **plan, const weft_move *move, const weft_search *search,
                                weft_error *error) {
  weft_signature signature;
  weft_sign(move, &signature);
  WEFT_TRY(plan_problem(plan, &signature, try_tiles, move, search, error));
  (*plan)->src_range = weft_src_range(move);
  (*plan)->dst_range = weft_dst_range(move);
  (*plan)->src_offset = move->src_offset;
  (*plan)->dst_offset = move->dst_offset;
  (*plan)->bytes = weft_bytes_written(move);
  (*plan)->fill = move->fill;
  return WEFT_OK;
}

weft_status weft_plan_move(weft_plan **plan, const weft_op *op, const weft_tensor *src,
                           const weft_tensor *dst, const weft_search *search, weft_error *error) {
  if (!plan) return WEFT_REFUSE(error, "plan is NULL");
  *plan = NULL;
  weft_move move;
  weft_range src_range;
  WEFT_TRY(weft_lower(op, src, dst, &move, &src_range, error));
  weft_canonicalise(&move);
  WEFT_TRY(weft_plan_canonical(plan, &move, search, error));
  (*plan)->src_range = src_range;
  return WEFT_OK;
}

void weft_plan_free(weft_plan *plan) {
  if (plan) weft_schedule_free(&plan->schedule);
  free(plan);
}

weft_status weft_run_part(const weft_plan *plan, const void *src, void *dst, int part, int parts) {
  if (!plan || plan->stages || part < 0 || part >= parts) return WEFT_INVALID;
  if (plan->dst_range.low == plan->dst_range.high) return WEFT_OK;
  if (!dst || (!src && plan->src_range.low != plan->src_range.high)) return WEFT_INVALID;
  if (weft_overlap(src, plan->src_range, dst, plan->dst_range)) return WEFT_OVERLAP;
  weft_run_unchecked(plan, src, dst, part, parts);
  return WEFT_OK;
}

weft_status weft_run(const weft_plan *plan, const void *src, void *dst) {
  return weft_run_part(plan, src, dst, 0, 1);
}

weft_choice weft_plan_choice(const weft_plan *plan) {
  return plan->choice;
}

size_t weft_plan_signature(const weft_plan *plan, char *text, size_t size) {
  return weft_print_signature(plan->signature, text, size);
}
