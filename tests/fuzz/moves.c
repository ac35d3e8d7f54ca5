/* Any move is refused with a reason, or planned. A small one must then match the naive loop. */
#include "fuzz.h"
#include "move.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  tape t = {data, data + size};
  const weft_search search = draw_search(&t);
  problem p = {.src = draw_tensor(&t)};
  p.op = draw_op(&t, p.src.shape.count);
  weft_error error = {""};
  if (refused(weft_output(&p.op, &p.src, &p.dst, &error), &error)) return 0;
  if (draw_byte(&t) >= 128) p.dst.strides = draw_list(&t, p.dst.shape.count);
  weft_plan *plan;
  if (refused(weft_plan_move(&plan, &p.op, &p.src, &p.dst, &search, &error), &error)) return 0;

  /* Whatever is planned may be recorded, so its signature must read back. */
  char text[WEFT_SIGNATURE_TEXT];
  REQUIRE(weft_plan_signature(plan, text, sizeof text) < sizeof text);
  REQUIRE(weft_parse_signature(text, &(weft_move){0}, NULL) == WEFT_OK);
  weft_plan_free(plan);

  p.op.value = 0, p.op.stored = "constant";
  if (is_small(&p.src) && is_small(&p.dst))
    REQUIRE(move_is_right(&(rng){size}, &p, &search, &(weft_choice){0}));
  return 0;
}
