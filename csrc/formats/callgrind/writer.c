#include "formats/callgrind/writer.h"

#include <stdlib.h>

#include "core/instruction.h"
#include "core/sample_order.h"

#define PUT(literal) PK_PUT_LITERAL(&w->out, literal)

static void put_number(pk_callgrind_writer *w, char before, int64_t value) {
  pk_put_decimal(&w->out, before, (uint64_t)value);
}

static void put_word(pk_callgrind_writer *w, pk_comment_word word) {
  PUT(" ");
  pk_put(&w->out, w->words[word]);
}

static void start_comment(pk_callgrind_writer *w, pk_comment_word kind) {
  pk_put(&w->out, w->words[PK_WORD_MARK]);
  put_word(w, kind);
}

/* Readers end a name at a line break, and trim it. */
static void put_name(pk_callgrind_writer *w, pk_id string) {
  static const char HEX[] = "0123456789abcdef";
  pk_text name = string != 0 ? pk_strings_get(&w->g.profile->strings, string) : (pk_text){"???", 3};
  size_t written = 0;
  for (size_t i = 0; i < name.size; i++) {
    unsigned char byte = (unsigned char)name.bytes[i];
    bool is_blank = byte == ' ' || (byte >= '\t' && byte <= '\r');
    if (byte == '\0' || byte == '\r' || byte == '\n' ||
        (is_blank && (i == 0 || i == name.size - 1))) {
      pk_put(&w->out, (pk_text){name.bytes + written, i - written});
      pk_put(&w->out, (pk_text){(char[]){'\\', 'x', HEX[byte / 16], HEX[byte % 16]}, 4});
      written = i + 1;
    }
  }
  pk_put(&w->out, (pk_text){name.bytes + written, name.size - written});
}

/* A line such as `fl=(7) name` the first time, and then `fl=(7)`. */
static void refer(pk_callgrind_writer *w, const char *key, pk_numbering *kind, pk_id id,
                  pk_id name) {
  bool is_new = kind->numbers[id] == 0;
  kind->numbers[id] = is_new ? ++kind->count : kind->numbers[id];
  pk_put(&w->out, (pk_text){key, strlen(key)});
  put_number(w, '(', kind->numbers[id]);
  PUT(")");
  if (is_new) {
    PUT(" ");
    put_name(w, name);
  }
  PUT("\n");
}

static void refer_to_function(pk_callgrind_writer *w, const char *key, pk_id id) {
  pk_function function = pk_function_at(w->g.profile, id);
  if (w->functions.numbers[id] == 0 && (function.line != 0 || function.column != 0)) {
    start_comment(w, PK_WORD_DEFINED);
    put_number(w, ' ', w->functions.count + 1);
    put_number(w, ' ', function.line);
    put_number(w, ' ', function.column);
    PUT("\n");
  }
  refer(w, key, &w->functions, id, function.name);
}

/* File 0 is the function's own. */
static void enter_file(pk_callgrind_writer *w, pk_id function, pk_id file) {
  pk_id own = pk_function_at(w->g.profile, function).file;
  file = file != 0 ? file : own;
  if (file != w->source) {
    refer(w, file == own ? "fe=" : "fi=", &w->files, file, file);
    w->source = file;
  }
}

static void put_costs(pk_callgrind_writer *w, const int64_t *costs, size_t count) {
  for (size_t event = 0; event < count; event++) {
    put_number(w, ' ', costs[event]);
  }
}

/* The line of a sample in the list. Its function is 0 past the end, and its file 0 if it is the
 * function's own. */
static pk_location line_at(const pk_callgrind_writer *w, const pk_id *sample) {
  const pk_profile *profile = w->g.profile;
  if (*sample == 0) {
    return (pk_location){0};
  }
  pk_sample key = pk_sample_at(profile, *sample);
  pk_id f = pk_sample_function(profile, *sample);
  bool is_own = key.line == 0 || key.file == pk_function_at(profile, f).file;
  return (pk_location){f, is_own ? 0 : key.file, key.line};
}

/* Writes one row for a run of samples on one line. Gives the sample after it. */
static const pk_id *write_row(pk_callgrind_writer *w, const pk_id *sample) {
  pk_location first = line_at(w, sample), at = first;
  size_t count = 1;
  memset(w->costs, 0, w->g.event_count * sizeof *w->costs);
  for (; memcmp(&at, &first, sizeof at) == 0; at = line_at(w, ++sample)) {
    for (size_t event = 0; event < w->g.event_count; event++) {
      w->costs[event] += pk_whole_cost(w->g.profile, &w->g.events[event], *sample);
      count = w->costs[event] != 0 && event >= count ? event + 1 : count;
    }
  }
  enter_file(w, first.function, first.file);
  put_number(w, '\0', first.line);
  put_costs(w, w->costs, count);
  PUT("\n");
  return sample;
}

