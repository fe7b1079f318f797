/* Feeds the events of a trace to the heap model, in an order in which they fit. */
#include "analyze/model/replay.h"

#include "format/hurry.h"

#include <inttypes.h>

/* Each change of thread tries every lane. So many wait at once only after a fault. */
#define MAX_LANES 1024U

/* Objects out of focus are dropped in batches of at least this many. */
#define MIN_FORGOTTEN 1024U

/* The events of one thread that wait. Events of unknown threads share a lane, and there each waits
 * on its own. */
struct lane {
    uint64_t thread;
    GArray *events;
    guint taken;
};

struct run {
    struct gct_replay *replay;
    GArray *lanes; /* only those in which events wait */
    uint64_t last_thread;
    uint64_t next_entry;
    uint64_t lost_until_ns;
    uint64_t max_objects; /* with more, the heap forgets those that are out of focus */
    bool has_focus;
    bool is_losing;
    bool logs_objects;
};

static inline void take(struct gct_replay *replay, struct gct_step *step)
{
    if (replay->inspect)
        replay->inspect(replay->heap.context, step);
    gct_heap_apply(&replay->heap, step);
}

static void take_as(struct gct_replay *replay, const struct gct_event *event, enum gct_role role)
{
    struct gct_step step;
    gct_heap_resolve(&replay->heap, event, role, &step);
    take(replay, &step);
}

/* False if it has to wait. */
static inline bool try_event(struct run *run, const struct gct_event *event, bool may_wait)
{
    struct gct_replay *replay = run->replay;
    struct gct_heap *heap = &replay->heap;
    enum gct_role role = gct_roles[event->kind];
    if (role == GCT_ROLE_USE && !replay->resolves_uses)
        role = GCT_ROLE_NONE;
    else if (event->kind == GCT_EV_alloc_sample && !run->logs_objects)
        role = GCT_ROLE_BIRTH; /* the only word of it */
    else if (role == GCT_ROLE_FREE && !heap->terms->logs_end_of_tracing &&
             gct_heap_is_traced_by_freeing(heap, event))
        take_as(replay, event, GCT_ROLE_TRACED);
    struct gct_step step;
    gct_heap_resolve(heap, event, role, &step);
    /* With a focus the other end of a move is not followed, and may seem not to fit. */
    if (may_wait && !gct_step_fits(&step) && !step.is_stray &&
        !(run->has_focus && role == GCT_ROLE_MOVE))
        return false;
    take(replay, &step);
    return true;
}

static struct lane *lane_at(const struct run *run, guint index)
{
    return &g_array_index(run->lanes, struct lane, index);
}

static const struct gct_event *head_of(const struct lane *lane)
{
    return &g_array_index(lane->events, struct gct_event, lane->taken);
}

/* Returns whether any event could be taken. */
static bool advance_lane(struct run *run, struct lane *lane)
{
    guint before = lane->taken;
    while (lane->taken < lane->events->len && try_event(run, head_of(lane), true))
        lane->taken++;
    return lane->taken > before;
}

static void advance_lanes(struct run *run)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (guint i = run->lanes->len; i-- > 0;) {
            struct lane *lane = lane_at(run, i);
            moved |= advance_lane(run, lane);
            if (lane->taken == lane->events->len)
                g_array_remove_index_fast(run->lanes, i);
        }
    }
}

/* Whether the event brings the object, the block or the room that the step lacks. */
static bool supplies(const struct gct_event *event, const struct gct_step *step)
{
    if (gct_roles[event->kind] == GCT_ROLE_BIRTH || event->kind == GCT_EV_copy)
        return step->misfit != GCT_FITS &&
               step->extent.start ==
                   (event->kind == GCT_EV_copy ? event->as.copy.to : event->as.alloc.obj);
    struct gct_extent range = gct_extent_of(event->as.empty.start, event->as.empty.size);
    if (event->kind == GCT_EV_empty)
        return step->obstacle && gct_extent_has(range, step->obstacle->extent.start);
    return gct_roles[event->kind] == GCT_ROLE_BLOCK && step->block_misfit != GCT_BLOCK_FITS &&
           gct_extent_has(range, step->target.size ? step->target.start : step->extent.start);
}

