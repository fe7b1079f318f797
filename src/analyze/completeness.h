/* What a trace lacks: for the notices of every result, and for analyses that need a whole run. */
#ifndef GCT_ANALYZE_COMPLETENESS_H
#define GCT_ANALYZE_COMPLETENESS_H

#include "analyze/scan.h"
#include "analyze/table.h"

/* Adds what every result must say about what its trace lacks. Call it after the analysis, when the
 * damage is known. */
void gct_add_completeness(const gct_reader *reader, struct gct_result *result);

/* The next three are also for after the analysis. gct_add_completeness words every cause for which
 * they return false. */

/* Whether no size limit or rotation has removed the start of the scope. */
bool gct_scope_start_is_kept(const struct gct_subject *subject);

/* Whether the recording was running at the end of the scope, or else saw the process end. */
bool gct_scope_end_is_recorded(const struct gct_subject *subject);

/* Whether the trace has every event of the set of `families` that the process wrote in the scope.
 */
bool gct_scope_is_complete(const struct gct_subject *subject, unsigned families);

#endif
