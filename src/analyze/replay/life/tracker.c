/* Takes the steps of the tracker's replay, follows the holders of its references, and releases
 * references. */
#include "analyze/replay/life/tracker.h"

bool gct_tracker_sees_all_writes(const struct gct_tracker *tracker,
                                 const struct gct_tracked_reference *reference)
{
    const struct gct_guarantees *guarantees = tracker->replay.model.guarantees;
    const bool *promised = guarantees->promised;
    if (reference->is_doubtful)
        return false;
    switch (reference->facts.kind) {
    case GCT_REFERENCE_STRONG_HANDLE:
        return promised[GCT_EV_handle_freed];
    case GCT_REFERENCE_WEAK_HANDLE:
        return false;
    case GCT_REFERENCE_WEAK_LINK:
        return promised[GCT_EV_dislink_remove];
    default:
        /* If threads are unordered, the last write that was logged need not be the last. */
        return guarantees->logs_overwrites && !tracker->has_unordered_stores && reference->slot &&
               (reference->holder ||
                gct_range_set_find(&tracker->registered_roots, reference->slot));
    }
}

static enum gct_holder_state state_of(const struct gct_tracker *tracker,
                                      const struct gct_object *holder)
{
    const struct gct_heap_model *model = &tracker->replay.model;
    const struct gct_guarantees *guarantees = model->guarantees;
    if (!holder || tracker->replay.is_in_gap || !gct_can_identify_objects(guarantees))
        return GCT_HOLDER_UNKNOWN;
    if (gct_is_dead(model, holder))
        return GCT_HOLDER_DEAD;
    if (holder->flags & GCT_OBJECT_IMMORTAL)
        return GCT_HOLDER_ALIVE;
    bool shows_deaths =
        (gct_can_decide_liveness(guarantees) && holder->generation != GCT_NO_GENERATION) ||
        guarantees->design.frees_without_tracing;
    return shows_deaths && gct_is_alive(model, holder) ? GCT_HOLDER_ALIVE : GCT_HOLDER_UNFREED;
}

void gct_tracker_judge(const struct gct_tracker *tracker, struct gct_tracked_reference *reference)
{
    if (reference->is_judged)
        return;
    const struct gct_object *holder =
        reference->holder ? gct_map_at(&tracker->replay.model.objects, reference->holder) : NULL;
    reference->is_judged = true;
    reference->facts.slot = reference->slot;
    reference->facts.holder = reference->holder;
    reference->facts.holder_state = state_of(tracker, holder);
    if (holder)
        reference->facts.holder_vtable = holder->vtable;
}

void gct_tracker_drop(struct gct_tracker *tracker, struct gct_tracked_reference *reference)
{
    gct_reference_set_remove(&tracker->references, reference);
    g_rc_box_release(reference->target);
    g_free(reference);
}

void gct_tracker_release(struct gct_tracker *tracker, struct gct_tracked_reference *reference,
                         enum gct_release release, uint64_t entry)
{
    struct gct_reference_facts *facts = &reference->facts;
    if (gct_has_departed(reference->target)) {
        gct_tracker_judge(tracker, reference);
        if (facts->evidence != GCT_SEEN_AFTERWARDS &&
            gct_tracker_sees_all_writes(tracker, reference))
            facts->evidence = GCT_NEVER_OVERWRITTEN;
        facts->last_holder = reference->holder;
        facts->release = release;
        facts->released_at = entry;
        tracker->client->report(tracker, reference);
    }
    gct_tracker_drop(tracker, reference);
}

void gct_tracker_depart(struct gct_tracker *tracker, struct gct_target *target,
                        const struct gct_step *step, uint64_t moved_to)
{
    target->departed_at = step->event->entry;
    target->moved_to = moved_to;
    tracker->has_departure = true;
}

/* Judges the holders once the step of a departure has been applied. After a move, that must wait
 * for the end of tracing, which shows whether they survive. */
