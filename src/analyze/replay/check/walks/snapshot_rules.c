/* Traces a snapshot from its roots while it is read, and judges the references that this reaches.
 *
 * A snapshot may list garbage, whose references may rightly dangle, and it lists its objects and
 * roots in any order. So a reference waits until its holder has been reached. Doubtful references
 * and weak roots are left out, since they need not keep anything alive. */
#include "analyze/replay/check/walks/snapshot_rules.h"

#include "analyze/replay/check/references/registered_roots.h"
#include "analyze/replay/check/walks/walk_rules.h"

struct reference {
    uint64_t holder; /* 0 for a root */
    uint64_t slot;
    uint64_t value;
    uint64_t key; /* of an ephemeron, which must be reached too; or 0 */
    uint64_t entry;
    guint next; /* one more than the index of the next that waits for the same object, or 0 */
};

struct snapshot {
    struct gct_findings *findings;
    GHashTable *strong_sources;
    struct gct_registered_roots roots;

    bool is_open;
    GArray *references;
    GHashTable *reached; /* addresses */
    GHashTable *waiting; /* from an address to one more than the index of a reference */
    /* The model adds a listed object that it does not know, so these addresses only seem valid. */
    GHashTable *absent;
    GArray *work_list; /* of guint, the indexes of references to try */
};

static void *create(struct gct_findings *findings)
{
    if (!findings->applies[GCT_REACHABLE_ALIVE] ||
        !findings->model->guarantees->has_current_snapshots)
        return NULL;
    struct snapshot *snapshot = g_new(struct snapshot, 1);
    *snapshot = (struct snapshot){
        .findings = findings,
        .strong_sources = g_hash_table_new(NULL, NULL),
        .references = g_array_new(FALSE, FALSE, sizeof(struct reference)),
        .reached = g_hash_table_new(NULL, NULL),
        .waiting = g_hash_table_new(NULL, NULL),
        .absent = g_hash_table_new(NULL, NULL),
        .work_list = g_array_new(FALSE, FALSE, sizeof(guint)),
    };
    gct_registered_roots_init(&snapshot->roots);
    return snapshot;
}

static void destroy(void *state)
{
    struct snapshot *snapshot = state;
    gct_registered_roots_clear(&snapshot->roots);
    g_array_unref(snapshot->work_list);
    g_hash_table_unref(snapshot->absent);
    g_hash_table_unref(snapshot->waiting);
    g_hash_table_unref(snapshot->reached);
    g_array_unref(snapshot->references);
    g_hash_table_unref(snapshot->strong_sources);
    g_free(snapshot);
}

static void forget(void *state)
{
    struct snapshot *snapshot = state;
    snapshot->is_open = false;
    g_array_set_size(snapshot->references, 0);
    g_hash_table_remove_all(snapshot->reached);
    g_hash_table_remove_all(snapshot->waiting);
    g_hash_table_remove_all(snapshot->absent);
}

static void end_snapshot(void *state, const struct gct_step *step)
{
    (void)step;
    forget(state);
}

static void begin_snapshot(void *state, const struct gct_step *step)
{
    (void)step;
    struct snapshot *snapshot = state;
    forget(snapshot);
    snapshot->is_open = true;
}

static void note_source(void *state, const struct gct_step *step)
{
    struct snapshot *snapshot = state;
    const struct gct_root_source_fields *source = &step->event->as.root_source;
    if (source->weak || source->conditional)
        g_hash_table_remove(snapshot->strong_sources, GCT_KEY(source->source));
    else
        g_hash_table_add(snapshot->strong_sources, GCT_KEY(source->source));
}

static void note_roots(void *state, const struct gct_step *step)
{
    struct snapshot *snapshot = state;
    gct_registered_roots_apply(&snapshot->roots, step->event);
}

/* If the trace tells kinds of root apart, a root of an unknown kind may be weak. */
static bool is_strong_root(const struct snapshot *snapshot, uint64_t slot)
{
    const struct gct_registered_range *range = gct_strong_roots_around(&snapshot->roots, slot);
    return !snapshot->findings->model->guarantees->describes_roots ||
           (range && g_hash_table_contains(snapshot->strong_sources, GCT_KEY(range->source)));
}

