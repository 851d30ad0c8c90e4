/* Heaps: one given as columns, or that of this Lua state. Each gives the columns of core/heap.h. */
#include "bind/column.h"
#include "record/collector.h"
#include "record/heap_walk.h"

static const char HEAP[] = "profkit.core.Heap";

typedef struct {
  pk_heap heap;
  pk_strings names;
} heap_object;

static int heap_release(lua_State *L) {
  heap_object *object = pk_check_object(L, 1, HEAP);
  pk_heap_free(&object->heap);
  pk_strings_free(&object->names);
  *object = (heap_object){0};
  return 0;
}

static heap_object *new_heap(lua_State *L) {
  heap_object *object = pk_new_object(L, HEAP, sizeof *object, 0);
  lua_toclose(L, -1);
  return object;
}

static int push_summary(lua_State *L, pk_heap *heap, pk_column *results) {
  pk_check_status(L, pk_heap_summarize(heap, results));
  pk_heap_free(heap);
  return pk_push_results(L, results, PK_HEAP_COLUMNS);
}

/* A whole number from 0 to `most`, or 0 for an empty cell. */
static inline int64_t check_cell(lua_State *L, const pk_operand *cells, size_t index, int64_t most,
                                 const char *what) {
  pk_number number;
  pk_operand_at(cells, index, &number);
  if (number.is_real && fabs(number.value.real) < 0x1p53 &&
      number.value.real == (double)(int64_t)number.value.real) { /* as a division gives */
    number = pk_integer((int64_t)number.value.real);
  }
  if (number.is_real || number.value.integer < 0 || number.value.integer > most) {
    pk_raise(L, "%s must be a whole number from 0 to %I", what, (lua_Integer)most);
  }
  return number.value.integer;
}

static inline pk_id check_name(lua_State *L, const pk_operand *cells, size_t index) {
  pk_id name = (pk_id)check_cell(L, cells, index, PK_LAST_NAME - PK_FIRST_NAME, "a frame");
  return name != 0 ? name + PK_FIRST_NAME - 1 : 0;
}

static void add_objects(lua_State *L, int index, pk_heap *heap) {
  size_t count = SIZE_MAX;
  pk_operand sizes = pk_check_operand_field(L, index, "size", &count);
  pk_operand names = pk_check_operand_field(L, index, "frame", &count);
  pk_operand kinds = pk_check_operand_field(L, index, "labels", &count);
  pk_operand ranks = pk_check_operand_field(L, index, "rank", &count);
  if (count == SIZE_MAX || count == 0) {
    pk_raise(L, "a heap needs a column of sizes, of which the first is the root's");
  }
  for (size_t i = 0; i < count; i++) {
    pk_object object = {
        .size = check_cell(L, &sizes, i, INT64_MAX, "a size"),
        .name = check_name(L, &names, i),
        .kind = (pk_id)check_cell(L, &kinds, i, UINT32_MAX, "a handle of labels"),
        .rank = (uint8_t)check_cell(L, &ranks, i, PK_RANKS - 1, "a rank"),
    };
    pk_check_status(L, pk_heap_add_object(heap, object));
  }
}

static void add_references(lua_State *L, int index, pk_heap *heap) {
  size_t count = SIZE_MAX;
  pk_operand holders = pk_check_operand_field(L, index, "from", &count);
  pk_operand targets = pk_check_operand_field(L, index, "to", &count);
  pk_operand names = pk_check_operand_field(L, index, "frame", &count);
  pk_operand ranks = pk_check_operand_field(L, index, "rank", &count);
  int64_t last = (int64_t)heap->object_count;
  for (size_t i = 0; count != SIZE_MAX && i < count; i++) {
    pk_id holder = (pk_id)check_cell(L, &holders, i, last, "an object's place");
    pk_reference reference = {
        .target = (pk_id)check_cell(L, &targets, i, last, "an object's place"),
        .name = check_name(L, &names, i),
        .rank = (unsigned)check_cell(L, &ranks, i, PK_RANKS - 1, "a rank"),
    };
    if (holder != 0 && reference.target != 0) {
      pk_check_status(L, pk_heap_add_reference(heap, holder, reference));
    }
  }
}

/* (objects, references): tables of columns, as builder:heap takes them. */
static int summarize_heap(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  luaL_checktype(L, 2, LUA_TTABLE);
  pk_column *results = pk_new_results(L);
  pk_heap *heap = &new_heap(L)->heap;
  heap->counts_garbage = true;
  add_objects(L, 1, heap);
  add_references(L, 2, heap);
  return push_summary(L, heap, results);
}

