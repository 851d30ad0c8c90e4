#include "record/threads.h"

#include <stdlib.h>

pk_status pk_threads_add(pk_threads *threads, lua_State *L) {
  if (pk_threads_find(threads, L) != NULL) {
    return PK_OK;
  }
  const lua_State *current = threads->current != NULL ? threads->current->L : NULL;
  PK_TRY(PK_RESERVE(threads->all, threads->capacity, threads->count + 1));
  threads->current = pk_threads_find(threads, current);
  PK_TRY(pk_addresses_add(&threads->indexes, (uintptr_t)L, (pk_id)threads->count + 1));
  threads->all[threads->count++] = (pk_thread){.L = L};
  return PK_OK;
}

void pk_threads_remove(pk_threads *threads, const lua_State *L) {
  pk_id index = pk_addresses_remove(&threads->indexes, (uintptr_t)L);
  if (index == 0) {
    return;
  }
  pk_thread *gone = &threads->all[index - 1], *last = &threads->all[--threads->count];
  free(gone->frames);
  if (threads->current == gone) {
    threads->current = NULL;
  } else if (threads->current == last) {
    threads->current = gone;
  }
  if (gone != last) {
    *gone = *last;
    pk_addresses_slot(&threads->indexes, (uintptr_t)gone->L)->id = index;
  }
}

void pk_threads_free(pk_threads *threads) {
  for (size_t i = 0; i < threads->count; i++) {
    free(threads->all[i].frames);
  }
  free(threads->all);
  pk_addresses_free(&threads->indexes);
  *threads = (pk_threads){0};
}
