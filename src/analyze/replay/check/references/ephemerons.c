/* Keeps the pairs that the collection under way has visited, and judges them when tracing ends.
 *
 * The addresses are looked up only then. One from before a move still leads to the memory that the
 * object has left, and one from after it leads to the copy, and either shows that it survived. */
#include "analyze/replay/check/references/ephemerons.h"

#include "analyze/replay/check/references/registered_roots.h"

struct ephemerons {
    struct gct_findings *findings;
    GHashTable *pairs;   /* a set of struct pair, with the latest visit to each key of each table */
    GHashTable *changed; /* from the id of a table to the last entry that may have changed it */
    uint64_t resumed_at; /* the last sign that the program ran, and may have changed any table */
    uint64_t first_queued_at; /* the collection's first `finalizer_queue`, or GCT_NO_ENTRY */
    struct gct_registered_roots roots;
};

/* `entry` comes first so that gct_compare_keys can sort these. */
struct pair {
    uint64_t entry;
    uint64_t table;
    uint64_t key;
    uint64_t value;
    /* If this is false, `table` is a node of the collector's own list, which has only live tables.
     */
    bool is_in_object;
};

static guint hash_pair(const void *data)
{
    const struct pair *pair = data;
    return gct_hash_pair(pair->table, pair->key);
}

static gboolean is_same_pair(const void *left, const void *right)
{
    const struct pair *a = left;
    const struct pair *b = right;
    return a->table == b->table && a->key == b->key;
}

static void *create(struct gct_findings *findings)
{
    if (!findings->expects_events[GCT_EPHEMERON_HOLDS])
        return NULL;
    struct ephemerons *ephemerons = g_new(struct ephemerons, 1);
    *ephemerons = (struct ephemerons){
        .findings = findings,
        .pairs = g_hash_table_new_full(hash_pair, is_same_pair, g_free, NULL),
        .changed = g_hash_table_new(NULL, NULL),
        .first_queued_at = GCT_NO_ENTRY,
    };
    gct_registered_roots_init(&ephemerons->roots);
    return ephemerons;
}

static void destroy(void *state)
{
    struct ephemerons *ephemerons = state;
    gct_registered_roots_clear(&ephemerons->roots);
    g_hash_table_unref(ephemerons->changed);
    g_hash_table_unref(ephemerons->pairs);
    g_free(ephemerons);
}

static void forget(void *state)
{
    struct ephemerons *ephemerons = state;
    g_hash_table_remove_all(ephemerons->pairs);
    g_hash_table_remove_all(ephemerons->changed);
    ephemerons->first_queued_at = GCT_NO_ENTRY;
}

static void interrupt(void *state, const struct gct_step *step)
{
    (void)step;
    forget(state);
}

/* Returns `object` if it was at its address when the pair was visited, and otherwise NULL. */
static const struct gct_object *as_visited(const struct gct_heap_model *model,
                                           const struct pair *pair, const struct gct_object *object)
{
    if (!object || object->flags & GCT_OBJECT_UNCERTAIN || object->id > pair->entry)
        return NULL;
    return object->arrived_at < pair->entry || !model->guarantees->has_exact_order ? object : NULL;
}

static bool survives(const struct gct_heap_model *model, const struct gct_object *object)
{
    const struct gct_collection_state *current = gct_current_collection(&model->collector);
    if (object->generation <= current->generation && !current->has_finished_tracing)
        return gct_has_survived(model, object);
    return gct_is_alive(model, object) &&
           (object->generation != GCT_NO_GENERATION || model->guarantees->design.is_declared);
}

static void report(struct gct_findings *findings, const struct pair *pair,
                   const struct gct_object *value)
{
    struct gct_finding finding =
        gct_finding_about(GCT_EPHEMERON_HOLDS, GCT_EPHEMERON_VALUE_LOST, value, pair->entry);
    finding.holder = pair->table;
    finding.other_address = pair->key;
    gct_add_finding(findings, finding);
}

/* Whether the table may have lost the pair since the visit. */
static bool may_be_gone(const struct ephemerons *ephemerons, const struct pair *pair,
                        const struct gct_object *table, const struct gct_object *key)
{
    uint64_t changed_at =
        table ? GPOINTER_TO_SIZE(g_hash_table_lookup(ephemerons->changed, GCT_KEY(table->id))) : 0;
    /* Some collectors clear a pair before they resurrect its key for a finalizer. */
    uint64_t queued_at = ephemerons->first_queued_at;
    return pair->entry < MAX(changed_at, ephemerons->resumed_at) ||
           (pair->entry < queued_at && queued_at < key->survived_at);
}

