/* The cells that say which process a row is from, in a result that covers several traces. */
#ifndef GCT_REPORT_PROCESS_CELLS_H
#define GCT_REPORT_PROCESS_CELLS_H

#include "report/table.h"
#include "trace/processes.h"

/* clang-format off */
#define GCT_PROCESS_COLUMNS \
    {"host", "Host"}, {"pid", "Process"}, {"trace_id", NULL}, {"trace", NULL}, {NULL, "Trace"}, \
    {"command", NULL}
/* clang-format on */

#define GCT_PROCESS_CELLS(process)                                          \
    gct_text_cell((process)->host), gct_id_cell((process)->pid),            \
        gct_text_cell((process)->trace_id), gct_text_cell((process)->path), \
        gct_text_cell((process)->short_path), gct_text_cell((process)->command)

/* How a process was recorded. `started` is the result of gct_word_date. */
/* clang-format off */
#define GCT_RECORDING_COLUMNS \
    {"forked_from", "Forked from"}, {"format", NULL}, {"level", "Level"}, {"started", "Started"}, \
    {"started_unix_ns", NULL}, {"duration_ns", "Duration"}, {"ending", "Ending"}, \
    {"lost", NULL}, {"damaged", NULL}, {NULL, "Command"}
/* clang-format on */

#define GCT_RECORDING_CELLS(process, started)                                               \
    gct_id_cell((process)->forked_from), gct_text_cell((process)->format),                  \
        gct_text_cell((process)->level), gct_text_cell(started),                            \
        gct_id_cell((process)->started_unix_ns),                                            \
        (process)->has_clock ? GCT_CELL(DURATION, u, (process)->duration_ns) : GCT_NO_CELL, \
        gct_text_cell(gct_ending_word((process)->completeness.ending)),                     \
        GCT_CELL(COUNT, u, (process)->completeness.lost),                                   \
        GCT_CELL(BOOL, u, (process)->completeness.is_damaged), gct_text_cell((process)->command)

#define GCT_TEXT_PROCESSES 20U

/* Returns an empty cell for 0. */
static inline struct gct_cell gct_id_cell(uint64_t id)
{
    return id ? GCT_CELL(ID, u, id) : GCT_NO_CELL;
}

const char *gct_ending_word(enum gct_ending ending);

/* Returns the date and time in UTC, to the second, or NULL for 0. The caller frees it. */
char *gct_word_date(uint64_t unix_ns);

/* Returns the command for a row of text, without folders and cut short, or NULL if it is unknown.
 * The caller frees it. */
char *gct_word_command(const struct gct_process *process);

/* Puts GCT_PROCESS_COLUMNS before the columns of a table that has no rows yet. If `processes` is
 * NULL, this and gct_set_row_process leave the table as it is. */
void gct_add_process_columns(struct gct_table *table, const GPtrArray *processes);

/* The rows that gct_table_add_row adds from now on are those of this process, or of no one
 * process if it is NULL. */
void gct_set_row_process(struct gct_table *table, const struct gct_process *process);

/* For a table that has GCT_RECORDING_COLUMNS. The text output leaves out the level and the ending
 * if all processes have the same, since the summary then has them. */
void gct_hide_needless_recording_columns(struct gct_table *table, const GPtrArray *processes);

/* For a table that has GCT_PROCESS_COLUMNS. The text output leaves out the host if all processes
 * have the same, and the process id if none has one. */
void gct_hide_needless_process_columns(struct gct_table *table, const GPtrArray *processes);

#endif
