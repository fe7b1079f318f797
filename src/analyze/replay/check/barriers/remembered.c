/* Keeps the references from old objects to young ones, and reports those that a minor collection
 * overlooks. */
#include "analyze/replay/check/barriers/remembered.h"

#include "analyze/replay/check/barriers/pending_references.h"

#define RECENT_TYPES 256

/* A slot whose value keeps surviving without it is given up after this many collections, so that
 * the work for a collection does not grow with the number of such slots. */
#define MAX_WAITS 8

struct remembered {
    struct gct_findings *findings;
    struct gct_pending_references references;
    bool learns_from_scans; /* a scan that finds a young value puts its slot into the set */
    /* The latest such scan stays out of the set, since the next event often promotes its value. */
    struct found_reference {
        struct gct_slot_event shown_by;
        uint64_t holder; /* 0 if there is none */
        uint64_t value;
    } latest;
    /* The last holder whose scans did not matter, and the phase event before them. Its slots come
     * in a row, and this saves a look-up for each. */
    uint64_t ignored_holder;
    uint64_t ignored_since;
    /* If the collector scans some types without events, this has the vtables whose scans it is
     * known to log. The array is a cache that saves most insertions. */
    GHashTable *scanned_types;
    uint64_t recent_types[RECENT_TYPES];
};

/* A young value that survives is old at once with sticky marks. A collector without a design that
 * promises `global_remset` names the slots itself. */
static bool learns_from_scans(const struct gct_guarantees *guarantees)
{
    return guarantees->promised[GCT_EV_wbarrier] && !guarantees->deviations.has_unlogged_scans &&
           (guarantees->design.is_declared ? guarantees->design.ageing != GCT_AGE_BY_SURVIVAL
                                           : !guarantees->promised[GCT_EV_global_remset]);
}

static void *create(struct gct_findings *findings)
{
    const struct gct_guarantees *guarantees = findings->model->guarantees;
    if (!findings->applies[GCT_REMEMBERED_SCANNED] || guarantees->oldest_generation == 0)
        return NULL;
    struct remembered *remembered = g_new(struct remembered, 1);
    *remembered = (struct remembered){
        .findings = findings,
        .learns_from_scans = learns_from_scans(guarantees),
        .scanned_types = g_hash_table_new(NULL, NULL),
    };
    gct_pending_init(&remembered->references, findings);
    return remembered;
}

static void destroy(void *state)
{
    struct remembered *remembered = state;
    gct_pending_clear(&remembered->references);
    g_hash_table_unref(remembered->scanned_types);
    g_free(remembered);
}

static void forget(void *state)
{
    struct remembered *remembered = state;
    gct_pending_remove_all(&remembered->references);
    remembered->latest.holder = 0;
}

static bool is_from_store(const struct gct_pending_reference *reference)
{
    return gct_is_store(reference->event_kind);
}

static bool has_young_value(const struct gct_step *step)
{
    return step->object && step->object->generation == 0 && !step->is_late &&
           step->violation == GCT_ADDRESS_IS_VALID;
}

/* When the collection under way condemned the young generation. */
static uint64_t start_of(const struct gct_heap_model *model)
{
    return model->collector.generations[0].condemned_at;
}

static bool is_checkable_minor(const struct gct_collector_state *collector)
{
    return gct_decides_liveness(collector, 0) && gct_current_collection(collector)->generation == 0;
}

static void add_latest(struct remembered *remembered)
{
    struct found_reference *latest = &remembered->latest;
    if (latest->holder == 0)
        return;
    const struct gct_object_map *objects = &remembered->findings->model->objects;
    const struct gct_object *holder = gct_map_at(objects, latest->holder);
    const struct gct_object *value = gct_map_at(objects, latest->value);
    if (holder && value &&
        (!(value->flags & GCT_OBJECT_MOVED) || gct_is_followed(&remembered->references, value)))
        gct_pending_add(&remembered->references, latest->shown_by, holder, value)->is_doubtful =
            holder->generation == GCT_NO_GENERATION;
    latest->holder = 0;
}

