/* Works out which link each event means, and tells a judge what that link holds.
 *
 * While objects slide, the address of a link and that of its target may each be from before or
 * after a move. The changes to links are then put off until the compaction is over, when both
 * meanings of each address are known. */
#include "analyze/replay/check/references/weak_links.h"

#include "analyze/replay/check/references/stale_references.h"

struct weak_links {
    struct gct_reference_judge judge;
    GArray *postponed; /* of struct change */
    /* For each holder of links that has moved in the compaction: from the address that it left to a
     * struct former_holder. */
    struct gct_range_set former_holders;
    bool is_compacting; /* either of those may have a member */
};

struct change {
    struct gct_event event;
    uint64_t target; /* 0 if the link is cleared, or if its target is not known for certain */
    uint64_t
        holder_id; /* of the object around the link then; 0 for none, GCT_NO_ENTRY if unknown */
};

struct former_holder {
    struct gct_address_range extent;
    uint64_t id;
};

/* At the end of a collection, the finding can say that this collection is at fault. */
static void describe(struct gct_reference_judge *judge, const struct gct_reference *link,
                     const struct gct_target_loss *loss, struct gct_finding *finding)
{
    (void)link;
    if (judge->findings->step->event->kind != GCT_EV_collection_end)
        return;
    bool is_dead = loss->fate == GCT_TARGET_DEAD;
    finding->violation = is_dead ? GCT_LINK_TO_DEAD_OBJECT : GCT_LINK_NOT_UPDATED;
    finding->wanted_lookup = is_dead ? GCT_NO_LOOKUP : GCT_LOOK_BACK;
}

static void *create(struct gct_findings *findings)
{
    if (!findings->expects_events[GCT_WEAK_FOLLOWS])
        return NULL;
    bool logs_updates = findings->model->guarantees->promised[GCT_EV_dislink_update];
    struct weak_links *weak = g_new0(struct weak_links, 1);
    gct_judge_init(
        &weak->judge, findings,
        (struct gct_reference_policy){GCT_WEAK_FOLLOWS, GCT_LINK_STALE,
                                      logs_updates ? GCT_MUST_BE_SET : GCT_FOLLOWS_SILENTLY,
                                      .is_weak = true, .describe = describe});
    weak->postponed = g_array_new(FALSE, FALSE, sizeof(struct change));
    gct_range_set_init(&weak->former_holders, g_free);
    return weak;
}

static void destroy(void *state)
{
    struct weak_links *weak = state;
    gct_range_set_clear(&weak->former_holders);
    g_array_unref(weak->postponed);
    gct_judge_clear(&weak->judge);
    g_free(weak);
}

static void forget_compaction(struct weak_links *weak)
{
    g_array_set_size(weak->postponed, 0);
    gct_range_set_remove_overlapping(&weak->former_holders, GCT_ALL_ADDRESSES);
    weak->is_compacting = false;
}

static void forget(void *state)
{
    forget_compaction(state);
    gct_judge_forget(state);
}

/* Whether a link that lies in no known object may lie in one of which the model knows too little.
 */
static bool may_have_unknown_holder(struct gct_heap_model *model, uint64_t address)
{
    const struct gct_object *below =
        address > 0 ? gct_map_overlapping(&model->objects, (struct gct_address_range){0, address})
                    : NULL;
    if (below && below->flags & GCT_OBJECT_UNSIZED)
        return true;
    if (model->knows_all_objects)
        return false;
    const struct gct_generation_state *generations = model->collector.generations;
    if (model->guarantees->design.is_declared)
        return !generations[0].is_known ||
               !generations[model->guarantees->oldest_generation].is_known;
    const struct gct_space *space = gct_space_around(model, address);
    return space != &model->outside && !generations[space->generation].is_known;
}

/* Whether the nearest object at or below the link is one that has gone. An object of unknown size
 * may have slid over it without the model's noticing, and then that is the link's holder. */
static bool may_have_hidden_holder(const struct gct_heap_model *model, uint64_t address)
{
    if (model->knows_all_objects || !model->guarantees->design.is_declared)
        return false;
    const struct gct_object *nearest = gct_map_around(&model->objects, address);
    if (!nearest && address > 0)
        nearest = gct_map_overlapping(&model->objects, (struct gct_address_range){0, address});
    return nearest && (nearest->flags & GCT_OBJECT_MOVED || gct_is_dead(model, nearest));
}

