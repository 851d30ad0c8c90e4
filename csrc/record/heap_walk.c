#include "record/heap_walk.h"

#include <stdlib.h>

/* A table with more string keys than this is a dictionary. */
enum { MOST_FIELDS = 64 };

/* The ranks of references, from the best to name an object by. */
enum { BY_FIELD, BY_RUNTIME, BY_STACK, BY_CODE };

/* Until the walk ends, a name from FIXED_END on is that plus the id of a string object. */
enum {
  ELEMENT = PK_FIRST_NAME,
  KEY,
  MODULES,
  GLOBALS,
  LOCALS,
  REGISTRY,
  STRING_TABLE,
  METATABLE,
  WEAK_ENTRY,
  UPVALUE,
  USER_VALUE,
  TEMPORARY,
  CODE,
  OWN,
  FIXED_END,
};

static const char *const FIXED_NAMES[] = {
    "[*]",          "[key]",          "package.loaded", "_G",           "(locals)",
    "(registry)",   "(string table)", "(metatable)",    "(weak entry)", "(upvalue)",
    "(user value)", "(temporary)",    "(code)",         "(profkit)",
};

/* What has been learnt of an object. */
enum { IS_NAME = 1, IS_KEY = 2, IS_COMMON_KEY = 4, IS_MODULE = 8, IS_OWN = 16 };

typedef struct {
  const pk_lua_string *key;
  const void *value;
  pk_id name;
} field;

/* After a failure nothing more is added, so only the end of the walk need look at `status`. */
typedef struct {
  const pk_heap_roots *roots;
  pk_heap *heap;
  pk_status status;
  pk_index index;
  const void **addresses; /* by id; NULL for what is no object of Lua's */
  uint8_t *marks;
  field *fields; /* of the table that is being read */
  size_t address_capacity, mark_capacity, field_capacity;
  const pk_lua_state *keeper;
} walk;

static bool succeeds(walk *w, pk_status status) {
  w->status = w->status == PK_OK ? status : w->status;
  return w->status == PK_OK;
}

static pk_id add_object(walk *w, const void *address, pk_object object) {
  size_t id = w->heap->object_count + 1;
  if (!succeeds(w, id <= PK_LAST_NAME - FIXED_END ? PK_OK : PK_TOO_LARGE) ||
      !succeeds(w, PK_RESERVE(w->addresses, w->address_capacity, id + 1)) ||
      !succeeds(w, PK_RESERVE(w->marks, w->mark_capacity, id + 1)) ||
      !succeeds(w, pk_heap_add_object(w->heap, object))) {
    return PK_ROOT;
  }
  w->addresses[id] = address;
  w->marks[id] = 0;
  return (pk_id)id;
}

/* Objects that were made together are walked together. Giving them neighbouring slots saves cache
 * misses, which makes the walk of ten million 1.25 times as fast. */
static uint32_t hash_of(const void *address) {
  uintptr_t block = (uintptr_t)address >> 10;
  return pk_hash(&block, sizeof block) + (uint32_t)((uintptr_t)address >> 4 & 63);
}

/* An object that is new is read later, when the loop over all ids comes to it. */
static pk_id id_of(walk *w, const void *address) {
  uint32_t hash = hash_of(address), probe = hash;
  pk_id id;
  while ((id = pk_index_next(&w->index, hash, &probe)) != 0) {
    if (w->addresses[id] == address) {
      return id;
    }
  }
  id = add_object(w, address, (pk_object){0});
  succeeds(w, pk_index_add(&w->index, hash, id));
  return id;
}

static void link_ids(walk *w, pk_id holder, pk_id target, pk_id name, unsigned rank) {
  pk_reference reference = {.target = target, .name = name, .rank = rank};
  succeeds(w, pk_heap_add_reference(w->heap, holder, reference));
}

static void refer(walk *w, pk_id holder, const void *target, pk_id name, unsigned rank) {
  if (target != NULL) {
    link_ids(w, holder, id_of(w, target), name, rank);
  }
}

static pk_id mark(walk *w, const void *object, uint8_t marks) {
  pk_id id = id_of(w, object);
  w->marks[id] |= marks;
  return id;
}

