/* Turns the steps that the model found invalid into findings, and checks single allocations, moves
 * and marks against the state of the model. */
#include "analyze/replay/check/object_rules.h"

/* Makes an object's arrival the evidence of the finding. */
static void cite_arrival(struct gct_finding *finding, const struct gct_object *object)
{
    finding->evidence = GCT_EVIDENCE(object->arrived_at);
    finding->object_size = object->extent.size;
    if (object->flags & GCT_OBJECT_DISCOVERED)
        finding->arrival = GCT_BY_DISCOVERY;
    else
        finding->arrival = object->id == object->arrived_at ? GCT_BY_ALLOCATION : GCT_BY_MOVE;
}

static struct gct_finding overlap_finding(const struct gct_step *step)
{
    const struct gct_object *other = step->obstacle;
    struct gct_finding finding = {GCT_NO_OVERLAP,
                                  GCT_OVERWRITTEN,
                                  other->extent.start,
                                  other->vtable,
                                  .involved = {step->target.start, step->extent.start},
                                  .range = step->target};
    cite_arrival(&finding, other);
    return finding;
}

static struct gct_finding block_finding(const struct gct_heap_blocks *blocks,
                                        const struct gct_step *step)
{
    bool is_block_event = step->role == GCT_EVENT_ROLE_BLOCK;
    struct gct_address_range range = is_block_event ? step->extent : step->target;
    struct gct_finding finding = {GCT_BLOCKS, .address = range.start, .vtable = step->vtable,
                                  .range = range};
    if (step->block_violation == GCT_BLOCK_ABSENT) {
        finding.violation = is_block_event ? GCT_BLOCK_NOT_ALLOCATED : GCT_OUTSIDE_ANY_BLOCK;
    } else if (step->block_violation == GCT_BLOCK_OCCUPIED) {
        finding.violation = GCT_BLOCK_FREED_IN_USE;
        finding.address = step->obstacle->extent.start;
        finding.vtable = step->obstacle->vtable;
        cite_arrival(&finding, step->obstacle);
    } else if (step->block_violation == GCT_BLOCK_OVERLAPS) {
        const struct gct_heap_block *other = gct_range_set_overlapping(&blocks->set, range);
        finding.violation = GCT_BLOCK_OVER_BLOCK;
        finding.evidence = GCT_EVIDENCE(other->arrived_at);
        finding.other_address = other->extent.start;
    } else {
        const struct gct_heap_block *block = gct_block_around(blocks, range.start);
        finding.violation = GCT_BLOCK_STATE_DIFFERS;
        finding.evidence = GCT_EVIDENCE(block->state_entry);
        finding.logged_state = step->event->as.block_set_state.old;
        finding.known_state = block->state;
    }
    return finding;
}

static void describe_absent_object(struct gct_finding *finding, const struct gct_step *step)
{
    finding->wanted_lookup = GCT_LOOK_BACK;
    if (step->violation == GCT_ADDRESS_IS_EMPTY) {
        finding->violation = GCT_NO_OBJECT_THERE;
    } else {
        finding->violation = GCT_INTERIOR_ADDRESS;
        finding->other_address = step->around->extent.start;
        cite_arrival(finding, step->around);
    }
}

static void describe_moved_object(struct gct_finding *finding, const struct gct_heap_model *model,
                                  const struct gct_step *step)
{
    finding->evidence = GCT_EVIDENCE(step->object->survived_at);
    if (step->role == GCT_EVENT_ROLE_MOVE) {
        finding->rule = GCT_MOVED_ONCE;
        finding->violation = GCT_COPIED_TWICE;
    } else if (step->event->kind == GCT_EV_pin && gct_has_survived(model, step->object)) {
        finding->rule = GCT_PINNED_STAYS;
        finding->violation = GCT_PINNED_AFTER_MOVE;
    } else {
        finding->violation = GCT_USED_AFTER_MOVE;
    }
}

static struct gct_finding object_finding(const struct gct_heap_model *model,
                                         const struct gct_step *step)
{
    const struct gct_object *object = step->object;
    uint64_t holder = step->holder;
    struct gct_finding finding = {
        .rule = step->role == GCT_EVENT_ROLE_USE ? GCT_NO_DANGLING : GCT_KNOWN_OBJECT,
        .address = step->extent.start,
        .vtable = object ? object->vtable : 0,
        .involved = {step->slot, holder, step->target.start},
        .slot = step->slot,
        .holder = holder,
        .destination = step->target.start,
        .range = step->extent,
    };
    if (!object) {
        describe_absent_object(&finding, step);
    } else if (step->violation == GCT_ADDRESS_WAS_VACATED) {
        describe_moved_object(&finding, model, step);
    } else if (step->violation == GCT_ADDRESS_IS_DEAD) {
        const struct gct_generation_state *generation = gct_generation_state_of(model, object);
        finding.violation = GCT_USED_AFTER_DEATH;
        finding.evidence = GCT_EVIDENCE(object->arrived_at, generation->decided_at);
        finding.decided_by = generation->decided_by;
    } else {
        finding.violation = GCT_WRONG_SIZE;
        cite_arrival(&finding, object);
    }
    return finding;
}

