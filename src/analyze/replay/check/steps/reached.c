/* Keeps the obligations of the collection under way, and reports those that it does not meet. */
#include "analyze/replay/check/steps/reached.h"

struct reached {
    struct gct_findings *findings;
    GArray *scanned;   /* obligations from scans; some may have been met since they were added */
    GArray *staged;    /* obligations from `pin_stage` */
    GArray *suspended; /* during a nested collection: those from the scans of the outer one */
    bool has_design;
    uint64_t scans; /* those of this collection that will have been judged when its tracing ends */
    guint prune_at; /* when `scanned` grows to this length, those that were met are removed */
    /* The obligation from the latest scan stays out of the array, because the next event usually
     * meets it. */
    struct obligation {
        uint64_t address; /* of the object; 0 if there is no obligation */
        uint64_t entry;
        uint64_t slot;
        uint64_t holder;
        bool is_root;
    } latest;
};

#define MIN_PRUNED_LENGTH 4096U

static void *create(struct gct_findings *findings)
{
    if (!findings->applies[GCT_REACHED_SURVIVES] && !findings->applies[GCT_STAGED_PINNED])
        return NULL;
    struct reached *reached = g_new(struct reached, 1);
    *reached = (struct reached){
        .findings = findings,
        .scanned = g_array_new(FALSE, FALSE, sizeof(struct obligation)),
        .staged = g_array_new(FALSE, FALSE, sizeof(struct obligation)),
        .suspended = g_array_new(FALSE, FALSE, sizeof(struct obligation)),
        .has_design = findings->model->guarantees->design.is_declared,
        .prune_at = MIN_PRUNED_LENGTH,
    };
    return reached;
}

static void destroy(void *state)
{
    struct reached *reached = state;
    g_array_unref(reached->scanned);
    g_array_unref(reached->staged);
    g_array_unref(reached->suspended);
    g_free(reached);
}

static struct obligation *obligation_at(const GArray *obligations, guint index)
{
    return &g_array_index(obligations, struct obligation, index);
}

static struct gct_object *object_of(const struct reached *reached,
                                    const struct obligation *obligation)
{
    return gct_map_at(&reached->findings->model->objects, obligation->address);
}

/* Drops the obligations of the innermost collection. */
static void drop_obligations(struct reached *reached)
{
    for (guint i = 0; i < reached->staged->len; i++) {
        struct gct_object *object = object_of(reached, obligation_at(reached->staged, i));
        if (object)
            object->flags &= (uint16_t)~GCT_OBJECT_STAGED;
    }
    g_array_set_size(reached->staged, 0);
    g_array_set_size(reached->scanned, 0);
    reached->prune_at = MIN_PRUNED_LENGTH;
    reached->latest.address = 0;
    reached->scans = 0;
}

static void forget(void *state)
{
    struct reached *reached = state;
    drop_obligations(reached);
    g_array_set_size(reached->suspended, 0);
}

/* While the program runs during marking, it may free the object or make it immortal, and the
 * collector may promote it. Each of those settles the obligation as well as a mark does. */
static bool is_unmet(const struct reached *reached, const struct obligation *obligation)
{
    const struct gct_heap_model *model = reached->findings->model;
    const struct gct_object *object = object_of(reached, obligation);
    if (!reached->has_design)
        return !object || !gct_has_survived(model, object);
    return object && object->arrived_at < obligation->entry && gct_is_white(model, object) &&
           gct_decides_liveness(&model->collector, object->generation);
}

/* Removes the obligations from scans that have been met. */
static void prune(struct reached *reached)
{
    GArray *obligations = reached->scanned;
    guint left = 0;
    for (guint i = 0; i < obligations->len; i++)
        if (is_unmet(reached, obligation_at(obligations, i)))
            *obligation_at(obligations, left++) = *obligation_at(obligations, i);
    g_array_set_size(obligations, left);
    reached->prune_at = MAX(2 * left, MIN_PRUNED_LENGTH);
}

static void store_latest(struct reached *reached)
{
    if (reached->latest.address != 0)
        g_array_append_val(reached->scanned, reached->latest);
    if (reached->scanned->len >= reached->prune_at)
        prune(reached);
}

