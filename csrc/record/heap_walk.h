/* Turns the objects of a Lua state into a pk_heap. The walk only reads memory: it calls nothing of
 * Lua's, so no metamethod or finalizer runs, and the state neither grows nor changes.
 *
 * No value becomes a name, nor does a key that is data. A key counts as a field's name only if it
 * is an identifier that the program's code spells out, in a table that is not a large dictionary.
 */
#ifndef PK_HEAP_WALK_H
#define PK_HEAP_WALK_H

#include "core/heap.h"
#include "core/strings.h"
#include "record/layout.h"

typedef struct {
  pk_layout layout;
  const pk_lua_state *main_thread;
  const pk_lua_table *modules, *globals, *registry;
  const pk_lua_table *type_metatables[LUA_NUMTYPES];
  const pk_lua_string *mode_key, *name_key; /* "__mode" and "__name" */
  /* What only profkit holds has the one name (profkit), or is left out. */
  const char *own_source;          /* how the sources of its functions start */
  const pk_lua_table *own_modules; /* or NULL, if they are among `modules` */
  bool omits_own;
} pk_heap_roots;

/* An object's kind is its basic type, or else this. */
enum { PK_EXTERNAL_STRING = PK_PROTOTYPE + 1 };

/* The name n is the string n - PK_FIRST_NAME + 1 of `names`. */
pk_status pk_walk_heap(const pk_heap_roots *roots, pk_heap *heap, pk_strings *names);

#endif
