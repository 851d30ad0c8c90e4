#include "scan/json.h"

#include <stdlib.h>

/* The driver holds an answer for each remainder, so their count is bounded as well. */
enum { MAX_REMAINDER_BYTES = 16 << 20, MAX_REMAINDERS = 1 << 17 };

static pk_status refuse(pk_json *json, const char *expected) {
  json->expected = json->expected != NULL ? json->expected : expected;
  json->is_due = false;
  return PK_OK;
}

pk_status pk_json_peek(pk_input *input, int *next) {
  for (;; pk_input_skip(input, 1)) {
    if (pk_input_unread(input).size == 0) {
      PK_TRY(pk_input_need(input, 1));
    }
    pk_text unread = pk_input_unread(input);
    if (unread.size == 0 || !pk_json_is_space(unread.bytes[0])) {
      *next = unread.size > 0 ? (unsigned char)unread.bytes[0] : EOF;
      return PK_OK;
    }
  }
}

/* Passes a value and, if it is an object, notes where its fields are. */
static bool find_fields(pk_json *json, pk_json_cursor *cursor) {
  for (size_t i = 0; i < json->field_count; i++) {
    json->fields[i].value = (pk_text){0};
  }
  if (cursor->at == cursor->end || *cursor->at != '{') {
    return pk_json_pass(cursor);
  }
  for (pk_json_item item = {0}; pk_json_pass_item(cursor, '}', &item);) {
    uint32_t candidates = json->fields_by_initial[(unsigned char)item.key.bytes[0]];
    for (; candidates != 0; candidates &= candidates - 1) {
      pk_json_field *field = &json->fields[__builtin_ctz(candidates)];
      if (pk_json_key_is(&field->key, item.key)) {
        field->value = item.value;
      }
    }
  }
  return cursor->expected == NULL;
}

/* A value that runs past the window is read again from its start. Doubling keeps that linear. */
static pk_status widen(pk_input *input) {
  size_t size = pk_input_unread(input).size;
  return pk_input_need(input, 1 + (size < PK_MAX_RECORD / 2 ? 2 * size
                                   : size < PK_MAX_RECORD   ? PK_MAX_RECORD
                                                            : size));
}

static inline pk_status take(pk_json *json, pk_input *input, bool is_record, pk_text *value) {
  int next;
  PK_TRY(pk_json_peek(input, &next));
  for (;;) {
    *value = pk_input_unread(input);
    pk_json_cursor cursor = {value->bytes, value->bytes + value->size, NULL, json->nesting};
    bool passed = is_record ? find_fields(json, &cursor) : pk_json_pass(&cursor);
    if (passed || cursor.at < cursor.end || input->window.ended) {
      value->size = (size_t)(cursor.at - value->bytes);
      pk_input_skip(input, value->size);
      json->is_due = false;
      json->expected = cursor.expected;
      return cursor.nesting > PK_MAX_NESTING ? PK_TOO_NESTED : PK_OK;
    }
    PK_TRY(widen(input));
  }
}

pk_status pk_json_take(pk_json *json, pk_input *input, pk_text *value) {
  return take(json, input, false, value);
}

pk_status pk_json_enter(pk_json *json, pk_input *input, char opener, bool is_tree) {
  int next;
  PK_TRY(pk_json_peek(input, &next));
  if (next != opener) {
    return refuse(json, opener == '{' ? "an object" : "an array");
  }
  if (json->depth == PK_MAX_DEPTH || (!is_tree && json->nesting == PK_MAX_NESTING)) {
    return is_tree ? PK_TOO_DEEP : PK_TOO_NESTED;
  }
  PK_TRY(PK_RESERVE(json->levels, json->level_capacity, json->depth + 1));
  json->levels[json->depth++] = (pk_json_level){pk_json_closer(opener), false, is_tree};
  json->nesting += !is_tree;
  json->is_due = false;
  pk_input_skip(input, 1);
  return PK_OK;
}

static inline pk_status append(pk_json *json, pk_text *text, const char *bytes, size_t size) {
  PK_TRY(PK_RESERVE(json->scratch, json->scratch_capacity, text->size + size + 1));
  memcpy(json->scratch + text->size, bytes, size);
  *text = (pk_text){json->scratch, text->size + size};
  return PK_OK;
}

