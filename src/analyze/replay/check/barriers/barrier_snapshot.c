/* Keeps the white objects that the program handles during marking, and reports those that stay
 * white. */
#include "analyze/replay/check/barriers/barrier_snapshot.h"

struct snapshot {
    struct gct_findings *findings;
    /* The barrier may be switched on some time after `collection_begin`, but it is on by the first
     * mark or scan of a root. The entry is 0 until then. */
    uint64_t first_mark;
    uint32_t marking_thread;
    GHashTable *stores; /* from the id of a white object to the store that shows it best */
};

struct store {
    uint64_t entry;
    uint64_t id;
    uint64_t address;
    uint64_t slot;
    uint64_t holder;
    bool overwrites; /* the object is the store's old value, and not its new one */
};

/* A collector that also declares incremental update may be in either mode. It owes only what that
 * weaker barrier does, so it is left to the other form of the rule. */
static void *create(struct gct_findings *findings)
{
    unsigned barriers = findings->model->guarantees->design.barriers;
    if (!findings->applies[GCT_BARRIER_HONOURED] || !(barriers & GCT_BARRIER_SNAPSHOT) ||
        barriers & GCT_BARRIER_INCREMENTAL_UPDATE)
        return NULL;
    struct snapshot *snapshot = g_new(struct snapshot, 1);
    *snapshot =
        (struct snapshot){findings, .stores = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return snapshot;
}

static void destroy(void *state)
{
    struct snapshot *snapshot = state;
    g_hash_table_unref(snapshot->stores);
    g_free(snapshot);
}

static void forget(void *state)
{
    struct snapshot *snapshot = state;
    g_hash_table_remove_all(snapshot->stores);
    snapshot->first_mark = 0;
}

static bool has_snapshot(const struct snapshot *snapshot)
{
    return snapshot->first_mark > snapshot->findings->model->collector.outer.begin_entry;
}

static void begin_snapshot(void *state, const struct gct_step *step)
{
    struct snapshot *snapshot = state;
    if (!gct_is_marking(&snapshot->findings->model->collector) || has_snapshot(snapshot) ||
        snapshot->findings->model->collector.nested.is_open)
        return;
    forget(snapshot);
    snapshot->first_mark = step->event->entry;
    snapshot->marking_thread = (uint32_t)step->event->thread;
}

/* Whether the object is in the snapshot and has not been marked yet. A nursery is not part of the
 * snapshot, because minor collections go on freeing its objects. */
static bool is_owed_a_mark(const struct gct_heap_model *model, const struct gct_object *object)
{
    const struct gct_collection_state *outer = &model->collector.outer;
    bool is_in_nursery = object->generation < outer->generation &&
                         model->guarantees->design.ageing == GCT_AGE_BY_SPACE;
    return !is_in_nursery && object->generation <= outer->generation &&
           object->arrived_at < outer->begin_entry && object->survived_at < outer->begin_entry &&
           !(object->flags & (GCT_OBJECT_MOVED | GCT_OBJECT_UNCERTAIN)) &&
           !gct_is_dead(model, object);
}

static void note_value(struct snapshot *snapshot, const struct gct_step *step,
                       const struct gct_object *object, bool overwrites)
{
    struct gct_heap_model *model = snapshot->findings->model;
    if (!object || !is_owed_a_mark(model, object))
        return;
    const struct store *earlier = g_hash_table_lookup(snapshot->stores, GCT_KEY(object->id));
    if (earlier && (earlier->overwrites || !overwrites))
        return;
    /* Roots may be scanned one by one, and need no barrier before their turn. */
    const struct gct_object *holder = gct_holder_of(model, step);
    if (!holder)
        return;
    const struct store store = {step->event->entry, object->id,           object->extent.start,
                                step->slot,         holder->extent.start, overwrites};
    g_hash_table_insert(snapshot->stores, GCT_KEY(object->id), g_memdup2(&store, sizeof store));
}

static void note_store(void *state, const struct gct_step *step)
{
    struct snapshot *snapshot = state;
    const struct gct_heap_model *model = snapshot->findings->model;
    if (!gct_is_marking(&snapshot->findings->model->collector) || !has_snapshot(snapshot) ||
        step->is_late ||
        gct_is_unordered(model, step->event, snapshot->first_mark, snapshot->marking_thread))
        return;
    if (step->event->kind == GCT_EV_store)
        note_value(snapshot, step, gct_map_at(&model->objects, step->event->as.store.old_value),
                   true);
    note_value(snapshot, step, step->object, false);
}

/* An overwritten value shows the fault itself, and a stored one only its result. */
static int compare_stores(const void *left, const void *right)
{
    const struct store *a = left;
    const struct store *b = right;
    int order = gct_order(b->overwrites, a->overwrites);
    return order != 0 ? order : gct_order(a->entry, b->entry);
}

static void end_tracing(void *state)
{
    struct snapshot *snapshot = state;
    const struct gct_heap_model *model = snapshot->findings->model;
    if (model->collector.nested.is_open)
        return;
    g_autoptr(GList) stores =
        has_snapshot(snapshot) ? g_hash_table_get_values(snapshot->stores) : NULL;
    stores = g_list_sort(stores, compare_stores);
    for (const GList *link = stores; link; link = link->next) {
        const struct store *store = link->data;
        const struct gct_object *object = gct_map_at(&model->objects, store->address);
        if (!object || object->id != store->id || object->flags & GCT_OBJECT_UNTRACED ||
            !gct_decides_liveness(&model->collector, object->generation))
            continue;
        snapshot->findings->judged[GCT_BARRIER_HONOURED]++;
        if (!is_owed_a_mark(model, object) || !gct_is_white(model, object))
            continue;
        gct_add_finding(snapshot->findings,
                        (struct gct_finding){
                            GCT_BARRIER_HONOURED,
                            store->overwrites ? GCT_OVERWRITTEN_NOT_MARKED : GCT_STORED_NOT_MARKED,
                            store->address, object->vtable, .involved = {store->slot},
                            .evidence = GCT_EVIDENCE(store->entry), .wanted_lookup = GCT_LOOK_AHEAD,
                            .slot = store->slot, .holder = store->holder});
    }
    forget(snapshot);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_wbarrier, note_store},      {GCT_EV_store, note_store}, {GCT_EV_mark, begin_snapshot},
    {GCT_EV_scan_root, begin_snapshot}, {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_snapshot_barrier_rules = {
    create,           destroy,
    handlers,         .end_tracing = end_tracing,
    .forget = forget, .forgets_on_abort = true};
