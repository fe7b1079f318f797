/* Adds the columns of a process to a table; see process_cells.h. */
#include "report/process_cells.h"

#include "base/units.h"

#define COMMAND_CHARACTERS 40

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

char *gct_word_command(const struct gct_process *process)
{
    if (!process->command)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(process->command, -1);
    /* The folders of a word that begins with "/", "./" or "../". */
    g_auto(GStrv) parts =
        g_regex_split_simple("(?<![^ '])\\.{0,2}/(?:[^ /]+/)*(?=[^ /])", valid, 0, 0);
    char *text = g_strjoinv("", parts);
    if (g_utf8_strlen(text, -1) > COMMAND_CHARACTERS)
        g_strlcpy(g_utf8_offset_to_pointer(text, COMMAND_CHARACTERS - 3), "...", sizeof "...");
    return text;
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

void gct_hide_needless_recording_columns(struct gct_table *table, const GPtrArray *processes)
{
    const struct gct_process *first = processes->pdata[0];
    bool has_several_levels = false;
    bool has_several_endings = false;
    for (guint i = 1; i < processes->len; i++) {
        const struct gct_process *process = processes->pdata[i];
        has_several_levels |= g_strcmp0(process->level, first->level) != 0;
        has_several_endings |= process->completeness.ending != first->completeness.ending;
    }
    if (!has_several_levels)
        gct_table_hide_column(table, "level");
    if (!has_several_endings)
        gct_table_hide_column(table, "ending");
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
