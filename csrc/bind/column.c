/* The methods of a column that loop. lua/profkit/base/column.lua makes the rest out of them.
 *
 * A column of other values than numbers has a list of the distinct ones as its user value, and its
 * cells are places in that list. */
#include "bind/column.h"

static const char COLUMN[] = "profkit.Column";
static const char RESULTS[] = "profkit.core.Results";
static const char BUDGET[] = "profkit.core.column_budget";

enum { VALUES = 1, MOST_RESULTS = 8, LEAST_UNCOLLECTED = 4 << 20 };

typedef struct {
  pk_column column;
  size_t counted_bytes;
  bool is_closed;
} column_object;

/* The bytes of all the columns of one Lua state. Its user value is the table of limits. */
typedef struct {
  size_t bytes, next_collection;
} budget;

static budget *get_budget(lua_State *L, size_t *limit) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, BUDGET);
  budget *b = lua_touserdata(L, -1);
  if (limit != NULL) {
    lua_getiuservalue(L, -1, 1);
    lua_pushliteral(L, "memory");
    lua_rawget(L, -2);
    *limit = pk_check_limit(L, -1);
    lua_pop(L, 2);
  }
  lua_pop(L, 1);
  return b;
}

pk_column *pk_new_column(lua_State *L) {
  return &((column_object *)pk_new_object(L, COLUMN, sizeof(column_object), 0))->column;
}

/* Lua does not see the cells, so it is told to collect whenever they have grown by more than its
 * own heap. A collection then costs less than the fresh pages that it saves. */
void pk_keep_column(lua_State *L, int index, pk_status status) {
  column_object *object = pk_check_object(L, index, COLUMN);
  pk_check_status(L, status);
  size_t limit;
  budget *b = get_budget(L, &limit);
  b->bytes -= object->counted_bytes;
  object->counted_bytes = object->column.count * sizeof(pk_value);
  b->bytes += object->counted_bytes;
  if (b->bytes > limit || (b->bytes > b->next_collection && lua_gc(L, LUA_GCISRUNNING) == 1)) {
    lua_gc(L, LUA_GCCOLLECT);
    size_t kilobytes = (size_t)(unsigned)lua_gc(L, LUA_GCCOUNT);
    b->next_collection = b->bytes + kilobytes * 1024 + LEAST_UNCOLLECTED;
  }
  pk_check_status(L, b->bytes > limit ? PK_TOO_LARGE : PK_OK);
}

void pk_push_column(lua_State *L, pk_column *from) {
  pk_column *column = pk_new_column(L);
  *column = *from;
  *from = (pk_column){0};
  pk_keep_column(L, -1, PK_OK);
}

pk_column *pk_new_results(lua_State *L) {
  pk_column *results = pk_new_object(L, RESULTS, MOST_RESULTS * sizeof *results, 0);
  lua_toclose(L, -1);
  return results;
}

int pk_push_results(lua_State *L, pk_column *results, int count) {
  assert(count <= MOST_RESULTS);
  pk_check_room(L, count);
  for (int i = 0; i < count; i++) {
    pk_push_column(L, &results[i]);
  }
  return count;
}

static int results_release(lua_State *L) {
  pk_column *results = pk_check_object(L, 1, RESULTS);
  for (int i = 0; i < MOST_RESULTS; i++) {
    pk_column_free(&results[i]);
  }
  return 0;
}

static const pk_column *check_any_column(lua_State *L, int index, const char *what) {
  const column_object *object = luaL_testudata(L, index, COLUMN);
  if (object == NULL) {
    pk_raise(L, "%s must be a column, not %s", what, luaL_typename(L, index));
  } else if (object->is_closed) {
    pk_raise(L, "%s is closed", what);
  }
  return &object->column;
}

static const pk_column *check_self(lua_State *L) {
  return check_any_column(L, 1, "the column");
}

static bool has_values(lua_State *L, int index) {
  bool has = lua_getiuservalue(L, index, VALUES) != LUA_TNIL;
  lua_pop(L, 1);
  return has;
}

const pk_column *pk_check_column(lua_State *L, int index, const char *what) {
  const pk_column *column = check_any_column(L, index, what);
  if (has_values(L, index)) {
    pk_raise(L, "%s must hold only numbers", what);
  }
  return column;
}

static void check_length(lua_State *L, size_t length, size_t expected, const char *what) {
  if (length != expected) {
    pk_raise(L, "%s has %I cells, but %I are needed", what, (lua_Integer)length,
             (lua_Integer)expected);
  }
}

