/* The tables and notices of `pauses` that say why the pauses happened and where their time went. */
#ifndef GCT_REPORT_PAUSE_EXPLANATIONS_H
#define GCT_REPORT_PAUSE_EXPLANATIONS_H

#include "analyze/pauses/totals.h"
#include "analyze/survivors/result.h"
#include "report/pause_rows.h"

/* Adds the tables `causes`, `phases` and `slow_stops`, and notices on what the trace cannot tell.
 */
void gct_explain_pauses(const gct_pauses *pauses, const struct gct_pause_totals *totals,
                        bool is_for_text, struct gct_result *result);

/* Adds the table `minor_survivors`, of the objects that survive minor pauses most. */
void gct_add_minor_survivors(const gct_survivors *survivors, struct gct_result *result);

/* Adds a table for the text output alone, which has all that is known of the few longest pauses. */
void gct_add_longest_pauses_in_full(const struct gct_context *context, const gct_pauses *pauses,
                                    struct gct_result *result);

/* The rest of this file has the parts of those tables, which the report for many traces shares. */

#define GCT_PAUSES_IN_FULL 3U

/* The groups are those of analyze/pauses/groups.h. */
void gct_add_cause_table(const GPtrArray *groups, const struct gct_pause_totals *totals,
                         struct gct_result *result);
void gct_add_phase_table(const GPtrArray *groups, bool is_for_text, struct gct_result *result);

struct gct_minor_survivor {
    const char *type;
    const char *site;
    const struct gct_location *location;
    unsigned other_lines;
    double bytes;
    double error_bytes;
};

/* `survivors` holds struct gct_minor_survivor. */
void gct_add_minor_survivor_table(const GArray *survivors, bool is_estimated, bool has_sites,
                                  struct gct_result *result);

struct gct_table *gct_add_slow_stop_table(struct gct_result *result);
void gct_add_slow_stop(struct gct_table *table, const struct gct_pause *pause);

struct gct_table *gct_add_pause_in_full_table(const char *title, struct gct_result *result);
/* Adds no row if the pause's ordinary row has all that is known of it. */
void gct_add_pause_in_full(struct gct_table *table, const struct gct_pause *pause,
                           const gct_worded_pause *words);

#endif
