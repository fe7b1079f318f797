/* Tells a judge what each slot of an object holds, from the stores and the scans.
 *
 * A slot outside its holder lies in memory that the holder may reallocate or free without an event,
 * so such a slot is doubtful. */
#include "analyze/replay/check/references/slots.h"

#include "analyze/replay/check/references/stale_references.h"

/* A longer copy is not followed slot by slot, so that no single event takes long. */
#define MAX_COPIED_BYTES 512U
#define MIN_SLOT_BYTES 4U

static void *create(struct gct_findings *findings)
{
    if (!findings->expects_events[GCT_SLOT_CURRENT])
        return NULL;
    const bool *promised = findings->model->guarantees->promised;
    bool logs_visits = promised[GCT_EV_scan_process_reference] || promised[GCT_EV_ptr_update];
    struct gct_reference_judge *judge = g_new(struct gct_reference_judge, 1);
    gct_judge_init(judge, findings,
                   (struct gct_reference_policy){GCT_SLOT_CURRENT, GCT_SLOT_STALE,
                                                 .duty = logs_visits ? GCT_MUST_BE_VISITED
                                                                     : GCT_FOLLOWS_SILENTLY});
    return judge;
}

static void destroy(void *state)
{
    gct_judge_clear(state);
    g_free(state);
}

static void note_unknown_write(struct gct_tracked_object *holder, uint64_t until)
{
    holder->unknown_write_at = MAX(holder->unknown_write_at, until);
}

static struct gct_object *object_around(const struct gct_reference_judge *judge, uint64_t address)
{
    return gct_map_around(&judge->findings->model->objects, address);
}

/* A slot that lies in an object moves and dies with that one, whoever is said to own it. */
static struct gct_place place_of(struct gct_reference_judge *judge, uint64_t slot)
{
    return gct_judge_place(judge, object_around(judge, slot), slot);
}

static void set_slot(struct gct_reference_judge *judge, const struct gct_step *step,
                     struct gct_place place, struct gct_tracked_object *owner)
{
    struct gct_reference slot = {place, place.container ? place.container : owner,
                                 .is_doubtful = !owner || place.container != owner};
    if (slot.holder)
        gct_judge_set(judge, step->event, slot, step->object);
}

static struct gct_tracked_object *owner_of(struct gct_reference_judge *judge,
                                           const struct gct_step *step)
{
    const struct gct_object *holder = gct_holder_of(judge->findings->model, step);
    return holder ? gct_judge_track(judge, holder) : NULL;
}

static void note_store(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    struct gct_tracked_object *owner = owner_of(judge, step);
    if (step->slot == 0) {
        if (owner)
            note_unknown_write(owner, step->event->entry);
        return;
    }
    struct gct_place place = place_of(judge, step->slot);
    if (owner && place.container != owner)
        owner->outside_store_at = step->event->entry;
    /* The slot seemed to lie outside its holder for as long as the size of that was unknown. */
    if (place.container)
        gct_remove_reference(
            &judge->table, gct_find_reference(&judge->table, (struct gct_place){NULL, step->slot}));
    struct gct_reference *before = gct_find_reference(&judge->table, place);
    bool is_last = gct_note_write(&judge->order, judge->findings->model, step, step->slot);
    if (before && before->is_ignored)
        return;
    gct_remove_reference(&judge->table, before);
    if (!gct_names_stored_object(judge->findings->model, step))
        return;
    if (is_last)
        set_slot(judge, step, place, owner);
    gct_judge_reach(judge, step);
}

/* Returns the target of a slot that is known and lies inside its holder, or NULL. */
static const struct gct_object *value_in(struct gct_reference_judge *judge, struct gct_place place)
{
    const struct gct_reference *slot =
        place.container ? gct_find_reference(&judge->table, place) : NULL;
    if (!slot || !slot->target || slot->is_doubtful ||
        slot->holder->unknown_write_at > slot->set_at)
        return NULL;
    const struct gct_heap_model *model = judge->findings->model;
    const struct gct_object *value =
        gct_map_still_at(&model->objects, slot->target->address, slot->target->id);
    return value && !gct_is_dead(model, value) ? value : NULL;
}

static void note_copied_range(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    const struct gct_heap_model *model = judge->findings->model;
    const struct gct_wbarrier_range_fields *copy = &step->event->as.wbarrier_range;
    const struct gct_object *holder = object_around(judge, copy->ptr);
    const struct gct_object *source = object_around(judge, copy->source);
    struct gct_place to = gct_judge_place(judge, holder, copy->ptr);
    struct gct_place from = gct_judge_place(judge, source, copy->source);
    gct_note_thread(&judge->order, step->event);
    if (copy->size > MAX_COPIED_BYTES || !to.container ||
        !gct_range_covers(holder->extent, gct_range_of(copy->ptr, copy->size)) ||
        (judge->order.has_several_threads && !model->guarantees->has_exact_order)) {
        if (to.container)
            note_unknown_write(to.container, step->event->entry);
        else
            judge->unknown_outside_write_at = step->event->entry;
        return;
    }
    /* The ranges may overlap, so every value is read before any is written. */
    const struct gct_object *values[MAX_COPIED_BYTES / MIN_SLOT_BYTES];
    size_t count = (size_t)copy->size / MIN_SLOT_BYTES;
    for (size_t i = 0; i < count; i++)
        values[i] =
            value_in(judge, (struct gct_place){from.container, from.offset + i * MIN_SLOT_BYTES});
    for (size_t i = 0; i < count; i++) {
        const struct gct_place place = {to.container, to.offset + i * MIN_SLOT_BYTES};
        gct_remove_reference(&judge->table, gct_find_reference(&judge->table, place));
        if (values[i] && !step->is_late)
            gct_judge_set(judge, step->event, (struct gct_reference){place, .holder = to.container},
                          values[i]);
    }
}

