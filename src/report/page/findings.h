/* The findings with which the HTML report opens. Problems come first, and then the figures that
 * stand out. */
#ifndef GCT_REPORT_PAGE_FINDINGS_H
#define GCT_REPORT_PAGE_FINDINGS_H

#include "report/findings/finding.h"
#include "report/page/analyses.h"

/* Returns an array of struct gct_report_finding, whose values point into the analyses. */
GPtrArray *gct_page_findings(const struct gct_invocation *invocation,
                             const struct gct_page_analyses *analyses);

#endif
