/* Applies a sighting to the tracker. It may confirm a reference, end one, or begin one. */
#include "analyze/replay/life/tracker.h"

static bool is_write(const struct gct_sighting *sighting)
{
    return sighting->access == GCT_ACCESS_STORE || sighting->access == GCT_ACCESS_UPDATE;
}

bool gct_tracker_update_means(const struct gct_tracker *tracker, const struct gct_target *target)
{
    const struct gct_collector_state *collector = &tracker->replay.model.collector;
    return !gct_has_departed(target) &&
           (!gct_may_be_compacting(collector) ||
            target->arrived_at > gct_current_collection(collector)->begin_entry);
}

static void confirm(struct gct_tracker *tracker, struct gct_tracked_reference *reference,
                    const struct gct_step *step, const struct gct_sighting *sighting)
{
    const struct gct_event *event = step->event;
    const struct gct_heap_model *model = &tracker->replay.model;
    struct gct_reference_facts *facts = &reference->facts;
    g_queue_unlink(&tracker->references.all, &reference->link);
    g_queue_push_tail_link(&tracker->references.all, &reference->link);
    reference->last_seen_at = event->entry;
    reference->awaited_since = 0;
    if (sighting->kind == GCT_REFERENCE_ROOT && facts->kind == GCT_REFERENCE_SLOT)
        facts->kind = GCT_REFERENCE_ROOT;
    /* A concurrent marker may log a value that the program has overwritten in the meantime. */
    reference->is_doubtful =
        tracker->replay.is_in_gap ||
        (sighting->access == GCT_ACCESS_SCAN && gct_is_background(&model->collector, event));
    if (facts->evidence != GCT_SEEN_AFTERWARDS) {
        facts->evidence =
            gct_has_departed(reference->target) ? GCT_SEEN_AFTERWARDS : GCT_LAST_KNOWN;
        facts->seen_at = event->entry;
        facts->seen_by = event->kind;
        facts->saw_earlier_address = sighting->value != reference->target->address &&
                                     sighting->old_value != reference->target->address;
        reference->last_seen_by_thread = (uint32_t)event->thread;
    }
    if (!gct_has_departed(reference->target))
        return;
    gct_tracker_judge(tracker, reference);
    if (sighting->access == GCT_ACCESS_INSPECT && reference->holder)
        facts->holder_state = GCT_HOLDER_ALIVE;
}

/* Fills in the holder if the event does not name it. Returns false if the slot lies in memory that
 * its holder has left. */
static bool find_holder(const struct gct_tracker *tracker, const struct gct_event *event,
                        struct gct_tracked_reference *reference)
{
    const struct gct_object_map *objects = &tracker->replay.model.objects;
    if (gct_is_handle(reference->facts.kind) || reference->facts.kind == GCT_REFERENCE_ROOT)
        return true;
    const struct gct_object *holder = NULL;
    if (!reference->holder && reference->slot)
        holder = gct_map_around(objects, reference->slot);
    if (!reference->holder)
        reference->holder =
            holder ? holder->extent.start : gct_scanned_object(&tracker->scanners, event);
    if (!holder && reference->holder)
        holder = gct_map_at(objects, reference->holder);
    if (!holder)
        return true;
    reference->facts.holder_vtable = holder->vtable;
    reference->facts.is_later |=
        holder->id > reference->target->departed_at && !(holder->flags & GCT_OBJECT_DISCOVERED);
    reference->is_inside_holder = gct_range_contains(holder->extent, reference->slot);
    return !(holder->flags & GCT_OBJECT_MOVED);
}

/* Returns NULL if the sighting does not say where the reference is. */
static struct gct_tracked_reference *begin_reference(struct gct_tracker *tracker,
                                                     const struct gct_step *step,
                                                     const struct gct_sighting *sighting,
                                                     struct gct_target *target)
{
    struct gct_reference_set *set = &tracker->references;
    struct gct_tracked_reference begun = {
        .target = target,
        .facts = {.kind = sighting->kind,
                  .evidence = GCT_LAST_KNOWN,
                  .is_later = gct_has_departed(target) && sighting->access == GCT_ACCESS_STORE &&
                              sighting->value == target->address},
        .slot = sighting->slot,
        .holder = sighting->holder,
    };
    if (!find_holder(tracker, step->event, &begun))
        return NULL;
    if (begun.facts.kind == GCT_REFERENCE_SLOT && !begun.holder &&
        gct_range_set_find(&tracker->registered_roots, begun.slot))
        begun.facts.kind = GCT_REFERENCE_ROOT;
    if (set->all.length == GCT_MAX_TRACKED_REFERENCES) {
        tracker->has_given_up = true;
        gct_tracker_release(tracker, g_queue_peek_head(&set->all), GCT_RELEASE_UNKNOWN,
                            step->event->entry);
    }
    g_rc_box_acquire(target);
    struct gct_tracked_reference *reference = g_memdup2(&begun, sizeof begun);
    gct_reference_set_add(set, reference);
    confirm(tracker, reference, step, sighting);
    return reference;
}