static const void *table_at(lua_State *L, int index) {
  return lua_istable(L, index) ? lua_topointer(L, index) : NULL;
}

/* Pops a value, and notes the metatable that all of its type share. */
static void note_metatable(lua_State *L, pk_heap_roots *roots) {
  int type = lua_type(L, -1);
  if (lua_getmetatable(L, -1)) {
    roots->type_metatables[type] = lua_topointer(L, -1);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

/* Compares what record/objects.h says with what the interface does, on one object of each type. */
static void check_objects(lua_State *L) {
  enum { COUNT = 3 };
  lua_Debug call;
  lua_getstack(L, 0, &call);
  lua_createtable(L, COUNT, 0);
  lua_pushvalue(L, -1);
  lua_setmetatable(L, -2);
  const char *block = lua_newuserdatauv(L, COUNT, 1);
  if (luaL_loadstring(L, "local name = ...") != LUA_OK) {
    lua_error(L);
  }
  const pk_lua_state *thread = (const pk_lua_state *)L;
  const pk_lua_globals *globals = thread->globals;
  const pk_lua_table *table = lua_topointer(L, -3);
  const pk_lua_prototype *code = ((const pk_lua_closure *)lua_topointer(L, -1))->prototype;
  bool is_known = (const void *)thread->call == call.i_ci &&
                  thread->base.function == thread->stack && table->metatable == table &&
                  pk_array_count(table) == COUNT &&
                  (const char *)((const pk_lua_userdata *)thread->top[-2].word.pointer)->values +
                          sizeof(pk_lua_value) ==
                      block &&
                  code->upvalue_count == 1 && code->local_count == 1 &&
                  strcmp(pk_string_text(code->locals[0].name), "name") == 0 &&
                  pk_object_of(globals->unused_values[0]) == lua_topointer(L, LUA_REGISTRYINDEX);
  if (!is_known) {
    pk_raise(L, "cannot walk the heap: this Lua is not built like Lua 5.4 or 5.5");
  }
  lua_pop(L, 3);
}

/* (package.loaded, own source, own modules, omits own): see pk_heap_roots. Gives the list of names
 * first. */
static int walk_heap(lua_State *L) {
  lua_settop(L, 4);
  pk_heap_roots roots = {.own_source = luaL_checkstring(L, 2), .omits_own = lua_toboolean(L, 4)};
  pk_layout_probe(&roots.layout, L);
  check_objects(L);
  pk_column *results = pk_new_results(L);
  heap_object *object = new_heap(L);
  pk_check_room(L, LUA_MINSTACK);
  lua_pushliteral(L, "__name");
  lua_pushliteral(L, "__mode");
  /* From here to the end of the walk nothing is allocated, so no finalizer changes anything. */
  roots.name_key = lua_topointer(L, -2);
  roots.mode_key = lua_topointer(L, -1);
  roots.modules = table_at(L, 1);
  roots.own_modules = table_at(L, 3);
  roots.registry = table_at(L, LUA_REGISTRYINDEX);
  lua_pushglobaltable(L);
  roots.globals = table_at(L, -1);
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  roots.main_thread = lua_topointer(L, -1);
  lua_pushvalue(L, -3);
  lua_pushnil(L);
  lua_pushboolean(L, true);
  lua_pushinteger(L, 0);
  lua_pushlightuserdata(L, NULL);
  lua_pushcfunction(L, walk_heap);
  for (int i = 0; i < 7; i++) { /* those six, and the thread */
    note_metatable(L, &roots);
  }
  pk_check_status(L, pk_walk_heap(&roots, &object->heap, &object->names));
  lua_createtable(L, (int)object->names.count, 0);
  for (pk_id id = 1; id <= object->names.count; id++) {
    pk_text name = pk_strings_get(&object->names, id);
    lua_pushlstring(L, name.bytes, name.size);
    lua_rawseti(L, -2, id);
  }
  return 1 + push_summary(L, &object->heap, results);
}

void pk_open_heap(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"summarize_heap", summarize_heap}, {"walk_heap", walk_heap}, {NULL, NULL}};
  pk_define_type(L, HEAP, (const luaL_Reg[]){{NULL, NULL}}, heap_release);
  luaL_setfuncs(L, functions, 0);
}
