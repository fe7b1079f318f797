/* Draws the parts of a timeline one after the other. A viewer lists tracks in the order in which
 * they first appear, so each part has a pass of its own. The counter tracks are in counters.c. */
#include "report/timeline/timeline.h"

#include "analyze/pauses/activities.h"
#include "analyze/profile/pause_triggers.h"
#include "analyze/profile/profile.h"
#include "report/calls.h"
#include "report/event_row.h"
#include "report/pauses.h"
#include "report/timeline/counters.h"

static void draw_pause(struct gct_tracks *tracks, const struct gct_pause *pause)
{
    const struct gct_pause_details *details = gct_details_of(pause);
    g_autofree char *thread = gct_describe_slowest_thread(pause);
    const struct gct_fact facts[] = {
        {{"entry", NULL}, GCT_CELL(ID, u, pause->entry)},
        {{"stop_ns", NULL}, gct_stop_time_cell(pause->stop_ns)},
        {{"recorder_wait_ns", NULL}, GCT_CELL(DURATION, u, pause->recorder_wait_ns)},
        {{"snapshot_ns", NULL}, GCT_CELL(DURATION, u, pause->snapshot_ns)},
        {{"generation", NULL}, GCT_CELL(INT, i, pause->generation)},
        {{"program_ns", NULL}, GCT_CELL(DURATION, u, gct_unrecorded_ns(pause))},
        {{"cause", NULL}, gct_text_cell(gct_describe_pause_cause(pause->cause))},
        {{"site", NULL}, gct_text_cell(gct_name_of(pause->site))},
        {{"file", NULL}, gct_file_cell(pause->site)},
        {{"line", NULL}, gct_line_cell(pause->site)},
        {{"heap_before_bytes", NULL}, gct_size_cell(details->bytes_before)},
        {{"heap_after_bytes", NULL}, gct_size_cell(details->bytes_after)},
        {{"survived_bytes", NULL}, gct_size_cell(details->bytes_survived)},
        {{"slowest_thread", NULL}, gct_text_cell(thread)}};
    g_autofree char *work = gct_describe_pause_work(pause);
    gct_tracks_place(tracks, gct_is_recorders_pause(pause) ? "Pauses by the recorder" : "Pauses",
                     (struct gct_track_event){.kind = GCT_SLICE_BEGIN,
                                              .time_ns = pause->start_ns,
                                              .category = "pause",
                                              .name = work,
                                              .facts = facts,
                                              .fact_count = G_N_ELEMENTS(facts)},
                     pause->start_ns + pause->duration_ns);
}

static void draw_pauses(struct gct_tracks *tracks, struct gct_result *result)
{
    g_autoptr(gct_driver) driver = gct_driver_new(tracks->context);
    g_autoptr(gct_pauses) pauses = gct_pauses_collect(driver);
    gct_pause_triggers_collect(driver, pauses);
    gct_driver_run(driver);
    for (guint i = 0; i < pauses->list->len; i++)
        draw_pause(tracks, gct_pause_at(pauses->list, i));
    gct_add_pause_notices(tracks->context, pauses, result);
}

/* A collection has no name or track here, because both depend on its generation. */
static const struct label {
    const char *category;
    const char *track;
    const char *name;
} labels[GCT_ACTIVITY_TYPES] = {
    [GCT_ACTIVITY_COLLECTION] = {"collection", NULL, NULL},
    [GCT_ACTIVITY_UNTIMED_COLLECTION] = {"collection", NULL, NULL},
    [GCT_ACTIVITY_MARK] = {"phase", "Phases", "mark"},
    [GCT_ACTIVITY_RECLAIM] = {"phase", "Phases", "reclaim"},
    [GCT_ACTIVITY_SWEEP] = {"phase", "Phases", "sweep"},
    [GCT_ACTIVITY_FINISH_GRAY_STACK] = {"phase", "Phases", "finish gray stack"},
    [GCT_ACTIVITY_SCAN_MAJOR_CARDS] = {"phase", "Phases", "scan major cards"},
    [GCT_ACTIVITY_SCAN_LARGE_OBJECT_CARDS] = {"phase", "Phases", "scan large object cards"},
    [GCT_ACTIVITY_SNAPSHOT] = {"phase", "Phases", "snapshot"},
    [GCT_ACTIVITY_UNLOAD_DOMAIN] = {"phase", "Phases", "unload domain"},
    [GCT_ACTIVITY_RUN_FINALIZERS] = {"finalizer", "Finalizers", "run finalizers"},
    [GCT_ACTIVITY_WAIT_FOR_LOCK] = {"lock", "Lock waits", "wait for a lock"},
    [GCT_ACTIVITY_THROW] = {"exception", "Exceptions", "throw"},
    [GCT_ACTIVITY_LOSE_EVENTS] = {"recording", "Recording", "events lost"},
    [GCT_ACTIVITY_WAIT_FOR_RECORDER] = {"recording", "Recording", "wait for the recorder"},
};

struct painter {
    struct gct_tracks *tracks;
    const gct_row_maker *rows;
};

