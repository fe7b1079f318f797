/* Runs the tracker with every occupant of an address as a target, and keeps the best reference that
 * lasts to the end. */
#include "analyze/replay/life/dangling.h"

#include "analyze/replay/life/tracker.h"

struct search {
    uint64_t address;
    struct gct_sorted_values starts; /* of the occupants */
    /* Both map a start to a target. A compaction may update the slots before it moves their object,
     * whose target is then expected. */
    GHashTable *latest;
    GHashTable *expected;
    struct gct_dangling best;
};

static struct gct_target *new_target(uint64_t address)
{
    struct gct_target target = {address, GCT_NO_ENTRY, GCT_NO_ENTRY, 0};
    return g_rc_box_dup(sizeof target, &target);
}

static void begin(struct gct_tracker *tracker)
{
    struct search *search = tracker->client_state;
    g_hash_table_remove_all(search->latest);
    g_hash_table_remove_all(search->expected);
    search->best = (struct gct_dangling){0};
}

/* A walk before the sweep reaches a lost object when it is dead, but has yet to be freed. */
static void depart_if_dead(struct gct_tracker *tracker, struct gct_target *target,
                           const struct gct_step *step)
{
    const struct gct_heap_model *model = &tracker->replay.model;
    const struct gct_object *object = gct_map_at(&model->objects, target->address);
    if (!gct_has_departed(target) && object && gct_is_dead(model, object))
        gct_tracker_depart(tracker, target, step, 0);
}

static struct gct_target *target_of(struct gct_tracker *tracker, const struct gct_step *step,
                                    const struct gct_sighting *sighting)
{
    const struct search *search = tracker->client_state;
    uint64_t value = sighting->value;
    if (tracker->replay.is_in_gap || !gct_any_value_within(search->starts, value, value))
        return NULL;
    struct gct_target *target = g_hash_table_lookup(search->latest, GCT_KEY(value));
    if (target && step->event->kind == GCT_EV_walk_reference && !gct_is_weak(sighting->kind))
        depart_if_dead(tracker, target, step);
    if (sighting->access != GCT_ACCESS_UPDATE ||
        (target && gct_tracker_update_means(tracker, target)))
        return target;
    target = g_hash_table_lookup(search->expected, GCT_KEY(value));
    if (!target)
        g_hash_table_insert(search->expected, GCT_KEY(value), target = new_target(value));
    return target;
}

static bool is_dangling(const struct gct_tracker *tracker,
                        const struct gct_tracked_reference *reference)
{
    const struct gct_reference_facts *facts = &reference->facts;
    const struct gct_target *target = reference->target;
    const struct gct_guarantees *guarantees = tracker->replay.model.guarantees;
    bool may_still_be_updated = target->moved_to && target->departed_at >= tracker->updated_at;
    if (may_still_be_updated || facts->holder_state == GCT_HOLDER_DEAD)
        return false;
    /* None of these releases shows that the program gave the reference up. */
    if (facts->evidence == GCT_SEEN_AFTERWARDS)
        return facts->release == GCT_NOT_RELEASED ||
               facts->release == GCT_RELEASED_BY_LATE_UPDATE ||
               facts->release == GCT_RELEASED_BY_UNLOAD || facts->release == GCT_RELEASE_UNKNOWN;
    if (facts->release != GCT_NOT_RELEASED)
        return false;
    const struct gct_object *holder = gct_map_at(&tracker->replay.model.objects, reference->holder);
    if (holder && holder->flags & GCT_OBJECT_UNCERTAIN)
        return false;
    /* What a slot was last known to hold means little unless the stores into it are logged. */
    bool logs_stores = guarantees->promised[GCT_EV_wbarrier] || gct_is_store(facts->seen_by);
    return facts->evidence == GCT_NEVER_OVERWRITTEN ||
           (facts->evidence == GCT_LAST_KNOWN && facts->kind == GCT_REFERENCE_SLOT &&
            facts->holder_state != GCT_HOLDER_UNKNOWN && logs_stores);
}

static void report(struct gct_tracker *tracker, const struct gct_tracked_reference *reference)
{
    struct gct_dangling *best = &((struct search *)tracker->client_state)->best;
    const struct gct_reference_facts *facts = &reference->facts;
    uint64_t arrived_at = reference->target->arrived_at;
    if (!is_dangling(tracker, reference))
        return;
    bool was_proven = gct_is_proven(&best->reference);
    bool is_better = gct_is_proven(facts) ? !was_proven || facts->seen_at < best->reference.seen_at
                                          : !was_proven && arrived_at > best->arrived_at;
    if (!best->is_found || is_better)
        *best = (struct gct_dangling){true, .arrived_at = arrived_at, .reference = *facts};
}

