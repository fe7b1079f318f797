#include "analyze/check/updates.h"

#include <inttypes.h>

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

static void file_latest(struct gct_updates *updates)
{
    const struct gct_scanned_slot *latest = &updates->latest;
    if (latest->slot != 0)
        g_hash_table_insert(updates->slots, GCT_KEY(latest->slot),
                            g_memdup2(latest, sizeof *latest));
    updates->latest.slot = 0;
}

void gct_updates_note_scan(struct gct_updates *updates, const struct gct_step *step)
{
    const struct gct_heap *heap = updates->findings->heap;
    const struct gct_object *object = step->object;
    if (!object || object->flags & GCT_OBJECT_IMMOVABLE || step->is_background ||
        step->misfit != GCT_FITS || !heap->terms->promised[GCT_EV_ptr_update] ||
        !gct_cycle_judges(&heap->cycle, object->generation) ||
        (gct_is_kept(heap, object) && !(object->flags & GCT_OBJECT_MOVED)))
        return;
    file_latest(updates);
    updates->latest =
        (struct gct_scanned_slot){step->event->entry, step->slot,
                                  step->extent.start, 0,
                                  object->vtable,     step->event->kind == GCT_EV_scan_root};
}

void gct_updates_note_update(struct gct_updates *updates, const struct gct_event *event)
{
    uint64_t slot = event->as.ptr_update.ptr;
    if (updates->latest.slot == slot)
        updates->latest.slot = 0;
    if (g_hash_table_size(updates->slots) > 0)
        g_hash_table_remove(updates->slots, GCT_KEY(slot));
}

static gboolean has_stayed(void *slot, void *data, void *heap)
{
    (void)slot;
    struct gct_scanned_slot *scanned = data;
    const struct gct_object *object =
        gct_map_at(&((const struct gct_heap *)heap)->objects, scanned->value);
    if (object && object->flags & GCT_OBJECT_MOVED)
        scanned->moved_at = object->kept_at;
    return scanned->moved_at == 0;
}

void gct_updates_end_tracing(struct gct_updates *updates)
{
    file_latest(updates);
    g_hash_table_foreach_remove(updates->slots, has_stayed, (void *)updates->findings->heap);
}

/* A root does. A slot of the heap does if its holder is still there, and alive. */
static bool still_matters(const struct gct_heap *heap, const struct gct_scanned_slot *scanned)
{
    const struct gct_object *holder = gct_map_around(&heap->objects, scanned->slot);
    return holder ? holder->since < scanned->entry && gct_is_alive(heap, holder) : scanned->is_root;
}

void gct_updates_end_collection(struct gct_updates *updates)
{
    const struct gct_heap *heap = updates->findings->heap;
    g_autoptr(GList) left =
        g_list_sort(g_hash_table_get_values(updates->slots), gct_compare_entries);
    for (const GList *link = left; link; link = link->next) {
        const struct gct_scanned_slot *scanned = link->data;
        if (scanned->moved_at == 0 || !still_matters(heap, scanned))
            continue;
        gct_report(
            updates->findings,
            (struct gct_finding){GCT_NO_DANGLING, scanned->value, scanned->vtable,
                                 .involved = {scanned->slot},
                                 .evidence = GCT_EVIDENCE(scanned->entry, scanned->moved_at)},
            "scanned in slot 0x%" PRIx64 " at %" PRIu64 " and moved at %" PRIu64
            "; %s ended without updating that slot",
            scanned->slot, scanned->entry, scanned->moved_at,
            gct_name_collection(&heap->cycle, gct_current_collection(&heap->cycle)).text);
    }
    gct_updates_forget(updates);
}
