/* Scans lines that each hold a stack, joined by a separator with the root first, then its cost. */
#ifndef PK_JOINED_H
#define PK_JOINED_H

#include "scan/memo.h"
#include "scan/scan.h"

typedef struct {
  size_t end; /* in the stack's text */
  pk_id node;
} pk_joined_frame;

/* Starts zeroed, but for the first four fields. */
typedef struct {
  char separator;
  char comment;      /* lines that start with it are handed back as malformed; 0 for none */
  bool verbatim;     /* a frame's text is its name, so there is nothing to ask */
  pk_id no_stack;    /* the function that takes the cost of an empty stack */
  pk_memo functions; /* by a frame's text; 0 leaves the frame out */

  /* The last stack. Neighbouring lines tend to share a long prefix, which need not be looked up. */
  char *text;
  size_t size, text_capacity;
  pk_joined_frame *frames;
  size_t depth, frame_capacity;
  pk_number cost;
  bool unfinished; /* it stopped at an unknown frame */
} pk_joined;

/* Stops with PK_UNKNOWN for a frame, and PK_MALFORMED for a line with no cost. */
pk_status pk_joined_run(pk_joined *scanner, pk_input *input, pk_profile *profile, pk_stop *stop);
pk_status pk_joined_answer(pk_joined *scanner, pk_text frame, pk_id function);
void pk_joined_free(pk_joined *scanner);

#endif