/* Whether a reference that is seen with its target's address, after that has been reused, can only
 * have kept it from the target. */
static bool cannot_have_been_reassigned(const struct gct_tracker *tracker,
                                        const struct gct_tracked_reference *reference)
{
    const struct gct_guarantees *guarantees = tracker->replay.model.guarantees;
    bool logs_stores = guarantees->promised[GCT_EV_wbarrier] &&
                       reference->facts.kind == GCT_REFERENCE_SLOT && reference->holder &&
                       reference->facts.evidence == GCT_LAST_KNOWN;
    return gct_can_identify_objects(guarantees) && !tracker->replay.is_in_gap &&
           gct_has_departed(reference->target) &&
           (logs_stores || reference->facts.evidence == GCT_SEEN_AFTERWARDS ||
            gct_tracker_sees_all_writes(tracker, reference));
}

static enum gct_release release_by(const struct gct_tracker *tracker,
                                   const struct gct_tracked_reference *reference,
                                   const struct gct_sighting *sighting)
{
    const struct gct_target *target = reference->target;
    /* A collector clears an ephemeron between the end of tracing and the end of the collection. */
    const struct gct_collection_state *collection =
        gct_current_collection(&tracker->replay.model.collector);
    bool may_be_cleared = collection->is_open && collection->has_finished_tracing &&
                          target->departed_at > collection->begin_entry && !target->moved_to;
    if (sighting->access == GCT_ACCESS_STORE)
        return (sighting->kind != GCT_REFERENCE_SLOT || may_be_cleared) && sighting->value == 0
                   ? GCT_RELEASED_BY_REMOVAL
                   : GCT_RELEASED_BY_STORE;
    bool is_in_time = target->moved_to && target->departed_at >= tracker->updated_at;
    if (sighting->old_value == target->address && !is_in_time && sighting->value != 0)
        return GCT_RELEASED_BY_LATE_UPDATE;
    if (target->moved_to && sighting->value == target->moved_to)
        return GCT_RELEASED_BY_UPDATE;
    if (sighting->value == target->address)
        return GCT_RELEASED_BY_REUSE;
    return sighting->access == GCT_ACCESS_UPDATE && sighting->value == 0
               ? GCT_RELEASED_BY_REMOVAL
               : GCT_RELEASED_BY_OTHER_VALUE;
}

/* Returns the target of the value that a write replaces, or NULL. */
static struct gct_target *old_target_of(struct gct_tracker *tracker, const struct gct_step *step,
                                        const struct gct_sighting *sighting)
{
    struct gct_sighting before = *sighting;
    before.access = GCT_ACCESS_INSPECT;
    before.value = sighting->old_value;
    return before.value ? tracker->client->target_of(tracker, step, &before) : NULL;
}

/* Applies the sighting to the reference that its slot has. `target` is that of the sighting's
 * value. Returns whether the reference lasts. */
static bool revisit(struct gct_tracker *tracker, struct gct_tracked_reference *reference,
                    const struct gct_step *step, const struct gct_sighting *sighting,
                    const struct gct_target *target)
{
    uint64_t address = reference->target->address;
    uint64_t found = is_write(sighting) ? sighting->old_value : sighting->value;
    bool lasts = target == reference->target;
    if (lasts || old_target_of(tracker, step, sighting) == reference->target ||
        (found == address && cannot_have_been_reassigned(tracker, reference))) {
        confirm(tracker, reference, step, sighting);
        lasts |= !is_write(sighting);
    }
    if (!lasts)
        gct_tracker_release(tracker, reference, release_by(tracker, reference, sighting),
                            step->event->entry);
    return lasts;
}

/* A sighting without a slot says only that the holder has the value somewhere. So this returns any
 * reference of that holder to the value. */
