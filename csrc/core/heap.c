#include "core/heap.h"

#include <stdlib.h>

#include "core/table.h"

pk_status pk_heap_add_object(pk_heap *heap, pk_object object) {
  PK_TRY(heap->object_count < PK_MAX_CELLS ? PK_OK : PK_TOO_LARGE);
  PK_TRY(PK_RESERVE(heap->objects, heap->object_capacity, heap->object_count + 2));
  heap->objects[++heap->object_count] = object;
  return PK_OK;
}

pk_status pk_heap_add_reference(pk_heap *heap, pk_id holder, pk_reference reference) {
  PK_TRY(heap->reference_count < PK_MAX_CELLS ? PK_OK : PK_TOO_LARGE);
  PK_TRY(PK_RESERVE(heap->references, heap->reference_capacity, heap->reference_count + 2));
  reference.next = heap->objects[holder].first_reference;
  heap->references[++heap->reference_count] = reference;
  heap->objects[holder].first_reference = (pk_id)heap->reference_count;
  return PK_OK;
}

void pk_heap_free(pk_heap *heap) {
  free(heap->objects);
  free(heap->references);
  *heap = (pk_heap){0};
}

/* Each object's list was built newest first, but of two equal ways the earlier is to win. */
static void restore_order(pk_heap *heap) {
  for (size_t object = 1; object <= heap->object_count; object++) {
    pk_id reversed = 0;
    for (pk_id at = heap->objects[object].first_reference, next; at != 0; at = next) {
      next = heap->references[at].next;
      heap->references[at].next = reversed;
      reversed = at;
    }
    heap->objects[object].first_reference = reversed;
  }
}

typedef struct {
  pk_id parent, name;
} path;

/* Added to the id of a path, gives a name that stands for that path's last frame. */
static const pk_id AS_PATH = (pk_id)1 << 31;

typedef struct {
  pk_id path, kind;
} tally;

typedef struct {
  pk_id holder, reference;
} postponed;

typedef struct {
  pk_heap *heap;
  pk_pool pool;
  pk_id *dominators;
  struct {
    pk_id holding, retaining;
    bool is_reached, is_machinery;
  } * found;
  pk_id *queue;
  size_t queue_count;
  struct {
    postponed *items;
    size_t taken, count, capacity;
  } waiting[PK_RANKS];
  pk_table paths;
  pk_table steps;    /* every path and name that has been met */
  pk_id_map results; /* the path that each of those leads to */
  pk_table tallies;
} search;

static path path_at(const search *s, pk_id id) {
  return id != 0 ? ((const path *)s->paths.keys)[id] : (path){0};
}

/* A list or a tree would have a path for each of its objects. So a path that comes to the same two
 * names in a row again goes back to where it first had them. Gives 0 if the step is a new path. */
static pk_id fold(const search *s, path step) {
  pk_id last = path_at(s, step.parent).name;
  size_t length = 0;
  for (pk_id at = step.parent; at != 0; at = path_at(s, at).parent, length++) {
    path earlier = path_at(s, at);
    if (earlier.name == step.name && path_at(s, earlier.parent).name == last) {
      return at;
    }
  }
  return length == PK_LONGEST_PATH ? step.parent : 0;
}

static pk_status extend(search *s, pk_id *id, pk_id name) {
  if (name == 0) {
    return PK_OK;
  }
  path step = {*id, name};
  pk_id known;
  PK_TRY(pk_table_intern(&s->steps, &step, sizeof step, &known));
  *id = pk_id_map_get(&s->results, known);
  if (*id != 0) {
    return PK_OK;
  }
  *id = fold(s, step);
  if (*id == 0) {
    PK_TRY(pk_table_push(&s->paths, &step, sizeof step));
    *id = (pk_id)s->paths.count;
  }
  return pk_id_map_set(&s->results, known, *id);
}

/* Adds an object to two columns, of bytes and of objects. One with no size is only a junction. */
static pk_status charge(search *s, pk_id id, const pk_object *object, size_t bytes_column) {
  if (object->size == 0) {
    return PK_OK;
  }
  pk_id row;
  size_t column = bytes_column - PK_HELD_BYTES;
  PK_TRY(pk_table_intern(&s->tallies, &(tally){id, object->kind}, sizeof(tally), &row));
  PK_TRY(pk_table_add(&s->tallies, row, column, pk_integer(object->size)));
  return pk_table_add(&s->tallies, row, column + 1, pk_integer(1));
}

static pk_status settle(search *s, pk_id id, pk_id holding, pk_id retaining) {
  s->found[id].holding = holding;
  s->found[id].retaining = retaining;
  s->found[id].is_reached = true;
  s->queue[s->queue_count++] = id;
  PK_TRY(charge(s, holding, &s->heap->objects[id], PK_HELD_BYTES));
  return charge(s, retaining, &s->heap->objects[id], PK_RETAINED_BYTES);
}

static unsigned rank_of(const pk_heap *heap, pk_reference reference) {
  unsigned least = heap->objects[reference.target].rank;
  return reference.rank > least ? reference.rank : least;
}

