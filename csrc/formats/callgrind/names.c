#include "formats/callgrind/names.h"

#include <stdlib.h>

void pk_name_table_add_form(pk_name_table *names, pk_text start, char end, pk_register target,
                            size_t list) {
  char bytes[PK_MAX_FORM_START + 1] = {[PK_MAX_FORM_START] = end};
  memcpy(bytes, start.bytes, start.size);
  uint64_t key = pk_word_at(bytes);
  names->forms[pk_form_slot(names, key)] =
      (pk_form){key, (uint8_t)start.size, (uint8_t)target, (uint8_t)list};
  names->form_count++;
}

pk_status pk_name_table_define(pk_name_list *list, uint64_t number, pk_name name) {
  enum { SPARSEST = 4, HEAD_START = 1 << 17 };
  if (number >= list->count) {
    if (number > SPARSEST * list->defined + HEAD_START) {
      return PK_OK;
    }
    size_t count = (size_t)number + 1;
    PK_TRY(PK_RESERVE(list->items, list->capacity, count));
    memset(list->items + list->count, 0, (count - list->count) * sizeof *list->items);
    list->count = count;
  }
  list->defined += !list->items[number].is_defined;
  list->items[number] = name;
  list->items[number].is_defined = true;
  return PK_OK;
}

void pk_name_table_free(pk_name_table *names) {
  pk_memo_clear(&names->by_text);
  for (size_t i = 0; i < PK_MAX_FORMS; i++) {
    free(names->lists[i].items);
  }
}
