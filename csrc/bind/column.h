/* Columns as Lua holds them.
 *
 * Making a Lua object may run a finalizer, and that may close a column. So a method makes its
 * results first, and only then looks at its arguments. */
#ifndef PK_BIND_COLUMN_H
#define PK_BIND_COLUMN_H

#include "bind/bind.h"
#include "core/column.h"

/* Pushes a column with no cells. */
pk_column *pk_new_column(lua_State *L);

/* Raises unless the column at `index` was filled, and counts it against the memory limit. */
void pk_keep_column(lua_State *L, int index, pk_status status);

/* Pushes a column with the cells of `from`, which is left with none. */
void pk_push_column(lua_State *L, pk_column *from);

/* Pushes the owner of up to eight columns for the core to fill, which lasts until the calling
 * function returns. pk_push_results hands so many of them over, and gives that count. */
pk_column *pk_new_results(lua_State *L);
int pk_push_results(lua_State *L, pk_column *results, int count);

/* A column of numbers. */
const pk_column *pk_check_column(lua_State *L, int index, const char *what);

/* A column of numbers, a number or nil. All the columns that are checked with one `count` must be
 * as long; it starts as SIZE_MAX, and stays so if there is none. */
pk_operand pk_check_operand(lua_State *L, int index, size_t *count, const char *what);

/* The same for a field of the table at `index`, which keeps it alive. */
pk_operand pk_check_operand_field(lua_State *L, int index, const char *name, size_t *count);

/* The text that a cell is the place of, in the list at `texts`; empty for an empty cell. */
pk_text pk_check_arguments(lua_State *L, int texts, const pk_operand *places, size_t index);

#endif
