/* What the files that bind pprof's scanner share: decoding the messages that it kept. */
#ifndef PK_BIND_PPROF_H
#define PK_BIND_PPROF_H

#include "bind/bind.h"
#include "formats/pprof/reader.h"

/* Fields 100 and 101 are profkit's own. They are held right after the format's. */
enum { PK_FIELD_100 = 15, PK_FIELD_101, PK_FIELD_SLOTS };

/* A message of profile.proto. Nearly every field is an integer, which is 0 if it is absent. */
typedef struct {
  lua_State *L;
  pk_pprof *scanner;
  pk_excerpt *record; /* NULL unless it is a mapping, a location or a function */
  pk_text bytes;
  uint32_t present, sized;         /* a bit for each field */
  uint64_t values[PK_FIELD_SLOTS]; /* of those that are present */
} pk_message;

/* The scanner at index 1 as an empty message, from which others can be decoded. Raises unless it
 * has read all of its input, and is still open. */
pk_message pk_check_pprof(lua_State *L);

/* These raise if the file is at fault. A mapping that is not there is an empty message. */
void pk_decode_record(const pk_message *from, pk_pprof_table table, uint64_t id,
                      pk_message *record);
uint64_t pk_message_integer(const pk_message *message, uint32_t field);

/* The entry of the string table that a field refers to; NULL if the field is absent. */
pk_excerpt *pk_message_string(const pk_message *message, uint32_t field);
void pk_push_message_string(const pk_message *message, uint32_t field);

/* Takes the next message in a repeated field off `left`; false if there are no more. */
bool pk_message_next(const pk_message *outer, pk_text *left, uint32_t field, pk_message *message);

static inline pk_text pk_excerpt_text(const pk_pprof *scanner, const pk_excerpt *excerpt) {
  return pk_buffer_text(&scanner->kept, excerpt->start, excerpt->size);
}

/* The scanner's method `resolve`. */
int pk_pprof_resolve(lua_State *L);

#endif
