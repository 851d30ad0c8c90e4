/* The figures of one metric of a finished store. */
#include "bind/column.h"
#include "core/column_reader.h"
#include "core/rank.h"
#include "core/unfold.h"

static const char GRAPH[] = "profkit.core.Graph";

typedef struct {
  pk_graph graph;
  size_t metric;
  bool is_built;
} graph_object;

static graph_object *check_graph(lua_State *L) {
  graph_object *object = pk_check_object(L, 1, GRAPH);
  if (!object->is_built) {
    pk_raise(L, "the graph is closed");
  }
  return object;
}

static const pk_profile *graph_profile(lua_State *L) {
  lua_getiuservalue(L, 1, 2);
  return pk_check_profile(L, -1);
}

const pk_graph *pk_check_graph_of(lua_State *L, int index, const pk_profile *profile) {
  const graph_object *object = pk_check_object(L, index, GRAPH);
  lua_getiuservalue(L, index, 2);
  bool fits = pk_graph_has_arcs(&object->graph) && pk_check_profile(L, -1) == profile;
  lua_pop(L, 1);
  luaL_argcheck(L, fits, index, "is not this profile's graph with arcs");
  return &object->graph;
}

/* (metric, with arcs, waits) gives a graph, and whether it has arcs. */
static int profile_graph(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  pk_graph_options options = {pk_check_id(L, 2, profile->metric_count, "a metric") - 1,
                              lua_toboolean(L, 3), lua_toboolean(L, 4)};
  graph_object *object = pk_new_object(L, GRAPH, sizeof *object, 1);
  pk_graph *graph = &object->graph;
  pk_check_status(L, pk_graph_build(graph, profile, options));
  pk_add_gc_pressure(L, graph->function_count * sizeof(pk_figures) +
                            graph->arc_count * sizeof(pk_arc) +
                            graph->component_count * sizeof(pk_component));
  object->metric = options.metric;
  object->is_built = true;
  lua_pushboolean(L, pk_graph_has_arcs(graph));
  return 2;
}

static void push_if(lua_State *L, bool known, pk_number number) {
  if (known) {
    pk_push_number(L, number);
  } else {
    lua_pushnil(L);
  }
}

/* self, total, calls, primitive calls, and whether the total and the self cost are estimates */
static int push_figures(lua_State *L, const pk_figures *figures) {
  push_if(L, figures->flags & PK_HAS_SELF, figures->self);
  push_if(L, figures->flags & PK_HAS_TOTAL, figures->total);
  push_if(L, figures->flags & PK_HAS_CALLS, pk_integer(figures->calls));
  push_if(L, figures->flags & PK_HAS_PRIMITIVE, pk_integer(figures->primitive));
  lua_pushboolean(L, (figures->flags & PK_ESTIMATED) != 0);
  lua_pushboolean(L, (figures->flags & PK_SELF_ESTIMATED) != 0);
  return 6;
}

static int graph_function_at(lua_State *L) {
  const pk_graph *graph = &check_graph(L)->graph;
  return push_figures(L, &graph->functions[pk_check_id(L, 2, graph->function_count, "a function")]);
}

static int graph_arc_count(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_graph(L)->graph.arc_count);
  return 1;
}

/* Gives caller, callee, then the figures. Every metric's graph numbers its arcs alike. */
static int graph_arc_at(lua_State *L) {
  const pk_graph *graph = &check_graph(L)->graph;
  const pk_arc *arc = &graph->arcs[pk_check_id(L, 2, graph->arc_count, "an arc") - 1];
  lua_pushinteger(L, arc->caller);
  lua_pushinteger(L, arc->callee);
  return 2 + push_figures(L, &arc->figures);
}

/* (of arcs) gives the columns of pk_read_figures. */
static int graph_columns(lua_State *L) {
  bool of_arcs = lua_toboolean(L, 2);
  pk_column *results = pk_new_results(L);
  pk_check_status(L, pk_read_figures(results, &check_graph(L)->graph, of_arcs));
  return pk_push_results(L, results, PK_FIGURE_COLUMNS);
}