pk_operand pk_check_operand(lua_State *L, int index, size_t *count, const char *what) {
  if (lua_isnoneornil(L, index)) {
    return (pk_operand){.constant = {PK_EMPTY}};
  }
  if (lua_type(L, index) == LUA_TNUMBER) {
    pk_number number = pk_check_number(L, index, what);
    if (number.value.integer == PK_EMPTY) {
      pk_raise(L, "%s must be above -2^63", what);
    }
    return (pk_operand){NULL, number.value, number.is_real};
  }
  const pk_column *column = pk_check_column(L, index, what);
  *count = *count == SIZE_MAX ? column->count : *count;
  check_length(L, column->count, *count, what);
  return pk_operand_of(column);
}

pk_operand pk_check_operand_field(lua_State *L, int index, const char *name, size_t *count) {
  lua_getfield(L, index, name);
  pk_operand operand = pk_check_operand(L, lua_gettop(L), count, name);
  lua_pop(L, 1);
  return operand;
}

/* Ends a method whose result is on top. */
static int give(lua_State *L, pk_status status) {
  pk_keep_column(L, -1, status);
  return 1;
}

/* Pushes a column that has the same list of values as the first argument. */
static pk_column *new_column_like_self(lua_State *L) {
  check_self(L);
  pk_column *result = pk_new_column(L);
  lua_getiuservalue(L, 1, VALUES);
  lua_setiuservalue(L, -2, VALUES);
  return result;
}

/* (list, count) gives nothing if some item is not a number, a column of them, nil or false. */
static int new_column(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  size_t count = pk_optional_id(L, 2, PK_MAX_CELLS, "a count of cells"), limit;
  get_budget(L, &limit);
  pk_column *result = pk_new_column(L);
  for (size_t i = 1; i <= count; i++, lua_pop(L, 1)) {
    int type = lua_rawgeti(L, 1, (lua_Integer)i);
    if (type == LUA_TNUMBER) {
      pk_number number = pk_check_number(L, -1, "a cell");
      pk_check_status(L, pk_column_add(result, &number));
    } else if (!lua_toboolean(L, -1)) {
      pk_check_status(L, pk_column_add(result, NULL));
    } else if (luaL_testudata(L, -1, COLUMN) != NULL) {
      const pk_column *part = pk_check_column(L, -1, "a column in a list");
      pk_check_status(L, pk_column_append(result, part, 0, part->count));
    } else {
      return 0;
    }
    pk_check_status(L, result->count <= limit / sizeof(pk_value) ? PK_OK : PK_TOO_LARGE);
  }
  return give(L, PK_OK);
}

static int new_range(lua_State *L) {
  size_t count = pk_optional_id(L, 1, PK_MAX_CELLS, "a count of cells"), limit;
  get_budget(L, &limit);
  pk_column *result = pk_new_column(L);
  pk_check_status(L, count <= limit / sizeof(pk_value) ? pk_column_make(result, count, false)
                                                       : PK_TOO_LARGE);
  for (size_t i = 0; i < count; i++) {
    result->cells[i].integer = (int64_t)i + 1;
  }
  return give(L, PK_OK);
}

/* (column, list or nil) sets what its cells are places in, and gives the list that it had. */
static int swap_values(lua_State *L) {
  check_self(L);
  lua_settop(L, 2);
  lua_getiuservalue(L, 1, VALUES);
  lua_insert(L, 2);
  lua_setiuservalue(L, 1, VALUES);
  return 1;
}

/* (sign, a, b): see pk_column_combine. */
static int combine(lua_State *L) {
  lua_settop(L, 3);
  char sign = *luaL_checkstring(L, 1);
  pk_column *result = pk_new_column(L);
  size_t count = SIZE_MAX;
  pk_operand a = pk_check_operand(L, 2, &count, "an operand");
  pk_operand b = pk_check_operand(L, 3, &count, "the second operand");
  return give(L, pk_column_combine(result, sign, a, b, count));
}

/* (places, count of groups, amounts): see pk_column_group. */
static int group(lua_State *L) {
  lua_settop(L, 3);
  pk_column *result = pk_new_column(L);
  const pk_column *groups = pk_check_column(L, 1, "the groups");
  size_t count = groups->count, group_count = pk_optional_id(L, 2, count, "a count of groups");
  return give(L, pk_column_group(result, group_count, groups,
                                 pk_check_operand(L, 3, &count, "what is summed")));
}

/* (ids, numbers): see pk_column_find_ids. Gives nothing unless those are ids. */
static int find_ids(lua_State *L) {
  lua_settop(L, 2);
  pk_pool *scratch = pk_new_pool(L);
  pk_column *result = pk_new_column(L);
  const pk_column *ids = pk_check_column(L, 1, "the column");
  const pk_column *numbers = pk_check_column(L, 2, "the numbers to find");
  size_t bound;
  return pk_column_holds_ids(ids, &bound)
             ? give(L, pk_column_find_ids(result, ids, numbers, bound, scratch))
             : 0;
}

