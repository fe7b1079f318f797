/* Keeps the stores that are made during marking, and reports those whose values are lost. */
#include "analyze/replay/check/barriers/barrier_incremental.h"

#include "analyze/replay/check/barriers/pending_references.h"

struct incremental {
    struct gct_findings *findings;
    struct gct_pending_references references;
    /* The ids of the objects that the outer collection has scanned. This only improves a finding,
     * so it is NULL unless the design declares the barrier and `scan_begin` is promised. */
    GHashTable *scanned;
    /* A value that was born during marking may survive without a mark, unless the design says
     * otherwise. This maps the id of such a value to the finding to make if the sweep frees it. */
    GHashTable *undecided;
    bool has_undecided; /* this saves a call for each object that is freed */
};

static void *create(struct gct_findings *findings)
{
    const struct gct_guarantees *guarantees = findings->model->guarantees;
    if (!findings->applies[GCT_BARRIER_HONOURED] || guarantees->deviations.has_unlogged_scans ||
        (guarantees->design.is_declared &&
         !(guarantees->design.barriers & GCT_BARRIER_INCREMENTAL_UPDATE)))
        return NULL;
    struct incremental *incremental = g_new(struct incremental, 1);
    *incremental = (struct incremental){
        .findings = findings,
        .undecided = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    if (guarantees->design.is_declared && guarantees->promised[GCT_EV_scan_begin])
        incremental->scanned = g_hash_table_new(NULL, NULL);
    gct_pending_init(&incremental->references, findings);
    return incremental;
}

static void destroy(void *state)
{
    struct incremental *incremental = state;
    gct_pending_clear(&incremental->references);
    g_hash_table_unref(incremental->undecided);
    g_clear_pointer(&incremental->scanned, g_hash_table_unref);
    g_free(incremental);
}

static void forget(void *state)
{
    struct incremental *incremental = state;
    gct_pending_remove_all(&incremental->references);
    g_hash_table_remove_all(incremental->undecided);
}

/* Whether the outer collection may be done with the object, so that it needs a barrier to look at
 * it again. Only a mark shows that for a young object, which nested collections also trace. */
static bool may_be_black(const struct gct_heap_model *model, const struct gct_object *object)
{
    const struct gct_collection_state *outer = &model->collector.outer;
    if (object->generation < outer->generation && object->survived_at > outer->begin_entry)
        return true;
    return object->generation > outer->generation || !gct_is_white(model, object);
}

static void note_store(void *state, const struct gct_step *step)
{
    struct incremental *incremental = state;
    struct gct_heap_model *model = incremental->findings->model;
    if (!gct_is_marking(&model->collector))
        return;
    const struct gct_object *holder = gct_holder_of(model, step);
    gct_pending_note_store(&incremental->references, step, holder);
    const struct gct_object *value = step->object;
    if (!value || step->is_late || step->violation != GCT_ADDRESS_IS_VALID ||
        value->generation > model->collector.outer.generation || gct_has_survived(model, value))
        return;
    if (holder && may_be_black(model, holder))
        gct_pending_add(&incremental->references, gct_slot_event_of(step), holder, value)
            ->is_doubtful = holder->generation == GCT_NO_GENERATION;
}

/* Whether a scan may follow a store or race with one. The scans of a nested collection do not
 * count, because they mark nothing for the outer one. */
static bool may_be_rescan(const struct incremental *incremental, const struct gct_step *step)
{
    const struct gct_collector_state *collector = &incremental->findings->model->collector;
    return (incremental->references.is_used || collector->world != GCT_WORLD_STOPPED) &&
           gct_is_marking(collector) &&
           (!collector->nested.is_open || gct_is_background(collector, step->event));
}

static void note_slot_scan(void *state, const struct gct_step *step)
{
    struct incremental *incremental = state;
    struct gct_heap_model *model = incremental->findings->model;
    struct gct_pending_references *references = &incremental->references;
    if (!may_be_rescan(incremental, step))
        return;
    struct gct_pending_reference *reference =
        gct_pending_note_slot_scan(references, step, gct_holder_of(model, step));
    if (reference) {
        incremental->findings->judged[GCT_BARRIER_HONOURED]++;
        gct_pending_remove(references, reference);
    }
}

static void note_object_scan(void *state, const struct gct_step *step)
{
    struct incremental *incremental = state;
    if (incremental->scanned && step->object &&
        gct_is_marking(&incremental->findings->model->collector))
        g_hash_table_add(incremental->scanned, GCT_KEY(step->object->id));
    if (may_be_rescan(incremental, step))
        gct_pending_note_object_scan(&incremental->references, step);
}

static void note_weak_link(void *state, const struct gct_step *step)
{
    struct incremental *incremental = state;
    gct_pending_note_weak_link(&incremental->references, step);
}

static void note_move(void *state, const struct gct_step *step)
{
    struct incremental *incremental = state;
    gct_pending_note_move(&incremental->references, step, false);
    if (step->object && incremental->has_undecided)
        g_hash_table_remove(incremental->undecided, GCT_KEY(step->object->id));
}

static bool survives(const struct gct_heap_model *model, const struct gct_object *object)
{
    return object->generation > model->collector.outer.generation ? gct_is_alive(model, object)
                                                                  : gct_has_survived(model, object);
}

/* Whether the collection has marked the object and never scanned it, which no barrier can mend. */
static bool is_left_gray(const struct incremental *incremental, const struct gct_object *object)
{
    const struct gct_collection_state *outer = &incremental->findings->model->collector.outer;
    return incremental->scanned && object->survived_by == GCT_EV_mark &&
           object->generation <= outer->generation && object->arrived_at < outer->begin_entry &&
           !g_hash_table_contains(incremental->scanned, GCT_KEY(object->id));
}

static void report(struct incremental *incremental, const struct gct_pending_reference *reference,
                   const struct gct_object *holder, const struct gct_object *value)
{
    const struct gct_heap_model *model = incremental->findings->model;
    const struct gct_finding finding = gct_finding_about_reference(
        &incremental->references, reference, GCT_BARRIER_HONOURED,
        is_left_gray(incremental, holder) ? GCT_HOLDER_LEFT_GRAY : GCT_STORE_NOT_TRACED);
    bool is_proven = gct_is_proven_overlooked(&incremental->references, reference);
    if (is_proven && gct_is_white(model, value)) {
        gct_pending_report(&incremental->references, &finding);
        return;
    }
    gct_add_suspicion(incremental->findings, &finding);
    const struct gct_finding *other =
        g_hash_table_lookup(incremental->undecided, GCT_KEY(value->id));
    if (is_proven && !model->guarantees->design.frees_without_tracing &&
        (!other || other->evidence.entries[0] > reference->entry))
        g_hash_table_insert(incremental->undecided, GCT_KEY(value->id),
                            g_memdup2(&finding, sizeof finding));
}

/* Judges a store at the end of tracing. Returns false, since no store outlasts its collection. */
static bool check_store(void *state, struct gct_pending_reference *reference)
{
    struct incremental *incremental = state;
    const struct gct_heap_model *model = incremental->findings->model;
    const struct gct_pending_references *references = &incremental->references;
    const struct gct_object *holder = gct_find_followed(references, reference->holder);
    const struct gct_object *value = gct_find_followed(references, reference->value);
    if (!holder || !value || !survives(model, holder) ||
        !gct_decides_liveness(&model->collector, value->generation))
        return false;
    incremental->findings->judged[GCT_BARRIER_HONOURED]++;
    if (survives(model, value) ||
        gct_may_have_been_scanned(references, reference, reference->entry))
        return false;
    /* The marker may have been in the middle of the holder. It then read the slot after the store,
     * and logged nothing if the program had cleared it by then. */
    reference->is_doubtful |= reference->holder->slot_scanned_at > reference->entry ||
                              gct_is_contested(references, reference);
    report(incremental, reference, holder, value);
    return false;
}

static void end_tracing(void *state)
{
    struct incremental *incremental = state;
    g_hash_table_remove_all(incremental->undecided);
    if (!incremental->findings->model->collector.nested.is_open)
        gct_pending_filter(&incremental->references, check_store, incremental);
    incremental->has_undecided = g_hash_table_size(incremental->undecided) > 0;
}

static void note_removal(void *state, const struct gct_object *object, const struct gct_step *step)
{
    struct incremental *incremental = state;
    if (!incremental->has_undecided)
        return;
    const struct gct_finding *lost =
        g_hash_table_lookup(incremental->undecided, GCT_KEY(object->id));
    if (lost && step->role == GCT_EVENT_ROLE_FREE)
        gct_add_finding(incremental->findings, *lost);
    g_hash_table_remove(incremental->undecided, GCT_KEY(object->id));
}

/* A collection that replaces the outer one starts its marking afresh. */
static void begin_collection(void *state, const struct gct_step *step)
{
    struct incremental *incremental = state;
    if (gct_begins_nested_collection(&incremental->findings->model->collector, step->event))
        return;
    gct_pending_remove_all(&incremental->references);
    if (incremental->scanned)
        g_hash_table_remove_all(incremental->scanned);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_wbarrier, note_store},
    {GCT_EV_store, note_store},
    {GCT_EV_scan_process_reference, note_slot_scan},
    {GCT_EV_scan_root, note_slot_scan},
    {GCT_EV_scan_begin, note_object_scan},
    {GCT_EV_ephemeron_ref, note_object_scan},
    {GCT_EV_dislink_add, note_weak_link},
    {GCT_EV_dislink_remove, note_weak_link},
    {GCT_EV_copy, note_move},
    {GCT_EV_collection_begin, begin_collection},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_incremental_barrier_rules = {create,
                                                             destroy,
                                                             handlers,
                                                             .end_tracing = end_tracing,
                                                             .removed = note_removal,
                                                             .forget = forget,
                                                             .forgets_on_abort = true};
