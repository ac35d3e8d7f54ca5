/* What the schedules of both kinds of device share. */
#include "launch.h"

#include <stdarg.h>
#include <stdio.h>

const char *const weft_border_macros[] = {"CONSTANT",  "EDGE", "REFLECT",
                                          "SYMMETRIC", "WRAP", "TRANSPARENT"};

static WEFT_SAYS void put(weft_launch *launch, const char *format, ...) {
  const size_t room = sizeof launch->macros - launch->length;
  va_list args;
  va_start(args, format);
  const size_t length = (size_t)vsnprintf(launch->macros + launch->length, room, format, args);
  va_end(args);
  launch->length += length < room ? length : room - 1;
}

void weft_start_launch(weft_launch *launch, const char *const *parts, int64_t groups,
                       int64_t group) {
  *launch = (weft_launch){.parts = parts, .groups = groups, .group = group, .align = 1};
  for (; *parts; parts++) launch->program = *parts;
  weft_define(launch, "GROUP", group);
}

void weft_define_list(weft_launch *launch, const char *name, const int64_t *values, int count) {
  put(launch, "#define %s", name);
  for (int i = 0; i < count; i++) put(launch, "%s %" PRId64, i ? "," : "", values[i]);
  put(launch, "\n");
}

void weft_define(weft_launch *launch, const char *name, int64_t value) {
  weft_define_list(launch, name, &value, 1);
}

void weft_define_word(weft_launch *launch, const char *name, const char *word) {
  put(launch, "#define %s %s\n", name, word);
}

void weft_define_type(weft_launch *launch, const char *name, int64_t bytes) {
  static const char *const types[] = {
      [1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "u64", [16] = "uint4"};
  weft_define_word(launch, name, types[bytes]);
}

/* The margin is for twice an extent, as in a reflection, and for tiles that hang over an end. */
void weft_define_index(weft_launch *launch, int64_t most) {
  const bool narrow = most < 1 << 29;
  weft_define_word(launch, "INDEX", narrow ? "int" : "s64");
  weft_define_word(launch, "UNSIGNED_INDEX", narrow ? "uint" : "u64");
}

void weft_define_axes(weft_launch *launch, const weft_move *move, int64_t word) {
  const weft_range src = weft_src_range(move), dst = weft_dst_range(move);
  weft_define_index(launch, weft_max(src.high - src.low, dst.high - dst.low) * word);
  weft_define_type(launch, "WORD", word);
  weft_define(launch, "ELEMENT", move->width);
  weft_define(launch, "FILLS", move->kind == WEFT_FILL);
  weft_define(launch, "RANK", move->rank);
  put(launch, "#define AXES");
  for (int k = 0; k < move->rank; k++) {
    const weft_axis *a = &move->axes[k];
    put(launch, "%s \\\n  {%" PRId64 ", %" PRId64 ", %" PRId64 ", %s, %" PRId64 ", %" PRId64 "}",
        k ? "," : "", a->extent, a->src, a->dst, weft_border_macros[a->border], a->before,
        a->after);
  }
  put(launch, "\n");
}

int64_t weft_split_words(weft_move *move, int64_t most) {
  int64_t word = weft_alignment(move->width, most);
  for (int k = 0; k < move->rank; k++)
    word = weft_alignment(move->axes[k].src | move->axes[k].dst, word);
  for (int k = 0; k < move->rank; k++) move->axes[k].src /= word, move->axes[k].dst /= word;
  move->width /= word;
  if (move->width > 1 || !move->rank) weft_add_axis(move, move->width, 1, 1);
  return word;
}

void weft_launch_move(weft_launch *launch, const weft_move *move, weft_device_traits device,
                      int64_t align) {
  if (device.cpu)
    weft_launch_cpu_move(launch, move, &device.knobs);
  else
    weft_launch_gpu_move(launch, move, device, align);
}