static void judge_pair(struct ephemerons *ephemerons, const struct pair *pair)
{
    const struct gct_heap_model *model = ephemerons->findings->model;
    const struct gct_object_map *objects = &model->objects;
    const struct gct_object *table = as_visited(model, pair, gct_map_around(objects, pair->table));
    const struct gct_object *key = as_visited(model, pair, gct_map_at(objects, pair->key));
    const struct gct_object *value = as_visited(model, pair, gct_map_at(objects, pair->value));
    if (!key || !value || !survives(model, key) ||
        (table ? !survives(model, table) : pair->is_in_object) ||
        !gct_decides_liveness(&model->collector, value->generation))
        return;
    /* If the key was alive at the visit, the value had to be kept then and there. */
    bool had_live_key =
        key->survived_at < pair->entry && (!table || table->survived_at < pair->entry);
    if (!had_live_key && may_be_gone(ephemerons, pair, table, key))
        return;
    ephemerons->findings->judged[GCT_EPHEMERON_HOLDS]++;
    if (gct_current_collection(&model->collector)->has_finished_tracing
            ? gct_is_dead(model, value)
            : gct_is_white(model, value))
        report(ephemerons->findings, pair, value);
}

static void note_pair(void *state, const struct gct_step *step)
{
    struct ephemerons *ephemerons = state;
    const struct gct_heap_model *model = ephemerons->findings->model;
    const struct gct_collection_state *current = gct_current_collection(&model->collector);
    const struct gct_ephemeron_ref_fields *logged = &step->event->as.ephemeron_ref;
    if (!current->is_open || !current->saw_begin || step->is_late ||
        gct_is_background(&model->collector, step->event))
        return;
    const struct pair pair = {step->event->entry, logged->list, logged->key, logged->value,
                              gct_map_around(&model->objects, logged->list) != NULL};
    if (!current->has_finished_tracing)
        g_hash_table_add(ephemerons->pairs, g_memdup2(&pair, sizeof pair));
    else if (model->guarantees->never_moves)
        judge_pair(ephemerons, &pair);
}

static void end_tracing(void *state)
{
    struct ephemerons *ephemerons = state;
    g_autoptr(GList) pairs =
        g_list_sort(g_hash_table_get_keys(ephemerons->pairs), gct_compare_keys);
    for (const GList *link = pairs; link; link = link->next)
        judge_pair(ephemerons, link->data);
    forget(ephemerons);
}

static void note_change(struct ephemerons *ephemerons, const struct gct_object *table,
                        const struct gct_step *step)
{
    if (table && g_hash_table_size(ephemerons->pairs) > 0)
        g_hash_table_insert(ephemerons->changed, GCT_KEY(table->id), GCT_KEY(step->event->entry));
}

/* Unless overwrites are logged, a program that runs may remove a pair without an event. */
static void resume(void *state, const struct gct_step *step)
{
    struct ephemerons *ephemerons = state;
    if (!ephemerons->findings->model->guarantees->logs_overwrites)
        ephemerons->resumed_at = step->event->entry;
}

static void note_store(void *state, const struct gct_step *step)
{
    struct ephemerons *ephemerons = state;
    if (g_hash_table_size(ephemerons->pairs) == 0)
        return;
    const struct gct_object *holder = gct_holder_of(ephemerons->findings->model, step);
    /* A slot that is in no object and is no root may be in the array of any table. */
    if (holder)
        note_change(ephemerons, holder, step);
    else if (!gct_strong_roots_around(&ephemerons->roots, step->slot))
        ephemerons->resumed_at = step->event->entry;
    resume(ephemerons, step);
}

/* A table that is scanned again has its pairs logged again, if it still has them. */
static void note_scan(void *state, const struct gct_step *step)
{
    note_change(state, step->object, step);
}

/* A key may also be logged as a weak link, which the collector removes when it clears the pair. */
static void note_cleared_link(void *state, const struct gct_step *step)
{
    struct ephemerons *ephemerons = state;
    const struct gct_object_map *objects = &ephemerons->findings->model->objects;
    note_change(ephemerons, gct_map_around(objects, step->event->as.dislink_remove.link), step);
}

static void note_queued(void *state, const struct gct_step *step)
{
    struct ephemerons *ephemerons = state;
    ephemerons->first_queued_at = MIN(ephemerons->first_queued_at, step->event->entry);
}

static void note_roots(void *state, const struct gct_step *step)
{
    struct ephemerons *ephemerons = state;
    gct_registered_roots_apply(&ephemerons->roots, step->event);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_root_register, note_roots},
    {GCT_EV_root_unregister, note_roots},
    {GCT_EV_ephemeron_ref, note_pair},
    {GCT_EV_store, note_store},
    {GCT_EV_wbarrier, note_store},
    {GCT_EV_scan_begin, note_scan},
    {GCT_EV_dislink_remove, note_cleared_link},
    {GCT_EV_finalizer_queue, note_queued},
    {GCT_EV_alloc, resume},
    {GCT_EV_step_begin, resume},
    {GCT_EV_world_stopped, resume},
    {GCT_EV_collection_begin, interrupt},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_ephemerons_rules = {create,           destroy,
                                                    handlers,         .end_tracing = end_tracing,
                                                    .forget = forget, .forgets_on_abort = true};
