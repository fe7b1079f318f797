/* Keeps the sums of a profile for each slice of the run, so that the HTML report can show them for
 * any stretch of whole slices. This is the main header of analyze/slices.
 *
 * Nothing here interprets an event. The analyses say what each event adds to which of their rows,
 * and that is added to the slice of the event's time as well. So the slices of a stretch add up to
 * what the analysis gives for the same stretch. A *series* is the sliced sums of one set of rows.
 */
#ifndef GCT_ANALYZE_SLICES_SLICES_H
#define GCT_ANALYZE_SLICES_SLICES_H

#include "analyze/profile/profile.h"
#include "analyze/slices/boundaries.h"
#include "analyze/slices/cpu_slices.h"

enum gct_series {
    /* This has no keys, and its sums are remainders, which are never cut: the allocation samples
     * that went into the totals by type and by site, the time at the level `gc`, and the pauses
     * that began. */
    GCT_SERIES_TOTALS,
    /* The bytes, objects and fractions of objects, by the number of a part of the allocations. */
    GCT_SERIES_TYPES,
    GCT_SERIES_SITES,
    /* What type_split.h starts from: the sampled bytes by the index of a stack, and by the index
     * of a type's frame. The latter also counts the samples that stand for more than themselves. */
    GCT_SERIES_ALLOCATION_STACKS,
    GCT_SERIES_SAMPLED_TYPES,
    /* struct gct_cpu_slices describes these. */
    GCT_SERIES_CPU_STACKS,
    GCT_SERIES_FUNCTIONS,
    GCT_SERIES_LINES,
    GCT_SERIES_THREADS,
    GCT_SERIES_COUNT
};

typedef struct gct_slices {
    const struct gct_context *context;
    const gct_pauses *pauses;
    gct_boundaries boundaries;
    gct_sliced_sums *series[GCT_SERIES_COUNT];
    struct gct_cpu_slices cpu;

    GArray *level_changes; /* private */
} gct_slices;

/* The boundaries depend on the pauses, which must be complete and outlive the slices. This returns
 * NULL if the events cannot be placed in time. */
gct_slices *gct_slices_collect(gct_driver *driver, const gct_pauses *pauses);
void gct_slices_free(gct_slices *slices);

/* The profile must have this observer, and the allocations by type and by site. */
struct gct_profile_observer gct_slices_observer(gct_slices *slices);

/* Call this after the driver has run. The profile must outlive the slices. */
void gct_slices_finish(gct_slices *slices, const gct_profile *profile);

#endif
