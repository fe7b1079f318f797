/* Builds what `info` shows: facts about the recording, and tables of its events, threads and
 * losses. */
#include "report/info.h"

#include "base/arithmetic.h"
#include "event/vocabulary.h"
#include "report/cpu.h"
#include "report/cpu_tables.h"
#include "report/process_cells.h"

static struct gct_cell peak_heap_cell(const struct gct_info_totals *totals)
{
    return totals->has_heap_size ? GCT_CELL(BYTES, u, totals->peak_heap_bytes) : GCT_NO_CELL;
}

static void add_content_facts(const struct gct_info_totals *totals, struct gct_cell first_entry,
                              struct gct_result *result)
{
    gct_result_add_fact(result, "events", "Events", GCT_CELL(COUNT, u, totals->events));
    gct_result_add_fact(result, "first_entry", first_entry.value.u ? "First entry kept" : NULL,
                        first_entry);
    gct_result_add_fact(result, "late", totals->late_events ? "Late events" : NULL,
                        GCT_CELL(COUNT, u, totals->late_events));
    gct_result_add_fact(result, "peak_heap_bytes", "Largest heap", peak_heap_cell(totals));
    gct_result_add_fact(result, "file_bytes", "File size", GCT_CELL(BYTES, u, totals->file_bytes));
    gct_result_add_fact(result, "block_bytes", "In blocks",
                        GCT_CELL(BYTES, u, totals->block_bytes));
}

static struct gct_table *add_kind_table(const char *key, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"count", "Count"}, {"event", "Event"}};
    return gct_result_add_table(result, (struct gct_column){key, "Events"}, columns,
                                G_N_ELEMENTS(columns));
}

static struct gct_table *add_thread_table(struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"events", "Events"}, {"thread", "Thread"}, {"name", "Name"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"threads", "Threads"}, columns, G_N_ELEMENTS(columns));
    table->worst_key = "events";
    return table;
}

static void add_kinds(const struct gct_context *context, const gct_info *info,
                      struct gct_result *result)
{
    struct gct_table *table = add_kind_table("rows", result);
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++)
        if (info->events_by_kind[kind] > 0)
            gct_table_add_row(
                table, (struct gct_cell[]){
                           GCT_CELL(COUNT, u, info->events_by_kind[kind]),
                           gct_text_cell(gct_reader_event_type(context->reader, kind)->name)});
    gct_table_sort(table, "count");
}

static void add_threads(const struct gct_context *context, const gct_info *info,
                        struct gct_result *result)
{
    struct gct_table *table = add_thread_table(result);
    for (guint i = 0; i < info->threads->len; i++) {
        const struct gct_thread_events *thread = info->threads->pdata[i];
        struct gct_name name =
            gct_names_find(context->names, GCT_NAMES_THREAD, thread->thread, thread->last_entry);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(COUNT, u, thread->events),
                                                     GCT_CELL(ID, u, thread->thread),
                                                     gct_text_cell(name.text)});
    }
    gct_table_sort(table, table->worst_key);
}

static void add_losses(const uint64_t *lost_by_family, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"count", "Count"}, {"family", "Family"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"losses", "Dropped events"}, columns, G_N_ELEMENTS(columns));
    for (enum gct_family family = 0; family < GCT_FAMILY_LIMIT; family++)
        if (lost_by_family[family] > 0)
            gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(COUNT, u, lost_by_family[family]),
                                                         gct_text_cell(gct_family_word(family))});
    gct_table_sort(table, "count");
}

void gct_report_info(const struct gct_context *context, const gct_info *info,
                     const gct_unsampled *unsampled, struct gct_result *result)
{
    const struct gct_trace_info *file = gct_reader_info(context->reader);
    g_autoptr(gct_recording_facts) facts = gct_recording_facts_of(context);
    gct_add_recording_facts(facts,
                            context->traits.has_clock
                                ? GCT_CELL(DURATION, u, file->end_ns - file->start_ns)
                                : GCT_NO_CELL,
                            result);
    struct gct_info_totals totals = gct_totals_of_info(context, info);
    add_content_facts(&totals, GCT_CELL(ID, u, file->first_entry), result);
    add_kinds(context, info, result);
    add_threads(context, info, result);
    add_losses(info->lost_by_family, result);
    gct_report_unsampled(context, unsampled, info->events_by_kind[GCT_EV_cpu_sample], result);
}

static struct gct_cell total_duration(const GPtrArray *processes)
{
    struct gct_cell total = GCT_NO_CELL;
    for (guint i = 0; i < processes->len; i++) {
        const struct gct_process *process = processes->pdata[i];
        if (process->has_clock)
            total = GCT_CELL(DURATION, u, gct_capped_sum(total.value.u, process->duration_ns));
    }
    return total;
}

static void add_process_rows(const gct_merged_info *merged, const GPtrArray *processes,
                             struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"events", "Events"}, {"late", NULL},        {"peak_heap_bytes", "Largest heap"},
        {"file_bytes", NULL}, {"block_bytes", NULL}, GCT_RECORDING_COLUMNS};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"rows", "Processes"},
                                                   columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    gct_add_process_columns(table, processes);
    gct_hide_needless_recording_columns(table, processes);
    for (guint i = 0; i < processes->len; i++) {
        const struct gct_process *process = processes->pdata[i];
        const struct gct_info_totals *totals = gct_info_of_process(merged, process);
        g_autofree char *started = gct_word_date(process->started_unix_ns);
        gct_set_row_process(table, process);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(COUNT, u, totals->events),
                                                     GCT_CELL(COUNT, u, totals->late_events),
                                                     peak_heap_cell(totals),
                                                     GCT_CELL(BYTES, u, totals->file_bytes),
                                                     GCT_CELL(BYTES, u, totals->block_bytes),
                                                     GCT_RECORDING_CELLS(process, started)});
    }
}

static void add_merged_kinds(const gct_merged_info *merged, const char *key,
                             struct gct_result *result)
{
    struct gct_table *table = add_kind_table(key, result);
    g_autoptr(GPtrArray) kinds = gct_merged_kinds(merged);
    for (guint i = 0; i < kinds->len; i++) {
        const struct gct_named_count *kind = kinds->pdata[i];
        gct_table_add_row(
            table, (struct gct_cell[]){GCT_CELL(COUNT, u, kind->count), gct_text_cell(kind->name)});
    }
}

static void add_merged_threads(const gct_merged_info *merged, struct gct_result *result)
{
    struct gct_table *table = add_thread_table(result);
    gct_table_hide_column(table, "thread");
    g_autoptr(GPtrArray) threads = gct_merged_threads(merged);
    for (guint i = 0; i < threads->len; i++) {
        const struct gct_named_count *thread = threads->pdata[i];
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(COUNT, u, thread->count), GCT_NO_CELL,
                                                     gct_text_cell(thread->name)});
    }
}

void gct_report_merged_info(const gct_merged_info *merged, const gct_recording_facts *facts,
                            const GPtrArray *processes, bool by_process, struct gct_result *result)
{
    gct_add_recording_facts(facts, total_duration(processes), result);
    add_content_facts(&merged->totals, GCT_NO_CELL, result);
    if (by_process)
        add_process_rows(merged, processes, result);
    add_merged_kinds(merged, by_process ? "kinds" : "rows", result);
    add_merged_threads(merged, result);
    add_losses(merged->lost_by_family, result);
    gct_add_unsampled_table(merged->unsampled, merged->knows_unsampled, result);
}
