/* The inside of a filter, so that formats can apply its parts as early as each can. */
#ifndef GCT_FORMAT_FILTER_H
#define GCT_FORMAT_FILTER_H

#include "event/match.h"

#include <glib.h>

struct gct_range {
    uint64_t first;
    uint64_t last;
};

/* The sieve has a cell for each small stretch of addresses, and stretches far apart share one. If
 * the cell of X is clear, nothing searched lies from X to GCT_SIEVE_REACH bytes past it. */
#define GCT_SIEVE_CELLS 16384U
#define GCT_SIEVE_CELL_BYTES 64U
#define GCT_SIEVE_REACH 256U

static inline size_t gct_sieve_cell(uint64_t address)
{
    return (size_t)(address / GCT_SIEVE_CELL_BYTES % GCT_SIEVE_CELLS);
}

struct gct_filter {
    bool some_kinds;
    bool kinds[GCT_KIND_LIMIT];
    bool landmarks[GCT_KIND_LIMIT];
    struct gct_range entries;
    struct gct_range times;
    /* Sorted arrays of uint64_t. */
    GArray *threads;
    GArray *addresses;
    GArray *vtables;
    struct gct_arithmetic arithmetic;
    uint8_t sieve[GCT_SIEVE_CELLS];
};

static inline bool gct_range_overlaps(struct gct_range range, uint64_t first, uint64_t last)
{
    return first <= range.last && last >= range.first;
}

static inline bool gct_filter_searches(const gct_filter *filter)
{
    return filter->addresses->len > 0 || filter->vtables->len > 0;
}

static inline bool gct_filter_only_skips_start(const gct_filter *filter)
{
    return !filter->some_kinds && !gct_filter_searches(filter) && filter->threads->len == 0 &&
           filter->entries.last == UINT64_MAX && filter->times.first == 0 &&
           filter->times.last == UINT64_MAX;
}

/* Whether it passes every entry and time. */
static inline bool gct_filter_is_unbounded(const gct_filter *filter)
{
    return filter->entries.first == 0 && filter->entries.last == UINT64_MAX &&
           filter->times.first == 0 && filter->times.last == UINT64_MAX;
}

/* Whether events of this kind have to hit something. */
static inline bool gct_filter_tests_kind(const gct_filter *filter, unsigned kind)
{
    return gct_filter_searches(filter) && !filter->landmarks[kind];
}

/* False if no event of this kind can pass. */
bool gct_filter_wants_kind(const gct_filter *filter, unsigned kind,
                           const struct gct_schema *schema);

bool gct_filter_has_thread(const gct_filter *filter, uint64_t thread);

static inline bool gct_filter_wants_context(const gct_filter *filter, uint64_t time_ns,
                                            uint64_t thread)
{
    return gct_range_overlaps(filter->times, time_ns, time_ns) &&
           (filter->threads->len == 0 || gct_filter_has_thread(filter, thread));
}

/* For a filter that searches, and events whose fields are in columns. Sets an event's byte to 0 if
 * it is sure to hit nothing, and else to 1. */
void gct_filter_sift(const gct_filter *filter, const struct gct_schema *schema,
                     const uint64_t *const fields[GCT_MAX_FIELDS], size_t count, uint8_t *may_hit);

/* For a filter that searches. */
bool gct_filter_hits(const gct_filter *filter, const struct gct_schema *schema,
                     const struct gct_event *event);

/* The whole test. */
static inline bool gct_filter_accepts(const gct_filter *filter, const struct gct_schema *schema,
                                      const struct gct_event *event)
{
    return (!filter->some_kinds || filter->kinds[event->kind] || filter->landmarks[event->kind]) &&
           gct_range_overlaps(filter->entries, event->entry, event->entry) &&
           gct_filter_wants_context(filter, event->time_ns, event->thread) &&
           (!gct_filter_searches(filter) || gct_filter_hits(filter, schema, event));
}

#endif
