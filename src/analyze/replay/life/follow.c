/* Runs a replay whose watch moves along with one object, and adds each of its events to the
 * history. */
#include "analyze/replay/life/follow.h"

#include "analyze/replay/life/mentions.h"
#include "analyze/replay/life/occupant_search.h"
#include "analyze/replay/life/sightings.h"

/* Each of the first few moves gets a row of its own. Later ones are folded, because a semispace
 * collector may move an object thousands of times. */
#define MOVES_SHOWN 8

struct follower {
    struct gct_replay replay;
    struct gct_mentions mentions;
    struct gct_history *history;
    struct gct_object first_stay;
    uint64_t id; /* the object's id in the model; GCT_NO_ENTRY until it has arrived */
    struct gct_life_summary summary;
    struct gct_scanners scanners;
    bool may_have_been_emptied; /* the object is uncertain only because of an `empty_space` */
};

static struct gct_life_event event_of(const struct follower *follower, const struct gct_step *step,
                                      enum gct_life_action action)
{
    struct gct_life_event event =
        gct_life_event_of(step->event, action, follower->summary.last.extent.start);
    event.position = gct_position_of(&follower->replay.model.collector, step->event);
    return event;
}

static void add_event(const struct follower *follower, const struct gct_step *step,
                      enum gct_life_action action)
{
    gct_history_add(follower->history, event_of(follower, step, action));
}

static void add_faulty_copy(const struct follower *follower, const struct gct_step *step,
                            enum gct_life_action action)
{
    struct gct_life_event event = event_of(follower, step, action);
    event.copy.from = step->extent.start;
    event.copy.to = step->target.start;
    gct_history_add(follower->history, event);
}

static void note_first_arrival(struct follower *follower, const struct gct_object *object,
                               const struct gct_step *step)
{
    struct gct_life_summary *summary = &follower->summary;
    if (step->role == GCT_EVENT_ROLE_ALLOCATION) {
        summary->allocated_at = step->event->entry;
        summary->thread = step->event->thread;
        add_event(follower, step, GCT_LIFE_ALLOCATED);
    } else if (object->flags & GCT_OBJECT_DISCOVERED) {
        add_event(follower, step, GCT_LIFE_DISCOVERED);
    } else {
        add_faulty_copy(follower, step, GCT_LIFE_COPIED_FROM_NOTHING);
    }
    if (step->event->kind == GCT_EV_alloc_sample)
        summary->stack = step->event->as.alloc_sample.stack;
}

static void note_arrival(struct follower *follower, const struct gct_object *object,
                         const struct gct_step *step)
{
    struct gct_life_summary *summary = &follower->summary;
    uint64_t from = summary->last.extent.start;
    bool is_first = summary->addresses->len == 0;
    bool is_in_place = !is_first && step->is_reallocation && object->extent.start == from;
    bool is_resized = step->is_reallocation && object->extent.size != summary->last.extent.size;
    summary->last = *object;
    summary->is_in_gap |= follower->replay.is_in_gap;
    if (!step->is_reallocation) {
        summary->is_uncertain = object->flags & GCT_OBJECT_UNCERTAIN;
        summary->unreachable_at = GCT_NO_ENTRY;
    }
    if (!is_in_place) {
        g_array_append_val(summary->addresses, object->extent.start);
        g_array_append_val(summary->arrivals, object->arrived_at);
    }
    follower->replay.watch.range = follower->mentions.object = object->extent;
    follower->mentions.old_address = is_first ? object->extent.start : from;
    if (is_first) {
        note_first_arrival(follower, object, step);
        return;
    }
    if (summary->addresses->len <= MOVES_SHOWN + 1 && !is_in_place)
        gct_history_restart_folding(follower->history);
    struct gct_life_event event =
        event_of(follower, step, is_in_place ? GCT_LIFE_RESIZED : GCT_LIFE_MOVED);
    event.size = is_in_place || is_resized ? object->extent.size : 0;
    gct_history_add(follower->history, event);
}

static void note_end(struct follower *follower, const struct gct_object *object,
                     const struct gct_step *step)
{
    struct gct_life_summary *summary = &follower->summary;
    summary->departure = gct_departure_by(&follower->replay.model, object, step);
    summary->is_uncertain &= !follower->may_have_been_emptied;
    summary->left_at = step->event->entry;
    struct gct_life_event end = event_of(follower, step, GCT_LIFE_ENDED);
    end.departure = summary->departure;
    gct_history_add(follower->history, end);
    follower->replay.is_done = true;
}

