/* The scanner of `perf script` text, which parsers/perf/samples.lua drives. */
#include "bind/bind.h"
#include "formats/perf_script/reader.h"

static const char SCRIPT[] = "profkit.core.PerfScript";

/* (input, builder, headless, function for empty stacks, limit of depth, root of the stacks that
 * reach it) */
static int new_script(lua_State *L) {
  lua_settop(L, 6);
  pk_perf_script *scanner = pk_new_object(L, SCRIPT, sizeof *scanner, 2);
  const pk_profile *profile = &pk_check_builder(L, 2)->profile;
  scanner->headless = lua_toboolean(L, 3);
  luaL_argcheck(L, !scanner->headless || profile->metric_count > 0, 2, "has no metric");
  scanner->depth_limit = pk_check_id(L, 5, PK_MAX_DEPTH, "a depth");
  scanner->truncated = pk_check_id(L, 6, profile->functions.count, "a function");
  scanner->no_stack = pk_check_id(L, 4, profile->functions.count, "a function");
  return 1;
}

static pk_perf_script *check_script(lua_State *L) {
  pk_perf_script *scanner = pk_check_object(L, 1, SCRIPT);
  luaL_argcheck(L, scanner->no_stack != 0, 1, "is closed");
  return scanner;
}

static int script_run(lua_State *L) {
  pk_perf_script *scanner = check_script(L);
  pk_stop stop = {0};
  pk_status status =
      pk_perf_script_run(scanner, pk_scanner_input(L), &pk_scanner_builder(L)->profile, &stop);
  return pk_push_stop(L, status, stop);
}

static int answer(lua_State *L, pk_perf_script *scanner, pk_line_meaning meaning,
                  const pk_header_layout *layout) {
  pk_check_status(L,
                  pk_perf_script_answer(scanner, pk_check_text(L, 2, "the line"), meaning, layout));
  return 0;
}

/* (line, function or nil to ignore the line, does its address matter) */
static int script_frame(lua_State *L) {
  pk_perf_script *scanner = check_script(L);
  pk_id function =
      lua_isnoneornil(L, 3) ? 0 : pk_check_frame(L, 3, &pk_scanner_builder(L)->profile);
  return answer(L, scanner,
                (pk_line_meaning){.kind = function != 0 ? PK_LINE_FRAME : PK_LINE_IGNORED,
                                  .function = function,
                                  .depends_on_address = lua_toboolean(L, 4)},
                NULL);
}

/* (line, file, line number) */
static int script_source_line(lua_State *L) {
  pk_perf_script *scanner = check_script(L);
  pk_line_meaning meaning = {.kind = PK_LINE_SOURCE};
  meaning.source.file = pk_check_string_id(L, pk_scanner_builder(L), 3, "a file");
  meaning.source.line = pk_optional_id(L, 4, UINT32_MAX, "a line");
  return answer(L, scanner, meaning, NULL);
}

/* Two positions, as string.sub takes them. */
static pk_range check_span(lua_State *L, int index, size_t size) {
  pk_id first = pk_optional_id(L, index, size + 1, "a position"),
        last = pk_optional_id(L, index + 1, size, "a position");
  return first > 0 && first <= last ? (pk_range){first - 1, last} : (pk_range){0};
}

/* (line, metric, labels, function, the cost's span, the time's, varying spans...) */
static int script_header(lua_State *L) {
  pk_perf_script *scanner = check_script(L);
  const pk_profile *profile = &pk_scanner_builder(L)->profile;
  size_t size = pk_check_text(L, 2, "the line").size;
  pk_line_meaning meaning = {.kind = PK_LINE_HEADER};
  meaning.header.metric = pk_check_id(L, 3, profile->metric_count, "a metric") - 1;
  meaning.header.labels = pk_optional_id(L, 4, profile->strings.count, "a handle of labels");
  meaning.function = lua_isnoneornil(L, 5) ? 0 : pk_check_frame(L, 5, profile);
  pk_header_layout layout = {.cost = check_span(L, 6, size), .time = check_span(L, 8, size)};
  for (int i = 0; i < PK_VARYING_SPANS; i++) {
    layout.varying[i] = check_span(L, 10 + 2 * i, size);
  }
  return answer(L, scanner, meaning, &layout);
}

/* Drops the open block, unless its header was all of it. */
static int script_drop(lua_State *L) {
  pk_perf_script *scanner = check_script(L);
  scanner->is_open &= scanner->depth == 0 && scanner->header.function != 0;
  return 0;
}

/* (metric) gives the mean cost of a block, weighted by cost; or nothing. */
static int script_period(lua_State *L) {
  const pk_perf_script *scanner = check_script(L);
  size_t metric = pk_check_id(L, 2, PK_MAX_METRICS, "a metric") - 1;
  double period = round(scanner->sums[metric].squares / fmax(scanner->sums[metric].costs, 1));
  pk_push_number(L, pk_real(period));
  return period > 0 && isfinite(period);
}

/* Gives the fields of `stacks`. */
static int script_stacks(lua_State *L) {
  const pk_perf_script *scanner = check_script(L);
  lua_pushinteger(L, (lua_Integer)scanner->stacks.all);
  lua_pushinteger(L, (lua_Integer)scanner->stacks.at_limit);
  lua_pushinteger(L, (lua_Integer)scanner->stacks.leaf_only);
  return 3;
}

static int script_release(lua_State *L) {
  pk_perf_script_free(pk_check_object(L, 1, SCRIPT));
  return 0;
}

void pk_open_perf_script(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"run", script_run},
      {"frame", script_frame},
      {"source_line", script_source_line},
      {"header", script_header},
      {"drop", script_drop},
      {"stacks", script_stacks},
      {"period", script_period},
      {NULL, NULL},
  };
  pk_define_type(L, SCRIPT, methods, script_release);
  lua_pushcfunction(L, new_script);
  lua_setfield(L, -2, "perf_script");
}
