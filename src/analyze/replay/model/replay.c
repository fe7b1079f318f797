/* Feeds the events of a trace to the heap model, defers those that come too early, and finds the
 * gaps. */
#include "analyze/replay/model/replay.h"

#include "analyze/replay/model/end_of_tracing.h"

#include <assert.h>

/* Every queue is tried at each change of thread, so their number is limited. This many threads
 * are blocked at once only after a fault. */
#define MAX_QUEUES 1024U

/* Unwatched objects are forgotten in batches of at least this many. */
#define MIN_FORGOTTEN 1024U

/* The deferred events of one thread. Events whose thread is unknown share the queue of thread 0,
 * and a deferred one of those does not hold up the later ones. */
struct deferred_queue {
    uint64_t thread;
    GArray *events;
    guint taken;
};

struct run {
    struct gct_replay *replay;
    const struct gct_context *context;
    bool is_filtered; /* so a jump in the entries does not mean that events are missing */
    bool has_watch;
    uint64_t max_objects; /* with more than this many, the model forgets the unwatched ones */
    uint64_t forgot_at;   /* the count of events when it last did so */
    GArray *queues;       /* of struct deferred_queue; one is removed once it is empty */
    uint64_t last_thread;
    uint64_t next_entry;
    uint64_t lost_until_ns;
    bool is_losing;      /* the recorder was dropping events at this point */
    bool logs_objects;   /* the level is `objects` at this point */
    uint64_t next_audit; /* the count of events after which a debug build checks the object map */
};

/* Shows the step to the observer, and then applies it. */
static inline void take(struct gct_replay *replay, struct gct_step *step)
{
    if (replay->inspect)
        replay->inspect(replay->model.user_data, step);
    if (gct_may_change_model(step))
        gct_model_apply(&replay->model, step);
}

static void take_as(struct gct_replay *replay, const struct gct_event *event,
                    enum gct_event_role role)
{
    struct gct_step step;
    gct_model_resolve(&replay->model, event, role, &step);
    take(replay, &step);
}

/* Applies the event and returns true, unless it is invalid and may be deferred. */
static inline bool try_event(struct run *run, const struct gct_event *event, bool may_defer)
{
    struct gct_replay *replay = run->replay;
    struct gct_heap_model *model = &replay->model;
    enum gct_event_role role = gct_roles[event->kind];
    if (role == GCT_EVENT_ROLE_USE && !replay->resolves_uses)
        role = GCT_EVENT_ROLE_NONE;
    else if (event->kind == GCT_EV_alloc_sample && !run->logs_objects)
        role = GCT_EVENT_ROLE_ALLOCATION; /* at this level, no `alloc` comes with it */
    else if (role == GCT_EVENT_ROLE_FREE && !model->guarantees->logs_end_of_tracing &&
             gct_free_ends_tracing(model, event))
        take_as(replay, event, GCT_EVENT_ROLE_END_OF_TRACING);
    struct gct_step step;
    gct_model_resolve(model, event, role, &step);
    if (step.overlaps && !model->guarantees->logs_end_of_tracing &&
        gct_move_ends_tracing(model, &step)) {
        take_as(replay, event, GCT_EVENT_ROLE_END_OF_TRACING);
        gct_model_resolve(model, event, role, &step);
    }
    /* With a watch, the model does not follow the other end of a move, so a move may only seem to
     * be invalid. */
    if (may_defer && (!gct_step_is_valid(&step) || step.awaits_free) && !step.is_late &&
        !(run->has_watch && role == GCT_EVENT_ROLE_MOVE))
        return false;
    take(replay, &step);
    return true;
}

static struct deferred_queue *queue_at(const struct run *run, guint index)
{
    return &g_array_index(run->queues, struct deferred_queue, index);
}

static const struct gct_event *head_of(const struct deferred_queue *queue)
{
    return &g_array_index(queue->events, struct gct_event, queue->taken);
}

