/* Walks a JSON document of any size, holding one value of it at a time.
 *
 * Its driver enters the objects and arrays that are too large to hold, steps through them, and
 * takes what is inside whole. */
#ifndef PK_JSON_H
#define PK_JSON_H

#include "scan/json_text.h"

/* An object or array that has been entered. */
typedef struct {
  char closer;
  bool has_items;
  bool is_tree; /* does not count as nesting */
} pk_json_level;

/* Starts zeroed, with `is_due` set. Once `expected` is set nothing more is read: the input stands
 * at the fault, or at its end if it is cut off. */
typedef struct {
  const char *expected;
  bool is_due; /* a value comes next */
  pk_json_level *levels;
  size_t depth, level_capacity, nesting;
  pk_buffer key; /* the last */
} pk_json;

/* The next byte that is not a space, or EOF. */
pk_status pk_json_peek(pk_input *input, int *next);

/* Goes into the value that is due, which must start with `opener`. */
pk_status pk_json_enter(pk_json *json, pk_input *input, char opener, bool is_tree);

/* Passes whatever is unread below level `depth`, then steps to that level's next value and gives
 * its key, in quotes. If there is none it leaves the level, and no value is due. */
pk_status pk_json_step(pk_json *json, pk_input *input, size_t depth, pk_text *key);

/* Takes the value that is due. */
pk_status pk_json_take(pk_json *json, pk_input *input, pk_text *value);

/* The same with another way than pk_json_pass to pass it, which may be tried several times. */
typedef bool pk_json_passer(void *context, pk_json_cursor *cursor);
pk_status pk_json_take_with(pk_json *json, pk_input *input, pk_json_passer *pass, void *context,
                            pk_text *value);

void pk_json_free(pk_json *json);

#endif
