#include "record/paths.h"

static pk_status check_size(const pk_paths *paths) {
  size_t bytes = pk_functions_bytes(&paths->functions) + pk_table_bytes(&paths->nodes) +
                 pk_table_bytes(&paths->spots);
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
  PK_TRY(pk_functions_overhear(&paths->functions, L, call, key.function));
  return check_size(paths);
}

pk_status pk_paths_walk(pk_paths *paths, lua_State *L, int level, pk_path *path) {
  struct CallInfo *calls[PK_MAX_WALK];
  lua_Debug call;
  int count = 0;
  bool has_more = lua_getstack(L, level, &call);
  for (; has_more && count < PK_MAX_WALK; has_more = pk_step_to_caller(&call)) {
    calls[count++] = call.i_ci;
  }
  pk_id node = 0;
  path->depth = 0;
  if (has_more) {
    pk_node key = {0, PK_TRUNCATED};
    PK_TRY(pk_table_intern(&paths->nodes, &key, sizeof key, &node));
    path->tokens[0] = NULL;
    path->nodes[path->depth++] = node;
  }
  for (int i = count - 1; i >= 0; i--) {
    call.i_ci = calls[i];
    PK_TRY(pk_paths_extend(paths, node, L, &call, &node));
    path->tokens[path->depth] = calls[i];
    path->nodes[path->depth++] = node;
  }
  path->spot = (pk_spot){.node = node};
  for (int i = 0; i < count && path->spot.line == 0; i++) {
    call.i_ci = calls[i];
    if (lua_getinfo(L, "l", &call) && call.currentline > 0) {
      pk_id owner = path->nodes[path->depth - 1 - (size_t)i];
      path->spot.function = ((const pk_node *)paths->nodes.keys)[owner].function;
      path->spot.line = (uint32_t)call.currentline;
    }
  }
  return PK_OK;
}

pk_status pk_paths_charge(pk_paths *paths, pk_spot spot, int64_t amount, double objects) {
  pk_id row;
  PK_TRY(pk_table_intern(&paths->spots, &spot, sizeof spot, &row));
  PK_TRY(pk_table_add(&paths->spots, row, 0, pk_integer(amount)));
  return pk_table_add(&paths->spots, row, 1, pk_real(objects));
}

void pk_paths_clear(pk_paths *paths) {
  pk_table_free(&paths->nodes);
  pk_table_free(&paths->spots);
}
