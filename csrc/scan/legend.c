#include "scan/legend.h"

#include <stdlib.h>

void pk_legend_add_form(pk_legend *legend, pk_text start, char end, pk_register target,
                        size_t list) {
  char bytes[PK_MAX_FORM_START + 1] = {[PK_MAX_FORM_START] = end};
  memcpy(bytes, start.bytes, start.size);
  uint64_t key = pk_word_at(bytes);
  legend->forms[pk_form_slot(legend, key)] =
      (pk_form){key, (uint8_t)start.size, (uint8_t)target, (uint8_t)list};
  legend->form_count++;
}

pk_status pk_legend_define(pk_setting_list *list, uint64_t number, pk_setting setting) {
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
  list->items[number] = setting;
  list->items[number].is_defined = true;
  return PK_OK;
}

void pk_legend_free(pk_legend *legend) {
  pk_memo_clear(&legend->by_text);
  for (size_t i = 0; i < PK_MAX_FORMS; i++) {
    free(legend->lists[i].items);
  }
}
