/* The `info` analysis: what a trace holds, how it was recorded, and whether it is whole. */
#include "analyze/info.h"

#include "analyze/profile/unsampled.h"
#include "event/vocabulary.h"
#include "format/mlpd/mlpd.h"
#include "format/sgen/variant.h"

#include <string.h>

struct thread_total {
    uint64_t id;
    uint64_t events;
    uint64_t last_entry;
};

struct totals {
    uint64_t by_kind[GCT_KIND_LIMIT];
    uint64_t events;
    uint64_t late;
    uint64_t peak_heap_bytes;
    uint64_t lost_by_family[GCT_FAMILY_LIMIT];
    gct_unsampled *unsampled;
    GPtrArray *threads; /* of struct thread_total, in order of appearance */
};

static void add_loss(struct totals *totals, const struct gct_lost_fields *lost)
{
    uint64_t family = lost->family < GCT_FAMILY_LIMIT ? lost->family : GCT_FAMILY_UNKNOWN;
    totals->lost_by_family[family] += lost->count;
}

static void count_events(const struct gct_subject *subject, struct totals *totals)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct thread_total *thread = NULL;
    struct gct_scan scan = gct_scan_begin(subject, gct_scope_filter(&subject->scope));
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        totals->by_kind[event->kind]++;
        totals->events++;
        totals->late += (event->flags & GCT_EVENT_LATE) != 0;
        if (event->kind == GCT_EV_heap_size)
            totals->peak_heap_bytes = MAX(totals->peak_heap_bytes, event->as.heap_size.size);
        else if (event->kind == GCT_EV_cpu_unsampled)
            gct_unsampled_add(totals->unsampled, event);
        else if (event->kind == GCT_EV_lost)
            add_loss(totals, &event->as.lost);
        if (event->thread == 0)
            continue;
        if (!thread || thread->id != event->thread)
            thread = g_hash_table_lookup(by_id, &event->thread);
        if (!thread) {
            thread = g_new0(struct thread_total, 1);
            thread->id = event->thread;
            g_hash_table_add(by_id, thread);
            g_ptr_array_add(totals->threads, thread);
        }
        thread->events++;
        thread->last_entry = event->entry;
    }
    gct_scan_end(&scan);
}

static const char *ending_word(enum gct_ending ending)
{
    static const char *const words[] = {
        [GCT_ENDING_CLOSED] = "closed",       [GCT_ENDING_KILLED] = "killed",
        [GCT_ENDING_RECORDING] = "recording", [GCT_ENDING_FAILED] = "failed",
        [GCT_ENDING_DISCARDED] = "discarded", [GCT_ENDING_UNKNOWN] = "unknown",
    };
    return words[ending];
}

static struct gct_cell text_property(const gct_reader *reader, const char *key)
{
    const char *text = gct_reader_property(reader, key);
    return gct_text_cell(text && *text ? text : NULL);
}

/* Properties use 0 for "none". */
static struct gct_cell number_property(const gct_reader *reader, const char *key,
                                       enum gct_cell_type type)
{
    const char *text = gct_reader_property(reader, key);
    uint64_t number = text ? g_ascii_strtoull(text, NULL, 10) : 0;
    return number ? (struct gct_cell){type, {.u = number}} : GCT_NO_CELL;
}

static void add_origin(const struct gct_subject *subject, struct gct_result *result)
{
    const gct_reader *reader = subject->reader;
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
    gct_result_add_fact(result, "fitting_dialects", several ? "Reads alike as" : NULL, fitting);
    gct_result_add_fact(result, "command", "Command", text_property(reader, "command"));
    gct_result_add_fact(result, "runtime", "Runtime", text_property(reader, "runtime"));
    gct_result_add_fact(result, "profiler_options", "Profiler options",
                        text_property(reader, GCT_MLPD_OPTIONS_KEY));
    gct_result_add_fact(result, "host", "Host", text_property(reader, "host"));
    gct_result_add_fact(result, "pid", "Process", number_property(reader, "pid", GCT_CELL_ID));
    gct_result_add_fact(result, "forked_from", "Forked from",
                        number_property(reader, "forked_from", GCT_CELL_ID));

    uint64_t started_ns = number_property(reader, "started_unix_ns", GCT_CELL_ID).value.u;
    g_autoptr(GDateTime) started = g_date_time_new_from_unix_utc((gint64)(started_ns / 1000000000));
    g_autofree char *date = started_ns ? g_date_time_format_iso8601(started) : NULL;
    gct_result_add_fact(result, "started", "Started", gct_text_cell(date));
    gct_result_add_fact(result, "duration_ns", "Duration",
                        gct_trace_has_clock(subject)
                            ? GCT_CELL(DURATION, u, info->end_ns - info->start_ns)
                            : GCT_NO_CELL);
    gct_result_add_fact(result, "ending", "Ending", gct_text_cell(ending_word(info->ending)));
    gct_result_add_fact(result, "level", "Level", text_property(reader, "level"));
    gct_result_add_fact(result, "stacks", NULL, text_property(reader, "stacks"));
    gct_result_add_fact(result, "order", "Order", text_property(reader, "order"));
    gct_result_add_fact(result, "on_full", NULL, text_property(reader, "on_full"));
    gct_result_add_fact(result, "limit", "Size limit",
                        number_property(reader, "limit", GCT_CELL_BYTES));
}

