/* Any text is refused with a reason, or parses to a problem that can be planned and whose signature
 * parses to itself. */
#include "fuzz.h"
#include "warp/warp.h"

static bool plan_text(const char *text, const weft_search *search, char *printed) {
  weft_move move;
  weft_warp warp;
  weft_plan *plan;
  weft_error error = {""};
  if (!refused(weft_parse_signature(text, &move, &error), &error))
    REQUIRE(weft_plan_canonical(&plan, &move, search, NULL) == WEFT_OK);
  else if (!refused(weft_parse_warp(text, &warp, &error), &error))
    REQUIRE(weft_plan_warp(&plan, &warp, search, NULL) == WEFT_OK);
  else
    return false;
  REQUIRE(weft_plan_signature(plan, printed, WEFT_SIGNATURE_TEXT) < WEFT_SIGNATURE_TEXT);
  weft_plan_free(plan);
  return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size), once[WEFT_SIGNATURE_TEXT], twice[sizeof once];
  const weft_search *search = WEFT_SEARCH(&weft_stock);
  if (plan_text(text, search, once))
    REQUIRE(plan_text(once, search, twice) && strcmp(once, twice) == 0);
  free(text);
  return 0;
}
