#include "analyze/allocs.h"

#include "analyze/profile/profile.h"

void gct_analyze_allocs(const struct gct_subject *subject, enum gct_allocs_by by,
                        struct gct_result *result)
{
    struct gct_profile_plan plan = {0};
    plan.allocs[by] = true;
    struct gct_profile *profile = gct_profile_take(subject, &plan);
    gct_alloc_tally_end(profile->allocs[by], result);
    gct_profile_free(profile);
}
