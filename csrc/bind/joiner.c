/* Spells out call paths. The texts lie side by side in one userdata, where they are quicker to
 * reach than strings scattered over Lua's heap. */
#include "bind/bind.h"

/* Text i runs from starts[i] up to starts[i + 1]. Text 0 is the separator; then come those of the
 * functions, and those of the locations. The bytes follow. */
typedef struct {
  bool leaf_first, without_leaf;
  size_t count;
  size_t starts[];
} joiner;

static char *bytes_of(joiner *j) {
  return (char *)(j->starts + j->count + 2);
}

static pk_text text_of(joiner *j, pk_id function) {
  return (pk_text){bytes_of(j) + j->starts[function],
                   j->starts[function + 1] - j->starts[function]};
}

static char *put(char *to, pk_text text) {
  return (char *)memcpy(to, text.bytes, text.size) + text.size;
}

/* Pushes the userdata in an upvalue, or a larger one in its place. A luaL_Buffer would leave an
 * object to finalize for each long path. */
static void *push_room(lua_State *L, int upvalue, size_t size) {
  lua_pushvalue(L, upvalue);
  if (lua_rawlen(L, -1) <= size) {
    lua_newuserdatauv(L, size + size / 2 + 1, 0);
    lua_copy(L, -1, upvalue);
  }
  return lua_touserdata(L, -1);
}

/* (node). Its upvalues are the store, a joiner, and room for a result. */
static int join(lua_State *L) {
  enum { FEW = 128 };
  const pk_profile *profile = pk_check_profile(L, lua_upvalueindex(1));
  joiner *j = lua_touserdata(L, lua_upvalueindex(2));
  pk_id node = pk_check_id(L, 1, profile->nodes.count, "a node");
  node = j->without_leaf ? pk_node_at(profile, node).parent : node;
  size_t depth = pk_node_depth(profile, node), size = 0;
  pk_id few[FEW], *path = depth <= FEW ? few : lua_newuserdatauv(L, depth * sizeof *path, 0);
  pk_check_profile(L, lua_upvalueindex(1)); /* again: a finalizer may have run */
  for (size_t i = 0; i < depth; i++, node = pk_node_at(profile, node).parent) {
    pk_id location = profile->node_locations != NULL ? profile->node_locations[node] : 0;
    path[j->leaf_first ? i : depth - 1 - i] = location != 0
                                                  ? (pk_id)profile->functions.count + location
                                                  : pk_node_at(profile, node).function;
  }
  pk_text separator = text_of(j, 0);
  for (size_t i = 0; i < depth; i++) {
    size += text_of(j, path[i]).size + (i > 0 ? separator.size : 0);
  }
  char *result = push_room(L, lua_upvalueindex(3), size), *to = result;
  for (size_t i = 0; i < depth; i++) {
    to = put(i > 0 ? put(to, separator) : to, text_of(j, path[i]));
  }
  lua_pushlstring(L, result, size);
  return 1;
}

enum { TEXTS = 2, SEPARATOR, LEAF_FIRST, WITHOUT_LEAF };

/* The table keeps the text alive until Lua next allocates. */
static pk_text check_text_of(lua_State *L, size_t function) {
  if (function == 0) {
    return pk_check_text(L, SEPARATOR, "the separator");
  }
  lua_rawgeti(L, TEXTS, (lua_Integer)function);
  pk_text text = pk_check_text(L, -1, "a function's text");
  lua_pop(L, 1);
  return text;
}

/* (texts, separator, leaf first, without leaf) gives a function from a node to text. */
static int profile_joiner(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  size_t count = profile->functions.count + profile->locations.count, room = 0;
  luaL_checktype(L, TEXTS, LUA_TTABLE);
  lua_settop(L, WITHOUT_LEAF);
  for (size_t f = 0; f <= count; f++) {
    room += check_text_of(L, f).size;
  }
  lua_pushvalue(L, 1);
  joiner *j = lua_newuserdatauv(L, sizeof *j + (count + 2) * sizeof *j->starts + room, 0);
  *j = (joiner){lua_toboolean(L, LEAF_FIRST), lua_toboolean(L, WITHOUT_LEAF), count};
  j->starts[0] = 0;
  for (size_t f = 0; f <= count; f++) {
    pk_text text = check_text_of(L, f);
    luaL_argcheck(L, text.size <= room - j->starts[f], TEXTS, "was changed by a finalizer");
    put(bytes_of(j) + j->starts[f], text);
    j->starts[f + 1] = j->starts[f] + text.size;
  }
  lua_pushnil(L);
  lua_pushcclosure(L, join, 3);
  return 1;
}

void pk_open_joiner(lua_State *L) {
  pk_define_type(L, PK_STORE, (const luaL_Reg[]){{"joiner", profile_joiner}, {NULL, NULL}}, NULL);
}
