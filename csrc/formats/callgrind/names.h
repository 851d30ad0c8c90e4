/* The names in a callgrind file. A line such as `fl=main.c` is remembered by its text. One that
 * uses name compression, such as `fn=(12)`, is an index in a list, and needs no hashing. */
#ifndef PK_CALLGRIND_NAMES_H
#define PK_CALLGRIND_NAMES_H

#include "core/profile.h"
#include "scan/memo.h"
#include "scan/simd.h"

/* The callee's file and module last for one call, and default to the source and the module. */
typedef enum {
  PK_SET_FUNCTION,
  PK_SET_CALLEE,
  PK_SET_FILE,
  PK_SET_CALLEE_FILE,
  PK_SET_SOURCE, /* the file of the rows, until the next function */
  PK_SET_MODULE,
  PK_SET_CALLEE_MODULE,
  PK_SET_NOTHING,
} pk_register;

typedef struct {
  pk_function value; /* the text is its name; the rest is the function that it last stood for */
  pk_id function, node;
  uint8_t target; /* a pk_register; in a list, the form says which instead */
  bool is_defined;
} pk_name;

/* A form of compressed line: `start`, an id, and one byte more, as in `cfn=(` 12 `)`. */
typedef struct {
  uint64_t key; /* `start`, with that byte as its eighth; 0 in a free slot */
  uint8_t start_size, target, list;
} pk_form;

typedef struct {
  pk_name *items; /* by number */
  size_t count, capacity, defined;
} pk_name_list;

enum { PK_MAX_FORMS = 16, PK_FORM_BITS = 7, PK_MAX_FORM_START = 7 };

/* Starts zeroed. */
typedef struct {
  pk_memo by_text;
  pk_name_list lists[PK_MAX_FORMS];
  pk_form forms[(1 << PK_FORM_BITS) + PK_MAX_FORMS];
  size_t form_count;
} pk_name_table;

/* `start` has from 1 to PK_MAX_FORM_START bytes and no digit, and there is room for a form. */
void pk_name_table_add_form(pk_name_table *names, pk_text start, char end, pk_register target,
                            size_t list);

/* Passes over a number that would leave the list mostly empty: its lines are then asked about. */
pk_status pk_name_table_define(pk_name_list *list, uint64_t number, pk_name name);
void pk_name_table_free(pk_name_table *names);

static inline size_t pk_form_slot(const pk_name_table *names, uint64_t key) {
  size_t slot = (size_t)(key * 0x9e3779b97f4a7c15U >> (64 - PK_FORM_BITS));
  while (names->forms[slot].key != key && names->forms[slot].key != 0) {
    slot++;
  }
  return slot;
}

/* The form of a line of the input, if it has one, and its number. */
static inline const pk_form *pk_name_table_form(const pk_name_table *names, pk_text line,
                                                uint32_t *number) {
  enum { LONGEST = 16, MOST_DIGITS = 8 };
  if (line.size > LONGEST) {
    return NULL;
  }
  uint64_t last = UINT64_C(1) << (line.size - 1), digits = pk_byte_mask_16(line.bytes, '0', '9');
  digits &= last - 1;
  size_t start = (size_t)__builtin_ctzll(digits | last), count = line.size - 1 - start;
  if (digits != last - (UINT64_C(1) << start) || start > PK_MAX_FORM_START ||
      count - 1 >= MOST_DIGITS) {
    return NULL;
  }
  uint64_t key = (pk_word_at(line.bytes) & ((UINT64_C(1) << 8 * start) - 1)) |
                 (uint64_t)(unsigned char)line.bytes[line.size - 1] << 56;
  const pk_form *form = &names->forms[pk_form_slot(names, key)];
  *number = (uint32_t)pk_digits_at(line.bytes + start, count);
  return form->key != 0 && form->start_size == start ? form : NULL;
}

#endif
