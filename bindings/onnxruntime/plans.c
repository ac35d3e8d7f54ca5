#include "plans.h"

#include <string.h>

void plans_start(plans *p) {
  p->count = 0;
  pthread_mutex_init(&p->lock, NULL);
}

void plans_free(plans *p) {
  while (p->count) weft_graph_free(p->idle[--p->count]);
  pthread_mutex_destroy(&p->lock);
}

static bool solves(const weft_graph *graph, const chain *c, chain_problem problem) {
  for (int i = 0; i < c->input_count; i++) {
    const weft_tensor *known = &weft_graph_tensor(graph, i)->tensor;
    const weft_list *shape = &problem.shapes[i];
    if (known->dtype != problem.dtype || known->shape.count != shape->count ||
        memcmp(known->shape.at, shape->at, (size_t)shape->count * sizeof *shape->at) != 0)
      return false;
  }
  return true;
}

static weft_graph *take_at(plans *p, int index) {
  weft_graph *graph = p->idle[index];
  for (p->count--; index < p->count; index++) p->idle[index] = p->idle[index + 1];
  return graph;
}

weft_graph *plans_take(plans *p, const chain *c, chain_problem problem) {
  weft_graph *graph = NULL;
  pthread_mutex_lock(&p->lock);
  for (int i = p->count - 1; i >= 0 && !graph; i--) {
    if (solves(p->idle[i], c, problem)) graph = take_at(p, i);
  }
  pthread_mutex_unlock(&p->lock);
  return graph;
}

void plans_put(plans *p, weft_graph *graph) {
  pthread_mutex_lock(&p->lock);
  weft_graph *oldest = p->count == MAX_PLANS ? take_at(p, 0) : NULL;
  p->idle[p->count++] = graph;
  pthread_mutex_unlock(&p->lock);
  weft_graph_free(oldest);
}
