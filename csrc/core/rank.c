#include "core/rank.h"

#include <stdlib.h>

static pk_number key_of(const pk_figures *figures, pk_rank_key key) {
  pk_number unknown = pk_real(-INFINITY);
  bool has_total = figures->flags & PK_HAS_TOTAL, has_calls = figures->flags & PK_HAS_CALLS;
  bool has_primitive = figures->flags & PK_HAS_PRIMITIVE;
  /* A total counts recursion once, so it is spread over the outermost calls. */
  double calls = (double)figures->calls,
         outermost = has_primitive ? (double)figures->primitive : calls;
  switch (key) {
  case PK_BY_SELF:
    return figures->self;
  case PK_BY_TOTAL:
    return has_total ? figures->total : unknown;
  case PK_BY_CALLS:
    return has_calls ? pk_integer(figures->calls) : unknown;
  case PK_BY_SELF_PER_CALL:
    return has_calls && calls > 0 ? pk_number_share(figures->self, 1, calls) : unknown;
  case PK_BY_TOTAL_PER_CALL:
    return has_total && has_calls && outermost > 0 ? pk_number_share(figures->total, 1, outermost)
                                                   : unknown;
  default:
    return unknown;
  }
}

static int compare_ranks(const void *left, const void *right) {
  const pk_rank *a = left, *b = right;
  int order = pk_number_compare(b->key, a->key);
  order = order != 0 ? order : pk_number_compare(b->total, a->total);
  order = order != 0 ? order : pk_text_compare(a->name, b->name);
  return order != 0 ? order : (a->function > b->function) - (a->function < b->function);
}

/* An insertion sort that forgets whatever falls past the limit. */
static void sort_first(pk_rank *ranks, size_t count, size_t limit) {
  for (size_t i = 1; i < count; i++) {
    pk_rank rank = ranks[i];
    size_t at = i < limit ? i : limit;
    for (; at > 0 && compare_ranks(&rank, &ranks[at - 1]) < 0; at--) {
      ranks[at] = ranks[at - 1];
    }
    ranks[at] = rank;
  }
}

size_t pk_rank_functions(const pk_profile *profile, const pk_graph *graph, pk_ranking ranking,
                         pk_rank *ranks) {
  size_t count = 0;
  for (pk_id f = 1; f <= graph->function_count; f++) {
    const pk_figures *figures = &graph->functions[f];
    double size = fmax(pk_number_size(figures->self), pk_number_size(figures->total));
    if (figures->flags & PK_PRESENT && !(size < ranking.least)) {
      pk_text name = pk_strings_get(&profile->strings, pk_function_at(profile, f).name);
      pk_number total = ranking.key == PK_BY_NAME ? pk_integer(0) : figures->total;
      ranks[count++] = (pk_rank){key_of(figures, ranking.key), total, name, f};
    }
  }
  enum { FEW = 64 };
  if (ranking.limit <= FEW) {
    sort_first(ranks, count, ranking.limit);
  } else {
    qsort(ranks, count, sizeof *ranks, compare_ranks);
  }
  return count < ranking.limit ? count : ranking.limit;
}

size_t pk_count_functions(const pk_graph *graph) {
  size_t count = 0;
  for (pk_id f = 1; f <= graph->function_count; f++) {
    count += (graph->functions[f].flags & PK_PRESENT) != 0;
  }
  return count;
}