/* Whether the link has been stale for so long that a later collection has come upon it. Any dead
 * object that owned the link would have been swept before that one began to trace. */
static bool is_overdue(const struct gct_heap_model *model, const struct gct_reference *link)
{
    const struct gct_collection_state *current = gct_current_collection(&model->collector);
    return link->loss && !link->holder && model->guarantees->design.is_declared &&
           current->is_open && current->has_survivor && current->begin_entry > link->loss->entry &&
           current->generation >= link->loss->generation;
}

static void set_link(struct weak_links *weak, const struct gct_event *event, struct gct_place place,
                     const struct gct_object *target)
{
    struct gct_reference_judge *judge = &weak->judge;
    struct gct_reference *before = gct_find_reference(&judge->table, place);
    /* The collector has dealt with a link that it could have overlooked. */
    if (before && event->kind == GCT_EV_dislink_remove &&
        gct_current_collection(&judge->findings->model->collector)->is_open)
        judge->findings->judged[GCT_WEAK_FOLLOWS]++;
    if (before && is_overdue(judge->findings->model, before))
        gct_judge_confirm(judge, before);
    else
        gct_remove_reference(&judge->table, before);
    if (target && !may_have_hidden_holder(judge->findings->model, event->as.dislink_remove.link) &&
        (place.container || !may_have_unknown_holder(judge->findings->model, place.offset)))
        gct_judge_set(judge, event, (struct gct_reference){place, .holder = place.container},
                      target);
}

static struct gct_place present_place(struct weak_links *weak, uint64_t address)
{
    const struct gct_object_map *objects = &weak->judge.findings->model->objects;
    return gct_judge_place(&weak->judge, gct_map_around(objects, address), address);
}

/* Returns the place that an address had before the compaction. It has no container unless a holder
 * of links has left that address. */
static struct gct_place former_place(const struct weak_links *weak, uint64_t address)
{
    const struct former_holder *former = gct_range_set_find(&weak->former_holders, address);
    if (!former)
        return (struct gct_place){0};
    return (struct gct_place){g_hash_table_lookup(weak->judge.table.objects, GCT_KEY(former->id)),
                              address - former->extent.start};
}

static bool points_to(const struct weak_links *weak, struct gct_place place,
                      const struct gct_object *target)
{
    const struct gct_reference *link = gct_find_reference(&weak->judge.table, place);
    return link && link->target && target && link->target->id == target->id;
}

static void apply_postponed(struct weak_links *weak, const struct change *change)
{
    const struct gct_event *event = &change->event;
    uint64_t address = event->as.dislink_remove.link;
    const struct gct_object *target =
        change->target ? gct_map_at(&weak->judge.findings->model->objects, change->target) : NULL;
    struct gct_place present = present_place(weak, address);
    struct gct_place former = former_place(weak, address);
    if (!former.container) {
        /* The address may still be the old one of a link that was not known before. */
        bool is_certain = present.container ? present.container->id == change->holder_id &&
                                                  event->kind == GCT_EV_dislink_add
                                            : change->holder_id == 0;
        set_link(weak, event, present,
                 is_certain || points_to(weak, present, target) ? target : NULL);
        return;
    }
    /* Either link may be meant. One that follows its target stays, and any other is given up. */
    bool is_former = points_to(weak, former, target);
    bool is_present = points_to(weak, present, target);
    if (is_former || !is_present)
        set_link(weak, event, former, is_former ? target : NULL);
    if (is_present || !is_former)
        set_link(weak, event, present, is_present ? target : NULL);
}

static inline void end_compaction(struct weak_links *weak)
{
    if (!weak->is_compacting)
        return;
    for (guint i = 0; i < weak->postponed->len; i++)
        apply_postponed(weak, &g_array_index(weak->postponed, struct change, i));
    forget_compaction(weak);
}

