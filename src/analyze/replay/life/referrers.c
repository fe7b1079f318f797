/* Runs the tracker with one stay of one object as its target, and sums up what it reports. */
#include "analyze/replay/life/referrers.h"

#include "analyze/replay/life/tracker.h"

struct search {
    const struct gct_life_summary *summary;
    guint stay;
    struct gct_target *target;
    struct gct_object_referrers found;
    uint64_t last_sighting;
    bool is_reused; /* the address may mean another object from here on */
    bool has_walks;
    bool awaits_walk;
    bool may_miss_writes;
};

static uint64_t address_of(const struct search *search, guint stay)
{
    return g_array_index(search->summary->addresses, uint64_t, stay);
}

static uint64_t arrival_of(const struct search *search, guint stay)
{
    return g_array_index(search->summary->arrivals, uint64_t, stay);
}

/* A handle follows its object without any event, so one that was made at an earlier address
 * counts. */
static bool was_there_earlier(const struct search *search, uint64_t address, uint64_t entry)
{
    const GArray *arrivals = search->summary->arrivals;
    size_t stays = gct_count_values_below(
        (struct gct_sorted_values){(const void *)arrivals->data, search->stay}, entry + 1);
    return stays > 0 && address_of(search, (guint)stays - 1) == address;
}

/* If updates are not logged, the scan by which a collection reached the object at its previous
 * address is the last word about a slot. A scan in an earlier collection is dropped when that
 * ends. */
static bool is_presumed_update(const struct gct_tracker *tracker, const struct gct_step *step,
                               const struct gct_sighting *sighting)
{
    const struct search *search = tracker->client_state;
    uint64_t arrived_at = search->target->arrived_at;
    return search->stay > 0 && sighting->access == GCT_ACCESS_SCAN &&
           step->event->kind != GCT_EV_pin_stage &&
           sighting->value == address_of(search, search->stay - 1) &&
           !tracker->replay.model.guarantees->promised[GCT_EV_ptr_update] &&
           step->event->entry >= arrival_of(search, search->stay - 1) &&
           tracker->updated_at < arrived_at;
}

static void begin(struct gct_tracker *tracker)
{
    struct search *search = tracker->client_state;
    *search->target = (struct gct_target){search->found.address, arrival_of(search, search->stay),
                                          GCT_NO_ENTRY, 0};
    g_array_set_size(search->found.list, 0);
    search->found.walked_at = GCT_NO_ENTRY;
    search->found.is_partial = search->is_reused = search->may_miss_writes = false;
    search->awaits_walk = search->has_walks;
    tracker->needed_until = GCT_NO_ENTRY;
}

static struct gct_target *target_of(struct gct_tracker *tracker, const struct gct_step *step,
                                    const struct gct_sighting *sighting)
{
    const struct search *search = tracker->client_state;
    struct gct_target *target = search->target;
    uint64_t entry = step->event->entry;
    bool is_early = entry < target->arrived_at;
    if (is_early && gct_is_handle(sighting->kind))
        return was_there_earlier(search, sighting->value, entry) ? target : NULL;
    if (sighting->value != target->address)
        return is_presumed_update(tracker, step, sighting) ? target : NULL;
    if (is_early)
        return sighting->access == GCT_ACCESS_UPDATE ? target : NULL;
    if (sighting->access == GCT_ACCESS_UPDATE && !gct_tracker_update_means(tracker, target))
        return NULL;
    return search->is_reused ? NULL : target;
}

static void report(struct gct_tracker *tracker, const struct gct_tracked_reference *reference)
{
    struct search *search = tracker->client_state;
    if (search->found.list->len < GCT_MAX_TRACKED_REFERENCES)
        g_array_append_vals(search->found.list, &reference->facts, 1);
    else
        search->found.is_partial = true;
}

static void note_step(struct gct_tracker *tracker, const struct gct_step *step)
{
    struct search *search = tracker->client_state;
    const struct gct_event *event = step->event;
    if (!gct_has_departed(search->target) && event->entry >= search->found.departed_at) {
        gct_tracker_depart(tracker, search->target, step, search->found.moved_to);
        search->is_reused = tracker->replay.is_in_gap ||
                            !gct_can_identify_objects(tracker->replay.model.guarantees);
    }
    bool is_gap = step->role == GCT_EVENT_ROLE_GAP || tracker->replay.is_in_gap;
    if (!gct_has_departed(search->target)) {
        search->may_miss_writes |= is_gap || tracker->has_unordered_stores;
        return;
    }
    search->is_reused |= is_gap;
    if (search->awaits_walk && gct_tracker_walk_missed(tracker, step, search->target->address))
        search->found.walked_at = event->entry;
    if (is_gap || event->kind == GCT_EV_walk_end || event->kind == GCT_EV_collection_begin)
        search->awaits_walk = false;
    if (!search->awaits_walk)
        tracker->needed_until = search->is_reused ? 0 : search->last_sighting;
}

static void note_change(struct gct_tracker *tracker, enum gct_change change,
                        const struct gct_object *object, const struct gct_step *step)
{
    struct search *search = tracker->client_state;
    /* An object that is discovered at the address is only the collector following a dangling
     * reference. */
    if (change != GCT_ARRIVED || object->flags & GCT_OBJECT_DISCOVERED || search->is_reused ||
        object->extent.start != search->target->address || !gct_has_departed(search->target))
        return;
    search->is_reused = true;
    gct_tracker_note_reuse(tracker, search->target, step);
}

