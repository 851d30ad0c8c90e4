/* Puts recursion back into the estimated stacks of a cycle.
 *
 * With only the calls that point forwards, `copy;copy_dict;copy;leaf` is `copy;leaf`, and
 * `copy_dict` lacks nearly all of its total. So for each member that is short of its total, some of
 * the paths that do not have it are sent on a detour through it. A detour uses real calls, moves no
 * self cost, and takes no other member past its total. */
#include <stdlib.h>

#include "core/unfolding.h"

/* These bound the work on a huge cycle. What they leave out is slight, or is warned of. */
enum { MAX_MEMBERS = 96, MAX_PATHS = 1024, MAX_LENGTH = 256, ROUNDS = 3, MAX_STEPS = 1 << 22 };

/* A detour takes at least this many times the cost of the cheapest path. */
enum { GRAIN = 10 };

typedef struct {
  double size;
  pk_id id;
} ranked;

typedef struct {
  double local; /* its self cost and its calls out of the cycle */
  double room;  /* its total, less the cost of the paths through it */
  pk_id place;  /* where it first is in the path at hand, from 1; else 0 */
  pk_id visit;  /* the last walk that came to it */
  /* Its callees and its callers among the members, the heaviest call first. */
  ranked *neighbours[2];
  pk_id neighbour_counts[2], arc_counts[2];
} member;

/* Part of a stack, root first. */
typedef struct {
  pk_id functions[MAX_LENGTH];
  size_t length;
} route;

typedef struct {
  pk_unfolding *u;
  const pk_component *cycle;
  double grain;
  member *members; /* by place in the order */
  pk_id first_rank, visit;
  ranked *paths; /* the contexts that may be rerouted */
  size_t path_count, path_capacity, steps;
  /* The path at hand, within the cycle. Its detour keeps the frames up to `leave`, goes down
   * through `up` reversed, the member and `down`, and goes on with the frames from `rejoin`. */
  route path, up, down;
  pk_id contexts[MAX_LENGTH];
  size_t leave, rejoin;
} rerouting;

static bool is_member(const rerouting *r, pk_id f) {
  return &r->u->graph->components[r->u->graph->component_of[f]] == r->cycle;
}

static member *member_of(const rerouting *r, pk_id f) {
  return &r->members[r->u->rank[f] - r->first_rank];
}

static double cost_of(const rerouting *r, pk_id context) {
  return r->u->contexts[context].share * member_of(r, r->u->contexts[context].function)->local;
}

/* Makes a context's path the one at hand. False if it is too long. */
static bool take_path(rerouting *r, pk_id context) {
  const pk_context *contexts = r->u->contexts;
  for (size_t i = 0; i < r->path.length; i++) {
    member_of(r, r->path.functions[i])->place = 0;
  }
  size_t length = 0;
  for (pk_id c = context; c != 0 && is_member(r, contexts[c].function) && length < MAX_LENGTH;) {
    c = contexts[c].parent;
    length++;
  }
  r->steps += length;
  r->path.length = length < MAX_LENGTH ? length : 0;
  for (size_t i = r->path.length; i-- > 0; context = contexts[context].parent) {
    r->contexts[i] = context;
    r->path.functions[i] = contexts[context].function;
    member_of(r, contexts[context].function)->place = (pk_id)i + 1;
  }
  return r->path.length > 0;
}

/* The caller or callee of `f` that can take the most cost and is new to this walk, or 0. */
static pk_id widest_neighbour(rerouting *r, pk_id f, bool upwards) {
  const member *from = member_of(r, f);
  const ranked *call = from->neighbours[upwards], *end = call + from->neighbour_counts[upwards];
  pk_id best = 0;
  r->steps += from->arc_counts[upwards];
  for (double widest = 0; call < end && call->size > widest; call++) {
    const member *m = member_of(r, call->id);
    double width = m->place != 0 || call->size < m->room ? call->size : m->room;
    if (m->visit != r->visit && width > widest) {
      best = call->id;
      widest = width;
    }
  }
  return best;
}

/* Walks from `f` until it comes to one of the path's first `limit` frames. Gives that function, or
 * 0 at a dead end. */
static pk_id walk_to_path(rerouting *r, pk_id f, bool upwards, size_t limit, route *between) {
  r->visit++;
  for (between->length = 0; between->length < MAX_LENGTH; between->length++) {
    member_of(r, f)->visit = r->visit;
    f = widest_neighbour(r, f, upwards);
    if (f == 0 || (member_of(r, f)->place != 0 && member_of(r, f)->place <= limit)) {
      return f;
    }
    between->functions[between->length] = f;
  }
  return 0;
}

