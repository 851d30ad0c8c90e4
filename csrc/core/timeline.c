#include "core/timeline.h"

/* By node: the series that its cost goes to, as a list through the nodes above it. */
typedef struct {
  pk_id series, next;
} series_link;

static void link_series(const pk_timeline *t, const pk_profile *profile, series_link *links) {
  for (pk_id id = 1; id <= profile->nodes.count; id++) {
    pk_node node = pk_node_at(profile, id);
    pk_id series = t->by_function[node.function], above = t->is_inclusive ? node.parent : 0;
    for (pk_id at = above; at != 0 && series != 0; at = links[at].next) {
      series = links[at].series == series ? 0 : series; /* recursion counts once */
    }
    links[id] = series != 0 ? (series_link){series, above} : links[above];
  }
}

/* The last bucket that starts at or before `time`, or else the first. */
static size_t bucket_at(const pk_timeline *t, int64_t time) {
  size_t low = 0, high = t->bucket_count;
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    *(t->edges[middle] <= time ? &low : &high) = middle;
  }
  return low;
}

static void add(const pk_timeline *t, pk_id series, size_t bucket, pk_number amount) {
  pk_number *cost = &t->costs[series * t->bucket_count + bucket];
  *cost = pk_number_add(*cost, amount);
}

pk_status pk_timeline_fill(pk_timeline *t, const pk_profile *profile, pk_pool *scratch) {
  series_link *links;
  PK_TRY(PK_TAKE(scratch, links, profile->nodes.count + 1));
  if (t->by_labels == NULL) {
    link_series(t, profile, links);
  }
  for (pk_event_reader r = {0}; pk_time_log_next(&profile->log, &r);) {
    if (r.event.column != PK_SELF(t->metric)) {
      continue;
    }
    pk_sample sample = pk_sample_at(profile, r.event.sample);
    series_link first =
        t->by_labels != NULL ? (series_link){t->by_labels[sample.labels], 0} : links[sample.node];
    for (size_t b = bucket_at(t, r.event.when.time); b < t->bucket_count; b++) {
      pk_event part = r.event;
      if (t->edges[b] > part.when.time + part.when.duration) {
        break;
      }
      if (!pk_event_clip(&part, (pk_time_range){t->edges[b], t->edges[b + 1]})) {
        continue;
      }
      t->is_estimate |= part.is_merged && part.when.duration != r.event.when.duration;
      add(t, 0, b, part.amount);
      for (series_link at = first; at.series != 0; at = links[at.next]) {
        add(t, at.series, b, part.amount);
      }
    }
  }
  return PK_OK;
}
