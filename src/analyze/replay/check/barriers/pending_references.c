/* Keeps references by their slots, and their holders and values by their ids. */
#include "analyze/replay/check/barriers/pending_references.h"

#include <string.h>

#define MIN_PRUNED_OBJECTS 65536U

static guint hash_place(const void *key)
{
    const struct gct_slot_key *place = key;
    return gct_hash_pair(place->owner, place->position);
}

static gboolean are_same_place(const void *left, const void *right)
{
    const struct gct_slot_key *a = left;
    const struct gct_slot_key *b = right;
    return a->kind == b->kind && a->owner == b->owner && a->position == b->position;
}

static void add_to_filter(struct gct_pending_references *references, uint64_t hash)
{
    references->filter[hash / 64 % GCT_PENDING_FILTER_WORDS] |= 1ULL << hash % 64;
    references->is_used = true;
}

static bool passes_filter(const struct gct_pending_references *references, uint64_t hash)
{
    return references->filter[hash / 64 % GCT_PENDING_FILTER_WORDS] >> hash % 64 & 1;
}

static void clear_filter(struct gct_pending_references *references)
{
    if (references->is_used)
        memset(references->filter, 0, sizeof references->filter);
    references->is_used = false;
}

/* Thousands of members come and go in each minor collection. As slices they do not fragment the
 * memory that the object map frees at the same time. */
static void free_reference(void *reference)
{
    g_slice_free(struct gct_pending_reference, reference);
}

static void free_followed(void *followed)
{
    g_slice_free(struct gct_followed_object, followed);
}

void gct_pending_init(struct gct_pending_references *references, struct gct_findings *findings)
{
    *references = (struct gct_pending_references){
        .findings = findings,
        .overlooked = g_array_new(FALSE, FALSE, sizeof(struct gct_finding)),
        .prune_at = MIN_PRUNED_OBJECTS,
        .by_place = g_hash_table_new_full(hash_place, are_same_place, NULL, free_reference),
        .objects = g_hash_table_new_full(NULL, NULL, NULL, free_followed),
    };
}

void gct_pending_clear(struct gct_pending_references *references)
{
    g_hash_table_unref(references->by_place);
    g_hash_table_unref(references->objects);
    g_array_unref(references->overlooked);
}

void gct_pending_remove_all(struct gct_pending_references *references)
{
    g_hash_table_remove_all(references->by_place);
    g_hash_table_remove_all(references->objects);
    clear_filter(references);
}

static struct gct_followed_object *followed_as(const struct gct_pending_references *references,
                                               const struct gct_object *object)
{
    return object && passes_filter(references, object->id)
               ? g_hash_table_lookup(references->objects, GCT_KEY(object->id))
               : NULL;
}

bool gct_is_followed(const struct gct_pending_references *references,
                     const struct gct_object *object)
{
    return followed_as(references, object) != NULL;
}

static struct gct_followed_object *follow(struct gct_pending_references *references,
                                          const struct gct_object *object)
{
    struct gct_followed_object *followed = followed_as(references, object);
    if (!followed) {
        followed = g_slice_new(struct gct_followed_object);
        *followed = (struct gct_followed_object){object->id, .address = object->extent.start};
        g_hash_table_insert(references->objects, GCT_KEY(object->id), followed);
        add_to_filter(references, object->id);
        references->needs_pruning = g_hash_table_size(references->objects) >= references->prune_at;
    }
    return followed;
}

const struct gct_object *gct_find_followed(const struct gct_pending_references *references,
                                           const struct gct_followed_object *followed)
{
    return gct_map_still_at(&references->findings->model->objects, followed->address, followed->id);
}

static struct gct_slot_key place_of(const struct gct_pending_references *references, uint64_t slot,
                                    const struct gct_object *holder)
{
    const struct gct_object *around =
        holder && gct_range_contains(holder->extent, slot)
            ? holder
            : gct_map_around(&references->findings->model->objects, slot);
    return around
               ? (struct gct_slot_key){GCT_SLOT_IN_OBJECT, around->id, slot - around->extent.start}
               : (struct gct_slot_key){GCT_SLOT_ELSEWHERE, 0, slot};
}

struct gct_pending_reference *gct_pending_add(struct gct_pending_references *references,
                                              struct gct_slot_event shown_by,
                                              const struct gct_object *holder,
                                              const struct gct_object *value)
{
    struct gct_pending_reference *reference = g_slice_new(struct gct_pending_reference);
    *reference = (struct gct_pending_reference){
        .entry = shown_by.entry,
        .epoch = references->findings->model->collector.phase_entry,
        .place = shown_by.slot ? place_of(references, shown_by.slot, holder)
                               : (struct gct_slot_key){GCT_SLOT_UNKNOWN, holder->id, value->id},
        .holder = follow(references, holder),
        .value = follow(references, value),
        .slot = shown_by.slot,
        .event_kind = (uint16_t)shown_by.event_kind,
    };
    if (gct_is_store(shown_by.event_kind))
        reference->holder->stored_at = shown_by.entry;
    g_hash_table_replace(references->by_place, &reference->place, reference);
    add_to_filter(references, hash_place(&reference->place));
    return reference;
}

