/* The values of a column of JSON texts. They stay in C until Lua reads one, as from a list. */
#ifndef PK_BIND_JSON_TEXTS_H
#define PK_BIND_JSON_TEXTS_H

#include "bind/bind.h"

/* Pushes an object with the strings of `from`, which is left with none. */
void pk_push_texts(lua_State *L, pk_strings *from);

/* NULL if the value at `index` is no such object. */
const pk_strings *pk_test_texts(lua_State *L, int index);

void pk_open_texts(lua_State *L);

#endif
