#ifndef GCT_ANALYZE_PAUSES_H
#define GCT_ANALYZE_PAUSES_H

#include "analyze/scan.h"
#include "analyze/table.h"

/* A row for each pause that begins in scope, and their distribution. */
void gct_analyze_pauses(const struct gct_subject *subject, struct gct_result *result);

#endif
