/* Builds the page's section on survivors from the tables that the command has. */
#include "report/page/survivors.h"

#include "report/notice.h"
#include "report/page/flames.h"
#include "report/survivors.h"

void gct_report_page_survivors(struct gct_page_survivors by_site, struct gct_page_survivors by_type,
                               struct gct_result *result, struct gct_result *flames)
{
    if (by_site.sums->groups->len == 0 && by_type.sums->groups->len == 0)
        return;
    gct_report_survivors(by_type.sums, result);
    if (!gct_has_rows_by_type(by_type.sums)) {
        gct_table_keep_top(result->tables->pdata[0], 0);
        GCT_ADD_NOTICE(result, SURVIVORS_SKIPPED);
    }
    bool has_sites = by_site.sums->has_sites;
    if (has_sites)
        gct_add_survivor_notices(by_site.sums, result);
    if (has_sites && by_type.sums->source != by_site.sums->source)
        GCT_ADD_NOTICE(result, SURVIVOR_TABLES_DIFFER);
    gct_add_graphs_of_types((has_sites ? by_site : by_type).slices->tree, has_sites, "survivors",
                            "survivors_inverted", flames);
}
