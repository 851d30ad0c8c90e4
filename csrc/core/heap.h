/* A heap as a graph of objects and references, and the paths by which its memory is held.
 *
 * An object's *holding path* is the names of the references on the shortest way to it from the
 * root. Its *retaining path* goes through its dominators instead: the objects that every way to it
 * passes, so that freeing any of them frees it. Objects with equal paths are added up. */
#ifndef PK_HEAP_H
#define PK_HEAP_H

#include "core/column.h"

/* The first object. */
enum { PK_ROOT = 1 };

/* A reference of rank 0 is followed at once. The others wait until nothing else is left, and are
 * then taken one at a time, lowest rank first. So a local variable that points into a structure
 * does not rename that part of it. The last rank is for a runtime's machinery, whose insides are of
 * no interest: all that is first reached through such a reference shares its path. */
enum { PK_RANKS = 4 };

/* Names are numbers that mean something to the caller, from PK_FIRST_NAME on; 0 is no name. */
enum { PK_SHARED = 1, PK_UNREACHABLE, PK_FIRST_NAME, PK_LAST_NAME = (1 << 30) - 1 };

/* What lies deeper is charged to the path of this length. docs/columns.md repeats it. */
enum { PK_LONGEST_PATH = 128 };

typedef struct {
  int64_t size;
  pk_id first_reference;
  pk_id name; /* stands in for a reference to it that has none */
  pk_id kind;
  uint8_t rank; /* the least that a reference to it has */
} pk_object;

/* With no name, its target shares the path of its holder. */
typedef struct {
  pk_id target, next;
  unsigned name : 30, rank : 2;
} pk_reference;

/* Starts zeroed. Objects and references are numbered from 1. */
typedef struct {
  pk_object *objects;
  pk_reference *references;
  size_t object_count, object_capacity, reference_count, reference_capacity;
  bool
      counts_garbage; /* what the root does not reach has the path PK_UNREACHABLE, or is left out */
} pk_heap;

pk_status pk_heap_add_object(pk_heap *heap, pk_object object);
pk_status pk_heap_add_reference(pk_heap *heap, pk_id holder, pk_reference reference);
void pk_heap_free(pk_heap *heap);

/* Fills a zeroed array with each object's immediate dominator. The root and garbage have none. */
pk_status pk_heap_find_dominators(const pk_heap *heap, pk_id *dominators);

/* The first two columns are a tree of paths, in which parents come first. After PK_SHARED, a name
 * is minus the place of the object's holding path, whose last frame it repeats. The rest have a row
 * for each path and kind of object. */
enum {
  PK_PATH_PARENT,
  PK_PATH_NAME,
  PK_HELD_PATH,
  PK_HELD_KIND,
  PK_HELD_BYTES,
  PK_HELD_OBJECTS,
  PK_RETAINED_BYTES,
  PK_RETAINED_OBJECTS,
  PK_HEAP_COLUMNS,
};

/* Fills the columns. The heap must have a root, and can only be freed afterwards. */
pk_status pk_heap_summarize(pk_heap *heap, pk_column columns[PK_HEAP_COLUMNS]);

#endif