struct gct_pending_reference *gct_pending_find(const struct gct_pending_references *references,
                                               uint64_t slot, const struct gct_object *holder)
{
    if (slot == 0 || !references->is_used)
        return NULL;
    const struct gct_slot_key place = place_of(references, slot, holder);
    return passes_filter(references, hash_place(&place))
               ? g_hash_table_lookup(references->by_place, &place)
               : NULL;
}

void gct_pending_remove(struct gct_pending_references *references,
                        struct gct_pending_reference *reference)
{
    g_hash_table_remove(references->by_place, &reference->place);
}

void gct_pending_report(struct gct_pending_references *references,
                        const struct gct_finding *finding)
{
    g_array_append_vals(references->overlooked, finding, 1);
}

static int compare_evidence(const void *left, const void *right)
{
    const struct gct_finding *a = left;
    const struct gct_finding *b = right;
    return gct_order(a->evidence.entries[0], b->evidence.entries[0]);
}

static void add_findings(struct gct_pending_references *references)
{
    GArray *overlooked = references->overlooked;
    g_array_sort(overlooked, compare_evidence);
    for (guint i = 0; i < overlooked->len; i++)
        gct_add_finding(references->findings, g_array_index(overlooked, struct gct_finding, i));
    g_array_set_size(overlooked, 0);
}

void gct_pending_filter(struct gct_pending_references *references,
                        bool (*keep)(void *user_data, struct gct_pending_reference *reference),
                        void *user_data)
{
    GHashTableIter iterator;
    void *member = NULL;
    clear_filter(references);
    for (g_hash_table_iter_init(&iterator, references->by_place);
         g_hash_table_iter_next(&iterator, NULL, &member);) {
        struct gct_pending_reference *reference = member;
        if (reference->holder->shrunk_at <= reference->entry && keep(user_data, reference)) {
            reference->holder->is_needed = reference->value->is_needed = true;
            add_to_filter(references, hash_place(&reference->place));
        } else {
            g_hash_table_iter_remove(&iterator);
        }
    }
    for (g_hash_table_iter_init(&iterator, references->objects);
         g_hash_table_iter_next(&iterator, NULL, &member);) {
        struct gct_followed_object *followed = member;
        if (followed->is_needed) {
            followed->is_needed = false;
            add_to_filter(references, followed->id);
        } else {
            g_hash_table_iter_remove(&iterator);
        }
    }
    references->prune_at =
        MAX(2 * (g_hash_table_size(references->objects) + g_hash_table_size(references->by_place)),
            MIN_PRUNED_OBJECTS);
    references->needs_pruning = false;
    add_findings(references);
}

static bool still_exists(void *references, struct gct_pending_reference *reference)
{
    return gct_find_followed(references, reference->holder) &&
           gct_find_followed(references, reference->value);
}

static void note_thread(struct gct_pending_references *references, const struct gct_step *step,
                        bool is_store)
{
    struct gct_epoch *epoch = &references->epoch;
    uint64_t start = references->findings->model->collector.phase_entry;
    if (epoch->start != start || epoch->thread == 0)
        *epoch = (struct gct_epoch){start, .thread = step->event->thread};
    epoch->has_store |= is_store;
    epoch->has_other_thread |= step->event->thread != epoch->thread || step->event->thread == 0;
    if (epoch->has_store && epoch->has_other_thread)
        references->contested_before = start + 1;
}

void gct_pending_note_store(struct gct_pending_references *references, const struct gct_step *step,
                            const struct gct_object *holder)
{
    const struct gct_object_map *objects = &references->findings->model->objects;
    note_thread(references, step, true);
    /* Reference counts and minor collections may free many objects before the table is judged. */
    if (references->needs_pruning && step->event->kind != GCT_EV_global_remset)
        gct_pending_filter(references, still_exists, references);
    struct gct_pending_reference *overwritten = gct_pending_find(references, step->slot, holder);
    if (overwritten)
        gct_pending_remove(references, overwritten);
    if (step->event->kind != GCT_EV_store || step->event->as.store.old_value == 0)
        return;
    const struct gct_object *old_value = gct_map_at(objects, step->event->as.store.old_value);
    if (holder && old_value)
        g_hash_table_remove(references->by_place,
                            &(struct gct_slot_key){GCT_SLOT_UNKNOWN, holder->id, old_value->id});
}

/* Whether the scan does not show the slot's holder, as may be so for the remembered set. */
static bool is_anonymous(const struct gct_step *step, const struct gct_object *holder)
{
    if (step->event->kind == GCT_EV_scan_root)
        return step->slot == 0;
    return step->holder == 0 && !(holder && gct_range_contains(holder->extent, step->slot));
}

