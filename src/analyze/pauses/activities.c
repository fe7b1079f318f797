/* Pairs the events that begin and end activities. */
#include "analyze/pauses/activities.h"

#include "base/sorted.h"

/* What tells apart the activities of one type that can be open at the same time. */
enum key_source { ONLY_ONE, BY_GENERATION, BY_THREAD, BY_FIRST_FIELD };

static const struct rule {
    enum gct_kind begin;
    enum gct_kind end; /* GCT_EV_NONE if the activity is a single event */
    enum key_source key;
} rules[GCT_ACTIVITY_TYPES] = {
    [GCT_ACTIVITY_PAUSE] = {GCT_EV_world_stopping, GCT_EV_world_restarted, ONLY_ONE},
    [GCT_ACTIVITY_COLLECTION] = {GCT_EV_collection_begin, GCT_EV_collection_end, BY_GENERATION},
    [GCT_ACTIVITY_UNTIMED_COLLECTION] = {GCT_EV_collection, GCT_EV_NONE, BY_GENERATION},
    [GCT_ACTIVITY_MARK] = {GCT_EV_mark_start, GCT_EV_mark_end, BY_FIRST_FIELD},
    [GCT_ACTIVITY_RECLAIM] = {GCT_EV_reclaim_start, GCT_EV_reclaim_end, BY_FIRST_FIELD},
    [GCT_ACTIVITY_SWEEP] = {GCT_EV_sweep_begin, GCT_EV_sweep_end, BY_FIRST_FIELD},
    [GCT_ACTIVITY_FINISH_GRAY_STACK] = {GCT_EV_finish_gray_stack_start,
                                        GCT_EV_finish_gray_stack_end, BY_FIRST_FIELD},
    [GCT_ACTIVITY_SCAN_MAJOR_CARDS] = {GCT_EV_major_card_table_scan_start,
                                       GCT_EV_major_card_table_scan_end, BY_THREAD},
    [GCT_ACTIVITY_SCAN_LARGE_OBJECT_CARDS] = {GCT_EV_los_card_table_scan_start,
                                              GCT_EV_los_card_table_scan_end, BY_THREAD},
    [GCT_ACTIVITY_SNAPSHOT] = {GCT_EV_snapshot_begin, GCT_EV_snapshot_end, BY_FIRST_FIELD},
    [GCT_ACTIVITY_UNLOAD_DOMAIN] = {GCT_EV_domain_unload_begin, GCT_EV_domain_unload_end,
                                    BY_FIRST_FIELD},
    [GCT_ACTIVITY_RUN_FINALIZERS] = {GCT_EV_finalizer_run_begin, GCT_EV_finalizer_run_end,
                                     BY_THREAD},
    [GCT_ACTIVITY_WAIT_FOR_LOCK] = {GCT_EV_monitor_contended, GCT_EV_monitor_acquired, BY_THREAD},
    [GCT_ACTIVITY_THROW] = {GCT_EV_exception_throw, GCT_EV_NONE, BY_THREAD},
    [GCT_ACTIVITY_LOSE_EVENTS] = {GCT_EV_lost, GCT_EV_NONE, BY_THREAD},
    [GCT_ACTIVITY_WAIT_FOR_RECORDER] = {GCT_EV_recorder_wait, GCT_EV_NONE, BY_THREAD},
};

struct open_activity {
    const struct rule *rule;
    uint64_t key;
    /* None of the events above has a text or a list, so a copy stays valid. */
    struct gct_event first_event;
};

struct gct_activity_tracker {
    const struct gct_scope *scope;
    const struct rule *rule_of[GCT_KIND_LIMIT]; /* NULL for a kind that is not tracked */
    GHashTable *open;                           /* a set of struct open_activity */
    bool world_is_stopped;
    GHashTable *stepping; /* the threads that are in a step */
    gct_take_activity *take;
    void *state;
};

static guint hash_activity(const void *data)
{
    const struct open_activity *activity = data;
    return g_int64_hash(&activity->key) ^ (guint)activity->rule->begin;
}

static gboolean is_same_activity(const void *left, const void *right)
{
    const struct open_activity *a = left;
    const struct open_activity *b = right;
    return a->rule == b->rule && a->key == b->key;
}