/* (column, table) gives the table's value for each cell, with no search for the distinct ones.
 * Gives nothing unless the cells are integers, and the table is plain and answers with integers. */
static int look_up(lua_State *L) {
  luaL_checktype(L, 2, LUA_TTABLE);
  lua_settop(L, 2);
  pk_pool *scratch = pk_new_pool(L);
  pk_column *result = pk_new_column(L);
  const pk_column *keys = check_self(L);
  if (keys->is_real || has_values(L, 1) || lua_getmetatable(L, 2)) {
    return 0;
  }
  pk_check_status(L, pk_column_make(result, keys->count, false));
  /* Most keys repeat, and asking Lua takes ten times as long as remembering. */
  enum { MOST_SLOTS = 1 << 14, KEYS_PER_SLOT = 4 };
  struct {
    int64_t key, answer;
  } * latest;
  size_t slots = 1;
  while (slots < MOST_SLOTS && slots * KEYS_PER_SLOT < keys->count) {
    slots *= 2;
  }
  pk_check_status(L, PK_TAKE(scratch, latest, slots));
  for (size_t slot = 0; slot < slots; slot++) {
    latest[slot].key = latest[slot].answer = PK_EMPTY;
  }
  const pk_column from = *keys;
  for (size_t i = 0; i < from.count; i++) {
    int64_t key = from.cells[i].integer;
    size_t slot = (uint64_t)key & (slots - 1);
    if (latest[slot].key != key) {
      bool is_nil = key == PK_EMPTY || lua_rawgeti(L, 2, key) == LUA_TNIL;
      latest[slot].key = key;
      latest[slot].answer = !is_nil && lua_isinteger(L, -1) ? lua_tointeger(L, -1) : PK_EMPTY;
      if (!is_nil && latest[slot].answer == PK_EMPTY) {
        return 0;
      }
      lua_pop(L, key != PK_EMPTY);
    }
    result->cells[i].integer = latest[slot].answer;
  }
  return give(L, PK_OK);
}

/* Pushes a cell of the first argument. This may run Lua code. */
static void push_cell(lua_State *L, const pk_column *column, lua_Integer place) {
  pk_operand cells = pk_operand_of(column);
  pk_number number;
  if ((lua_Unsigned)place - 1 >= column->count ||
      !pk_operand_at(&cells, (size_t)place - 1, &number)) {
    lua_pushnil(L);
    return;
  }
  if (lua_getiuservalue(L, 1, VALUES) == LUA_TNIL) {
    pk_push_number(L, number);
  } else {
    lua_geti(L, -1, number.value.integer);
  }
  lua_remove(L, -2);
}

/* Its upvalue is the table of methods. */
static int column_index(lua_State *L) {
  const column_object *object = pk_check_object(L, 1, COLUMN);
  if (lua_type(L, 2) != LUA_TNUMBER) {
    lua_rawget(L, lua_upvalueindex(1));
  } else {
    push_cell(L, object->is_closed ? check_self(L) : &object->column, lua_tointeger(L, 2));
  }
  return 1;
}

static int column_length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_self(L)->count);
  return 1;
}

