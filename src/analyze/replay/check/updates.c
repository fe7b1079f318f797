/* Keeps the scanned slots whose values may move, and reports those that are not updated. */
#include "analyze/replay/check/updates.h"

struct updates {
    struct gct_findings *findings;
    GHashTable *slots; /* from a slot to its scan, if no update has followed that */
    /* The latest scan stays out of the table, because its update usually comes next. */
    struct scanned_slot {
        /* `entry` comes first so that gct_compare_keys can sort these. */
        uint64_t entry;
        uint64_t slot; /* 0 if there is none */
        uint64_t value;
        uint64_t moved_at; /* when the value moved; this is set at the end of tracing */
        uint64_t vtable;
        bool is_root;
    } latest;
};

static void *create(struct gct_findings *findings)
{
    struct updates *updates = g_new(struct updates, 1);
    *updates = (struct updates){.findings = findings,
                                .slots = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return updates;
}

static void destroy(void *state)
{
    struct updates *updates = state;
    g_hash_table_unref(updates->slots);
    g_free(updates);
}

static void forget(void *state)
{
    struct updates *updates = state;
    g_hash_table_remove_all(updates->slots);
    updates->latest.slot = 0;
}

static void store_latest(struct updates *updates)
{
    const struct scanned_slot *latest = &updates->latest;
    if (latest->slot != 0)
        g_hash_table_insert(updates->slots, GCT_KEY(latest->slot),
                            g_memdup2(latest, sizeof *latest));
    updates->latest.slot = 0;
}

static void note_scan(void *state, const struct gct_step *step)
{
    struct updates *updates = state;
    const struct gct_heap_model *model = updates->findings->model;
    const struct gct_object *object = step->object;
    if (!object || object->flags & GCT_OBJECT_IMMOVABLE || step->is_background ||
        step->violation != GCT_ADDRESS_IS_VALID ||
        !model->guarantees->promised[GCT_EV_ptr_update] ||
        !gct_decides_liveness(&model->collector, object->generation) ||
        (gct_has_survived(model, object) && !(object->flags & GCT_OBJECT_MOVED)))
        return;
    store_latest(updates);
    updates->latest = (struct scanned_slot){.entry = step->event->entry,
                                            .slot = step->slot,
                                            .value = step->extent.start,
                                            .vtable = object->vtable,
                                            .is_root = step->event->kind == GCT_EV_scan_root};
}

static void note_update(void *state, const struct gct_step *step)
{
    struct updates *updates = state;
    const struct gct_event *event = step->event;
    uint64_t slot = event->as.ptr_update.ptr;
    if (updates->latest.slot == slot)
        updates->latest.slot = 0;
    if (g_hash_table_size(updates->slots) > 0)
        g_hash_table_remove(updates->slots, GCT_KEY(slot));
}

/* Returns whether the slot's value has not moved. If it has moved, this records when. */
static gboolean has_stayed(void *slot, void *data, void *model)
{
    (void)slot;
    struct scanned_slot *scanned = data;
    const struct gct_object *object =
        gct_map_at(&((const struct gct_heap_model *)model)->objects, scanned->value);
    if (object && object->flags & GCT_OBJECT_MOVED)
        scanned->moved_at = object->survived_at;
    return scanned->moved_at == 0;
}

static void end_tracing(void *state)
{
    struct updates *updates = state;
    store_latest(updates);
    g_hash_table_foreach_remove(updates->slots, has_stayed, updates->findings->model);
}

/* Whether anything can still read the slot. That is so for a root, and for a slot whose holder is
 * alive and has not moved since the scan. */
static bool still_matters(const struct gct_heap_model *model, const struct scanned_slot *scanned)
{
    const struct gct_object *holder = gct_map_around(&model->objects, scanned->slot);
    return holder ? holder->arrived_at < scanned->entry && gct_is_alive(model, holder)
                  : scanned->is_root;
}

static void end_collection(void *state, const struct gct_step *step)
{
    (void)step;
    struct updates *updates = state;
    const struct gct_heap_model *model = updates->findings->model;
    g_autoptr(GList) left = g_list_sort(g_hash_table_get_values(updates->slots), gct_compare_keys);
    for (const GList *link = left; link; link = link->next) {
        const struct scanned_slot *scanned = link->data;
        if (scanned->moved_at == 0 || !still_matters(model, scanned))
            continue;
        gct_add_finding(
            updates->findings,
            (struct gct_finding){GCT_NO_DANGLING, GCT_SLOT_NOT_UPDATED, scanned->value,
                                 scanned->vtable, .involved = {scanned->slot},
                                 .evidence = GCT_EVIDENCE(scanned->entry, scanned->moved_at),
                                 .slot = scanned->slot});
    }
    forget(updates);
}

static void interrupt(void *state, const struct gct_step *step)
{
    (void)step;
    forget(state);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_scan_process_reference, note_scan}, {GCT_EV_scan_root, note_scan},
    {GCT_EV_ptr_update, note_update},           {GCT_EV_collection_end, end_collection},
    {GCT_EV_concurrent_finish, interrupt},      {GCT_EV_world_restarting, interrupt},
    {GCT_EV_world_restarted, interrupt},        {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_updates_rules = {create, destroy, handlers,
                                                 .end_tracing = end_tracing, .forget = forget};
