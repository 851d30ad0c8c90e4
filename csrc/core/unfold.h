/* Estimates stacks from a graph, on the assumption that a function behaves alike for all callers.
 *
 * Every function's self cost, and every line's, is kept exactly. A path that would cost less than
 * `least` is not made: its cost follows the caller's heaviest path instead, so the tree has about
 * as many nodes as the graph has arcs, plus the paths that matter. A stack has only as much
 * recursion as it takes to give the members of a cycle their totals. */
#ifndef PK_UNFOLD_H
#define PK_UNFOLD_H

#include "core/copier.h"
#include "core/graph.h"

/* Adds the stacks of one metric, whose figures are in `graph`, to the copier's new profile. */
pk_status pk_unfold(pk_copier *copier, pk_graph *graph, size_t metric, double least);

#endif
