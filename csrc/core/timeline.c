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

/* The last bucket that starts at or before `time`, or else the first. Events come nearly in order,
 * so it is mostly that of the last one. */
static size_t bucket_at(const pk_timeline *t, int64_t time, size_t last) {
  if (t->edges[last] <= time && time < t->edges[last + 1]) {
    return last;
  }
  size_t low = 0, high = t->bucket_count;
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    *(t->edges[middle] <= time ? &low : &high) = middle;
  }
  return low;
}

/* Adds to series 0, and to those in a list. */
PK_INLINE void add(const pk_timeline *t, const series_link *links, series_link at, size_t bucket,
                   pk_number amount) {
  t->costs[bucket] = pk_number_add(t->costs[bucket], amount);
  for (; at.series != 0; at = links[at.next]) {
    pk_number *cost = &t->costs[at.series * t->bucket_count + bucket];
    *cost = pk_number_add(*cost, amount);
  }
}

static pk_time_range range_of(const pk_timeline *t, size_t bucket) {
  return (pk_time_range){t->edges[bucket], t->edges[bucket + 1]};
}

/* Gives each sample the start of its list, which saves every event two cache misses. */
static pk_status link_samples(const pk_timeline *t, const pk_profile *profile, series_link **links,
                              series_link **firsts, pk_pool *scratch) {
  PK_TRY(PK_TAKE(scratch, *links, profile->nodes.count + 1));
  PK_TRY(PK_TAKE(scratch, *firsts, profile->samples.count + 1));
  if (t->by_labels == NULL) {
    link_series(t, profile, *links);
  }
  for (pk_id id = 1; id <= profile->samples.count && t->series_count > 0; id++) {
    pk_sample sample = pk_sample_at(profile, id);
    (*firsts)[id] = t->by_labels != NULL ? (series_link){t->by_labels[sample.labels], 0}
                                         : (*links)[sample.node];
  }
  return PK_OK;
}

pk_status pk_timeline_fill(pk_timeline *t, const pk_profile *profile, pk_pool *scratch) {
  series_link *links, *firsts;
  PK_TRY(link_samples(t, profile, &links, &firsts, scratch));
  size_t bucket = 0;
  for (pk_event_reader r = {0}; pk_time_log_next(&profile->log, &r);) {
    if (r.event.column != PK_SELF(t->metric)) {
      continue;
    }
    series_link first = firsts[t->series_count > 0 ? r.event.sample : 0];
    bucket = bucket_at(t, r.event.when.time, bucket);
    if (pk_is_within(&r.event.when, range_of(t, bucket))) {
      add(t, links, first, bucket, r.event.amount);
      continue;
    }
    int64_t end = r.event.when.time + r.event.when.duration;
    for (size_t b = bucket; b < t->bucket_count && t->edges[b] <= end; b++) {
      pk_event part = r.event;
      if (pk_event_clip(&part, range_of(t, b), &t->is_estimate)) {
        add(t, links, first, b, part.amount);
      }
    }
  }
  return PK_OK;
}