/* Finds a detour through `f` for the path at hand. It may bypass members that have too much. */
static bool find_detour(rerouting *r, pk_id f) {
  pk_id caller = walk_to_path(r, f, true, r->path.length, &r->up);
  if (caller == 0) {
    return false;
  }
  size_t limit = r->leave = member_of(r, caller)->place;
  while (limit + 1 < r->path.length && member_of(r, r->path.functions[limit])->room < -r->grain) {
    limit++;
  }
  pk_id callee = walk_to_path(r, f, false, limit + 1, &r->down);
  r->rejoin = callee != 0 ? member_of(r, callee)->place - 1 : 0;
  return callee != 0;
}

/* Takes `cost` from the room of each function that is new to the path. Gives the least room. */
static double use_room(rerouting *r, const pk_id *functions, size_t count, double cost) {
  double least = INFINITY;
  for (size_t i = 0; i < count; i++) {
    member *m = member_of(r, functions[i]);
    if (m->place == 0 && m->visit != r->visit) {
      least = fmin(least, m->room);
      m->room -= cost;
    }
    m->visit = r->visit;
  }
  return least;
}

/* Books `cost` on the detour. Gives the most that it could have taken. */
static double book_detour(rerouting *r, pk_id f, double cost) {
  r->visit++;
  double most = use_room(r, &f, 1, cost);
  most = fmin(most, use_room(r, r->up.functions, r->up.length, cost));
  most = fmin(most, use_room(r, r->down.functions, r->down.length, cost));
  use_room(r, r->path.functions, r->leave, 0);
  use_room(r, r->path.functions + r->rejoin, r->path.length - r->rejoin, 0);
  for (size_t i = r->leave; i < r->rejoin; i++) {
    member *bypassed = member_of(r, r->path.functions[i]);
    if (bypassed->visit != r->visit) {
      most = fmin(most, -bypassed->room);
      bypassed->room += cost;
      bypassed->visit = r->visit;
    }
  }
  return most;
}

static pk_status extend(pk_unfolding *u, pk_id *context, pk_id f) {
  PK_TRY(pk_add_context(u, *context, f, 0));
  *context = (pk_id)u->context_count;
  return PK_OK;
}

static pk_status add_path(rerouting *r, pk_id context) {
  PK_TRY(PK_RESERVE(r->paths, r->path_capacity, r->path_count + 1));
  r->paths[r->path_count++] = (ranked){cost_of(r, context), context};
  return PK_OK;
}

/* Moves `cost` from the path at hand to its detour. */
static pk_status take_detour(rerouting *r, pk_id f, double cost) {
  pk_unfolding *u = r->u;
  pk_id old = r->contexts[r->path.length - 1], end = r->contexts[r->leave - 1];
  for (size_t i = r->up.length; i-- > 0;) {
    PK_TRY(extend(u, &end, r->up.functions[i]));
  }
  PK_TRY(extend(u, &end, f));
  for (size_t i = 0; i < r->down.length; i++) {
    PK_TRY(extend(u, &end, r->down.functions[i]));
  }
  for (size_t i = r->rejoin; i < r->path.length; i++) {
    PK_TRY(extend(u, &end, r->path.functions[i]));
    u->contexts[end].from = i > r->rejoin ? u->contexts[r->contexts[i]].from : 0;
  }
  book_detour(r, f, cost);
  u->contexts[end].share = u->contexts[old].share * (cost / cost_of(r, old));
  u->contexts[old].share -= u->contexts[end].share;
  return add_path(r, end);
}

/* How much of a path could go through `f`. If any, its detour is the one at hand. */
static double movable_cost(rerouting *r, pk_id context, pk_id f) {
  double cost = cost_of(r, context);
  bool has_detour = cost > 0 && r->steps < MAX_STEPS && take_path(r, context) &&
                    member_of(r, f)->place == 0 && find_detour(r, f);
  return has_detour ? fmax(0, fmin(cost, book_detour(r, f, 0))) : 0;
}

/* Takes the same fraction of every path that can go through `f`. Pieces that would be too small
 * are carried over to the next path. */
static pk_status fill(rerouting *r, pk_id f) {
  size_t count = r->path_count;
  double movable = 0, due = 0, room = member_of(r, f)->room;
  for (size_t i = 0; i < count; i++) {
    r->paths[i].size = movable_cost(r, r->paths[i].id, f) > 0 ? cost_of(r, r->paths[i].id) : 0;
    movable += r->paths[i].size;
  }
  for (size_t i = 0; i < count && movable > 0; i++) {
    double whole = r->paths[i].size;
    due += whole * fmin(1, room / movable);
    if (whole > 0 && due >= fmin(whole, r->grain)) {
      double cost = fmin(whole - due < r->grain ? whole : due, movable_cost(r, r->paths[i].id, f));
      PK_TRY(cost > 0 ? take_detour(r, f, cost) : PK_OK);
      due -= cost;
    }
  }
  return PK_OK;
}

