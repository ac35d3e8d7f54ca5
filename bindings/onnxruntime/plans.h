/* The graphs that a node has compiled lately. A run takes one out and puts it back, so no graph is
 * freed while it runs, and the lock is never held for long. */
#ifndef WEFT_PLANS_H
#define WEFT_PLANS_H

#include "chain.h"

#include <pthread.h>

enum { MAX_PLANS = 32 };

typedef struct plans {
  pthread_mutex_t lock;
  int count;
  weft_graph *idle[MAX_PLANS]; /* the one used last comes last */
} plans;

void plans_start(plans *p);
void plans_free(plans *p);

/* An idle graph for this problem, or NULL. */
weft_graph *plans_take(plans *p, const chain *c, chain_problem problem);

/* Keeps the graph, at the cost of the one that has been idle longest. */
void plans_put(plans *p, weft_graph *graph);

#endif
