/* Reads a plan from a Lua table and carries it out: store:rewrite(builder, plan). That gives
 * whether the costs have become estimates. */
#include "core/rewrite.h"
#include "bind/bind.h"

enum { PLAN = 3 };

static int push_field(lua_State *L, const char *name) {
  lua_pushstring(L, name);
  return lua_rawget(L, PLAN);
}

static bool read_flag(lua_State *L, const char *name) {
  push_field(L, name);
  bool flag = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return flag;
}

/* Starts a traversal of one of the plan's tables, which may be absent. */
static void start_entries(lua_State *L, const char *name) {
  if (push_field(L, name) != LUA_TTABLE) {
    lua_pop(L, 1);
    lua_newtable(L);
  }
  lua_pushnil(L);
  lua_pushnil(L);
}

/* Leaves the next value on top and gives its key, which must be from 0 to count. */
static bool next_entry(lua_State *L, size_t count, pk_id *key) {
  lua_pop(L, 1);
  if (!lua_next(L, -2)) {
    lua_pop(L, 1);
    return false;
  }
  *key = pk_optional_id(L, -2, count, "a key in the plan");
  return true;
}

static void read_functions(lua_State *L, pk_plan *plan) {
  size_t count = plan->copier.from->functions.count, new_count = plan->copier.to->functions.count;
  pk_id id;
  for (start_entries(L, "functions"); next_entry(L, count, &id);) {
    plan->copier.functions[id] = pk_check_id(L, -1, new_count, "a function");
    plan->copier.renames = true;
  }
  plan->copier.functions[0] = 0;
  for (start_entries(L, "actions"); next_entry(L, count, &id);) {
    plan->actions[id] = (uint8_t)pk_check_id(L, -1, UINT8_MAX, "an action");
  }
  for (start_entries(L, "accepts"); next_entry(L, count, &id);) {
    plan->path.accepts[id] = (uint64_t)lua_tointeger(L, -1);
  }
}

static void read_expansions(lua_State *L, pk_plan *plan, pk_pool *pool) {
  size_t count = plan->copier.from->functions.count;
  pk_id id, *frames;
  for (start_entries(L, "expansions"); next_entry(L, count, &id);) {
    pk_check_status(L,
                    plan->expansions == NULL ? PK_TAKE(pool, plan->expansions, count + 1) : PK_OK);
    size_t depth = lua_istable(L, -1) ? lua_rawlen(L, -1) : 0;
    pk_check_status(L, PK_TAKE(pool, frames, depth));
    for (size_t i = 0; i < depth; i++, lua_pop(L, 1)) {
      lua_rawgeti(L, -1, (lua_Integer)i + 1);
      frames[i] = pk_check_frame(L, -1, plan->copier.to);
    }
    plan->expansions[id] = (pk_expansion){frames, depth};
  }
}

static void read_strings(lua_State *L, pk_plan *plan) {
  const pk_profile *from = plan->copier.from, *to = plan->copier.to;
  pk_id id;
  for (start_entries(L, "files"); next_entry(L, from->strings.count, &id);) {
    plan->copier.files[id] = pk_check_id(L, -1, to->strings.count, "a file");
  }
  for (start_entries(L, "labels"); next_entry(L, from->strings.count, &id);) {
    plan->labels[id] = lua_toboolean(L, -1) ? pk_check_id(L, -1, to->functions.count, "a root")
                                            : PK_LABELS_DROPPED;
  }
}

static void read_metrics(lua_State *L, pk_plan *plan) {
  size_t count = plan->copier.from->metric_count, new_count = plan->copier.to->metric_count;
  pk_conversion *metrics = plan->copier.metrics;
  pk_id id;
  for (start_entries(L, "metrics"); next_entry(L, count, &id);) {
    if (id > 0) {
      metrics[id - 1].target = pk_check_id(L, -1, new_count, "a metric") - 1;
    }
  }
  for (start_entries(L, "factors"); next_entry(L, count, &id);) {
    if (id > 0) {
      metrics[id - 1].factor = pk_check_number(L, -1, "a factor");
    }
  }
  for (size_t metric = 0; metric < count; metric++) {
    luaL_argcheck(L, metrics[metric].target < new_count, 2, "lacks a metric");
  }
}

static int profile_rewrite(lua_State *L) {
  const pk_profile *from = pk_check_profile(L, 1);
  pk_store *to = pk_check_builder(L, 2);
  luaL_checktype(L, PLAN, LUA_TTABLE);
  pk_pool *pool = pk_new_pool(L);
  pk_plan plan;
  pk_note_status(L, to, pk_plan_start(&plan, from, &to->profile, pool));
  if (read_flag(L, "keeps_ids")) {
    pk_copier_keep_ids(&plan.copier);
  }
  read_functions(L, &plan);
  read_expansions(L, &plan, pool);
  read_strings(L, &plan);
  pk_time_range range;
  if (push_field(L, "from") != LUA_TNIL) {
    push_field(L, "to");
    range = (pk_time_range){pk_check_offset(L, -2, &from->log), pk_check_offset(L, -1, &from->log)};
    plan.range = &range;
  }
  plan.keeps_time = read_flag(L, "keep_time");
  plan.copier.merges_call_lines = read_flag(L, "merge_call_lines");
  plan.copier.is_only_source |= read_flag(L, "is_only_source");
  read_metrics(L, &plan);
  push_field(L, "steps");
  plan.path.step_count = pk_optional_id(L, -1, PK_MAX_STEPS, "the number of steps");
  push_field(L, "runs");
  plan.path.runs = (uint64_t)lua_tointeger(L, -1);
  plan.path.negated = read_flag(L, "negated");
  plan.reroot = read_flag(L, "reroot");
  plan.merge_repeats = read_flag(L, "merge_repeats");
  plan.copier.merges_lines = read_flag(L, "merge_lines");
  plan.fold_recursion = read_flag(L, "fold_recursion");
  plan.flatten = read_flag(L, "flatten");
  plan.only_selects = read_flag(L, "only_selects");
  bool as_stacks = from->shape == PK_STACKS && !plan.flatten;
  push_field(L, "hidden");
  pk_check_builder(L, 2); /* again: a finalizer may have run since */
  plan.hidden = pk_check_string_id(L, to, -1, "the name of hidden stacks");
  pk_note_status(L, to, as_stacks ? pk_rewrite_stacks(&plan, pool) : pk_rewrite_graph(&plan, pool));
  lua_pushboolean(L, plan.cut_merged_event);
  return 1;
}

/* (builder), which must be empty. Every string and function gets the id that it has here. */
static int profile_copy_functions(lua_State *L) {
  pk_store *to = pk_check_builder(L, 2);
  luaL_argcheck(L, to->profile.strings.count + to->profile.functions.count == 0, 2, "is not empty");
  pk_note_status(L, to, pk_profile_copy_functions(&to->profile, pk_check_profile(L, 1)));
  return 0;
}

void pk_open_rewrite(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"rewrite", profile_rewrite},
      {"copy_functions", profile_copy_functions},
      {NULL, NULL},
  };
  pk_define_type(L, PK_STORE, methods, NULL);
}
