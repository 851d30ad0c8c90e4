/* Decodes a protocol buffer into Lua values by a format, in the manner of string.unpack.
 * scan/wire_format.h describes the formats. */
#include "formats/pprof/binding.h"
#include "scan/wire_format.h"

enum { MAX_VALUES = 100000 };

typedef struct {
  lua_State *L;
  pk_pprof *scanner;
  int owner;                /* the scanner's index on the stack */
  const pk_excerpt *record; /* for messages; NULL if the place is not known */
} unpacking;

static void check_format(lua_State *L, int index, pk_wire_format *f) {
  const char *text = pk_check_text(L, index, "a format").bytes;
  if (!pk_wire_format_parse(f, text)) {
    pk_raise(L, "the format '%s' is not like '1i 2s 3t*' or '1i 2(1i 2s)'", text);
  }
}

/* Has the driver word the message: fail(fault, byte, number, table). */
static _Noreturn void fail(const unpacking *u, const char *fault, uint64_t number, size_t table) {
  lua_State *L = u->L;
  lua_Integer byte = u->record != NULL ? (lua_Integer)u->record->offset : -1;
  lua_getiuservalue(L, u->owner, PK_PPROF_FAIL);
  lua_pushstring(L, fault);
  lua_pushinteger(L, byte);
  lua_pushinteger(L, (lua_Integer)number);
  lua_pushinteger(L, (lua_Integer)table + 1);
  lua_call(L, 4, 0);
  pk_raise(L, "the message is damaged");
}

/* Many references to one large thing would take time out of all proportion to the file. */
static void spend(const unpacking *u, size_t bytes) {
  enum { ALLOWANCE = 1 << 30, TIMES_OVER = 16 };
  pk_pprof *s = u->scanner;
  s->decoded += bytes;
  if (s->decoded > ALLOWANCE + (uint64_t)TIMES_OVER * (s->kept.size + s->rest.size)) {
    fail(u, "expands", 0, 0);
  }
}

static void push_text(const unpacking *u, pk_text text) {
  spend(u, text.size);
  lua_pushlstring(u->L, text.bytes, text.size);
  pk_check_scanned(u->L, u->scanner); /* again: a finalizer may have run */
}

/* A field that is absent has the number 0. */
static void push_value(const unpacking *u, char kind, const pk_field *field) {
  bool fits = kind == 'f' ? !pk_is_list(field) : (kind == 's') == (field->type == PK_SIZED);
  if (field->number != 0 && !fits) {
    fail(u, "mistyped", field->number, 0);
  }
  if (kind == 'i') {
    lua_pushinteger(u->L, (lua_Integer)field->value);
  } else if (kind == 'z') {
    lua_pushinteger(u->L, (lua_Integer)(field->value >> 1 ^ -(field->value & 1)));
  } else if (kind == 'f') {
    lua_pushnumber(u->L, pk_field_real(field));
  } else if (field->number == 0) {
    lua_pushnil(u->L);
  } else if (kind == 's') {
    push_text(u, field->bytes);
  } else if (field->value < u->scanner->strings.count) {
    pk_excerpt string = u->scanner->strings.items[field->value];
    push_text(u, pk_buffer_text(&u->scanner->kept, string.start, string.size));
  } else {
    fail(u, "string", field->value, 0);
  }
}

static pk_field take_field(const unpacking *u, pk_text *from) {
  pk_field field;
  if (!pk_take_field(from, &field)) {
    fail(u, "damaged", 0, 0);
  }
  return field;
}

/* Of a field that is there twice, the last counts. */
static void push_singles(const unpacking *u, const pk_wire_items *list, pk_text message) {
  pk_field found[PK_MAX_WIRE_ITEMS];
  memset(found, 0, (size_t)list->count * sizeof *found);
  while (message.size > 0 && list->count > 0) {
    pk_field field = take_field(u, &message);
    for (int i = 0; i < list->count; i++) {
      if (list->items[i].number == field.number) {
        found[i] = field;
      }
    }
  }
  for (int i = 0; i < list->count; i++) {
    push_value(u, list->items[i].kind, &found[i]);
  }
}