/* The name of a variable. Stripped code has none, and the compiler's own are in parentheses. */
static pk_id variable_name(walk *w, const pk_lua_string *name, pk_id otherwise) {
  return name != NULL && *pk_string_text(name) != '(' ? FIXED_END + mark(w, name, IS_NAME)
                                                      : otherwise;
}

static bool is_string(const void *object) {
  return object != NULL && (pk_type_of(object) & PK_BASIC_TYPE) == LUA_TSTRING;
}

static pk_text text_of(const pk_lua_string *string) {
  return (pk_text){pk_string_text(string), pk_string_length(string)};
}

static bool is_identifier(const pk_lua_string *string) {
  pk_text text = text_of(string);
  for (size_t i = 0; i < text.size; i++) {
    char c = text.bytes[i], lower = (char)(c | 32);
    if (!(c == '_' || (lower >= 'a' && lower <= 'z') || (i > 0 && c >= '0' && c <= '9'))) {
      return false;
    }
  }
  return text.size > 0;
}

static bool starts_with(const void *object, const char *start) {
  return is_string(object) && strncmp(pk_string_text(object), start, strlen(start)) == 0;
}

static bool is_own(const walk *w, const pk_lua_prototype *prototype) {
  return starts_with(prototype->source, w->roots->own_source);
}

static bool is_own_class(const walk *w, const pk_lua_table *table) {
  return table != NULL && starts_with(pk_table_field(table, w->roots->name_key), "profkit.");
}

/* Tables. */

typedef struct {
  pk_id id;
  bool has_weak_keys, has_weak_values;
  bool has_only_names; /* its keys are names whether or not any code has them */
  bool is_dictionary;
  size_t field_count;
} table_reading;

static const void *key_of(const pk_lua_node *node) {
  bool is_empty = (node->value_tag & PK_BASIC_TYPE) == LUA_TNIL; /* its key may have been freed */
  return is_empty ? NULL : pk_object_of((pk_lua_value){node->key, node->key_tag});
}

/* A weak table keeps its strings all the same. */
static const void *if_strong(const void *object, bool is_weak) {
  return !is_weak || is_string(object) ? object : NULL;
}

static int compare_fields(const void *a, const void *b) {
  return pk_text_compare(text_of(((const field *)a)->key), text_of(((const field *)b)->key));
}

/* A reference from every record to every one of its keys would be most of the graph. So a key that
 * several tables have is held by the root in their place. */
static void refer_to_key(walk *w, pk_id table, pk_id key) {
  if (!(w->marks[key] & IS_KEY)) {
    link_ids(w, table, key, 0, BY_CODE);
    w->marks[key] |= IS_KEY;
  } else if (!(w->marks[key] & IS_COMMON_KEY)) {
    link_ids(w, PK_ROOT, key, CODE, BY_CODE);
    w->marks[key] |= IS_COMMON_KEY;
  }
}

static void read_field(walk *w, table_reading *t, const pk_lua_string *key, const void *value) {
  bool is_export = (w->marks[t->id] & IS_MODULE) && value != NULL &&
                   (pk_type_of(value) & PK_BASIC_TYPE) == LUA_TFUNCTION;
  bool is_event = starts_with(key, "__");
  pk_id key_id = mark(w, key, t->has_only_names || is_export || is_event ? IS_NAME : 0);
  refer_to_key(w, t->id, key_id);
  if (value != NULL && succeeds(w, PK_RESERVE(w->fields, w->field_capacity, t->field_count + 1))) {
    w->fields[t->field_count++] = (field){key, value, FIXED_END + key_id};
  }
}

static void read_node(walk *w, table_reading *t, const pk_lua_node *node) {
  const void *key = key_of(node);
  const void *value =
      if_strong(pk_object_of((pk_lua_value){node->value, node->value_tag}), t->has_weak_values);
  if (!is_string(key)) {
    if (key != NULL && t->has_weak_keys) { /* the value lives for as long as the key does */
      refer(w, value != NULL ? id_of(w, key) : 0, value, WEAK_ENTRY, BY_FIELD);
    } else {
      refer(w, t->id, key, KEY, BY_FIELD);
      refer(w, t->id, value, ELEMENT, BY_FIELD);
    }
  } else if (t->has_only_names || (!t->is_dictionary && is_identifier(key))) {
    read_field(w, t, key, value);
  } else {
    refer(w, t->id, key, 0, BY_FIELD);
    refer(w, t->id, value, ELEMENT, BY_FIELD);
  }
}

