/* Finds the pauses and collections of a trace, in one pass. The tracker of activities says where
 * each pause begins and ends, work.c says what the collector did in it, phases.c divides its time,
 * explanations.c adds what the collector says about it, causes.c infers the rest, and this file
 * times it. */
#include "analyze/pauses/pauses.h"

#include "analyze/pauses/activities.h"
#include "analyze/pauses/causes.h"
#include "analyze/pauses/explanations.h"
#include "analyze/pauses/phases.h"
#include "analyze/pauses/recorder_time.h"
#include "analyze/pauses/work.h"
#include "base/sorted.h"

/* Gives each stretch of stopped time to at most one open collection. */
struct collection_timer {
    struct open_collection {
        bool is_open;
        uint64_t stopped_ns; /* the time that it has been given so far */
    } generations[GCT_TIMED_GENERATIONS];
    struct open_collection *running; /* gets the time that passes next; may be NULL */
    uint64_t running_since_ns;
};

/* The consumer's state, which lives only until the pass has ended. */
struct gct_pause_finder {
    const struct gct_context *context;
    gct_pauses *result;
    gct_activity_tracker *tracker;
    struct gct_work_tracker work;
    struct gct_phase_timer phases;
    struct gct_explainer explainer;
    gct_cause_finder *causes; /* NULL if there is no need or no way to infer them */
    struct collection_timer timer;
    GArray *waits; /* of struct gct_time_span: each wait for the recorder, in or out of scope */

    struct gct_pause_index pauses;
    bool scope_has_begun; /* the scope began before the latest pause did */
    uint64_t resumed_ns;  /* the end of the last pause that began before the scope */
    uint64_t lost_until_ns;
    bool is_in_snapshot;
    uint64_t snapshot_start_ns;
};

/* Collections. */

static void run_timer_for(struct collection_timer *timer, struct open_collection *collection,
                          uint64_t time_ns)
{
    if (timer->running)
        timer->running->stopped_ns += gct_time_between(timer->running_since_ns, time_ns);
    timer->running = collection;
    timer->running_since_ns = time_ns;
}

static struct open_collection *oldest_open_collection(struct collection_timer *timer)
{
    for (size_t i = GCT_TIMED_GENERATIONS; i-- > 0;)
        if (timer->generations[i].is_open)
            return &timer->generations[i];
    return NULL;
}

static size_t timed_generation(int64_t generation)
{
    return (size_t)CLAMP(generation, 0, GCT_TIMED_GENERATIONS - 1);
}

static void start_timing(gct_pause_finder *finder, const struct gct_event *event)
{
    size_t generation = timed_generation(event->as.collection_begin.generation);
    struct open_collection *collection = &finder->timer.generations[generation];
    run_timer_for(&finder->timer, collection, event->time_ns);
    *collection = (struct open_collection){.is_open = true};
    finder->result->collection_times[generation].count++;
}

/* `collection` may be NULL. */
static void stop_timing(gct_pause_finder *finder, struct open_collection *collection,
                        uint64_t time_ns)
{
    run_timer_for(&finder->timer, NULL, time_ns);
    if (!collection || !collection->is_open)
        return;
    struct gct_collection_times *times =
        &finder->result->collection_times[collection - finder->timer.generations];
    times->total_ns += collection->stopped_ns;
    times->max_ns = MAX(times->max_ns, collection->stopped_ns);
    collection->is_open = false;
}

static void count_collection(gct_pause_finder *finder, int64_t generation, bool is_in_scope)
{
    bool is_concurrent = finder->work.next_is_concurrent && generation > 0;
    finder->result->collections += is_in_scope;
    finder->result->concurrent_collections += is_in_scope && is_concurrent;
}

/* Pauses. */

static void begin_pause(gct_pause_finder *finder, const struct gct_event *event, bool is_in_scope)
{
    const struct gct_scope *scope = &finder->context->scope;
    finder->result->clock_goes_back |=
        is_in_scope && event->time_ns < finder->pauses.latest.start_ns;
    finder->scope_has_begun |=
        event->entry >= scope->first_entry && event->time_ns >= scope->first_ns;
    finder->is_in_snapshot = false;
    gct_work_begin_pause(&finder->work, event);
    gct_phase_timer_begin_pause(&finder->phases, event);
    gct_pause_clear(&finder->pauses.latest);
    finder->pauses.is_latest_open = is_in_scope;
    finder->pauses.latest = (struct gct_pause){
        .entry = event->entry, .start_ns = event->time_ns, .stop_ns = GCT_UNKNOWN_DURATION};
}

