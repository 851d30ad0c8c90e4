/* A finished store: its functions, its strings, its outline and a trimmed copy. */
#include "bind/bind.h"
#include "core/outline.h"
#include "core/trim.h"

static const char OUTLINE[] = "profkit.core.Outline";

const pk_profile *pk_check_profile(lua_State *L, int index) {
  const pk_store *store = pk_check_object(L, index, PK_STORE);
  if (store->state != PK_FINISHED) {
    pk_raise(L, "the profile is not finished");
  }
  return &store->profile;
}

static int profile_sizes(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  size_t sizes[] = {profile->functions.count, profile->nodes.count, profile->samples.count,
                    pk_profile_bytes(profile), profile->log.count};
  for (int i = 0; i < 5; i++) {
    lua_pushinteger(L, (lua_Integer)sizes[i]);
  }
  return 5;
}

static int profile_total(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  pk_push_number(
      L, pk_profile_total(profile, pk_check_id(L, 2, profile->metric_count, "a metric") - 1));
  return 1;
}

static int profile_string_at(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  pk_push_string(L, profile, pk_optional_id(L, 2, profile->strings.count, "a string"));
  return 1;
}

/* Gives name, file, module, line, column and the enclosing function. */
static int profile_function_at(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  pk_id id = pk_check_id(L, 2, profile->functions.count, "a function");
  pk_function function = pk_function_at(profile, id);
  pk_text name = pk_strings_get(&profile->strings, function.name);
  lua_pushlstring(L, name.bytes, name.size);
  pk_push_string(L, profile, function.file);
  pk_push_string(L, profile, function.module);
  pk_push_optional(L, function.line);
  pk_push_optional(L, function.column);
  pk_push_optional(L, pk_id_map_get(&profile->enclosing, id));
  return 6;
}

/* (node, records) gives the list of records[function] from the root down to the node. */
static int profile_path(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  pk_id node = pk_check_id(L, 2, profile->nodes.count, "a node");
  luaL_checktype(L, 3, LUA_TTABLE);
  int depth = (int)pk_node_depth(profile, node);
  lua_createtable(L, depth, 0);
  for (; node != 0; node = pk_node_at(profile, node).parent) {
    lua_rawgeti(L, 3, pk_node_at(profile, node).function);
    lua_rawseti(L, -2, depth--);
  }
  return 1;
}

static int profile_has_fractions(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  size_t column = PK_SELF(pk_check_id(L, 2, profile->metric_count, "a metric") - 1);
  lua_pushboolean(L, column < profile->samples.column_count &&
                         profile->samples.columns[column].is_real);
  return 1;
}

static int profile_has_negative_costs(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  size_t column = PK_SELF(pk_check_id(L, 2, profile->metric_count, "a metric") - 1);
  bool is_negative = false;
  for (pk_id id = 1; id <= profile->samples.count && !is_negative; id++) {
    is_negative = pk_number_real(pk_table_get(&profile->samples, id, column)) < 0;
  }
  lua_pushboolean(L, is_negative);
  return 1;
}

/* Pushes the list of the ids from `first` up to `end` that are marked. */
static int push_marked(lua_State *L, const bool *marks, size_t first, size_t end) {
  lua_Integer count = 0;
  lua_newtable(L);
  for (size_t id = first; id < end; id++) {
    if (marks[id]) {
      lua_pushinteger(L, (lua_Integer)id);
      lua_rawseti(L, -2, ++count);
    }
  }
  return 1;
}

static bool *new_marks(lua_State *L, size_t count) {
  return memset(lua_newuserdatauv(L, count, 0), 0, count);
}

/* The strings in use as label sets, with 0 if some cost has no labels. */
static int profile_label_sets(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  bool *used = new_marks(L, profile->strings.count + 1);
  for (pk_id id = 1; id <= profile->samples.count; id++) {
    used[pk_sample_at(profile, id).labels] = true;
  }
  for (size_t i = 0; i < profile->spans.count; i++) {
    used[profile->spans.items[i].labels] = true;
  }
  for (pk_id id = 1; id <= profile->measurements.count; id++) {
    pk_id labels = pk_measurement_at(profile, id).labels;
    used[labels] |= labels != 0;
  }
  return push_marked(L, used, 0, profile->strings.count + 1);
}

/* The strings in use as files. */
static int profile_files(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  bool *used = new_marks(L, profile->strings.count + 1);
  for (pk_id id = 1; id <= profile->samples.count; id++) {
    used[pk_sample_at(profile, id).file] = true;
  }
  for (pk_id id = 1; id <= profile->functions.count; id++) {
    used[pk_function_at(profile, id).file] = true;
  }
  for (pk_id id = 1; id <= profile->locations.count; id++) {
    used[pk_location_at(profile, id).file] = true;
  }
  return push_marked(L, used, 1, profile->strings.count + 1);
}

/* The functions that are called but have no self cost on record, not even 0. With a true
 * argument, only those whose calls have no total either. */