/* Writes the rows that are in the function's own file, or the others. Gives whether it has any. */
static bool write_self_costs(pk_callgrind_writer *w, pk_id f, bool in_own_file) {
  bool has_any = false;
  for (const pk_id *sample = w->samples + w->first_sample[f]; line_at(w, sample).function == f;) {
    bool is_wanted = (line_at(w, sample).file == 0) == in_own_file;
    sample = is_wanted ? write_row(w, sample) : sample + 1;
    has_any |= is_wanted;
  }
  return has_any;
}

/* A count is never 0, or callgrind_annotate would take the cost for the caller's own. */
static void write_call(pk_callgrind_writer *w, pk_id a, pk_location from, int64_t calls,
                       const int64_t *costs) {
  const pk_arc *arc = &w->g.graph.arcs[a];
  pk_function callee = pk_function_at(w->g.profile, arc->callee);
  pk_call_marks marks = {calls > 0, w->g.arc_totals.is_estimate[a]};
  if (marks.are_counted != w->marks.are_counted || marks.are_estimated != w->marks.are_estimated) {
    w->marks = marks;
    start_comment(w, PK_WORD_CALLS);
    put_word(w, marks.are_counted ? PK_WORD_COUNTED : PK_WORD_UNCOUNTED);
    put_word(w, marks.are_estimated ? PK_WORD_ESTIMATED : PK_WORD_MEASURED);
    PUT("\n");
  }
  enter_file(w, arc->caller, from.file);
  if (callee.module != pk_function_at(w->g.profile, arc->caller).module) {
    refer(w, "cob=", &w->objects, callee.module, callee.module);
  }
  if (callee.file != w->source) {
    refer(w, "cfi=", &w->files, callee.file, callee.file);
  }
  refer_to_function(w, "cfn=", arc->callee);
  PUT("calls");
  put_number(w, '=', calls > 0 ? calls : 1);
  put_number(w, ' ', callee.line);
  put_number(w, '\n', from.line);
  put_costs(w, costs, w->g.event_count);
  PUT("\n");
}

static int64_t calls_from(const pk_callgrind_writer *w, pk_id line) {
  return pk_table_get(&w->g.lines, line, PK_LINE_CALLS).value.integer;
}

/* The first line from this one on that can be written: no part of a counted arc has 0 calls. */
static pk_id usable_line(const pk_callgrind_writer *w, pk_id line, bool is_counted) {
  while (line != 0 && is_counted && calls_from(w, line) <= 0) {
    line = w->g.next_line[line];
  }
  return line;
}

/* Writes an arc's calls by the line that they were made from. The parts add up to the arc, so under
 * recursion later lines get less than their totals. */
static void write_arc(pk_callgrind_writer *w, pk_id a) {
  const pk_callgrind_graph *g = &w->g;
  bool is_counted = pk_is_counted(&g->graph.arcs[a].figures), has_rest = true;
  int64_t calls_left = is_counted ? g->graph.arcs[a].figures.calls : 0;
  memcpy(w->rest, g->arc_totals.totals + a * g->event_count, g->event_count * sizeof *w->rest);
  for (pk_id line = usable_line(w, g->first_line[a], is_counted), next; line != 0; line = next) {
    int64_t calls = is_counted ? calls_from(w, line) : 0;
    next = usable_line(w, g->next_line[line], is_counted);
    calls_left -= calls;
    bool takes_all = is_counted && calls_left <= 0 && next == 0;
    has_rest = calls_left > 0;
    for (size_t event = 0; event < g->event_count; event++) {
      int64_t total = g->line_totals.totals[line * g->event_count + event];
      w->costs[event] = takes_all || total > w->rest[event] ? w->rest[event] : total;
      w->rest[event] -= w->costs[event];
      has_rest |= w->rest[event] > 0;
    }
    write_call(w, a, ((const pk_line *)g->lines.keys)[line].at, calls, w->costs);
  }
  if (has_rest) {
    write_call(w, a, (pk_location){0}, calls_left, w->rest);
  }
}

static void put_count(pk_callgrind_writer *w, bool is_known, int64_t count) {
  is_known ? put_number(w, ' ', count) : put_word(w, PK_WORD_UNKNOWN);
}

