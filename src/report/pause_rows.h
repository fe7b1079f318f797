/* The words for a single pause, and its row in a table. Every report that shows pauses takes them
 * from here. */
#ifndef GCT_REPORT_PAUSE_ROWS_H
#define GCT_REPORT_PAUSE_ROWS_H

#include "analyze/pauses/pauses.h"
#include "report/source_cells.h"

/* Adds a table without rows, to be filled by gct_add_pause_row. */
struct gct_table *gct_add_pause_table(const gct_pauses *pauses, struct gct_column name,
                                      struct gct_result *result);
/* The same, with the stack and the columns after it, for which a page has no room in every row. */
struct gct_table *gct_add_full_pause_table(bool has_snapshots, struct gct_column name,
                                           struct gct_result *result);

void gct_add_pause_row(struct gct_table *table, const struct gct_pause *pause);
/* This fills a full table. */
void gct_add_pause_row_with_stack(struct gct_table *table, const gct_names *names,
                                  const struct gct_pause *pause);

gct_worded_site gct_word_pause_site(const struct gct_location *location);

typedef struct {
    char *work;
    char *slowest_thread;
    gct_worded_stack stack;
    struct gct_u64_list phases;
} gct_worded_pause;

/* The stack is empty if `names` is NULL. */
gct_worded_pause gct_word_pause(const gct_names *names, const struct gct_pause *pause);
void gct_worded_pause_clear(gct_worded_pause *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_worded_pause, gct_worded_pause_clear)

/* This too fills a full table. */
void gct_add_worded_pause_row(struct gct_table *table, const struct gct_pause *pause,
                              const gct_worded_pause *words);

/* Returns NULL for an unknown cause. */
const char *gct_describe_pause_cause(enum gct_pause_cause cause);

/* The same for people, who also need to see which pauses at shutdown are the recorder's. */
const char *gct_label_pause_cause(enum gct_pause_cause cause);

const char *gct_describe_phase(const struct gct_phase *phase);

/* Returns the name of the thread that stopped last, or else "thread" and its id, or NULL. The
 * caller frees it.
 */
char *gct_describe_slowest_thread(const struct gct_pause *pause);

/* Returns words such as "minor + concurrent start" for a pause's work. The caller frees them. */
char *gct_describe_pause_work(const struct gct_pause *pause);
char *gct_describe_work(unsigned work);

/* Returns an empty cell for GCT_UNKNOWN_DURATION. */
static inline struct gct_cell gct_stop_time_cell(uint64_t stop_ns)
{
    return stop_ns == GCT_UNKNOWN_DURATION ? GCT_NO_CELL : GCT_CELL(DURATION, u, stop_ns);
}

static inline struct gct_cell gct_size_cell(uint64_t bytes)
{
    return bytes == GCT_UNKNOWN_SIZE ? GCT_NO_CELL : GCT_CELL(BYTES, u, bytes);
}

static inline struct gct_cell gct_phases_cell(const gct_worded_pause *words)
{
    return words->phases.count > 0 ? GCT_CELL(NAMED_DURATIONS, list, &words->phases) : GCT_NO_CELL;
}

static inline struct gct_cell gct_slowest_thread_id_cell(const struct gct_pause *pause)
{
    uint64_t thread = gct_details_of(pause)->slowest_thread;
    return thread ? GCT_CELL(ID, u, thread) : GCT_NO_CELL;
}

static inline struct gct_cell gct_survived_error_cell(const struct gct_pause *pause)
{
    const struct gct_pause_details *details = gct_details_of(pause);
    return details->survival_source == GCT_SURVIVAL_ESTIMATED
               ? GCT_CELL(BYTES, u, details->survived_error_bytes)
               : GCT_NO_CELL;
}

static inline struct gct_cell gct_late_reclaim_cell(const struct gct_pause *pause)
{
    uint64_t duration_ns = gct_details_of(pause)->late_reclaim_ns;
    return duration_ns ? GCT_CELL(DURATION, u, duration_ns) : GCT_NO_CELL;
}

#endif
