/* Reads Python's marshal format, from 2.7 to 3.14, as Lua values, as far as a profile can hold it.
 * A value is a byte that gives its type, and then its contents. Tuples, lists and sets become
 * lists; a dict becomes a list of keys and values in turn; and what no profile uses becomes false.
 */
#include "bind/bind.h"

static const char MARSHAL[] = "profkit.core.Marshal";

/* On a type: a later reference may stand for this value. */
enum { FLAG_REF = 0x80 };

/* How many values may be referred to, and how many strings Python 2 interned. */
typedef struct {
  lua_Integer remembered, interned;
} decoder;

/* The stack while reading. MEMORY has the remembered values from 1 up, and the interned strings
 * from -1 down. SPARE has tables to fill again. */
enum { SELF = 1, MEMORY, SPARE };

typedef struct {
  lua_State *L;
  decoder *decoder;
  pk_input *input;
  uint64_t start;     /* of the outermost value */
  lua_Integer reused; /* how many of the spare tables are in use; negative if none may be */
} reading;

static inline const char *take(const reading *r, uint64_t size) {
  pk_input *input = r->input;
  if (pk_input_unread(input).size < size) {
    bool is_too_long = size > PK_MAX_RECORD || pk_input_offset(input) - r->start > PK_MAX_RECORD;
    pk_check_read(r->L, input, is_too_long ? PK_TOO_LONG : pk_input_need(input, (size_t)size));
    pk_check_status(r->L, pk_input_unread(input).size < size ? PK_CUT_VALUE : PK_OK);
  }
  const char *bytes = pk_input_unread(input).bytes;
  pk_input_skip(input, (size_t)size);
  return bytes;
}

/* Little-endian, of 1 to 8 bytes. */
static inline uint64_t take_number(const reading *r, size_t size) {
  return pk_word_at(take(r, size)) & UINT64_MAX >> (64 - 8 * size);
}

static const char *push_string(const reading *r, size_t size_of_length) {
  uint64_t length = take_number(r, size_of_length);
  return lua_pushlstring(r->L, take(r, length), (size_t)length);
}

/* Digits of 15 bits, the lowest first. One that is too large for an integer becomes a float. */
static void push_long(const reading *r) {
  int64_t count = (int32_t)take_number(r, 4), sign = count < 0 ? -1 : 1;
  const char *digits = take(r, (uint64_t)(2 * sign * count));
  uint64_t whole = 0;
  double real = 0;
  bool fits = true;
  for (int64_t i = sign * count - 1; i >= 0; i--) {
    uint64_t digit = pk_word_at(digits + 2 * i) & 0x7fff;
    fits = fits && whole >> 48 == 0;
    whole = whole << 15 | digit;
    real = real * 0x1p15 + (double)digit;
  }
  fits ? lua_pushinteger(r->L, sign * (int64_t)whole) : lua_pushnumber(r->L, (double)sign * real);
}

/* Raises at the type of a value, of which `size` bytes have been read. */
static _Noreturn void refuse(const reading *r, size_t size, const char *format, int number) {
  pk_input_step_back(r->input, size <= r->input->window.start ? size : 0);
  pk_raise(r->L, format, number);
}

/* Pushes a table for a list, and gives how many items it has already. */
static lua_Unsigned push_table(reading *r, uint64_t count) {
  enum { TRUSTED_COUNT = 256 };
  if (r->reused >= 0) {
    if (lua_rawgeti(r->L, SPARE, ++r->reused) == LUA_TTABLE) {
      return lua_rawlen(r->L, -1);
    }
    lua_pop(r->L, 1);
  }
  lua_createtable(r->L, count <= TRUSTED_COUNT ? (int)count : 0, 0);
  if (r->reused >= 0) {
    lua_pushvalue(r->L, -1);
    lua_rawseti(r->L, SPARE, r->reused);
  }
  return 0;
}

/* NOLINTBEGIN(misc-no-recursion): at most PK_MAX_NESTING deep. */
static bool push_value(reading *r, int depth, bool may_end);

/* The count of a dict, which runs up to an end mark. */
#define UNCOUNTED UINT64_MAX

static void push_list(reading *r, int depth, uint64_t count) {
  lua_Unsigned stale = push_table(r, count), size = 0;
  while (size < count && push_value(r, depth + 1, count == UNCOUNTED)) {
    lua_rawseti(r->L, -2, (lua_Integer)++size);
  }
  for (; stale > size; stale--) {
    lua_pushnil(r->L);
    lua_rawseti(r->L, -2, (lua_Integer)stale);
  }
}

/* Its layout depends on Python's version, which the file does not give: four to six integers come
 * before the bytecode, and from 3.11 the fifth object is a string, not a tuple. */
static void push_code_object(reading *r, int depth) {
  lua_State *L = r->L;
  take(r, 16);
  for (int i = 0; i < 2; i++) {
    const char *next = take(r, 5);
    bool is_bytecode = ((next[0] & ~FLAG_REF & 0xff) | 1) == 's' && next[4] == 0; /* or 'r' */
    pk_input_step_back(r->input, is_bytecode ? 5 : 1);
  }
  push_list(r, depth, 8);
  bool is_recent = lua_rawgeti(L, -1, 5) == LUA_TSTRING;
  bool is_named = lua_rawgeti(L, -2, is_recent ? 7 : 8) == LUA_TSTRING;
  lua_pushfstring(L, "<code object %s>", is_named ? lua_tostring(L, -1) : "?");
  lua_replace(L, -4);
  lua_pop(L, 2);
  take(r, 4);
  push_list(r, depth, is_recent ? 2 : 1);
  lua_pop(L, 1);
}

