/* Searches a store's strings, and copies the store with some of them replaced. */
#include "bind/bind.h"
#include "core/rewrite.h"

static bool contains(pk_text text, pk_text part) {
  for (size_t at = 0; at + part.size <= text.size; at++) {
    const char *first = memchr(text.bytes + at, part.bytes[0], text.size - part.size - at + 1);
    if (first == NULL || memcmp(first, part.bytes, part.size) == 0) {
      return first != NULL;
    }
    at = (size_t)(first - text.bytes);
  }
  return false;
}

/* (part) lists the ids of the strings that contain it. */
static int profile_strings_with(lua_State *L) {
  pk_text part = pk_check_text(L, 2, "a part");
  luaL_argcheck(L, part.size > 0, 2, "is empty");
  lua_newtable(L);
  const pk_strings *strings = &pk_check_profile(L, 1)->strings;
  lua_Integer count = 0;
  for (pk_id id = 1; id <= strings->count; id++) {
    if (contains(pk_strings_get(strings, id), part)) {
      lua_pushinteger(L, id);
      lua_rawseti(L, -2, ++count);
    }
  }
  return 1;
}

/* (builder, the builder's strings by ours) */
static int profile_copy_with_strings(lua_State *L) {
  luaL_checktype(L, 3, LUA_TTABLE);
  pk_pool *pool = pk_new_pool(L);
  const pk_profile *from = pk_check_profile(L, 1);
  pk_store *to = pk_check_builder(L, 2);
  luaL_argcheck(L, to->profile.metric_count >= from->metric_count, 2, "lacks a metric");
  pk_plan plan;
  pk_note_status(L, to, pk_plan_start(&plan, from, &to->profile, pool));
  for (lua_pushnil(L); lua_next(L, 3); lua_pop(L, 1)) {
    pk_id id = pk_check_id(L, -2, from->strings.count, "a string");
    plan.copier.strings[id] = pk_check_id(L, -1, to->profile.strings.count, "a string");
  }
  plan.keeps_time = true;
  bool is_stacks = from->shape == PK_STACKS;
  pk_note_status(L, to, is_stacks ? pk_rewrite_stacks(&plan, pool) : pk_rewrite_graph(&plan, pool));
  return 0;
}

void pk_open_strings(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"strings_with", profile_strings_with},
      {"copy_with_strings", profile_copy_with_strings},
      {NULL, NULL},
  };
  pk_define_type(L, PK_STORE, methods, NULL);
}
