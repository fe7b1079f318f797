/* The tables and notices of `pauses` that say why the pauses happened and where their time went. */
#ifndef GCT_REPORT_PAUSE_EXPLANATIONS_H
#define GCT_REPORT_PAUSE_EXPLANATIONS_H

#include "analyze/pauses/pauses.h"
#include "analyze/survivors/result.h"
#include "report/table.h"

/* Adds the tables `causes`, `phases` and `slow_stops`, and notices on what the trace cannot tell.
 */
void gct_explain_pauses(const gct_pauses *pauses, bool is_for_text, struct gct_result *result);

/* Adds the table `minor_survivors`, of the objects that survive minor pauses most. */
void gct_add_minor_survivors(const gct_survivors *survivors, struct gct_result *result);

/* Adds a table for the text output alone, which has all that is known of the few longest pauses. */
void gct_add_longest_pauses_in_full(const struct gct_context *context, const gct_pauses *pauses,
                                    struct gct_result *result);

#endif
