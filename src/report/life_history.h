/* Puts a row of an object's history into words. */
#ifndef GCT_REPORT_LIFE_HISTORY_H
#define GCT_REPORT_LIFE_HISTORY_H

#include "analyze/replay/life/life.h"

/* Returns a phrase for the row's first event and its repeats, which the caller frees. */
char *gct_describe_history_row(const struct gct_context *context, const gct_life *life,
                               const struct gct_history_row *row);

#endif
