/* Which fields of a message to decode, and as what: "1i 2s 3t*" or "1i 2(1i 2s)". A field's number
 * is followed by i (integer), z (zigzag), f (float), s (string) or t (index in the string table).
 */
#ifndef PK_WIRE_FORMAT_H
#define PK_WIRE_FORMAT_H

#include "scan/wire.h"

enum { PK_MAX_WIRE_ITEMS = 16 };

typedef struct {
  uint32_t number;
  char kind;
} pk_wire_item;

typedef struct {
  pk_wire_item items[PK_MAX_WIRE_ITEMS];
  int count;
} pk_wire_items;

/* Single fields, then perhaps one that repeats: a scalar, or of kind '(' with `members`. */
typedef struct {
  pk_wire_items singles, members;
  pk_wire_item repeated;
} pk_wire_format;

/* False if the text is no format. */
bool pk_wire_format_parse(pk_wire_format *format, const char *text);

#endif
