#include "record/paths.h"

size_t pk_paths_bytes(const pk_paths *paths) {
  return pk_functions_bytes(&paths->functions) + pk_table_bytes(&paths->nodes) +
         pk_table_bytes(&paths->c_frames);
}

pk_status pk_paths_intern(pk_paths *paths, pk_path_node key, pk_id *node) {
  size_t before = paths->nodes.count;
  PK_TRY(pk_table_intern(&paths->nodes, &key, sizeof key, node));
  return *node > before && pk_paths_bytes(paths) > paths->byte_limit ? PK_TOO_LARGE : PK_OK;
}

pk_status pk_paths_label(pk_paths *paths, pk_id parent, pk_id labels, pk_id *node) {
  *node = parent;
  return labels != 0 ? pk_paths_intern(paths, (pk_path_node){parent, PK_LABELS, labels}, node)
                     : PK_OK;
}

pk_status pk_paths_extend(pk_paths *paths, pk_id parent, lua_State *L, lua_Debug *call,
                          pk_id *node) {
  pk_id function;
  PK_TRY(pk_functions_identify(&paths->functions, L, call, &function));
  pk_path_node key = {parent, (int32_t)function, 0};
  if (paths->keeps_lines && lua_getinfo(L, "l", call) && call->currentline > 0) {
    key.line = (uint32_t)call->currentline;
  }
  size_t before = paths->nodes.count;
  PK_TRY(pk_paths_intern(paths, key, node));
  return *node > before ? pk_functions_note_name(&paths->functions, L, call, function) : PK_OK;
}

pk_status pk_paths_walk(pk_paths *paths, pk_id root, lua_State *L, const lua_Debug *top,
                        pk_backtrace *stack) {
  struct CallInfo *calls[PK_MAX_WALK];
  lua_Debug call;
  call.i_ci = top != NULL ? top->i_ci : NULL;
  int count = 0;
  bool has_more = top != NULL;
  for (; has_more && count < PK_MAX_WALK; has_more = pk_step_to_caller(&call)) {
    calls[count++] = call.i_ci;
  }
  stack->leaf = root;
  stack->depth = 0;
  if (has_more) {
    PK_TRY(pk_paths_intern(paths, (pk_path_node){root, PK_TRUNCATED, 0}, &stack->leaf));
    stack->call_infos[0] = NULL;
    stack->nodes[stack->depth++] = stack->leaf;
  }
  for (int i = count - 1; i >= 0; i--) {
    call.i_ci = calls[i];
    PK_TRY(pk_paths_extend(paths, stack->leaf, L, &call, &stack->leaf));
    stack->call_infos[stack->depth] = calls[i];
    stack->nodes[stack->depth++] = stack->leaf;
  }
  return PK_OK;
}

void pk_paths_clear(pk_paths *paths) {
  pk_table_free(&paths->nodes);
  pk_table_free(&paths->c_frames);
}
