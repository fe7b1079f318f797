/* Builds what `info` shows: facts about the recording, and tables of its events, threads and
 * losses. */
#include "report/info.h"

#include "event/vocabulary.h"
#include "read/mlpd/mlpd.h"
#include "read/sgen/variant.h"
#include "report/cpu.h"
#include "report/missing_names.h"
#include "report/process_cells.h"

#include <string.h>

static struct gct_cell text_property(const gct_reader *reader, const char *key)
{
    return gct_text_cell(gct_text_property(reader, key));
}

/* A property with the value 0 means "none", and gives an empty cell. */
static struct gct_cell number_property(const gct_reader *reader, const char *key,
                                       enum gct_cell_type type)
{
    uint64_t number = gct_number_property(reader, key);
    return number ? (struct gct_cell){type, {.u = number}} : GCT_NO_CELL;
}

static void add_recording_facts(const struct gct_context *context, struct gct_result *result)
{
    const gct_reader *reader = context->reader;
    const struct gct_trace_info *info = gct_reader_info(reader);
    gct_result_add_fact(result, "format", "Format", gct_text_cell(info->format));
    gct_result_add_fact(result, "version", "Format version",
                        info->version ? GCT_CELL(ID, u, info->version) : GCT_NO_CELL);
    gct_result_add_fact(result, "dialect", "SGen dialect",
                        text_property(reader, GCT_SGEN_DIALECT_KEY));
    gct_result_add_fact(result, "layout", "SGen layout",
                        text_property(reader, GCT_SGEN_LAYOUT_KEY));
    struct gct_cell fitting = text_property(reader, GCT_SGEN_FITTING_KEY);
    bool several = fitting.type == GCT_CELL_TEXT && strchr(fitting.value.text, ' ');
    gct_result_add_fact(result, "fitting_dialects", several ? "Dialects that fit" : NULL, fitting);
    gct_result_add_fact(result, "command", "Command", text_property(reader, "command"));
    gct_result_add_fact(result, "runtime", "Runtime", text_property(reader, "runtime"));
    g_autofree char *language = gct_language_text(context);
    gct_result_add_fact(result, "language", "Language", gct_text_cell(language));
    gct_result_add_fact(result, "profiler_options", "Profiler options",
                        text_property(reader, GCT_MLPD_OPTIONS_KEY));
    gct_result_add_fact(result, "host", "Host", text_property(reader, "host"));
    gct_result_add_fact(result, "pid", "Process", number_property(reader, "pid", GCT_CELL_ID));
    gct_result_add_fact(result, "forked_from", "Forked from",
                        number_property(reader, "forked_from", GCT_CELL_ID));

    g_autofree char *date = gct_word_date(gct_number_property(reader, "started_unix_ns"));
    gct_result_add_fact(result, "started", "Started", gct_text_cell(date));
    gct_result_add_fact(result, "duration_ns", "Duration",
                        context->traits.has_clock
                            ? GCT_CELL(DURATION, u, info->end_ns - info->start_ns)
                            : GCT_NO_CELL);
    gct_result_add_fact(result, "ending", "Ending", gct_text_cell(gct_ending_word(info->ending)));
    bool is_copy = info->ending == GCT_ENDING_SAVED || info->ending == GCT_ENDING_COPIED;
    gct_result_add_fact(result, "copied_while_running", is_copy ? "Copied while running" : NULL,
                        GCT_CELL(BOOL, u, is_copy));
    gct_result_add_fact(result, "level", "Level", text_property(reader, "level"));
    gct_result_add_fact(result, "stacks", NULL, text_property(reader, "stacks"));
    gct_result_add_fact(result, "order", "Order", text_property(reader, "order"));
    gct_result_add_fact(result, "on_full", NULL, text_property(reader, "on_full"));
    gct_result_add_fact(result, "limit", "Size limit",
                        number_property(reader, "limit", GCT_CELL_BYTES));
}

static void add_content_facts(const struct gct_context *context, const gct_info *info,
                              struct gct_result *result)
{
    const struct gct_trace_info *file = gct_reader_info(context->reader);
    gct_result_add_fact(result, "events", "Events", GCT_CELL(COUNT, u, info->events));
    gct_result_add_fact(result, "first_entry", file->first_entry ? "First entry kept" : NULL,
                        GCT_CELL(ID, u, file->first_entry));
    gct_result_add_fact(result, "late", info->late_events ? "Late events" : NULL,
                        GCT_CELL(COUNT, u, info->late_events));
    gct_result_add_fact(result, "peak_heap_bytes", "Largest heap",
                        info->events_by_kind[GCT_EV_heap_size]
                            ? GCT_CELL(BYTES, u, info->peak_heap_bytes)
                            : GCT_NO_CELL);
    gct_result_add_fact(result, "file_bytes", "File size", GCT_CELL(BYTES, u, file->file_bytes));
    gct_result_add_fact(result, "block_bytes", "In blocks", GCT_CELL(BYTES, u, file->block_bytes));
}

static void add_kinds(const struct gct_context *context, const gct_info *info,
                      struct gct_result *result)
{
    static const struct gct_column columns[] = {{"count", "Count"}, {"event", "Event"}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"rows", "Events"},
                                                   columns, G_N_ELEMENTS(columns));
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
    static const struct gct_column columns[] = {
        {"events", "Events"}, {"thread", "Thread"}, {"name", "Name"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"threads", "Threads"}, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < info->threads->len; i++) {
        const struct gct_thread_events *thread = info->threads->pdata[i];
        struct gct_name name =
            gct_names_find(context->names, GCT_NAMES_THREAD, thread->thread, thread->last_entry);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(COUNT, u, thread->events),
                                                     GCT_CELL(ID, u, thread->thread),
                                                     gct_text_cell(name.text)});
    }
    table->worst_key = "events";
    gct_table_sort(table, table->worst_key);
}

static void add_losses(const gct_info *info, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"count", "Count"}, {"family", "Family"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"losses", "Dropped events"}, columns, G_N_ELEMENTS(columns));
    for (enum gct_family family = 0; family < GCT_FAMILY_LIMIT; family++)
        if (info->lost_by_family[family] > 0)
            gct_table_add_row(table,
                              (struct gct_cell[]){GCT_CELL(COUNT, u, info->lost_by_family[family]),
                                                  gct_text_cell(gct_family_word(family))});
    gct_table_sort(table, "count");
}

void gct_report_info(const struct gct_context *context, const gct_info *info,
                     const gct_unsampled *unsampled, struct gct_result *result)
{
    add_recording_facts(context, result);
    add_content_facts(context, info, result);
    add_kinds(context, info, result);
    add_threads(context, info, result);
    add_losses(info, result);
    gct_report_unsampled(context, unsampled, info->events_by_kind[GCT_EV_cpu_sample], result);
}
