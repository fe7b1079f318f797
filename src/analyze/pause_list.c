#include "analyze/pause_list.h"

struct interval {
    uint64_t start_ns;
    uint64_t end_ns;
};

struct finder {
    const struct gct_scope *scope;
    struct gct_pause_list list;
    GArray *waits; /* of struct interval */
    bool in_pause;
    bool pause_in_scope;
    bool scope_has_begun; /* before the current pause did */
    bool next_is_concurrent;
    bool in_snapshot;
    uint64_t
        walk_start_ns; /* when the open snapshot began, or the collector last did its own work */
    struct gct_pause pause;
};

static uint64_t elapsed(uint64_t from_ns, uint64_t to_ns)
{
    return to_ns > from_ns ? to_ns - from_ns : 0;
}

static void abandon_pause(struct finder *finder)
{
    finder->list.incomplete += finder->in_pause && finder->pause_in_scope;
    finder->in_pause = finder->in_snapshot = false;
}

/* A snapshot may begin before its collection, whose roots it needs, but the heap is walked only
 * when marking is over. So the snapshot's time is that from the collector's last step on. */
static void end_walk(struct finder *finder, uint64_t time_ns)
{
    if (finder->in_snapshot && finder->in_pause)
        finder->pause.snapshot_ns +=
            elapsed(MAX(finder->walk_start_ns, finder->pause.start_ns), time_ns);
    finder->in_snapshot = false;
}

static void end_pause(struct finder *finder, const struct gct_event *event)
{
    struct gct_pause *pause = &finder->pause;
    end_walk(finder, event->time_ns);
    if (event->time_ns < pause->start_ns)
        abandon_pause(finder);
    pause->duration_ns = elapsed(pause->start_ns, event->time_ns);
    pause->snapshot_ns = MIN(pause->snapshot_ns, pause->duration_ns);
    /* The collector knows only now what it has done: a minor collection can turn into a major. */
    pause->generation = event->as.world_restarted.generation;
    if (finder->in_pause && finder->pause_in_scope)
        g_array_append_val(finder->list.pauses, *pause);
    if (!finder->scope_has_begun)
        finder->list.start_ns = event->time_ns;
    finder->in_pause = false;
}

static void begin_collection(struct finder *finder, int64_t generation, bool in_scope)
{
    bool concurrent = finder->next_is_concurrent && generation > 0;
    finder->list.collections += in_scope;
    finder->list.concurrent_collections += in_scope && concurrent;
    if (concurrent)
        finder->next_is_concurrent = false;
    else
        finder->pause.work |= generation > 0 ? GCT_WORK_MAJOR : GCT_WORK_MINOR;
}

static void add_wait(struct finder *finder, const struct gct_event *event, bool in_scope)
{
    uint64_t duration_ns = MIN(event->as.recorder_wait.duration_ns, event->time_ns);
    struct interval wait = {event->time_ns - duration_ns, event->time_ns};
    g_array_append_val(finder->waits, wait);
    finder->list.recorder_waits += in_scope;
    finder->list.recorder_wait_ns += in_scope ? duration_ns : 0;
}

static void add_event(struct finder *finder, const struct gct_event *event, bool in_scope)
{
    struct gct_pause *pause = &finder->pause;
    /* Across a gap, the end that comes next may be that of a later pause. */
    if (gct_marks_gap(event) || event->kind == GCT_EV_world_stopping)
        abandon_pause(finder);
    switch (event->kind) {
    case GCT_EV_world_stopping:
        finder->list.clock_goes_back |= in_scope && event->time_ns < pause->start_ns;
        *pause = (struct gct_pause){
            .entry = event->entry, .start_ns = event->time_ns, .stop_ns = GCT_UNKNOWN_DURATION};
        finder->in_pause = true;
        finder->pause_in_scope = in_scope;
        finder->scope_has_begun |=
            event->entry >= finder->scope->first_entry && event->time_ns >= finder->scope->first_ns;
        break;
    case GCT_EV_world_stopped:
        pause->stop_ns = elapsed(pause->start_ns, event->time_ns);
        break;
    case GCT_EV_world_restarted:
        end_pause(finder, event);
        break;
    case GCT_EV_collection_begin:
        begin_collection(finder, event->as.collection_begin.generation, in_scope);
        break;
    case GCT_EV_collection:
        begin_collection(finder, event->as.collection.generation, in_scope);
        break;
    case GCT_EV_concurrent_update_finish:
        pause->work |= GCT_WORK_CONCURRENT_UPDATE_OR_FINISH;
        break;
    case GCT_EV_concurrent_start:
        finder->next_is_concurrent = true;
        pause->work |= GCT_WORK_CONCURRENT_START;
        break;
    case GCT_EV_concurrent_update:
        pause->work |= GCT_WORK_CONCURRENT_UPDATE;
        break;
    case GCT_EV_concurrent_finish:
        pause->work |= GCT_WORK_CONCURRENT_FINISH;
        break;
    case GCT_EV_snapshot_begin:
        finder->in_snapshot = true;
        finder->walk_start_ns = event->time_ns;
        break;
    case GCT_EV_mark_end:
    case GCT_EV_reclaim_end:
    case GCT_EV_collection_end:
        finder->walk_start_ns = event->time_ns;
        break;
    case GCT_EV_snapshot_end:
        end_walk(finder, event->time_ns);
        break;
    case GCT_EV_recorder_wait:
        add_wait(finder, event, in_scope);
        break;
    default:
        break;
    }
}