static bool waits_for_another(struct run *run, const struct lane *lane)
{
    struct gct_step step;
    gct_heap_resolve(&run->replay->heap, head_of(lane), gct_roles[head_of(lane)->kind], &step);
    for (guint i = 0; i < run->lanes->len; i++) {
        const struct lane *other = lane_at(run, i);
        for (guint at = other->taken; other != lane && at < other->events->len; at++)
            if (supplies(&g_array_index(other->events, struct gct_event, at), &step))
                return true;
    }
    return false;
}

/* A misfit holds up its thread, and so those that depend on it: they must not take the blame. */
static struct lane *lane_at_fault(struct run *run, bool searches)
{
    struct lane *chosen = NULL;
    bool chosen_waits = false;
    for (guint i = 0; i < run->lanes->len; i++) {
        struct lane *lane = lane_at(run, i);
        bool waits = searches && waits_for_another(run, lane);
        if (chosen &&
            (waits == chosen_waits ? head_of(lane)->entry > head_of(chosen)->entry : waits))
            continue;
        chosen = lane;
        chosen_waits = waits;
    }
    return chosen;
}

/* Takes every waiting event, fitting or not. */
static void flush_lanes(struct run *run)
{
    /* A search reads all that waits, and after so many misfits the first cause is long past. */
    enum { MAX_SEARCHES = 32 };
    unsigned searches = MIN(MAX_SEARCHES, MAX_LANES / MAX(run->lanes->len, 1));
    for (unsigned misfits = 0;; misfits++) {
        advance_lanes(run);
        struct lane *lane = lane_at_fault(run, misfits < searches);
        if (!lane)
            return;
        try_event(run, head_of(lane), false);
        lane->taken++;
    }
}

static void drop_lanes(struct run *run)
{
    for (guint i = 0; i < run->lanes->len; i++)
        run->replay->unsettled += lane_at(run, i)->events->len - lane_at(run, i)->taken;
    g_array_set_size(run->lanes, 0);
}

static struct lane *lane_of(const struct run *run, uint64_t thread)
{
    for (guint i = 0; i < run->lanes->len; i++)
        if (lane_at(run, i)->thread == thread)
            return lane_at(run, i);
    return NULL;
}

static void make_wait(struct run *run, struct lane *lane, const struct gct_event *event)
{
    if (!lane) {
        struct lane added = {event->thread, g_array_new(FALSE, FALSE, sizeof *event), 0};
        g_array_append_val(run->lanes, added);
        lane = lane_at(run, run->lanes->len - 1);
    }
    g_array_append_vals(lane->events, event, 1);
    if (lane->events->len >= GCT_MAX_WAITING_EVENTS || run->lanes->len == MAX_LANES)
        flush_lanes(run);
}

static void take_among_waiting(struct run *run, const struct gct_event *event)
{
    if (event->thread != run->last_thread)
        advance_lanes(run);
    run->last_thread = event->thread;
    struct lane *lane = lane_of(run, event->thread);
    if ((lane && event->thread != 0) || !try_event(run, event, true))
        make_wait(run, lane, event);
}

static void forget_others(struct run *run)
{
    struct gct_heap *heap = &run->replay->heap;
    gct_focus_forget_others(&run->replay->focus, heap);
    run->max_objects = 2 * heap->objects.count + MIN_FORGOTTEN;
}

static void take_landmark(struct run *run, const struct gct_event *event)
{
    struct gct_replay *replay = run->replay;
    flush_lanes(run);
    if (gct_cycle_is_traced_by(&replay->heap.cycle, event))
        take_as(replay, event, GCT_ROLE_TRACED);
    take_as(replay, event, gct_roles[event->kind]);
    if (event->kind == GCT_EV_collection_end && replay->is_narrow && replay->focus.range.size > 0)
        forget_others(run);
}

