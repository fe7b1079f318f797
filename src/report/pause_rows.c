/* Words single pauses; see pause_rows.h. */
#include "report/pause_rows.h"

#include "analyze/pauses/phases.h"

#include <inttypes.h>

char *gct_describe_work(unsigned work)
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
    GString *text = g_string_new(work ? "" : "no collection");
    for (unsigned bit = 0; bit < G_N_ELEMENTS(words); bit++)
        if (work & 1U << bit)
            g_string_append(g_string_append(text, text->len ? " + " : ""), words[bit]);
    return g_string_free(text, FALSE);
}

char *gct_describe_pause_work(const struct gct_pause *pause)
{
    return gct_describe_work(pause->work);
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

const char *gct_label_pause_cause(enum gct_pause_cause cause)
{
    return cause == GCT_PAUSE_FOR_LAST_CHECK ? "shutdown (recorder)"
                                             : gct_describe_pause_cause(cause);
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

/* Returns the items for a cell of the type NAMED_DURATIONS. The caller frees them. */
static struct gct_u64_list list_phases(const struct gct_pause *pause)
{
    g_autoptr(GArray) phases = gct_phases_of(pause);
    size_t count = 2 * (size_t)phases->len;
    uint64_t *items = g_new(uint64_t, count);
    for (size_t i = 0; i < phases->len; i++) {
        const struct gct_phase *phase = &g_array_index(phases, struct gct_phase, i);
        items[2 * i] = (uintptr_t)gct_describe_phase(phase);
        items[2 * i + 1] = phase->duration_ns;
    }
    return (struct gct_u64_list){items, count};
}

gct_worded_site gct_word_pause_site(const struct gct_location *location)
{
    /* A stack's frames lack their parameters, for which a row of pauses has no room either. */
    gct_worded_site site = {gct_name_of(location), location, NULL};
    site.text = location ? gct_word_frame(location, true) : NULL;
    return site;
}

gct_worded_pause gct_word_pause(const gct_names *names, const struct gct_pause *pause)
{
    gct_worded_pause words = {.work = gct_describe_pause_work(pause),
                              .slowest_thread = gct_describe_slowest_thread(pause),
                              .phases = list_phases(pause)};
    struct gct_attribution code = {pause->site, gct_details_of(pause)->stack};
    if (names && (code.site || code.stack))
        words.stack = gct_word_attributed_stack(names, code, true);
    return words;
}

void gct_worded_pause_clear(gct_worded_pause *words)
{
    g_free(words->work);
    g_free(words->slowest_thread);
    gct_worded_stack_clear(&words->stack);
    g_free((void *)words->phases.items);
}

struct gct_table *gct_add_full_pause_table(bool has_snapshots, struct gct_column name,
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
                                                {"program_ns", NULL},
                                                {"heap_before_bytes", "Heap before"},
                                                {"heap_after_bytes", "Heap after"},
                                                {"survived_bytes", "Survived"},
                                                {"survived_is_estimated", NULL},
                                                {"survived_error_bytes", "±"},

                                                {"late_reclaim_ns", NULL},
                                                {"phases", NULL},
                                                {"slowest_thread", NULL},
                                                {"slowest_thread_id", NULL},
                                                {"cause", NULL},
                                                {NULL, "Cause"},
                                                {"site", NULL},
                                                {"file", NULL},
                                                {"line", NULL},
                                                {NULL, "Triggered in"},
                                                {"stack", NULL},
                                                {"heap_before_is_estimated", NULL},
                                                {"heap_after_is_estimated", NULL}};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    if (!has_snapshots)
        gct_table_hide_column(table, "snapshot_ns");
    return table;
}

struct gct_table *gct_add_pause_table(const gct_pauses *pauses, struct gct_column name,
                                      struct gct_result *result)
{
    struct gct_table *table =
        gct_add_full_pause_table(pauses->statistics.snapshot_ns > 0, name, result);
    table->column_count = gct_table_column(table, "stack");
    return table;
}

static struct gct_cell estimate_flag(uint64_t bytes, bool is_estimated)
{
    return bytes == GCT_UNKNOWN_SIZE ? GCT_NO_CELL : GCT_CELL(BOOL, u, is_estimated);
}

void gct_add_worded_pause_row(struct gct_table *table, const struct gct_pause *pause,
                              const gct_worded_pause *words)
{
    const struct gct_pause_details *details = gct_details_of(pause);
    enum gct_survival_source source = details->survival_source;
    g_auto(gct_worded_site) site = gct_word_pause_site(pause->site);
    gct_table_add_row(
        table,
        (struct gct_cell[]){
            GCT_CELL(ID, u, pause->entry),
            GCT_CELL(TIME, u, pause->start_ns),
            GCT_CELL(DURATION, u, pause->duration_ns),
            gct_stop_time_cell(pause->stop_ns),
            GCT_CELL(DURATION, u, pause->recorder_wait_ns),
            GCT_CELL(DURATION, u, pause->snapshot_ns),
            GCT_CELL(INT, i, pause->generation),
            gct_text_cell(words->work),
            GCT_CELL(DURATION, u, gct_unrecorded_ns(pause)),
            gct_size_cell(details->bytes_before),
            gct_size_cell(details->bytes_after),
            gct_size_cell(details->bytes_survived),
            source ? GCT_CELL(BOOL, u,
                              source == GCT_SURVIVAL_ESTIMATED || source == GCT_SURVIVAL_MOVED)
                   : GCT_NO_CELL,
            gct_survived_error_cell(pause),

            gct_late_reclaim_cell(pause),
            gct_phases_cell(words),
            gct_text_cell(words->slowest_thread),
            gct_slowest_thread_id_cell(pause),
            gct_text_cell(gct_describe_pause_cause(pause->cause)),
            gct_text_cell(gct_label_pause_cause(pause->cause)),
            GCT_SITE_CELLS(site, true),
            words->stack.frames.count > 0 ? GCT_CELL(TEXT_LIST, list, &words->stack.frames)
                                          : GCT_NO_CELL,
            estimate_flag(details->bytes_before, details->is_before_estimated),
            estimate_flag(details->bytes_after, details->is_after_estimated)});
}

void gct_add_pause_row_with_stack(struct gct_table *table, const gct_names *names,
                                  const struct gct_pause *pause)
{
    gct_worded_pause words = gct_word_pause(names, pause);
    gct_add_worded_pause_row(table, pause, &words);
    gct_worded_pause_clear(&words);
}

void gct_add_pause_row(struct gct_table *table, const struct gct_pause *pause)
{
    gct_add_pause_row_with_stack(table, NULL, pause);
}
