/* The entry point of the module profkit.core. */
#include "bind/bind.h"

__attribute__((visibility("default"))) int luaopen_profkit_core(lua_State *L);

int luaopen_profkit_core(lua_State *L) {
  luaL_checkversion(L);
  lua_newtable(L);
  pk_open_objects(L);
  pk_open_column(L);
  pk_open_line_source(L);
  pk_open_number_lines(L);
  pk_open_indented(L);
  pk_open_protobuf(L);
  pk_open_builder(L);
  pk_open_profile(L);
  pk_open_samples(L);
  pk_open_lines(L);
  pk_open_time(L);
  pk_open_bytes(L);
  pk_open_joiner(L);
  pk_open_whole_costs(L);
  pk_open_graph(L);
  pk_open_rewrite(L);
  pk_open_strings(L);
  pk_open_input(L);
  pk_open_joined(L);
  pk_open_perf_script(L);
  pk_open_perf_data(L);
  pk_open_symbol_list(L);
#ifdef PK_HAS_LIBDW
  pk_open_elf(L);
#endif
  pk_open_callgrind(L);
  pk_open_callgrind_export(L);
  pk_open_pprof(L);
  pk_open_pprof_export(L);
  pk_open_jfr(L);
  pk_open_json(L);
  pk_open_json_value(L);
  pk_open_spans(L);
  pk_open_marshal(L);
  pk_open_memo(L);
  pk_open_gzip(L);
  pk_open_system(L);
  pk_open_files(L);
  pk_open_saved(L);
  pk_open_process(L);
  pk_open_directories(L);
  pk_open_session(L);
  pk_open_heap(L);
  return 1;
}