static void note_step(struct gct_tracker *tracker, const struct gct_step *step)
{
    const struct search *search = tracker->client_state;
    if (step->role == GCT_EVENT_ROLE_GAP)
        g_hash_table_remove_all(search->latest);
}

static void note_arrival(struct gct_tracker *tracker, const struct gct_object *object,
                         const struct gct_step *step)
{
    const struct search *search = tracker->client_state;
    uint64_t start = object->extent.start;
    const struct gct_target *earlier = g_hash_table_lookup(search->latest, GCT_KEY(start));
    /* An object that is discovered there is only the collector following a dangling reference. */
    if (earlier && object->flags & GCT_OBJECT_DISCOVERED && step->violation != GCT_ADDRESS_IS_VALID)
        return;
    if (earlier)
        gct_tracker_note_reuse(tracker, earlier, step);
    void *expected = NULL;
    g_hash_table_steal_extended(search->expected, GCT_KEY(start), NULL, &expected);
    struct gct_target *target = expected ? expected : new_target(start);
    target->arrived_at = object->arrived_at;
    if (gct_range_contains(object->extent, search->address)) {
        g_hash_table_insert(search->latest, GCT_KEY(start), target);
    } else {
        g_hash_table_remove(search->latest, GCT_KEY(start));
        g_rc_box_release(target);
    }
}

static void note_change(struct gct_tracker *tracker, enum gct_change change,
                        const struct gct_object *object, const struct gct_step *step)
{
    const struct search *search = tracker->client_state;
    uint64_t start = object->extent.start;
    if (!gct_any_value_within(search->starts, start, start))
        return;
    struct gct_target *target = g_hash_table_lookup(search->latest, GCT_KEY(start));
    /* The references to an object stay valid if it is resized in place. */
    if (target && !gct_has_departed(target) && step->is_reallocation &&
        step->extent.start == start && step->target.start == start &&
        gct_range_contains(step->target, search->address)) {
        target->arrived_at = step->event->entry;
        return;
    }
    if (change == GCT_ARRIVED) {
        note_arrival(tracker, object, step);
        return;
    }
    if (!target || target->arrived_at != object->arrived_at || gct_has_departed(target) ||
        gct_is_doomed(&tracker->replay.model, object))
        return;
    if (change == GCT_VACATED)
        gct_tracker_depart(tracker, target, step, step->target.start);
    else if (change == GCT_REMOVED && step->role != GCT_EVENT_ROLE_UNLOAD &&
             !(object->flags & (GCT_OBJECT_UNCERTAIN | GCT_OBJECT_DISCOVERED) &&
               step->role == GCT_EVENT_ROLE_ALLOCATION))
        gct_tracker_depart(tracker, target, step, 0);
}

struct gct_dangling gct_find_dangling_occupant(const struct gct_context *context,
                                               const struct gct_guarantees *guarantees,
                                               const gct_occupants *occupants)
{
    static const struct gct_tracker_client client = {
        begin, target_of, report, note_step, note_change, .wants_passed_over = false};
    if (occupants->list->len < 2 || !gct_can_identify_objects(guarantees) ||
        !gct_trace_has_sightings(context))
        return (struct gct_dangling){0};
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < occupants->list->len; i++)
        g_array_append_val(starts, gct_occupant_at(occupants, i)->object.extent.start);
    const struct gct_slot_query query = {gct_sort_addresses(starts), .departed_at = GCT_NO_ENTRY};
    struct gct_found_slots slots = gct_find_slots(context, guarantees, &query);
    g_autoptr(GHashTable) latest = g_hash_table_new_full(NULL, NULL, NULL, g_rc_box_release);
    g_autoptr(GHashTable) expected = g_hash_table_new_full(NULL, NULL, NULL, g_rc_box_release);
    struct search search = {occupants->query->address, query.values, latest, expected, {0}};
    bool is_whole =
        slots.sightings == 0 || gct_track_references(context, guarantees, &slots, &client, &search);
    search.best.is_partial = !is_whole;
    g_array_unref(slots.addresses);
    return search.best;
}
