#include "scan/json.h"

#include <stdlib.h>

static pk_status refuse(pk_json *json, const char *expected) {
  json->expected = json->expected != NULL ? json->expected : expected;
  json->is_due = false;
  return PK_OK;
}

static pk_status peek_further(pk_input *input, int *next) {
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

PK_INLINE pk_status peek(pk_input *input, int *next) {
  pk_text unread = pk_input_unread(input);
  if (unread.size == 0 || pk_json_is_space(unread.bytes[0])) {
    return peek_further(input, next);
  }
  *next = (unsigned char)unread.bytes[0];
  return PK_OK;
}

pk_status pk_json_peek(pk_input *input, int *next) {
  return peek(input, next);
}

/* A value that runs past the window is read again from its start. Doubling keeps that linear. */
static pk_status widen(pk_input *input) {
  size_t size = pk_input_unread(input).size;
  return pk_input_need(input, 1 + (size < PK_MAX_RECORD / 2 ? 2 * size
                                   : size < PK_MAX_RECORD   ? PK_MAX_RECORD
                                                            : size));
}

pk_status pk_json_take_with(pk_json *json, pk_input *input, pk_json_passer *pass, void *context,
                            pk_text *value) {
  int next;
  PK_TRY(peek(input, &next));
  for (;;) {
    *value = pk_input_unread(input);
    pk_json_cursor cursor = {value->bytes, value->bytes + value->size, NULL, json->nesting};
    bool passed = pass != NULL ? pass(context, &cursor) : pk_json_pass(&cursor);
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
  return pk_json_take_with(json, input, NULL, NULL, value);
}

pk_status pk_json_enter(pk_json *json, pk_input *input, char opener, bool is_tree) {
  int next;
  PK_TRY(peek(input, &next));
  if (next != opener) {
    return refuse(json, opener == '{' ? "an object" : "an array");
  }
  /* Each frame of a tree takes two levels: its object, and the array of its children. */
  if (json->depth == (size_t)2 * PK_MAX_DEPTH || (!is_tree && json->nesting == PK_MAX_NESTING)) {
    return is_tree ? PK_TOO_DEEP : PK_TOO_NESTED;
  }
  PK_TRY(PK_RESERVE(json->levels, json->level_capacity, json->depth + 1));
  json->levels[json->depth++] = (pk_json_level){pk_json_closer(opener), false, is_tree};
  json->nesting += !is_tree;
  json->is_due = false;
  pk_input_skip(input, 1);
  return PK_OK;
}

static pk_status take_key(pk_json *json, pk_input *input, pk_text *key) {
  pk_text quoted;
  PK_TRY(pk_json_take(json, input, &quoted));
  json->key.size = 0;
  PK_TRY(PK_RESERVE(json->key.bytes, json->key.capacity, quoted.size + PK_OVERREAD));
  PK_TRY(pk_buffer_add(&json->key, quoted)); /* the window is about to move */
  *key = pk_buffer_text(&json->key, 0, quoted.size);
  int next;
  PK_TRY(peek(input, &next));
  if (next != ':') {
    return refuse(json, "':'");
  }
  pk_input_skip(input, 1);
  json->is_due = true;
  return PK_OK;
}

/* A comma may come first or last between the brackets: programs that write as they run leave one.
 */
static pk_status step(pk_json *json, pk_input *input, pk_text *key) {
  pk_json_level *level = &json->levels[json->depth - 1];
  *key = (pk_text){"", 0};
  int next;
  PK_TRY(peek(input, &next));
  if (next == ',') {
    pk_input_skip(input, 1);
    PK_TRY(peek(input, &next));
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

/* Passes the items of the innermost level that are whole in the window, after its first. */
static void skip_items(const pk_json *json, pk_input *input) {
  pk_json_level level = json->levels[json->depth - 1];
  pk_text unread = pk_input_unread(input), key, value;
  pk_json_cursor cursor = {unread.bytes, unread.bytes + unread.size, NULL, json->nesting};
  const char *passed = cursor.at;
  while (level.has_items && pk_json_reach_item(&cursor, level.closer, false, &key) &&
         pk_json_pass_value(&cursor, &value)) {
    passed = cursor.at;
  }
  pk_input_skip(input, (size_t)(passed - unread.bytes));
}

/* What is skipped is entered, not taken, so it may be of any size. */
static pk_status skip_some(pk_json *json, pk_input *input) {
  pk_text ignored;
  if (!json->is_due) {
    skip_items(json, input);
    return step(json, input, &ignored);
  }
  int next;
  PK_TRY(peek(input, &next));
  return pk_json_closer(next) != 0 ? pk_json_enter(json, input, (char)next, false)
                                   : pk_json_take(json, input, &ignored);
}

pk_status pk_json_step(pk_json *json, pk_input *input, size_t depth, pk_text *key) {
  while (json->expected == NULL && (json->is_due || json->depth > depth)) {
    PK_TRY(skip_some(json, input));
  }
  return json->expected == NULL && depth > 0 ? step(json, input, key) : PK_OK;
}

void pk_json_free(pk_json *json) {
  free(json->levels);
  free(json->key.bytes);
  *json = (pk_json){0};
}
