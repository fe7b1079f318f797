/* Turns the allocations of a profile into facts, tables and notices. */
#ifndef GCT_REPORT_ALLOCS_H
#define GCT_REPORT_ALLOCS_H

#include "analyze/merged/allocations.h"
#include "analyze/profile/profile.h"
#include "report/table.h"

/* Adds everything that the `allocs` command shows. */
void gct_report_allocs(const struct gct_context *context, const struct gct_allocations *allocations,
                       struct gct_result *result);

/* The same for many traces, but without the notices about each. */
void gct_report_merged_allocs(const gct_merged_allocations *merged, const GPtrArray *processes,
                              struct gct_result *result);

/* The rest of this file gives other reports the parts that they share with `allocs`. */

/* Adds a table with a row for each of the first `max_rows` groups. */
struct gct_table *gct_add_allocation_table(const struct gct_allocations *allocations,
                                           size_t max_rows, struct gct_column name,
                                           struct gct_result *result);

/* Returns the share of all allocated bytes that a group has. */
struct gct_cell gct_allocation_share(const struct gct_allocations *allocations,
                                     const struct gct_allocation_group *group);

void gct_add_allocation_notices(const struct gct_context *context,
                                const struct gct_allocations *allocations,
                                struct gct_result *result);

/* Adds the notices for a profile whose stacks are GCT_STACKS_BY_ALLOCATION. */
void gct_add_allocation_stack_notices(const struct gct_context *context, const gct_profile *profile,
                                      struct gct_result *result);

#endif