static void add_tables(const struct gct_subject *subject, const struct totals *totals,
                       struct gct_result *result)
{
    static const struct gct_column kind_columns[] = {{"count", "Count"}, {"event", "Event"}};
    struct gct_table *kinds = gct_result_add_table(result, (struct gct_column){"rows", "Events"},
                                                   kind_columns, G_N_ELEMENTS(kind_columns));
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++)
        if (totals->by_kind[kind] > 0)
            gct_table_add_row(
                kinds, (struct gct_cell[]){
                           GCT_CELL(COUNT, u, totals->by_kind[kind]),
                           gct_text_cell(gct_reader_event_type(subject->reader, kind)->name)});
    gct_table_sort(kinds, "count");

    static const struct gct_column thread_columns[] = {
        {"events", "Events"}, {"thread", "Thread"}, {"name", "Name"}};
    struct gct_table *threads =
        gct_result_add_table(result, (struct gct_column){"threads", "Threads"}, thread_columns,
                             G_N_ELEMENTS(thread_columns));
    for (guint i = 0; i < totals->threads->len; i++) {
        const struct thread_total *thread = totals->threads->pdata[i];
        struct gct_name name =
            gct_names_find(subject->names, GCT_NAMES_THREAD, thread->id, thread->last_entry);
        gct_table_add_row(threads, (struct gct_cell[]){GCT_CELL(COUNT, u, thread->events),
                                                       GCT_CELL(ID, u, thread->id),
                                                       gct_text_cell(name.text)});
    }
    threads->worst_key = "events";
    gct_table_sort(threads, threads->worst_key);
}

static void add_losses(const struct totals *totals, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"count", "Count"}, {"family", "Family"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"losses", "Dropped events"}, columns, G_N_ELEMENTS(columns));
    for (enum gct_family family = 0; family < GCT_FAMILY_LIMIT; family++)
        if (totals->lost_by_family[family] > 0)
            gct_table_add_row(
                table, (struct gct_cell[]){GCT_CELL(COUNT, u, totals->lost_by_family[family]),
                                           gct_text_cell(gct_family_word(family))});
    gct_table_sort(table, "count");
}

void gct_analyze_info(const struct gct_subject *subject, struct gct_result *result)
{
    g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func(g_free);
    struct totals totals = {.threads = threads, .unsampled = gct_unsampled_new()};
    count_events(subject, &totals);

    const struct gct_trace_info *info = gct_reader_info(subject->reader);
    add_origin(subject, result);
    gct_result_add_fact(result, "events", "Events", GCT_CELL(COUNT, u, totals.events));
    gct_result_add_fact(result, "first_entry", info->first_entry ? "First entry kept" : NULL,
                        GCT_CELL(ID, u, info->first_entry));
    gct_result_add_fact(result, "late", totals.late ? "Late events" : NULL,
                        GCT_CELL(COUNT, u, totals.late));
    gct_result_add_fact(result, "peak_heap_bytes", "Largest heap",
                        totals.by_kind[GCT_EV_heap_size]
                            ? GCT_CELL(BYTES, u, totals.peak_heap_bytes)
                            : GCT_NO_CELL);
    gct_result_add_fact(result, "file_bytes", "File size", GCT_CELL(BYTES, u, info->file_bytes));
    gct_result_add_fact(result, "block_bytes", "In blocks", GCT_CELL(BYTES, u, info->block_bytes));
    add_tables(subject, &totals, result);
    add_losses(&totals, result);
    gct_unsampled_report(totals.unsampled, subject, totals.by_kind[GCT_EV_cpu_sample], result);
    gct_unsampled_free(totals.unsampled);
}
