/* Reads the knobs that a tuned table holds as text. */
#include "launch.h"

enum { MOST_VALUE = 1 << 24 };

weft_device_knobs weft_parse_knobs(const char *text) {
  weft_device_knobs knobs = {0};
  const struct {
    const char *name;
    int64_t *value;
  } fields[] = {{"across=", &knobs.across}, {"ahead=", &knobs.ahead}, {"span=", &knobs.span},
                {"band=", &knobs.band},     {"group=", &knobs.group}, {"height=", &knobs.height},
                {"lanes=", &knobs.lanes},   {"local=", &knobs.local}, {"task=", &knobs.task},
                {"tile=", &knobs.tile},     {"turns=", &knobs.turns}, {"width=", &knobs.width}};
  for (; *text; text += strcspn(text, " ")) {
    text += strspn(text, " ");
    for (int i = 0; i < WEFT_COUNT(fields); i++) {
      const size_t length = strlen(fields[i].name);
      if (strncmp(text, fields[i].name, length) != 0) continue;
      const int64_t value = strtol(text + length, NULL, 10);
      if (value == -1 || weft_alignment(value, MOST_VALUE) == value) *fields[i].value = value;
    }
  }
  return knobs;
}