static void note_change(void *state, const struct gct_step *step)
{
    struct weak_links *weak = state;
    struct gct_heap_model *model = weak->judge.findings->model;
    uint64_t address = step->event->as.dislink_remove.link;
    bool is_known = gct_note_write(&weak->judge.order, model, step, address) &&
                    step->violation == GCT_ADDRESS_IS_VALID;
    if (gct_may_be_sliding(model) || weak->postponed->len > 0) {
        const struct gct_object *holder = gct_map_around(&model->objects, address);
        struct change change = {*step->event, is_known ? step->extent.start : 0,
                                holder ? holder->id : 0};
        if (!holder && may_have_unknown_holder(model, address))
            change.holder_id = GCT_NO_ENTRY;
        g_array_append_val(weak->postponed, change);
        weak->is_compacting = true;
    } else {
        set_link(weak, step->event, present_place(weak, address), is_known ? step->object : NULL);
    }
}

/* Returns the link at an address, if the collector may have written it like any other slot. */
static struct gct_reference *link_in_slot(struct weak_links *weak, uint64_t slot)
{
    const struct gct_heap_model *model = weak->judge.findings->model;
    if (!model->guarantees->design.is_declared)
        return NULL;
    const struct gct_object *holder = gct_map_around(&model->objects, slot);
    struct gct_place place = {gct_find_tracked(&weak->judge.table, holder), slot};
    if (place.container)
        place.offset -= holder->extent.start;
    return gct_find_reference(&weak->judge.table, place);
}

/* A minor collection may treat weak links as strong slots, and update them as such. */
static void note_update(void *state, const struct gct_step *step)
{
    const struct gct_ptr_update_fields *update = &step->event->as.ptr_update;
    struct gct_reference *link = link_in_slot(state, update->ptr);
    if (link && link->value == update->old_value) {
        link->value = update->new_value;
        gct_note_visit(link, step->event->entry);
    }
}

static void note_store(void *state, const struct gct_step *step)
{
    struct weak_links *weak = state;
    struct gct_reference *link = link_in_slot(weak, step->slot);
    if (link && link->value != step->extent.start)
        gct_remove_reference(&weak->judge.table, link);
}

static void note_move(void *state, const struct gct_step *step)
{
    struct weak_links *weak = state;
    const struct gct_tracked_object *holder = gct_find_tracked(&weak->judge.table, step->object);
    if (!holder)
        return;
    if (holder->held.length > 0 &&
        !gct_range_set_overlapping(&weak->former_holders, step->object->extent) &&
        gct_may_be_sliding(weak->judge.findings->model)) {
        const struct former_holder former = {step->object->extent, holder->id};
        gct_range_set_add(&weak->former_holders, g_memdup2(&former, sizeof former));
        weak->is_compacting = true;
    }
    gct_judge_move(weak, step);
}

static void resume(void *state, const struct gct_step *step)
{
    end_compaction(state);
    gct_judge_resume(state, step);
}

static void reach(void *state, const struct gct_step *step)
{
    end_compaction(state);
    gct_judge_reach(state, step);
}

static void end_collection(void *state, const struct gct_step *step)
{
    end_compaction(state);
    gct_judge_end_collection(state, step);
}

static void destroy_heap(void *state, const struct gct_step *step)
{
    end_compaction(state);
    gct_judge_destroy_heap(state, step);
}

static void explain(void *state, const struct gct_step *step)
{
    if (gct_is_by_program(step->event->kind)) {
        end_compaction(state);
        gct_judge_explain(state, step);
    }
}

static void finish(void *state, bool is_end_of_run)
{
    end_compaction(state);
    gct_judge_finish(state, is_end_of_run);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_dislink_add, note_change},
    {GCT_EV_dislink_update, note_change},
    {GCT_EV_dislink_remove, note_change},
    {GCT_EV_ptr_update, note_update},
    {GCT_EV_store, note_store},
    {GCT_EV_copy, note_move},
    {GCT_EV_alloc, resume},
    {GCT_EV_walk_begin, resume},
    {GCT_EV_walk_reference, reach},
    {GCT_EV_collection_begin, resume},
    {GCT_EV_collection_end, end_collection},
    {GCT_EV_collection_abort, gct_judge_abort},
    {GCT_EV_heap_destroy, destroy_heap},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_weak_links_rules = {
    create,           destroy,         handlers, .removed = gct_judge_removed, .explain = explain,
    .finish = finish, .forget = forget};