static bool begins(const struct rule *rule, const struct gct_event *event)
{
    return event->kind == rule->begin || event->kind == GCT_EV_step_begin;
}

static void forget_pause(gct_activity_tracker *tracker)
{
    tracker->world_is_stopped = false;
    g_hash_table_remove_all(tracker->stepping);
}

/* Follows a stop of the world or a step, and returns whether the event begins or ends a pause. */
static bool bounds_pause(gct_activity_tracker *tracker, const struct gct_event *event)
{
    bool is_step = event->kind == GCT_EV_step_begin || event->kind == GCT_EV_step_end;
    bool is_begin = begins(&rules[GCT_ACTIVITY_PAUSE], event);
    void *thread = GSIZE_TO_POINTER(event->thread);
    if (is_begin &&
        (is_step ? g_hash_table_contains(tracker->stepping, thread) : tracker->world_is_stopped))
        forget_pause(tracker); /* its end is missing */
    unsigned before = tracker->world_is_stopped + g_hash_table_size(tracker->stepping);
    if (!is_step)
        tracker->world_is_stopped = is_begin;
    else if (is_begin)
        g_hash_table_add(tracker->stepping, thread);
    else
        g_hash_table_remove(tracker->stepping, thread);
    unsigned after = tracker->world_is_stopped + g_hash_table_size(tracker->stepping);
    return (is_begin ? before : after) == 0;
}

static uint64_t key_of(const struct rule *rule, const struct gct_event *event)
{
    switch (rule->key) {
    case BY_GENERATION: /* all three events of a collection have the field in this place */
        return (uint64_t)event->as.collection_begin.generation;
    case BY_THREAD:
        return event->thread ^ (uint64_t)event->worker << 48;
    case BY_FIRST_FIELD:
        return event->present & 1 ? event->as.values[0].u : 0;
    default:
        return 0;
    }
}

static struct gct_activity describe(const struct open_activity *open,
                                    enum gct_activity_outcome outcome)
{
    return (struct gct_activity){.type = (enum gct_activity_type)(open->rule - rules),
                                 .outcome = outcome,
                                 .start_ns = open->first_event.time_ns,
                                 .end_ns = open->first_event.time_ns,
                                 .key = open->key,
                                 .first_event = &open->first_event};
}

static void report_single_event(const gct_activity_tracker *tracker,
                                const struct open_activity *single)
{
    const struct gct_event *event = &single->first_event;
    struct gct_activity activity = describe(single, GCT_ACTIVITY_ENDED);
    if (event->kind == GCT_EV_recorder_wait) /* which is logged when the wait is over */
        activity.start_ns -= MIN(event->time_ns, event->as.recorder_wait.duration_ns);
    else if (event->kind == GCT_EV_lost && event->as.lost.until_ns > event->time_ns)
        activity.end_ns = event->as.lost.until_ns;
    else
        activity.outcome = GCT_ACTIVITY_INSTANT;
    tracker->take(tracker->state, &activity);
}

/* `event` is the next one that begins or ends the same activity. */
static void close_activity(const gct_activity_tracker *tracker, const struct open_activity *open,
                           const struct gct_event *event)
{
    struct gct_activity activity = describe(open, GCT_ACTIVITY_END_MISSING);
    if (!begins(open->rule, event) && event->time_ns >= activity.start_ns) {
        activity.outcome = GCT_ACTIVITY_ENDED;
        activity.end_ns = event->time_ns;
        activity.last_event = event;
    }
    tracker->take(tracker->state, &activity);
    g_hash_table_remove(tracker->open, open);
}

static int compare_entries(const void *left, const void *right)
{
    return gct_order(((const struct open_activity *)left)->first_event.entry,
                     ((const struct open_activity *)right)->first_event.entry);
}

static void close_all(const gct_activity_tracker *tracker, enum gct_activity_outcome outcome)
{
    g_autoptr(GList) open = g_list_sort(g_hash_table_get_keys(tracker->open), compare_entries);
    for (const GList *item = open; item; item = item->next) {
        struct gct_activity activity = describe(item->data, outcome);
        tracker->take(tracker->state, &activity);
    }
    g_hash_table_remove_all(tracker->open);
}