static int compare_intervals(const void *left, const void *right)
{
    uint64_t a = ((const struct interval *)left)->start_ns;
    uint64_t b = ((const struct interval *)right)->start_ns;
    return (a > b) - (a < b);
}

/* Several threads can wait at once, and that time counts once. */
static void share_out_waits(GArray *pauses, GArray *waits)
{
    g_array_sort(waits, compare_intervals);
    guint next = 0;
    uint64_t counted_to_ns = 0;
    for (guint i = 0; i < pauses->len; i++) {
        struct gct_pause *pause = &g_array_index(pauses, struct gct_pause, i);
        uint64_t end_ns = pause->start_ns + pause->duration_ns;
        counted_to_ns = MAX(counted_to_ns, pause->start_ns);
        for (; next < waits->len; next++) {
            struct interval wait = g_array_index(waits, struct interval, next);
            if (wait.start_ns >= end_ns)
                break;
            pause->recorder_wait_ns +=
                elapsed(MAX(wait.start_ns, counted_to_ns), MIN(wait.end_ns, end_ns));
            counted_to_ns = MAX(counted_to_ns, MIN(wait.end_ns, end_ns));
            if (wait.end_ns > end_ns)
                break;
        }
    }
}

static void find_span(const struct gct_subject *subject, struct gct_pause_list *list)
{
    const struct gct_scope *scope = &subject->scope;
    const struct gct_trace_info *info = gct_reader_info(subject->reader);
    /* It is already past any pause that the scope begins in: that time was not the program's. */
    list->start_ns = MAX(list->start_ns, MAX(info->start_ns, scope->first_ns));
    list->end_ns = MIN(info->end_ns, scope->last_ns);
    if (scope->first_entry > 0)
        list->start_ns = MAX(list->start_ns, gct_time_of_entry(subject, scope->first_entry));
    if (scope->last_entry < UINT64_MAX)
        list->end_ns = MIN(list->end_ns, gct_time_of_entry(subject, scope->last_entry));
    list->end_ns = MAX(list->end_ns, list->start_ns);
    for (guint i = 0; i < list->pauses->len; i++) {
        const struct gct_pause *pause = &g_array_index(list->pauses, struct gct_pause, i);
        list->start_ns = MIN(list->start_ns, pause->start_ns);
        list->end_ns = MAX(list->end_ns, pause->start_ns + pause->duration_ns);
    }
}

struct gct_pause_list gct_find_pauses(const struct gct_subject *subject)
{
    static const enum gct_kind kinds[] = {GCT_EV_world_stopping,    GCT_EV_world_stopped,
                                          GCT_EV_world_restarted,   GCT_EV_collection_begin,
                                          GCT_EV_concurrent_start,  GCT_EV_concurrent_update,
                                          GCT_EV_concurrent_finish, GCT_EV_recorder_wait,
                                          GCT_EV_collection,        GCT_EV_concurrent_update_finish,
                                          GCT_EV_snapshot_begin,    GCT_EV_snapshot_end,
                                          GCT_EV_mark_end,          GCT_EV_reclaim_end,
                                          GCT_EV_collection_end,    GCT_EV_lost};
    /* Unscoped, because a pause that begins in scope may end outside it. */
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    gct_filter *scope = gct_scope_filter(&subject->scope);

    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(struct interval));
    struct finder finder = {.scope = &subject->scope,
                            .list.pauses = g_array_new(FALSE, FALSE, sizeof(struct gct_pause)),
                            .waits = waits};
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));)
        add_event(&finder, event, gct_filter_passes(scope, subject->reader, event));
    gct_scan_end(&scan);
    gct_filter_free(scope);

    finder.list.ends_in_pause = finder.in_pause && finder.pause_in_scope;
    finder.list.open_pause_entry = finder.pause.entry;
    share_out_waits(finder.list.pauses, waits);
    find_span(subject, &finder.list);
    return finder.list;
}