static void note_change(void *user_data, enum gct_change change, const struct gct_object *object,
                        const struct gct_step *step)
{
    struct follower *follower = user_data;
    const struct gct_object *first_stay = &follower->first_stay;
    if (follower->summary.addresses->len == 0 && change == GCT_ARRIVED &&
        object->arrived_at == first_stay->arrived_at &&
        object->extent.start == first_stay->extent.start)
        follower->id = object->id;
    struct gct_mentions *mentions = &follower->mentions;
    if (change == GCT_ARRIVED && object->extent.start == mentions->old_address)
        mentions->old_address = mentions->object.start;
    if (object->id != follower->id || follower->replay.is_done)
        return;
    if (change == GCT_ARRIVED) {
        note_arrival(follower, object, step);
    } else if (change == GCT_MAYBE_FREED) {
        follower->may_have_been_emptied = step->event->kind == GCT_EV_empty_space;
        follower->summary.is_uncertain = true;
        add_event(follower, step, GCT_LIFE_MAYBE_FREED);
    } else if (change == GCT_REMOVED && !(object->flags & GCT_OBJECT_MOVED)) {
        note_end(follower, object, step);
    }
}

static void note_end_of_tracing(struct follower *follower, const struct gct_step *step)
{
    struct gct_life_summary *summary = &follower->summary;
    const struct gct_heap_model *model = &follower->replay.model;
    const struct gct_object *object = gct_map_at(&model->objects, summary->last.extent.start);
    if (!object || !gct_can_decide_liveness(model->guarantees) || follower->replay.is_in_gap ||
        !gct_decides_liveness(&model->collector, object->generation))
        return;
    if (model->guarantees->design.ageing == GCT_AGE_BY_SURVIVAL && object->generation == 0 &&
        gct_has_survived(model, object))
        add_event(follower, step, GCT_LIFE_AGED);
    if (!gct_is_white(model, object) || summary->unreachable_at != GCT_NO_ENTRY)
        return;
    summary->unreachable_at = step->event->entry;
    /* A use of the next object at this address may be logged before this one is freed. Resolving
     * uses makes the replay defer such a use. */
    follower->replay.resolves_uses = true;
    add_event(follower, step, GCT_LIFE_UNREACHABLE);
}

/* An abandoned collection matters to the object only if it loses a mark by that. */
static void note_abort(const struct follower *follower, const struct gct_step *step)
{
    const struct gct_heap_model *model = &follower->replay.model;
    const struct gct_object *object =
        gct_map_at(&model->objects, follower->summary.last.extent.start);
    if (object && gct_has_survived(model, object))
        add_event(follower, step, GCT_LIFE_MENTIONED);
}

static bool keeps_alive(unsigned kind)
{
    return kind == GCT_EV_mark || kind == GCT_EV_pin || kind == GCT_EV_resurrect ||
           kind == GCT_EV_immortal;
}

static void note_mention(struct follower *follower, const struct gct_step *step)
{
    struct gct_life_summary *summary = &follower->summary;
    const struct gct_event *event = step->event;
    bool names_object = event->as.alloc.obj == summary->last.extent.start;
    if (event->kind == GCT_EV_alloc_sample && names_object &&
        step->role != GCT_EVENT_ROLE_ALLOCATION && step->vtable == summary->last.vtable)
        summary->stack = event->as.alloc_sample.stack;
    if (keeps_alive(event->kind) && names_object) {
        summary->unreachable_at = GCT_NO_ENTRY;
        summary->is_uncertain = false;
    }
    if (event->kind == GCT_EV_copy && step->extent.start == follower->mentions.old_address &&
        step->violation == GCT_ADDRESS_WAS_VACATED && step->object->id == follower->id) {
        add_faulty_copy(follower, step, GCT_LIFE_COPIED_AGAIN);
        return;
    }
    const struct gct_collector_state *collector = &follower->replay.model.collector;
    follower->mentions.may_be_compacting = gct_may_be_compacting(collector);
    struct gct_life_event mention;
    if (!gct_recognise_mention(&follower->mentions, event, &mention))
        return;
    mention.scanned_object = gct_scanned_object(&follower->scanners, event);
    mention.position = gct_position_of(collector, event);
    gct_history_add(follower->history, mention);
}

