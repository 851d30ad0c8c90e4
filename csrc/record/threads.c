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

static bool is_resuming(lua_State *thread, const lua_State *L) {
  return lua_tothread(thread, 1) == L || lua_tothread(thread, lua_upvalueindex(1)) == L;
}

size_t pk_threads_resumers(const pk_threads *threads, const lua_State *L,
                           pk_thread *resumers[PK_MAX_RESUMERS]) {
  size_t candidates = 0, found = 0;
  for (size_t i = 0; i < threads->count && candidates < PK_MAX_RESUMERS; i++) {
    lua_State *thread = threads->all[i].L;
    lua_Debug top;
    if (thread != L && pk_thread_is_active(thread, &top) && lua_getinfo(thread, "S", &top) &&
        top.what[0] == 'C') {
      resumers[candidates++] = &threads->all[i];
    }
  }
  for (size_t i = 0; i < candidates; i++) {
    pk_thread *candidate = resumers[i];
    if (is_resuming(candidate->L, L)) {
      resumers[i] = resumers[found];
      resumers[found] = candidate;
      L = candidate->L;
      i = found++; /* starts again among the rest */
    }
  }
  return found;
}

void pk_threads_free(pk_threads *threads) {
  for (size_t i = 0; i < threads->count; i++) {
    free(threads->all[i].frames);
  }
  free(threads->all);
  pk_addresses_free(&threads->indexes);
  *threads = (pk_threads){0};
}
