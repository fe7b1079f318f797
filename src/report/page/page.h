/* The contents of the HTML report: a list of findings, and one result for each part of the page.
 *
 * The page has a size limit, so it may have room for only the first rows of a table. Every table is
 * therefore sorted with its most important rows first. */
#ifndef GCT_REPORT_PAGE_PAGE_H
#define GCT_REPORT_PAGE_PAGE_H

#include "report/page/findings.h"
#include "report/page/slices.h"

enum gct_page_part {
    /* These are the results of the commands with the same names. Those from `heap` to `check` are
     * empty if the trace lacks the events for them. */
    GCT_PAGE_INFO,
    GCT_PAGE_REPORT,
    GCT_PAGE_PAUSES, /* with the longest pause first */
    GCT_PAGE_HEAP,   /* of the last whole snapshot */
    GCT_PAGE_WHY,    /* for every type in that snapshot */
    GCT_PAGE_LEAKS,
    GCT_PAGE_CHECK,
    GCT_PAGE_SURVIVORS, /* see survivors.h */
    /* timeline.h, flames.h and missing_data.h describe these. */
    GCT_PAGE_TIMELINE,
    GCT_PAGE_FLAMES,
    GCT_PAGE_ADVICE,
    GCT_PAGE_SELECTION, /* only facts; see slices.h */
    GCT_PAGE_PARTS
};

struct gct_page {
    struct gct_result *parts[GCT_PAGE_PARTS];
    GPtrArray *findings; /* of struct gct_report_finding */
    struct gct_page_slices slices;
};

/* The analyses must outlive the page. `opening_notices` has any notices that came from opening the
 * trace. */
struct gct_page gct_build_page(const struct gct_page_analyses *analyses,
                               const struct gct_invocation *invocation,
                               const struct gct_result *opening_notices);
void gct_page_clear(struct gct_page *page);

#endif
