/* What the files that bind pprof's scanner share. */
#ifndef PK_BIND_PPROF_H
#define PK_BIND_PPROF_H

#include "bind/bind.h"
#include "formats/pprof/reader.h"

extern const char PK_PPROF[];

/* The user value that holds the function to call when the data is at fault. It raises. */
enum { PK_PPROF_FAIL = 3 };

/* Raises unless the scanner has read all of its input, and is still open. */
pk_pprof *pk_check_scanned(lua_State *L, pk_pprof *scanner);

/* Adds the methods that decode what the scanner kept. */
void pk_open_pprof_fields(lua_State *L);

#endif
