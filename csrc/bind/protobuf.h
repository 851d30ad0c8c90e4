/* What the files that bind protocol buffers share. */
#ifndef PK_BIND_PROTOBUF_H
#define PK_BIND_PROTOBUF_H

#include "bind/bind.h"
#include "scan/protobuf.h"

extern const char PK_PROTOBUF[];

/* The user value that holds the function to call when the data is at fault. It raises. */
enum { PK_PROTOBUF_FAIL = 3 };

/* Raises unless the scanner has read all of its input, and is still open. */
pk_protobuf *pk_check_scanned(lua_State *L, pk_protobuf *scanner);

/* Adds the methods that decode what the scanner kept. */
void pk_open_unpack(lua_State *L);

/* Adds the encoder to the module. */
void pk_open_pack(lua_State *L);

#endif
