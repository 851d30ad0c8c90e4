/* The scanner of JSON. A method gives nothing where the text is at fault, and `fault` says why. */
#include "scan/json.h"
#include "bind/bind.h"
#include "scan/numeral.h"

static const char JSON[] = "profkit.core.Json";

enum { MAX_PLACES = 18, ITEMS_PER_CALL = 1 << 16 };

/* How the value of a field that is not kept becomes numbers. */
typedef struct {
  bool is_list;
  pk_json_key member; /* of each object in the list, unless empty */
  int places;         /* for fixed point, unless negative */
  lua_Integer count;  /* of the numbers in its lists so far */
} conversion;

typedef struct {
  pk_json json;
  conversion conversions[PK_JSON_MAX_FIELDS];
  uint64_t record_start, record_end; /* offsets in the input */
  bool is_open, is_in_record;
} scanner;

static int new_json(lua_State *L) {
  lua_settop(L, 1);
  pk_check_input(L, 1);
  scanner *s = pk_new_object(L, JSON, sizeof *s, 1);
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

static bool is_absent(pk_text text) {
  return text.size == 0 || text.bytes[0] == 'n';
}

/* Pushes a number, which may be in quotes, and says so; or nil for null or nothing, and false for
 * anything else. */
static inline bool push_number(lua_State *L, pk_text text, int places) {
  if (is_absent(text)) {
    lua_pushnil(L);
    return false;
  }
  size_t quotes = text.bytes[0] == '"';
  const char *at = text.bytes + quotes, *end = text.bytes + text.size - quotes;
  pk_number number = {0};
  const char *after = places < 0 ? pk_read_number(at, end, &number)
                                 : pk_read_fixed_point(at, end, places, &number.value.integer);
  if (after != end || (number.is_real && !isfinite(number.value.real))) {
    lua_pushboolean(L, false);
    return false;
  }
  pk_push_number(L, number);
  return true;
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

/* (depth, list) appends numbers, and gives true if there may be more. */
static int json_numbers(lua_State *L) {
  pk_json *json = &check_json(L)->json;
  pk_input *input = pk_scanner_input(L);
  luaL_checktype(L, 3, LUA_TTABLE);
  lua_Integer count = (lua_Integer)lua_rawlen(L, 3), pause = count + ITEMS_PER_CALL;
  size_t depth = check_depth(L, json);
  for (pk_text text; count < pause && step(L, json, input, depth, &text);) {
    pk_check_read(L, input, pk_json_take(json, input, &text));
    if (json->expected != NULL) {
      break;
    }
    if (!push_number(L, text, -1)) {
      input->window.start -= text.size;
      json->expected = "a number";
      break;
    }
    lua_rawseti(L, 3, ++count);
  }
  lua_pushboolean(L, count == pause);
  return 1;
}

static pk_json_key check_key(lua_State *L, int index) {
  pk_text text = pk_check_text(L, index, "a key");
  pk_json_key key = {.size = text.size};
  luaL_argcheck(L, text.size <= sizeof key.bytes, index, "a key is too long");
  memcpy(key.bytes, text.bytes, text.size);
  return key;
}

static int json_forget(lua_State *L) {
  pk_json_forget(&check_json(L)->json);
  return 0;
}

/* (key, is kept, is a list, member or "", places or nil) adds a field. */
static int json_field(lua_State *L) {
  scanner *s = check_json(L);
  conversion how = {lua_toboolean(L, 4), check_key(L, 5), -1, 0};
  if (!lua_isnoneornil(L, 6)) {
    how.places = (int)pk_optional_id(L, 6, MAX_PLACES, "a count of decimal places");
  }
  if (s->json.field_count == PK_JSON_MAX_FIELDS) {
    return pk_raise(L, "over the limit of %d fields", PK_JSON_MAX_FIELDS);
  }
  s->conversions[s->json.field_count] = how;
  pk_json_add_field(&s->json, check_key(L, 2), lua_toboolean(L, 3));
  return 0;
}

/* Takes the next element, and gives the number of its remainder, or 0 if there is none. */
static pk_id take_record(lua_State *L, scanner *s, pk_input *input, size_t depth, pk_text *fresh) {
  pk_text text;
  pk_id number = 0;
  *fresh = (pk_text){0};
  if (step(L, &s->json, input, depth, &text)) {
    s->record_start = s->record_end = pk_input_offset(input);
    pk_check_read(L, input, pk_json_take_record(&s->json, input, &number, fresh));
    s->record_end = pk_input_offset(input);
    s->is_in_record = number == 0;
  }
  return number;
}

/* Do this last: a finalizer run by the allocation could move the window. */
static void push_fresh(lua_State *L, pk_text fresh) {
  if (fresh.bytes != NULL) {
    lua_pushlstring(L, fresh.bytes, fresh.size);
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
  luaL_checkstack(L, PK_JSON_MAX_FIELDS + LUA_MINSTACK, NULL);
  pk_text fresh;
  pk_id number = take_record(L, s, pk_scanner_input(L), check_depth(L, &s->json), &fresh);
  if (number == 0) {
    return 0;
  }
  lua_pushinteger(L, number);
  lua_pushnil(L);
  for (size_t i = 0; i < s->json.field_count; i++) {
    if (!s->json.fields[i].is_kept) {
      push_number(L, s->json.fields[i].value, s->conversions[i].places);
    }
  }
  push_fresh(L, fresh);
  lua_replace(L, FRESH);
  return lua_gettop(L) - NUMBER + 1;
}

/* Appends a list's numbers to the table at `column`, and `row` for each to the table after it. */
static bool append_list(lua_State *L, int column, lua_Integer row, pk_text list, conversion *how) {
  pk_json_cursor cursor = cursor_at(list);
  bool fits = list.bytes[0] == '[';
  for (pk_json_item item = {0}; fits && pk_json_pass_item(&cursor, ']', &item);) {
    fits = push_number(L, how->member.size > 0 ? find_member(item.value, &how->member) : item.value,
                       how->places);
    lua_rawseti(L, column, ++how->count);
    lua_pushinteger(L, row);
    lua_rawseti(L, column + 1, how->count);
  }
  return fits;
}

/* False if a field is not numeric. Each has two tables on the stack, from `column` on. */
static bool append_fields(lua_State *L, scanner *s, int column, lua_Integer row) {
  bool fits = true;
  for (size_t i = 0; fits && i < s->json.field_count; i++, column += 2) {
    pk_text value = s->json.fields[i].value;
    if (s->json.fields[i].is_kept || is_absent(value)) {
      continue;
    }
    if (s->conversions[i].is_list) {
      fits = append_list(L, column, row, value, &s->conversions[i]);
    } else {
      fits = push_number(L, value, s->conversions[i].places);
      lua_rawseti(L, column, row);
    }
  }
  return fits;
}

/* (depth, rows so far, answers by number, column of answers, two tables for each field that is not
 * kept) reads records into columns. Gives the rows so far and, unless the array has ended, the
 * number of the last one's remainder, its text if that is new, and whether its fields fit. */
static int json_columns(lua_State *L) {
  enum { ROWS = 3, ANSWERS, MEANINGS, COLUMNS };
  scanner *s = check_json(L);
  pk_input *input = pk_scanner_input(L);
  lua_Integer row = pk_optional_id(L, ROWS, UINT32_MAX, "a count"), pause = row + ITEMS_PER_CALL;
  size_t depth = check_depth(L, &s->json), picked = s->json.field_count;
  while (picked > 0 && s->json.fields[picked - 1].is_kept) {
    picked--;
  }
  for (int index = ANSWERS; index < COLUMNS + 2 * (int)picked; index++) {
    luaL_checktype(L, index, LUA_TTABLE);
  }
  pk_text fresh = {0};
  pk_id number = 0;
  bool fits = true;
  while (fits && fresh.bytes == NULL && row < pause &&
         (number = take_record(L, s, input, depth, &fresh)) != 0) {
    fits = append_fields(L, s, COLUMNS, ++row);
    lua_rawgeti(L, ANSWERS, number);
    lua_rawseti(L, MEANINGS, row);
  }
  lua_pushinteger(L, row);
  if (number == 0) {
    return 1;
  }
  lua_pushinteger(L, number);
  push_fresh(L, fresh);
  lua_pushboolean(L, fits);
  return 4;
}

/* The offset of the last record, and its text if nothing has been read since. */
static int json_last(lua_State *L) {
  const scanner *s = check_json(L);
  const pk_input *input = pk_scanner_input(L);
  lua_pushinteger(L, (lua_Integer)s->record_start);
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
  s->is_open = false;
  return 0;
}

void pk_open_json(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"peek", json_peek},   {"enter", json_enter},     {"step", json_step},
      {"take", json_take},   {"numbers", json_numbers}, {"forget", json_forget},
      {"field", json_field}, {"record", json_record},   {"columns", json_columns},
      {"last", json_last},   {"fault", json_fault},     {NULL, NULL},
  };
  pk_define_type(L, JSON, methods, json_release);
  lua_pushcfunction(L, new_json);
  lua_setfield(L, -2, "json");
}