static void note_scan(void *state, const struct gct_step *step)
{
    struct reached *reached = state;
    if (step->extent.start == 0)
        return;
    struct gct_heap_model *model = reached->findings->model;
    const struct gct_object *object = step->object;
    uint8_t generation =
        object ? object->generation : gct_space_around(model, step->extent.start)->generation;
    if (!gct_decides_liveness(&model->collector, generation) || step->is_background ||
        step->violation != GCT_ADDRESS_IS_VALID || (!object && reached->has_design) ||
        gct_current_collection(&model->collector)->has_finished_tracing)
        return;
    if (object && !gct_is_white(model, object)) {
        /* An object that can survive without a mark would not have been reported in any case. */
        reached->scans += !(object->flags & GCT_OBJECT_UNTRACED);
        return;
    }
    reached->scans++;
    store_latest(reached);
    reached->latest = (struct obligation){step->extent.start, step->event->entry, step->slot,
                                          gct_address_of_holder(model, step),
                                          step->event->kind == GCT_EV_scan_root};
}

static void note_stage(void *state, const struct gct_step *step)
{
    struct reached *reached = state;
    const struct gct_event *event = step->event;
    struct gct_heap_model *model = reached->findings->model;
    const struct gct_pin_stage_fields *stage = &event->as.pin_stage;
    struct gct_object *object = gct_map_around(&model->objects, stage->addr);
    if (!object || object->generation != 0 || !gct_decides_liveness(&model->collector, 0) ||
        object->flags & (GCT_OBJECT_STAGED | GCT_OBJECT_UNCERTAIN) || gct_is_dead(model, object) ||
        object->arrived_at > gct_generation_state_of(model, object)->condemned_at)
        return;
    object->flags |= GCT_OBJECT_STAGED;
    struct obligation obligation = {object->extent.start, event->entry, .slot = stage->addr_ptr};
    g_array_append_val(reached->staged, obligation);
}

static struct gct_finding about_staged(enum gct_violation violation,
                                       const struct obligation *obligation,
                                       const struct gct_object *object)
{
    return (struct gct_finding){GCT_STAGED_PINNED,
                                violation,
                                obligation->address,
                                object->vtable,
                                .involved = {obligation->slot},
                                .evidence = GCT_EVIDENCE(obligation->entry),
                                .slot = obligation->slot};
}

static void note_survivor(void *state, const struct gct_step *step)
{
    struct reached *reached = state;
    if (reached->latest.address == step->extent.start)
        reached->latest.address = 0;
}

static void note_move(void *state, const struct gct_step *step)
{
    struct reached *reached = state;
    struct gct_object *object = step->object;
    note_survivor(reached, step);
    if (!object || !(object->flags & GCT_OBJECT_STAGED))
        return;
    /* If the object was pinned as well, pinned-stays reports the move, which says more. */
    bool was_pinned =
        object->flags & GCT_OBJECT_PINNED && gct_has_survived(reached->findings->model, object);
    for (guint i = 0; i < reached->staged->len; i++) {
        struct obligation *obligation = obligation_at(reached->staged, i);
        if (obligation->address != object->extent.start)
            continue;
        struct gct_finding finding = about_staged(GCT_STAGED_THEN_COPIED, obligation, object);
        finding.destination = step->target.start;
        if (!was_pinned)
            gct_add_finding(reached->findings, finding);
        g_array_remove_index_fast(reached->staged, i);
        break;
    }
    object->flags &= (uint16_t)~GCT_OBJECT_STAGED;
}

static void check_staged(const struct reached *reached, const struct obligation *obligation)
{
    struct gct_object *object = object_of(reached, obligation);
    if (!object || !(object->flags & GCT_OBJECT_STAGED))
        return;
    object->flags &= (uint16_t)~GCT_OBJECT_STAGED;
    bool has_moved = object->flags & GCT_OBJECT_MOVED;
    bool has_survived = gct_has_survived(reached->findings->model, object);
    if (has_survived && !has_moved)
        return;
    struct gct_finding finding =
        about_staged(has_moved ? GCT_STAGED_AFTER_MOVE : GCT_STAGED_NOT_PINNED, obligation, object);
    finding.wanted_lookup = has_survived ? GCT_NO_LOOKUP : GCT_LOOK_AHEAD;
    gct_add_finding(reached->findings, finding);
}