static int largest_first(const void *left, const void *right) {
  const ranked *a = left, *b = right;
  return a->size != b->size ? (a->size < b->size) - (a->size > b->size)
                            : (a->id > b->id) - (a->id < b->id);
}

static size_t keep_largest(ranked *items, size_t count, size_t most) {
  if (count > 1) {
    qsort(items, count, sizeof *items, largest_first);
  }
  return count < most ? count : most;
}

static void measure_members(rerouting *r) {
  const pk_unfolding *u = r->u;
  const pk_graph *graph = u->graph;
  double waiting = pk_number_size(r->cycle->total); /* once the members' costs are taken off */
  for (pk_id m = r->cycle->first; m < r->cycle->end; m++) {
    pk_id f = graph->members[m];
    double local = pk_number_size(graph->functions[f].self);
    for (pk_id a = graph->first_arc[f]; a < graph->first_arc[f + 1]; a++) {
      pk_id callee = graph->arcs[a].callee;
      local += is_member(r, callee) ? 0 : u->arc_shares[a] * u->costs[callee];
    }
    member_of(r, f)->local = local;
    waiting -= local;
  }
  /* Stacks hold no waiting, and any member's total may include all of the cycle's. */
  for (pk_id m = r->cycle->first; m < r->cycle->end; m++) {
    pk_id f = graph->members[m];
    member_of(r, f)->room =
        pk_number_size(graph->functions[f].total) - (graph->waits ? waiting : 0) - u->costs[f];
  }
}

static pk_status list_neighbours(rerouting *r, pk_id f, bool upwards, pk_pool *scratch) {
  const pk_graph *graph = r->u->graph;
  member *m = member_of(r, f);
  pk_id first = upwards ? graph->first_in[f] : graph->first_arc[f] + 1, count = 0;
  for (pk_id a = first; upwards ? a != 0 : a <= graph->first_arc[f + 1];
       a = upwards ? graph->next_in[a] : a + 1) {
    m->arc_counts[upwards]++;
  }
  PK_TRY(PK_TAKE(scratch, m->neighbours[upwards], m->arc_counts[upwards]));
  for (pk_id i = 0, a = first; i < m->arc_counts[upwards];
       i++, a = upwards ? graph->next_in[a] : a + 1) {
    const pk_arc *arc = &graph->arcs[a - 1];
    m->neighbours[upwards][count] =
        (ranked){pk_number_size(arc->figures.total), upwards ? arc->caller : arc->callee};
    count += pk_arc_is_recursive(graph, arc);
  }
  m->neighbour_counts[upwards] = (pk_id)keep_largest(m->neighbours[upwards], count, count);
  return PK_OK;
}

static pk_status reroute(rerouting *r, pk_pool *scratch) {
  const pk_graph *graph = r->u->graph;
  size_t size = r->cycle->end - r->cycle->first, count = 0;
  ranked *lacking;
  PK_TRY(PK_TAKE(scratch, r->members, size));
  PK_TRY(PK_TAKE(scratch, lacking, size));
  measure_members(r);
  for (pk_id m = r->cycle->first; m < r->cycle->end; m++) {
    pk_id f = graph->members[m];
    lacking[count] = (ranked){member_of(r, f)->room, f};
    count += lacking[count].size > r->grain;
  }
  for (pk_id m = r->cycle->first; m < r->cycle->end && count > 0; m++) {
    PK_TRY(list_neighbours(r, graph->members[m], false, scratch));
    PK_TRY(list_neighbours(r, graph->members[m], true, scratch));
    for (pk_id c = r->u->first_context[graph->members[m]]; c != 0; c = r->u->contexts[c].next) {
      PK_TRY(add_path(r, c));
    }
  }
  r->path_count = keep_largest(r->paths, r->path_count, MAX_PATHS);
  count = keep_largest(lacking, count, MAX_MEMBERS);
  /* The cheapest go first: their detours lead through the costlier, which then lack less. */
  for (size_t i = 0; i < count; i++) {
    lacking[i].size = -pk_number_size(graph->functions[lacking[i].id].total);
  }
  keep_largest(lacking, count, count);
  for (int round = 0; round < ROUNDS; round++) {
    for (size_t i = 0; i < count; i++) {
      PK_TRY(member_of(r, lacking[i].id)->room > r->grain ? fill(r, lacking[i].id) : PK_OK);
    }
  }
  return PK_OK;
}

pk_status pk_add_recursion(pk_unfolding *u, const pk_component *cycle) {
  rerouting r = {.u = u, .cycle = cycle, .grain = GRAIN * u->least};
  r.first_rank = (pk_id)u->graph->function_count - cycle->end;
  pk_pool scratch = {0};
  pk_status status = reroute(&r, &scratch);
  free(r.paths);
  pk_pool_free(&scratch);
  return status;
}