/* (function, are incoming) gives a list of its arcs. */
static int graph_arcs_of(lua_State *L) {
  bool are_incoming = lua_toboolean(L, 3);
  lua_newtable(L); /* first: it may run a finalizer, and nothing later does */
  graph_object *object = check_graph(L);
  pk_graph *graph = &object->graph;
  pk_id f = pk_check_id(L, 2, graph->function_count, "a function");
  luaL_argcheck(L, pk_graph_has_arcs(&object->graph), 1, "has no arcs");
  pk_check_status(L, are_incoming ? pk_graph_link_callers(graph) : PK_OK);
  pk_id arc = are_incoming ? graph->first_in[f] : graph->first_arc[f] + 1;
  for (lua_Integer i = 1; are_incoming ? arc != 0 : arc <= graph->first_arc[f + 1]; i++) {
    lua_pushinteger(L, arc);
    lua_rawseti(L, -2, i);
    arc = are_incoming ? graph->next_in[arc] : arc + 1;
  }
  return 1;
}

/* (key, limit, least) gives a list of functions, and how many there are in all. */
static int graph_rank(lua_State *L) {
  static const char *const keys[] = {"self",           "total", "calls", "self_per_call",
                                     "total_per_call", "name",  NULL};
  pk_ranking ranking = {(pk_rank_key)luaL_checkoption(L, 2, NULL, keys),
                        (size_t)luaL_optinteger(L, 3, LUA_MAXINTEGER), luaL_optnumber(L, 4, 0)};
  pk_pool *pool = pk_new_pool(L);
  lua_newtable(L); /* first: these may run a finalizer, and nothing later does */
  int list = lua_gettop(L);
  const pk_graph *graph = &check_graph(L)->graph;
  const pk_profile *profile = graph_profile(L);
  pk_rank *ranks;
  pk_check_status(L, PK_TAKE(pool, ranks, graph->function_count));
  size_t count = pk_rank_functions(profile, graph, ranking, ranks);
  lua_settop(L, list);
  for (size_t i = 0; i < count; i++) {
    lua_pushinteger(L, ranks[i].function);
    lua_rawseti(L, list, (lua_Integer)i + 1);
  }
  lua_pushinteger(L, (lua_Integer)pk_count_functions(graph));
  return 2;
}

/* Gives a list of cycles, each a list of its functions with `self`, `total` and `estimated`. */
static int graph_cycles(lua_State *L) {
  const pk_graph *graph = &check_graph(L)->graph;
  lua_Integer count = 0;
  lua_newtable(L);
  for (size_t u = graph->component_count; u > 0; u--) {
    const pk_component *component = &graph->components[u];
    if (!pk_is_cycle(component)) {
      continue;
    }
    lua_createtable(L, (int)(component->end - component->first), 3);
    for (pk_id m = component->first; m < component->end; m++) {
      lua_pushinteger(L, graph->members[m]);
      lua_rawseti(L, -2, component->end - m);
    }
    pk_push_number(L, component->self);
    lua_setfield(L, -2, "self");
    pk_push_number(L, component->total);
    lua_setfield(L, -2, "total");
    lua_pushboolean(L, component->estimated);
    lua_setfield(L, -2, "estimated");
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

/* (builder, least, whether the builder began with the same ids) */
static int graph_unfold(lua_State *L) {
  double least = luaL_checknumber(L, 3);
  bool keeps_ids = lua_toboolean(L, 4);
  pk_pool *pool = pk_new_pool(L);
  graph_object *object = check_graph(L);
  const pk_profile *profile = graph_profile(L);
  pk_store *to = pk_check_builder(L, 2);
  luaL_argcheck(L, pk_graph_has_arcs(&object->graph), 1, "has no arcs");
  luaL_argcheck(L, object->metric < to->profile.metric_count, 2, "lacks the metric");
  pk_copier copier;
  pk_note_status(L, to, pk_copier_start(&copier, profile, &to->profile, pool));
  if (keeps_ids) {
    pk_copier_keep_ids(&copier);
  }
  pk_note_status(L, to, pk_unfold(&copier, &object->graph, object->metric, least));
  return 0;
}

static int graph_release(lua_State *L) {
  graph_object *object = pk_check_object(L, 1, GRAPH);
  pk_graph_free(&object->graph);
  object->is_built = false;
  pk_remove_gc_pressure(L);
  return 0;
}

void pk_open_graph(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"function_at", graph_function_at},
      {"arc_count", graph_arc_count},
      {"arc_at", graph_arc_at},
      {"arcs_of", graph_arcs_of},
      {"rank", graph_rank},
      {"columns", graph_columns},
      {"cycles", graph_cycles},
      {"unfold", graph_unfold},
      {NULL, NULL},
  };
  pk_define_type(L, GRAPH, methods, graph_release);
  pk_define_type(L, PK_STORE, (const luaL_Reg[]){{"graph", profile_graph}, {NULL, NULL}}, NULL);
}
