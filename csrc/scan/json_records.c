#include "scan/json_records.h"

#include <stdlib.h>

/* A driver that streams holds an answer for each number, so their count is bounded as well. */
enum { MAX_KEPT_BYTES = 16 << 20, MAX_NUMBERS = 1 << 17 };

void pk_json_records_reset(pk_json_records *records, bool reuses_numbers) {
  pk_json_records_free(records);
  records->reuses_numbers = reuses_numbers;
}

void pk_json_records_add_field(pk_json_records *records, pk_json_field field) {
  assert(records->field_count < PK_JSON_MAX_FIELDS);
  uint32_t bit = UINT32_C(1) << records->field_count;
  /* After an empty key comes its quote. */
  unsigned char initial = field.key.size > 0 ? (unsigned char)field.key.bytes[0] : '"';
  if (field.element != PK_JSON_OWN_KEY) {
    *(field.element != 0 ? &records->array_fields : &records->fields_by_initial[initial]) |= bit;
  }
  records->kept_fields |= field.is_kept ? bit : 0;
  records->fields[records->field_count++] = field;
}

static void note_element(pk_json_records *r, int element, pk_range range) {
  for (uint32_t fields = r->array_fields; fields != 0; fields &= fields - 1) {
    int i = __builtin_ctz(fields);
    r->values[i] = r->fields[i].element == element ? range : r->values[i];
  }
}

static bool find_elements(pk_json_records *r, pk_json_cursor *cursor) {
  const char *start = cursor->at;
  int element = 0;
  for (pk_json_item item = {0}; pk_json_pass_item(cursor, ']', &item);) {
    note_element(r, ++element,
                 (pk_range){(uint32_t)(item.value.bytes - start), (uint32_t)(cursor->at - start)});
  }
  note_element(r, PK_JSON_WHOLE, (pk_range){0, (uint32_t)(cursor->at - start)});
  return cursor->expected == NULL;
}

/* Passes a value and, if it has fields, notes where its fields are. */
static bool find_fields(void *context, pk_json_cursor *cursor) {
  pk_json_records *r = context;
  pk_range *values = memset(r->values, 0, r->field_count * sizeof(pk_range));
  const char *start = cursor->at;
  if (cursor->at < cursor->end && *cursor->at == '[' && r->array_fields != 0) {
    return find_elements(r, cursor);
  }
  if (cursor->at == cursor->end || *cursor->at != '{') {
    return pk_json_pass(cursor);
  }
  pk_json_cursor c = {cursor->at, cursor->end, NULL, cursor->nesting};
  for (pk_json_item item = {0}; pk_json_pass_item(&c, '}', &item);) {
    uint32_t candidates = r->fields_by_initial[(unsigned char)item.key.bytes[0]];
    for (; candidates != 0; candidates &= candidates - 1) {
      int i = __builtin_ctz(candidates);
      if (pk_json_key_is(&r->fields[i].key, item.key)) {
        values[i] = (pk_range){(uint32_t)(item.value.bytes - start), (uint32_t)(c.at - start)};
      }
    }
  }
  *cursor = c;
  return c.expected == NULL;
}

/* Copies in whole blocks, as calling memcpy for a few bytes would cost more. Both sides must be
 * padded. */
static inline char *put(char *to, pk_text text) {
  for (size_t at = 0; at < text.size; at += 16) {
    memcpy(to + at, text.bytes + at, 16);
  }
  return to + text.size;
}

static pk_status join_kept_fields(pk_json_records *r, const char *bytes) {
  pk_buffer *to = &r->kept;
  PK_TRY(pk_buffer_add(to, (pk_text){"{}", 2}));
  size_t size = 1;
  for (uint32_t kept = r->kept_fields; kept != 0; kept &= kept - 1) {
    int i = __builtin_ctz(kept);
    pk_text value = pk_range_text(bytes, r->values[i]);
    if (value.size > 0) {
      PK_TRY(
          PK_RESERVE(to->bytes, to->capacity, size + PK_JSON_MAX_KEY + value.size + PK_OVERREAD));
      char *at = to->bytes + size;
      *at++ = '"';
      at = put(at, (pk_text){r->fields[i].key.bytes, r->fields[i].key.size});
      *at++ = '"';
      *at++ = ':';
      at = put(at, value);
      *at++ = ',';
      to->size = size = (size_t)(at - to->bytes);
    }
  }
  to->bytes[to->size - 1] = '}';
  return PK_OK;
}

static pk_status add_number(pk_json_records *r, pk_text kept) {
  pk_memo *memo = &r->numbers;
  if (r->reuses_numbers &&
      (memo->index.count == MAX_NUMBERS || memo->count > pk_words(MAX_KEPT_BYTES))) {
    pk_memo_clear(memo);
    r->last_number = 0;
  }
  r->last_number++;
  return pk_memo_add(memo, kept, &r->last_number, sizeof r->last_number);
}

/* Also starts to fetch the memo's entry, which is seldom in the processor's cache. */
static pk_status note_kept(pk_json_records *r, pk_text text, pk_taken *taken) {
  enum { CACHE_LINE = 64, MOST_FETCHED = 256 };
  r->kept.size = 0;
  bool has_fields = text.bytes[0] == '{' || (text.bytes[0] == '[' && r->array_fields != 0);
  PK_TRY(has_fields ? join_kept_fields(r, text.bytes) : pk_buffer_add(&r->kept, text));
  uint32_t hash = pk_hash(r->kept.bytes, r->kept.size), probe = hash;
  r->likely_entry = pk_index_next(&r->numbers.index, hash, &probe);
  for (size_t at = 0; at < r->kept.size + CACHE_LINE && at < MOST_FETCHED; at += CACHE_LINE) {
    pk_prefetch(r->numbers.words, r->likely_entry * sizeof *r->numbers.words + at);
  }
  *taken = (pk_taken){.bytes = text.bytes, .values = r->values};
  return PK_OK;
}

pk_status pk_json_records_number(pk_json_records *records, pk_taken *taken) {
  const pk_memo *memo = &records->numbers;
  pk_text kept = pk_buffer_text(&records->kept, 0, records->kept.size);
  pk_id entry = records->likely_entry;
  const pk_id *known = entry != 0 && pk_memo_holds(memo, entry, kept, sizeof *known)
                           ? (const void *)(memo->words + entry)
                           : pk_memo_find(memo, kept, sizeof *known);
  PK_TRY(known == NULL ? add_number(records, kept) : PK_OK);
  taken->number = known != NULL ? *known : records->last_number;
  taken->new_text = known != NULL ? (pk_text){0} : kept;
  return PK_OK;
}

pk_status pk_json_records_take(pk_json_records *records, pk_json *json, pk_input *input,
                               pk_taken *taken) {
  *taken = (pk_taken){0};
  pk_text text;
  PK_TRY(pk_json_take_with(json, input, find_fields, records, &text));
  return json->expected == NULL ? note_kept(records, text, taken) : PK_OK;
}

pk_status pk_json_records_read(pk_json_records *records, pk_text text, pk_taken *taken) {
  pk_json_cursor cursor = pk_json_cursor_at(text);
  return find_fields(records, &cursor) ? note_kept(records, text, taken) : PK_TOO_NESTED;
}

void pk_json_records_free(pk_json_records *records) {
  pk_memo_clear(&records->numbers);
  free(records->kept.bytes);
  *records = (pk_json_records){0};
}