static void note_store(void *state, const struct gct_step *step)
{
    struct remembered *remembered = state;
    struct gct_heap_model *model = remembered->findings->model;
    const struct gct_declared_design *design = &model->guarantees->design;
    /* Most stores are into the nursery, and this saves the search for their holders. */
    if (!design->is_declared && step->slot != 0 && step->holder == 0 &&
        gct_space_around(model, step->slot)->generation == 0)
        return;
    const struct gct_object *holder = gct_holder_of(model, step);
    add_latest(remembered);
    gct_pending_note_store(&remembered->references, step, holder);
    if (!holder || !has_young_value(step) ||
        (holder->generation == 0 && design->ageing != GCT_AGE_BY_PROMOTION) ||
        (holder->generation == GCT_NO_GENERATION && !design->is_declared))
        return;
    /* The barrier ignores a store into a young object, which may yet be promoted. An object that is
     * never collected may be treated as a root. */
    gct_pending_add(&remembered->references, gct_slot_event_of(step), holder, step->object)
        ->is_doubtful = holder->generation == 0 || holder->generation == GCT_NO_GENERATION;
}

static void note_type(struct remembered *remembered, uint64_t vtable)
{
    uint64_t *recent = &remembered->recent_types[vtable / 8 % RECENT_TYPES];
    if (*recent != vtable)
        g_hash_table_add(remembered->scanned_types, GCT_KEY(vtable));
    *recent = vtable;
}

/* Whether the object was old when the collection under way began, and the collection has left it
 * alone. One that it has marked or moved is traced like a young one. */
static bool is_old(const struct gct_heap_model *model, const struct gct_object *object)
{
    return object->generation > 0 && object->arrived_at < start_of(model) &&
           object->survived_at < start_of(model);
}

/* Whether the current minor collection has to scan the slot. A reference that was logged during
 * this collection is left for the next one. */
static bool is_owed(const struct remembered *remembered,
                    const struct gct_pending_reference *reference)
{
    const struct gct_heap_model *model = remembered->findings->model;
    const struct gct_deviations *deviations = &model->guarantees->deviations;
    if (reference->entry > start_of(model))
        return false;
    const struct gct_object *holder = gct_find_followed(&remembered->references, reference->holder);
    const struct gct_object *value = gct_find_followed(&remembered->references, reference->value);
    if (!holder || !value || !gct_is_alive(model, holder) || gct_is_dead(model, value) ||
        is_old(model, value) || holder->generation == 0 ||
        (is_from_store(reference) && reference->place.position < deviations->store_slot_slack))
        return false;
    /* A concurrent marker may mark an old holder at any time. */
    if (model->collector.nested.is_open ? holder->arrived_at > start_of(model)
                                        : !is_old(model, holder))
        return false;
    return !deviations->has_unlogged_scans ||
           g_hash_table_contains(remembered->scanned_types, GCT_KEY(holder->vtable));
}

/* Returns false if the reference has to stay, because this collection has itself remembered it. */
static bool cross_off(struct remembered *remembered, struct gct_pending_reference *reference)
{
    const struct gct_heap_model *model = remembered->findings->model;
    if (reference->event_kind == GCT_EV_global_remset && reference->entry > start_of(model))
        return false;
    remembered->findings->judged[GCT_REMEMBERED_SCANNED] +=
        is_checkable_minor(&model->collector) && is_owed(remembered, reference);
    gct_pending_remove(&remembered->references, reference);
    return true;
}

/* Whether a scan at this point can be one of the remembered set. A collector may also process that
 * set between collections, when it is full. */
static bool may_scan_remembered_set(const struct gct_collector_state *collector)
{
    const struct gct_collection_state *current = gct_current_collection(collector);
    return !current->is_open ||
           (collector->generations[0].is_condemned && !current->has_finished_tracing);
}

/* Whether a scan shows a reference that may lead from an old object to a young one at the next
 * collection. If the program runs before this one ends, it may clear the slot before the collector
 * decides what to remember. */