/* The target's dominator is on every way to it, so has its paths already. */
static pk_status follow(search *s, pk_id holder, pk_reference reference) {
  pk_id target = reference.target, dominator = s->dominators[target];
  pk_id name = reference.name != 0 ? reference.name : s->heap->objects[target].name;
  pk_id holding = s->found[holder].holding, retaining = s->found[dominator].retaining;
  bool is_shared = holding != s->found[dominator].holding;
  bool is_inside = s->found[holder].is_machinery;
  s->found[target].is_machinery = is_inside || rank_of(s->heap, reference) == PK_RANKS - 1;
  name = is_inside ? 0 : name;
  PK_TRY(extend(s, &holding, name));
  if (is_shared) {
    PK_TRY(extend(s, &retaining, PK_SHARED));
    name = holding != 0 ? AS_PATH + holding : 0;
  }
  PK_TRY(extend(s, &retaining, name));
  return settle(s, target, holding, retaining);
}

static pk_status visit(search *s, pk_id holder) {
  const pk_heap *heap = s->heap;
  for (pk_id at = heap->objects[holder].first_reference; at != 0; at = heap->references[at].next) {
    pk_reference reference = heap->references[at];
    if (s->found[reference.target].is_reached) {
      continue;
    }
    unsigned rank = rank_of(heap, reference);
    if (rank == 0) {
      PK_TRY(follow(s, holder, reference));
    } else {
      PK_TRY(PK_RESERVE(s->waiting[rank].items, s->waiting[rank].capacity,
                        s->waiting[rank].count + 1));
      s->waiting[rank].items[s->waiting[rank].count++] = (postponed){holder, at};
    }
  }
  return PK_OK;
}

/* Follows the first waiting reference that still leads somewhere new, if there is one. */
static pk_status resume(search *s) {
  for (size_t rank = 1; rank < PK_RANKS; rank++) {
    while (s->waiting[rank].taken < s->waiting[rank].count) {
      postponed next = s->waiting[rank].items[s->waiting[rank].taken++];
      pk_reference reference = s->heap->references[next.reference];
      if (!s->found[reference.target].is_reached) {
        return follow(s, next.holder, reference);
      }
    }
  }
  return PK_OK;
}

static pk_status find_paths(search *s) {
  size_t count = s->heap->object_count;
  PK_TRY(PK_TAKE(&s->pool, s->dominators, count + 1));
  PK_TRY(pk_heap_find_dominators(s->heap, s->dominators));
  PK_TRY(PK_TAKE(&s->pool, s->found, count + 1));
  PK_TRY(PK_TAKE(&s->pool, s->queue, count));
  pk_id start = 0;
  PK_TRY(extend(s, &start, s->heap->objects[PK_ROOT].name));
  PK_TRY(settle(s, PK_ROOT, start, start));
  for (size_t i = 0; i < s->queue_count; i++) {
    PK_TRY(visit(s, s->queue[i]));
    PK_TRY(i + 1 == s->queue_count ? resume(s) : PK_OK);
  }
  for (pk_id id = 1; s->heap->counts_garbage && id <= count; id++) {
    if (!s->found[id].is_reached) {
      pk_id garbage = 0;
      PK_TRY(extend(s, &garbage, PK_UNREACHABLE));
      PK_TRY(settle(s, id, garbage, garbage));
    }
  }
  return PK_OK;
}

static pk_status fill_columns(const search *s, pk_column *columns) {
  for (pk_id id = 1; id <= s->paths.count; id++) {
    PK_TRY(pk_column_add_id(&columns[PK_PATH_PARENT], path_at(s, id).parent));
    int64_t name = path_at(s, id).name;
    PK_TRY(pk_column_add_integer(&columns[PK_PATH_NAME], name < AS_PATH ? name : AS_PATH - name));
  }
  for (pk_id row = 1; row <= s->tallies.count; row++) {
    tally key = ((const tally *)s->tallies.keys)[row];
    PK_TRY(pk_column_add_id(&columns[PK_HELD_PATH], key.path));
    PK_TRY(pk_column_add_id(&columns[PK_HELD_KIND], key.kind));
    for (size_t column = PK_HELD_BYTES; column < PK_HEAP_COLUMNS; column++) {
      pk_number amount = pk_table_get(&s->tallies, row, column - PK_HELD_BYTES);
      PK_TRY(pk_column_add(&columns[column], &amount));
    }
  }
  return PK_OK;
}

pk_status pk_heap_summarize(pk_heap *heap, pk_column columns[PK_HEAP_COLUMNS]) {
  search s = {.heap = heap};
  restore_order(heap);
  pk_status status = find_paths(&s);
  pk_pool_free(&s.pool);
  if (status == PK_OK) {
    status = fill_columns(&s, columns);
  }
  for (size_t rank = 0; rank < PK_RANKS; rank++) {
    free(s.waiting[rank].items);
  }
  pk_table_free(&s.paths);
  pk_table_free(&s.steps);
  pk_table_free(&s.tallies);
  pk_id_map_free(&s.results);
  return status;
}
