/* Turns the calls of a profile into facts, tables and notices. */
#ifndef GCT_REPORT_CALLS_H
#define GCT_REPORT_CALLS_H

#include "analyze/profile/profile.h"
#include "report/table.h"

/* Adds everything that the `calls` command shows.
 *
 * `wanted` is NULL, or the name of a method as the user typed it. With a name, the rows are only
 * the methods that it matches, two more tables list their callers and callees, and the profile's
 * stacks must be GCT_STACKS_OF_CALLERS. Returns false if the name matches no method that was
 * called. */
bool gct_report_calls(const struct gct_context *context, const gct_profile *profile,
                      const char *wanted, enum gct_method_order order, struct gct_result *result);

/* The rest of this file gives other reports the parts that they share with `calls`. */

/* Sorts `methods`, breaking ties by total time, and adds a table with a row for each. */
struct gct_table *gct_add_method_table(GPtrArray *methods, enum gct_method_order order,
                                       struct gct_column name, struct gct_result *result);

void gct_add_call_notices(const struct gct_context *context, const gct_profile *profile,
                          struct gct_result *result);

#endif
