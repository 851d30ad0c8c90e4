#include "scan/wire_format.h"

#include <stdlib.h>

#include "scan/scan.h"

/* Reads items up to the one that repeats, or anything else. */
static const char *parse_items(const char *at, pk_wire_items *list, pk_wire_item *repeated) {
  for (at += strspn(at, " "); pk_is_digit(*at); at += strspn(at, " ")) {
    char *kind;
    unsigned long number = strtoul(at, &kind, 10);
    bool is_scalar = *kind != '\0' && strchr("izfst", *kind) != NULL;
    if (number == 0 || number > PK_MAX_FIELD_NUMBER || !(is_scalar || *kind == '(')) {
      break;
    }
    pk_wire_item next = {(uint32_t)number, *kind};
    if (repeated != NULL && (!is_scalar || kind[1] == '*')) {
      *repeated = next;
      return kind + 1 + is_scalar;
    }
    if (!is_scalar || list->count == PK_MAX_WIRE_ITEMS) {
      break;
    }
    list->items[list->count++] = next;
    at = kind + 1;
  }
  return at;
}

bool pk_wire_format_parse(pk_wire_format *format, const char *text) {
  *format = (pk_wire_format){0};
  const char *rest = parse_items(text, &format->singles, &format->repeated);
  bool is_group = format->repeated.kind == '(';
  rest = is_group ? parse_items(rest, &format->members, NULL) : rest;
  return strcmp(rest, is_group ? ")" : "") == 0;
}
