/* Reads the elements of a JSON array as records. Fields of numbers are picked out. The kept fields
 * seldom differ, so each distinct text of them gets a number, and Lua decodes it once. */
#ifndef PK_JSON_RECORDS_H
#define PK_JSON_RECORDS_H

#include "scan/json.h"
#include "scan/memo.h"

enum { PK_JSON_MAX_FIELDS = 24, PK_JSON_MAX_KEY = 64, PK_JSON_WHOLE = -1, PK_JSON_OWN_KEY = -2 };

typedef struct {
  char bytes[PK_JSON_MAX_KEY]; /* zeros follow */
  size_t size;
} pk_json_key;

typedef struct {
  pk_json_key key;
  bool is_kept; /* otherwise it is numbers */
  bool is_list; /* of numbers, or of objects whose `member` is one */
  bool is_required;
  pk_json_key member;
  int places; /* for fixed point, unless negative */
  /* Instead of a key: a place, from 1, in a record that is an array; PK_JSON_WHOLE for that array;
   * or PK_JSON_OWN_KEY for the record's key in the object that holds it. */
  int element;
  bool is_text; /* it is not numbers, but its JSON or that of its `member`, as it is written */
} pk_json_field;

/* Starts zeroed. */
typedef struct {
  pk_json_field fields[PK_JSON_MAX_FIELDS];
  size_t field_count;
  uint32_t fields_by_initial[256], kept_fields, array_fields; /* a bit for each */
  pk_memo numbers;                                            /* by the text of the kept fields */
  pk_id last_number;
  bool reuses_numbers; /* once the memo is full */

  pk_range values[PK_JSON_MAX_FIELDS]; /* within the last record; empty if it has none */
  pk_buffer kept;                      /* its kept fields, as an object */
  pk_id likely_entry;                  /* of that text in the memo */
} pk_json_records;

/* A record that has been taken. Its texts are valid until the input is next read. */
typedef struct {
  const char *bytes;      /* NULL after a fault */
  const pk_range *values; /* by field */
  pk_id number;           /* of its kept fields or, if it has no fields, all of it */
  pk_text new_text;       /* that text, if its number is new */
} pk_taken;

static inline bool pk_json_key_is(const pk_json_key *key, pk_text text) {
  if (text.size != key->size || text.size >= 8) {
    return text.size == key->size && pk_same_bytes(text.bytes, key->bytes, text.size);
  }
  return (pk_word_at(text.bytes) & ((UINT64_C(1) << 8 * text.size) - 1)) == pk_word_at(key->bytes);
}

/* Forgets the fields and the numbers. */
void pk_json_records_reset(pk_json_records *records, bool reuses_numbers);
void pk_json_records_add_field(pk_json_records *records, pk_json_field field);

/* Takes the value that is due. */
pk_status pk_json_records_take(pk_json_records *records, pk_json *json, pk_input *input,
                               pk_taken *taken);

/* The same for a value that has been taken already. */
pk_status pk_json_records_read(pk_json_records *records, pk_text text, pk_taken *taken);

/* Gives the last record its `number`. Work that is done before this hides a wait for memory. */
pk_status pk_json_records_number(pk_json_records *records, pk_taken *taken);
void pk_json_records_free(pk_json_records *records);

#endif
