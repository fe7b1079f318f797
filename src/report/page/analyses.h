/* The analyses from which the HTML report is made. They all run on one driver, so they share its
 * passes, and each heap snapshot is loaded once. */
#ifndef GCT_REPORT_PAGE_ANALYSES_H
#define GCT_REPORT_PAGE_ANALYSES_H

#include "analyze/pauses/timeline.h"
#include "analyze/replay/check/check.h"
#include "analyze/search/info.h"
#include "analyze/slices/slices.h"
#include "report/page/survivors.h"
#include "report/summary/summary.h"

struct gct_page_analyses {
    const struct gct_context *context;
    gct_info *info;
    gct_summary *summary;
    gct_timeline *timeline;
    gct_check *check;
    /* The summary owns the first analysis. The second is the same if there are no sites, or if
     * another analysis would be slow. */
    struct gct_page_survivors survivors_by_site;
    struct gct_page_survivors survivors_by_type;
    gct_slices *slices; /* NULL if the events cannot be placed in time */
    struct gct_completeness completeness;
};

/* Adds the analyses to the driver, and runs it. Unless `follows_objects` is true, it follows every
 * object only if the survivors by site need that. */
struct gct_page_analyses gct_run_page_analyses(gct_driver *driver, bool follows_objects);
void gct_page_analyses_clear(struct gct_page_analyses *analyses);

/* Whether the trace has the kind of data that can show a leak. */
static inline bool gct_page_can_show_leaks(const struct gct_page_analyses *analyses)
{
    enum gct_leak_doubt doubt = analyses->summary->heap->leaks->doubt;
    return doubt != GCT_DOUBT_NO_DATA && doubt != GCT_DOUBT_TWO_SNAPSHOTS;
}

#endif
