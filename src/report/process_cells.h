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
    gct_text_cell((process)->host),                                         \
        (process)->pid ? GCT_CELL(ID, u, (process)->pid) : GCT_NO_CELL,     \
        gct_text_cell((process)->trace_id), gct_text_cell((process)->path), \
        gct_text_cell((process)->short_path), gct_text_cell((process)->command)

/* Puts GCT_PROCESS_COLUMNS before the columns of a table that has no rows yet. */
void gct_add_process_columns(struct gct_table *table, const GPtrArray *processes);

/* The rows that gct_table_add_row adds from now on are those of this process. */
void gct_set_row_process(struct gct_table *table, const struct gct_process *process);

/* For a table that has GCT_PROCESS_COLUMNS. The text output leaves out the host if all processes
 * have the same, and the process id if none has one. */
void gct_hide_idle_process_columns(struct gct_table *table, const GPtrArray *processes);

#endif
