#include "support.h"

#include <string.h>
#include <weft/cpu.h>

trial start_trial(rng *r, const problem *p) {
  trial t = {.src = guarded(r, &p->src)};
  t.dst = guarded(r, &p->dst);
  t.expected = twin(&t.dst);
  naive_move(p, t.src.data, t.expected.data);
  return t;
}

bool end_trial(trial *t) {
  const bool right = memcmp(t->dst.first, t->expected.first, t->dst.size) == 0;
  release(&t->src);
  release(&t->dst);
  release(&t->expected);
  return right;
}

bool move_is_right(rng *r, const problem *p, const weft_search *search, weft_choice *choice) {
  weft_plan *plan;
  weft_error error = {"the output differs"};
  bool right = weft_plan_move(&plan, &p->op, &p->src, &p->dst, search, &error) == WEFT_OK;
  if (right) {
    trial t = start_trial(r, p);
    const int parts = one_in(r, 3) ? (int)between(r, 2, 7) : 1;
    for (int part = parts - 1; part >= 0; part--)
      right &= weft_run_part(plan, t.src.data, t.dst.data, part, parts) == WEFT_OK;
    right &= end_trial(&t);
    *choice = weft_plan_choice(plan);
    if (!right)
      fprintf(stderr, "%s on %s, in %d parts: ", choice->name, weft_isa_name(choice->isa), parts);
  }
  if (!right) {
    fprintf(stderr, "%s: ", error.message);
    print_problem(stderr, p, 0);
    fputs("\n", stderr);
  }
  weft_plan_free(plan);
  return right;
}

int usable_isas(weft_isa isas[4]) {
  int count = 0;
  for (weft_isa isa = weft_cpu_isa(); isa != WEFT_ISA_BEST; isa = weft_isa_below(isa))
    isas[count++] = isa;
  return count;
}
