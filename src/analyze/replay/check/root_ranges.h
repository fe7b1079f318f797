/* The ranges of roots that are registered at one point of a trace. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_ROOT_RANGES_H
#define GCT_ANALYZE_REPLAY_CHECK_ROOT_RANGES_H

#include "analyze/replay/model/guarantees.h"

struct gct_root_range {
    struct gct_address_range extent;
    uint64_t source;
    uint64_t registered_at;
};

struct gct_root_ranges {
    struct gct_range_set set;
    GHashTable *weak_sources; /* those whose roots do not always keep their targets alive */
};

void gct_root_ranges_init(struct gct_root_ranges *ranges);
void gct_root_ranges_clear(struct gct_root_ranges *ranges);

/* Takes a `root_register`, `root_unregister` or `root_source` event. */
void gct_root_ranges_apply(struct gct_root_ranges *ranges, const struct gct_event *event);

/* Returns the range around an address, or NULL if there is none or its roots are weak. */
const struct gct_root_range *gct_strong_roots_around(const struct gct_root_ranges *ranges,
                                                     uint64_t address);

#endif