static bool may_have_to_be_remembered(const struct gct_heap_model *model,
                                      const struct gct_step *step, const struct gct_object *holder)
{
    const struct gct_collection_state *current = gct_current_collection(&model->collector);
    bool stays_young = holder->generation == 0 && holder->arrived_at > start_of(model) &&
                       model->guarantees->design.ageing != GCT_AGE_BY_PROMOTION;
    bool is_holders_slot =
        model->guarantees->design.is_declared || gct_range_contains(holder->extent, step->slot);
    return has_young_value(step) && !stays_young && is_holders_slot && current->is_open &&
           !current->is_concurrent && !step->is_background &&
           step->event->kind == GCT_EV_scan_process_reference;
}

static void note_slot_scan(void *state, const struct gct_step *step)
{
    struct remembered *remembered = state;
    struct gct_heap_model *model = remembered->findings->model;
    const struct gct_deviations *deviations = &model->guarantees->deviations;
    const struct gct_collection_state *current = gct_current_collection(&model->collector);
    if (step->holder != 0 && step->holder == remembered->ignored_holder &&
        remembered->ignored_since == model->collector.phase_entry)
        return;
    const struct gct_object *holder = gct_holder_of(model, step);
    if (holder && deviations->has_unlogged_scans)
        note_type(remembered, holder->vtable);
    if (!may_scan_remembered_set(&model->collector) ||
        (holder && !remembered->learns_from_scans && current->is_open &&
         (holder->arrived_at > start_of(model) || holder->generation <= current->generation))) {
        remembered->ignored_holder = step->holder;
        remembered->ignored_since = model->collector.phase_entry;
        return;
    }
    struct gct_pending_references *references = &remembered->references;
    add_latest(remembered);
    struct gct_pending_reference *reference = gct_pending_note_slot_scan(references, step, holder);
    if (reference && !cross_off(remembered, reference))
        return;
    if (deviations->store_slot_slack > 0) {
        reference = gct_pending_find(references, step->slot + deviations->store_slot_slack, holder);
        if (reference && is_from_store(reference))
            cross_off(remembered, reference);
    }

    if (remembered->learns_from_scans && holder && may_have_to_be_remembered(model, step, holder))
        remembered->latest = (struct found_reference){gct_slot_event_of(step), holder->extent.start,
                                                      step->extent.start};
}

static void note_object_scan(void *state, const struct gct_step *step)
{
    struct remembered *remembered = state;
    const struct gct_heap_model *model = remembered->findings->model;
    /* Without a design every scanned reference is strong, so if even nulls are logged, each slot
     * has to have a scan of its own. */
    if (!model->guarantees->design.is_declared && remembered->references.logs_null_scans)
        return;
    if (may_scan_remembered_set(&model->collector))
        gct_pending_note_object_scan(&remembered->references, step);
}

static void note_weak_link(void *state, const struct gct_step *step)
{
    struct remembered *remembered = state;
    gct_pending_note_weak_link(&remembered->references, step);
}

static void note_move(void *state, const struct gct_step *step)
{
    struct remembered *remembered = state;
    bool may_stay_young =
        step->space->generation == 0 ||
        remembered->findings->model->guarantees->design.ageing == GCT_AGE_BY_PROMOTION;
    if (!may_stay_young && step->extent.start == remembered->latest.value)
        remembered->latest.holder = 0;
    add_latest(remembered);
    gct_pending_note_move(&remembered->references, step,
                          remembered->learns_from_scans && may_stay_young);
}