static void write_figures(pk_callgrind_writer *w, pk_id f) {
  const pk_figures *figures = &w->g.graph.functions[f];
  start_comment(w, PK_WORD_FIGURES);
  put_count(w, figures->flags & PK_HAS_CALLS, figures->calls);
  put_count(w, figures->flags & PK_HAS_PRIMITIVE, figures->primitive);
  if (figures->flags & PK_HAS_TOTAL) {
    put_word(w, w->g.function_totals.is_estimate[f] ? PK_WORD_ESTIMATED : PK_WORD_MEASURED);
    put_costs(w, w->g.function_totals.totals + f * w->g.event_count, w->g.event_count);
  }
  PUT("\n");
}

static void write_block(pk_callgrind_writer *w, pk_id f) {
  pk_function function = pk_function_at(w->g.profile, f);
  refer(w, "\nob=", &w->objects, function.module, function.module);
  refer(w, "fl=", &w->files, function.file, function.file);
  refer_to_function(w, "fn=", f);
  w->source = function.file;
  if (!write_self_costs(w, f, true)) {
    PUT("0 0\n");
  }
  write_self_costs(w, f, false);
  for (pk_id a = w->g.graph.first_arc[f]; a < w->g.graph.first_arc[f + 1]; a++) {
    write_arc(w, a);
  }
  enter_file(w, f, 0);
  if (w->g.needs_figures[f]) {
    write_figures(w, f);
  }
}

static pk_status list_samples(pk_callgrind_writer *w, pk_pool *pool) {
  const pk_profile *profile = w->g.profile;
  PK_TRY(PK_TAKE(pool, w->samples, profile->samples.count + 1));
  PK_TRY(PK_TAKE(pool, w->first_sample, profile->functions.count + 1));
  PK_TRY(pk_sort_samples(profile, PK_BY_FUNCTION, w->samples, pool));
  PK_TRY(pk_gather_instructions(profile, w->samples, pool));
  for (pk_id at = (pk_id)profile->samples.count; at > 0; at--) {
    w->first_sample[pk_sample_function(profile, w->samples[at - 1])] = at - 1;
    for (size_t event = 0; event < w->g.event_count; event++) {
      int64_t cost = pk_whole_cost(profile, &w->g.events[event], at), *total = &w->totals[event];
      PK_TRY(cost < 0 || __builtin_add_overflow(*total, cost, total) ? PK_OVERFLOW : PK_OK);
    }
  }
  return PK_OK;
}

pk_status pk_callgrind_writer_start(pk_callgrind_writer *w, pk_pool *pool) {
  const pk_profile *profile = w->g.profile;
  const pk_graph *graph = &w->g.graph;
  pk_rank *ranks;
  PK_TRY(pk_callgrind_graph_fill(&w->g, pool));
  PK_TRY(PK_TAKE(pool, w->totals, w->g.event_count));
  PK_TRY(PK_TAKE(pool, w->costs, w->g.event_count));
  PK_TRY(PK_TAKE(pool, w->rest, w->g.event_count));
  PK_TRY(PK_TAKE(pool, w->objects.numbers, profile->strings.count + 1));
  PK_TRY(PK_TAKE(pool, w->files.numbers, profile->strings.count + 1));
  PK_TRY(PK_TAKE(pool, w->functions.numbers, profile->functions.count + 1));
  PK_TRY(PK_TAKE(pool, ranks, profile->functions.count));
  w->next = ranks;
  w->end = ranks + pk_rank_functions(profile, graph, (pk_ranking){PK_BY_SELF, SIZE_MAX, 0}, ranks);
  w->marks = (pk_call_marks){graph->arc_count == 0, w->g.is_estimated};
  for (size_t a = 0; a < graph->arc_count; a++) {
    w->marks.are_counted |= (graph->arcs[a].figures.flags & PK_HAS_CALLS) != 0;
    w->marks.are_estimated |= w->g.arc_totals.is_estimate[a];
  }
  return list_samples(w, pool);
}

pk_status pk_callgrind_write(pk_callgrind_writer *w) {
  for (; w->next < w->end && w->out.buffer.size < PK_OUTPUT_PIECE; w->next++) {
    write_block(w, w->next->function);
  }
  return w->out.status;
}

void pk_callgrind_writer_free(pk_callgrind_writer *w) {
  pk_callgrind_graph_free(&w->g);
  free(w->out.buffer.bytes);
  *w = (pk_callgrind_writer){0};
}