static void settle_at_cut(struct run *run)
{
    advance_lanes(run);
    if (run->replay->drops_unsettled)
        drop_lanes(run);
    flush_lanes(run);
}

static void take_gap(struct run *run, const struct gct_event *event)
{
    settle_at_cut(run);
    take_as(run->replay, event, GCT_ROLE_GAP);
}

/* Follows what the trace says about its own gaps. The heap starts afresh at both ends of each. */
static void watch_gaps(struct run *run, const struct gct_event *event)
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
    bool is_early = event->entry < replay->heap.terms->promised_from &&
                    (replay->is_blind || replay->heap.objects.count > 0);
    bool is_blind = run->is_losing || !run->logs_objects || is_early;
    if (is_blind == replay->is_blind && !gct_marks_gap(event))
        return;
    replay->gaps += !replay->is_blind;
    take_gap(run, event);
    replay->is_blind = is_blind;
}

/* Damage to one sort of event is flagged only on the next of that sort, and others come first. */
static void watch_entries(struct run *run, const struct gct_event *event)
{
    struct gct_replay *replay = run->replay;
    if (event->entry < run->next_entry)
        return; /* a name that has outlived a size limit */
    if (event->entry > run->next_entry && (replay->events > 0 || replay->heap.is_whole)) {
        replay->gaps += !replay->is_blind;
        take_gap(run, event);
    }
    run->next_entry = event->entry + 1;
}

static inline void take_event(struct run *run, const struct gct_event *event)
{
    struct gct_replay *replay = run->replay;
    enum gct_role role = gct_roles[event->kind];
    if (role == GCT_ROLE_NONE || event->flags || replay->is_blind ||
        event->entry < replay->heap.terms->promised_from) {
        watch_gaps(run, event);
        replay->blind_events += replay->is_blind;
    }
    if (role == GCT_ROLE_PHASE || role == GCT_ROLE_SPACE)
        take_landmark(run, event);
    else if (run->has_focus && !replay->is_narrow &&
             !gct_focus_needs(&replay->focus, &replay->heap, event))
        return;
    else if (run->lanes->len > 0)
        take_among_waiting(run, event);
    else if (!try_event(run, event, !replay->heap.terms->exact_order && !replay->is_blind))
        make_wait(run, NULL, event);
}

/* The collector's references lead all over the heap, and so all over the model. */
static inline void prefetch(const struct gct_object_map *objects, const struct gct_scan *scan)
{
    enum { NEAR = 4, FAR = 10 };
    static const uint8_t fields[GCT_KIND_LIMIT] = {
        [GCT_EV_scan_process_reference] = 2, [GCT_EV_wbarrier] = 1, [GCT_EV_copy] = 1};
    if (scan->left <= FAR)
        return;
    const struct gct_event *far = &scan->next[FAR];
    const struct gct_event *near = &scan->next[NEAR];
    gct_map_prefetch_line(objects, far->as.values[fields[far->kind]].u);
    gct_map_prefetch_object(objects, near->as.values[fields[near->kind]].u);
}

/* Whether an event that a waiting one needs could lie past the end. An SGen file cannot say. */
static bool may_be_cut(const struct gct_subject *subject, const struct run *run)
{
    enum gct_ending ending = gct_reader_info(subject->reader)->ending;
    return subject->scope.last_entry < UINT64_MAX || subject->scope.last_ns < UINT64_MAX ||
           gct_reader_damage_count(subject->reader) > 0 || lane_of(run, 0) ||
           gct_reader_property(subject->reader, GCT_SOURCE_DAMAGE_KEY) ||
           (ending != GCT_ENDING_CLOSED && ending != GCT_ENDING_KILLED);
}

