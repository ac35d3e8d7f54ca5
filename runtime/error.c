/* Messages, and the words that they use. */
#include "base.h"

#include <stdarg.h>
#include <stdio.h>

const char *const weft_dtype_names[] = {"f32", "f16", "s8",  "u8",  "bf16", "f64",  "s16",
                                        "u16", "s32", "u32", "s64", "u64",  "bool", NULL};
const char *const weft_op_names[] = {"permute", "depth_to_space", "space_to_depth", "tile",
                                     "pad",     "reshape",        "slice",          "expand",
                                     "concat",  "split",          "warp",           NULL};
const char *const weft_border_names[] = {"constant", "edge",        "reflect", "symmetric",
                                         "wrap",     "transparent", NULL};
const char *const weft_layout_names[] = {"nchw", "nhwc", NULL};
const char *const weft_block_mode_names[] = {"dcr", "crd", NULL};

const char *weft_tier_name(weft_tier tier) {
  static const char *const names[] = {"exact", "family", "stock"};
  return (unsigned)tier <= WEFT_STOCK ? names[tier] : "unknown";
}

const char *weft_isa_name(weft_isa isa) {
  static const char *const names[] = {WEFT_ISA_NAMES};
  return (unsigned)isa < WEFT_ISA_COUNT ? names[isa] : "unknown";
}

const char *weft_status_text(weft_status status) {
  switch (status) {
  case WEFT_OK: return "success";
  case WEFT_INVALID: return "an argument is invalid";
  case WEFT_OVERLAP: return "the source and the destination overlap in memory";
  case WEFT_NO_KERNEL: return "no table has a kernel for this problem";
  case WEFT_NO_MEMORY: return "out of memory";
  case WEFT_WRONG_TABLE: return "a table was generated for another version of the runtime";
  case WEFT_NO_DEVICE: return "there is no such device";
  case WEFT_BUILD_FAILED: return "the device's compiler refused a program";
  case WEFT_DEVICE_FAILED: return "the device's driver gave an error";
  case WEFT_NO_RECORD: return "the file that WEFT_RECORD names cannot be written";
  }
  return "unknown status";
}

void weft_say(weft_error *error, const char *format, ...) {
  if (!error) return;
  va_list args;
  va_start(args, format);
  vsnprintf(error->message, sizeof error->message, format, args);
  va_end(args);
}

void weft_say_where(weft_error *error, const char *format, ...) {
  if (!error) return;
  char context[80]; /* a long name must leave room for the cause */
  va_list args;
  va_start(args, format);
  vsnprintf(context, sizeof context, format, args);
  va_end(args);
  const weft_error cause = *error;
  weft_say(error, "%s: %s", context, cause.message);
}

weft_text weft_list_text(const weft_list *list) {
  weft_text out = {"["};
  size_t used = 1;
  for (int k = 0; k < list->count && k < WEFT_MAX_RANK && used < sizeof out.text; k++) {
    used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64, k ? ", " : "",
                             list->at[k]);
  }
  if (used < sizeof out.text) snprintf(out.text + used, sizeof out.text - used, "]");
  return out;
}