/* An activity whose end is missing is drawn as an instant, so that no duration is made up. */
static void draw_activity(void *state, const struct gct_activity *activity)
{
    const struct painter *painter = state;
    struct gct_event_row row;
    gct_make_row(painter->rows, activity->first_event, false, &row);
    struct gct_fact facts[GCT_MAX_TRACK_FACTS] = {
        {{gct_place_keys[GCT_PLACE_ENTRY], NULL}, row.place[GCT_PLACE_ENTRY]},
        {{gct_place_keys[GCT_PLACE_THREAD], NULL}, row.place[GCT_PLACE_THREAD]}};
    size_t count = 2;
    for (size_t i = 0; i < row.fact_count; i++)
        facts[count++] = row.facts[i];
    bool has_ended = activity->outcome == GCT_ACTIVITY_ENDED;
    if (!has_ended && activity->outcome != GCT_ACTIVITY_INSTANT)
        facts[count++] = (struct gct_fact){{"end_missing", NULL}, GCT_CELL(BOOL, u, true)};

    const struct label *label = &labels[activity->type];
    g_autofree char *generation =
        label->name ? NULL : g_strdup_printf("generation %" G_GINT64_FORMAT, (gint64)activity->key);
    g_autofree char *track = generation ? g_strconcat("Collections, ", generation, NULL) : NULL;
    gct_tracks_place(painter->tracks, track ? track : label->track,
                     (struct gct_track_event){.kind = has_ended ? GCT_SLICE_BEGIN : GCT_INSTANT,
                                              .time_ns = activity->start_ns,
                                              .category = label->category,
                                              .name = generation ? generation : label->name,
                                              .facts = facts,
                                              .fact_count = count},
                     activity->end_ns);
}

/* Draws collections, their phases, and every other activity but pauses. */
static void draw_activities(struct gct_tracks *tracks)
{
    g_autoptr(gct_driver) driver = gct_driver_new(tracks->context);
    g_autofree gct_row_maker *rows = gct_row_maker_new(tracks->context);
    struct painter painter = {tracks, rows};
    gct_activities_stream(driver, ~(1U << GCT_ACTIVITY_PAUSE), draw_activity, &painter);
    gct_driver_run(driver);
}

static void draw_call_step(void *state, const struct gct_call_step *step)
{
    static const struct gct_fact earlier = {{"began_earlier", NULL}, {GCT_CELL_BOOL, {.u = 1}}};
    struct gct_tracks *tracks = state;
    gct_tracks_add(tracks,
                   &(struct gct_track_event){.kind = step->method ? GCT_SLICE_BEGIN : GCT_SLICE_END,
                                             .track = gct_thread_track(tracks, step->thread),
                                             .time_ns = step->time_ns,
                                             .category = step->method ? "call" : NULL,
                                             .name = step->method ? step->method->name : NULL,
                                             .facts = &earlier,
                                             .fact_count = step->began_earlier});
}

/* Draws each method call on the track of its thread. */
static void draw_calls(struct gct_tracks *tracks, struct gct_result *result)
{
    g_autoptr(gct_driver) driver = gct_driver_new(tracks->context);
    g_autoptr(gct_profile) profile = gct_profile_collect(
        driver, &(struct gct_profile_options){.calls = true, .observer = {draw_call_step, tracks}});
    gct_driver_run(driver);
    gct_add_call_notices(tracks->context, profile, result);
}

static bool add_thread_tracks(void *tracks, const struct gct_event *events, size_t count)
{
    for (const struct gct_event *event = events; event < events + count; event++) {
        /* The first field of both kinds identifies a thread. In `thread_register` it is only the
         * runtime's handle, which has to do if the trace does not say which thread wrote it. */
        bool has_writer = event->kind == GCT_EV_thread_register && event->thread;
        gct_thread_track(tracks, has_writer ? event->thread : event->as.values[0].u);
    }
    return true;
}

/* Gives each thread a track, even if nothing is drawn on it. */
static void draw_threads(struct gct_tracks *tracks)
{
    static const enum gct_kind kinds[] = {GCT_EV_thread_name, GCT_EV_thread_register};
    const struct gct_scope *scope = &tracks->context->scope;
    for (size_t i = 0; i < scope->thread_count; i++)
        gct_thread_track(tracks, scope->threads[i]);
    if (scope->thread_count > 0)
        return;
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    gct_filter_set_entries(filter, 0, scope->last_entry);
    gct_filter_set_times(filter, 0, scope->last_ns);
    gct_run_pass(
        tracks->context,
        (struct gct_consumer){.filter = filter, .consume = add_thread_tracks, .state = tracks});
}

void gct_draw_timeline(const struct gct_context *context, const struct gct_track_sink *sink,
                       struct gct_result *result)
{
    struct gct_tracks tracks = gct_tracks_new(context, sink);
    draw_pauses(&tracks, result);
    draw_activities(&tracks);
    gct_draw_counters(&tracks);
    gct_draw_allocated_bytes(&tracks);
    draw_threads(&tracks);
    if (gct_trace_has(context, GCT_EV_method_enter))
        draw_calls(&tracks, result);
    gct_tracks_clear(&tracks);
}
