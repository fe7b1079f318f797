/* Keeps the stores of young values into old slots, and reports those that no collection scans. */
#include "analyze/replay/check/remembered.h"

#define RECENT_TYPES 256

struct remembered {
    struct gct_findings *findings;
    GHashTable *slots; /* from a slot to the latest store into it, until a collection scans it */
    /* If the collector scans some types without events, this has the vtables whose scans it is
     * known to log. The array is a cache that saves most insertions. */
    GHashTable *scanned_types;
    uint64_t recent_types[RECENT_TYPES];
};

/* `entry` comes first so that gct_compare_keys can sort these. */
struct store {
    uint64_t entry;
    uint64_t slot;
    uint64_t value;
    bool by_program; /* a `wbarrier`; otherwise the collector found that the value is still young */
};

static void *create(struct gct_findings *findings)
{
    struct remembered *remembered = g_new(struct remembered, 1);
    *remembered = (struct remembered){
        .findings = findings,
        .slots = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .scanned_types = g_hash_table_new(NULL, NULL),
    };
    return remembered;
}

static void destroy(void *state)
{
    struct remembered *remembered = state;
    g_hash_table_unref(remembered->slots);
    g_hash_table_unref(remembered->scanned_types);
    g_free(remembered);
}

static void forget(void *state)
{
    struct remembered *remembered = state;
    g_hash_table_remove_all(remembered->slots);
}

static void note_store(void *state, const struct gct_step *step)
{
    struct remembered *remembered = state;
    struct gct_heap_model *model = remembered->findings->model;
    uint8_t slot_generation = gct_space_around(model, step->slot)->generation;
    if (slot_generation == 0 || slot_generation == GCT_NO_GENERATION)
        return;
    const struct gct_object *value = step->object;
    if (!value || value->generation != 0 || step->is_late ||
        step->violation != GCT_ADDRESS_IS_VALID) {
        g_hash_table_remove(remembered->slots, GCT_KEY(step->slot));
        return;
    }
    const struct store store = {step->event->entry, step->slot, step->extent.start,
                                step->event->kind == GCT_EV_wbarrier};
    g_hash_table_insert(remembered->slots, GCT_KEY(step->slot), g_memdup2(&store, sizeof store));
}

static void note_type(struct remembered *remembered, uint64_t vtable)
{
    uint64_t *recent = &remembered->recent_types[vtable / 8 % RECENT_TYPES];
    if (*recent != vtable)
        g_hash_table_add(remembered->scanned_types, GCT_KEY(vtable));
    *recent = vtable;
}

/* Whether the current collection has to scan the slot. A store that was logged during this
 * collection is left for the next one. */
static bool is_due(const struct remembered *remembered, const struct store *store)
{
    return store->entry < remembered->findings->model->collector.generations[0].condemned_at;
}

static void cross_off(struct remembered *remembered, uint64_t slot, bool only_by_program)
{
    const struct store *store = g_hash_table_lookup(remembered->slots, GCT_KEY(slot));
    if (store && is_due(remembered, store) && (store->by_program || !only_by_program))
        g_hash_table_remove(remembered->slots, GCT_KEY(slot));
}

static void note_scan(void *state, const struct gct_step *step)
{
    struct remembered *remembered = state;
    const struct gct_heap_model *model = remembered->findings->model;
    const struct gct_deviations *deviations = &model->guarantees->deviations;
    const struct gct_object *holder = gct_map_at(&model->objects, step->holder);
    const struct gct_generation_state *young = &model->collector.generations[0];
    if (holder && deviations->has_unlogged_scans)
        note_type(remembered, holder->vtable);
    if (!young->is_condemned ||
        (holder && (holder->arrived_at > young->condemned_at ||
                    holder->generation <= gct_current_collection(&model->collector)->generation)))
        return;
    cross_off(remembered, step->slot, false);
    if (deviations->store_slot_slack > 0)
        cross_off(remembered, step->slot + deviations->store_slot_slack, true);
}

/* Returns the live old object that has certainly contained the slot since the store, provided that
 * its scans are logged. Otherwise returns NULL, and the slot cannot be checked. */
static const struct gct_object *holder_of(const struct remembered *remembered,
                                          const struct store *store)
{
    const struct gct_heap_model *model = remembered->findings->model;
    const struct gct_deviations *deviations = &model->guarantees->deviations;
    const struct gct_object *holder = gct_map_around(&model->objects, store->slot);
    if (!holder || holder->arrived_at > store->entry || !gct_is_alive(model, holder) ||
        holder->generation <= gct_current_collection(&model->collector)->generation ||
        (store->by_program && store->slot - holder->extent.start < deviations->store_slot_slack))
        return NULL;
    return !deviations->has_unlogged_scans ||
                   g_hash_table_contains(remembered->scanned_types, GCT_KEY(holder->vtable))
               ? holder
               : NULL;
}

static void report(const struct remembered *remembered, const struct store *store,
                   const struct gct_object *holder, const struct gct_object *value)
{
    enum gct_violation violation =
        store->by_program ? GCT_STORE_NOT_SCANNED : GCT_REMEMBERED_NOT_SCANNED;
    gct_add_finding(remembered->findings,
                    (struct gct_finding){
                        GCT_REMEMBERED_SCANNED, violation, store->value, value ? value->vtable : 0,
                        .involved = {store->slot, holder->extent.start},
                        .evidence = GCT_EVIDENCE(store->entry), .wanted_lookup = GCT_LOOK_AHEAD,
                        .slot = store->slot, .holder = holder->extent.start,
                        .has_moved = value && value->flags & GCT_OBJECT_MOVED});
}

/* Reports a store that this collection should have scanned. Returns true instead if the store has
 * to wait for the next collection. */
static bool check_unscanned(const struct remembered *remembered, const struct store *store)
{
    const struct gct_heap_model *model = remembered->findings->model;
    const struct gct_object *holder = holder_of(remembered, store);
    if (!holder)
        return false;
    /* A thread may be stopped after logging a store and before making it. Its stack then pins the
     * value. */
    const struct gct_object *value = gct_map_at(&model->objects, store->value);
    if (store->by_program && value && value->flags & GCT_OBJECT_PINNED &&
        gct_has_survived(model, value))
        return true;
    report(remembered, store, holder, value);
    return false;
}

static void end_tracing(void *state)
{
    struct remembered *remembered = state;
    const struct gct_collector_state *collector = &remembered->findings->model->collector;
    bool is_checkable_minor =
        gct_decides_liveness(collector, 0) && gct_current_collection(collector)->generation == 0;
    g_autoptr(GList) stores = g_hash_table_get_values(remembered->slots);
    if (is_checkable_minor)
        stores = g_list_sort(stores, gct_compare_keys);
    for (const GList *link = stores; link; link = link->next) {
        const struct store *store = link->data;
        /* If the trace logs no pauses, a collection of an older generation may already have dealt
         * with the program's latest stores. */
        bool is_finished = is_checkable_minor
                               ? is_due(remembered, store) && !check_unscanned(remembered, store)
                               : is_due(remembered, store) || store->by_program;
        if (is_finished)
            g_hash_table_remove(remembered->slots, GCT_KEY(store->slot));
    }
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_wbarrier, note_store},
    {GCT_EV_global_remset, note_store},
    {GCT_EV_scan_process_reference, note_scan},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_remembered_rules = {create, destroy, handlers,
                                                    .end_tracing = end_tracing, .forget = forget};
