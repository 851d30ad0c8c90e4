/* How Lua 5.4 and 5.5 lay out their objects. The interface hides prototypes and the capacity of
 * tables and stacks, which can be most of a heap, and is too slow to ask about each traced call.
 * layout.h checks what the recorder reads of these, and bind/heap.c the rest. */
#ifndef PK_OBJECTS_H
#define PK_OBJECTS_H

#include <lua.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The objects without a finalizer are in one list, newest first. */
#define PK_OBJECT_HEADER \
  void *older; \
  unsigned char type, unused_marks

/* An object's `type` has its basic type in the low four bits, and its variant above them. */
enum {
  PK_UPVALUE = LUA_NUMTYPES,
  PK_PROTOTYPE,
  PK_LONG_STRING = LUA_TSTRING | 1 << 4,
  PK_C_CLOSURE = LUA_TFUNCTION | 2 << 4,
  PK_BASIC_TYPE = 15,
  PK_COLLECTABLE = 1 << 6, /* in the tag of a value */
};

typedef union {
  void *pointer;
  lua_Integer integer;
  lua_Number number;
} pk_lua_word;

typedef struct {
  pk_lua_word word;
  char tag;
} pk_lua_value;

typedef struct {
  PK_OBJECT_HEADER;
} pk_lua_object;

typedef struct {
  PK_OBJECT_HEADER;
  unsigned char unused_extra;
  signed char short_length; /* in 5.5, -1 for a long string and less for an external one */
  unsigned hash;
  size_t long_length;
  char text[]; /* in 5.5, a long string has a pointer here */
} pk_lua_string;

typedef struct {
  pk_lua_word value;
  char value_tag, key_tag;
  int next;
  pk_lua_word key;
} pk_lua_node;

typedef struct pk_lua_table {
  PK_OBJECT_HEADER;
  unsigned char flags, log_node_count;
  unsigned array_limit;
  const void *array;
  const pk_lua_node *nodes;
#if LUA_VERSION_NUM < 505
  const void *last_free;
#endif
  const struct pk_lua_table *metatable;
  void *unused_gray;
} pk_lua_table;

typedef struct {
  PK_OBJECT_HEADER;
  unsigned short value_count;
  size_t length;
  const pk_lua_table *metatable;
  void *unused_gray; /* absent if there are no values */
  union {
    pk_lua_value value;
    LUAI_MAXALIGN;
  } values[];
} pk_lua_userdata;

typedef struct {
  const pk_lua_string *name;
  unsigned char unused[3];
} pk_lua_upvalue_name;

typedef struct {
  const pk_lua_string *name;
  int first_pc, end_pc;
} pk_lua_local;

typedef struct pk_lua_prototype {
  PK_OBJECT_HEADER;
  unsigned char unused_parameters, flags, unused_stack_size;
  int upvalue_count, constant_count, code_count, line_count, child_count, local_count;
  int absolute_line_count, first_line, last_line;
  const pk_lua_value *constants;
  const uint32_t *code;
  const struct pk_lua_prototype *const *children;
  const pk_lua_upvalue_name *upvalues;
  const void *unused_lines[2];
  const pk_lua_local *locals;
  const pk_lua_string *source;
  void *unused_gray;
} pk_lua_prototype;

typedef struct {
  PK_OBJECT_HEADER;
  const pk_lua_value *value;
  pk_lua_value unused_closed;
} pk_lua_upvalue;

typedef struct {
  PK_OBJECT_HEADER;
  unsigned char upvalue_count;
  void *unused_gray;
  const pk_lua_prototype *prototype; /* a C closure has its function in the same place */
  const pk_lua_upvalue *upvalues[];
} pk_lua_closure;

typedef struct {
  PK_OBJECT_HEADER;
  unsigned char upvalue_count;
  void *unused_gray;
  lua_CFunction unused_function;
  pk_lua_value upvalues[];
} pk_lua_c_closure;

typedef struct pk_lua_call {
  const pk_lua_value *function, *unused_top;
  const struct pk_lua_call *caller, *callee; /* records that are not in use follow those that are */
  const uint32_t *next_instruction;
  void *unused_words[2];
  int unused_counts[2];
} pk_lua_call;

typedef struct {
  PK_OBJECT_HEADER;
  unsigned char unused_bytes[LUA_VERSION_NUM >= 505 ? 2 : 4];
  const pk_lua_value *top;
  const void *globals;
  const pk_lua_call *call;
  const pk_lua_value *stack_end, *stack;
  void *unused_links[5];
  pk_lua_call base; /* stands for no call */
} pk_lua_state;

/* The object that a value is, or NULL. */
static inline const void *pk_object_of(pk_lua_value value) {
  return value.tag & PK_COLLECTABLE ? value.word.pointer : NULL;
}

static inline int pk_type_of(const void *object) {
  return ((const pk_lua_object *)object)->type;
}

static inline size_t pk_string_length(const pk_lua_string *string) {
  return string->type == PK_LONG_STRING ? string->long_length : (size_t)string->short_length;
}

static inline const char *pk_string_text(const pk_lua_string *string) {
  const char *text = string->text;
  if (LUA_VERSION_NUM >= 505 && string->type == PK_LONG_STRING) {
    memcpy((void *)&text, string->text, sizeof text);
  }
  return text;
}

/* In 5.5, a string that was built in a large buffer keeps that, and Lua's own count omits it. */
static inline bool pk_is_external_string(const void *object) {
  enum { EXTERNAL = -3 };
  return LUA_VERSION_NUM >= 505 && pk_type_of(object) == PK_LONG_STRING &&
         ((const pk_lua_string *)object)->short_length == EXTERNAL;
}

size_t pk_array_count(const pk_lua_table *table);
pk_lua_value pk_array_at(const pk_lua_table *table, size_t index);

/* The object under a key that is a short string, or NULL. */
const void *pk_table_field(const pk_lua_table *table, const pk_lua_string *key);

/* The bytes of an object, with the arrays or the text that it owns. */
size_t pk_object_size(const void *object, size_t thread_size);

#endif
