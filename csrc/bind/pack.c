/* A finished store's tables as packed columns, for Profile:pack. A table that is over its limit
 * loses its lightest rows, or keeps a random subset of them. No Lua code can close the store
 * meanwhile: Profile:pack holds it. */
#include "bind/columns.h"
#include "core/lines.h"
#include "core/tree.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char PACKING[] = "profkit.core.Packing";

/* What a packing acquires outside its pool. */
typedef struct {
  pk_table nodes, samples; /* of the stacks that are kept */
  pk_time_log log;
  pk_lines lines;
} packing;

static int packing_release(lua_State *L) {
  packing *p = pk_check_object(L, 1, PACKING);
  pk_table_free(&p->nodes);
  pk_table_free(&p->samples);
  pk_time_log_free(&p->log);
  pk_table_free(&p->lines.rows);
  return 0;
}

static packing *new_packing(lua_State *L) {
  packing *p = pk_new_object(L, PACKING, sizeof *p, 0);
  lua_toclose(L, -1);
  return p;
}

static double cell(const pk_table *table, pk_id row, size_t column) {
  return pk_number_real(pk_table_get(table, row, column));
}

/* Enters a file in the table at `index`, by its id. */
static pk_id note_file(lua_State *L, int index, const pk_profile *profile, pk_location at) {
  pk_id file = at.line != 0 ? pk_location_file(profile, at) : 0;
  if (lua_rawgeti(L, index, file) == LUA_TNIL && file != 0) {
    pk_push_string(L, profile, file);
    lua_rawseti(L, index, file);
  }
  lua_pop(L, 1);
  return file;
}

/* Stacks */

enum { METRICS = 2, LIMIT, WITH_LINES, FILES, SUBSET };

typedef struct {
  const pk_profile *profile;
  size_t *metrics, metric_count, limit;
  bool with_lines;
  bool is_subset;  /* light branches are drawn at random, and not merged */
  double least;    /* the share of the cost below which a branch is light */
  double *factors; /* in a subset, by old node: what its amounts are multiplied by */
  pk_id *placed;   /* by old node: its new one */
  pk_id *rows;     /* by old sample: its new one */
} selection;

typedef struct {
  pk_id parent, function, location;
} kept_node;

/* The columns of the new samples, and of their events, are the calls and then each metric. */
static size_t old_column(const selection *s, size_t column) {
  return column == 0 ? PK_CALLS : PK_SELF(s->metrics[column - 1]);
}

/* By old node: shares of the whole, each in the column where it is largest. */
typedef struct {
  double *own, *subtree;
} node_weights;

/* Only a subset, which stands for the calls too, gives them weight. */
static pk_status weigh_nodes(const selection *s, node_weights *weights, pk_pool *pool) {
  const pk_profile *profile = s->profile;
  size_t count = profile->nodes.count;
  double *sizes;
  PK_TRY(PK_TAKE(pool, weights->own, s->is_subset ? count + 1 : 1));
  PK_TRY(PK_TAKE(pool, weights->subtree, count + 1));
  PK_TRY(PK_TAKE(pool, sizes, count + 1));
  for (size_t c = s->is_subset ? 0 : 1; c <= s->metric_count; c++) {
    double whole = 0;
    memset(sizes, 0, (count + 1) * sizeof *sizes);
    for (pk_id id = 1; id <= profile->samples.count; id++) {
      double size = fabs(cell(&profile->samples, id, old_column(s, c)));
      sizes[pk_sample_at(profile, id).node] += size;
      whole += size;
    }
    for (pk_id id = 1; id <= count && whole > 0 && s->is_subset; id++) {
      weights->own[id] = fmax(weights->own[id], sizes[id] / whole);
    }
    for (pk_id id = (pk_id)count; id > 0 && whole > 0; id--) {
      sizes[pk_node_at(profile, id).parent] += sizes[id];
      weights->subtree[id] = fmax(weights->subtree[id], sizes[id] / whole);
    }
  }
  return PK_OK;
}

/* From 0 to under 1. Every packing gets the same series, so a page is the same each time. */
static double next_random(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (double)(*state >> 11) * 0x1p-53;
}

