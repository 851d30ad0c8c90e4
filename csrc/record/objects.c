#include "record/objects.h"

#if LUA_VERSION_NUM >= 505

size_t pk_array_count(const pk_lua_table *table) {
  return table->array_limit;
}

/* The words lie backwards before `array`. After it come a count, and then the tags. */
pk_lua_value pk_array_at(const pk_lua_table *table, size_t index) {
  const char *tags = (const char *)table->array + sizeof(unsigned);
  return (pk_lua_value){*((const pk_lua_word *)table->array - 1 - index), tags[index]};
}

static size_t parts_size(const pk_lua_table *table) {
  enum { HAS_NO_NODES = 1 << 6, LEAST_LOG_WITH_LAST_FREE = 3 };
  size_t count = table->array_limit;
  size_t array = count > 0 ? count * (sizeof(pk_lua_word) + 1) + sizeof(unsigned) : 0;
  size_t nodes = table->flags & HAS_NO_NODES ? 0 : sizeof(pk_lua_node) << table->log_node_count;
  return array + nodes + (table->log_node_count >= LEAST_LOG_WITH_LAST_FREE ? sizeof(void *) : 0);
}

static size_t long_string_size(const pk_lua_string *string) {
  enum { FIXED = -2 }; /* its text is the host's for ever */
  size_t words = pk_is_external_string(string) ? 3 : 1;
  size_t text = string->short_length == FIXED ? 0 : string->long_length + 1;
  return sizeof *string + words * sizeof(void *) + text;
}

#else

/* The length operator may lower the limit, and the array then ends at the next power of two. */
size_t pk_array_count(const pk_lua_table *table) {
  enum { IS_LOWERED = 1 << 7 };
  size_t count = table->array_limit;
  while ((table->flags & IS_LOWERED) && (count & (count - 1)) != 0) {
    count += count & -count;
  }
  return count;
}

pk_lua_value pk_array_at(const pk_lua_table *table, size_t index) {
  return ((const pk_lua_value *)table->array)[index];
}

static size_t parts_size(const pk_lua_table *table) {
  size_t nodes = table->last_free != NULL ? sizeof(pk_lua_node) << table->log_node_count : 0;
  return pk_array_count(table) * sizeof(pk_lua_value) + nodes;
}

static size_t long_string_size(const pk_lua_string *string) {
  return sizeof *string + string->long_length + 1;
}

#endif

const void *pk_table_field(const pk_lua_table *table, const pk_lua_string *key) {
  const pk_lua_node *node = &table->nodes[key->hash & ((1U << table->log_node_count) - 1)];
  while (node->key_tag != (LUA_TSTRING | PK_COLLECTABLE) || node->key.pointer != key) {
    if (node->next == 0) {
      return NULL;
    }
    node += node->next;
  }
  return pk_object_of((pk_lua_value){node->value, node->value_tag});
}

static size_t prototype_size(const pk_lua_prototype *p) {
  enum { HAS_FIXED_CODE = LUA_VERSION_NUM >= 505 ? 4 : 0 };
  size_t code = (size_t)p->code_count * sizeof *p->code + (size_t)p->line_count +
                (size_t)p->absolute_line_count * 2 * sizeof(int);
  return sizeof *p + (p->flags & HAS_FIXED_CODE ? 0 : code) +
         (size_t)p->constant_count * sizeof *p->constants +
         (size_t)p->child_count * sizeof(void *) + (size_t)p->local_count * sizeof *p->locals +
         (size_t)p->upvalue_count * sizeof *p->upvalues;
}

static size_t userdata_size(const pk_lua_userdata *userdata) {
  typedef struct {
    char header[offsetof(pk_lua_userdata, unused_gray)];
    union {
      LUAI_MAXALIGN;
    } block;
  } plain;
  size_t count = userdata->value_count;
  return userdata->length +
         (count > 0 ? sizeof *userdata + count * sizeof *userdata->values : offsetof(plain, block));
}

static size_t stack_size(const pk_lua_state *thread) {
  enum { SPARE_SLOTS = 5 };
  size_t size = (size_t)(thread->stack_end - thread->stack + SPARE_SLOTS) * sizeof(pk_lua_value);
  for (const pk_lua_call *call = thread->base.callee; call != NULL; call = call->callee) {
    size += sizeof *call;
  }
  return size;
}

size_t pk_object_size(const void *object, size_t thread_size) {
  const pk_lua_closure *closure = object;
  switch (pk_type_of(object)) {
  case LUA_TSTRING:
    return sizeof(pk_lua_string) + pk_string_length(object) + 1;
  case PK_LONG_STRING:
    return long_string_size(object);
  case LUA_TTABLE:
    return sizeof(pk_lua_table) + parts_size(object);
  case LUA_TFUNCTION:
    return sizeof *closure + closure->upvalue_count * sizeof(void *);
  case PK_C_CLOSURE:
    return sizeof(pk_lua_c_closure) + closure->upvalue_count * sizeof(pk_lua_value);
  case LUA_TUSERDATA:
    return userdata_size(object);
  case LUA_TTHREAD:
    return thread_size + stack_size(object);
  case PK_PROTOTYPE:
    return prototype_size(object);
  default:
    return sizeof(pk_lua_upvalue);
  }
}
