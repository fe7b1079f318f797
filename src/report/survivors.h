/* Turns the survivors of a trace into facts, a table and notices. */
#ifndef GCT_REPORT_SURVIVORS_H
#define GCT_REPORT_SURVIVORS_H

#include "analyze/merged/survivors.h"
#include "analyze/survivors/survivors.h"
#include "report/table.h"

/* Adds everything that the `survivors` command shows. */
void gct_report_survivors(const gct_survivors *survivors, struct gct_result *result);

/* The same for many traces, but without the notices about each. */
void gct_report_merged_survivors(const gct_merged_survivors *merged, const GPtrArray *processes,
                                 struct gct_result *result);

/* Adds a table with a row for each of the first `max_rows` groups. */
struct gct_table *gct_add_survivor_table(const gct_survivors *survivors, size_t max_rows,
                                         struct gct_column name, struct gct_result *result);

void gct_add_survivor_notices(const gct_survivors *survivors, struct gct_result *result);

#endif
