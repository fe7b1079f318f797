/* What the reports of several parts of a profile share. */
#ifndef GCT_REPORT_PROFILE_H
#define GCT_REPORT_PROFILE_H

#include "analyze/profile/profile.h"
#include "report/table.h"

/* Adds the notices that any report of the profile needs: about calls that do not pair up, idle CPU
 * samples, and locks that could not be followed. */
void gct_add_profile_notices(const struct gct_context *context, const gct_profile *profile,
                             struct gct_result *result);

/* For the profile of many traces: the fact and the notice that name the processes which add nothing
 * to it, and the notices about what could not be merged by name. */
void gct_add_traces_without_data(const GPtrArray *processes, struct gct_result *result);
void gct_add_merged_name_notices(bool has_addresses, bool has_mixed_lines,
                                 struct gct_result *result);

struct gct_cell gct_counter_cell(struct gct_counter_value value);

/* These return the names that Mono's mprof-report uses. The kind must be a known one. */
const char *gct_handle_kind_name(uint64_t kind);
const char *gct_clause_kind_name(uint64_t kind);

#endif
