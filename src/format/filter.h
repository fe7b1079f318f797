/* The inside of a filter, so that formats can apply its parts as early as each can. */
#ifndef GCT_FORMAT_FILTER_H
#define GCT_FORMAT_FILTER_H

#include "event/match.h"

#include <glib.h>

struct gct_range {
    uint64_t first;
    uint64_t last;
};

struct gct_filter {
    bool some_kinds;
    bool kinds[GCT_KIND_LIMIT];
    struct gct_range entries;
    struct gct_range times;
    /* Sorted arrays of uint64_t. */
    GArray *threads;
    GArray *addresses;
    GArray *vtables;
};

static inline bool gct_range_overlaps(struct gct_range range, uint64_t first, uint64_t last)
{
    return first <= range.last && last >= range.first;
}

static inline bool gct_filter_searches(const gct_filter *filter)
{
    return filter->addresses->len > 0 || filter->vtables->len > 0;
}

/* False if no event of this kind can pass. */
bool gct_filter_wants_kind(const gct_filter *filter, unsigned kind,
                           const struct gct_schema *schema);

bool gct_filter_wants_context(const gct_filter *filter, uint64_t time_ns, uint64_t thread);

/* For a filter that searches. */
bool gct_filter_hits(const gct_filter *filter, const struct gct_schema *schema,
                     const struct gct_event *event);

#endif
