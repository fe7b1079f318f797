/* What a filter means for a pass over a capture: which records and buffers it has to look at. */
#ifndef GCT_FORMAT_MLPD_PLAN_H
#define GCT_FORMAT_MLPD_PLAN_H

#include "format/mlpd/capture.h"

struct gct_mlpd_plan {
    const gct_filter *filter;
    bool wants_any;
    bool wants_kind[GCT_BUILT_IN_LIMIT];
    struct gct_mlpd_kinds families; /* of the kinds wanted */
    bool follows_methods;
    bool keeps_every_call;  /* that is in the filter's ranges, on one of its threads */
    struct gct_range times; /* on Mono's clock; no event outside it passes */
};

void gct_mlpd_make_plan(const struct gct_mlpd_capture *capture, const gct_filter *filter,
                        struct gct_mlpd_plan *plan);

/* False if the buffer's events need only be counted. */
bool gct_mlpd_wants_buffer(const struct gct_mlpd_capture *capture, const struct gct_mlpd_plan *plan,
                           const struct gct_mlpd_buffer *buffer);

#endif
