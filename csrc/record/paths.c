#include "record/paths.h"

static pk_status check_size(const pk_paths *paths) {
  size_t bytes = pk_functions_bytes(&paths->functions) + pk_table_bytes(&paths->nodes) +
                 pk_table_bytes(&paths->samples);
  return bytes > paths->byte_limit ? PK_TOO_LARGE : PK_OK;
}

pk_status pk_paths_extend(pk_paths *paths, pk_id parent, lua_State *L, lua_Debug *call,
                          pk_id *node) {
  pk_node key = {.parent = parent};
  size_t before = paths->nodes.count;
  PK_TRY(pk_functions_identify(&paths->functions, L, call, &key.function));
  PK_TRY(pk_table_intern(&paths->nodes, &key, sizeof key, node));
  if (*node <= before) {
    return PK_OK;
  }
  PK_TRY(pk_functions_note_name(&paths->functions, L, call, key.function));
  return check_size(paths);
}

pk_status pk_paths_walk(pk_paths *paths, lua_State *L, int level, pk_backtrace *stack) {
  struct CallInfo *calls[PK_MAX_WALK];
  lua_Debug call;
  int count = 0;
  bool has_more = lua_getstack(L, level, &call);
  for (; has_more && count < PK_MAX_WALK; has_more = pk_step_to_caller(&call)) {
    calls[count++] = call.i_ci;
  }
  pk_id node = 0;
  stack->depth = 0;
  if (has_more) {
    pk_node key = {0, PK_TRUNCATED};
    PK_TRY(pk_table_intern(&paths->nodes, &key, sizeof key, &node));
    stack->call_infos[0] = NULL;
    stack->nodes[stack->depth++] = node;
  }
  for (int i = count - 1; i >= 0; i--) {
    call.i_ci = calls[i];
    PK_TRY(pk_paths_extend(paths, node, L, &call, &node));
    stack->call_infos[stack->depth] = calls[i];
    stack->nodes[stack->depth++] = node;
  }
  stack->sample = (pk_sample_key){.node = node};
  for (int i = 0; i < count && stack->sample.line == 0; i++) {
    call.i_ci = calls[i];
    if (lua_getinfo(L, "l", &call) && call.currentline > 0) {
      pk_id owner = stack->nodes[stack->depth - 1 - (size_t)i];
      stack->sample.function = ((const pk_node *)paths->nodes.keys)[owner].function;
      stack->sample.line = (uint32_t)call.currentline;
    }
  }
  return PK_OK;
}

pk_status pk_paths_charge(pk_paths *paths, pk_sample_key sample, int64_t amount, double objects) {
  pk_id row;
  PK_TRY(pk_table_intern(&paths->samples, &sample, sizeof sample, &row));
  PK_TRY(pk_table_add(&paths->samples, row, 0, pk_integer(amount)));
  return pk_table_add(&paths->samples, row, 1, pk_real(objects));
}

void pk_paths_clear(pk_paths *paths) {
  pk_table_free(&paths->nodes);
  pk_table_free(&paths->samples);
}
