/* Remembers which object was last stored into each slot, and compares that with what a walk finds.
 *
 * After a compaction, or after memory has been reused, a stale address is often the start of
 * another live object. It is stale for certain if the slot still has the address that the stored
 * object had, and every store is logged. A slot that merely differs proves nothing, since a
 * collector may rewrite slots itself.
 *
 * Only slots inside an object are kept, because the trace does not show when other memory is
 * reused. Each walk drops the slots that it does not confirm, so the memory follows the live heap.
 */
#include "analyze/replay/check/walks/walk_slots.h"

struct slot {
    uint64_t holder_id; /* this and the offset are the key */
    uint64_t offset;
    uint64_t value_id;
    uint64_t address; /* that the slot was last known to hold */
    uint64_t stored_at;
    uint64_t known_at; /* the store, or a later walk */
    uint32_t thread;
    bool is_certain; /* no unlogged store can have come after `known_at` */
};

struct slots {
    struct gct_findings *findings;
    GHashTable *set; /* of struct slot */
    uint64_t walk_began_at;
    uint64_t allocated_at; /* the last allocation */
    uint64_t allocator;    /* its thread */
    bool is_disabled;      /* the trace has a store that does not say which slot it writes */
};

static guint hash_slot(const void *key)
{
    const struct slot *slot = key;
    return gct_hash_pair(slot->holder_id, slot->offset);
}

static gboolean is_same_slot(const void *left, const void *right)
{
    const struct slot *a = left;
    const struct slot *b = right;
    return a->holder_id == b->holder_id && a->offset == b->offset;
}

static void *create(struct gct_findings *findings)
{
    const struct gct_guarantees *guarantees = findings->model->guarantees;
    if (!findings->applies[GCT_REACHABLE_ALIVE] || !guarantees->has_walks ||
        !guarantees->promised[GCT_EV_wbarrier])
        return NULL;
    struct slots *slots = g_new(struct slots, 1);
    *slots = (struct slots){findings,
                            .set = g_hash_table_new_full(hash_slot, is_same_slot, g_free, NULL)};
    return slots;
}

static void destroy(void *state)
{
    struct slots *slots = state;
    g_hash_table_unref(slots->set);
    g_free(slots);
}

static void forget(void *state)
{
    struct slots *slots = state;
    g_hash_table_remove_all(slots->set);
}

static void disable(void *state, const struct gct_step *step)
{
    (void)step;
    struct slots *slots = state;
    slots->is_disabled = true;
    forget(slots);
}

/* Sets the key of the step's slot. Returns false if the slot lies in no object. */
static bool make_key(const struct slots *slots, const struct gct_step *step, struct slot *key)
{
    const struct gct_object *holder = gct_map_around(&slots->findings->model->objects, step->slot);
    if (holder)
        *key = (struct slot){holder->id, .offset = step->slot - holder->extent.start};
    return holder != NULL;
}

static void note_allocation(void *state, const struct gct_step *step)
{
    struct slots *slots = state;
    slots->allocated_at = step->event->entry;
    slots->allocator = step->event->thread;
}

static void note_store(void *state, const struct gct_step *step)
{
    enum { SLOTS_PER_OBJECT = 8, LEAST_SLOTS = 65536 };
    struct slots *slots = state;
    const struct gct_heap_model *model = slots->findings->model;
    const struct gct_event *event = step->event;
    struct slot key;
    if (step->slot == 0)
        disable(slots, step);
    if (slots->is_disabled || step->names_holder || !make_key(slots, step, &key))
        return;
    /* If walks are rare, the slots of dead objects would pile up. */
    if (g_hash_table_size(slots->set) > SLOTS_PER_OBJECT * model->objects.count + LEAST_SLOTS)
        forget(slots);
    struct slot *slot = g_hash_table_lookup(slots->set, &key);
    bool may_race = slot && gct_is_unordered(model, event, slot->stored_at, slot->thread);
    if (!slot) {
        slot = g_memdup2(&key, sizeof key);
        g_hash_table_add(slots->set, slot);
    }
    slot->value_id = step->object ? step->object->id : 0;
    slot->address = step->object ? step->extent.start : 0;
    slot->stored_at = slot->known_at = event->entry;
    slot->thread = (uint32_t)event->thread;
    /* Stores into an object need not be logged until a collection can have seen it, which it can
     * once its thread has allocated again. */
    bool may_be_seen = key.holder_id < slots->walk_began_at ||
                       (key.holder_id < slots->allocated_at && slots->allocator == event->thread);
    slot->is_certain = may_be_seen && !may_race && !step->is_late;
    if (may_race)
        slot->address = 0;
}

static void check_reference(void *state, const struct gct_step *step)
{
    struct slots *slots = state;
    const struct gct_object *object = step->object;
    struct slot key;
    if (g_hash_table_size(slots->set) == 0 || !object || step->violation != GCT_ADDRESS_IS_VALID ||
        step->event->as.walk_reference.weak || !make_key(slots, step, &key))
        return;
    struct slot *slot = g_hash_table_lookup(slots->set, &key);
    if (slot && slot->value_id == object->id) {
        slot->address = step->extent.start;
        slot->known_at = step->event->entry;
        slot->is_certain = true;
    } else if (slot && slot->is_certain && slot->address == step->extent.start &&
               object->arrived_at > slot->known_at &&
               !(object->flags & (GCT_OBJECT_DISCOVERED | GCT_OBJECT_UNCERTAIN))) {
        gct_add_finding(
            slots->findings,
            (struct gct_finding){GCT_REACHABLE_ALIVE, GCT_REACHABLE_REPLACED, slot->address,
                                 .involved = {step->slot, step->holder},
                                 .evidence = GCT_EVIDENCE(slot->stored_at, object->arrived_at),
                                 .slot = step->slot, .holder = step->holder,
                                 .value_id = slot->value_id});
    }
}

static void begin_walk(void *state, const struct gct_step *step)
{
    struct slots *slots = state;
    slots->walk_began_at = step->event->entry;
}

static gboolean is_unconfirmed(void *key, void *value, void *state)
{
    (void)value;
    return ((const struct slot *)key)->known_at < ((const struct slots *)state)->walk_began_at;
}

static void end_walk(void *state, const struct gct_step *step)
{
    (void)step;
    struct slots *slots = state;
    /* A damaged trace may have many ends for one beginning, and must not cost a pass for each. */
    if (slots->findings->model->collector.phase_entry == slots->walk_began_at)
        g_hash_table_foreach_remove(slots->set, is_unconfirmed, slots);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_alloc, note_allocation}, {GCT_EV_store, note_store},
    {GCT_EV_wbarrier, note_store},   {GCT_EV_wbarrier_range, disable},
    {GCT_EV_walk_begin, begin_walk}, {GCT_EV_walk_reference, check_reference},
    {GCT_EV_walk_end, end_walk},     {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_walk_slots_rules = {create, destroy, handlers, .forget = forget};