/* Applies the valid events at the head of each queue, until no queue can make progress. */
static void advance_queues(struct run *run)
{
    for (bool has_advanced = true; has_advanced;) {
        has_advanced = false;
        for (guint i = run->queues->len; i-- > 0;) {
            struct deferred_queue *queue = queue_at(run, i);
            while (queue->taken < queue->events->len && try_event(run, head_of(queue), true)) {
                queue->taken++;
                has_advanced = true;
            }
            if (queue->taken == queue->events->len)
                g_array_remove_index_fast(run->queues, i);
        }
    }
}

/* Whether the event provides the object, the block or the free memory that the step lacks. */
static bool supplies(const struct gct_event *event, const struct gct_step *step)
{
    if (gct_roles[event->kind] == GCT_EVENT_ROLE_ALLOCATION || event->kind == GCT_EV_copy)
        return step->violation != GCT_ADDRESS_IS_VALID &&
               step->extent.start ==
                   (event->kind == GCT_EV_copy ? event->as.copy.to : event->as.alloc.obj);
    struct gct_address_range range = gct_range_of(event->as.empty.start, event->as.empty.size);
    if (event->kind == GCT_EV_free)
        return step->obstacle && step->obstacle->extent.start == event->as.free.obj;
    if (event->kind == GCT_EV_empty)
        return step->obstacle && gct_range_contains(range, step->obstacle->extent.start);
    return gct_roles[event->kind] == GCT_EVENT_ROLE_BLOCK &&
           step->block_violation != GCT_BLOCK_VALID &&
           gct_range_contains(range, step->target.size ? step->target.start : step->extent.start);
}

static bool waits_for_another(struct run *run, const struct deferred_queue *queue)
{
    struct gct_step step;
    gct_model_resolve(&run->replay->model, head_of(queue), gct_roles[head_of(queue)->kind], &step);
    for (guint i = 0; i < run->queues->len; i++) {
        const struct deferred_queue *other = queue_at(run, i);
        for (guint at = other->taken; other != queue && at < other->events->len; at++)
            if (supplies(&g_array_index(other->events, struct gct_event, at), &step))
                return true;
    }
    return false;
}

/* A violation blocks its own thread, and with it the threads that depend on that one. So this
 * returns the earliest blocked thread that is not itself waiting for another thread's deferred
 * event. Unless `searches` is true, it just returns the earliest. NULL if no thread is blocked. */
static struct deferred_queue *queue_at_fault(struct run *run, bool searches)
{
    struct deferred_queue *chosen = NULL;
    bool chosen_waits = false;
    for (guint i = 0; i < run->queues->len; i++) {
        struct deferred_queue *queue = queue_at(run, i);
        bool waits = searches && waits_for_another(run, queue);
        if (chosen &&
            (waits == chosen_waits ? head_of(queue)->entry > head_of(chosen)->entry : waits))
            continue;
        chosen = queue;
        chosen_waits = waits;
    }
    return chosen;
}

/* Applies every deferred event, valid or not. */
static void flush_queues(struct run *run)
{
    /* A search for the thread at fault reads every deferred event. After this many violations the
     * first cause is long past, so searching is not worth its time. */
    enum { MAX_SEARCHES = 32 };
    unsigned searches = MIN(MAX_SEARCHES, MAX_QUEUES / MAX(run->queues->len, 1));
    for (unsigned violations = 0;; violations++) {
        advance_queues(run);
        struct deferred_queue *queue = queue_at_fault(run, violations < searches);
        if (!queue)
            return;
        try_event(run, head_of(queue), false);
        queue->taken++;
    }
}

static void drop_queues(struct run *run)
{
    for (guint i = 0; i < run->queues->len; i++)
        run->replay->totals.dropped_events +=
            queue_at(run, i)->events->len - queue_at(run, i)->taken;
    g_array_set_size(run->queues, 0);
}

