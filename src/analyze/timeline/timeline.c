#include "analyze/call_steps.h"
#include "analyze/calls.h"
#include "analyze/notices.h"
#include "analyze/pauses.h"
#include "analyze/timeline/tracks.h"

/* The rows of `pauses`, each named by its work. */
static void draw_pauses(struct gct_tracks *tracks, struct gct_result *result)
{
    struct gct_result *pauses = gct_result_new();
    gct_analyze_pauses(tracks->subject, pauses);
    const struct gct_table *table = gct_result_table(pauses, "rows");
    size_t start = gct_table_column(table, "start_ns");
    size_t duration = gct_table_column(table, "duration_ns");
    size_t work = gct_table_column(table, "work");
    for (size_t i = 0; i < gct_table_row_count(table); i++) {
        const struct gct_cell *row = gct_table_row(table, i);
        struct gct_fact facts[GCT_MAX_MOMENT_FACTS];
        size_t count = 0;
        for (size_t k = 0; k < MIN(table->column_count, GCT_MAX_MOMENT_FACTS); k++)
            if (k != start && k != duration && k != work)
                facts[count++] = (struct gct_fact){table->columns[k], row[k]};
        gct_tracks_place(tracks, "Pauses",
                         (struct gct_moment){.kind = GCT_SPAN_BEGINS,
                                             .time_ns = row[start].value.u,
                                             .category = "pause",
                                             .name = row[work].value.text,
                                             .facts = facts,
                                             .fact_count = count},
                         row[start].value.u + row[duration].value.u);
    }
    gct_result_take_notices(result, pauses);
}

static void draw_threads(struct gct_tracks *tracks)
{
    const struct gct_subject *subject = tracks->subject;
    static const enum gct_kind kinds[] = {GCT_EV_thread_name, GCT_EV_thread_register};
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    gct_filter_set_entries(filter, 0, subject->scope.last_entry);
    gct_filter_set_times(filter, 0, subject->scope.last_ns);
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        /* SGen does not say which thread wrote an entry, so the handle stands for it. */
        bool is_own = event->kind == GCT_EV_thread_register && event->thread;
        gct_thread_track(tracks, is_own ? event->thread : event->as.values[0].u);
    }
    gct_scan_end(&scan);
}

static void draw_call_step(void *state, const struct gct_call_step *step)
{
    static const struct gct_fact earlier = {{"began_earlier", NULL}, {GCT_CELL_BOOL, {.u = 1}}};
    struct gct_tracks *tracks = state;
    gct_tracks_add(tracks,
                   &(struct gct_moment){.kind = step->method ? GCT_SPAN_BEGINS : GCT_SPAN_ENDS,
                                        .track = gct_thread_track(tracks, step->thread),
                                        .time_ns = step->time_ns,
                                        .category = step->method ? "call" : NULL,
                                        .name = step->method ? step->method->name : NULL,
                                        .facts = &earlier,
                                        .fact_count = step->began_earlier});
}

static void draw_calls(struct gct_tracks *tracks, struct gct_result *result)
{
    struct gct_result *calls = gct_result_new();
    gct_analyze_calls(tracks->subject, NULL, "self_ns", calls);
    gct_result_take_notices(result, calls);
    struct gct_methods *methods = gct_methods_new(tracks->subject->names, true);
    gct_follow_call_steps(tracks->subject, methods, draw_call_step, tracks);
    gct_methods_free(methods);
}

void gct_analyze_timeline(const struct gct_subject *subject, const struct gct_timeline_sink *sink,
                          struct gct_result *result)
{
    struct gct_tracks tracks = gct_tracks_new(subject, sink);
    draw_pauses(&tracks, result);
    gct_draw_phases(&tracks);
    gct_draw_counters(&tracks);
    for (guint i = 0; i < subject->scope.threads->len; i++)
        gct_thread_track(&tracks, g_array_index(subject->scope.threads, uint64_t, i));
    if (subject->scope.threads->len == 0)
        draw_threads(&tracks);
    if (gct_trace_has(subject, GCT_EV_method_enter))
        draw_calls(&tracks, result);
    gct_tracks_clear(&tracks);
}