/* Returns whether the reference leads to a live object. */
static bool judge(const struct snapshot *snapshot, const struct reference *reference)
{
    struct gct_heap_model *model = snapshot->findings->model;
    struct gct_event event = *snapshot->findings->step->event;
    event.kind = GCT_EV_walk_reference;
    event.as.walk_reference = (struct gct_walk_reference_fields){reference->holder, reference->slot,
                                                                 reference->value, false};
    struct gct_step step;
    gct_model_resolve(model, &event, GCT_EVENT_ROLE_USE, &step);
    if (g_hash_table_contains(snapshot->absent, GCT_KEY(reference->value))) {
        step.object = step.around = NULL;
        step.violation = GCT_ADDRESS_IS_EMPTY;
    }
    /* Unlike a walk, a snapshot may be taken before the references have been updated. */
    const struct gct_collection_state *current = gct_current_collection(&model->collector);
    if (step.violation == GCT_ADDRESS_WAS_VACATED && current->is_open &&
        !current->has_finished_tracing)
        return false;
    return gct_judge_reachable(snapshot->findings, &step, reference->entry);
}

static struct reference *reference_at(const struct snapshot *snapshot, guint index)
{
    return &g_array_index(snapshot->references, struct reference, index);
}

static guint first_waiting_for(const struct snapshot *snapshot, uint64_t address)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(snapshot->waiting, GCT_KEY(address)));
}

/* Makes the reference wait for the object, unless that is 0 or has been reached. */
static bool waits_for(struct snapshot *snapshot, guint index, uint64_t address)
{
    if (address == 0 || g_hash_table_contains(snapshot->reached, GCT_KEY(address)))
        return false;
    reference_at(snapshot, index)->next = first_waiting_for(snapshot, address);
    g_hash_table_insert(snapshot->waiting, GCT_KEY(address), GUINT_TO_POINTER(index + 1));
    return true;
}

static void try_reference(struct snapshot *snapshot, guint index)
{
    const struct reference *reference = reference_at(snapshot, index);
    if (waits_for(snapshot, index, reference->holder) ||
        waits_for(snapshot, index, reference->key) ||
        g_hash_table_contains(snapshot->reached, GCT_KEY(reference->value)) ||
        !judge(snapshot, reference))
        return;
    g_hash_table_add(snapshot->reached, GCT_KEY(reference->value));
    for (guint number = first_waiting_for(snapshot, reference->value); number > 0;
         number = reference_at(snapshot, number - 1)->next)
        g_array_append_vals(snapshot->work_list, &(guint){number - 1}, 1);
    g_hash_table_remove(snapshot->waiting, GCT_KEY(reference->value));
}

static void add_reference(struct snapshot *snapshot, const struct gct_step *step,
                          struct reference reference)
{
    if (!snapshot->is_open || reference.value == 0)
        return;
    reference.entry = step->event->entry;
    g_array_append_val(snapshot->references, reference);
    try_reference(snapshot, snapshot->references->len - 1);
    for (guint i = 0; i < snapshot->work_list->len; i++)
        try_reference(snapshot, g_array_index(snapshot->work_list, guint, i));
    g_array_set_size(snapshot->work_list, 0);
}

static void note_root(void *state, const struct gct_step *step)
{
    const struct gct_snapshot_root_fields *root = &step->event->as.snapshot_root;
    if (!root->doubtful && is_strong_root(state, root->ptr))
        add_reference(state, step, (struct reference){.slot = root->ptr, .value = root->obj});
}

static void note_reference(void *state, const struct gct_step *step)
{
    const struct gct_snapshot_reference_fields *fields = &step->event->as.snapshot_reference;
    if (!fields->doubtful && fields->obj != 0)
        add_reference(
            state, step,
            (struct reference){fields->obj, fields->obj + fields->offset, .value = fields->value});
}

static void note_ephemeron(void *state, const struct gct_step *step)
{
    const struct gct_snapshot_ephemeron_fields *pair = &step->event->as.snapshot_ephemeron;
    if (pair->table != 0 && pair->key != 0)
        add_reference(state, step,
                      (struct reference){pair->table, .value = pair->value, .key = pair->key});
}

static void note_object(void *state, const struct gct_step *step)
{
    struct snapshot *snapshot = state;
    if (snapshot->is_open && step->violation == GCT_ADDRESS_IS_EMPTY)
        g_hash_table_add(snapshot->absent, GCT_KEY(step->extent.start));
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_root_source, note_source},           {GCT_EV_root_register, note_roots},
    {GCT_EV_root_unregister, note_roots},        {GCT_EV_snapshot_begin, begin_snapshot},
    {GCT_EV_snapshot_root, note_root},           {GCT_EV_snapshot_object, note_object},
    {GCT_EV_snapshot_reference, note_reference}, {GCT_EV_snapshot_ephemeron, note_ephemeron},
    {GCT_EV_snapshot_end, end_snapshot},         {GCT_EV_collection_begin, end_snapshot},
    {GCT_EV_heap_destroy, end_snapshot},         {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_snapshot_rules = {create, destroy, handlers, .forget = forget};