static struct deferred_queue *queue_of(const struct run *run, uint64_t thread)
{
    for (guint i = 0; i < run->queues->len; i++)
        if (queue_at(run, i)->thread == thread)
            return queue_at(run, i);
    return NULL;
}

static void defer(struct run *run, struct deferred_queue *queue, const struct gct_event *event)
{
    if (!queue) {
        struct deferred_queue added = {event->thread, g_array_new(FALSE, FALSE, sizeof *event), 0};
        g_array_append_val(run->queues, added);
        queue = queue_at(run, run->queues->len - 1);
    }
    g_array_append_vals(queue->events, event, 1);
    if (queue->events->len >= GCT_MAX_DEFERRED_EVENTS || run->queues->len == MAX_QUEUES)
        flush_queues(run);
}

static void take_or_defer(struct run *run, const struct gct_event *event)
{
    if (event->thread != run->last_thread)
        advance_queues(run);
    run->last_thread = event->thread;
    struct deferred_queue *queue = queue_of(run, event->thread);
    if ((queue && event->thread != 0) || !try_event(run, event, true))
        defer(run, queue, event);
}

static void forget_unwatched(struct run *run)
{
    struct gct_heap_model *model = &run->replay->model;
    gct_forget_unwatched(&run->replay->watch, model);
    run->max_objects = 2 * model->objects.count + MIN_FORGOTTEN;
    run->forgot_at = run->replay->totals.events;
}

/* Forgetting visits every object, and the model may have to keep many for their sizes. The time
 * stays in proportion to the trace if an event has passed for each of them. */
static bool may_forget_now(const struct run *run)
{
    const struct gct_replay *replay = run->replay;
    return replay->model.objects.count <= MIN_FORGOTTEN + (replay->totals.events - run->forgot_at);
}

/* Checking the map takes time in proportion to its objects. Letting several times as many events
 * pass between two checks keeps the cost to a small share of the replay's. */
static void audit_map_if_due(struct run *run)
{
    enum { EVENTS_PER_OBJECT = 8 };
    const struct gct_replay *replay = run->replay;
    if (replay->totals.events < run->next_audit)
        return;
    assert(gct_map_is_consistent(&replay->model.objects));
    run->next_audit = replay->totals.events + EVENTS_PER_OBJECT * replay->model.objects.count;
}

static inline bool is_ordered(unsigned kind)
{
    return gct_roles[kind] == GCT_EVENT_ROLE_PHASE || gct_roles[kind] == GCT_EVENT_ROLE_SPACE ||
           kind == GCT_EV_empty_space;
}

/* Takes an event that all threads are ordered against, so no deferred event can belong after it. */
static void take_ordered_event(struct run *run, const struct gct_event *event)
{
    struct gct_replay *replay = run->replay;
    flush_queues(run);
    if (gct_phase_ends_tracing(&replay->model.collector, event))
        take_as(replay, event, GCT_EVENT_ROLE_END_OF_TRACING);
    try_event(run, event, false);
    if (event->kind == GCT_EV_collection_end && replay->is_prefiltered &&
        replay->watch.range.size > 0 && may_forget_now(run))
        forget_unwatched(run);
    audit_map_if_due(run);
}

static void empty_queues_at_cut(struct run *run)
{
    advance_queues(run);
    if (run->replay->drops_deferred_at_cut)
        drop_queues(run);
    flush_queues(run);
}

static void take_gap(struct run *run, const struct gct_event *event)
{
    empty_queues_at_cut(run);
    take_as(run->replay, event, GCT_EVENT_ROLE_GAP);
}