/* Notes that the collector has dealt with some reference to the object at an address. */
static void note_anonymous_visit(struct gct_reference_judge *judge, const struct gct_step *step,
                                 uint64_t address)
{
    struct gct_tracked_object *target =
        gct_find_tracked(&judge->table, gct_map_at(&judge->findings->model->objects, address));
    if (target)
        target->found_without_holder_at = step->event->entry;
}

static void note_scan(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    if (gct_may_be_sliding(judge->findings->model) && step->is_mid_compaction) {
        note_anonymous_visit(judge, step, step->extent.start);
        return;
    }
    struct gct_tracked_object *owner = owner_of(judge, step);
    struct gct_place place = place_of(judge, step->slot);
    struct gct_reference *slot = gct_find_reference(&judge->table, place);
    gct_note_thread(&judge->order, step->event);
    if (slot)
        gct_judge_visit(judge, slot, step);
    /* What a scan shows may be out of date if another thread can write to the slot. */
    else if (step->slot != 0 && step->object && step->violation == GCT_ADDRESS_IS_VALID &&
             !judge->order.has_several_threads)
        set_slot(judge, step, place, owner);
    if (!owner) {
        if (!slot)
            note_anonymous_visit(judge, step, step->extent.start);
        return;
    }
    struct gct_tracked_object *target =
        place.container == owner ? NULL : gct_find_tracked(&judge->table, step->object);
    if (target)
        owner->scanned_without_slot_at = target->found_without_slot_at = step->event->entry;
}

/* A collector may log the slots of its remembered set as roots, and a walk also reads slots. */
static void note_read(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    if (step->slot == 0)
        return;
    struct gct_reference *slot = gct_find_reference(&judge->table, place_of(judge, step->slot));
    if (step->event->kind == GCT_EV_scan_root || (slot && slot->loss))
        gct_judge_visit(judge, slot, step);
}

static void note_walked(void *state, const struct gct_step *step)
{
    note_read(state, step);
    if (!step->event->as.walk_reference.weak)
        gct_judge_reach(state, step);
}

static void note_update(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    const struct gct_ptr_update_fields *update = &step->event->as.ptr_update;
    struct gct_reference *slot = gct_find_reference(&judge->table, place_of(judge, update->ptr));
    if (slot)
        gct_note_visit(slot, step->event->entry);
    /* With coarse order, the copy that holds the slot may not have been listed yet. */
    const struct gct_heap_model *model = judge->findings->model;
    bool may_be_misplaced = gct_may_be_sliding(model) || update->ptr == 0 ||
                            (!slot && judge->order.has_several_threads);
    if (may_be_misplaced && !model->guarantees->promised[GCT_EV_scan_process_reference]) {
        note_anonymous_visit(judge, step, update->old_value);
        note_anonymous_visit(judge, step, update->new_value);
    }
}

static void note_link(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    gct_judge_note_link(judge, place_of(judge, step->event->as.dislink_remove.link), step->event);
}

/* The slots of an ephemeron table are not strong, and the collector may visit them without a scan.
 * The rule ephemeron-holds judges them. */
static void note_ephemeron(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    const struct gct_object *table = object_around(judge, step->event->as.ephemeron_ref.list);
    if (table)
        note_unknown_write(gct_judge_track(judge, table), GCT_NO_ENTRY);
}

static void explain(void *state, const struct gct_step *step)
{
    if (step->event->kind == GCT_EV_scan_process_reference) {
        struct gct_reference_judge *judge = state;
        gct_judge_resume(judge, step);
        note_read(judge, step);
    }
    gct_judge_explain(state, step);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_store, note_store},
    {GCT_EV_wbarrier, note_store},
    {GCT_EV_wbarrier_range, note_copied_range},
    {GCT_EV_scan_process_reference, note_scan},
    {GCT_EV_scan_root, note_read},
    {GCT_EV_walk_reference, note_walked},
    {GCT_EV_ptr_update, note_update},
    {GCT_EV_dislink_add, note_link},
    {GCT_EV_dislink_remove, note_link},
    {GCT_EV_ephemeron_ref, note_ephemeron},
    GCT_STRONG_REFERENCE_HANDLERS,
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_slots_rules = {create,
                                               destroy,
                                               handlers,
                                               .removed = gct_judge_removed,
                                               .explain = explain,
                                               .finish = gct_judge_finish,
                                               .forget = gct_judge_forget};
