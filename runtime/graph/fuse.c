/* Fusion has two rules. Compose two steps through a transient that has one writer and one reader.
 * Merge steps that differ only in their offsets, where those form a grid. */
#include "graph.h"

typedef struct use {
  int readers, writers, writer;
} use;

static void absorb(weft_graph *graph, weft_graph_step *survivor, weft_graph_step *victim) {
  victim->dead = true;
  graph->steps[survivor->last].next = (int)(victim - graph->steps);
  survivor->last = victim->last;
}

static bool is_transient(const weft_graph *graph, int id) {
  return graph->values[id].decl.role == WEFT_ROLE_TRANSIENT;
}

/* Also drops the steps whose result nothing reads. */
static void count_uses(weft_graph *graph, use *uses) {
  memset(uses, 0, (size_t)graph->value_count * sizeof *uses);
  for (int i = graph->step_count - 1; i >= 0; i--) {
    weft_graph_step *step = &graph->steps[i];
    step->dead |= is_transient(graph, step->dst) && !uses[step->dst].readers;
    if (step->dead) continue;
    const int *ids;
    for (int k = weft_step_inputs(graph, step, &ids); k-- > 0;) uses[ids[k]].readers++;
    uses[step->dst].writers++;
    uses[step->dst].writer = i;
  }
}

static bool compose_steps(weft_graph *graph, const use *uses) {
  bool changed = false;
  for (int i = 0; i < graph->step_count; i++) {
    weft_graph_step *second = &graph->steps[i];
    const use *between = &uses[second->src];
    if (second->dead || !is_transient(graph, second->src) || between->readers != 1 ||
        between->writers != 1)
      continue;
    weft_graph_step *first = &graph->steps[between->writer];
    weft_move both;
    if (!weft_compose(&first->move, &second->move, &both)) continue;
    second->move = both;
    second->src = first->src;
    absorb(graph, second, first);
    changed = true;
  }
  return changed;
}

static int compare(int64_t a, int64_t b) {
  return (a > b) - (a < b);
}

static int compare_but_offsets(const weft_graph_step *a, const weft_graph_step *b) {
  const weft_move *x = &a->move, *y = &b->move;
  int order = compare(a->dst, b->dst);
  if (!order) order = compare(a->src, b->src);
  if (!order) order = compare(x->kind, y->kind);
  if (!order) order = compare(x->rank, y->rank);
  if (!order) order = memcmp(&x->fill, &y->fill, sizeof x->fill);
  return order ? order : memcmp(x->axes, y->axes, (size_t)x->rank * sizeof(weft_axis));
}

static int compare_steps(const void *left, const void *right) {
  const weft_graph_step *a = *(weft_graph_step *const *)left, *b = *(weft_graph_step *const *)right;
  const int order = compare_but_offsets(a, b);
  return order ? order : compare(a->move.dst_offset, b->move.dst_offset);
}

/* Merges the evenly spaced steps at the head of a sorted list, and returns how many those were. */
static int merge_row(weft_graph *graph, weft_graph_step **steps, int count) {
  weft_move merged = steps[0]->move;
  const int64_t src = steps[1]->move.src_offset - merged.src_offset;
  const int64_t dst = steps[1]->move.dst_offset - merged.dst_offset;
  int length = 1;
  while (length < count && compare_but_offsets(steps[0], steps[length]) == 0 &&
         steps[length]->move.src_offset == merged.src_offset + length * src &&
         steps[length]->move.dst_offset == merged.dst_offset + length * dst) {
    length++;
  }
  if (length == 1 || merged.rank == WEFT_MAX_AXES) return 1;
  weft_add_axis(&merged, length, src, dst);
  weft_simplify(&merged);
  if (!weft_nests(&merged)) return 1;
  steps[0]->move = merged;
  for (int i = 1; i < length; i++) absorb(graph, steps[0], steps[i]);
  return length;
}

static bool merge_grids(weft_graph *graph, weft_graph_step **live) {
  int count = 0;
  for (int i = 0; i < graph->step_count; i++) {
    if (!graph->steps[i].dead) live[count++] = &graph->steps[i];
  }
  qsort((void *)live, (size_t)count, sizeof(weft_graph_step *), compare_steps);
  bool changed = false;
  for (int i = 0, length; i + 1 < count; i += length) {
    length = merge_row(graph, live + i, count - i);
    changed |= length > 1;
  }
  return changed;
}

weft_status weft_fuse(weft_graph *graph) {
  use *uses = malloc(((size_t)graph->value_count + 1) * sizeof *uses);
  weft_graph_step **live = malloc(((size_t)graph->step_count + 1) * sizeof(weft_graph_step *));
  const weft_status status = uses && live ? WEFT_OK : WEFT_NO_MEMORY;
  for (bool changed = status == WEFT_OK; changed;) {
    count_uses(graph, uses);
    changed = compose_steps(graph, uses) || merge_grids(graph, live);
  }
  free(uses);
  free((void *)live);
  return status;
}