static void read_table(walk *w, pk_id id, const pk_lua_table *table) {
  const pk_heap_roots *roots = w->roots;
  table_reading t = {id, .has_only_names = table == roots->modules || table == roots->registry};
  const void *mode = table->metatable ? pk_table_field(table->metatable, roots->mode_key) : NULL;
  if (is_string(mode)) {
    t.has_weak_keys = strchr(pk_string_text(mode), 'k') != NULL;
    t.has_weak_values = strchr(pk_string_text(mode), 'v') != NULL;
  }
  bool is_profkit =
      table == roots->own_modules || is_own_class(w, table) || is_own_class(w, table->metatable);
  w->marks[id] |= is_profkit ? IS_OWN : 0;
  size_t node_count = (size_t)1 << table->log_node_count, string_count = 0;
  for (size_t i = 0; node_count > MOST_FIELDS && i < node_count && !t.is_dictionary; i++) {
    string_count += is_string(key_of(&table->nodes[i]));
    t.is_dictionary = string_count > MOST_FIELDS && !(w->marks[id] & IS_MODULE);
  }
  for (size_t i = 0; i < node_count; i++) {
    read_node(w, &t, &table->nodes[i]);
  }
  /* The order of nodes differs from run to run, and must not decide between two equal paths. */
  if (t.field_count > 1) {
    qsort(w->fields, t.field_count, sizeof *w->fields, compare_fields);
  }
  for (size_t i = 0; i < t.field_count; i++) {
    refer(w, id, w->fields[i].value, w->fields[i].name, BY_FIELD);
  }
  for (size_t i = 0, count = pk_array_count(table); i < count; i++) {
    refer(w, id, if_strong(pk_object_of(pk_array_at(table, i)), t.has_weak_values), ELEMENT,
          BY_FIELD);
  }
  refer(w, id, table->metatable, METATABLE, BY_RUNTIME);
}

/* Functions and threads. */

static void read_closure(walk *w, pk_id id, const pk_lua_closure *closure) {
  w->marks[id] |= is_own(w, closure->prototype) ? IS_OWN : 0;
  for (int i = 0; i < closure->upvalue_count; i++) {
    /* A chunk that is still being loaded has its upvalues before their names. */
    bool is_named = i < closure->prototype->upvalue_count && !(w->marks[id] & IS_OWN);
    const pk_lua_string *name = is_named ? closure->prototype->upvalues[i].name : NULL;
    refer(w, id, closure->upvalues[i], variable_name(w, name, UPVALUE), BY_FIELD);
  }
  refer(w, id, closure->prototype, CODE, BY_CODE);
}

/* profkit loads its modules as it needs them, which must not rename the program's fields. */
static void refer_to_constant(walk *w, pk_id prototype, const void *string) {
  if (string != NULL) {
    uint8_t marks = w->marks[prototype] & IS_OWN ? 0 : IS_NAME;
    link_ids(w, prototype, mark(w, string, marks), 0, BY_FIELD);
  }
}

static void read_prototype(walk *w, pk_id id, const pk_lua_prototype *prototype) {
  w->marks[id] |= is_own(w, prototype) ? IS_OWN : 0;
  refer(w, id, prototype->source, 0, BY_FIELD);
  for (int i = 0; i < prototype->constant_count; i++) {
    refer_to_constant(w, id, pk_object_of(prototype->constants[i]));
  }
  for (int i = 0; i < prototype->upvalue_count; i++) {
    refer_to_constant(w, id, prototype->upvalues[i].name);
  }
  for (int i = 0; i < prototype->local_count; i++) {
    refer_to_constant(w, id, prototype->locals[i].name);
  }
  for (int i = 0; i < prototype->child_count; i++) {
    refer(w, id, prototype->children[i], 0, BY_FIELD);
  }
}

/* The prototype of the function in a slot, if it is written in Lua. */
static const pk_lua_prototype *prototype_in(const pk_lua_value *slot) {
  const pk_lua_closure *closure = pk_object_of(*slot);
  return closure != NULL && closure->type == LUA_TFUNCTION ? closure->prototype : NULL;
}

static bool is_active(pk_lua_local local, ptrdiff_t pc) {
  return local.first_pc <= pc && pc < local.end_pc;
}