/* Heavy nodes stand for themselves. The light ones are cut, depth first, into runs that weigh
 * `least`. One node of each run is drawn, with a chance in proportion to its weight, and stands for
 * the whole run. So any sum over the subset is right on average. */
static void draw_factors(selection *s, const pk_visit *visits, const node_weights *weights) {
  size_t count = s->profile->nodes.count;
  uint64_t random = 1;
  double run = 0;
  pk_id drawn = 0;
  for (pk_id i = 1; i <= count; i++) {
    pk_id node = visits[i].node;
    bool is_heavy = weights->subtree[node] >= s->least;
    s->factors[node] = is_heavy ? 1 : 0;
    if (!is_heavy) {
      run += weights->own[node];
      drawn = next_random(&random) * run < weights->own[node] ? node : drawn;
    }
    if (drawn != 0 && (run >= s->least || i == count)) {
      s->factors[drawn] = run / weights->own[drawn];
      drawn = 0;
      run = 0;
    }
  }
}

/* Raises `least` until the drawn nodes and their ancestors, marked in `placed`, fit the limit. */
static void draw_subset(selection *s, const pk_visit *visits, const node_weights *weights) {
  size_t count = s->profile->nodes.count;
  for (;;) {
    size_t needed = 0;
    draw_factors(s, visits, weights);
    memset(s->placed, 0, (count + 1) * sizeof *s->placed);
    for (pk_id id = (pk_id)count; id > 0; id--) {
      if (s->factors[id] > 0 || s->placed[id] != 0) {
        s->placed[id] = s->placed[pk_node_at(s->profile, id).parent] = 1;
        needed++;
      }
    }
    if (needed <= s->limit || s->least >= 1) {
      s->placed[0] = 0;
      return;
    }
    s->least = fmax(s->least, 1 / (double)count) * 1.2 * (double)needed / (double)s->limit;
  }
}

/* But for a subset, the light children of a node become one node of function 0, which takes all
 * that is below them. New nodes are made depth first, so each is near its parent. */
static pk_status keep_nodes(selection *s, packing *p, pk_pool *pool) {
  const pk_profile *profile = s->profile;
  pk_tree tree = pk_tree_of(&profile->nodes);
  pk_visit *visits;
  node_weights weights;
  PK_TRY(weigh_nodes(s, &weights, pool));
  PK_TRY(pk_tree_list_preorder(&tree, &visits, pool));
  PK_TRY(PK_TAKE(pool, s->placed, tree.count + 1));
  s->least = pk_least_weight(weights.subtree + 1, tree.count, s->limit);
  if (s->is_subset) {
    PK_TRY(PK_TAKE(pool, s->factors, tree.count + 1));
    draw_subset(s, visits, &weights);
  }
  for (pk_id i = 1; i <= tree.count; i++) {
    pk_id node = visits[i].node, parent = tree.nodes[node].parent;
    kept_node key = {s->placed[parent], 0, 0};
    if (s->is_subset && s->placed[node] == 0) {
      continue;
    }
    if (!s->is_subset && parent != 0 && weights.subtree[parent] < s->least) {
      s->placed[node] = key.parent;
      continue;
    }
    if (s->is_subset || weights.subtree[node] >= s->least) {
      key.function = visits[i].function;
      key.location = s->with_lines && profile->node_locations ? profile->node_locations[node] : 0;
    }
    PK_TRY(pk_table_intern(&p->nodes, &key, sizeof key, &s->placed[node]));
  }
  return PK_OK;
}

static double factor_of(const selection *s, pk_id sample) {
  return s->is_subset ? s->factors[pk_sample_at(s->profile, sample).node] : 1;
}

static pk_number scaled(pk_number amount, double factor) {
  return factor == 1 ? amount : pk_real(pk_number_real(amount) * factor);
}