gct_activity_tracker *gct_activity_tracker_new(const struct gct_scope *scope, unsigned types,
                                               gct_filter *filter, gct_take_activity *take,
                                               void *state)
{
    gct_activity_tracker *tracker = g_new(gct_activity_tracker, 1);
    *tracker = (gct_activity_tracker){
        .scope = scope,
        .open = g_hash_table_new_full(hash_activity, is_same_activity, g_free, NULL),
        .stepping = g_hash_table_new(NULL, NULL),
        .take = take,
        .state = state};
    for (enum gct_activity_type type = 0; type < GCT_ACTIVITY_TYPES; type++) {
        const struct rule *rule = &rules[type];
        if (types & 1U << type)
            tracker->rule_of[rule->begin] = tracker->rule_of[rule->end] = rule;
    }
    /* A wait for a lock also ends if the thread gives up. */
    tracker->rule_of[GCT_EV_monitor_failed] = tracker->rule_of[GCT_EV_monitor_acquired];
    tracker->rule_of[GCT_EV_step_begin] = tracker->rule_of[GCT_EV_step_end] =
        tracker->rule_of[GCT_EV_world_stopping];
    tracker->rule_of[GCT_EV_collection_abort] = tracker->rule_of[GCT_EV_collection_end];
    for (unsigned kind = GCT_EV_NONE + 1; kind < GCT_KIND_LIMIT; kind++)
        if (tracker->rule_of[kind] || kind == GCT_EV_lost) /* a `lost` event can mark a gap */
            gct_filter_add_kind(filter, kind);
    return tracker;
}

/* A `collection_abort` names no generation, and ends the oldest collection that is open. */
static void abort_collection(const gct_activity_tracker *tracker, const struct gct_event *event)
{
    const struct open_activity *oldest = NULL;
    GHashTableIter activities;
    g_hash_table_iter_init(&activities, tracker->open);
    for (void *key = NULL; g_hash_table_iter_next(&activities, &key, NULL);) {
        const struct open_activity *open = key;
        if (open->rule == &rules[GCT_ACTIVITY_COLLECTION] && (!oldest || open->key > oldest->key))
            oldest = open;
    }
    if (oldest)
        close_activity(tracker, oldest, event);
}

bool gct_activity_tracker_add(gct_activity_tracker *tracker, const struct gct_event *event)
{
    if (gct_marks_gap(event)) {
        close_all(tracker, GCT_ACTIVITY_END_MISSING);
        forget_pause(tracker);
    }
    const struct rule *rule = tracker->rule_of[event->kind];
    if (!rule || (rule == &rules[GCT_ACTIVITY_PAUSE] && !bounds_pause(tracker, event)))
        return false;
    if (event->kind == GCT_EV_collection_abort) {
        abort_collection(tracker, event);
        return false;
    }
    struct open_activity activity = {rule, key_of(rule, event), *event};
    const struct open_activity *open = g_hash_table_lookup(tracker->open, &activity);
    if (open)
        close_activity(tracker, open, event);
    if (!begins(rule, event) || !gct_is_in_scope(tracker->scope, event))
        return begins(rule, event);
    if (rule->end == GCT_EV_NONE)
        report_single_event(tracker, &activity);
    else
        g_hash_table_add(tracker->open, g_memdup2(&activity, sizeof activity));
    return true;
}

void gct_activity_tracker_end(gct_activity_tracker *tracker)
{
    close_all(tracker, GCT_ACTIVITY_UNFINISHED);
    g_hash_table_unref(tracker->stepping);
    g_hash_table_unref(tracker->open);
    g_free(tracker);
}

static bool consume(void *tracker, const struct gct_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gct_activity_tracker_add(tracker, &events[i]);
    return true;
}

static void finish(void *tracker)
{
    gct_activity_tracker_end(tracker);
}

void gct_activities_stream(gct_driver *driver, unsigned types, gct_take_activity *take, void *state)
{
    gct_filter *filter = gct_filter_new();
    gct_activity_tracker *tracker =
        gct_activity_tracker_new(&gct_driver_context(driver)->scope, types, filter, take, state);
    gct_driver_add(driver,
                   (struct gct_consumer){
                       .filter = filter, .consume = consume, .finish = finish, .state = tracker});
}
