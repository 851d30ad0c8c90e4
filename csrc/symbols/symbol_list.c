#include "symbols/symbol_list.h"

#include <stdlib.h>

#include "scan/numeral.h"

enum { PAGE = 4096, MAX_NAME_BYTES = 1 << 30 };

/* Takes a number and the space after it. Java writes "0x". */
static bool take_hex(pk_text *line, uint64_t *value) {
  size_t first = line->size > 2 && memcmp(line->bytes, "0x", 2) == 0 ? 2 : 0, at = first;
  for (*value = 0; at < line->size && pk_hex_digit(line->bytes[at]) >= 0; at++) {
    *value = *value << 4 | (uint64_t)pk_hex_digit(line->bytes[at]);
  }
  if (at == first || at == line->size || line->bytes[at] != ' ') {
    return false;
  }
  *line = (pk_text){line->bytes + at + 1, line->size - at - 1};
  return true;
}

static pk_status add_symbol(pk_symbol_list *list, uint64_t start, uint64_t size, pk_text name) {
  if (list->names.size + name.size > MAX_NAME_BYTES) {
    return PK_TOO_LARGE;
  }
  pk_id item = (pk_id)list->names.size + 1;
  PK_TRY(pk_buffer_add(&list->names, name));
  PK_TRY(pk_buffer_add(&list->names, (pk_text){"", 1}));
  return pk_ranges_add(&list->ranges, start, start + size, item);
}

static pk_status add_line(pk_symbol_list *list, pk_text line, pk_list_format format) {
  uint64_t start, size;
  if (!take_hex(&line, &start) || start == 0) { /* the kernel hides addresses as 0 */
    return PK_OK;
  }
  if (format == PK_JIT_MAP) {
    return take_hex(&line, &size) && line.size > 0 ? add_symbol(list, start, size, line) : PK_OK;
  }
  if (line.size < 3) {
    return PK_OK;
  }
  /* Data only marks where the code before it ends. */
  bool is_code = (line.bytes[0] | 0x20) == 't' || (line.bytes[0] | 0x20) == 'w';
  pk_text name = {line.bytes + 2, line.size - 2};
  return add_symbol(list, start, PAGE - start % PAGE, is_code ? name : (pk_text){"", 0});
}

static void extend_to_next(pk_ranges *ranges) {
  for (size_t i = ranges->count; i > 1; i--) {
    pk_address_range *range = &ranges->items[i - 2];
    const pk_address_range *next = range + 1;
    range->end = next->start > range->start ? next->start : next->end;
  }
  pk_ranges_sort(ranges);
}

pk_status pk_symbol_list_read(pk_symbol_list *list, pk_input *input, pk_list_format format) {
  for (;;) {
    pk_text line;
    PK_TRY(pk_input_line(input, &line));
    if (line.bytes == NULL) {
      break;
    }
    PK_TRY(add_line(list, line, format));
  }
  pk_ranges_sort(&list->ranges);
  if (format == PK_KALLSYMS) {
    extend_to_next(&list->ranges);
  }
  return PK_OK;
}

const char *pk_symbol_list_name(const pk_symbol_list *list, uint64_t address) {
  pk_id item = pk_ranges_find(&list->ranges, address);
  return item != 0 && list->names.bytes[item - 1] != '\0' ? &list->names.bytes[item - 1] : NULL;
}

uint64_t pk_symbol_list_address(const pk_symbol_list *list, const char *name) {
  for (size_t i = 0; i < list->ranges.count; i++) {
    if (strcmp(&list->names.bytes[list->ranges.items[i].item - 1], name) == 0) {
      return list->ranges.items[i].start;
    }
  }
  return 0;
}

void pk_symbol_list_free(pk_symbol_list *list) {
  free(list->ranges.items);
  free(list->names.bytes);
  *list = (pk_symbol_list){0};
}
