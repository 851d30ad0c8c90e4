/* Dominators by Lengauer and Tarjan's algorithm with path compression, which takes O(m log n) at
 * worst. Semi-NCA is shorter, but quadratic on a linked list whose items an array holds too.
 *
 * A vertex is an object's number in depth-first order. Nothing here recurses. */
#include "core/heap.h"

typedef struct {
  pk_id ancestor;  /* its parent in the search, until compression moves it further up */
  pk_id semi;      /* its semidominator */
  pk_id best;      /* the vertex with the least semidominator from it up to below `ancestor` */
  pk_id bucket;    /* the first of the vertices that wait with this one as their semidominator */
  pk_id dominator; /* while it waits in a bucket, the next one there */
} vertex;

typedef struct {
  const pk_heap *heap;
  size_t count;
  vertex *vertices;
  pk_id *vertex_of, *object_of;
  pk_id *holders, *first_holder; /* those of v are from first_holder[v] up to first_holder[v + 1] */
} graph;

/* Also counts each vertex's holders. Meanwhile `bucket` is the next reference to follow. */
static void number_depth_first(graph *g) {
  const pk_heap *heap = g->heap;
  pk_id count = 1;
  g->vertex_of[PK_ROOT] = 1;
  g->object_of[1] = PK_ROOT;
  g->vertices[1] = (vertex){0, 1, 1, heap->objects[PK_ROOT].first_reference, 0};
  for (pk_id v = 1; v != 0;) {
    if (g->vertices[v].bucket == 0) {
      v = g->vertices[v].ancestor;
      continue;
    }
    pk_reference reference = heap->references[g->vertices[v].bucket];
    g->vertices[v].bucket = reference.next;
    if (g->vertex_of[reference.target] == 0) {
      g->vertex_of[reference.target] = ++count;
      g->object_of[count] = reference.target;
      g->vertices[count] =
          (vertex){v, count, count, heap->objects[reference.target].first_reference, 0};
      v = count;
    }
    g->first_holder[g->vertex_of[reference.target]]++;
  }
  g->count = count;
}

static void list_holders(graph *g) {
  const pk_heap *heap = g->heap;
  for (size_t v = 1; v <= g->count + 1; v++) {
    g->first_holder[v] += g->first_holder[v - 1];
  }
  for (size_t object = 1; object <= heap->object_count; object++) {
    pk_id v = g->vertex_of[object], at = v != 0 ? heap->objects[object].first_reference : 0;
    for (; at != 0; at = heap->references[at].next) {
      g->holders[--g->first_holder[g->vertex_of[heap->references[at].target]]] = v;
    }
  }
}

/* Of v and its ancestors from `first_linked` on, the one with the least semidominator. The way back
 * down is kept by reversing the links on the way up. */
static pk_id evaluate(vertex *vertices, pk_id v, pk_id first_linked) {
  pk_id below = 0;
  while (vertices[v].ancestor >= first_linked) {
    pk_id above = vertices[v].ancestor;
    vertices[v].ancestor = below;
    below = v;
    v = above;
  }
  while (below != 0) {
    vertex *lower = &vertices[below];
    pk_id next = lower->ancestor;
    if (vertices[vertices[v].best].semi < vertices[lower->best].semi) {
      lower->best = vertices[v].best;
    }
    lower->ancestor = vertices[v].ancestor;
    v = below;
    below = next;
  }
  return vertices[v].best;
}

/* Gives each vertex in w's bucket its dominator, or else a vertex that has the same dominator. */
static void empty_bucket(vertex *vertices, pk_id w) {
  for (pk_id v = vertices[w].bucket, next; v != 0; v = next) {
    pk_id best = evaluate(vertices, v, w + 1);
    next = vertices[v].dominator;
    vertices[v].dominator = vertices[best].semi < w ? best : w;
  }
}

static void solve(graph *g) {
  vertex *vertices = g->vertices;
  for (pk_id w = (pk_id)g->count; w > 1; w--) {
    empty_bucket(vertices, w);
    pk_id semi = w;
    for (pk_id i = g->first_holder[w]; i < g->first_holder[w + 1]; i++) {
      pk_id candidate = vertices[evaluate(vertices, g->holders[i], w + 1)].semi;
      semi = candidate < semi ? candidate : semi;
    }
    vertices[w].semi = semi;
    vertices[w].dominator = vertices[semi].bucket;
    vertices[semi].bucket = w;
  }
  empty_bucket(vertices, 1);
  for (size_t w = 2; w <= g->count; w++) {
    if (vertices[w].dominator != vertices[w].semi) {
      vertices[w].dominator = vertices[vertices[w].dominator].dominator;
    }
  }
}

static pk_status find(const pk_heap *heap, pk_id *dominators, pk_pool *pool) {
  graph g = {.heap = heap, .vertex_of = dominators}; /* the result is not needed until the end */
  PK_TRY(PK_TAKE(pool, g.vertices, heap->object_count + 1));
  PK_TRY(PK_TAKE(pool, g.object_of, heap->object_count + 1));
  PK_TRY(PK_TAKE(pool, g.first_holder, heap->object_count + 2));
  PK_TRY(PK_TAKE(pool, g.holders, heap->reference_count));
  number_depth_first(&g);
  list_holders(&g);
  solve(&g);
  for (size_t v = 1; v <= g.count; v++) {
    dominators[g.object_of[v]] = g.object_of[g.vertices[v].dominator];
  }
  return PK_OK;
}

pk_status pk_heap_find_dominators(const pk_heap *heap, pk_id *dominators) {
  pk_pool pool = {0};
  pk_status status = find(heap, dominators, &pool);
  pk_pool_free(&pool);
  return status;
}
