/* Words single pauses; see pause_rows.h. */
#include "report/pause_rows.h"

#include "analyze/pauses/phases.h"
#include "report/source_cells.h"

#include <inttypes.h>

char *gct_describe_pause_work(const struct gct_pause *pause)
{
    /* These are in the order of the bits of enum gct_pause_work. */
    static const char *const words[] = {"minor",
                                        "major",
                                        "concurrent start",
                                        "concurrent update",
                                        "concurrent finish",
                                        "concurrent update or finish",
                                        "collection",
                                        "marking",
                                        "sweeping",
                                        "step"};
    GString *text = g_string_new(pause->work ? "" : "no collection");
    for (unsigned bit = 0; bit < G_N_ELEMENTS(words); bit++)
        if (pause->work & 1U << bit)
            g_string_append_printf(text, "%s%s", text->len ? " + " : "", words[bit]);
    return g_string_free(text, FALSE);
}

const char *gct_describe_pause_cause(enum gct_pause_cause cause)
{
    static const char *const words[GCT_PAUSE_CAUSES] = {
        [GCT_PAUSE_FOR_ALLOCATION] = "allocation", [GCT_PAUSE_FOR_LARGE_OBJECT] = "large object",
        [GCT_PAUSE_FOR_REQUEST] = "explicit",      [GCT_PAUSE_FOR_SNAPSHOT] = "snapshot",
        [GCT_PAUSE_FOR_SHUTDOWN] = "shutdown",     [GCT_PAUSE_FOR_OTHER] = "other",
        [GCT_PAUSE_FOR_LAST_CHECK] = "shutdown"};
    return words[cause];
}

const char *gct_describe_phase(const struct gct_phase *phase)
{
    static const char *const words[GCT_PHASE_KINDS] = {
        [GCT_PHASE_NAMED] = "(unnamed)",
        [GCT_PHASE_STOP] = "stop threads",
        [GCT_PHASE_MARK] = "mark",
        [GCT_PHASE_SCAN_MAJOR_CARDS] = "scan major cards",
        [GCT_PHASE_SCAN_LARGE_OBJECT_CARDS] = "scan large object cards",
        [GCT_PHASE_FINISH_GRAY_STACK] = "finish gray stack",
        [GCT_PHASE_RECLAIM] = "reclaim",
        [GCT_PHASE_SWEEP] = "sweep",
        [GCT_PHASE_SNAPSHOT] = "snapshot",
        [GCT_PHASE_RESTART] = "restart threads",
        [GCT_PHASE_REMAINDER] = "other"};
    return phase->name ? phase->name : words[phase->kind];
}

char *gct_describe_slowest_thread(const struct gct_pause *pause)
{
    const struct gct_pause_details *details = gct_details_of(pause);
    return details->slowest_thread_name || details->slowest_thread == 0
               ? g_strdup(details->slowest_thread_name)
               : g_strdup_printf("thread %" PRIu64, details->slowest_thread);
}

static struct gct_cell size_cell(uint64_t bytes)
{
    return bytes == GCT_UNKNOWN_SIZE ? GCT_NO_CELL : GCT_CELL(BYTES, u, bytes);
}

/* Returns the items for a cell of the type NAMED_DURATIONS. */
static GArray *list_phases(const struct gct_pause *pause)
{
    g_autoptr(GArray) phases = gct_phases_of(pause);
    GArray *items = g_array_sized_new(FALSE, FALSE, sizeof(uint64_t), 2 * phases->len);
    for (guint i = 0; i < phases->len; i++) {
        const struct gct_phase *phase = &g_array_index(phases, struct gct_phase, i);
        uint64_t pair[] = {(uintptr_t)gct_describe_phase(phase), phase->duration_ns};
        g_array_append_vals(items, pair, G_N_ELEMENTS(pair));
    }
    return items;
}

struct gct_table *gct_add_pause_table(const gct_pauses *pauses, struct gct_column name,
                                      struct gct_result *result)
{
    static const struct gct_column columns[] = {{"entry", "Entry"},
                                                {"start_ns", "Start"},
                                                {"duration_ns", "Duration"},
                                                {"stop_ns", "To stop"},
                                                {"recorder_wait_ns", "Recorder"},
                                                {"snapshot_ns", "Snapshot"},
                                                {"generation", "Generation"},
                                                {"work", "Work"},
                                                {"cause", "Cause"},
                                                GCT_SITE_COLUMNS,
                                                {"heap_before_bytes", NULL},
                                                {"heap_after_bytes", NULL},
                                                {"survived_bytes", NULL},
                                                {"phases", NULL},
                                                {"slowest_thread", NULL},
                                                {"slowest_thread_id", NULL}};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    if (pauses->statistics.snapshot_ns == 0)
        gct_table_hide_column(table, "snapshot_ns");
    return table;
}

void gct_add_pause_row(struct gct_table *table, const struct gct_pause *pause)
{
    const struct gct_pause_details *details = gct_details_of(pause);
    g_autofree char *work = gct_describe_pause_work(pause);
    g_autofree char *thread = gct_describe_slowest_thread(pause);
    g_auto(gct_worded_site) site = gct_word_site(pause->site, NULL, 0);
    g_autoptr(GArray) items = list_phases(pause);
    struct gct_u64_list phases = {(const void *)items->data, items->len};
    gct_table_add_row(
        table,
        (struct gct_cell[]){
            GCT_CELL(ID, u, pause->entry), GCT_CELL(TIME, u, pause->start_ns),
            GCT_CELL(DURATION, u, pause->duration_ns), gct_stop_time_cell(pause->stop_ns),
            GCT_CELL(DURATION, u, pause->recorder_wait_ns),
            GCT_CELL(DURATION, u, pause->snapshot_ns), GCT_CELL(INT, i, pause->generation),
            gct_text_cell(work), gct_text_cell(gct_describe_pause_cause(pause->cause)),
            GCT_SITE_CELLS(site, true), size_cell(details->bytes_before),
            size_cell(details->bytes_after), size_cell(details->bytes_survived),
            phases.count > 0 ? GCT_CELL(NAMED_DURATIONS, list, &phases) : GCT_NO_CELL,
            gct_text_cell(thread),
            details->slowest_thread ? GCT_CELL(ID, u, details->slowest_thread) : GCT_NO_CELL});
}