void gct_check_invalid_step(struct gct_findings *findings, const struct gct_step *step)
{
    /* Samples and snapshots come from a profiler, so they do not show a fault of the collector. The
     * walk has a rule of its own. */
    unsigned kind = step->event->kind;
    if (step->violation != GCT_ADDRESS_IS_VALID && kind != GCT_EV_alloc_sample &&
        kind != GCT_EV_snapshot_object && kind != GCT_EV_walk_reference)
        gct_add_finding(findings, object_finding(findings->model, step));
    if (step->overlaps)
        gct_add_finding(findings, overlap_finding(step));
    if (step->block_violation != GCT_BLOCK_VALID)
        gct_add_finding(findings, block_finding(&findings->model->blocks, step));
}

static void check_allocation(void *state, const struct gct_step *step)
{
    struct gct_findings *findings = state;
    const struct gct_collector_state *collector = &findings->model->collector;
    if (collector->world == GCT_WORLD_STOPPED && collector->guarantees->logs_pauses)
        gct_add_finding(findings,
                        (struct gct_finding){GCT_PHASES, GCT_ALLOCATED_IN_PAUSE, step->extent.start,
                                             step->vtable,
                                             .evidence = GCT_EVIDENCE(collector->world_entry)});
}

static void check_stays(struct gct_findings *findings, const struct gct_step *step)
{
    const struct gct_object *object = step->object;
    bool is_pinned = object->flags & GCT_OBJECT_PINNED && gct_has_survived(findings->model, object);
    if (!is_pinned && !(object->flags & GCT_OBJECT_IMMOVABLE))
        return;
    struct gct_finding finding =
        is_pinned
            ? gct_finding_about(GCT_PINNED_STAYS, GCT_MOVED_AFTER_PIN, object, object->survived_at)
            : gct_finding_about(GCT_PINNED_STAYS, GCT_MOVED_IMMOVABLE, object, object->arrived_at);
    finding.destination = step->target.start;
    gct_add_finding(findings, finding);
}

static void check_move(void *state, const struct gct_step *step)
{
    struct gct_findings *findings = state;
    const struct gct_collector_state *collector = &findings->model->collector;
    if (step->object && step->object->flags & (GCT_OBJECT_PINNED | GCT_OBJECT_IMMOVABLE) &&
        step->violation != GCT_ADDRESS_WAS_VACATED)
        check_stays(findings, step);
    if (collector->world == GCT_WORLD_RUNNING && collector->guarantees->logs_pauses)
        gct_add_finding(findings,
                        (struct gct_finding){GCT_PHASES, GCT_MOVED_OUTSIDE_PAUSE,
                                             step->extent.start, step->vtable,
                                             .evidence = GCT_EVIDENCE(collector->world_entry),
                                             .destination = step->target.start});
}

static void check_mark(void *state, const struct gct_step *step)
{
    struct gct_findings *findings = state;
    const struct gct_heap_model *model = findings->model;
    const struct gct_collector_state *collector = &model->collector;
    const struct gct_object *object = step->object;
    if (!object)
        return;
    /* Until a collection has been seen, the trace may not log collections at all. */
    bool shows_collections = collector->outer.saw_begin || collector->previous.is_known;
    bool may_be_marked =
        collector->outer.is_open && (object->generation == GCT_NO_GENERATION ||
                                     object->generation <= collector->outer.generation);
    if (shows_collections && !may_be_marked) {
        gct_add_finding(findings,
                        (struct gct_finding){GCT_PHASES, GCT_MARKED_OUTSIDE_COLLECTION,
                                             object->extent.start, .vtable = object->vtable});
    } else if (object->flags & GCT_OBJECT_MARKED && step->violation == GCT_ADDRESS_IS_VALID &&
               collector->outer.saw_begin && gct_has_survived(model, object)) {
        gct_add_finding(findings, gct_finding_about(GCT_MARKED_ONCE, GCT_MARKED_TWICE, object,
                                                    object->survived_at));
    }
}

static void check_missing_remset(void *state, const struct gct_step *step)
{
    struct gct_findings *findings = state;
    const struct gct_missing_remset_fields *missing = &step->event->as.missing_remset;
    if (missing->value_pinned)
        return;
    uint64_t slot = missing->obj + (uint64_t)missing->offset;
    const struct gct_object *value = gct_map_at(&findings->model->objects, missing->value);
    struct gct_finding finding = {GCT_NO_MISSING_REMSET,
                                  GCT_NOT_REMEMBERED,
                                  missing->value,
                                  missing->value_vtable,
                                  .involved = {slot, missing->obj},
                                  .wanted_lookup = GCT_LOOK_AHEAD,
                                  .slot = slot,
                                  .holder = missing->obj};
    if (value)
        finding.evidence = GCT_EVIDENCE(value->arrived_at);
    gct_add_finding(findings, finding);
}

static void check_slot(void *state, const struct gct_step *step)
{
    struct gct_findings *findings = state;
    const struct gct_object *holder = gct_map_at(&findings->model->objects, step->holder);
    if (!holder || gct_range_contains(holder->extent, step->slot) ||
        holder->flags & GCT_OBJECT_UNSIZED)
        return;
    struct gct_finding finding =
        gct_finding_about(GCT_KNOWN_OBJECT, GCT_SLOT_OUTSIDE_OBJECT, holder, holder->arrived_at);
    finding.slot = step->slot;
    gct_add_finding(findings, finding);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_alloc, check_allocation},
    {GCT_EV_alloc_pinned, check_allocation},
    {GCT_EV_alloc_degraded, check_allocation},
    {GCT_EV_copy, check_move},
    {GCT_EV_mark, check_mark},
    {GCT_EV_scan_process_reference, check_slot},
    {GCT_EV_missing_remset, check_missing_remset},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_object_rules = {.handlers = handlers};
