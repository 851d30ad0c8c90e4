/* The scanner of callgrind files. Lua reads the header, and each distinct name once.
 *
 * A row is some positions, each absolute, relative (+n, -n) or unchanged (*), then costs. It is
 * self cost of the current function; after a `calls=` line, it is the total of those calls to the
 * current callee. Every other line, such as `fn=` or `cfl=`, names a function, a file or an
 * object. One such as `fl=main.c` is remembered by its text. One that uses name compression, such
 * as `fn=(12)`, is an index in a list, and needs no hashing. */
#ifndef PK_CALLGRIND_H
#define PK_CALLGRIND_H

#include "scan/memo.h"
#include "scan/scan.h"

enum { PK_MAX_POSITIONS = 8 };

typedef struct {
  pk_function value; /* the text is its name; the rest is the function that it last stood for */
  pk_id function, node;
  bool is_defined;
} pk_name;

typedef struct {
  pk_name *items; /* by id */
  size_t count, capacity, defined;
} pk_name_list;

enum { PK_OBJECT_NAMES, PK_FILE_NAMES, PK_FUNCTION_NAMES, PK_NAME_LISTS };

/* May be changed between runs. */
typedef struct {
  size_t position_count, cost_count;
  size_t line_position;    /* which position is the source line, from 1; 0 if none is */
  size_t address_position; /* likewise; 0 too if instructions are not kept */
  struct {
    size_t metric;
    pk_number factor;
    size_t original; /* for a copy: which of the row's own costs it repeats */
  } costs[PK_MAX_METRICS];
  size_t copy_count;   /* these follow the row's own costs, and are the terms of derived metrics */
  bool is_scaled;      /* there are copies, or some factor is not 1 */
  int64_t least_count; /* a smaller count of calls stands for "unknown" */
  bool estimated;      /* the totals of calls are estimates */
  pk_id labels;
} pk_row_layout;

/* Starts zeroed. */
typedef struct {
  pk_row_layout layout;
  pk_memo names_by_text;
  pk_name_list lists[PK_NAME_LISTS];
  pk_function_writer writer;
  pk_id module, file, source, function, function_file;
  pk_id callee_module, callee_file, callee;
  bool has_callee_module, has_callee_file;
  pk_function callee_key;
  bool in_call;    /* a count has been read, and its row has not */
  bool awaits_row; /* a function, a callee or its place has been named, and no row has followed */
  int64_t calls;
  uint64_t line, address;
  pk_id_map prefixes; /* of instructions, by 1 + the string of their object */
} pk_callgrind;

/* Stops with PK_UNKNOWN for a line that is no row, which it puts back, and PK_MALFORMED for a row
 * or count that is damaged or out of place. */
pk_status pk_callgrind_run(pk_callgrind *scanner, pk_input *input, pk_profile *profile,
                           pk_stop *stop);

/* Says what a line such as `fn=(12) main` names, and so what its id stands for, if that is 0 or
 * more. An id that would leave its list mostly empty is not listed: its lines are asked about. */
pk_status pk_callgrind_answer(pk_callgrind *scanner, pk_text line, int64_t id, pk_name name);
void pk_callgrind_free(pk_callgrind *scanner);

#endif