/* Follows what the trace says about its own gaps. The model starts again at both ends of a gap. */
static void track_gaps(struct run *run, const struct gct_event *event)
{
    struct gct_replay *replay = run->replay;
    if (event->kind == GCT_EV_level_change) {
        run->logs_objects = event->as.level_change.level == GCT_LEVEL_OBJECTS;
    } else if (gct_marks_loss_of(event, GCT_HEAP_FAMILIES) && event->as.lost.count > 0) {
        run->lost_until_ns = MAX(run->lost_until_ns, event->as.lost.until_ns);
        run->is_losing = true;
    } else if (event->time_ns > run->lost_until_ns) {
        run->is_losing = false;
    }
    bool is_early = event->entry < replay->model.guarantees->promised_from &&
                    (replay->is_in_gap || replay->model.objects.count > 0);
    bool is_in_gap = run->is_losing || !run->logs_objects || is_early;
    if (is_in_gap == replay->is_in_gap && !gct_marks_gap(event))
        return;
    replay->totals.gaps += !replay->is_in_gap;
    take_gap(run, event);
    replay->is_in_gap = is_in_gap;
}

/* Finds a gap from a jump in the entries. The events' flags are not enough for this: when damage
 * destroys events of one sort, the reader flags only the next event of that sort, and events of
 * other sorts may come before that one. */
static void track_entries(struct run *run, const struct gct_event *event)
{
    struct gct_replay *replay = run->replay;
    if (event->entry < run->next_entry)
        return; /* a name that the size limit kept from the removed part */
    if (event->entry > run->next_entry &&
        (replay->totals.events > 0 || replay->model.knows_all_objects)) {
        replay->totals.gaps += !replay->is_in_gap;
        take_gap(run, event);
    }
    run->next_entry = event->entry + 1;
}

static inline void take_event(struct run *run, const struct gct_event *event)
{
    struct gct_replay *replay = run->replay;
    if (event->kind == GCT_EV_lost || event->kind == GCT_EV_level_change || event->flags ||
        replay->is_in_gap || event->entry < replay->model.guarantees->promised_from) {
        track_gaps(run, event);
        replay->totals.events_in_gaps += replay->is_in_gap;
    }
    if (is_ordered(event->kind))
        take_ordered_event(run, event);
    else if (run->has_watch && !replay->is_prefiltered &&
             !gct_watch_needs(&replay->watch, &replay->model, event))
        return;
    else if (run->queues->len > 0)
        take_or_defer(run, event);
    else if (!try_event(run, event,
                        !replay->model.guarantees->has_exact_order && !replay->is_in_gap))
        defer(run, NULL, event);
}

/* Whether an event that a deferred one needs could lie past the end of the replay. A trace that
 * names no threads does not show whether it is complete. */
static bool may_be_cut(const struct gct_context *context, const struct run *run)
{
    enum gct_ending ending = gct_reader_info(context->reader)->ending;
    return context->scope.last_entry < UINT64_MAX || context->scope.last_ns < UINT64_MAX ||
           gct_reader_damage_count(context->reader) > 0 || queue_of(run, 0) ||
           context->traits.has_damaged_source ||
           (ending != GCT_ENDING_CLOSED && ending != GCT_ENDING_KILLED);
}

static void clear_queue(void *queue)
{
    g_array_unref(((struct deferred_queue *)queue)->events);
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct run *run = state;
    struct gct_replay *replay = run->replay;
    const struct gct_event *end = events + count;
    for (const struct gct_event *event = events; event < end && !replay->is_done; event++) {
        if (event->kind == GCT_EV_header && event->entry > run->context->scope.first_entry) {
            replay->totals.next_process_entry = event->entry;
            return false;
        }
        if (!run->is_filtered)
            track_entries(run, event);
        replay->totals.events++;
        if (replay->wants && !replay->wants(replay->model.user_data, event))
            continue;
        take_event(run, event);
        if (replay->model.objects.count > run->max_objects)
            forget_unwatched(run);
        replay->is_done |= replay->model.objects.has_collision;
    }
    return !replay->is_done;
}

