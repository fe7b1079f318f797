/* All that a trace says about what the program did, gathered in one pass. `allocs`, `calls`, `cpu`
 * and both reports each ask for the parts that they show. */
#ifndef GCT_ANALYZE_PROFILE_PROFILE_H
#define GCT_ANALYZE_PROFILE_PROFILE_H

#include "analyze/profile/alloc_tally.h"
#include "analyze/profile/call_stacks.h"
#include "analyze/profile/collections.h"
#include "analyze/profile/counters.h"
#include "analyze/profile/coverage.h"
#include "analyze/profile/incidents.h"
#include "analyze/profile/inventory.h"
#include "analyze/profile/samples.h"
#include "analyze/profile/unsampled.h"

struct gct_profile_plan {
    bool allocs[GCT_ALLOCS_BYS];
    bool calls;
    bool samples;
    bool runtime; /* incidents, inventory, collections, counters and coverage */
    bool sites;   /* and types, of the incidents */
    bool times_stacks;
    bool counter_readings;
    bool keeps_namesakes_apart;
    size_t stack_frames; /* how many of each stack to keep, from the innermost; 0 for no stacks */
};

/* The scope does not apply to collections, nor to what is loaded. A call is counted where it
 * begins, and its time as far as that lies in the scope. */
struct gct_profile {
    struct gct_methods *methods;
    struct gct_stack_tree *stacks;
    gct_alloc_tally *allocs[GCT_ALLOCS_BYS]; /* NULL unless planned */
    struct gct_counts alloc_stacks;          /* bytes, by type name and stack */
    struct gct_call_stacks calls;
    struct gct_samples samples;
    gct_unsampled *unsampled;
    struct gct_incidents incidents;
    struct gct_inventory inventory;
    struct gct_collections collections;
    struct gct_counters counters;
    struct gct_coverage coverage;
};

struct gct_profile *gct_profile_take(const struct gct_subject *subject,
                                     const struct gct_profile_plan *plan);
void gct_profile_free(struct gct_profile *profile);

/* Says what its calls, samples and locks cannot show. */
void gct_profile_add_notices(const struct gct_profile *profile, const struct gct_subject *subject,
                             struct gct_result *result);

#endif
