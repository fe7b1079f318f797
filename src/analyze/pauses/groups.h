/* Adds up pauses by what caused them, and their phases by the work that the collector did. */
#ifndef GCT_ANALYZE_PAUSES_GROUPS_H
#define GCT_ANALYZE_PAUSES_GROUPS_H

#include "analyze/pauses/pause.h"

/* The pauses that have one cause, and one line of one site. Those for an allocation make one group
 * without a site, because the code that asks for the last bytes is not to blame for their length.
 */
struct gct_cause_group {
    enum gct_pause_cause cause;
    const struct gct_location *site;
    uint64_t count;
    uint64_t total_ns; /* this and `max_ns` leave out the time of snapshots */
    uint64_t max_ns;
    uint64_t snapshot_ns;
};

/* Returns a new array of struct gct_cause_group, with the most time first and the recorder's own
 * pauses last. `pauses` holds struct gct_pause, and must outlive it. */
GPtrArray *gct_group_by_cause(const GArray *pauses);
void gct_sort_cause_groups(GPtrArray *groups);

/* One phase of all the pauses that did the same work. */
struct gct_phase_group {
    unsigned work;          /* a set of enum gct_pause_work */
    struct gct_phase phase; /* with the total time */
    uint64_t max_ns;
    uint64_t work_ns; /* the total of all phases of that work */
};

/* Returns a new array of struct gct_phase_group, by work and then by phase, each with the most time
 * first. Pauses that have no phases are left out. */
GPtrArray *gct_group_phases(const GArray *pauses);

/* The same groups, built up from pauses or from other groups. */
struct gct_phase_sums {
    GPtrArray *groups;
    GHashTable *set; /* private */
};

struct gct_phase_sums gct_phase_sums_new(void);
void gct_phase_sums_clear(struct gct_phase_sums *sums);
/* The name of the phase must be interned. `work_ns` is ignored. */
void gct_phase_sums_add(struct gct_phase_sums *sums, const struct gct_phase_group *added);
/* Sets each group's `work_ns`, and sorts the groups. */
void gct_phase_sums_finish(struct gct_phase_sums *sums);

#endif