/* For one more message's values, and for failing. */
static void make_room(const unpacking *u) {
  if (lua_gettop(u->L) > MAX_VALUES) {
    fail(u, "long", MAX_VALUES, 0);
  }
  pk_check_room(u->L, PK_MAX_WIRE_ITEMS);
}

/* A sized field of numbers is a packed list: of doubles, or of varints. */
static void push_packed(const unpacking *u, char kind, pk_field field) {
  field.type = kind == 'f' ? PK_FIXED64 : PK_VARINT;
  while (field.bytes.size > 0) {
    make_room(u);
    if (!(kind == 'f' ? pk_take_fixed(&field.bytes, sizeof(double), &field.value)
                      : pk_take_varint(&field.bytes, &field.value))) {
      fail(u, "damaged", 0, 0);
    }
    push_value(u, kind, &field);
  }
}

static void push_repeated(const unpacking *u, const pk_wire_format *f, const pk_field *field) {
  char kind = f->repeated.kind;
  make_room(u);
  if (field->type != PK_SIZED || kind == 's') {
    push_value(u, (char)(kind == '(' ? 's' : kind), field);
  } else if (kind == '(') {
    push_singles(u, &f->members, field->bytes);
  } else {
    push_packed(u, kind, *field);
  }
}

static int push_message(const unpacking *u, const pk_wire_format *f, pk_text message) {
  int base = lua_gettop(u->L);
  make_room(u);
  spend(u, message.size);
  push_singles(u, &f->singles, message);
  while (f->repeated.number != 0 && message.size > 0) {
    pk_field field = take_field(u, &message);
    if (field.number == f->repeated.number) {
      push_repeated(u, f, &field);
    }
  }
  return lua_gettop(u->L) - base;
}

/* (format, bytes): without bytes, the fields that the layout does not name. */
static int protobuf_unpack(lua_State *L) {
  unpacking u = {L, pk_check_scanned(L, pk_check_object(L, 1, PK_PPROF)), 1, NULL};
  pk_wire_format f;
  check_format(L, 2, &f);
  const pk_buffer *rest = &u.scanner->rest;
  return push_message(&u, &f,
                      lua_isnoneornil(L, 3) ? pk_buffer_text(rest, 0, rest->size)
                                            : pk_check_text(L, 3, "a message"));
}

typedef struct {
  pk_wire_format format;
  size_t table;
  bool optional;
} lookup;

/* (id). Its upvalues are the scanner and a lookup. */
static int look_up(lua_State *L) {
  unpacking u = {L, lua_touserdata(L, lua_upvalueindex(1)), lua_upvalueindex(1), NULL};
  const lookup *how = lua_touserdata(L, lua_upvalueindex(2));
  uint64_t id = (uint64_t)luaL_checkinteger(L, 1);
  u.record = pk_pprof_find(pk_check_scanned(L, u.scanner), how->table, id);
  if (u.record == NULL && how->optional) {
    return 0;
  }
  if (u.record == NULL) {
    fail(&u, "undefined", id, how->table);
  }
  return push_message(&u, &how->format,
                      pk_buffer_text(&u.scanner->kept, u.record->start, u.record->size));
}

/* (table, format, optional) gives a function from an id to the values of its record. */
static int protobuf_lookup(lua_State *L) {
  const pk_pprof *scanner = pk_check_scanned(L, pk_check_object(L, 1, PK_PPROF));
  lookup how = {.table = pk_check_id(L, 2, scanner->layout.table_count, "a table") - 1,
                .optional = lua_toboolean(L, 4)};
  check_format(L, 3, &how.format);
  lua_settop(L, 1);
  *(lookup *)lua_newuserdatauv(L, sizeof how, 0) = how;
  lua_pushcclosure(L, look_up, 2);
  return 1;
}

void pk_open_pprof_fields(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"unpack", protobuf_unpack}, {"lookup", protobuf_lookup}, {NULL, NULL}};
  pk_define_type(L, PK_PPROF, methods, NULL);
}
