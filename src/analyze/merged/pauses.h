/* The pauses of many traces, taken together; see named_sums.h for the steps.
 *
 * Percentiles and histograms come from the durations of all the pauses. Whole pauses are kept only
 * as far as they are to be listed. The minimum mutator utilisation is that of the worst process,
 * since the pauses of one process do not stop another. */
#ifndef GCT_ANALYZE_MERGED_PAUSES_H
#define GCT_ANALYZE_MERGED_PAUSES_H

#include "analyze/merged/object_rows.h"
#include "analyze/pauses/groups.h"
#include "analyze/pauses/totals.h"
#include "analyze/survivors/result.h"

/* A pause whose site and texts belong to the merged result. It has no stack id. */
struct gct_kept_pause {
    struct gct_pause pause;
    const struct gct_process *process;
    const struct gct_pooled_name *site;
    const struct gct_pooled_stack *stack;
};

/* The bytes of one type from one line that have survived minor pauses. */
struct gct_minor_survivor_sum {
    struct gct_sum_key key;
    double bytes;
    double squared_error;
};

/* The pauses of one process, or of all. */
struct gct_pause_figures {
    struct gct_pause_totals totals;
    /* Once finished, these have `durations`, `generations` and `histogram`. For all processes they
     * have `utilisation` too. */
    struct gct_pause_statistics all;
    struct gct_pause_statistics program;

    GPtrArray *lengths; /* private, as is the next */
    GPtrArray *program_lengths;
};

typedef struct {
    struct gct_pause_figures figures;
    bool has_survivors;
    bool estimates_survivors;
    bool survivors_have_sites;

    /* These are complete once it is finished. The first two hold struct gct_kept_pause. */
    GArray *listed;     /* all by process and entry, or else the longest from the longest down */
    GArray *slow_stops; /* by process and entry */
    GPtrArray *causes;  /* of struct gct_cause_group */
    struct gct_phase_sums phases;
    struct gct_object_rows minor_survivors; /* with a struct gct_minor_survivor_sum each */

    /* The rest is private. */
    size_t most_listed;
    gct_name_pool *pool;
    GArray *utilisation;
    GArray *program_utilisation;
    gct_named_sums by_cause[GCT_PAUSE_CAUSES];
    gct_named_sums survivor_parts;
    GHashTable *by_process;
} gct_merged_pauses;

/* If there are more pauses than `most_listed`, only that many of the longest are kept. */
gct_merged_pauses *gct_merged_pauses_new(size_t most_listed);
void gct_merged_pauses_free(gct_merged_pauses *merged);

/* The result does not refer to the trace. `survivors` are by site, and may be NULL. */
gct_merged_pauses *gct_reduce_pauses(const gct_pauses *pauses, const gct_survivors *survivors,
                                     size_t most_listed);
void gct_merged_pauses_add(gct_merged_pauses *merged, const gct_merged_pauses *added,
                           const struct gct_process *process);
/* The processes must have their indexes. */
void gct_merged_pauses_finish(gct_merged_pauses *merged);

const struct gct_pause_figures *gct_pauses_of_process(gct_merged_pauses *merged,
                                                      const struct gct_process *process);

#endif
