/* Explains the sections of the HTML report that stay empty because the trace lacks their data. */
#ifndef GCT_REPORT_PAGE_MISSING_DATA_H
#define GCT_REPORT_PAGE_MISSING_DATA_H

#include "report/page/analyses.h"

/* Adds a fact for each topic that the page cannot show. The fact's key names the topic, and its
 * text says what is missing and how to record it. Options in the text stand between backquotes.
 * Two more facts qualify what the page does show: `gap` is for every section, and
 * `incomplete_snapshot` for those about the heap. */
void gct_report_missing_data(const struct gct_page_analyses *analyses, struct gct_result *result);

#endif
