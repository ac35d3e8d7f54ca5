/* Outputs beyond the cache, which take the tiles that stream. */
#include "support.h"

#include <string.h>

problem large_problem(int i) {
  static const struct {
    weft_dtype dtype;
    weft_list shape, perm;
  } cases[LARGE_PROBLEMS] = {
      {WEFT_U8, WEFT_LIST(3264, 3301), WEFT_LIST(1, 0)},
      {WEFT_F16, WEFT_LIST(2, 1056, 2563), WEFT_LIST(0, 2, 1)},
      {WEFT_F32, WEFT_LIST(1648, 1637), WEFT_LIST(1, 0)},
      {WEFT_F32, WEFT_LIST(1637, 1649), WEFT_LIST(1, 0)}, /* each row has its own alignment */
      {WEFT_F32, WEFT_LIST(48, 37, 35, 44), WEFT_LIST(3, 2, 1, 0)},
      {WEFT_U8, WEFT_LIST(1901, 1879, 3), WEFT_LIST(1, 0, 2)},
      {WEFT_F16, WEFT_LIST(53, 3, 33347), WEFT_LIST(2, 1, 0)}, /* short rows that touch */
      {WEFT_S64, WEFT_LIST(24, 56003), WEFT_LIST(1, 0)},
      {WEFT_S64, WEFT_LIST(203, 211, 32), WEFT_LIST(1, 0, 2)}, /* elements of whole lines */
      {WEFT_S64, WEFT_LIST(101, 103, 131), WEFT_LIST(1, 0, 2)},
  };
  problem p = {.op = {WEFT_PERMUTE, .perm = cases[i].perm},
               .src = {cases[i].dtype, .shape = cases[i].shape}};
  p.dst = p.src;
  for (int k = 0; k < p.op.perm.count; k++) p.dst.shape.at[k] = p.src.shape.at[p.op.perm.at[k]];
  return p;
}

static bool is_blank(const uint8_t *from, const uint8_t *to) {
  for (; from < to; from++) {
    if (*from) return false;
  }
  return true;
}

bool right_at_every_alignment(const weft_plan *plan, const uint8_t *src, const uint8_t *expected,
                              size_t bytes) {
  /* On a line, on a whole element inside one, and on neither. */
  static const size_t skews[] = {0, 24, 3};
  buffer dst = fenced(bytes + 64);
  bool right = true;
  for (int i = 0; right && i < COUNT(skews); i++) {
    uint8_t *to = dst.first + skews[i];
    memset(dst.first, 0, dst.size);
    for (int part = 0, parts = 2 * i + 1; part < parts; part++)
      right &= weft_run_part(plan, src, to, part, parts) == WEFT_OK;
    right &= memcmp(to, expected, bytes) == 0 && is_blank(dst.first, to) &&
             is_blank(to + bytes, dst.first + dst.size);
  }
  release(&dst);
  return right;
}
