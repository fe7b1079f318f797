/* The page's section on survivors: a table by site, one by type, and a flame graph. */
#ifndef GCT_REPORT_PAGE_SURVIVORS_H
#define GCT_REPORT_PAGE_SURVIVORS_H

#include "analyze/slices/survivor_slices.h"
#include "report/table.h"

/* One analysis of survivors, with what was kept of its lives. */
struct gct_page_survivors {
    gct_survivors *sums;
    gct_survivor_slices *slices;
};

/* Without sites, the rows by site are rows by type. */
static inline bool gct_has_rows_by_type(const gct_survivors *survivors)
{
    return survivors->by == GCT_ALLOCS_BY_TYPE || !survivors->has_sites;
}

/* Adds what the command shows by type to `result`, with the notices of both analyses, and the
 * graphs `survivors` and `survivors_inverted` to `flames`. The table by site is the summary's. */
void gct_report_page_survivors(struct gct_page_survivors by_site, struct gct_page_survivors by_type,
                               struct gct_result *result, struct gct_result *flames);

#endif
