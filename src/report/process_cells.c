/* Adds the columns of a process to a table; see process_cells.h. */
#include "report/process_cells.h"

#include "base/units.h"

const char *gct_ending_word(enum gct_ending ending)
{
    static const char *const words[] = {
        [GCT_ENDING_CLOSED] = "closed",       [GCT_ENDING_KILLED] = "killed",
        [GCT_ENDING_RECORDING] = "recording", [GCT_ENDING_FAILED] = "failed",
        [GCT_ENDING_DISCARDED] = "discarded", [GCT_ENDING_UNKNOWN] = "unknown",
        [GCT_ENDING_SAVED] = "closed",        [GCT_ENDING_COPIED] = "copied",
    };
    return words[ending];
}

char *gct_word_date(uint64_t unix_ns)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc((gint64)(unix_ns / GCT_NS_PER_S));
    return unix_ns ? g_date_time_format_iso8601(date) : NULL;
}

void gct_add_process_columns(struct gct_table *table, const GPtrArray *processes)
{
    static const struct gct_column columns[] = {GCT_PROCESS_COLUMNS};
    if (!processes)
        return;
    gct_table_add_leading_columns(table, columns, G_N_ELEMENTS(columns));
    gct_hide_needless_process_columns(table, processes);
}

void gct_set_row_process(struct gct_table *table, const struct gct_process *process)
{
    static const struct gct_process none;
    if (table->leading_count > 0)
        gct_table_set_leading_cells(
            table, (struct gct_cell[]){GCT_PROCESS_CELLS(process ? process : &none)});
}

void gct_hide_needless_process_columns(struct gct_table *table, const GPtrArray *processes)
{
    const char *host = NULL;
    bool has_several_hosts = false;
    bool has_pid = false;
    for (guint i = 0; i < processes->len; i++) {
        const struct gct_process *process = processes->pdata[i];
        has_several_hosts |= host && process->host && !g_str_equal(host, process->host);
        host = host ? host : process->host;
        has_pid |= process->pid != 0;
    }
    if (!has_several_hosts)
        gct_table_hide_column(table, "host");
    if (!has_pid)
        gct_table_hide_column(table, "pid");
}
