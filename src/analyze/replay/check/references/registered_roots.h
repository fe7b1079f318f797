/* The ranges of roots that are registered at one point of a trace. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REFERENCES_REGISTERED_ROOTS_H
#define GCT_ANALYZE_REPLAY_CHECK_REFERENCES_REGISTERED_ROOTS_H

#include "analyze/replay/model/guarantees.h"

struct gct_registered_range {
    struct gct_address_range extent;
    uint64_t source;
    uint64_t registered_at;
};

#define GCT_ROOT_PAGE_BYTES 4096U
#define GCT_ROOT_PAGES 4096U

struct gct_registered_roots {
    /* Whether a range has ever touched a page with this remainder. Every store and scan asks for
     * its slot, and this answers most of them without a search. */
    bool has_page[GCT_ROOT_PAGES];
    struct gct_range_set set;
    GHashTable *weak_sources; /* those whose roots do not always keep their targets alive */
};

void gct_registered_roots_init(struct gct_registered_roots *ranges);
void gct_registered_roots_clear(struct gct_registered_roots *ranges);

/* Takes a `root_register`, `root_unregister` or `root_source` event. */
void gct_registered_roots_apply(struct gct_registered_roots *ranges, const struct gct_event *event);

/* Returns the range around an address, or NULL if there is none or its roots are weak. */
static inline const struct gct_registered_range *
gct_strong_roots_around(const struct gct_registered_roots *ranges, uint64_t address)
{
    if (!ranges->has_page[address / GCT_ROOT_PAGE_BYTES % GCT_ROOT_PAGES])
        return NULL;
    const struct gct_registered_range *range = gct_range_set_find(&ranges->set, address);
    return range && !g_hash_table_contains(ranges->weak_sources, GCT_KEY(range->source)) ? range
                                                                                         : NULL;
}

#endif
