#include "analyze/check/remembered.h"

#include <inttypes.h>

struct store {
    uint64_t entry;
    uint64_t slot;
    uint64_t value;
    bool by_program; /* else the collector noted that the slot still has a young value */
};

void gct_remembered_init(struct gct_remembered *remembered, struct gct_findings *findings,
                         struct gct_heap *heap)
{
    *remembered = (struct gct_remembered){
        .findings = findings,
        .heap = heap,
        .slots = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .scanned_types = g_hash_table_new(NULL, NULL),
    };
}

void gct_remembered_clear(struct gct_remembered *remembered)
{
    g_hash_table_unref(remembered->slots);
    g_hash_table_unref(remembered->scanned_types);
}

void gct_remembered_forget(struct gct_remembered *remembered)
{
    g_hash_table_remove_all(remembered->slots);
}

void gct_remembered_note_store(struct gct_remembered *remembered, const struct gct_step *step)
{
    struct gct_heap *heap = remembered->heap;
    uint8_t slot_generation = gct_heap_space(heap, step->slot)->generation;
    if (slot_generation == 0 || slot_generation == GCT_NO_GENERATION)
        return;
    const struct gct_object *value = step->object;
    if (!value || value->generation != 0 || step->is_stray || step->misfit != GCT_FITS) {
        g_hash_table_remove(remembered->slots, GCT_KEY(step->slot));
        return;
    }
    const struct store store = {step->event->entry, step->slot, step->extent.start,
                                step->event->kind == GCT_EV_wbarrier};
    g_hash_table_insert(remembered->slots, GCT_KEY(step->slot), g_memdup2(&store, sizeof store));
}

static void note_type(struct gct_remembered *remembered, uint64_t vtable)
{
    uint64_t *recent = &remembered->recent_types[vtable / 8 % GCT_RECENT_TYPES];
    if (*recent != vtable)
        g_hash_table_add(remembered->scanned_types, GCT_KEY(vtable));
    *recent = vtable;
}

/* A store that the collection itself logged is for the next one to scan. */
static bool is_due(const struct gct_remembered *remembered, const struct store *store)
{
    return store->entry < remembered->heap->cycle.generations[0].collected_since;
}

static void discharge(struct gct_remembered *remembered, uint64_t slot, bool only_by_program)
{
    const struct store *store = g_hash_table_lookup(remembered->slots, GCT_KEY(slot));
    if (store && is_due(remembered, store) && (store->by_program || !only_by_program))
        g_hash_table_remove(remembered->slots, GCT_KEY(slot));
}

void gct_remembered_note_scan(struct gct_remembered *remembered, const struct gct_step *step,
                              const struct gct_object *holder)
{
    const struct gct_heap *heap = remembered->heap;
    const struct gct_quirks *quirks = &heap->terms->quirks;
    const struct gct_generation *young = &heap->cycle.generations[0];
    if (holder && quirks->silent_scans)
        note_type(remembered, holder->vtable);
    if (!young->is_collected ||
        (holder && (holder->since > young->collected_since ||
                    holder->generation <= gct_current_collection(&heap->cycle)->generation)))
        return;
    discharge(remembered, step->slot, false);
    if (quirks->store_slot_slack > 0)
        discharge(remembered, step->slot + quirks->store_slot_slack, true);
}

/* The live object that the slot has certainly been in since the store, if its scans are logged. */
static const struct gct_object *holder_of(const struct gct_remembered *remembered,
                                          const struct store *store)
{
    const struct gct_heap *heap = remembered->heap;
    const struct gct_quirks *quirks = &heap->terms->quirks;
    const struct gct_object *holder = gct_map_around(&heap->objects, store->slot);
    if (!holder || holder->since > store->entry || !gct_is_alive(heap, holder) ||
        holder->generation <= gct_current_collection(&heap->cycle)->generation ||
        (store->by_program && store->slot - holder->extent.start < quirks->store_slot_slack))
        return NULL;
    return !quirks->silent_scans ||
                   g_hash_table_contains(remembered->scanned_types, GCT_KEY(holder->vtable))
               ? holder
               : NULL;
}

static void report(const struct gct_remembered *remembered, const struct store *store,
                   const struct gct_object *holder, const struct gct_object *value)
{
    const struct gct_cycle *cycle = &remembered->heap->cycle;
    gct_report(
        remembered->findings,
        (struct gct_finding){GCT_REMEMBERED_SCANNED, store->value, value ? value->vtable : 0,
                             .involved = {store->slot, holder->extent.start},
                             .evidence = GCT_EVIDENCE(store->entry),
                             .history = GCT_WHAT_BECAME_OF_IT},
        "%s old slot 0x%" PRIx64 " of 0x%" PRIx64 " at %" PRIu64 "; %s never scanned that slot%s",
        store->by_program ? "stored into" : "remembered in", store->slot, holder->extent.start,
        store->entry, gct_name_collection(cycle, gct_current_collection(cycle)).text,
        value && value->flags & GCT_OBJECT_MOVED ? ", which keeps the address that it left" : "");
}

/* Returns whether the store is still to be scanned after this collection. */
static bool settle(const struct gct_remembered *remembered, const struct store *store)
{
    const struct gct_heap *heap = remembered->heap;
    const struct gct_object *holder = holder_of(remembered, store);
    if (!holder)
        return false;
    /* A thread may be stopped between logging a store and making it; it then pins the value. */
    const struct gct_object *value = gct_map_at(&heap->objects, store->value);
    if (store->by_program && value && value->flags & GCT_OBJECT_PINNED && gct_is_kept(heap, value))
        return true;
    report(remembered, store, holder, value);
    return false;
}

void gct_remembered_end_tracing(struct gct_remembered *remembered)
{
    const struct gct_cycle *cycle = &remembered->heap->cycle;
    bool is_judged = gct_cycle_judges(cycle, 0) && gct_current_collection(cycle)->generation == 0;
    g_autoptr(GList) stores = g_hash_table_get_values(remembered->slots);
    if (is_judged)
        stores = g_list_sort(stores, gct_compare_entries);
    for (const GList *link = stores; link; link = link->next) {
        const struct store *store = link->data;
        /* Where pauses are not logged, an older collection may have met even the latest stores. */
        bool is_over = is_judged ? is_due(remembered, store) && !settle(remembered, store)
                                 : is_due(remembered, store) || store->by_program;
        if (is_over)
            g_hash_table_remove(remembered->slots, GCT_KEY(store->slot));
    }
}
