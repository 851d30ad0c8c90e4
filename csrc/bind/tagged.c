/* The scanner of tagged values: each is a byte that says what follows, then that. What it makes are
 * Lua values, so it has no part under csrc/scan. A tag may have a reader in Lua, which can do
 * anything, so no pointer into the input is kept across one. */
#include "bind/bind.h"

static const char TAGGED[] = "profkit.core.Tagged";

typedef enum {
  UNDEFINED,
  NUMBER,
  STRING,
  LIST,
  OPEN_LIST,
  STOP,
  REFERENCE,
  CONSTANT,
  CALL
} tag_kind;

/* The number after a tag is its value, its length or its count, or what it refers to. */
typedef struct {
  tag_kind kind;
  size_t size; /* of that number; 0 if there is none */
  bool is_signed, is_real, is_big_endian;
  bool is_remembered;
} tag;

typedef struct {
  tag tags[256];
  lua_Integer remembered; /* how many values are, or will be once they are whole */
  int depth;              /* of the value whose reader is running */
  uint64_t start;         /* of the outermost value being read */
} scanner;

/* The stack of every method that reads. */
enum { SELF = 1, MEANINGS, MEMORY, SPARE };

typedef struct {
  lua_State *L;
  scanner *scanner;
  pk_input *input;
  lua_Integer lent; /* how many of the spare tables are in use; negative if none may be */
} reading;

/* (input, the constant or reader of each tag, empty tables for remembered values and spare lists)
 */
static int new_tagged(lua_State *L) {
  pk_check_input(L, 1);
  for (int index = MEANINGS; index <= SPARE; index++) {
    luaL_checktype(L, index, LUA_TTABLE);
  }
  pk_new_object(L, TAGGED, sizeof(scanner), SPARE);
  return 1;
}

/* (byte, kind, is remembered, size, is signed, is real, is big-endian) */
static int tagged_define(lua_State *L) {
  static const char *const kinds[] = {"undefined", "number",    "string",   "list", "open_list",
                                      "stop",      "reference", "constant", "read", NULL};
  scanner *s = pk_check_object(L, SELF, TAGGED);
  tag t = {.kind = (tag_kind)luaL_checkoption(L, 3, NULL, kinds),
           .is_remembered = lua_toboolean(L, 4),
           .size = pk_optional_id(L, 5, sizeof(uint64_t), "the size of a number"),
           .is_signed = lua_toboolean(L, 6),
           .is_real = lua_toboolean(L, 7),
           .is_big_endian = lua_toboolean(L, 8)};
  s->tags[pk_optional_id(L, 2, UINT8_MAX, "a tag")] = t;
  return 0;
}

static reading start_reading(lua_State *L) {
  reading r = {L, pk_check_object(L, SELF, TAGGED), pk_scanner_input(L), -1};
  lua_settop(L, SELF);
  for (int index = MEANINGS; index <= SPARE; index++) {
    lua_getiuservalue(L, SELF, 1 + index);
  }
  pk_check_room(L, PK_MAX_NESTING);
  if (r.scanner->depth == 0) {
    r.scanner->start = pk_input_offset(r.input);
  }
  return r;
}

static void refill(const reading *r, uint64_t size) {
  if (size > PK_MAX_RECORD || pk_input_offset(r->input) - r->scanner->start > PK_MAX_RECORD) {
    pk_check_status(r->L, PK_TOO_LONG);
  }
  pk_check_read(r->L, r->input, pk_input_need(pk_scanner_input(r->L), (size_t)size));
  if (pk_input_unread(r->input).size < size) {
    pk_raise(r->L, "the file is cut off or damaged: a value runs past its end");
  }
}

/* Valid until the next call of Lua's that allocates. */
static inline const char *take(const reading *r, uint64_t size) {
  if (pk_input_unread(r->input).size < size) {
    refill(r, size);
  }
  const char *bytes = pk_input_unread(r->input).bytes;
  pk_input_skip(r->input, (size_t)size);
  return bytes;
}

static inline uint64_t take_bits(const reading *r, tag t) {
  if (t.size == 0) {
    return 0;
  }
  const unsigned char *bytes = (const unsigned char *)take(r, t.size);
  uint64_t bits = 0;
  for (size_t i = 0; i < t.size; i++) {
    bits = bits << 8 | bytes[t.is_big_endian ? i : t.size - 1 - i];
  }
  uint64_t sign = (uint64_t)t.is_signed << (8 * t.size - 1);
  return (bits ^ sign) - sign;
}

/* Goes back to the tag, so that the message has its position. */
static void put_back(const reading *r, size_t size) {
  pk_input_step_back(r->input, size <= r->input->window.start ? size : 0);
}

static void push_number(lua_State *L, tag t, uint64_t bits) {
  double real;
  memcpy(&real, &bits, sizeof real);
  if (t.is_real) {
    lua_pushnumber(L, real);
  } else {
    lua_pushinteger(L, (lua_Integer)bits);
  }
}