static pk_status keep_samples(selection *s, packing *p, pk_pool *pool) {
  const pk_profile *profile = s->profile;
  pk_id *first, *next; /* the old samples of each new node, as a list */
  PK_TRY(PK_TAKE(pool, s->rows, profile->samples.count + 1));
  PK_TRY(PK_TAKE(pool, first, p->nodes.count + 1));
  PK_TRY(PK_TAKE(pool, next, profile->samples.count + 1));
  for (pk_id id = (pk_id)profile->samples.count; id > 0; id--) {
    pk_id node = factor_of(s, id) > 0 ? s->placed[pk_sample_at(profile, id).node] : 0;
    next[id] = first[node];
    first[node] = id;
  }
  for (pk_id node = 1; node <= p->nodes.count; node++) {
    bool is_merged = ((const kept_node *)p->nodes.keys)[node].function == 0;
    for (pk_id id = first[node]; id != 0; id = next[id]) {
      pk_sample key = pk_sample_at(profile, id);
      key = s->with_lines && !is_merged ? (pk_sample){node, key.labels, key.file, key.line, 0}
                                        : (pk_sample){node, key.labels, 0, 0, 0};
      PK_TRY(pk_table_intern(&p->samples, &key, sizeof key, &s->rows[id]));
      for (size_t c = 0; c <= s->metric_count; c++) {
        pk_number amount = pk_table_get(&profile->samples, id, old_column(s, c));
        PK_TRY(pk_table_add(&p->samples, s->rows[id], c, scaled(amount, factor_of(s, id))));
      }
    }
  }
  return PK_OK;
}

static pk_status keep_events(const selection *s, packing *p) {
  enum { EVENT_BYTES = 10 };
  p->log.byte_limit = s->limit < SIZE_MAX / EVENT_BYTES ? s->limit * EVENT_BYTES : SIZE_MAX;
  for (pk_event_reader reader = {0}; pk_time_log_next(&s->profile->log, &reader);) {
    for (uint32_t c = 0; c <= s->metric_count; c++) {
      if (reader.event.column == old_column(s, c) && s->rows[reader.event.sample] != 0) {
        pk_event event = reader.event;
        event.amount = scaled(event.amount, factor_of(s, event.sample));
        event.sample = s->rows[event.sample];
        event.column = c;
        PK_TRY(pk_time_log_add(&p->log, &event));
      }
    }
  }
  return PK_OK;
}

static void push_nodes(lua_State *L, const pk_profile *profile, const packing *p, pk_pool *pool) {
  pk_columns out =
      pk_columns_start(L, pool, NAMES("to_parent", "fn", "line", "file"), p->nodes.count);
  for (pk_id id = 1; id <= p->nodes.count; id++) {
    kept_node node = ((const kept_node *)p->nodes.keys)[id];
    pk_location at = pk_location_at(profile, node.location);
    pk_id file = note_file(L, FILES, profile, at);
    pk_columns_add(&out, (double[]){id - node.parent, node.function, at.line, file});
  }
  pk_columns_push(L, &out);
}

static void push_samples(lua_State *L, const selection *s, const packing *p, pk_pool *pool) {
  const pk_sample *samples = p->samples.keys;
  size_t count = p->samples.count;
  pk_columns out =
      pk_columns_start(L, pool, NAMES("node_step", "labels", "line", "file", "calls"), count);
  for (pk_id id = 1; id <= count; id++) {
    pk_sample at = samples[id];
    pk_id function = ((const kept_node *)p->nodes.keys)[at.node].function;
    pk_id file = note_file(L, FILES, s->profile, (pk_location){function, at.file, at.line});
    pk_columns_add(&out, (double[]){at.node - samples[id - 1].node, at.labels, at.line, file,
                                    cell(&p->samples, id, 0)});
  }
  pk_columns_push(L, &out);
  lua_newtable(L);
  out = pk_columns_start(L, pool, NAMES("cost"), count);
  for (size_t c = 1; c <= s->metric_count; c++) {
    out.count = 0;
    for (pk_id id = 1; id <= count; id++) {
      pk_columns_add(&out, (double[]){cell(&p->samples, id, c)});
    }
    pk_columns_push(L, &out);
    lua_rawseti(L, -2, (lua_Integer)c);
  }
}