static void judge_after_departure(struct gct_tracker *tracker)
{
    const struct gct_collection_state *collection =
        gct_current_collection(&tracker->replay.model.collector);
    bool is_tracing = collection->is_open && !collection->has_finished_tracing;
    tracker->has_departure = false;
    GCT_FOR_EACH_REFERENCE (tracker, reference)
        if (gct_has_departed(reference->target) && !(reference->target->moved_to && is_tracing))
            gct_tracker_judge(tracker, reference);
}

void gct_tracker_note_reuse(struct gct_tracker *tracker, const struct gct_target *target,
                            const struct gct_step *step)
{
    /* Another thread's use of the new object may have been logged before its arrival. */
    GCT_FOR_EACH_REFERENCE (tracker, reference) {
        if (reference->target == target &&
            gct_is_unordered(&tracker->replay.model, step->event, reference->facts.seen_at,
                             reference->last_seen_by_thread))
            gct_tracker_drop(tracker, reference);
    }
}

/* Returns a new array, since the caller changes the set. */
static GPtrArray *copy_references_of(const struct gct_tracker *tracker, uint64_t holder)
{
    const GPtrArray *references = gct_references_of(&tracker->references, holder);
    GPtrArray *copy = g_ptr_array_new();
    for (guint i = 0; references && i < references->len; i++)
        g_ptr_array_add(copy, references->pdata[i]);
    return copy;
}

static void move_holder(struct gct_tracker *tracker, const struct gct_step *step)
{
    uint64_t from = step->extent.start;
    uint64_t to = step->target.start;
    g_autoptr(GPtrArray) moved = copy_references_of(tracker, from);
    /* All are removed first, because an object may slide by less than its size. */
    for (guint i = 0; i < moved->len; i++)
        gct_reference_set_remove(&tracker->references, moved->pdata[i]);
    for (guint i = 0; i < moved->len; i++) {
        struct gct_tracked_reference *reference = moved->pdata[i];
        reference->holder = to;
        if (reference->is_inside_holder)
            reference->slot += to - from;
        struct gct_tracked_reference *covered =
            gct_reference_in(&tracker->references, GCT_REFERENCE_SLOT, reference->slot);
        if (covered)
            gct_tracker_release(tracker, covered, GCT_RELEASE_UNKNOWN, step->event->entry);
        gct_reference_set_add(&tracker->references, reference);
        gct_tracker_note_new_place(tracker, reference);
    }
}

static void remove_holder(struct gct_tracker *tracker, const struct gct_object *holder,
                          const struct gct_step *step)
{
    bool is_unloaded = step->role == GCT_EVENT_ROLE_UNLOAD;
    g_autoptr(GPtrArray) references = copy_references_of(tracker, holder->extent.start);
    for (guint i = 0; i < references->len; i++) {
        struct gct_tracked_reference *reference = references->pdata[i];
        /* If the holder has not been judged yet, it has died together with the target. */
        if (!reference->is_judged) {
            reference->is_judged = true;
            reference->facts.slot = reference->slot;
            reference->facts.holder = reference->holder;
            reference->facts.holder_state = GCT_HOLDER_DEAD;
        }
        gct_tracker_release(tracker, reference,
                            is_unloaded ? GCT_RELEASED_BY_UNLOAD : GCT_RELEASED_WITH_HOLDER,
                            step->event->entry);
    }
}

void gct_tracker_note_change(void *user_data, enum gct_change change,
                             const struct gct_object *object, const struct gct_step *step)
{
    struct gct_tracker *tracker = user_data;
    if (tracker->replay.is_done)
        return;
    tracker->client->note_change(tracker, change, object, step);
    if (change == GCT_ARRIVED) {
        /* An event that leaves out an object's size names only its first byte. */
        if (gct_any_value_within(tracker->replay.watch.addresses, object->extent.start,
                                 gct_range_end(object->extent) - 1))
            gct_sieve_add(&tracker->references, object->extent.start);
        if (step->role == GCT_EVENT_ROLE_MOVE && !(object->flags & GCT_OBJECT_DISCOVERED) &&
            gct_references_of(&tracker->references, step->extent.start))
            move_holder(tracker, step);
    } else if (change == GCT_REMOVED && !(object->flags & GCT_OBJECT_MOVED) &&
               gct_references_of(&tracker->references, object->extent.start)) {
        remove_holder(tracker, object, step);
    }
}