/* Whether the program may have been left with this reference. A collector clears or updates a weak
 * one in the ordinary course of things. */
static bool is_suspect(const struct gct_reference_facts *reference)
{
    enum gct_release release = reference->release;
    if (reference->holder_state == GCT_HOLDER_DEAD || release == GCT_RELEASED_BY_UPDATE ||
        release == GCT_RELEASED_BY_PRESUMED_UPDATE)
        return false;
    if (gct_is_weak(reference->kind))
        return gct_is_proven(reference) && release != GCT_RELEASED_BY_REMOVAL;
    if (reference->kind == GCT_REFERENCE_SLOT && release == GCT_RELEASED_BY_REMOVAL)
        return false;
    return release != GCT_RELEASED_BY_WALK || reference->evidence == GCT_SEEN_AFTERWARDS;
}

static bool may_have_dead_holder(const struct gct_reference_facts *reference)
{
    return reference->holder_state == GCT_HOLDER_UNFREED;
}

static int compare_references(const void *first, const void *second)
{
    const struct gct_reference_facts *a = first;
    const struct gct_reference_facts *b = second;
    if (is_suspect(a) != is_suspect(b))
        return is_suspect(a) ? -1 : 1;
    if (a->is_later != b->is_later)
        return a->is_later ? 1 : -1;
    if (may_have_dead_holder(a) != may_have_dead_holder(b))
        return may_have_dead_holder(a) ? 1 : -1;
    if (a->evidence != b->evidence)
        return a->evidence < b->evidence ? -1 : 1;
    return gct_compare_keys(&a->seen_at, &b->seen_at);
}

static enum gct_referrers_verdict verdict_of(const struct search *search,
                                             const struct gct_guarantees *guarantees)
{
    const struct gct_object_referrers *found = &search->found;
    if (found->suspects > 0) {
        const struct gct_reference_facts *first =
            &g_array_index(found->list, struct gct_reference_facts, 0);
        if (!gct_is_proven(first))
            return GCT_REFERRER_LAST_KNOWN;
        return may_have_dead_holder(first) ? GCT_REFERRER_MAY_BE_DEAD : GCT_REFERRER_PROVEN;
    }
    if (found->walked_at != GCT_NO_ENTRY)
        return GCT_NO_REFERRER_IN_WALK;
    /* A slot that the collector updated without an event holds an address that no write shows. */
    bool has_moved = search->stay > 0 || found->moved_to;
    bool sees_all_writes = guarantees->logs_overwrites &&
                           (!has_moved || guarantees->promised[GCT_EV_ptr_update]) &&
                           search->summary->allocated_at != GCT_NO_ENTRY;
    return sees_all_writes && !search->may_miss_writes && !found->is_partial
               ? GCT_NO_REFERRER_IN_WRITES
               : GCT_NO_REFERRER_KNOWN;
}

static void track(const struct gct_context *context, const struct gct_guarantees *guarantees,
                  struct search *search)
{
    static const struct gct_tracker_client client = {
        begin, target_of, report, note_step, note_change, .wants_passed_over = true};
    guint earlier = search->stay - (search->stay > 0);
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_array_append_val(values, search->found.address);
    if (!guarantees->promised[GCT_EV_ptr_update])
        g_array_append_vals(values, &g_array_index(search->summary->addresses, uint64_t, earlier),
                            1);
    const struct gct_slot_query query = {gct_sort_addresses(values), arrival_of(search, earlier),
                                         search->found.departed_at, search->found.address};
    struct gct_found_slots slots = gct_find_slots(context, guarantees, &query);
    search->last_sighting = slots.last_entry;
    if (!gct_track_references(context, guarantees, &slots, &client, search))
        search->found.is_partial = true;
    g_array_unref(slots.addresses);
}

struct gct_object_referrers gct_find_object_referrers(const struct gct_context *context,
                                                      const struct gct_guarantees *guarantees,
                                                      const struct gct_life_summary *summary,
                                                      guint stay)
{
    struct search search = {summary, stay, .has_walks = gct_trace_has(context, GCT_EV_walk_end)};
    bool has_moved = stay + 1 < summary->addresses->len;
    struct gct_object_referrers *found = &search.found;
    *found = (struct gct_object_referrers){
        .verdict = GCT_NO_REFERENCES_LOGGED,
        .address = address_of(&search, stay),
        .departed_at = has_moved ? arrival_of(&search, stay + 1) : gct_entry_of_death(summary),
        .moved_to = has_moved ? address_of(&search, stay + 1) : 0,
        .list = g_array_new(FALSE, FALSE, sizeof(struct gct_reference_facts)),
        .walked_at = GCT_NO_ENTRY,
    };
    if (!gct_trace_has_sightings(context) && !search.has_walks && !guarantees->logs_overwrites)
        return *found;
    search.target = g_rc_box_new(struct gct_target);
    track(context, guarantees, &search);
    g_rc_box_release(search.target);
    g_array_sort(found->list, compare_references);
    while (found->suspects < found->list->len &&
           is_suspect(&g_array_index(found->list, struct gct_reference_facts, found->suspects)))
        found->suspects++;
    found->verdict = verdict_of(&search, guarantees);
    return *found;
}

void gct_object_referrers_clear(struct gct_object_referrers *referrers)
{
    g_clear_pointer(&referrers->list, g_array_unref);
}
