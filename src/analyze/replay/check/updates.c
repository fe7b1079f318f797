/* Keeps the scanned slots whose values may move, and reports those that are not updated. */
#include "analyze/replay/check/updates.h"

void gct_updates_init(struct gct_updates *updates, struct gct_findings *findings)
{
    *updates = (struct gct_updates){.findings = findings,
                                    .slots = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void gct_updates_clear(struct gct_updates *updates)
{
    g_hash_table_unref(updates->slots);
}

void gct_updates_forget(struct gct_updates *updates)
{
    g_hash_table_remove_all(updates->slots);
    updates->latest.slot = 0;
}

static void store_latest(struct gct_updates *updates)
{
    const struct gct_scanned_slot *latest = &updates->latest;
    if (latest->slot != 0)
        g_hash_table_insert(updates->slots, GCT_KEY(latest->slot),
                            g_memdup2(latest, sizeof *latest));
    updates->latest.slot = 0;
}

void gct_updates_note_scan(struct gct_updates *updates, const struct gct_step *step)
{
    const struct gct_heap_model *model = updates->findings->model;
    const struct gct_object *object = step->object;
    if (!object || object->flags & GCT_OBJECT_IMMOVABLE || step->is_background ||
        step->violation != GCT_ADDRESS_IS_VALID ||
        !model->guarantees->promised[GCT_EV_ptr_update] ||
        !gct_decides_liveness(&model->collector, object->generation) ||
        (gct_has_survived(model, object) && !(object->flags & GCT_OBJECT_MOVED)))
        return;
    store_latest(updates);
    updates->latest = (struct gct_scanned_slot){.entry = step->event->entry,
                                                .slot = step->slot,
                                                .value = step->extent.start,
                                                .vtable = object->vtable,
                                                .is_root = step->event->kind == GCT_EV_scan_root};
}

void gct_updates_note_update(struct gct_updates *updates, const struct gct_event *event)
{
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
    struct gct_scanned_slot *scanned = data;
    const struct gct_object *object =
        gct_map_at(&((const struct gct_heap_model *)model)->objects, scanned->value);
    if (object && object->flags & GCT_OBJECT_MOVED)
        scanned->moved_at = object->survived_at;
    return scanned->moved_at == 0;
}

void gct_updates_end_tracing(struct gct_updates *updates)
{
    store_latest(updates);
    g_hash_table_foreach_remove(updates->slots, has_stayed, updates->findings->model);
}

/* Whether anything can still read the slot. That is so for a root, and for a slot whose holder is
 * alive and has not moved since the scan. */
static bool still_matters(const struct gct_heap_model *model,
                          const struct gct_scanned_slot *scanned)
{
    const struct gct_object *holder = gct_map_around(&model->objects, scanned->slot);
    return holder ? holder->arrived_at < scanned->entry && gct_is_alive(model, holder)
                  : scanned->is_root;
}

void gct_updates_end_collection(struct gct_updates *updates)
{
    const struct gct_heap_model *model = updates->findings->model;
    g_autoptr(GList) left = g_list_sort(g_hash_table_get_values(updates->slots), gct_compare_keys);
    for (const GList *link = left; link; link = link->next) {
        const struct gct_scanned_slot *scanned = link->data;
        if (scanned->moved_at == 0 || !still_matters(model, scanned))
            continue;
        gct_add_finding(
            updates->findings,
            (struct gct_finding){GCT_NO_DANGLING, GCT_SLOT_NOT_UPDATED, scanned->value,
                                 scanned->vtable, .involved = {scanned->slot},
                                 .evidence = GCT_EVIDENCE(scanned->entry, scanned->moved_at),
                                 .slot = scanned->slot});
    }
    gct_updates_forget(updates);
}