static void clear_lane(void *lane)
{
    g_array_unref(((struct lane *)lane)->events);
}

void gct_replay_run(struct gct_replay *replay, const struct gct_subject *subject,
                    gct_filter *filter)
{
    g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(struct lane));
    g_array_set_clear_func(lanes, clear_lane);
    bool has_focus = replay->focus.range.size > 0 || replay->focus.addresses.count > 0;
    struct run run = {.replay = replay,
                      .max_objects = has_focus ? MIN_FORGOTTEN : UINT64_MAX,
                      .has_focus = has_focus,
                      .lanes = lanes,
                      .next_entry = MAX(subject->scope.first_entry,
                                        gct_reader_info(subject->reader)->first_entry),
                      .lost_until_ns = replay->heap.terms->lost_until_ns,
                      .is_losing = replay->heap.terms->lost_until_ns > 0,
                      .logs_objects = replay->heap.terms->logs_objects_at_start};
    replay->is_blind = run.is_losing || !run.logs_objects;
    struct gct_scan scan =
        gct_scan_begin(subject, filter ? filter : gct_scope_filter(&subject->scope));
    if (!filter && !replay->wants)
        gct_reader_hurry(subject->reader, GCT_CALLS_AS_EVENTS);
    for (const struct gct_event *event = NULL;
         !replay->is_done && (event = gct_scan_next(&scan));) {
        if (event->kind == GCT_EV_header && event->entry > subject->scope.first_entry) {
            replay->joined_entry = event->entry;
            break;
        }
        if (!filter)
            watch_entries(&run, event);
        replay->events++;
        if (replay->wants && !replay->wants(replay->heap.context, event))
            continue;
        if (replay->heap.cycle.world != GCT_WORLD_RUNNING && !has_focus)
            prefetch(&replay->heap.objects, &scan);
        take_event(&run, event);
        if (replay->heap.objects.count > run.max_objects)
            forget_others(&run);
        replay->is_done |= replay->heap.objects.is_crowded;
    }
    gct_scan_end(&scan);
    if (replay->is_done)
        drop_lanes(&run);
    else if (may_be_cut(subject, &run))
        settle_at_cut(&run);
    else
        flush_lanes(&run);
}

void gct_replay_focus(struct gct_replay *replay, const struct gct_subject *subject,
                      gct_filter *filter, struct gct_focus focus)
{
    replay->is_narrow = gct_terms_allow_search(replay->heap.terms);
    replay->focus = focus;
    for (size_t i = 0; replay->is_narrow && i < focus.addresses.count; i++)
        gct_filter_add_address(filter, focus.addresses.values[i]);
    gct_replay_run(replay, subject, filter);
}

gct_filter *gct_replay_filter(const struct gct_scope *scope)
{
    gct_filter *filter = gct_scope_filter(scope);
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++) {
        enum gct_role role = gct_roles[kind];
        if (role == GCT_ROLE_PHASE || role == GCT_ROLE_SPACE)
            gct_filter_add_landmark(filter, kind);
        else if (role != GCT_ROLE_NONE && role != GCT_ROLE_USE)
            gct_filter_add_kind(filter, kind);
    }
    gct_filter_add_landmark(filter, GCT_EV_lost);
    gct_filter_add_landmark(filter, GCT_EV_level_change);
    gct_filter_add_landmark(filter, GCT_EV_header);
    return filter;
}

void gct_replay_add_notices(const struct gct_replay *replay, struct gct_result *result)
{
    if (replay->joined_entry > 0)
        gct_result_add_notice(result,
                              "stopped at entry %" PRIu64 ", where the trace of another process "
                              "begins; `--since %" PRIu64 "` reads that one",
                              replay->joined_entry, replay->joined_entry);
    if (replay->heap.objects.is_crowded)
        gct_result_add_notice(result,
                              "stopped early: objects of less than %u bytes cannot be told apart",
                              GCT_GRANULE_BYTES);
}
