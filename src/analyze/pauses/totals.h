/* The figures of a trace's pauses that can simply be added to those of other traces. Percentiles
 * cannot be, and are in statistics.h. */
#ifndef GCT_ANALYZE_PAUSES_TOTALS_H
#define GCT_ANALYZE_PAUSES_TOTALS_H

#include "analyze/pauses/pauses.h"

/* Some paused time, and the time that it is a share of. */
struct gct_paused_time {
    uint64_t paused_ns;
    uint64_t period_ns;
};

/* In a sum, a flag is set if it is for any trace. Most members are as in struct gct_pauses. */
struct gct_pause_totals {
    bool are_known;
    bool has_count; /* see gct_has_pause_count */
    bool has_collection_count;
    bool has_causes;
    bool has_waits_beyond_snapshots;
    /* These cover only the traces that have a count, and a clock that does not go back. */
    bool has_period;
    struct gct_paused_time all;
    struct gct_paused_time program;

    uint64_t recorder_pauses;
    uint64_t recorder_ns;
    uint64_t snapshot_ns;
    uint64_t max_stop_ns; /* may be GCT_UNKNOWN_DURATION */
    uint64_t collections;
    uint64_t concurrent_collections;
    uint64_t recorder_waits;
    uint64_t recorder_wait_ns;
    uint64_t incomplete;
    uint64_t without_cause;
};

#define GCT_NO_PAUSE_TOTALS ((struct gct_pause_totals){.max_stop_ns = GCT_UNKNOWN_DURATION})

static inline bool gct_damage_may_hide_pauses(const struct gct_completeness *completeness)
{
    return completeness->is_cut || completeness->damage_may_hide_events;
}

/* A trace that breaks off before its first pause does not show that there were none. */
bool gct_has_pause_count(const gct_pauses *pauses);

struct gct_pause_totals gct_totals_of_pauses(const gct_pauses *pauses);
void gct_add_pause_totals(struct gct_pause_totals *totals, const struct gct_pause_totals *added);

#endif