static void inspect(void *user_data, const struct gct_step *step)
{
    struct follower *follower = user_data;
    struct gct_replay *replay = &follower->replay;
    if (follower->summary.addresses->len == 0) {
        /* Another thread's use of the object may be logged before its allocation. Resolving uses
         * makes the replay defer such a use. */
        replay->resolves_uses =
            step->event->entry + GCT_MAX_DEFERRED_EVENTS > follower->first_stay.arrived_at;
        return;
    }
    replay->resolves_uses = follower->summary.unreachable_at != GCT_NO_ENTRY;
    if (replay->is_done || step->role == GCT_EVENT_ROLE_GAP)
        return;
    if (step->role == GCT_EVENT_ROLE_END_OF_TRACING) {
        note_end_of_tracing(follower, step);
        return;
    }
    switch (step->event->kind) {
    case GCT_EV_collection_end:
    case GCT_EV_world_restarted:
    case GCT_EV_walk_begin:
        follower->mentions.old_address = follower->mentions.object.start;
        break;
    case GCT_EV_collection_abort:
        note_abort(follower, step);
        break;
    case GCT_EV_heap_destroy:
        if (!follower->summary.is_doomed)
            add_event(follower, step, GCT_LIFE_MENTIONED);
        follower->summary.is_doomed = true;
        break;
    default:
        note_mention(follower, step);
        break;
    }
}

/* Returns false for nearly all the per-object events that are about other objects. It runs for
 * every event in the trace, so it hardly branches on the kind. */
static bool may_concern(void *user_data, const struct gct_event *event)
{
    /* The index of the field that has the size. That is never the first field, so 0 means none. */
    static const uint8_t size_fields[GCT_KIND_LIMIT] = {
        [GCT_EV_alloc] = 2,           [GCT_EV_alloc_pinned] = 2, [GCT_EV_alloc_degraded] = 2,
        [GCT_EV_alloc_sample] = 2,    [GCT_EV_copy] = 3,         [GCT_EV_empty] = 1,
        [GCT_EV_snapshot_object] = 2,
    };
    /* Of the kinds from `missing_remset` on, only these are tested by their fields. The others are
     * rare or have further addresses, and always pass. */
    static const bool is_frequent[GCT_KIND_LIMIT] = {[GCT_EV_snapshot_object] = true,
                                                     [GCT_EV_free] = true,
                                                     [GCT_EV_use] = true,
                                                     [GCT_EV_walk_reference] = true};
    struct follower *follower = user_data;
    gct_scanners_note(&follower->scanners, event);
    const struct gct_address_range watched = follower->replay.watch.range;
    const gct_value *fields = event->as.values;
    unsigned size_field = size_fields[event->kind];
    uint64_t size = fields[size_field].u * (size_field != 0);
    unsigned may = (event->kind < GCT_EV_alloc) | event->flags |
                   ((event->kind >= GCT_EV_missing_remset) & !is_frequent[event->kind]);
    for (size_t i = 0; i < 3; i++)
        may |= (fields[i].u - watched.start < watched.size) | (watched.start - fields[i].u < size) |
               (fields[i].u == follower->mentions.old_address);
    return may != 0;
}

struct gct_life_summary gct_follow_object(const struct gct_context *context,
                                          const struct gct_guarantees *guarantees,
                                          struct gct_object first_stay, struct gct_history *history)
{
    struct follower follower = {
        .replay = {.model = {guarantees, .changed = note_change, .user_data = &follower},
                   .inspect = inspect,
                   .is_prefiltered = true,
                   .watch.range = first_stay.extent,
                   .wants = may_concern},
        .history = history,
        .first_stay = first_stay,
        .id = GCT_NO_ENTRY,
        .summary = gct_empty_life_summary(),
    };
    gct_mentions_init(&follower.mentions, context->reader, first_stay.extent);
    gct_replay_run(&follower.replay, context, NULL);
    follower.summary.is_uncertain |= follower.replay.totals.has_tiny_objects;
    gct_mentions_clear(&follower.mentions);
    return follower.summary;
}
