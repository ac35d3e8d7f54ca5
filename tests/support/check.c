#include "support.h"

#include <inttypes.h>
#include <string.h>
#include <weft/cpu.h>

static void print_list(FILE *file, const char *key, const weft_list *list, unsigned open) {
  fprintf(file, ", %s = {", key);
  for (int k = 0; k < list->count; k++) {
    if (open >> k & 1)
      fputs("\"?\",", file);
    else if (list->at[k] == INT64_MIN)
      fputs("\"open\",", file);
    else
      fprintf(file, "%" PRId64 ",", list->at[k]);
  }
  fputs("}", file);
}

void print_problem(FILE *file, const problem *p, unsigned open) {
  static const char *const kinds[] = {"permute", "depth_to_space", "space_to_depth", "tile",
                                      "pad",     "reshape",        "slice",          "expand"};
  static const char *const dtypes[] = {"f32", "f16", "s8", "u8", [WEFT_S64] = "s64"};
  static const char *const borders[] = {"constant", "edge", "reflect", "symmetric", "wrap"};
  const weft_op *op = &p->op;
  fprintf(file, "%s { dtype = \"%s\"", kinds[op->kind], dtypes[p->src.dtype]);
  print_list(file, "shape", &p->src.shape, open);
  if (p->src.strides.count) print_list(file, "strides", &p->src.strides, 0);
  if (p->dst.strides.count) print_list(file, "out_strides", &p->dst.strides, 0);
  switch (op->kind) {
  case WEFT_PERMUTE: print_list(file, "perm", &op->perm, 0); break;
  case WEFT_TILE: print_list(file, "repeats", &op->repeats, 0); break;
  case WEFT_RESHAPE:
  case WEFT_EXPAND: print_list(file, "out_shape", &op->shape, 0); break;
  case WEFT_PAD:
    print_list(file, "before", &op->before, 0);
    print_list(file, "after", &op->after, 0);
    fprintf(file, ", mode = \"%s\", value = %g", borders[op->border], op->value);
    break;
  case WEFT_SLICE:
    print_list(file, "start", &op->start, 0);
    print_list(file, "stop", &op->stop, 0);
    print_list(file, "step", &op->step, 0);
    break;
  default:
    fprintf(file, ", block = %d, mode = \"%s\", layout = \"%s\"", (int)op->block,
            op->mode ? "crd" : "dcr", op->layout ? "nhwc" : "nchw");
  }
  fputs(" }", file);
}

bool move_is_right(rng *r, const problem *p, const weft_search *search, weft_choice *choice) {
  weft_plan *plan;
  weft_error error = {"the output differs"};
  bool right = weft_plan_move(&plan, &p->op, &p->src, &p->dst, search, &error) == WEFT_OK;
  if (right) {
    buffer src = guarded(r, &p->src), dst = guarded(r, &p->dst), expected = twin(&dst);
    naive_move(p, src.data, expected.data);
    const int parts = one_in(r, 3) ? (int)between(r, 2, 7) : 1;
    for (int part = parts - 1; part >= 0; part--)
      right &= weft_run_part(plan, src.data, dst.data, part, parts) == WEFT_OK;
    right &= memcmp(dst.first, expected.first, dst.size) == 0;
    *choice = weft_plan_choice(plan);
    if (!right)
      fprintf(stderr, "%s on %s, in %d parts: ", choice->name, weft_isa_name(choice->isa), parts);
    release(&src);
    release(&dst);
    release(&expected);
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
