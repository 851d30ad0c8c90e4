/* Interned byte strings. Id 0 is the empty string, which stands for "unknown". */
#ifndef PK_STRINGS_H
#define PK_STRINGS_H

#include "core/index.h"

/* Borrowed bytes, with no terminator. */
typedef struct {
  const char *bytes;
  size_t size;
} pk_text;

/* Starts zeroed. Ids run from 1 to count. */
typedef struct {
  char *bytes;
  size_t *ends; /* string i is bytes[ends[i - 1]] up to bytes[ends[i]] */
  size_t count, byte_capacity, end_capacity;
  pk_index index;
} pk_strings;

/* Valid until the next string is interned. */
static inline pk_text pk_strings_get(const pk_strings *strings, pk_id id) {
  if (id == 0) {
    return (pk_text){"", 0};
  }
  size_t start = strings->ends[id - 1];
  return (pk_text){strings->bytes + start, strings->ends[id] - start};
}

/* The id of `text`, or 0 if it has none. */
pk_id pk_strings_find(const pk_strings *strings, pk_text text);
pk_status pk_strings_intern(pk_strings *strings, pk_text text, pk_id *id);
/* Adds a text that is not empty, and that no lookup will find. */
pk_status pk_strings_push(pk_strings *strings, pk_text text, pk_id *id);
/* Lets lookups find the texts, which were all pushed. */
pk_status pk_strings_index(pk_strings *strings);
size_t pk_strings_bytes(const pk_strings *strings);
void pk_strings_free(pk_strings *strings);

int pk_text_compare(pk_text a, pk_text b);

#endif
