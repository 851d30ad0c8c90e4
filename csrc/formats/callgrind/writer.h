/* Writes the body of a callgrind file: a block for each function, the costliest first. What the
 * format has no words for goes in comments, which docs/formats.md lists. */
#ifndef PK_EXPORT_CALLGRIND_H
#define PK_EXPORT_CALLGRIND_H

#include "core/rank.h"
#include "formats/callgrind/writer_graph.h"
#include "formats/output.h"

/* The numbers that stand for names after their first mention. */
typedef struct {
  pk_id *numbers; /* by string, or by function */
  pk_id count;
} pk_numbering;

/* What a reader takes the calls that follow to be. */
typedef struct {
  bool are_counted, are_estimated;
} pk_call_marks;

/* The words of comments, which lua/profkit/model/dialect.lua spells. */
typedef enum {
  PK_WORD_MARK,
  PK_WORD_DEFINED,
  PK_WORD_CALLS,
  PK_WORD_FIGURES,
  PK_WORD_UNCOUNTED,
  PK_WORD_COUNTED,
  PK_WORD_MEASURED,
  PK_WORD_ESTIMATED,
  PK_WORD_UNKNOWN,
  PK_COMMENT_WORDS
} pk_comment_word;

/* Starts zeroed, but for `words` and what `g` needs. */
typedef struct {
  pk_text words[PK_COMMENT_WORDS];
  pk_callgrind_graph g;
  pk_call_marks marks; /* at the start, what the header must say */
  int64_t *totals;     /* by event */

  pk_output out;
  const pk_rank *next, *end; /* the functions that are left */
  pk_id *samples;            /* sorted by function */
  pk_id *first_sample;       /* by function: where its samples start, if it has any */
  pk_numbering objects, files, functions;
  pk_id source;          /* the file of the rows that follow */
  int64_t *costs, *rest; /* by event: of the row at hand, and what is left of its arc */
} pk_callgrind_writer;

/* No cost may be negative. The writer must be freed whether or not this succeeds, and before the
 * pool is. */
pk_status pk_callgrind_writer_start(pk_callgrind_writer *writer, pk_pool *pool);

/* Adds a piece to `out`; nothing at the end. */
pk_status pk_callgrind_write(pk_callgrind_writer *writer);
void pk_callgrind_writer_free(pk_callgrind_writer *writer);

#endif