static void end_snapshot(gct_pause_finder *finder, uint64_t time_ns)
{
    if (finder->is_in_snapshot) {
        uint64_t start_ns = MAX(finder->snapshot_start_ns, finder->pauses.latest.start_ns);
        finder->pauses.latest.snapshot_ns += gct_time_between(start_ns, time_ns);
        gct_phase_timer_exclude(&finder->phases, (struct gct_time_span){start_ns, time_ns});
    }
    finder->is_in_snapshot = false;
}

/* The tracker calls this for each pause in scope, once it knows how the pause ends. */
static void take_pause(void *state, const struct gct_activity *activity)
{
    gct_pause_finder *finder = state;
    gct_pauses *result = finder->result;
    struct gct_pause *pause = &finder->pauses.latest;
    finder->pauses.is_latest_open = false;
    if (activity->outcome == GCT_ACTIVITY_ENDED) {
        gct_phase_timer_add(&finder->phases, activity->last_event);
        end_snapshot(finder, activity->end_ns);
        pause->last_entry = activity->last_event->entry;
        pause->duration_ns = activity->end_ns - activity->start_ns;
        pause->snapshot_ns = MIN(pause->snapshot_ns, pause->duration_ns);
        gct_work_end_pause(&finder->work, activity->last_event, pause);
        gct_phase_timer_end_pause(&finder->phases, pause);
        g_array_append_val(result->list, *pause);
        pause->details = NULL; /* The list owns them now. */
    } else if (activity->outcome == GCT_ACTIVITY_UNFINISHED) {
        result->ends_in_pause = true;
        result->unfinished_entry = pause->entry;
    } else {
        result->missing_ends++;
    }
}

/* A wait is logged when it is over, which may be after the pause that it overlaps. So the waits are
 * kept, and matched with the pauses at the end. */
static void keep_wait(gct_pause_finder *finder, const struct gct_event *event, bool is_in_scope)
{
    uint64_t duration_ns = MIN(event->as.recorder_wait.duration_ns, event->time_ns);
    struct gct_time_span wait = {event->time_ns - duration_ns, event->time_ns};
    g_array_append_val(finder->waits, wait);
    finder->result->recorder_waits += is_in_scope;
    finder->result->recorder_wait_ns += is_in_scope ? duration_ns : 0;
}

/* The pass. */

/* A `lost` event stands at the start of the time in which events were dropped. */
static void follow_losses(gct_pause_finder *finder, const struct gct_event *event)
{
    bool is_loss = gct_marks_loss_of(event, 1U << GCT_FAMILY_COLLECTION);
    if (is_loss)
        finder->lost_until_ns = MAX(finder->lost_until_ns, event->as.lost.until_ns);
    finder->pauses.follows_loss = is_loss || gct_marks_gap(event);
    finder->pauses.may_lose_more = event->time_ns < finder->lost_until_ns;
}

