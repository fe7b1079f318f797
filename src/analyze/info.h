#ifndef GCT_ANALYZE_INFO_H
#define GCT_ANALYZE_INFO_H

#include "analyze/scan.h"
#include "analyze/table.h"

/* What the trace is and what it holds: a row for each kind of event. It decodes every block. */
void gct_analyze_info(const struct gct_subject *subject, struct gct_result *result);

#endif
