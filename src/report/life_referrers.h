/* The part of the report of `life` that says what still pointed at the object. */
#ifndef GCT_REPORT_LIFE_REFERRERS_H
#define GCT_REPORT_LIFE_REFERRERS_H

#include "analyze/replay/life/life.h"
#include "report/table.h"

/* Adds the table of referrers, the verdicts, and the reason for the choice of the object. */
void gct_report_referrers(const struct gct_context *context, const gct_life *life,
                          struct gct_result *result);

/* For the row of a death or a move whose referrers were sought, returns a new array of uint64_t
 * with each suspect's slot, or its holder if it has no slot. Returns NULL for any other row. */
GArray *gct_suspects_at(const gct_life *life, const struct gct_history_row *row);

#endif