static void report_untraced(const struct reached *reached, const struct obligation *obligation)
{
    const struct gct_object *object = object_of(reached, obligation);
    struct gct_finding finding = {GCT_REACHED_SURVIVES,
                                  GCT_REACHED_NOT_TRACED,
                                  obligation->address,
                                  object ? object->vtable : 0,
                                  .involved = {obligation->slot, obligation->holder},
                                  .evidence = GCT_EVIDENCE(obligation->entry),
                                  .wanted_lookup = GCT_LOOK_AHEAD,
                                  .slot = obligation->slot,
                                  .holder = obligation->holder,
                                  .lacks_holder = !obligation->is_root && obligation->holder == 0};
    if (reached->has_design && object && !(object->flags & GCT_OBJECT_DISCOVERED) &&
        object->id > gct_generation_state_of(reached->findings->model, object)->condemned_at) {
        finding.violation = GCT_NEWBORN_NOT_TRACED;
        finding.evidence = GCT_EVIDENCE(obligation->entry, object->id);
    } else if (reached->has_design && object && object->survived_by == GCT_EV_mark) {
        finding.violation = GCT_NOT_MARKED_AGAIN;
        finding.evidence = GCT_EVIDENCE(obligation->entry, object->survived_at);
    }
    gct_add_finding(reached->findings, finding);
}

static void end_tracing(void *state)
{
    struct reached *reached = state;
    reached->findings->judged[GCT_STAGED_PINNED] += reached->staged->len;
    reached->findings->judged[GCT_REACHED_SURVIVES] += reached->scans;
    for (guint i = 0; i < reached->staged->len; i++)
        check_staged(reached, obligation_at(reached->staged, i));
    store_latest(reached);
    prune(reached);
    for (guint i = 0; i < reached->scanned->len; i++)
        report_untraced(reached, obligation_at(reached->scanned, i));
    drop_obligations(reached);
}

static void swap_suspended(struct reached *reached)
{
    GArray *scanned = reached->scanned;
    reached->scanned = reached->suspended;
    reached->suspended = scanned;
    reached->prune_at = MAX(2 * reached->scanned->len, MIN_PRUNED_LENGTH);
}

static void begin_collection(void *state, const struct gct_step *step)
{
    struct reached *reached = state;
    const struct gct_collector_state *collector = &reached->findings->model->collector;
    if (!reached->has_design || collector->nested.is_open ||
        !gct_begins_nested_collection(collector, step->event)) {
        forget(reached);
        return;
    }
    store_latest(reached);
    swap_suspended(reached);
    drop_obligations(reached);
}

static void end_collection(void *state, const struct gct_step *step)
{
    (void)step;
    struct reached *reached = state;
    drop_obligations(reached);
    if (reached->findings->model->collector.nested.is_open)
        swap_suspended(reached);
}

/* Without a design, the trace does not show what the collector does about a scan once the program
 * runs again. */
static void end_pause(void *state, const struct gct_step *step)
{
    (void)step;
    struct reached *reached = state;
    if (!reached->has_design)
        forget(reached);
}

static void destroy_heap(void *state, const struct gct_step *step)
{
    (void)step;
    forget(state);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_scan_process_reference, note_scan},
    {GCT_EV_scan_root, note_scan},
    {GCT_EV_pin_stage, note_stage},
    {GCT_EV_copy, note_move},
    {GCT_EV_mark, note_survivor},
    {GCT_EV_collection_begin, begin_collection},
    {GCT_EV_collection_end, end_collection},
    {GCT_EV_collection_abort, end_collection},
    {GCT_EV_heap_destroy, destroy_heap},
    {GCT_EV_concurrent_finish, end_pause},
    {GCT_EV_world_restarting, end_pause},
    {GCT_EV_world_restarted, end_pause},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_reached_rules = {create, destroy, handlers,
                                                 .end_tracing = end_tracing, .forget = forget};