static pk_status take_key(pk_json *json, pk_input *input, pk_text *key) {
  pk_text quoted;
  PK_TRY(pk_json_take(json, input, &quoted));
  PK_TRY(append(json, key, quoted.bytes, quoted.size)); /* the window is about to move */
  int next;
  PK_TRY(pk_json_peek(input, &next));
  if (next != ':') {
    return refuse(json, "':'");
  }
  pk_input_skip(input, 1);
  json->is_due = true;
  return PK_OK;
}

/* A comma may come before the closing bracket: programs that write as they run leave one. */
static pk_status step(pk_json *json, pk_input *input, pk_text *key) {
  pk_json_level *level = &json->levels[json->depth - 1];
  *key = (pk_text){"", 0};
  int next;
  PK_TRY(pk_json_peek(input, &next));
  if (level->has_items && next == ',') {
    pk_input_skip(input, 1);
    PK_TRY(pk_json_peek(input, &next));
  } else if (level->has_items && next != level->closer) {
    return refuse(json, level->closer == '}' ? "',' or '}'" : "',' or ']'");
  }
  level->has_items = true;
  if (next == level->closer) {
    pk_input_skip(input, 1);
    json->nesting -= !level->is_tree;
    json->depth--;
    return PK_OK;
  }
  if (level->closer == '}') {
    return next == '"' ? take_key(json, input, key) : refuse(json, "a key in quotes");
  }
  json->is_due = true;
  return next == EOF ? refuse(json, "a value") : PK_OK;
}

/* What is skipped is entered, not taken, so it may be of any size. */
static pk_status skip_some(pk_json *json, pk_input *input) {
  pk_text ignored;
  if (!json->is_due) {
    return step(json, input, &ignored);
  }
  int next;
  PK_TRY(pk_json_peek(input, &next));
  return pk_json_closer(next) != 0 ? pk_json_enter(json, input, (char)next, false)
                                   : pk_json_take(json, input, &ignored);
}

pk_status pk_json_step(pk_json *json, pk_input *input, size_t depth, pk_text *key) {
  while (json->expected == NULL && (json->is_due || json->depth > depth)) {
    PK_TRY(skip_some(json, input));
  }
  return json->expected == NULL && depth > 0 ? step(json, input, key) : PK_OK;
}

void pk_json_add_field(pk_json *json, pk_json_key key, bool is_kept) {
  assert(json->field_count < PK_JSON_MAX_FIELDS);
  /* After an empty key comes its quote. */
  unsigned char initial = key.size > 0 ? (unsigned char)key.bytes[0] : '"';
  json->fields_by_initial[initial] |= UINT32_C(1) << json->field_count;
  json->fields[json->field_count++] = (pk_json_field){.key = key, .is_kept = is_kept};
}

void pk_json_forget(pk_json *json) {
  json->field_count = 0;
  memset(json->fields_by_initial, 0, sizeof json->fields_by_initial);
  pk_memo_clear(&json->remainders);
}

static pk_status join_kept_fields(pk_json *json, pk_text *text) {
  *text = (pk_text){0};
  PK_TRY(append(json, text, "{", 1));
  for (const pk_json_field *f = json->fields; f < json->fields + json->field_count; f++) {
    if (f->is_kept && f->value.bytes != NULL) {
      PK_TRY(text->size > 1 ? append(json, text, ",\"", 2) : append(json, text, "\"", 1));
      PK_TRY(append(json, text, f->key.bytes, f->key.size));
      PK_TRY(append(json, text, "\":", 2));
      PK_TRY(append(json, text, f->value.bytes, f->value.size));
    }
  }
  return append(json, text, "}", 1);
}

pk_status pk_json_take_record(pk_json *json, pk_input *input, pk_id *number, pk_text *fresh) {
  pk_text remainder;
  PK_TRY(take(json, input, true, &remainder));
  if (json->expected != NULL) {
    return PK_OK;
  }
  if (remainder.bytes[0] == '{') {
    PK_TRY(join_kept_fields(json, &remainder));
  }
  pk_memo *memo = &json->remainders;
  const pk_id *known = pk_memo_find(memo, remainder, sizeof *known);
  if (known != NULL) {
    *number = *known;
    return PK_OK;
  }
  if (memo->index.count == MAX_REMAINDERS || memo->count > pk_words(MAX_REMAINDER_BYTES)) {
    pk_memo_clear(memo);
  }
  *number = (pk_id)memo->index.count + 1;
  *fresh = remainder;
  return pk_memo_add(memo, remainder, number, sizeof *number);
}

void pk_json_free(pk_json *json) {
  free(json->levels);
  free(json->scratch);
  pk_memo_clear(&json->remainders);
  *json = (pk_json){0};
}
