#include "record/functions.h"

#include <stdio.h>

static int hash_piece(lua_State *L, const void *piece, size_t size, void *state) {
  (void)L;
  uint64_t *hash = state;
  if (size > 0) {
    *hash = (*hash << 23 | *hash >> 41) * 0x9e3779b97f4a7c15U + pk_hash(piece, size);
  }
  return 0;
}

/* (hash, function) */
static int dump_into_hash(lua_State *L) {
  lua_dump(L, hash_piece, lua_touserdata(L, 1), false);
  return 0;
}

/* Of the Lua function on top of the stack. If that fails, its lines must tell it apart. */
static uint64_t hash_bytecode(lua_State *L) {
  uint64_t hash = 0;
  if (!PK_DUMP_ALLOCATES) {
    lua_dump(L, hash_piece, &hash, false);
    return hash;
  }
  lua_pushcfunction(L, dump_into_hash);
  lua_pushlightuserdata(L, &hash);
  lua_pushvalue(L, -3);
  if (lua_pcall(L, 2, 0, 0) != LUA_OK) {
    lua_pop(L, 1);
  }
  return hash;
}

static pk_status intern(pk_functions *functions, const char *text, pk_id *id) {
  return pk_strings_intern(&functions->strings, (pk_text){text, strlen(text)}, id);
}

/* Of the Lua function on top of the stack, each followed by a comma; a very long list is cut. */
static pk_status intern_parameters(pk_functions *functions, lua_State *L, pk_id *id) {
  char list[256] = "";
  const char *name;
  size_t size = 0;
  for (int i = 1; size < sizeof list && (name = lua_getlocal(L, NULL, i)) != NULL; i++) {
    size += (size_t)snprintf(list + size, sizeof list - size, "%s,", name);
  }
  return intern(functions, list, id);
}

static pk_status describe(pk_functions *functions, lua_State *L, lua_Debug *call,
                          pk_definition *definition) {
  lua_getinfo(L, "Sf", call);
  *definition = (pk_definition){.code = (uintptr_t)lua_tocfunction(L, -1),
                                .first_line = call->linedefined,
                                .last_line = call->lastlinedefined};
  pk_status status = PK_OK;
  if (definition->code == 0) {
    definition->code = hash_bytecode(L);
    status = intern_parameters(functions, L, &definition->parameters);
  }
  lua_pop(L, 1);
  PK_TRY(status);
  return pk_strings_intern(&functions->strings, (pk_text){call->source, call->srclen},
                           &definition->source);
}

pk_status pk_functions_identify(pk_functions *functions, lua_State *L, lua_Debug *call, pk_id *id) {
  uintptr_t address = pk_code_of_call(call);
  *id = pk_addresses_get(&functions->by_address, address);
  if (*id != 0) {
    return PK_OK;
  }
  pk_definition definition;
  PK_TRY(describe(functions, L, call, &definition));
  PK_TRY(pk_table_intern(&functions->definitions, &definition, sizeof definition, id));
  return pk_addresses_add(&functions->by_address, address, *id);
}

pk_status pk_functions_note_name(pk_functions *functions, lua_State *L, lua_Debug *call, pk_id id) {
  if (pk_id_map_get(&functions->called_as, id) != 0 || !lua_getinfo(L, "n", call) ||
      call->name == NULL) {
    return PK_OK;
  }
  char name[128];
  bool is_event = strcmp(call->namewhat, "metamethod") == 0 && call->name[0] != '_';
  (void)snprintf(name, sizeof name, "%s%s", is_event ? "__" : "", call->name);
  /* Lua also says "?", "for iterator" and "integer index", which name nothing. */
  if (strpbrk(name, "? ") != NULL) {
    return PK_OK;
  }
  pk_id string;
  PK_TRY(intern(functions, name, &string));
  return pk_id_map_set(&functions->called_as, id, string);
}

size_t pk_functions_bytes(const pk_functions *functions) {
  return pk_table_bytes(&functions->definitions) + pk_strings_bytes(&functions->strings);
}

void pk_functions_free(pk_functions *functions) {
  pk_table_free(&functions->definitions);
  pk_strings_free(&functions->strings);
  pk_addresses_free(&functions->by_address);
  pk_id_map_free(&functions->called_as);
  *functions = (pk_functions){0};
}