/* The slots of one call: its function, the variables that are active at `pc`, and the rest. */
static void read_slots(walk *w, pk_id id, const pk_lua_value *slot, const pk_lua_value *end,
                       ptrdiff_t pc) {
  const pk_lua_prototype *prototype = prototype_in(slot);
  refer(w, id, pk_object_of(*slot++), CODE, BY_CODE);
  for (int i = 0; prototype != NULL && i < prototype->local_count && slot < end; i++) {
    if (is_active(prototype->locals[i], pc)) {
      pk_id name = variable_name(w, prototype->locals[i].name, TEMPORARY);
      refer(w, id, pk_object_of(*slot++), name, BY_STACK);
    }
  }
  for (; slot < end; slot++) {
    refer(w, id, pk_object_of(*slot), TEMPORARY, BY_STACK);
  }
}

/* pk_keep_locals leaves a chunk and its variables in a thread that runs nothing. They are those of
 * the chunk's last instruction, unless it returned early: then their names are not known. */
static ptrdiff_t pc_of_kept_chunk(const pk_lua_value *slot, const pk_lua_value *end) {
  const pk_lua_prototype *chunk = prototype_in(slot++);
  for (int i = 0; chunk != NULL && i < chunk->local_count; i++) {
    slot += slot <= end && is_active(chunk->locals[i], chunk->code_count - 1);
  }
  return chunk != NULL && slot == end ? chunk->code_count - 1 : -1;
}

static void read_thread(walk *w, pk_id id, const pk_lua_state *thread) {
  if (thread == w->keeper && thread->stack + 1 < thread->top) {
    read_slots(w, id, thread->stack + 1, thread->top,
               pc_of_kept_chunk(thread->stack + 1, thread->top));
    return;
  }
  bool is_own_call = false; /* a C function works for whoever called it */
  for (const pk_lua_call *call = &thread->base; call != thread->call->callee; call = call->callee) {
    const pk_lua_prototype *prototype = prototype_in(call->function);
    const pk_lua_value *end = call == thread->call ? thread->top : call->callee->function;
    is_own_call = prototype != NULL ? is_own(w, prototype) : is_own_call;
    if (is_own_call) {
      for (const pk_lua_value *slot = call->function; slot < end; slot++) {
        refer(w, id, pk_object_of(*slot), OWN, BY_CODE);
      }
    } else {
      ptrdiff_t pc = prototype != NULL ? call->next_instruction - prototype->code - 1 : -1;
      read_slots(w, id, call->function, end, pc);
    }
  }
}

static void read_object(walk *w, pk_id id, const void *object) {
  w->heap->objects[id].size = (int64_t)pk_object_size(object, w->roots->layout.thread_size);
  w->heap->objects[id].kind =
      pk_is_external_string(object) ? PK_EXTERNAL_STRING : pk_type_of(object) & PK_BASIC_TYPE;
  const pk_lua_c_closure *c_closure = object;
  const pk_lua_userdata *userdata = object;
  switch (pk_type_of(object)) {
  case LUA_TTABLE:
    read_table(w, id, object);
    break;
  case LUA_TFUNCTION:
    read_closure(w, id, object);
    break;
  case PK_C_CLOSURE:
    for (int i = 0; i < c_closure->upvalue_count; i++) {
      refer(w, id, pk_object_of(c_closure->upvalues[i]), UPVALUE, BY_FIELD);
    }
    break;
  case LUA_TUSERDATA:
    for (int i = 0; i < userdata->value_count; i++) {
      refer(w, id, pk_object_of(userdata->values[i].value), USER_VALUE, BY_FIELD);
    }
    w->marks[id] |= is_own_class(w, userdata->metatable) ? IS_OWN : 0;
    refer(w, id, userdata->metatable, METATABLE, BY_RUNTIME);
    break;
  case LUA_TTHREAD:
    read_thread(w, id, object);
    break;
  case PK_PROTOTYPE:
    read_prototype(w, id, object);
    break;
  case PK_UPVALUE:
    refer(w, id, pk_object_of(*((const pk_lua_upvalue *)object)->value), 0, BY_FIELD);
    break;
  default:
    break;
  }
}

/* The walk as a whole. */

static bool is_own_key(const void *key) {
  return starts_with(key, "profkit.") ||
         (is_string(key) && strcmp(pk_string_text(key), "profkit") == 0);
}

