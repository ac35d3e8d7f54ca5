/* Gives each transient its bytes: inside another tensor where that saves a copy, or in the arena.
 */
#include "graph.h"

typedef struct lease {
  int last_step;
  int next; /* the live tensor above this one in the arena */
  bool placed;
} lease;

static bool can_move_house(const weft_graph *graph, int id, int64_t bytes) {
  const weft_value *value = &graph->values[id];
  return value->decl.role == WEFT_ROLE_TRANSIENT && value->home == id && value->range.high == bytes;
}

/* A block copy to or from the whole of a transient moves nothing once both ends are one place. */
static void drop_copy(weft_graph *graph, weft_graph_step *step) {
  const weft_move *move = &step->move;
  if (step->dead || move->kind != WEFT_MOVE || move->rank) return;
  if (can_move_house(graph, step->dst, move->width)) {
    graph->values[step->dst].home = step->src;
    graph->values[step->dst].offset = move->src_offset;
  } else if (can_move_house(graph, step->src, move->width)) {
    graph->values[step->src].home = step->dst;
    graph->values[step->src].offset = move->dst_offset;
  } else {
    return;
  }
  step->dead = true;
}

/* Points a tensor, and all on its way, straight at the one that holds their bytes. */
static void find_home(weft_value *values, int id) {
  int root = id;
  int64_t offset = 0;
  for (; values[root].home != root; root = values[root].home) offset += values[root].offset;
  while (id != root) {
    const weft_value old = values[id];
    values[id].home = root;
    values[id].offset = offset;
    offset -= old.offset;
    id = old.home;
  }
}

static int64_t whole_lines(const weft_value *value) {
  return (value->range.high + 63) / 64 * 64;
}

/* First fit, in the list of live tensors that starts at `*link`. Expired ones leave the list. */
static void lease_bytes(weft_graph *graph, lease *leases, int *link, int id, int step) {
  weft_value *value = &graph->values[id];
  while (*link >= 0) {
    const weft_value *other = &graph->values[*link];
    if (leases[*link].last_step < step) {
      *link = leases[*link].next;
    } else if (other->offset - value->offset < whole_lines(value)) {
      value->offset = other->offset + whole_lines(other);
      link = &leases[*link].next;
    } else {
      break;
    }
  }
  leases[id].placed = true;
  leases[id].next = *link;
  *link = id;
  graph->arena_size = weft_max(graph->arena_size, value->offset + whole_lines(value));
}

weft_status weft_place(weft_graph *graph, bool alias) {
  weft_value *values = graph->values;
  lease *leases = calloc((size_t)graph->value_count + 1, sizeof *leases);
  if (!leases) return WEFT_NO_MEMORY;
  for (int id = 0; id < graph->value_count; id++) values[id].home = id, values[id].offset = 0;
  for (int i = 0; alias && i < graph->step_count; i++) drop_copy(graph, &graph->steps[i]);
  for (int id = 0; id < graph->value_count; id++) find_home(values, id);
  for (int i = 0; i < graph->step_count; i++) {
    const weft_graph_step *step = &graph->steps[i];
    if (step->dead) continue;
    const int *ids;
    for (int k = weft_step_inputs(graph, step, &ids); k-- > 0;)
      leases[values[ids[k]].home].last_step = i;
    leases[values[step->dst].home].last_step = i;
  }
  graph->arena_size = 0;
  for (int i = 0, lowest = -1; i < graph->step_count && graph->arena_size <= WEFT_LIMIT; i++) {
    const int home = values[graph->steps[i].dst].home;
    if (graph->steps[i].dead || values[home].decl.role != WEFT_ROLE_TRANSIENT ||
        leases[home].placed)
      continue;
    lease_bytes(graph, leases, &lowest, home, i);
  }
  for (int id = 0; id < graph->value_count; id++) {
    if (values[id].home != id) values[id].offset += values[values[id].home].offset;
  }
  free(leases);
  return WEFT_OK;
}