void gct_pause_finder_add(gct_pause_finder *finder, const struct gct_event *event)
{
    bool is_in_scope = gct_is_in_scope(&finder->context->scope, event);
    struct gct_pause *pause = &finder->pauses.latest;
    struct collection_timer *timer = &finder->timer;
    if (gct_activity_tracker_add(finder->tracker, event))
        begin_pause(finder, event, is_in_scope);
    switch (event->kind) {
    case GCT_EV_step_begin:
        run_timer_for(timer, oldest_open_collection(timer), event->time_ns);
        break;
    case GCT_EV_world_stopped:
        pause->stop_ns = gct_time_between(pause->start_ns, event->time_ns);
        run_timer_for(timer, oldest_open_collection(timer), event->time_ns);
        break;
    case GCT_EV_world_restarting:
        run_timer_for(timer, NULL, event->time_ns);
        break;
    case GCT_EV_step_end:
        run_timer_for(timer, NULL, event->time_ns);
        __attribute__((fallthrough));
    case GCT_EV_world_restarted:
        if (!finder->scope_has_begun)
            finder->resumed_ns = event->time_ns;
        break;

    case GCT_EV_collection:
        count_collection(finder, event->as.collection.generation, is_in_scope);
        break;
    case GCT_EV_collection_begin:
        count_collection(finder, event->as.collection_begin.generation, is_in_scope);
        start_timing(finder, event);
        break;
    case GCT_EV_collection_end:
        stop_timing(finder,
                    &timer->generations[timed_generation(event->as.collection_end.generation)],
                    event->time_ns);
        finder->snapshot_start_ns = event->time_ns;
        break;
    case GCT_EV_collection_abort:
        stop_timing(finder, oldest_open_collection(timer), event->time_ns);
        break;

    /* A snapshot may begin before its collection, because it needs the collection's roots. But the
     * heap is walked only afterwards, so the snapshot's time starts again whenever the collector
     * finishes marking, reclaiming or the whole collection. */
    case GCT_EV_snapshot_begin:
    case GCT_EV_mark_end:
    case GCT_EV_reclaim_end:
        finder->is_in_snapshot |= event->kind == GCT_EV_snapshot_begin;
        finder->snapshot_start_ns = event->time_ns;
        break;
    case GCT_EV_snapshot_end:
        end_snapshot(finder, event->time_ns);
        break;

    case GCT_EV_recorder_wait:
        keep_wait(finder, event, is_in_scope);
        break;
    default:
        break;
    }
    gct_work_add(&finder->work, event);
    if (finder->pauses.is_latest_open)
        gct_phase_timer_add(&finder->phases, event);
    follow_losses(finder, event);
    gct_explainer_add(&finder->explainer, event);
    if (finder->causes)
        gct_cause_finder_add(finder->causes, event);
}

static bool consume(void *finder, const struct gct_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gct_pause_finder_add(finder, &events[i]);
    return true;
}

/* After the pass. */

/* Sets the recorder_wait_ns of each pause. Time in which several threads waited counts once. */
static void match_waits_with_pauses(GArray *waits, GArray *pauses)
{
    g_array_sort(waits, gct_compare_keys);
    guint next = 0;
    uint64_t counted_to_ns = 0;
    for (guint i = 0; i < pauses->len; i++) {
        struct gct_pause *pause = &g_array_index(pauses, struct gct_pause, i);
        uint64_t end_ns = pause->start_ns + pause->duration_ns;
        counted_to_ns = MAX(counted_to_ns, pause->start_ns);
        for (; next < waits->len; next++) {
            struct gct_time_span wait = g_array_index(waits, struct gct_time_span, next);
            if (wait.first_ns >= end_ns)
                break;
            uint64_t until_ns = MIN(wait.last_ns, end_ns);
            pause->recorder_wait_ns +=
                gct_time_between(MAX(wait.first_ns, counted_to_ns), until_ns);
            counted_to_ns = MAX(counted_to_ns, until_ns);
            if (wait.last_ns > end_ns) /* so it may overlap the next pause too */
                break;
        }
    }
}

static struct gct_time_span find_period(const gct_pause_finder *finder)
{
    struct gct_time_span period = gct_scope_times(finder->context);
    const struct gct_trace_info *info = gct_reader_info(finder->context->reader);
    /* If the scope begins inside a pause, the period begins after that pause. Otherwise the rest of
     * the pause, which is not listed, would count as time in which the program ran. */
    period.first_ns = MAX(period.first_ns, MAX(info->start_ns, finder->resumed_ns));
    period.last_ns = MAX(period.first_ns, MIN(period.last_ns, info->end_ns));
    const GArray *pauses = finder->result->list;
    for (guint i = 0; i < pauses->len; i++) {
        const struct gct_pause *pause = gct_pause_at(pauses, i);
        period.first_ns = MIN(period.first_ns, pause->start_ns);
        period.last_ns = MAX(period.last_ns, pause->start_ns + pause->duration_ns);
    }
    return period;
}

GArray *gct_cut_out_recorder_time(const gct_pauses *pauses, struct gct_time_span *period)
{
    *period = pauses->period;
    period->last_ns -= MIN(pauses->recorder_ns, gct_length_of(*period));
    return gct_list_program_pauses(pauses->list, true);
}

