#ifndef GCT_ANALYZE_CALLS_H
#define GCT_ANALYZE_CALLS_H

#include "analyze/profile/profile.h"

/* A row for each method that was called, by falling total time. */
struct gct_table *gct_add_calls_table(const struct gct_profile *profile, struct gct_column name,
                                      struct gct_result *result);

/* With `method`, a name as the user typed it, the rows are only those that it matches, and two more
 * tables have their callers and callees. Returns false if it matches none. */
bool gct_analyze_calls(const struct gct_subject *subject, const char *method, const char *sort_key,
                       struct gct_result *result);

#endif
