/* What the steps of pk_unfold share. Costs here are sizes: a loss weighs as much as a gain. */
#ifndef PK_UNFOLDING_H
#define PK_UNFOLDING_H

#include "core/graph.h"

/* A call path to a function, and the share of the function that runs there. */
typedef struct {
  double share;
  pk_id function;
  pk_id parent; /* the caller's context, which has a smaller id; 0 for a root */
  pk_id from;   /* the location that it is called from, or 0 */
  pk_id next;   /* the function's next context */
  pk_id above;  /* once it is needed: the caller's node in the new profile, plus 1 */
  pk_id node;   /* and its own, at no location */
} pk_context;

typedef struct {
  const pk_graph *graph;
  double least; /* the cost of the cheapest path that is told apart */
  pk_pool scratch;
  pk_id *order, *rank;  /* the functions, callers first; and by function, its place there */
  double *arc_shares;   /* by arc: the share of the callee that runs under it */
  double *root_shares;  /* by function: the share that runs under no caller */
  double *costs;        /* by function: its self cost and its shares of its callees' costs */
  pk_context *contexts; /* from 1 */
  size_t context_count, context_capacity;
  pk_id *first_context; /* by function */
} pk_unfolding;

/* Fills `order` and `rank`. The members of a cycle stay together, and are taken as the heaviest
 * calls reach them. The calls that then point backwards are its recursion. */
pk_status pk_order_callers_first(pk_unfolding *u);

/* Fills `arc_shares`, `root_shares` and `costs`. A call that points backwards has no share. */
pk_status pk_share_among_callers(pk_unfolding *u);

/* Reroutes paths within a cycle until each member has its total. From then on a member's shares
 * say only where its self cost and its calls out of the cycle go. */
pk_status pk_add_recursion(pk_unfolding *u, const pk_component *cycle);

static inline bool pk_points_forwards(const pk_unfolding *u, const pk_arc *arc) {
  return u->rank[arc->caller] < u->rank[arc->callee];
}

/* The new context is the last. */
static inline pk_status pk_add_context(pk_unfolding *u, pk_id parent, pk_id f, double share) {
  PK_TRY(u->context_count < INT32_MAX ? PK_OK : PK_TOO_LARGE);
  PK_TRY(PK_RESERVE(u->contexts, u->context_capacity, u->context_count + 2));
  u->contexts[++u->context_count] = (pk_context){share, f, parent, 0, u->first_context[f], 0, 0};
  u->first_context[f] = (pk_id)u->context_count;
  return PK_OK;
}

#endif