/* The program did not run in the recorder's time, so that time must not count as left to it. */
static GArray *find_utilisation(const gct_pauses *pauses)
{
    struct gct_time_span period;
    g_autoptr(GArray) list = gct_cut_out_recorder_time(pauses, &period);
    return gct_utilisation_by_decade(list, period);
}

static void set_recorder_time_apart(gct_pauses *pauses)
{
    for (guint i = 0; i < pauses->list->len; i++) {
        const struct gct_pause *pause = gct_pause_at(pauses->list, i);
        pauses->recorder_ns += pause->duration_ns - gct_unrecorded_ns(pause);
        pauses->recorder_pauses += gct_is_recorders_pause(pause);
    }
    if (pauses->recorder_ns == 0 && pauses->recorder_pauses == 0) {
        pauses->program_list = g_array_ref(pauses->list);
        pauses->program = gct_pause_statistics_ref(&pauses->statistics);
        return;
    }
    pauses->program_list = gct_list_program_pauses(pauses->list, false);
    pauses->program = gct_pause_statistics_of(pauses->program_list, (struct gct_time_span){0});
    g_array_unref(pauses->program.utilisation);
    pauses->program.utilisation = find_utilisation(pauses);
}

static void end_trackers(gct_pause_finder *finder)
{
    gct_activity_tracker_end(finder->tracker);
    if (finder->causes)
        gct_cause_finder_end(finder->causes);
    gct_work_finish(&finder->work, finder->result->list);
}

static bool are_known(const gct_pause_finder *finder)
{
    return finder->context->traits.has_clock &&
           (finder->result->collections == 0 || gct_trace_logs_pauses(finder->context));
}

static void free_finder(gct_pause_finder *finder)
{
    gct_pause_clear(&finder->pauses.latest);
    gct_explainer_clear(&finder->explainer);
    gct_phase_timer_clear(&finder->phases);
    g_array_unref(finder->waits);
    g_free(finder);
}

static void finish(void *state)
{
    gct_pause_finder *finder = state;
    gct_pauses *result = finder->result;
    end_trackers(finder);
    match_waits_with_pauses(finder->waits, result->list);
    if (!result->clock_goes_back)
        result->period = find_period(finder);
    result->statistics = gct_pause_statistics_of(result->list, result->period);
    set_recorder_time_apart(result);
    result->are_known = are_known(finder);
    result->completeness = gct_completeness_of(finder->context);
    free_finder(finder);
}

gct_pause_finder *gct_pause_finder_new(const struct gct_context *context, gct_filter *filter,
                                       gct_pauses **pauses)
{
    /* The two trackers add the kinds that begin and end pauses and collections. */
    static const enum gct_kind kinds[] = {
        GCT_EV_world_stopped, GCT_EV_world_restarting, GCT_EV_snapshot_begin, GCT_EV_mark_end,
        GCT_EV_reclaim_end,   GCT_EV_snapshot_end,     GCT_EV_recorder_wait};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        gct_filter_add_kind(filter, kinds[i]);

    gct_pauses *result = *pauses = g_new0(gct_pauses, 1);
    result->list = g_array_new(FALSE, FALSE, sizeof(struct gct_pause));
    result->names = context->names;
    result->texts = g_string_chunk_new(256);
    gct_pause_finder *finder = g_new(gct_pause_finder, 1);
    *finder = (gct_pause_finder){.context = context,
                                 .result = result,
                                 .tracker = gct_activity_tracker_new(&context->scope,
                                                                     1U << GCT_ACTIVITY_PAUSE,
                                                                     filter, take_pause, finder),
                                 .work = gct_work_tracker_start(context, filter),
                                 .phases = gct_phase_timer_start(context, filter),
                                 .pauses = {.ended = result->list},
                                 .waits = g_array_new(FALSE, FALSE, sizeof(struct gct_time_span))};
    finder->explainer = gct_explainer_start(context, &finder->pauses, result->texts, filter);
    finder->causes = gct_cause_finder_new(context, &finder->pauses, filter);
    return finder;
}