static void push_events(lua_State *L, const pk_time_log *log, int64_t start, pk_pool *pool) {
  pk_columns out = pk_columns_start(
      L, pool, NAMES("time_step", "duration", "sample", "metric", "amount", "merged"), log->count);
  for (pk_event_reader reader = {0}; pk_time_log_next(log, &reader);) {
    pk_event e = reader.event;
    pk_columns_add(&out, (double[]){(double)(e.when.time - start), (double)e.when.duration,
                                    e.sample, e.column, pk_number_real(e.amount), e.is_merged});
    start = e.when.time;
  }
  pk_columns_push(L, &out);
}

/* (metrics, limit, with lines, table for files, subset) gives nodes, samples, a list of costs,
 * events, and the share of the cost below which branches were merged or drawn at random. */
static int profile_pack_stacks(lua_State *L) {
  luaL_checktype(L, METRICS, LUA_TTABLE);
  luaL_checktype(L, FILES, LUA_TTABLE);
  lua_settop(L, SUBSET);
  pk_pool *pool = pk_new_pool(L);
  packing *p = new_packing(L);
  selection s = {.profile = pk_check_profile(L, 1),
                 .metric_count = lua_rawlen(L, METRICS),
                 .limit = pk_check_limit(L, LIMIT),
                 .with_lines = lua_toboolean(L, WITH_LINES),
                 .is_subset = lua_toboolean(L, SUBSET)};
  pk_check_status(L, PK_TAKE(pool, s.metrics, s.metric_count + 1));
  for (size_t m = 0; m < s.metric_count; m++, lua_pop(L, 1)) {
    lua_rawgeti(L, METRICS, (lua_Integer)m + 1);
    s.metrics[m] = pk_check_id(L, -1, s.profile->metric_count, "a metric") - 1;
  }
  pk_check_status(L, keep_nodes(&s, p, pool));
  pk_check_status(L, keep_samples(&s, p, pool));
  pk_check_status(L, keep_events(&s, p));
  push_nodes(L, s.profile, p, pool);
  push_samples(L, &s, p, pool);
  push_events(L, &p->log, s.profile->log.start, pool);
  lua_pushnumber(L, s.least);
  return 5;
}

/* Graphs and lines */

/* As the bits of `flags` are documented. */
static double public_flags(uint32_t flags) {
  return flags & (PK_HAS_ALL | PK_ESTIMATED | PK_SELF_ESTIMATED);
}

static void add_figures(pk_columns *out, pk_id caller, pk_id function, const pk_figures *f) {
  pk_columns_add(out,
                 (double[]){caller, function, pk_number_real(f->self), pk_number_real(f->total),
                            (double)f->calls, (double)f->primitive, public_flags(f->flags)});
}

/* (graph, limit) gives functions, arcs, and the cost below which arcs were left out. */
static int profile_pack_graph(lua_State *L) {
  size_t limit = pk_check_limit(L, LIMIT);
  pk_pool *pool = pk_new_pool(L);
  const pk_graph *graph = pk_check_graph_of(L, 2, pk_check_profile(L, 1));
  const char *const *names =
      NAMES("caller", "fn", "self", "total", "calls", "primitive_calls", "flags");
  pk_columns out = pk_columns_start(L, pool, names, graph->function_count);
  for (pk_id f = 1; f <= graph->function_count; f++) {
    if (graph->functions[f].flags & PK_PRESENT) {
      add_figures(&out, 0, f, &graph->functions[f]);
    }
  }
  pk_columns_push(L, &out);
  double *weights;
  pk_check_status(L, PK_TAKE(pool, weights, graph->arc_count + 1));
  for (size_t a = 0; a < graph->arc_count; a++) {
    weights[a] = pk_number_size(graph->arcs[a].figures.total);
  }
  double least = pk_least_weight(weights, graph->arc_count, limit);
  out = pk_columns_start(L, pool, names, graph->arc_count < limit ? graph->arc_count : limit);
  for (size_t a = 0; a < graph->arc_count; a++) {
    if (weights[a] >= least) {
      add_figures(&out, graph->arcs[a].caller, graph->arcs[a].callee, &graph->arcs[a].figures);
    }
  }
  pk_columns_push(L, &out);
  lua_pushnumber(L, least);
  return 3;
}

