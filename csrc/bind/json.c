/* The scanner of JSON. A method gives nothing where the text is at fault, and `fault` says why. */
#include "bind/column.h"
#include "bind/json_texts.h"
#include "scan/json_columns.h"
#include "scan/json_tree.h"

static const char JSON[] = "profkit.core.Json";

enum { MAX_PLACES = 18, ITEMS_PER_CALL = 1 << 14 };

typedef struct {
  pk_json json;
  pk_json_records records;
  pk_json_columns columns;
  pk_json_tree tree;                 /* in use if it has a key for children */
  size_t byte_limit;                 /* of the columns */
  uint64_t record_start, record_end; /* offsets in the input */
  bool is_open, is_in_record;
} scanner;

/* (input, byte limit) */
static int new_json(lua_State *L) {
  pk_check_input(L, 1);
  size_t byte_limit = pk_check_limit(L, 2);
  scanner *s = pk_new_object(L, JSON, sizeof *s, 1);
  s->byte_limit = byte_limit;
  s->is_open = s->json.is_due = true;
  return 1;
}

static scanner *check_json(lua_State *L) {
  scanner *s = pk_check_object(L, 1, JSON);
  luaL_argcheck(L, s->is_open, 1, "is closed");
  return s;
}

/* False after a fault. */
static bool check_due(lua_State *L, const pk_json *json) {
  if (json->expected == NULL && !json->is_due) {
    pk_raise(L, "no JSON value comes next: it has been read");
  }
  return json->expected == NULL;
}

static size_t check_depth(lua_State *L, const pk_json *json) {
  return pk_optional_id(L, 2, json->depth, "the depth of an open object or array");
}

/* False if that level has no more. */
static bool step(lua_State *L, pk_json *json, pk_input *input, size_t depth, pk_text *key) {
  pk_check_read(L, input, pk_json_step(json, input, depth, key));
  return json->is_due;
}

/* Pushes nil for null or nothing, and false for anything else that is no number. */
static inline void push_number(lua_State *L, pk_text text, int places) {
  pk_number number;
  if (pk_json_read_number(text, places, &number)) {
    pk_push_number(L, number);
  } else if (pk_json_is_absent(text)) {
    lua_pushnil(L);
  } else {
    lua_pushboolean(L, false);
  }
}

static void check_size(lua_State *L, const scanner *s) {
  size_t bytes = pk_json_columns_bytes(&s->columns) + s->tree.text.size;
  pk_check_status(L, bytes > s->byte_limit ? PK_TOO_LARGE : PK_OK);
}

static int check_places(lua_State *L, int index) {
  return lua_isnoneornil(L, index)
             ? -1
             : (int)pk_optional_id(L, index, MAX_PLACES, "a count of decimal places");
}

/* (input) goes on to another document, and keeps the columns and the kept texts. */
static int json_restart(lua_State *L) {
  scanner *s = check_json(L);
  pk_check_input(L, 2);
  lua_settop(L, 2);
  lua_setiuservalue(L, 1, 2); /* where pk_scanner_input finds it */
  pk_json_free(&s->json);
  s->json.is_due = true;
  s->record_start = s->record_end = 0;
  return 0;
}

/* The next byte that is not a space. */
static int json_peek(lua_State *L) {
  check_json(L);
  pk_input *input = pk_scanner_input(L);
  int next;
  pk_check_read(L, input, pk_json_peek(input, &next));
  lua_pushlstring(L, &(char){(char)next}, next != EOF);
  return 1;
}

/* (is an object, is a tree) gives the depth inside. */
static int json_enter(lua_State *L) {
  pk_json *json = &check_json(L)->json;
  pk_input *input = pk_scanner_input(L);
  if (check_due(L, json)) {
    char opener = lua_toboolean(L, 2) ? '{' : '[';
    pk_check_read(L, input, pk_json_enter(json, input, opener, lua_toboolean(L, 3)));
  }
  lua_pushinteger(L, (lua_Integer)json->depth);
  return 1;
}

/* (depth) gives the next value's key in quotes, or "" in an array. Depth 0 ends the document. */
static int json_step(lua_State *L) {
  pk_json *json = &check_json(L)->json;
  pk_text key = {0};
  if (!step(L, json, pk_scanner_input(L), check_depth(L, json), &key)) {
    return 0;
  }
  lua_pushlstring(L, key.bytes, key.size);
  return 1;
}

/* Gives the next value's text and, if it is a number, that. */
static int json_take(lua_State *L) {
  pk_json *json = &check_json(L)->json;
  pk_input *input = pk_scanner_input(L);
  pk_text text = {0};
  if (check_due(L, json)) {
    pk_check_read(L, input, pk_json_take(json, input, &text));
  }
  if (json->expected != NULL) {
    return 0;
  }
  push_number(L, text, -1);
  lua_pushlstring(L, text.bytes, text.size);
  lua_insert(L, -2);
  return 2;
}

