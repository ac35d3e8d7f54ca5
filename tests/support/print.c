/* Problems in a manifest's syntax. */
#include "support.h"

#include <inttypes.h>

static const char *const dtypes[] = {"f32", "f16", "s8",  "u8",  "bf16", "f64", "s16",
                                     "u16", "s32", "u32", "s64", "u64",  "bool"};
static const char *const layouts[] = {"nchw", "nhwc"};
static const char *const borders[] = {"constant",  "edge", "reflect",
                                      "symmetric", "wrap", "transparent"};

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
            op->mode ? "crd" : "dcr", layouts[op->layout]);
  }
  fputs(" }", file);
}

void print_warp(FILE *file, const weft_warp *warp, bool open) {
  const weft_image *src = &warp->src, *dst = &warp->dst;
  char sides[40] = "'?', '?'";
  if (!open) snprintf(sides, sizeof sides, "%d, %d", (int)src->height, (int)src->width);
  if (src->layout == WEFT_NCHW)
    fprintf(file, "warp { shape = {1, %d, %s}", (int)src->channels, sides);
  else
    fprintf(file, "warp { shape = {1, %s, %d}", sides, (int)src->channels);
  fprintf(file,
          ", dtype = '%s', layout = '%s', size = {%d, %d}, out_dtype = '%s', out_layout = '%s', "
          "border = '%s', interpolation = '%s', clip_horizon = %s, channels = {",
          dtypes[src->dtype], layouts[src->layout], (int)dst->height, (int)dst->width,
          dtypes[dst->dtype], layouts[dst->layout], borders[warp->border],
          (const char *[]){"linear", "nearest", "cubic"}[warp->interpolation],
          warp->clip_horizon ? "true" : "false");
  for (int c = 0; c < dst->channels; c++) fputs("0,", file);
  if (warp->format == WEFT_PLAIN)
    fputs("} }", file);
  else
    fprintf(file, "}, format = '%s', yuv = '%s', full_range = %s }",
            warp->format == WEFT_NV12 ? "nv12" : "nv21", warp->yuv ? "bt709" : "bt601",
            warp->full_range ? "true" : "false");
}