/* Lua's own limit on nested calls is near ours on values, so a call counts as a level too. */
static void push_read(const reading *r, int depth) {
  int outer = r->scanner->depth;
  r->scanner->depth = depth + 2;
  int status = lua_pcall(r->L, 0, 1, 0);
  r->scanner->depth = outer;
  if (status != LUA_OK) {
    lua_error(r->L);
  }
  if (lua_isnil(r->L, -1)) {
    pk_raise(r->L, "the reader of a tag must give a value");
  }
}

/* Gives how many items the table has already. */
static lua_Unsigned push_table(reading *r, uint64_t count) {
  enum { TRUSTED_COUNT = 256 };
  if (r->lent >= 0) {
    if (lua_rawgeti(r->L, SPARE, ++r->lent) == LUA_TTABLE) {
      return lua_rawlen(r->L, -1);
    }
    lua_pop(r->L, 1);
  }
  lua_createtable(r->L, count <= TRUSTED_COUNT ? (int)count : 0, 0);
  if (r->lent >= 0) {
    lua_pushvalue(r->L, -1);
    lua_rawseti(r->L, SPARE, r->lent);
  }
  return 0;
}

/* NOLINTBEGIN(misc-no-recursion): at most PK_MAX_NESTING deep. */
static bool push_value(reading *r, int depth, bool may_stop);

static void push_list(reading *r, int depth, tag t, uint64_t count) {
  reading keeping = {r->L, r->scanner, r->input, -1};
  r = t.is_remembered ? &keeping : r;
  bool is_open = t.kind == OPEN_LIST;
  lua_Unsigned stale = push_table(r, count), size = 0;
  while ((is_open || size < count) && push_value(r, depth + 1, is_open)) {
    lua_rawseti(r->L, -2, (lua_Integer)++size);
  }
  for (; stale > size; stale--) {
    lua_pushnil(r->L);
    lua_rawseti(r->L, -2, (lua_Integer)stale);
  }
}

/* False, with nothing pushed, at a stop. */
static bool push_value(reading *r, int depth, bool may_stop) {
  lua_State *L = r->L;
  pk_check_status(L, depth > PK_MAX_NESTING ? PK_TOO_NESTED : PK_OK);
  unsigned char byte = (unsigned char)*take(r, 1);
  tag t = r->scanner->tags[byte];
  uint64_t number = take_bits(r, t);
  lua_Integer slot = t.is_remembered ? ++r->scanner->remembered : 0;
  switch (t.kind) {
  case NUMBER:
    push_number(L, t, number);
    break;
  case STRING:
    lua_pushlstring(L, take(r, number), (size_t)number);
    break;
  case LIST:
  case OPEN_LIST:
    push_list(r, depth, t, number);
    break;
  case REFERENCE:
    if (number >= (uint64_t)r->scanner->remembered ||
        lua_rawgeti(L, MEMORY, (lua_Integer)number + 1) == LUA_TNIL) {
      put_back(r, 1 + t.size);
      pk_raise(L, "expected a reference to an earlier value");
    }
    break;
  case CONSTANT:
  case CALL:
    lua_rawgeti(L, MEANINGS, byte);
    if (t.kind == CALL) {
      push_read(r, depth);
    }
    break;
  case STOP:
  case UNDEFINED:
    if (t.kind == STOP && may_stop) {
      return false;
    }
    put_back(r, 1);
    pk_raise(L, "expected the tag of a value, not the byte %d", (int)byte);
  }
  if (slot != 0) {
    lua_pushvalue(L, -1);
    lua_rawseti(L, MEMORY, slot);
  }
  return true;
}
/* NOLINTEND(misc-no-recursion) */

/* (may stop, may lend) gives the next value, or nil at a stop, and the offset that it started at.
 */
static int tagged_read(lua_State *L) {
  bool may_stop = lua_toboolean(L, 2), may_lend = lua_toboolean(L, 3);
  reading r = start_reading(L);
  r.lent = may_lend ? 0 : -1;
  uint64_t start = pk_input_offset(r.input);
  if (!push_value(&r, r.scanner->depth, may_stop)) {
    lua_pushnil(L);
  }
  lua_pushinteger(L, (lua_Integer)start);
  return 2;
}

/* Reads the start of a list, and gives its count, or true if it is open; nothing if it is no list.
 */
static int tagged_enter(lua_State *L) {
  reading r = start_reading(L);
  tag t = r.scanner->tags[(unsigned char)*take(&r, 1)];
  if (t.kind != LIST && t.kind != OPEN_LIST) {
    put_back(&r, 1);
    return 0;
  }
  r.scanner->remembered += t.is_remembered;
  uint64_t count = take_bits(&r, t);
  if (t.kind == LIST) {
    lua_pushinteger(L, (lua_Integer)count);
  } else {
    lua_pushboolean(L, true);
  }
  return 1;
}

void pk_open_tagged(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"define", tagged_define}, {"read", tagged_read}, {"enter", tagged_enter}, {NULL, NULL}};
  pk_define_type(L, TAGGED, methods, NULL);
  lua_pushcfunction(L, new_tagged);
  lua_setfield(L, -2, "tagged");
}