static void release_all(struct gct_tracker *tracker, enum gct_release release, uint64_t entry)
{
    GCT_FOR_EACH_REFERENCE (tracker, reference) {
        gct_tracker_release(tracker, reference, release, entry);
    }
}

/* Releases the references whose slots lie in the range. */
static void release_range(struct gct_tracker *tracker, struct gct_address_range range,
                          enum gct_release release, uint64_t entry)
{
    GCT_FOR_EACH_REFERENCE (tracker, reference) {
        if (!gct_is_handle(reference->facts.kind) && gct_range_contains(range, reference->slot))
            gct_tracker_release(tracker, reference, release, entry);
    }
}

static void register_roots(struct gct_tracker *tracker, const struct gct_event *event)
{
    struct gct_address_range range =
        gct_range_of(event->as.root_register.start, event->as.root_register.size);
    if (range.size == 0)
        return;
    gct_range_set_remove_overlapping(&tracker->registered_roots, range);
    gct_range_set_add(&tracker->registered_roots, g_memdup2(&range, sizeof range));
}

static void unregister_roots(struct gct_tracker *tracker, const struct gct_event *event)
{
    const struct gct_address_range *found =
        gct_range_set_find(&tracker->registered_roots, event->as.root_unregister.start);
    if (!found)
        return;
    struct gct_address_range range = *found;
    release_range(tracker, range, GCT_RELEASED_BY_REMOVAL, event->entry);
    gct_range_set_remove_overlapping(&tracker->registered_roots, range);
}

static void take_event(struct gct_tracker *tracker, const struct gct_step *step)
{
    const struct gct_event *event = step->event;
    struct gct_sighting sighting;
    switch (event->kind) {
    case GCT_EV_wbarrier_range:
        release_range(tracker,
                      gct_range_of(event->as.wbarrier_range.ptr, event->as.wbarrier_range.size),
                      GCT_RELEASED_BY_STORE, event->entry);
        break;
    case GCT_EV_root_register:
        register_roots(tracker, event);
        break;
    case GCT_EV_root_unregister:
        unregister_roots(tracker, event);
        break;
    case GCT_EV_heap_destroy:
        release_all(tracker, GCT_NOT_RELEASED, event->entry);
        break;
    default:
        if (gct_read_sighting(event, tracker->slots_are_holders, &sighting))
            gct_tracker_take_sighting(tracker, step, sighting);
        else
            gct_tracker_take_phase(tracker, step);
        break;
    }
}

void gct_tracker_inspect(void *user_data, const struct gct_step *step)
{
    struct gct_tracker *tracker = user_data;
    if (tracker->replay.is_done)
        return;
    if (tracker->tracing_ended_at)
        gct_tracker_end_tracing(tracker);
    if (tracker->has_departure)
        judge_after_departure(tracker);
    tracker->client->note_step(tracker, step);
    if (step->role == GCT_EVENT_ROLE_END_OF_TRACING) {
        tracker->tracing_ended_at = step->event->entry;
    } else if (step->role == GCT_EVENT_ROLE_GAP) {
        release_all(tracker, GCT_RELEASE_UNKNOWN, step->event->entry);
        tracker->is_walking = false;
    } else {
        take_event(tracker, step);
    }
    tracker->replay.is_done |=
        step->event->entry > tracker->needed_until && tracker->references.all.length == 0;
}

void gct_tracker_finish(void *user_data)
{
    release_all(user_data, GCT_NOT_RELEASED, GCT_NO_ENTRY);
}