static inline void push_contents(reading *r, int depth, int byte) {
  lua_State *L = r->L;
  int type = byte & ~FLAG_REF;
  switch (type) {
  case 'i':
    lua_pushinteger(L, (int32_t)take_number(r, 4));
    break;
  case 'I':
    lua_pushinteger(L, (lua_Integer)take_number(r, 8));
    break;
  case 'l':
    push_long(r);
    break;
  case 'g': {
    uint64_t bits = take_number(r, 8);
    double real;
    memcpy(&real, &bits, sizeof real);
    lua_pushnumber(L, real);
    break;
  }
  case 'f': /* a float as text */
    if (lua_stringtonumber(L, push_string(r, 1)) == 0) {
      lua_pushboolean(L, false);
    }
    lua_remove(L, -2);
    break;
  case 'z':
  case 'Z':
    push_string(r, 1);
    break;
  case 's':
  case 'u':
  case 'a':
  case 'A':
    push_string(r, 4);
    break;
  case 't':
    push_string(r, 4);
    lua_pushvalue(L, -1);
    lua_rawseti(L, MEMORY, -++r->decoder->interned);
    break;
  case 'r':
  case 'R': {
    lua_Integer place = (lua_Integer)take_number(r, 4) + 1;
    if (lua_rawgeti(L, MEMORY, type == 'r' ? place : -place) == LUA_TNIL) {
      refuse(r, 5, "expected a reference to an earlier value", 0);
    }
    break;
  }
  case ')':
    push_list(r, depth, take_number(r, 1));
    break;
  case '(':
  case '[':
  case '<':
  case '>':
    push_list(r, depth, take_number(r, 4));
    break;
  case '{':
    push_list(r, depth, UNCOUNTED);
    break;
  case ':': /* a slice */
    push_list(r, depth, 3);
    break;
  case 'c':
    push_code_object(r, depth);
    break;
  case 'x': /* a complex number, as two texts */
    take(r, take_number(r, 1));
    take(r, take_number(r, 1));
    lua_pushboolean(L, false);
    break;
  case 'y':
  case 'N':
  case 'F':
  case 'T':
  case 'S':
  case '.':
    take(r, type == 'y' ? 16 : 0);
    lua_pushboolean(L, false);
    break;
  default:
    refuse(r, 1, "expected the tag of a value, not the byte %d", byte);
  }
}

/* False, with nothing pushed, at the end of a dict. */
static bool push_value(reading *r, int depth, bool may_end) {
  pk_check_status(r->L, depth > PK_MAX_NESTING ? PK_TOO_NESTED : PK_OK);
  int byte = (int)take_number(r, 1);
  if ((byte & ~FLAG_REF) == '0' && may_end) {
    return false;
  }
  /* A list takes its place before its items do. What is remembered is never filled again. */
  lua_Integer place = byte & FLAG_REF ? ++r->decoder->remembered : 0, reused = r->reused;
  r->reused = place != 0 ? -1 : reused;
  push_contents(r, depth, byte);
  if (place != 0) {
    r->reused = reused;
    lua_pushvalue(r->L, -1);
    lua_rawseti(r->L, MEMORY, place);
  }
  return true;
}
/* NOLINTEND(misc-no-recursion) */

/* Pushes the next value, or nil at the end of the dict, and the offset that it started at. */
static int read_item(lua_State *L, bool is_key) {
  reading r = {L, pk_check_object(L, SELF, MARSHAL), pk_scanner_input(L), 0, is_key ? -1 : 0};
  r.start = pk_input_offset(r.input);
  lua_settop(L, SELF);
  lua_getiuservalue(L, SELF, 1 + MEMORY);
  lua_getiuservalue(L, SELF, 1 + SPARE);
  pk_check_room(L, PK_MAX_NESTING + LUA_MINSTACK);
  if (!push_value(&r, 0, is_key)) {
    lua_pushnil(L);
  }
  lua_pushinteger(L, (lua_Integer)r.start);
  return 2;
}

static int marshal_key(lua_State *L) {
  return read_item(L, true);
}

static int marshal_value(lua_State *L) {
  return read_item(L, false);
}

/* (input) reads the byte that starts a dict, whose keys and values can then be read in turn. */
static int new_marshal(lua_State *L) {
  lua_settop(L, 1);
  lua_newtable(L);
  lua_newtable(L);
  decoder *d = pk_new_object(L, MARSHAL, sizeof *d, SPARE);
  reading r = {.L = L, .decoder = d, .input = pk_check_input(L, 1)};
  d->remembered = take_number(&r, 1) & FLAG_REF ? 1 : 0;
  return 1;
}

void pk_open_marshal(lua_State *L) {
  static const luaL_Reg methods[] = {{"key", marshal_key}, {"value", marshal_value}, {NULL, NULL}};
  pk_define_type(L, MARSHAL, methods, NULL);
  lua_pushcfunction(L, new_marshal);
  lua_setfield(L, -2, "marshal");
}