gct_pauses *gct_pauses_collect(gct_driver *driver)
{
    /* The filter ignores the scope, because a pause that begins in scope may end outside it. Most
     * analyses need only the events in scope, and start from gct_scope_filter. */
    gct_filter *filter = gct_filter_new();
    gct_pauses *result = NULL;
    gct_pause_finder *finder = gct_pause_finder_new(gct_driver_context(driver), filter, &result);
    gct_driver_add(driver,
                   (struct gct_consumer){
                       .filter = filter, .consume = consume, .finish = finish, .state = finder});
    return result;
}

/* A trace that grows. */

void gct_pause_finder_update(gct_pause_finder *finder, gct_filter *filter)
{
    if (!finder->causes)
        finder->causes = gct_cause_finder_new(finder->context, &finder->pauses, filter);
    else if (gct_trace_has(finder->context, GCT_EV_pause_cause))
        g_clear_pointer(&finder->causes, gct_cause_finder_end);
}

uint64_t gct_open_pause_entry(const gct_pause_finder *finder)
{
    return finder->pauses.is_latest_open ? finder->pauses.latest.entry : UINT64_MAX;
}

void gct_pause_finder_keep_latest(gct_pause_finder *finder, size_t count)
{
    GArray *list = finder->result->list;
    guint surplus = list->len - (guint)MIN(count, list->len);
    for (guint i = 0; i < surplus; i++)
        gct_pause_clear(&g_array_index(list, struct gct_pause, i));
    g_array_remove_range(list, 0, surplus);
    if (surplus > 0 && list->len > 0)
        gct_explainer_forget_before(&finder->explainer, gct_pause_at(list, 0)->entry);
    g_array_set_size(finder->waits, 0);
    finder->result->are_known = are_known(finder);
}

void gct_pause_finder_name_work(const gct_pause_finder *finder, GArray *copies)
{
    gct_work_finish(&finder->work, copies);
}

void gct_pause_finder_end(gct_pause_finder *finder)
{
    end_trackers(finder);
    finder->result->are_known = are_known(finder);
    free_finder(finder);
}

void gct_pauses_free(gct_pauses *pauses)
{
    gct_pause_statistics_clear(&pauses->statistics);
    gct_pause_statistics_clear(&pauses->program);
    g_clear_pointer(&pauses->program_list, g_array_unref);
    for (guint i = 0; i < pauses->list->len; i++)
        gct_pause_clear(&g_array_index(pauses->list, struct gct_pause, i));
    g_array_unref(pauses->list);
    g_string_chunk_free(pauses->texts);
    g_free(pauses);
}

void gct_pauses_add_trigger(gct_pauses *pauses, uint64_t entry, enum gct_pause_cause cause,
                            const struct gct_location *site)
{
    const GArray *lists[] = {pauses->list, pauses->program_list};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        struct gct_pause *pause = gct_find_listed_pause(lists[i], entry);
        if (pause && pause->cause == GCT_PAUSE_FOR_UNKNOWN) {
            pause->cause = cause;
            pause->site = site;
        }
    }
}

struct gct_pause_details *gct_details_to_add_to(gct_pauses *pauses, struct gct_pause *pause)
{
    struct gct_pause_details *details = gct_own_details(pause);
    struct gct_pause *copy = gct_find_listed_pause(pauses->program_list, pause->entry);
    if (copy)
        copy->details = details;
    return details;
}

bool gct_has_causes(const gct_pauses *pauses)
{
    for (guint i = 0; i < pauses->list->len; i++)
        if (gct_pause_at(pauses->list, i)->cause != GCT_PAUSE_FOR_UNKNOWN ||
            gct_pause_at(pauses->list, i)->site)
            return true;
    return false;
}

static bool find_share(const gct_pauses *pauses, uint64_t paused_ns, uint64_t period_ns,
                       double *share)
{
    bool is_known = pauses->are_known && period_ns > 0;
    *share = is_known ? (double)paused_ns / (double)period_ns : 0;
    return is_known;
}

bool gct_paused_share(const gct_pauses *pauses, double *share)
{
    return find_share(pauses, pauses->statistics.durations.total_ns, gct_length_of(pauses->period),
                      share);
}

bool gct_program_paused_share(const gct_pauses *pauses, double *share)
{
    return find_share(pauses, pauses->program.durations.total_ns,
                      gct_time_between(pauses->recorder_ns, gct_length_of(pauses->period)), share);
}
