#ifndef GCT_ANALYZE_REPORT_REPORT_H
#define GCT_ANALYZE_REPORT_REPORT_H

#include "analyze/profile/profile.h"
#include "analyze/snapshot/snapshots.h"

/* What a report is made from, for a caller that has more use for it. */
struct gct_report_sources {
    struct gct_profile *profile;
    struct gct_result *pauses;
    gct_snapshots *snapshots; /* the report finds their flaws */
};

struct gct_report_sources gct_report_sources_read(const struct gct_subject *subject);
void gct_report_sources_clear(struct gct_report_sources *sources);

void gct_report_from(const struct gct_subject *subject, const struct gct_report_sources *sources,
                     struct gct_result *result);

/* The rows are the headlines. A table follows for each family of events. */
void gct_analyze_report(const struct gct_subject *subject, struct gct_result *result);

#endif
