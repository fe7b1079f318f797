/* The notices about the process as a whole, which `report` and `leaks` share. */
#ifndef GCT_REPORT_PROCESS_H
#define GCT_REPORT_PROCESS_H

#include "analyze/profile/blocked_finalizer.h"
#include "analyze/profile/process_size.h"
#include "report/table.h"

/* Each adds one notice if the analysis has found something, and otherwise nothing. */
void gct_add_process_growth_notice(const gct_process_size *size, struct gct_result *result);
void gct_add_blocked_finalizer_notice(const gct_blocked_finalizer *finalizer,
                                      struct gct_result *result);

#endif