static struct gct_tracked_reference *find_by_value(const struct gct_tracker *tracker,
                                                   const struct gct_sighting *sighting,
                                                   uint64_t value, const struct gct_target *target)
{
    const GPtrArray *references = gct_references_of(&tracker->references, sighting->holder);
    for (guint i = 0; references && i < references->len; i++) {
        struct gct_tracked_reference *reference = references->pdata[i];
        if ((reference->target->address == value || reference->target == target) &&
            reference->facts.kind == sighting->kind && !(sighting->slot && reference->slot))
            return reference;
    }
    return NULL;
}

/* A store that does not say where it wrote may have overwritten any reference of its holder. */
static void doubt_holder(const struct gct_tracker *tracker, uint64_t holder)
{
    const GPtrArray *references = gct_references_of(&tracker->references, holder);
    for (guint i = 0; references && i < references->len; i++)
        ((struct gct_tracked_reference *)references->pdata[i])->is_doubtful = true;
}

/* Ends the reference to the value that a write replaces, if it was not known by its slot. */
static void take_old_value(struct gct_tracker *tracker, const struct gct_step *step,
                           const struct gct_sighting *sighting)
{
    struct gct_tracked_reference *reference =
        find_by_value(tracker, sighting, sighting->old_value, NULL);
    if (!reference) {
        struct gct_target *target = old_target_of(tracker, step, sighting);
        if (target && gct_has_departed(target))
            reference = begin_reference(tracker, step, sighting, target);
    }
    if (reference)
        revisit(tracker, reference, step, sighting, NULL);
}

/* Whether the value that a scan read may not mean the object that is at that address now. */
static bool is_ambiguous_scan(struct gct_tracker *tracker, const struct gct_step *step,
                              const struct gct_sighting *sighting)
{
    struct gct_heap_model *model = &tracker->replay.model;
    const struct gct_space *space = gct_space_around(model, sighting->value);
    /* A concurrent marker may log a young value that it read before a minor collection. */
    if (gct_is_background(&model->collector, step->event) && space->moving &&
        space->generation < model->collector.outer.generation)
        return true;
    return gct_may_be_compacting(&model->collector) && !model->guarantees->never_moves &&
           space->moving;
}

static void note_walked(const struct gct_tracker *tracker, const struct gct_sighting *sighting)
{
    if (!gct_is_weak(sighting->kind) &&
        gct_any_value_within(tracker->replay.watch.addresses, sighting->value, sighting->value))
        g_hash_table_add(tracker->walked, GCT_KEY(sighting->value));
}

void gct_tracker_take_sighting(struct gct_tracker *tracker, const struct gct_step *step,
                               struct gct_sighting sighting)
{
    if (step->event->kind == GCT_EV_walk_reference)
        note_walked(tracker, &sighting);
    if (step->is_late ||
        (sighting.access == GCT_ACCESS_SCAN && is_ambiguous_scan(tracker, step, &sighting)))
        return;
    if (sighting.access == GCT_ACCESS_SCAN) {
        tracker->last_scan = sighting;
    } else if (step->event->kind == GCT_EV_ptr_update && sighting.slot == tracker->last_scan.slot) {
        sighting.kind = tracker->last_scan.kind;
        sighting.holder = tracker->last_scan.holder;
    }
    bool has_slot = sighting.slot || gct_is_handle(sighting.kind);
    if (!has_slot && !sighting.holder)
        sighting.holder = gct_scanned_object(&tracker->scanners, step->event);
    if (!has_slot && sighting.access == GCT_ACCESS_STORE && !sighting.old_value)
        doubt_holder(tracker, sighting.holder);
    struct gct_tracked_reference *reference =
        has_slot ? gct_reference_in(&tracker->references, sighting.kind, sighting.slot) : NULL;
    if (!reference && sighting.old_value && sighting.old_value != sighting.value)
        take_old_value(tracker, step, &sighting);
    struct gct_target *target =
        sighting.value ? tracker->client->target_of(tracker, step, &sighting) : NULL;
    /* A word that only looks like a reference may rightly hold the address of a dead object. */
    if (step->event->kind == GCT_EV_pin_stage && (!target || gct_has_departed(target)))
        return;
    if (!reference)
        reference = find_by_value(tracker, &sighting, sighting.value, target);
    /* Roots that are logged without their addresses cannot be told apart. */
    if (!reference && !has_slot && !sighting.holder && target) {
        GCT_FOR_EACH_REFERENCE (tracker, other) {
            if (other->target == target && !other->slot && !other->holder &&
                other->facts.kind == sighting.kind)
                reference = other;
        }
    }
    if (!(reference && revisit(tracker, reference, step, &sighting, target)) && target)
        begin_reference(tracker, step, &sighting, target);
}