/* A call may have to wait behind a deferred event, or may end a gap, and then must be an event. */
static void consume_calls(void *state, const struct gct_call_run *calls)
{
    struct run *run = state;
    struct gct_replay *replay = run->replay;
    if (run->queues->len == 0 && !replay->is_in_gap &&
        calls->first_entry >= replay->model.guarantees->promised_from) {
        replay->totals.events += calls->count;
        replay->take_calls(replay->model.user_data, calls);
        return;
    }
    for (size_t i = 0; i < calls->count; i++) {
        const struct gct_event event = {.kind = (uint16_t)gct_call_kind(calls->calls[i]),
                                        .entry = calls->first_entry + i,
                                        .time_ns = gct_call_time(calls->calls[i]),
                                        .thread = calls->thread,
                                        .as.method_enter.method = calls->calls[i].method};
        consume(run, &event, 1);
    }
}

static void finish(void *state)
{
    g_autofree struct run *run = state;
    struct gct_replay *replay = run->replay;
    if (replay->is_done)
        drop_queues(run);
    else if (may_be_cut(run->context, run))
        empty_queues_at_cut(run);
    else
        flush_queues(run);
    g_array_unref(run->queues);
    assert(gct_map_is_consistent(&replay->model.objects));
    replay->totals.has_tiny_objects = replay->model.objects.has_collision;
    if (replay->finish)
        replay->finish(replay->model.user_data);
}

struct gct_consumer gct_replay_consumer(struct gct_replay *replay,
                                        const struct gct_context *context, gct_filter *filter)
{
    const struct gct_guarantees *guarantees = replay->model.guarantees;
    bool has_watch = replay->watch.range.size > 0 || replay->watch.addresses.count > 0;
    struct run *run = g_new(struct run, 1);
    *run = (struct run){
        .replay = replay,
        .context = context,
        .is_filtered = filter != NULL,
        .has_watch = has_watch,
        .max_objects = has_watch ? MIN_FORGOTTEN : UINT64_MAX,
        .queues = g_array_new(FALSE, FALSE, sizeof(struct deferred_queue)),
        .next_entry = gct_first_entry_of(context),
        .lost_until_ns = guarantees->lost_until_ns,
        .is_losing = guarantees->lost_until_ns > 0,
        .logs_objects = guarantees->logs_objects_at_start,
    };
    g_array_set_clear_func(run->queues, clear_queue);
    replay->is_in_gap = run->is_losing || !run->logs_objects;
    return (struct gct_consumer){
        .filter = filter ? filter : gct_scope_filter(&context->scope),
        .consume = consume,
        .consume_calls = replay->take_calls ? consume_calls : NULL,
        .finish = finish,
        .state = run,
        .reads_ahead = !filter && !replay->wants,
    };
}

void gct_replay_run(struct gct_replay *replay, const struct gct_context *context,
                    gct_filter *filter)
{
    if (filter && gct_can_filter_by_address(replay->model.guarantees)) {
        replay->is_prefiltered = true;
        for (size_t i = 0; i < replay->watch.addresses.count; i++)
            gct_filter_add_address(filter, replay->watch.addresses.values[i]);
    }
    gct_model_init(&replay->model);
    gct_run_pass(context, gct_replay_consumer(replay, context, filter));
    gct_model_clear(&replay->model);
}

gct_filter *gct_replay_filter(const struct gct_scope *scope)
{
    gct_filter *filter = gct_scope_filter(scope);
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++) {
        enum gct_event_role role = gct_roles[kind];
        if (is_ordered(kind))
            gct_filter_add_landmark(filter, kind);
        else if (role != GCT_EVENT_ROLE_NONE && role != GCT_EVENT_ROLE_USE)
            gct_filter_add_kind(filter, kind);
    }
    gct_filter_add_landmark(filter, GCT_EV_lost);
    gct_filter_add_landmark(filter, GCT_EV_level_change);
    gct_filter_add_landmark(filter, GCT_EV_header);
    return filter;
}
