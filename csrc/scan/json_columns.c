#include "scan/json_columns.h"

#include <stdlib.h>

static inline pk_status add_cell(pk_json_columns *c, size_t field, pk_number number) {
  pk_cells *cells = &c->fields[field];
  PK_TRY(cells->count < INT32_MAX ? PK_RESERVE(cells->items, cells->capacity, cells->count + 1)
                                  : PK_TOO_LARGE);
  cells->items[cells->count++] = (pk_cell){number.value, (uint32_t)c->row_count, number.is_real};
  c->bytes += sizeof(pk_cell);
  return PK_OK;
}

static inline pk_status add_text(pk_json_columns *c, size_t field, pk_text text, int places,
                                 bool *fits) {
  pk_number number;
  *fits = pk_json_read_number(text, places, &number);
  return *fits ? add_cell(c, field, number) : PK_OK;
}

static pk_json_cursor cursor_at(pk_text text) {
  return (pk_json_cursor){.at = text.bytes, .end = text.bytes + text.size};
}

static pk_text find_member(pk_text object, const pk_json_key *key) {
  pk_json_cursor cursor = cursor_at(object);
  for (pk_json_item item = {0}; object.bytes[0] == '{' && pk_json_pass_item(&cursor, '}', &item);) {
    if (pk_json_key_is(key, item.key)) {
      return item.value;
    }
  }
  return (pk_text){0};
}

static pk_status add_list(pk_json_columns *c, size_t field, const pk_json_field *how, pk_text list,
                          bool *fits) {
  pk_json_cursor cursor = cursor_at(list);
  *fits = list.bytes[0] == '[';
  for (pk_json_item item = {0}; *fits && pk_json_pass_item(&cursor, ']', &item);) {
    pk_text text = how->member.size > 0 ? find_member(item.value, &how->member) : item.value;
    PK_TRY(add_text(c, field, text, how->places, fits));
  }
  return PK_OK;
}

pk_status pk_json_columns_add(pk_json_columns *columns, const pk_json_records *records,
                              pk_taken record, bool *fits) {
  size_t row = columns->row_count;
  PK_TRY(row < INT32_MAX ? PK_RESERVE(columns->numbers, columns->row_capacity, row + 1)
                         : PK_TOO_LARGE);
  columns->numbers[columns->row_count++] = record.number;
  columns->bytes += sizeof(pk_cell); /* what it will take in the driver's list */
  *fits = true;
  for (size_t i = 0; *fits && i < records->field_count; i++) {
    const pk_json_field *field = &records->fields[i];
    pk_text text = pk_range_text(record.bytes, record.values[i]);
    if (pk_json_is_absent(text) || field->is_kept) {
      continue;
    }
    if (field->is_list) {
      PK_TRY(add_list(columns, i, field, text, fits));
    } else {
      PK_TRY(add_text(columns, i, text, field->places, fits));
    }
  }
  return PK_OK;
}

pk_status pk_json_columns_add_number(pk_json_columns *columns, pk_number number) {
  return add_cell(columns, 0, number);
}

void pk_json_columns_free(pk_json_columns *columns) {
  for (size_t i = 0; i < PK_JSON_MAX_FIELDS; i++) {
    free(columns->fields[i].items);
  }
  free(columns->numbers);
  *columns = (pk_json_columns){0};
}