/* (depth, places) reads numbers into the first column, and gives true if there may be more. */
static int json_numbers(lua_State *L) {
  scanner *s = check_json(L);
  pk_input *input = pk_scanner_input(L);
  pk_column *column = &s->columns.fields[0];
  size_t depth = check_depth(L, &s->json), most = column->count + ITEMS_PER_CALL;
  pk_check_read(L, input,
                pk_json_read_column(&s->json, input, depth, check_places(L, 3), column, most));
  check_size(L, s);
  lua_pushboolean(L, column->count >= most);
  return 1;
}

static pk_json_key check_key(lua_State *L, int index) {
  pk_text text = pk_check_text(L, index, "a key");
  pk_json_key key = {.size = text.size};
  luaL_argcheck(L, text.size <= sizeof key.bytes, index, "a key is too long");
  memcpy(key.bytes, text.bytes, text.size);
  return key;
}

/* (reuses numbers, a tree's key for children or nil) forgets the fields, the kept texts and the
 * columns. */
static int json_reset(lua_State *L) {
  scanner *s = check_json(L);
  pk_json_records_reset(&s->records, lua_toboolean(L, 2));
  pk_json_columns_free(&s->columns);
  pk_json_tree_free(&s->tree);
  if (!lua_isnoneornil(L, 3)) {
    s->tree.children = check_key(L, 3);
    check_due(L, &s->json);
  }
  return 0;
}

/* (key, is kept, is a list, is required, member or "", places or nil, element or nil, is text) */
static int json_field(lua_State *L) {
  scanner *s = check_json(L);
  pk_json_field field = {
      check_key(L, 2), lua_toboolean(L, 3), lua_toboolean(L, 4),           lua_toboolean(L, 5),
      check_key(L, 6), check_places(L, 7),  (int)luaL_optinteger(L, 8, 0), lua_toboolean(L, 9)};
  if (s->records.field_count == PK_JSON_MAX_FIELDS) {
    return pk_raise(L, "over the limit of %d fields", PK_JSON_MAX_FIELDS);
  }
  pk_json_records_add_field(&s->records, field);
  return 0;
}

/* Takes the next element; false if there is none. */
static bool take_record(lua_State *L, scanner *s, pk_input *input, size_t depth, pk_taken *record) {
  pk_text key;
  if (!step(L, &s->json, input, depth, &key)) {
    return false;
  }
  s->record_start = s->record_end = pk_input_offset(input);
  pk_check_read(L, input, pk_json_records_take(&s->records, &s->json, input, record));
  s->record_end = pk_input_offset(input);
  s->is_in_record = record->bytes == NULL;
  return record->bytes != NULL;
}

/* Takes the next node of a tree; false if there is none. */
static bool take_node(lua_State *L, scanner *s, pk_input *input, pk_taken *record) {
  pk_text text;
  pk_check_read(L, input, pk_json_tree_next(&s->tree, &s->json, input, &text));
  s->record_start = pk_input_offset(input);
  pk_check_read(L, input, text.size > 0 ? pk_json_records_read(&s->records, text, record) : PK_OK);
  return text.size > 0;
}

/* Do this last: a finalizer run by the allocation could move the window. */
static void push_new_text(lua_State *L, pk_text new_text) {
  if (new_text.bytes != NULL) {
    lua_pushlstring(L, new_text.bytes, new_text.size);
  } else {
    lua_pushnil(L);
  }
}

/* (depth) gives the number of the next element's remainder, its text if that is new, and the
 * fields that are not kept. */
static int json_record(lua_State *L) {
  enum { NUMBER = 3, FRESH };
  scanner *s = check_json(L);
  lua_settop(L, NUMBER - 1);
  pk_check_room(L, PK_JSON_MAX_FIELDS);
  pk_taken record;
  if (!take_record(L, s, pk_scanner_input(L), check_depth(L, &s->json), &record)) {
    return 0;
  }
  pk_check_read(L, pk_scanner_input(L), pk_json_records_number(&s->records, &record));
  lua_pushinteger(L, record.number);
  lua_pushnil(L);
  for (size_t i = 0; i < s->records.field_count; i++) {
    const pk_json_field *field = &s->records.fields[i];
    if (!field->is_kept) {
      push_number(L, pk_range_text(record.bytes, record.values[i]), field->places);
    }
  }
  push_new_text(L, record.new_text);
  lua_replace(L, FRESH);
  return lua_gettop(L) - NUMBER + 1;
}

/* (depth, set of numbers to stop at) reads some records into the columns. Unless the array has
 * ended, it gives how many, a bit for each field of the last one that does not fit, the number of
 * its kept fields, and their text if that is new. */
