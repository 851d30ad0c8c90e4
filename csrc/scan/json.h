/* Walks a JSON document of any size, holding one value of it at a time.
 *
 * Its driver enters the objects and arrays that are too large to hold, steps through them, and
 * takes what is inside whole. From a record, the scanner picks the fields that vary and numbers
 * the text that remains, so that the driver decodes each distinct remainder once. */
#ifndef PK_JSON_H
#define PK_JSON_H

#include "scan/json_text.h"
#include "scan/memo.h"

enum { PK_JSON_MAX_FIELDS = 24, PK_JSON_MAX_KEY = 64 };

typedef struct {
  char bytes[PK_JSON_MAX_KEY];
  size_t size;
} pk_json_key;

typedef struct {
  pk_json_key key;
  bool is_kept;  /* goes into the remainder */
  pk_text value; /* in the last record; no bytes if it had none */
} pk_json_field;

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

  pk_json_field fields[PK_JSON_MAX_FIELDS];
  size_t field_count;
  uint32_t fields_by_initial[256]; /* a bit for each */
  char *scratch;                   /* the last key or remainder */
  size_t scratch_capacity;
  pk_memo remainders;
} pk_json;

static inline bool pk_json_key_is(const pk_json_key *key, pk_text text) {
  return text.size == key->size && memcmp(text.bytes, key->bytes, text.size) == 0;
}

/* The next byte that is not a space, or EOF. */
pk_status pk_json_peek(pk_input *input, int *next);

/* Goes into the value that is due, which must start with `opener`. */
pk_status pk_json_enter(pk_json *json, pk_input *input, char opener, bool is_tree);

/* Passes whatever is unread below level `depth`, then steps to that level's next value and gives
 * its key, in quotes. If there is none it leaves the level, and no value is due. */
pk_status pk_json_step(pk_json *json, pk_input *input, size_t depth, pk_text *key);

/* Takes the value that is due. */
pk_status pk_json_take(pk_json *json, pk_input *input, pk_text *value);

void pk_json_add_field(pk_json *json, pk_json_key key, bool is_kept);

/* Forgets the fields and the remainders. */
void pk_json_forget(pk_json *json);

/* Takes the value that is due, notes where its fields are, and numbers its remainder: its kept
 * fields or, if it is no object, all of it. Numbers are reused once the memo is full. If this one
 * is new, `fresh` is set to the remainder. */
pk_status pk_json_take_record(pk_json *json, pk_input *input, pk_id *number, pk_text *fresh);

void pk_json_free(pk_json *json);

#endif