static int column_list(lua_State *L) {
  const pk_column *column = check_self(L);
  bool is_plain = !has_values(L, 1);
  lua_createtable(L, (int)column->count, 0);
  for (size_t i = 0; i < column->count; i++) {
    pk_operand cells = pk_operand_of(column);
    pk_number number;
    if (!pk_operand_at(&cells, i, &number)) {
      continue;
    }
    if (is_plain) {
      pk_push_number(L, number);
    } else {
      push_cell(L, column, (lua_Integer)i + 1);
    }
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

/* (first, last) */
static int column_slice(lua_State *L) {
  lua_settop(L, 3);
  pk_column *result = new_column_like_self(L);
  const pk_column *column = check_self(L);
  size_t last =
      lua_isnil(L, 3) ? column->count : pk_optional_id(L, 3, column->count, "the last place");
  size_t first = pk_check_id(L, 2, last + 1, "the first place");
  return give(L, pk_column_append(result, column, first - 1, last + 1 - first));
}

static int column_gather(lua_State *L) {
  lua_settop(L, 2);
  pk_column *result = new_column_like_self(L);
  return give(L, pk_column_gather(result, check_self(L), pk_check_column(L, 2, "the places")));
}

static int column_spread(lua_State *L) {
  lua_settop(L, 2);
  size_t limit;
  get_budget(L, &limit);
  pk_column *result = new_column_like_self(L);
  const pk_column *column = check_self(L), *counts = pk_check_column(L, 2, "the counts");
  check_length(L, counts->count, column->count, "the column of counts");
  return give(L, pk_column_spread(result, column, counts, limit / sizeof(pk_value)));
}

/* (column, parents, wanted): see pk_column_keep_paths. */
static int keep_paths(lua_State *L) {
  lua_settop(L, 3);
  pk_pool *scratch = pk_new_pool(L);
  pk_column *result = new_column_like_self(L);
  const pk_column *column = check_self(L), *parents = pk_check_column(L, 2, "the parents");
  check_length(L, parents->count, column->count, "the column of parents");
  return give(L, pk_column_keep_paths(result, column, parents, pk_check_column(L, 3, "the places"),
                                      scratch));
}

static int column_filled_places(lua_State *L) {
  pk_column *result = pk_new_column(L);
  return give(L, pk_column_where(result, check_self(L)));
}

static int column_sums(lua_State *L) {
  pk_column *result = pk_new_column(L);
  return give(L, pk_column_sums(result, pk_check_column(L, 1, "a column to add up")));
}

static int column_sum(lua_State *L) {
  pk_number sum;
  pk_check_status(L, pk_column_sum(pk_check_column(L, 1, "a column to add up"), &sum));
  pk_push_number(L, sum);
  return 1;
}

static int push_extreme(lua_State *L, bool wants_largest) {
  const pk_column *column = pk_check_column(L, 1, "a column to compare");
  size_t place = pk_column_extreme(column, wants_largest);
  push_cell(L, column, (lua_Integer)place);
  pk_push_optional(L, (uint32_t)place);
  return 2;
}

static int column_max(lua_State *L) {
  return push_extreme(L, true);
}

static int column_min(lua_State *L) {
  return push_extreme(L, false);
}

static int column_order(lua_State *L) {
  pk_pool *scratch = pk_new_pool(L);
  pk_column *result = pk_new_column(L);
  return give(L, pk_column_order(result, pk_check_column(L, 1, "a column to sort"), scratch));
}

static int column_distinct(lua_State *L) {
  pk_pool *scratch = pk_new_pool(L);
  pk_column *values = new_column_like_self(L), *places = pk_new_column(L);
  pk_keep_column(L, -2, pk_column_distinct(values, places, check_self(L), scratch));
  return 1 + give(L, PK_OK);
}

static int column_release(lua_State *L) {
  column_object *object = pk_check_object(L, 1, COLUMN);
  get_budget(L, NULL)->bytes -= object->counted_bytes;
  pk_column_free(&object->column);
  *object = (column_object){.is_closed = true};
  return 0;
}

/* (limits) gives the class of columns, and its table of methods. */
static int column_class(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_rawgetp(L, LUA_REGISTRYINDEX, BUDGET);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  luaL_getmetatable(L, COLUMN);
  lua_getfield(L, -1, "methods");
  return 2;
}

void pk_open_column(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"list", column_list},
      {"slice", column_slice},
      {"gather", column_gather},
      {"spread", column_spread},
      {"sums", column_sums},
      {"sum", column_sum},
      {"max", column_max},
      {"min", column_min},
      {"order", column_order},
      {"distinct", column_distinct},
      {NULL, NULL},
  };
  static const luaL_Reg functions[] = {
      {"new", new_column},
      {"range", new_range},
      {"swap_values", swap_values},
      {"combine", combine},
      {"group", group},
      {"filled_places", column_filled_places},
      {"find_ids", find_ids},
      {"keep_paths", keep_paths},
      {"class", column_class},
      {"look_up", look_up},
      {NULL, NULL},
  };
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, BUDGET) ==
      LUA_TNIL) { /* unless the module was loaded before */
    *(budget *)lua_newuserdatauv(L, sizeof(budget), 1) = (budget){0, LEAST_UNCOLLECTED};
    lua_newtable(L);
    lua_setiuservalue(L, -2, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, BUDGET);
  }
  lua_pop(L, 1);
  pk_define_type(L, RESULTS, (const luaL_Reg[]){{NULL, NULL}}, results_release);
  pk_define_type(L, COLUMN, methods, column_release);
  luaL_getmetatable(L, COLUMN);
  lua_getfield(L, -1, "__index");
  lua_pushvalue(L, -1);
  lua_setfield(L, -3, "methods");
  lua_pushcclosure(L, column_index, 1);
  lua_setfield(L, -2, "__index");
  lua_pushcfunction(L, column_length);
  lua_setfield(L, -2, "__len");
  lua_pop(L, 1);
  luaL_newlib(L, functions);
  lua_setfield(L, -2, "columns");
}
