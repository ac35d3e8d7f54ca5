/* Moves, against one work-item for each element that finds its place from tables of strides. */
#include "bench.h"

#include <stdio.h>

/* The table is the count, the rank and the fill, then a weft_axis for each axis. */
static const char plain[] =
    "kernel void run(global const T *src, global T *dst, constant int *table) {\n"
    "  uint rest = get_global_id(0);\n"
    "  if (rest >= table[0]) return;\n"
    "  int from = 0;\n"
    "  bool outside = false;\n"
    "  for (int k = table[1] - 1; k >= 0; k--) {\n"
    "    constant int *axis = table + 3 + 6 * k;\n"
    "    const int n = axis[0], border = axis[3], total = axis[4] + n + axis[5];\n"
    "    int p = rest % total - axis[4];\n"
    "    rest /= total;\n"
    "    if (p < 0 || p >= n) {\n"
    "      const int period = border == 4 ? n : 2 * n - 2 * (border == 2);\n"
    "      const int q = (p % period + period) % period;\n"
    "      outside |= border == 0;\n"
    "      p = border < 2 ? clamp(p, 0, n - 1) : q < n ? q : period - q - (border == 3);\n"
    "    }\n"
    "    from += p * axis[1];\n"
    "  }\n"
    "  dst[get_global_id(0)] = outside ? (T)table[2] : src[from];\n"
    "}\n";

static weft_move move_of(const bench_case *about) {
  weft_move move = {0};
  weft_lower(&about->op, &about->src, NULL, &move, &(weft_range){0}, NULL);
  weft_simplify(&move);
  return move;
}

static size_t output_size(const bench_case *about) {
  const weft_move move = move_of(about);
  return (size_t)weft_bytes_written(&move);
}

static weft_status plan(entry *e, weft_error *error) {
  return weft_cl_plan_move(&e->plan, e->cl, &e->about->op, &e->about->src, NULL, error);
}

static weft_status enqueue(entry *e, weft_error *error) {
  return weft_cl_enqueue(e->plan, (weft_cl_address){e->src, 0}, (weft_cl_address){e->dst, 0}, NULL,
                         error);
}

/* It gets merged axes too, which spares it divisions. */
static weft_status build(entry *e, weft_error *error) {
  static const char *const types[] = {[1] = "uchar", [2] = "ushort", [4] = "uint"};
  const weft_move move = move_of(e->about);
  const int64_t count = (int64_t)e->dst_size / move.width;
  int32_t table[3 + 6 * WEFT_MAX_AXES] = {(int32_t)count, move.rank, (int32_t)move.fill};
  for (int k = 0; k < move.rank; k++) {
    const weft_axis *a = &move.axes[k];
    const int64_t row[] = {a->extent, a->src / move.width, 0, a->border, a->before, a->after};
    for (int i = 0; i < 6; i++) table[3 + 6 * k + i] = (int32_t)row[i];
  }
  char source[sizeof plain + 32];
  snprintf(source, sizeof source, "#define T %s\n%s", types[move.width], plain);
  return build_plain(e, source, count, table, sizeof table, error);
}

static weft_status run_on_cpu(entry *e, weft_error *error) {
  weft_plan *cpu;
  WEFT_TRY(
      weft_plan_move(&cpu, &e->about->op, &e->about->src, NULL, WEFT_SEARCH(&weft_stock), error));
  const weft_status status = weft_run(cpu, e->source, e->expected);
  weft_plan_free(cpu);
  return status;
}

static bool agrees(const entry *e, const uint8_t *output) {
  return memcmp(output, e->expected, e->dst_size) == 0;
}

const operation moves = {output_size, plan, enqueue, build, run_on_cpu, agrees};
