#include "scan/json_records.h"

#include <stdlib.h>

/* A driver that streams holds an answer for each number, so their count is bounded as well. */
enum { MAX_REMAINDER_BYTES = 16 << 20, MAX_REMAINDERS = 1 << 17 };

void pk_json_records_reset(pk_json_records *records, bool reuses_numbers) {
  pk_json_records_free(records);
  records->reuses_numbers = reuses_numbers;
}

void pk_json_records_add_field(pk_json_records *records, pk_json_field field) {
  assert(records->field_count < PK_JSON_MAX_FIELDS);
  uint32_t bit = UINT32_C(1) << records->field_count;
  /* After an empty key comes its quote. */
  unsigned char initial = field.key.size > 0 ? (unsigned char)field.key.bytes[0] : '"';
  records->fields_by_initial[initial] |= bit;
  records->kept_fields |= field.is_kept ? bit : 0;
  records->fields[records->field_count++] = field;
  records->next = records->count;
}

/* Passes a value and, if it is an object, notes where its fields are in the next record ahead. */
static bool find_fields(void *context, pk_json_cursor *cursor) {
  pk_json_records *r = context;
  pk_range *values = memset(r->ahead[r->count].values, 0, r->field_count * sizeof(pk_range));
  const char *start = cursor->at;
  if (cursor->at == cursor->end || *cursor->at != '{') {
    return pk_json_pass(cursor);
  }
  for (pk_json_item item = {0}; pk_json_pass_item(cursor, '}', &item);) {
    uint32_t candidates = r->fields_by_initial[(unsigned char)item.key.bytes[0]];
    for (; candidates != 0; candidates &= candidates - 1) {
      int i = __builtin_ctz(candidates);
      if (pk_json_key_is(&r->fields[i].key, item.key)) {
        values[i] =
            (pk_range){(uint32_t)(item.value.bytes - start), (uint32_t)(cursor->at - start)};
      }
    }
  }
  return cursor->expected == NULL;
}

static pk_status join_kept_fields(pk_json_records *r, const char *bytes, const pk_range *values) {
  pk_buffer *to = &r->remainders;
  size_t start = to->size;
  for (uint32_t kept = r->kept_fields; kept != 0; kept &= kept - 1) {
    int i = __builtin_ctz(kept);
    if (values[i].end > 0) {
      PK_TRY(pk_buffer_add(to, (pk_text){to->size == start ? "{\"" : ",\"", 2}));
      PK_TRY(pk_buffer_add(to, (pk_text){r->fields[i].key.bytes, r->fields[i].key.size}));
      PK_TRY(pk_buffer_add(to, (pk_text){"\":", 2}));
      PK_TRY(pk_buffer_add(to, pk_range_text(bytes, values[i])));
    }
  }
  return pk_buffer_add(to, to->size == start ? (pk_text){"{}", 2} : (pk_text){"}", 1});
}

/* Completes the record whose fields have just been found. */
static pk_status add_record(pk_json_records *r, pk_text text, uint64_t offset) {
  pk_json_record *record = &r->ahead[r->count];
  size_t start = r->remainders.size;
  PK_TRY(text.bytes[0] == '{' ? join_kept_fields(r, text.bytes, record->values)
                              : pk_buffer_add(&r->remainders, text));
  record->offset = offset;
  record->size = text.size;
  record->remainder = (pk_range){(uint32_t)start, (uint32_t)r->remainders.size};
  r->count++;
  return PK_OK;
}

/* Only the first record may widen the window or be at fault; the rest wait their turn for that. */
static pk_status read_ahead(pk_json_records *r, pk_json *json, pk_input *input) {
  enum { ENOUGH_TEXT = 1 << 16, LIKELY_ENTRY = 3 * PK_CACHE_LINE };
  pk_text text;
  r->next = r->count = r->remainders.size = 0;
  PK_TRY(pk_json_take_with(json, input, find_fields, r, &text));
  if (json->expected != NULL) {
    return PK_OK;
  }
  pk_text rest = pk_input_unread(input);
  pk_json_cursor cursor = {rest.bytes, rest.bytes + rest.size, NULL, json->nesting};
  PK_TRY(add_record(r, text, pk_input_offset(input) - text.size));
  pk_input_step_back(input, text.size);
  while (r->count < PK_RECORDS_AHEAD && r->remainders.size < ENOUGH_TEXT &&
         pk_json_pass_comma(&cursor)) {
    const char *start = cursor.at;
    if (!find_fields(r, &cursor)) {
      break;
    }
    PK_TRY(add_record(r, (pk_text){start, (size_t)(cursor.at - start)},
                      pk_input_offset(input) + (size_t)(start - text.bytes)));
  }
  for (size_t i = 0; i < r->count; i++) {
    r->hints[i] =
        pk_memo_hint(&r->numbers, pk_range_text(r->remainders.bytes, r->ahead[i].remainder));
  }
  pk_memo_prefetch(&r->numbers, r->hints, r->count, LIKELY_ENTRY);
  return PK_OK;
}

static pk_status add_number(pk_json_records *r, pk_text remainder) {
  pk_memo *memo = &r->numbers;
  if (r->reuses_numbers &&
      (memo->index.count == MAX_REMAINDERS || memo->count > pk_words(MAX_REMAINDER_BYTES))) {
    pk_memo_clear(memo);
    r->last_number = 0;
  }
  r->last_number++;
  return pk_memo_add(memo, remainder, &r->last_number, sizeof r->last_number);
}

pk_status pk_json_records_take(pk_json_records *records, pk_json *json, pk_input *input,
                               pk_taken *taken) {
  *taken = (pk_taken){0};
  if (records->next == records->count ||
      records->ahead[records->next].offset != pk_input_offset(input)) {
    pk_status status = read_ahead(records, json, input);
    if (status != PK_OK || json->expected != NULL) {
      records->count = 0;
      return status;
    }
  }
  pk_hint hint = records->hints[records->next];
  const pk_json_record *record = &records->ahead[records->next++];
  pk_text remainder = pk_range_text(records->remainders.bytes, record->remainder);
  const pk_id *known = pk_memo_find_hinted(&records->numbers, hint, remainder, sizeof *known);
  PK_TRY(known == NULL ? add_number(records, remainder) : PK_OK);
  *taken = (pk_taken){pk_input_unread(input).bytes, record->values,
                      known != NULL ? *known : records->last_number,
                      known != NULL ? (pk_text){0} : remainder};
  pk_input_skip(input, record->size);
  json->is_due = false;
  return PK_OK;
}

void pk_json_records_free(pk_json_records *records) {
  pk_memo_clear(&records->numbers);
  free(records->remainders.bytes);
  *records = (pk_json_records){0};
}
