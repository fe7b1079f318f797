#ifndef GCT_ANALYZE_REPORT_REPORT_H
#define GCT_ANALYZE_REPORT_REPORT_H

#include "analyze/scan.h"
#include "analyze/table.h"

/* The rows are the headlines. A table follows for each family of events. */
void gct_analyze_report(const struct gct_subject *subject, struct gct_result *result);

#endif
