/* Makes Lua values of marshal's tokens. A tag may have a reader in Lua, which can do anything, so
 * no pointer into the input is kept across one. */
#include "bind/bind.h"
#include "formats/marshal/reader.h"

static const char TAGGED[] = "profkit.core.Tagged";

typedef struct {
  pk_marshal marshal;
  lua_Integer remembered; /* how many values are, or will be once they are whole */
  int depth;              /* of the value whose reader is running */
} scanner;

/* The stack of every method that reads. */
enum { SELF = 1, MEANINGS, MEMORY, SPARE };

typedef struct {
  lua_State *L;
  scanner *scanner;
  pk_input *input;
  lua_Integer reused; /* how many of the spare tables are in use; negative if none may be */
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
  pk_tag t = {.kind = (pk_tag_kind)luaL_checkoption(L, 3, NULL, kinds),
              .is_remembered = lua_toboolean(L, 4),
              .size = pk_optional_id(L, 5, sizeof(uint64_t), "the size of a number"),
              .is_signed = lua_toboolean(L, 6),
              .is_real = lua_toboolean(L, 7),
              .is_big_endian = lua_toboolean(L, 8)};
  s->marshal.tags[pk_optional_id(L, 2, UINT8_MAX, "a tag")] = t;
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
    r.scanner->marshal.start = pk_input_offset(r.input);
  }
  return r;
}

static void push_number(lua_State *L, pk_tag t, uint64_t bits) {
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
static bool push_value(reading *r, int depth, bool may_stop);

static void push_list(reading *r, int depth, pk_tag t, uint64_t count) {
  reading keeping = {r->L, r->scanner, r->input, -1};
  r = t.is_remembered ? &keeping : r;
  bool is_open = t.kind == PK_TAG_OPEN_LIST;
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
  pk_token token = {0};
  pk_check_read(L, r->input, pk_marshal_next(&r->scanner->marshal, r->input, &token));
  pk_tag t = token.tag;
  uint64_t number = token.number;
  lua_Integer slot = t.is_remembered ? ++r->scanner->remembered : 0;
  switch (t.kind) {
  case PK_TAG_NUMBER:
    push_number(L, t, number);
    break;
  case PK_TAG_STRING:
    lua_pushlstring(L, token.bytes, (size_t)number);
    break;
  case PK_TAG_LIST:
  case PK_TAG_OPEN_LIST:
    push_list(r, depth, t, number);
    break;
  case PK_TAG_REFERENCE:
    if (number >= (uint64_t)r->scanner->remembered ||
        lua_rawgeti(L, MEMORY, (lua_Integer)number + 1) == LUA_TNIL) {
      pk_marshal_put_back(r->input, &token);
      pk_raise(L, "expected a reference to an earlier value");
    }
    break;
  case PK_TAG_CONSTANT:
  case PK_TAG_READ_BY_LUA:
    lua_rawgeti(L, MEANINGS, token.byte);
    if (t.kind == PK_TAG_READ_BY_LUA) {
      push_read(r, depth);
    }
    break;
  case PK_TAG_STOP:
  case PK_TAG_UNDEFINED:
    if (t.kind == PK_TAG_STOP && may_stop) {
      return false;
    }
    pk_marshal_put_back(r->input, &token);
    pk_raise(L, "expected the tag of a value, not the byte %d", (int)token.byte);
  }
  if (slot != 0) {
    lua_pushvalue(L, -1);
    lua_rawseti(L, MEMORY, slot);
  }
  return true;
}
/* NOLINTEND(misc-no-recursion) */

/* (may stop, may reuse) gives the next value, or nil at a stop, and the offset that it started at.
 */
static int tagged_read(lua_State *L) {
  bool may_stop = lua_toboolean(L, 2), may_reuse = lua_toboolean(L, 3);
  reading r = start_reading(L);
  r.reused = may_reuse ? 0 : -1;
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
  pk_token token = {0};
  pk_check_read(L, r.input, pk_marshal_head(&r.scanner->marshal, r.input, &token));
  if (token.tag.kind != PK_TAG_LIST && token.tag.kind != PK_TAG_OPEN_LIST) {
    pk_marshal_put_back(r.input, &token);
    return 0;
  }
  r.scanner->remembered += token.tag.is_remembered;
  if (token.tag.kind == PK_TAG_LIST) {
    lua_pushinteger(L, (lua_Integer)token.number);
  } else {
    lua_pushboolean(L, true);
  }
  return 1;
}

void pk_open_marshal(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"define", tagged_define}, {"read", tagged_read}, {"enter", tagged_enter}, {NULL, NULL}};
  pk_define_type(L, TAGGED, methods, NULL);
  lua_pushcfunction(L, new_tagged);
  lua_setfield(L, -2, "tagged");
}
