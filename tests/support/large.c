/* Problems too large or too rare to draw, for the tiles that only they take. */
#include "support.h"

#include <string.h>

#define L WEFT_LIST

problem large_problem(int i) {
  static const problem cases[LARGE_PROBLEMS] = {
      {{WEFT_PERMUTE, .perm = L(1, 0)}, {WEFT_U8, .shape = L(4160, 4099)}, {0}},
      {{WEFT_PERMUTE, .perm = L(1, 0)}, {WEFT_U8, .shape = L(3264, 3301)}, {0}}, /* prefetched */
      {{WEFT_PERMUTE, .perm = L(1, 0)}, {WEFT_U8, .shape = L(4096, 37)}, {0}},   /* whole lines */
      {{WEFT_PERMUTE, .perm = L(1, 0)}, {WEFT_F32, .shape = L(1024, 19)}, {0}},
      {{WEFT_PERMUTE, .perm = L(1, 0)},
       {WEFT_U8, .shape = L(131, 601), .strides = L(1203, 2)},
       {0}}, /* gaps */
      {{WEFT_PERMUTE, .perm = L(1, 0)},
       {WEFT_F16, .shape = L(67, 301), .strides = L(1808, 6)},
       {0}},
      {{WEFT_TILE, .repeats = L(3, 41, 203)}, {WEFT_U8, .shape = L(5, 2, 37)}, {0}},
      {{WEFT_TILE, .repeats = L(1, 503, 3)},
       {WEFT_S64, .shape = L(11, 53, 5)},
       {0}}, /* streamed repeats */
      {{WEFT_PERMUTE, .perm = L(0, 2, 1)}, {WEFT_F16, .shape = L(2, 1056, 2563)}, {0}},
      {{WEFT_PERMUTE, .perm = L(1, 0)}, {WEFT_F32, .shape = L(1648, 1637)}, {0}},
      {{WEFT_PERMUTE, .perm = L(1, 0)},
       {WEFT_F32, .shape = L(1637, 1649)},
       {0}}, /* each row has its own alignment */
      {{WEFT_PERMUTE, .perm = L(3, 2, 1, 0)}, {WEFT_F32, .shape = L(48, 37, 35, 44)}, {0}},
      {{WEFT_PERMUTE, .perm = L(1, 0, 2)}, {WEFT_U8, .shape = L(1901, 1879, 3)}, {0}},
      {{WEFT_PERMUTE, .perm = L(2, 1, 0)},
       {WEFT_F16, .shape = L(53, 3, 33347)},
       {0}}, /* short rows that touch */
      {{WEFT_PERMUTE, .perm = L(1, 0)}, {WEFT_S64, .shape = L(24, 56003)}, {0}},
      {{WEFT_PERMUTE, .perm = L(1, 0, 2)},
       {WEFT_F32, .shape = L(941, 937, 3)},
       {0}}, /* odd elements */
      {{WEFT_PERMUTE, .perm = L(1, 0, 2)},
       {WEFT_S64, .shape = L(263, 251, 32)},
       {0}}, /* elements of whole lines */
      {{WEFT_PERMUTE, .perm = L(1, 0, 2)}, {WEFT_S64, .shape = L(131, 137, 121)}, {0}},
      {{WEFT_PERMUTE, .perm = L(1, 0, 2)},
       {WEFT_S64, .shape = L(37, 29, 2003)},
       {0}}, /* elements of many lines */
      {{WEFT_PERMUTE, .perm = L(1, 0)}, {WEFT_F32, .shape = L(3, 880007)}, {0}}, /* interleaves */
      {{WEFT_PERMUTE, .perm = L(0, 2, 1)}, {WEFT_S64, .shape = L(10501, 2, 64)}, {0}},
      {.op = {WEFT_PAD, .before = L(1, 5, 2), .after = L(1, 3, 1),
              .value = 9}, /* a padded axis is cut */
       .src = {WEFT_F32, .shape = L(2, 701, 150)}},
      {.op = {WEFT_PAD, .before = L(5, 2), .after = L(3, 1), .border = WEFT_REFLECT},
       .src = {WEFT_F32, .shape = L(701, 150)}},
      {.op = {WEFT_PAD, .before = L(1, 601), .after = L(2, 1030), .value = 0x0201},
       .src = {WEFT_S64, .shape = L(1500, 771)}},
  };
  problem p = cases[i];
  weft_output(&p.op, &p.src, &p.dst, NULL);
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