/* (metric, limit, graph or nil, table for files) gives the lines and their calls, and the cost
 * below which they were left out. */
static int profile_pack_lines(lua_State *L) {
  enum { METRIC = 2, GRAPH = 4 };
  luaL_checktype(L, FILES, LUA_TTABLE);
  size_t limit = pk_check_limit(L, LIMIT);
  pk_pool *pool = pk_new_pool(L);
  pk_lines *lines = &new_packing(L)->lines;
  const pk_profile *profile = pk_check_profile(L, 1);
  lines->metric = pk_check_id(L, METRIC, profile->metric_count, "a metric") - 1;
  lines->graph = lua_isnil(L, GRAPH) ? NULL : pk_check_graph_of(L, GRAPH, profile);
  bool *wanted;
  pk_check_status(L, PK_TAKE(pool, wanted, profile->functions.count + 1));
  memset(wanted, true, (profile->functions.count + 1) * sizeof *wanted);
  lines->wanted = wanted;
  pk_check_status(L, pk_lines_fill(lines, profile, pool));
  const pk_table *rows = &lines->rows;
  double *weights;
  pk_check_status(L, PK_TAKE(pool, weights, rows->count + 1));
  for (pk_id row = 1; row <= rows->count; row++) {
    weights[row] = fmax(fabs(cell(rows, row, PK_LINE_SELF)), fabs(cell(rows, row, PK_LINE_TOTAL)));
  }
  double least = pk_least_weight(weights + 1, rows->count, limit);
  pk_columns out = pk_columns_start(
      L, pool, NAMES("fn", "file", "line", "callee", "self", "total", "calls", "flags"),
      rows->count < limit ? rows->count : limit);
  for (pk_id row = 1; row <= rows->count; row++) {
    pk_line key = ((const pk_line *)rows->keys)[row];
    uint32_t flags = PK_HAS_SELF | PK_HAS_TOTAL |
                     (cell(rows, row, PK_LINE_IS_COUNTED) != 0 ? PK_HAS_CALLS : 0) |
                     (cell(rows, row, PK_LINE_IS_ESTIMATE) != 0 ? PK_ESTIMATED : 0);
    if (weights[row] >= least) {
      pk_columns_add(&out, (double[]){key.at.function, note_file(L, FILES, profile, key.at),
                                      key.at.line, key.callee, cell(rows, row, PK_LINE_SELF),
                                      cell(rows, row, PK_LINE_TOTAL),
                                      cell(rows, row, PK_LINE_CALLS), flags});
    }
  }
  pk_columns_push(L, &out);
  lua_pushnumber(L, least);
  return 2;
}

static int base64(lua_State *L) {
  static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  pk_text from = pk_check_text(L, 1, "what is encoded");
  size_t size = (from.size + 2) / 3 * 4;
  luaL_Buffer buffer;
  char *to = luaL_buffinitsize(L, &buffer, size);
  for (size_t at = 0; at < from.size; at += 3) {
    uint32_t group = 0;
    for (size_t i = at; i < at + 3; i++) {
      group = group << 8 | (i < from.size ? (unsigned char)from.bytes[i] : 0U);
    }
    for (size_t i = 0; i < 4; i++) {
      *to++ = (char)(at + i <= from.size ? DIGITS[group >> (18 - 6 * i) & 63] : '=');
    }
  }
  luaL_pushresultsize(&buffer, size);
  return 1;
}

void pk_open_pack(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"pack_stacks", profile_pack_stacks},
      {"pack_graph", profile_pack_graph},
      {"pack_lines", profile_pack_lines},
      {NULL, NULL},
  };
  pk_define_type(L, PK_STORE, methods, NULL);
  pk_define_type(L, PACKING, (const luaL_Reg[]){{NULL, NULL}}, packing_release);
  lua_pushcfunction(L, base64);
  lua_setfield(L, -2, "base64");
}
