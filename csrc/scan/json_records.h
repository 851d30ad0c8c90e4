/* Reads the elements of a JSON array as records. It picks out the fields that vary and numbers the
 * text that remains, so that the driver decodes each distinct remainder once. */
#ifndef PK_JSON_RECORDS_H
#define PK_JSON_RECORDS_H

#include "scan/json.h"
#include "scan/memo.h"

enum { PK_JSON_MAX_FIELDS = 24, PK_JSON_MAX_KEY = 64, PK_RECORDS_AHEAD = 32 };

typedef struct {
  char bytes[PK_JSON_MAX_KEY];
  size_t size;
} pk_json_key;

typedef struct {
  pk_json_key key;
  bool is_kept; /* goes into the remainder; otherwise it is numbers */
  bool is_list; /* of numbers, or of objects whose `member` is one */
  pk_json_key member;
  int places; /* for fixed point, unless negative */
} pk_json_field;

typedef struct {
  uint64_t offset; /* in the input */
  size_t size;
  pk_range values[PK_JSON_MAX_FIELDS]; /* within the record; empty if it has none */
  pk_range remainder;                  /* within `remainders` */
} pk_json_record;

/* Starts zeroed. Some records are read ahead, so that their lookups wait for memory together. */
typedef struct {
  pk_json_field fields[PK_JSON_MAX_FIELDS];
  size_t field_count;
  uint32_t fields_by_initial[256], kept_fields; /* a bit for each */
  pk_memo numbers;                              /* by remainder */
  pk_id last_number;
  bool reuses_numbers; /* once the memo is full */

  pk_json_record ahead[PK_RECORDS_AHEAD];
  pk_hint hints[PK_RECORDS_AHEAD];
  size_t next, count;
  pk_buffer remainders;
} pk_json_records;

/* A record that has been taken. Its texts are valid until the input is next read. */
typedef struct {
  const char *bytes;
  const pk_range *values; /* by field */
  pk_id number;  /* of its kept fields or, if it is no object, all of it; 0 after a fault */
  pk_text fresh; /* that remainder, if its number is new */
} pk_taken;

static inline bool pk_json_key_is(const pk_json_key *key, pk_text text) {
  return text.size == key->size && pk_same_bytes(text.bytes, key->bytes, text.size);
}

/* Forgets the fields and the remainders. */
void pk_json_records_reset(pk_json_records *records, bool reuses_numbers);
void pk_json_records_add_field(pk_json_records *records, pk_json_field field);

/* Takes the value that is due. */
pk_status pk_json_records_take(pk_json_records *records, pk_json *json, pk_input *input,
                               pk_taken *taken);
void pk_json_records_free(pk_json_records *records);

#endif