/* Marks the modules and the names of globals, and finds the thread that keeps a script's variables:
 * the registry has it under its own address. */
static void survey(walk *w) {
  const pk_heap_roots *roots = w->roots;
  mark(w, roots->globals, IS_MODULE);
  const pk_lua_table *const tables[] = {roots->modules, roots->globals, roots->registry};
  for (size_t t = 0; t < sizeof tables / sizeof(void *); t++) {
    for (size_t i = 0; tables[t] != NULL && i < (size_t)1 << tables[t]->log_node_count; i++) {
      const pk_lua_node *node = &tables[t]->nodes[i];
      const void *value = pk_object_of((pk_lua_value){node->value, node->value_tag});
      if (value != NULL && tables[t] != roots->globals && is_own_key(key_of(node))) {
        mark(w, value, IS_OWN);
      } else if (value != NULL && tables[t] == roots->modules) {
        mark(w, value, IS_MODULE);
      } else if (is_string(key_of(node)) && tables[t] == roots->globals) {
        mark(w, key_of(node), IS_NAME);
      } else if (value != NULL && node->key_tag == LUA_TLIGHTUSERDATA &&
                 node->key.pointer == value && pk_type_of(value) == LUA_TTHREAD) {
        w->keeper = value;
      }
    }
  }
}

static void read_roots(walk *w) {
  const pk_heap_roots *roots = w->roots;
  refer(w, PK_ROOT, roots->modules, MODULES, BY_FIELD);
  refer(w, PK_ROOT, roots->globals, GLOBALS, BY_FIELD);
  refer(w, PK_ROOT, w->keeper, LOCALS, BY_FIELD);
  refer(w, PK_ROOT, roots->main_thread, LOCALS, BY_FIELD);
  refer(w, PK_ROOT, roots->registry, REGISTRY, BY_RUNTIME);
  for (size_t type = 0; type < LUA_NUMTYPES; type++) {
    refer(w, PK_ROOT, roots->type_metatables[type], METATABLE, BY_RUNTIME);
  }
  const pk_lua_globals *globals = roots->main_thread->globals;
  pk_object buckets = {.size = globals->unused_strings.capacity * (int64_t)sizeof(void *),
                       .kind = LUA_TSTRING};
  link_ids(w, PK_ROOT, add_object(w, NULL, buckets), STRING_TABLE, BY_FIELD);
}

/* Only now is it known what is profkit's, and which keys the code spells out. The rest are data. */
static pk_status copy_names(walk *w, pk_strings *names) {
  pk_id id;
  for (size_t i = 0; i < FIXED_END - PK_FIRST_NAME; i++) {
    PK_TRY(pk_strings_intern(names, (pk_text){FIXED_NAMES[i], strlen(FIXED_NAMES[i])}, &id));
  }
  for (size_t i = 1; i <= w->heap->reference_count; i++) {
    pk_reference *reference = &w->heap->references[i];
    if (reference->name == OWN || (w->marks[reference->target] & IS_OWN)) {
      reference->target = w->roots->omits_own ? PK_ROOT : reference->target;
      reference->name = OWN;
      reference->rank = BY_CODE;
    } else if (reference->name >= FIXED_END) {
      pk_id string = reference->name - FIXED_END;
      id = 0;
      if (w->marks[string] & IS_NAME) {
        PK_TRY(pk_strings_intern(names, text_of(w->addresses[string]), &id));
      }
      reference->name = id != 0 ? id + PK_FIRST_NAME - 1 : ELEMENT;
    }
  }
  return PK_OK;
}

pk_status pk_walk_heap(const pk_heap_roots *roots, pk_heap *heap, pk_strings *names) {
  walk w = {.roots = roots, .heap = heap};
  add_object(&w, NULL, (pk_object){0});
  if (w.status == PK_OK) {
    survey(&w);
    read_roots(&w);
  }
  for (pk_id id = PK_ROOT; id <= heap->object_count && w.status == PK_OK; id++) {
    if (w.addresses[id] != NULL) {
      read_object(&w, id, w.addresses[id]);
    }
  }
  pk_status status = w.status == PK_OK ? copy_names(&w, names) : w.status;
  pk_index_free(&w.index);
  free((void *)w.addresses);
  free(w.marks);
  free(w.fields);
  return status;
}
