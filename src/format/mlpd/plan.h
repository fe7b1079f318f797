/* What a filter means for a pass over a capture: which records and buffers it has to look at. */
#ifndef GCT_FORMAT_MLPD_PLAN_H
#define GCT_FORMAT_MLPD_PLAN_H

#include "format/mlpd/capture.h"

struct gct_mlpd_plan {
    const gct_filter *filter;
    bool wants_any;
    bool wants_kind[GCT_BUILT_IN_LIMIT];
    struct gct_mlpd_kinds families;       /* of the kinds wanted */
    struct gct_mlpd_kinds whole_families; /* of those, the ones that only the ranges filter */
    bool follows_methods;
    struct gct_range times; /* on Mono's clock; no event outside it passes */
};

void gct_mlpd_make_plan(const struct gct_mlpd_capture *capture, const gct_filter *filter,
                        struct gct_mlpd_plan *plan);

static inline bool gct_mlpd_wants_family_of(const struct gct_mlpd_plan *plan, unsigned kind)
{
    return gct_mlpd_has_kind(&plan->families, gct_mlpd_family(kind));
}

/* Adds each buffer, by its start, to `wanted` or else to `counted`. It adds those to both, and to
 * the set `in_both`, whose unwanted calls alternate with another thread's: counting such calls in
 * turn would cost a step of the merge for each. */
void gct_mlpd_choose_buffers(const struct gct_mlpd_capture *capture,
                             const struct gct_mlpd_plan *plan, GPtrArray *wanted,
                             GPtrArray *counted, GHashTable *in_both);

#endif