struct gct_pending_reference *gct_pending_note_slot_scan(struct gct_pending_references *references,
                                                         const struct gct_step *step,
                                                         const struct gct_object *holder)
{
    note_thread(references, step, false);
    references->omits_slots |=
        step->slot == 0 && step->event->kind == GCT_EV_scan_process_reference;
    references->logs_null_scans |= step->event->kind == GCT_EV_scan_process_reference &&
                                   step->event->as.scan_process_reference.value == 0;
    if (step->event->kind == GCT_EV_scan_root && references->is_used)
        holder = gct_map_around(&references->findings->model->objects, step->slot);
    struct gct_followed_object *followed = followed_as(references, holder);
    if (followed) {
        followed->slot_scanned_at = step->event->entry;
        references->scans_single_slots |= followed->stored_at > followed->scanned_at;
    }
    followed = is_anonymous(step, holder) ? followed_as(references, step->object) : NULL;
    if (followed)
        followed->found_at = step->event->entry;
    struct gct_pending_reference *reference = gct_pending_find(references, step->slot, holder);
    references->scans_single_slots |= reference && reference->holder->scanned_at < reference->entry;
    return reference;
}

void gct_pending_note_object_scan(struct gct_pending_references *references,
                                  const struct gct_step *step)
{
    const struct gct_object *object =
        step->event->kind == GCT_EV_scan_begin
            ? step->object
            : gct_map_at(&references->findings->model->objects, step->event->as.values[0].u);
    note_thread(references, step, false);
    struct gct_followed_object *followed = followed_as(references, object);
    if (followed)
        followed->scanned_at = step->event->entry;
}

void gct_pending_note_weak_link(struct gct_pending_references *references,
                                const struct gct_step *step)
{
    struct gct_pending_reference *reference =
        gct_pending_find(references, step->event->as.values[0].u, NULL);
    if (reference)
        gct_pending_remove(references, reference);
}

void gct_pending_note_move(struct gct_pending_references *references, const struct gct_step *step,
                           bool may_be_added)
{
    if (!step->object || step->object->flags & GCT_OBJECT_MOVED)
        return;
    struct gct_followed_object *followed =
        may_be_added ? follow(references, step->object) : followed_as(references, step->object);
    if (followed) {
        followed->previous_address = followed->address;
        followed->address = step->target.start;
        if (step->target.size < step->object->extent.size)
            followed->shrunk_at = step->event->entry;
    }
}

static bool lies_in_holder(const struct gct_pending_reference *reference)
{
    return reference->place.kind == GCT_SLOT_IN_OBJECT &&
           reference->place.owner == reference->holder->id;
}

bool gct_may_have_been_scanned(const struct gct_pending_references *references,
                               const struct gct_pending_reference *reference, uint64_t since)
{
    /* A slot outside its holder may be in an array that has been reallocated without any event. */
    bool can_match_slots = lies_in_holder(reference) && !references->omits_slots;
    return reference->holder->scanned_at > since || reference->value->found_at > since ||
           (!can_match_slots && reference->holder->slot_scanned_at > since);
}

bool gct_is_proven_overlooked(const struct gct_pending_references *references,
                              const struct gct_pending_reference *reference)
{
    const struct gct_guarantees *guarantees = references->findings->model->guarantees;
    bool is_inside = lies_in_holder(reference);
    if (guarantees->logs_overwrites && is_inside &&
        (guarantees->has_exact_order || !gct_is_contested(references, reference)))
        return true;
    /* What follows is inferred from the collector's habits, and a walk gives a better answer. A
     * slot outside its holder may be on a stack, which the program writes without a barrier. */
    if (reference->is_doubtful || guarantees->has_walks ||
        (!is_inside && reference->place.kind != GCT_SLOT_UNKNOWN))
        return false;
    return references->logs_null_scans ||
           (guarantees->promised[GCT_EV_scan_begin] && !references->scans_single_slots);
}

struct gct_finding gct_finding_about_reference(const struct gct_pending_references *references,
                                               const struct gct_pending_reference *reference,
                                               enum gct_check_rule rule,
                                               enum gct_violation violation)
{
    const struct gct_collector_state *collector = &references->findings->model->collector;
    const struct gct_object *value = gct_find_followed(references, reference->value);
    uint64_t holder = reference->holder->address;
    uint64_t slot =
        lies_in_holder(reference) ? holder + reference->place.position : reference->slot;
    return (struct gct_finding){
        rule,
        violation,
        reference->value->address,
        value ? value->vtable : 0,
        .involved = {slot, holder},
        .evidence = GCT_EVIDENCE(reference->entry),
        .wanted_lookup = GCT_LOOK_AHEAD,
        .slot = slot,
        .holder = holder,
        .decided_by = gct_identify_collection(gct_current_collection(collector)),
    };
}
