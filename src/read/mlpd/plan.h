/* The plan of a pass, which says which records and buffers the pass must look at for its filter. */
#ifndef GCT_READ_MLPD_PLAN_H
#define GCT_READ_MLPD_PLAN_H

#include "read/mlpd/capture.h"

struct gct_mlpd_plan {
    const gct_filter *filter;
    bool wants_any;
    bool wants_kind[GCT_BUILT_IN_LIMIT];
    struct gct_mlpd_kinds groups; /* the groups of the wanted kinds */
    /* The groups in which every event within the filter's ranges passes. */
    struct gct_mlpd_kinds whole_groups;
    bool follows_methods;
    struct gct_range times; /* on Mono's clock; no event outside it passes */
};

void gct_mlpd_make_plan(const struct gct_mlpd_capture *capture, const gct_filter *filter,
                        struct gct_mlpd_plan *plan);

static inline bool gct_mlpd_wants_group_of(const struct gct_mlpd_plan *plan, unsigned kind)
{
    return gct_mlpd_has_kind(&plan->groups, gct_mlpd_kind_group(kind));
}

/* Adds each buffer, in the order of their starts, either to `wanted` or to `counted`.
 *
 * If a wanted buffer has unwanted calls that alternate with those of another thread, it is added to
 * both arrays and to the set `in_both`. Counting those calls in the merge of wanted buffers would
 * cost one step of the merge for each call, and make the pass over ten times as slow. */
void gct_mlpd_choose_buffers(const struct gct_mlpd_capture *capture,
                             const struct gct_mlpd_plan *plan, GPtrArray *wanted,
                             GPtrArray *counted, GHashTable *in_both);

#endif
