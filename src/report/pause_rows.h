/* The words for a single pause, and its row in a table. Every report that shows pauses takes them
 * from here. */
#ifndef GCT_REPORT_PAUSE_ROWS_H
#define GCT_REPORT_PAUSE_ROWS_H

#include "analyze/pauses/pauses.h"
#include "report/table.h"

/* Adds a table without rows, to be filled by gct_add_pause_row. */
struct gct_table *gct_add_pause_table(const gct_pauses *pauses, struct gct_column name,
                                      struct gct_result *result);
void gct_add_pause_row(struct gct_table *table, const struct gct_pause *pause);

/* Returns NULL for an unknown cause. */
const char *gct_describe_pause_cause(enum gct_pause_cause cause);

const char *gct_describe_phase(const struct gct_phase *phase);

/* Returns the name of the thread that stopped last, or else "thread" and its id, or NULL. The
 * caller frees it.
 */
char *gct_describe_slowest_thread(const struct gct_pause *pause);

/* Returns words such as "minor + concurrent start" for a pause's work. The caller frees them. */
char *gct_describe_pause_work(const struct gct_pause *pause);

/* Returns an empty cell for GCT_UNKNOWN_DURATION. */
static inline struct gct_cell gct_stop_time_cell(uint64_t stop_ns)
{
    return stop_ns == GCT_UNKNOWN_DURATION ? GCT_NO_CELL : GCT_CELL(DURATION, u, stop_ns);
}

#endif
