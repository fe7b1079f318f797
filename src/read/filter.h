/* The inside of a filter. Formats see it so that each can apply the parts of a filter as early as
 * possible.
 *
 * A filter searches if it has addresses or vtables. An event that one of them matches is a hit (see
 * event/match.h). A landmark is a kind whose events pass without having to hit anything.
 *
 * Matching is slow, so a search first consults the prefilter, a table that can prove that an event
 * hits nothing. This makes a search about twice as fast. The prefilter has one cell for each 64
 * bytes of addresses, and addresses that are far apart share a cell. If the cell of address X is
 * clear, nothing that is searched for lies between X and GCT_PREFILTER_REACH bytes after it. */
#ifndef GCT_READ_FILTER_H
#define GCT_READ_FILTER_H

#include "event/match.h"

#include <glib.h>

struct gct_range {
    uint64_t first;
    uint64_t last;
};

#define GCT_PREFILTER_CELLS 16384U
#define GCT_PREFILTER_CELL_BYTES 64U
#define GCT_PREFILTER_REACH 256U

static inline size_t gct_prefilter_cell(uint64_t address)
{
    return (size_t)(address / GCT_PREFILTER_CELL_BYTES % GCT_PREFILTER_CELLS);
}

struct gct_filter {
    bool some_kinds;
    bool kinds[GCT_KIND_LIMIT];
    bool landmarks[GCT_KIND_LIMIT];
    struct gct_range entries;
    struct gct_range times;
    /* These three are sorted arrays of uint64_t. */
    GArray *threads;
    GArray *addresses;
    GArray *vtables;
    struct gct_arithmetic arithmetic;
    uint8_t prefilter[GCT_PREFILTER_CELLS];
};

static inline bool gct_range_overlaps(struct gct_range range, uint64_t first, uint64_t last)
{
    return first <= range.last && last >= range.first;
}

static inline bool gct_filter_searches(const gct_filter *filter)
{
    return filter->addresses->len > 0 || filter->vtables->len > 0;
}

/* Whether the filter passes every event from its first entry on. */
static inline bool gct_filter_only_skips_start(const gct_filter *filter)
{
    return !filter->some_kinds && !gct_filter_searches(filter) && filter->threads->len == 0 &&
           filter->entries.last == UINT64_MAX && filter->times.first == 0 &&
           filter->times.last == UINT64_MAX;
}

/* Whether the filter's ranges include every entry and every time. */
static inline bool gct_filter_is_unbounded(const gct_filter *filter)
{
    return filter->entries.first == 0 && filter->entries.last == UINT64_MAX &&
           filter->times.first == 0 && filter->times.last == UINT64_MAX;
}

/* Whether the kinds and landmarks that were added let events of this kind through. */
static inline bool gct_filter_allows_kind(const gct_filter *filter, unsigned kind)
{
    return !filter->some_kinds || filter->kinds[kind] || filter->landmarks[kind];
}

/* Whether neither filter searches, and both have the same ranges and threads. */
bool gct_filters_differ_only_in_kinds(const gct_filter *a, const gct_filter *b);

/* Returns a new filter that has the ranges and threads of `model`, and nothing else. */
gct_filter *gct_filter_copy_scope(const gct_filter *model);

/* Whether an event of this kind passes only if it is a hit. */
static inline bool gct_filter_tests_kind(const gct_filter *filter, unsigned kind)
{
    return gct_filter_searches(filter) && !filter->landmarks[kind];
}

/* Returns false if no event of this kind can pass. */
bool gct_filter_wants_kind(const gct_filter *filter, unsigned kind,
                           const struct gct_schema *schema);

bool gct_filter_has_thread(const gct_filter *filter, uint64_t thread);

static inline bool gct_filter_wants_context(const gct_filter *filter, uint64_t time_ns,
                                            uint64_t thread)
{
    return gct_range_overlaps(filter->times, time_ns, time_ns) &&
           (filter->threads->len == 0 || gct_filter_has_thread(filter, thread));
}

/* Applies the prefilter to `count` events whose fields are in columns. Sets an event's byte in
 * `may_hit` to 0 if it certainly hits nothing, and otherwise to 1. The filter must search. */
void gct_filter_prefilter_rows(const gct_filter *filter, const struct gct_schema *schema,
                               const uint64_t *const fields[GCT_MAX_FIELDS], size_t count,
                               uint8_t *may_hit);

/* Whether the event is a hit or a landmark. The filter must search. */
bool gct_filter_hits(const gct_filter *filter, const struct gct_schema *schema,
                     const struct gct_event *event);

/* Applies every part of the filter to an event. */
static inline bool gct_filter_accepts(const gct_filter *filter, const struct gct_schema *schema,
                                      const struct gct_event *event)
{
    return gct_filter_allows_kind(filter, event->kind) &&
           gct_range_overlaps(filter->entries, event->entry, event->entry) &&
           gct_filter_wants_context(filter, event->time_ns, event->thread) &&
           (!gct_filter_searches(filter) || gct_filter_hits(filter, schema, event));
}

#endif