static int profile_unrecorded(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  uint32_t excuse = lua_toboolean(L, 2) ? PK_HAS_TOTAL : 0;
  bool *missing = new_marks(L, profile->functions.count + 1);
  for (pk_id id = 1; id <= profile->measurements.count; id++) {
    pk_measurement key = pk_measurement_at(profile, id);
    missing[key.callee] |= key.caller != 0 && !(key.flags & excuse);
  }
  for (pk_id id = 1; id <= profile->nodes.count; id++) {
    missing[pk_node_at(profile, id).function] = false;
  }
  return push_marked(L, missing, 1, profile->functions.count + 1);
}

/* The functions that were made, but that no stack or call has. */
static int profile_unused(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  size_t size = profile->functions.count + 1;
  bool *unused = memset(new_marks(L, size), true, size);
  for (pk_id id = 1; id <= profile->nodes.count; id++) {
    unused[pk_node_at(profile, id).function] = false;
  }
  for (pk_id id = 1; id <= profile->measurements.count; id++) {
    unused[pk_measurement_at(profile, id).caller] = unused[pk_measurement_at(profile, id).callee] =
        false;
  }
  return push_marked(L, unused, 1, size);
}

static int outline_release(lua_State *L) {
  pk_outline_free(pk_check_object(L, 1, OUTLINE));
  return 0;
}

/* (metric, least, whole, max depth, inverted, wants widths, the base's metric) gives whether any
 * cost is negative, and then lists that are indexed alike from 0: see pk_outline_entry. */
static int profile_outline(lua_State *L) {
  enum { PLAIN_LISTS = 7, LISTS = 9 };
  const pk_profile *profile = pk_check_profile(L, 1);
  pk_outline_options options = {.metric = pk_check_id(L, 2, profile->metric_count, "a metric") - 1};
  options.least = luaL_checknumber(L, 3);
  options.whole = luaL_checknumber(L, 4);
  options.max_depth = pk_check_id(L, 5, INT32_MAX, "the depth");
  options.inverted = lua_toboolean(L, 6);
  options.wants_widths = lua_toboolean(L, 7);
  options.has_base = !lua_isnoneornil(L, 8);
  if (options.has_base) {
    options.base_metric = pk_check_id(L, 8, profile->metric_count, "a metric") - 1;
  }
  pk_outline *outline = pk_new_object(L, OUTLINE, sizeof *outline, 0);
  lua_toclose(L, -1);
  pk_check_status(L, pk_outline_build(outline, profile, options));
  int lists = outline->has_widths ? LISTS : PLAIN_LISTS;
  lua_pushboolean(L, outline->is_signed);
  for (int list = 0; list < lists; list++) {
    lua_createtable(L, (int)outline->count, 1);
  }
  for (size_t i = 0; i < outline->count; i++) {
    const pk_outline_entry *e = &outline->entries[i];
    pk_number fields[LISTS] = {
        pk_integer(e->function), pk_integer(e->depth), e->self,  e->total, pk_integer(e->calls),
        pk_integer(e->omitted),  e->omitted_cost,      e->width, e->base};
    for (int list = 0; list < lists; list++) {
      pk_push_number(L, fields[list]);
      lua_rawseti(L, list - lists - 1, (lua_Integer)i);
    }
  }
  return lists + 1;
}

/* (builder with the same ids, limit, its function for merged branches or nil for a subset, merge
 * lines) gives the share of the cost below which branches were light. */
static int profile_trim(lua_State *L) {
  lua_settop(L, 5);
  pk_pool *pool = pk_new_pool(L);
  const pk_profile *from = pk_check_profile(L, 1);
  pk_store *to = pk_check_builder(L, 2);
  luaL_argcheck(L, to->profile.metric_count == from->metric_count && to->profile.nodes.count == 0,
                2, "must have the same metrics, and no nodes");
  pk_trimming trimming = {.limit = pk_check_limit(L, 3),
                          .merged =
                              pk_optional_id(L, 4, to->profile.functions.count, "a function")};
  pk_note_status(L, to, pk_copier_start(&trimming.copier, from, &to->profile, pool));
  pk_copier_keep_ids(&trimming.copier);
  trimming.copier.merges_lines = lua_toboolean(L, 5);
  pk_note_status(L, to, pk_trim(&trimming, pool));
  lua_pushnumber(L, trimming.least);
  return 1;
}

void pk_open_profile(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"sizes", profile_sizes},
      {"total", profile_total},
      {"string_at", profile_string_at},
      {"function_at", profile_function_at},
      {"path", profile_path},
      {"has_fractions", profile_has_fractions},
      {"has_negative_costs", profile_has_negative_costs},
      {"label_sets", profile_label_sets},
      {"files", profile_files},
      {"unrecorded", profile_unrecorded},
      {"unused", profile_unused},
      {"trim", profile_trim},
      {"outline", profile_outline},
      {NULL, NULL},
  };
  pk_define_type(L, PK_STORE, methods, NULL);
  pk_define_type(L, OUTLINE, (const luaL_Reg[]){{NULL, NULL}}, outline_release);
}