static int json_columns(lua_State *L) {
  scanner *s = check_json(L);
  luaL_checktype(L, 3, LUA_TTABLE);
  pk_input *input = pk_scanner_input(L);
  bool is_tree = s->tree.children.size > 0, stops = false;
  size_t depth = check_depth(L, &s->json);
  pk_taken record = {0};
  lua_Integer count = 0;
  uint32_t misfits = 0;
  for (; misfits == 0 && !stops && count < ITEMS_PER_CALL; count++, lua_pop(L, 1)) {
    if (!(is_tree ? take_node(L, s, input, &record) : take_record(L, s, input, depth, &record))) {
      return 0;
    }
    pk_text key = pk_buffer_text(&s->json.key, 0, s->json.key.size);
    pk_check_status(L, pk_json_columns_add(&s->columns, &s->records, &record, key, &misfits));
    stops = lua_rawgeti(L, 3, record.number) != LUA_TNIL || record.new_text.bytes != NULL;
  }
  check_size(L, s);
  lua_pushinteger(L, count);
  lua_pushinteger(L, misfits);
  lua_pushinteger(L, record.number);
  push_new_text(L, record.new_text);
  return 4;
}

/* The argument at 2 is a field, or 0 for the numbers of the kept fields. */
static pk_column *check_field(lua_State *L, pk_json_columns *columns) {
  size_t field = pk_optional_id(L, 2, PK_JSON_MAX_FIELDS, "a field");
  return field > 0 ? &columns->fields[field - 1] : &columns->kept;
}

/* (field, number) replaces the last cell of its column. */
static int json_replace(lua_State *L) {
  pk_column *column = check_field(L, &check_json(L)->columns);
  pk_number number =
      lua_isinteger(L, 3) ? pk_integer(lua_tointeger(L, 3)) : pk_real(luaL_checknumber(L, 3));
  luaL_argcheck(L, column->count > 0, 2, "has no cell");
  pk_check_status(L, isfinite(pk_number_real(number)) ? PK_OK : PK_OVERFLOW);
  column->count--;
  pk_check_status(L, pk_column_add(column, &number));
  return 0;
}

/* (field) hands over its column, and that of its lengths. With the numbers of the kept fields come
 * the parents in a tree, which is then done with. */
static int json_column(lua_State *L) {
  scanner *s = check_json(L);
  pk_column *column = check_field(L, &s->columns);
  bool is_kept = column == &s->columns.kept;
  pk_push_column(L, column);
  s->tree.open_count = s->tree.orphans.count = 0;
  pk_push_column(L, is_kept ? &s->tree.parents : &s->columns.lengths[column - s->columns.fields]);
  return 2;
}

/* Hands over the texts that the cells of fields of text are places in. */
static int json_texts(lua_State *L) {
  pk_push_texts(L, &check_json(L)->columns.texts);
  return 1;
}

/* The last key, in quotes. */
static int json_key(lua_State *L) {
  const pk_buffer *key = &check_json(L)->json.key;
  lua_pushlstring(L, key->bytes, key->size);
  return 1;
}

/* The offset of the last record, and its text if nothing has been read since. */
static int json_last(lua_State *L) {
  const scanner *s = check_json(L);
  const pk_input *input = pk_scanner_input(L);
  lua_pushinteger(L, (lua_Integer)s->record_start);
  if (s->tree.last_size > 0) {
    lua_pushlstring(L, pk_json_tree_last(&s->tree).bytes, s->tree.last_size);
    return 2;
  }
  if (s->record_start < input->passed || s->record_end != pk_input_offset(input)) {
    return 1;
  }
  size_t size = (size_t)(s->record_end - s->record_start);
  lua_pushlstring(L, pk_input_unread(input).bytes - size, size);
  return 2;
}

/* What was expected where the text is at fault, and whether that is inside a record. */
static int json_fault(lua_State *L) {
  const scanner *s = check_json(L);
  lua_pushstring(L, s->json.expected);
  lua_pushboolean(L, s->is_in_record);
  return 2;
}

static int json_release(lua_State *L) {
  scanner *s = pk_check_object(L, 1, JSON);
  pk_json_free(&s->json);
  pk_json_records_free(&s->records);
  pk_json_columns_free(&s->columns);
  pk_json_tree_free(&s->tree);
  s->is_open = false;
  return 0;
}

void pk_open_json(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"restart", json_restart},
      {"peek", json_peek},
      {"enter", json_enter},
      {"step", json_step},
      {"take", json_take},
      {"numbers", json_numbers},
      {"reset", json_reset},
      {"replace", json_replace},
      {"key", json_key},
      {"column", json_column},
      {"field", json_field},
      {"record", json_record},
      {"columns", json_columns},
      {"last", json_last},
      {"fault", json_fault},
      {"texts", json_texts},
      {NULL, NULL},
  };
  pk_open_texts(L);
  pk_define_type(L, JSON, methods, json_release);
  lua_pushcfunction(L, new_json);
  lua_setfield(L, -2, "json");
}
