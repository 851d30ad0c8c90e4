#include "scan/json_columns.h"

/* Adds an empty cell, and clears `fits`, unless the text is a number. */
PK_INLINE pk_status add_text(pk_column *column, pk_text text, int places, bool *fits) {
  pk_number number;
  if (pk_json_read_number(text, places, &number)) {
    return pk_column_add(column, &number);
  }
  *fits = false;
  return pk_column_add(column, NULL);
}

static pk_text find_member(pk_text object, const pk_json_key *key) {
  pk_json_cursor cursor = pk_json_cursor_at(object);
  for (pk_json_item item = {0}; object.bytes[0] == '{' && pk_json_pass_item(&cursor, '}', &item);) {
    if (pk_json_key_is(key, item.key)) {
      return item.value;
    }
  }
  return (pk_text){0};
}

static pk_status add_list(pk_column *column, const pk_json_field *how, pk_text list, bool *fits) {
  if (pk_json_is_absent(list)) {
    return PK_OK;
  }
  pk_json_cursor cursor = pk_json_cursor_at(list);
  *fits = list.bytes[0] == '[';
  for (pk_json_item item = {0}; list.bytes[0] == '[' && pk_json_pass_item(&cursor, ']', &item);) {
    pk_text text = how->member.size > 0 ? find_member(item.value, &how->member) : item.value;
    PK_TRY(add_text(column, text, how->places, fits));
  }
  return PK_OK;
}

static pk_status add_raw(pk_column *column, pk_strings *texts, const pk_json_field *how,
                         pk_text text) {
  pk_id id = 0;
  text = text.size > 0 && how->member.size > 0 ? find_member(text, &how->member) : text;
  PK_TRY(pk_json_is_absent(text) ? PK_OK : pk_strings_intern(texts, text, &id));
  return pk_column_add_id(column, id);
}

pk_status pk_json_columns_add(pk_json_columns *columns, pk_json_records *records, pk_taken *record,
                              pk_text key, uint32_t *misfits) {
  *misfits = 0;
  for (size_t i = 0; i < records->field_count; i++) {
    const pk_json_field *field = &records->fields[i];
    pk_text text =
        field->element == PK_JSON_OWN_KEY ? key : pk_range_text(record->bytes, record->values[i]);
    pk_column *column = &columns->fields[i];
    bool fits = true;
    if (field->is_kept) {
      continue;
    }
    if (field->is_text) {
      PK_TRY(add_raw(column, &columns->texts, field, text));
    } else if (field->is_list) {
      size_t before = column->count;
      PK_TRY(add_list(column, field, text, &fits));
      PK_TRY(pk_column_add_integer(&columns->lengths[i], (int64_t)(column->count - before)));
    } else {
      PK_TRY(add_text(column, text, field->places, &fits));
    }
    *misfits |= (uint32_t)(!fits && (field->is_required || !pk_json_is_absent(text))) << i;
  }
  PK_TRY(pk_json_records_number(records, record));
  return pk_column_add_integer(&columns->kept, record->number);
}

/* Takes elements for as long as each is a comma and a number or null, with another comma after it.
 */
static pk_status add_plain_numbers(pk_input *input, int places, pk_column *column) {
  pk_text unread = pk_input_unread(input);
  const char *comma = unread.bytes, *end = comma + unread.size;
  if (comma == end || *comma != ',') {
    return PK_OK;
  }
  uint64_t commas = 0; /* found 64 bytes at once, so that no number waits for the one before */
  for (const char *at = comma + 1; commas == 0 && end - at >= 64; at += 64) {
    for (commas = pk_byte_mask_64(at, ',', ','); commas != 0; commas &= commas - 1) {
      const char *start = comma + 1 + (comma[1] == ' '), *next = at + __builtin_ctzll(commas);
      pk_number number;
      if (next - start == 4 && memcmp(start, "null", 4) == 0) {
        PK_TRY(pk_column_add(column, NULL));
      } else if (pk_read_padded_number(start, next, places, &number) == next &&
                 isfinite(pk_number_real(number))) {
        PK_TRY(pk_column_add(column, &number));
      } else {
        break;
      }
      comma = next;
    }
  }
  pk_input_skip(input, (size_t)(comma - unread.bytes));
  return PK_OK;
}

pk_status pk_json_read_column(pk_json *json, pk_input *input, size_t depth, int places,
                              pk_column *column, size_t most) {
  while (column->count < most) {
    pk_text text;
    PK_TRY(pk_json_step(json, input, depth, &text));
    if (!json->is_due) {
      break;
    }
    PK_TRY(pk_json_take(json, input, &text));
    bool fits = true;
    PK_TRY(json->expected == NULL ? add_text(column, text, places, &fits) : PK_OK);
    if (!fits && !pk_json_is_absent(text)) {
      column->count--;
      pk_input_step_back(input, text.size);
      json->expected = "a number";
    }
    PK_TRY(json->expected == NULL ? add_plain_numbers(input, places, column) : PK_OK);
  }
  return PK_OK;
}

size_t pk_json_columns_bytes(const pk_json_columns *columns) {
  size_t cells = columns->kept.count;
  for (size_t i = 0; i < PK_JSON_MAX_FIELDS; i++) {
    cells += columns->fields[i].count + columns->lengths[i].count;
  }
  return cells * sizeof(pk_value) + pk_strings_bytes(&columns->texts);
}

void pk_json_columns_free(pk_json_columns *columns) {
  pk_column_free(&columns->kept);
  pk_strings_free(&columns->texts);
  for (size_t i = 0; i < PK_JSON_MAX_FIELDS; i++) {
    pk_column_free(&columns->fields[i]);
    pk_column_free(&columns->lengths[i]);
  }
}
