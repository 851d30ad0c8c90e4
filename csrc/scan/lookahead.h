/* Reads lines a batch ahead, and has the processor fetch their answers from a memo meanwhile.
 * Short lines are looked up faster than memory answers, and this overlaps the waits. */
#ifndef PK_LOOKAHEAD_H
#define PK_LOOKAHEAD_H

#include "scan/memo.h"
#include "scan/scan.h"

enum { PK_LINES_AHEAD = 128 };

/* Starts zeroed. It notices if anyone else has read from the input. */
typedef struct {
  uint64_t offset; /* of the next line, in the input */
  size_t next, count;
  uint32_t sizes[PK_LINES_AHEAD], hashes[PK_LINES_AHEAD];
} pk_lookahead;

/* Only lines that start with a letter are expected in the memo, and have their hash worked out. */
static inline bool pk_is_hashed_ahead(char first) {
  return first >= 'A';
}

void pk_lookahead_fill(pk_lookahead *ahead, const pk_input *input, const pk_memo *memo);

/* As pk_scan_line, and gives the hash of a line for which pk_is_hashed_ahead holds. */
static inline pk_status pk_lookahead_line(pk_lookahead *ahead, pk_input *input, const pk_memo *memo,
                                          uint64_t pause, pk_text *line, uint32_t *hash,
                                          pk_stop *stop) {
  if (ahead->next == ahead->count || ahead->offset != pk_input_offset(input)) {
    pk_lookahead_fill(ahead, input, memo);
    if (ahead->count == 0 || ahead->offset >= pause) {
      ahead->count = 0;
      PK_TRY(pk_scan_line(input, pause, line, stop));
      *hash = line->size > 0 ? pk_hash(line->bytes, line->size) : 0;
      return PK_OK;
    }
  }
  size_t size = ahead->sizes[ahead->next];
  *hash = ahead->hashes[ahead->next++];
  *line = pk_input_take_line(input, size, true);
  ahead->offset += size + 1;
  return PK_OK;
}

/* Puts back the line that was just read. */
static inline void pk_lookahead_put_back(pk_lookahead *ahead, pk_input *input) {
  pk_input_put_back(input);
  if (ahead->count > 0) {
    ahead->next--;
    ahead->offset = pk_input_offset(input);
  }
}

#endif