static void report(struct remembered *remembered, const struct gct_pending_reference *reference,
                   bool has_moved)
{
    enum gct_violation violation = GCT_SURVIVOR_NOT_SCANNED;
    if (is_from_store(reference))
        violation = reference->waits > 0 ? GCT_STORE_NOT_KEPT : GCT_STORE_NOT_SCANNED;
    else if (reference->event_kind == GCT_EV_global_remset)
        violation = GCT_REMEMBERED_NOT_SCANNED;
    struct gct_finding finding = gct_finding_about_reference(&remembered->references, reference,
                                                             GCT_REMEMBERED_SCANNED, violation);
    if (has_moved) {
        finding.has_moved = true;
        finding.address = reference->value->previous_address;
    }
    /* A collector without a design is taken to log the scan of every slot that it remembers. */
    if (gct_is_proven_overlooked(&remembered->references, reference) ||
        !(remembered->findings->model->guarantees->design.is_declared || reference->is_doubtful))
        gct_pending_report(&remembered->references, &finding);
    else
        gct_add_suspicion(remembered->findings, &finding);
}

/* Whether a scan of the holder has dealt with the reference. */
static bool is_rescanned(const struct remembered *remembered,
                         const struct gct_pending_reference *reference)
{
    uint64_t start = start_of(remembered->findings->model);
    if (is_from_store(reference))
        return gct_may_have_been_scanned(&remembered->references, reference, reference->entry);
    return reference->entry < start &&
           gct_may_have_been_scanned(&remembered->references, reference, start);
}

/* Judges a reference at the end of a minor collection. Returns whether to keep it for the next. */
static bool check_after_minor(void *state, struct gct_pending_reference *reference)
{
    struct remembered *remembered = state;
    const struct gct_heap_model *model = remembered->findings->model;
    if (reference->entry > start_of(model)) {
        reference->is_doubtful |= gct_current_collection(&model->collector)->is_concurrent;
        return !is_rescanned(remembered, reference);
    }
    if (!is_owed(remembered, reference))
        return false;
    remembered->findings->judged[GCT_REMEMBERED_SCANNED] += reference->waits == 0;
    if (is_rescanned(remembered, reference))
        return false;
    const struct gct_object *value = gct_find_followed(&remembered->references, reference->value);
    bool has_moved = value->arrived_at > start_of(model);
    if (has_moved || (value->generation == 0 && gct_is_white(model, value)) ||
        reference->event_kind == GCT_EV_global_remset) {
        report(remembered, reference, has_moved);
        return false;
    }
    /* A thread may be stopped after logging a store and before making it. Its stack then pins the
     * value, and the store is as good as new. Otherwise the collector has chosen to do without the
     * slot, so it would not notice if the program cleared it. */
    reference->is_doubtful |= !is_from_store(reference) || !(value->flags & GCT_OBJECT_PINNED);
    return ++reference->waits < MAX_WAITS;
}

/* Returns whether to keep a reference at the end of any other collection. That collection has
 * traced the holders, so only what it has itself found is still known. */
static bool keep_after_major(void *state, struct gct_pending_reference *reference)
{
    const struct remembered *remembered = state;
    const struct gct_heap_model *model = remembered->findings->model;
    reference->is_doubtful |= reference->event_kind != GCT_EV_global_remset &&
                              gct_current_collection(&model->collector)->is_concurrent;
    return reference->entry > start_of(model) && !is_from_store(reference);
}

static void end_tracing(void *state)
{
    struct remembered *remembered = state;
    bool is_minor = is_checkable_minor(&remembered->findings->model->collector);
    add_latest(remembered);
    gct_pending_filter(&remembered->references, is_minor ? check_after_minor : keep_after_major,
                       remembered);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_wbarrier, note_store},
    {GCT_EV_store, note_store},
    {GCT_EV_global_remset, note_store},
    {GCT_EV_scan_process_reference, note_slot_scan},
    {GCT_EV_scan_root, note_slot_scan},
    {GCT_EV_scan_begin, note_object_scan},
    {GCT_EV_ephemeron_ref, note_object_scan},
    {GCT_EV_dislink_add, note_weak_link},
    {GCT_EV_dislink_remove, note_weak_link},
    {GCT_EV_copy, note_move},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_remembered_rules = {create,           destroy,
                                                    handlers,         .end_tracing = end_tracing,
                                                    .forget = forget, .forgets_on_abort = true};
