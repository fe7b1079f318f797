/* Turns the steps that the model found invalid into findings, and checks single allocations, moves
 * and marks against the state of the model. */
#include "analyze/replay/check/steps/object_rules.h"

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

static enum gct_check_rule rule_about_address(const struct gct_step *step)
{
    if (step->role == GCT_EVENT_ROLE_FREE)
        return GCT_FREED_ONCE;
    return step->role == GCT_EVENT_ROLE_USE ? GCT_NO_DANGLING : GCT_KNOWN_OBJECT;
}

struct gct_finding gct_describe_invalid_address(const struct gct_heap_model *model,
                                                const struct gct_step *step)
{
    const struct gct_object *object = step->object;
    uint64_t holder = gct_address_of_holder(model, step);
    struct gct_finding finding = {
        .rule = rule_about_address(step),
        .address = step->extent.start,
        .vtable = object ? object->vtable : 0,
        .involved = {step->slot, holder, step->target.start},
        .slot = step->slot,
        .holder = holder,
        .destination = step->target.start,
        .range = step->extent,
        .is_about_holder = step->names_holder,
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
        gct_add_finding(findings, gct_describe_invalid_address(findings->model, step));
    if (step->overlaps)
        gct_add_finding(findings, overlap_finding(step));
    if (step->block_violation != GCT_BLOCK_VALID)
        gct_add_finding(findings, block_finding(&findings->model->blocks, step));
}

struct object_rules {
    struct gct_findings *findings;
    bool has_design;
    bool has_immovable; /* some object has been pinned, or has arrived where it cannot move */
    /* The first thread that marked in the collection that began at `marking_began_at`. */
    uint64_t marking_began_at;
    uint64_t marker;
    bool has_second_marker;
    uint64_t last_slot; /* of the last scan */
};

static void *create(struct gct_findings *findings)
{
    struct object_rules *rules = g_new(struct object_rules, 1);
    *rules = (struct object_rules){findings,
                                   .has_design = findings->model->guarantees->design.is_declared};
    return rules;
}

/* An address is judged unless the model knows nothing about it. */
static inline void count_address(struct gct_findings *findings, enum gct_check_rule rule,
                                 const struct gct_step *step)
{
    findings->judged[rule] += step->object || step->violation != GCT_ADDRESS_IS_VALID;
}

static void count_visit(void *state, const struct gct_step *step)
{
    struct object_rules *rules = state;
    count_address(rules->findings, GCT_KNOWN_OBJECT, step);
    rules->has_immovable |= step->event->kind == GCT_EV_pin;
}

static void count_use(void *state, const struct gct_step *step)
{
    count_address(((struct object_rules *)state)->findings, GCT_NO_DANGLING, step);
}

static void count_free(void *state, const struct gct_step *step)
{
    count_address(((struct object_rules *)state)->findings, GCT_FREED_ONCE, step);
}

static void count_block(void *state, const struct gct_step *step)
{
    (void)step;
    ((struct object_rules *)state)->findings->judged[GCT_BLOCKS]++;
}

static inline void count_arrival(struct object_rules *rules, const struct gct_step *step)
{
    struct gct_findings *findings = rules->findings;
    findings->judged[GCT_NO_OVERLAP]++;
    findings->judged[GCT_BLOCKS] += step->space->has_blocks && findings->model->blocks.knows_all;
    rules->has_immovable |= !step->space->moving || step->event->kind == GCT_EV_alloc_pinned;
}

static inline bool knows_pauses(const struct gct_collector_state *collector)
{
    return collector->guarantees->logs_pauses && collector->world != GCT_WORLD_UNKNOWN;
}

static void check_allocation(void *state, const struct gct_step *step)
{
    struct object_rules *rules = state;
    struct gct_findings *findings = rules->findings;
    const struct gct_collector_state *collector = &findings->model->collector;
    count_arrival(rules, step);
    /* The thread that has stopped the others may itself allocate, as when it runs a finalizer. */
    if (!knows_pauses(collector) ||
        (rules->has_design && step->event->thread == collector->stopped_by))
        return;
    findings->judged[GCT_PHASES]++;
    if (collector->world == GCT_WORLD_STOPPED)
        gct_add_finding(findings,
                        (struct gct_finding){GCT_PHASES, GCT_ALLOCATED_IN_PAUSE, step->extent.start,
                                             step->vtable,
                                             .evidence = GCT_EVIDENCE(collector->world_entry)});
}

static void check_stays(struct gct_findings *findings, const struct gct_step *step)
{
    const struct gct_object *object = step->object;
    bool is_pinned = object->flags & GCT_OBJECT_PINNED && gct_has_survived(findings->model, object);
    if (step->is_reallocation || (!is_pinned && !(object->flags & GCT_OBJECT_IMMOVABLE)))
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
    struct object_rules *rules = state;
    struct gct_findings *findings = rules->findings;
    const struct gct_collector_state *collector = &findings->model->collector;
    const struct gct_object *object = step->object;
    count_arrival(rules, step);
    count_address(findings, GCT_KNOWN_OBJECT, step);
    findings->judged[GCT_MOVED_ONCE] += object != NULL;
    findings->judged[GCT_PINNED_STAYS] += object && rules->has_immovable && !step->is_reallocation;
    /* A compaction may log a copy even for an object that it leaves in place. */
    if (object && object->flags & (GCT_OBJECT_PINNED | GCT_OBJECT_IMMOVABLE) &&
        step->violation != GCT_ADDRESS_WAS_VACATED && step->target.start != step->extent.start)
        check_stays(findings, step);
    if (!knows_pauses(collector) || step->is_reallocation)
        return;
    findings->judged[GCT_PHASES]++;
    /* A design does not say whether the collector copies concurrently or in one thread's heap. */
    bool may_copy_now = rules->has_design && (collector->outer.is_open || collector->is_in_step ||
                                              !collector->guarantees->logs_collections);
    if (collector->world == GCT_WORLD_RUNNING && !may_copy_now)
        gct_add_finding(findings,
                        (struct gct_finding){GCT_PHASES, GCT_MOVED_OUTSIDE_PAUSE,
                                             step->extent.start, step->vtable,
                                             .evidence = GCT_EVIDENCE(collector->world_entry),
                                             .destination = step->target.start});
}

/* Returns false if it has reported the mark. */
static bool check_time_of_mark(const struct object_rules *rules, const struct gct_object *object)
{
    struct gct_findings *findings = rules->findings;
    const struct gct_collector_state *collector = &findings->model->collector;
    /* Until a collection has been seen, the trace may not log collections at all. */
    if ((!collector->outer.saw_begin && !collector->previous.is_known) ||
        collector->guarantees->design.marks_outside_collections ||
        object->flags & GCT_OBJECT_IMMORTAL || gct_is_doomed(findings->model, object))
        return true;
    findings->judged[GCT_PHASES]++;
    /* Some minor collections mark an old object in order to scan it. */
    if (collector->outer.is_open && (rules->has_design || object->generation == GCT_NO_GENERATION ||
                                     object->generation <= collector->outer.generation))
        return true;
    gct_add_finding(findings, (struct gct_finding){GCT_PHASES, GCT_MARKED_OUTSIDE_COLLECTION,
                                                   object->extent.start, .vtable = object->vtable});
    return false;
}

/* Whether a healthy collector of the declared design may mark the object twice. Two threads may
 * race to mark it, and a barrier may turn it gray again. */
static bool may_mark_again(struct object_rules *rules, const struct gct_step *step)
{
    const struct gct_collector_state *collector = &rules->findings->model->collector;
    const struct gct_declared_design *design = &collector->guarantees->design;
    if (rules->marking_began_at != collector->last_began_at) {
        rules->marking_began_at = collector->last_began_at;
        rules->marker = gct_scanner_of(step->event);
        rules->has_second_marker = false;
    }
    rules->has_second_marker |= gct_scanner_of(step->event) != rules->marker;
    return rules->has_second_marker || collector->outer.is_concurrent ||
           design->marks_outside_collections ||
           design->barriers & (GCT_BARRIER_INCREMENTAL_UPDATE | GCT_BARRIER_SNAPSHOT) ||
           !gct_is_tracing(collector, step->object->generation);
}

static void check_mark(void *state, const struct gct_step *step)
{
    struct object_rules *rules = state;
    struct gct_findings *findings = rules->findings;
    const struct gct_object *object = step->object;
    count_address(findings, GCT_KNOWN_OBJECT, step);
    if (!object || !check_time_of_mark(rules, object) || step->violation != GCT_ADDRESS_IS_VALID ||
        !findings->model->collector.outer.saw_begin ||
        (rules->has_design && may_mark_again(rules, step)))
        return;
    findings->judged[GCT_MARKED_ONCE]++;
    if (object->flags & GCT_OBJECT_MARKED && gct_has_survived(findings->model, object))
        gct_add_finding(findings, gct_finding_about(GCT_MARKED_ONCE, GCT_MARKED_TWICE, object,
                                                    object->survived_at));
}

static void check_missing_remset(void *state, const struct gct_step *step)
{
    struct gct_findings *findings = ((struct object_rules *)state)->findings;
    const struct gct_missing_remset_fields *missing = &step->event->as.missing_remset;
    findings->judged[GCT_NO_MISSING_REMSET]++;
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

/* A slot may lie in an array that its holder owns, and that may be an object too. So the only sure
 * sign of a fault is a scan that runs on from the holder's last word into its live neighbour. */
static bool runs_into_neighbour(const struct gct_heap_model *model, uint64_t slot,
                                uint64_t previous_slot)
{
    if (slot - previous_slot > GCT_GRANULE_BYTES)
        return false;
    const struct gct_object *neighbour = gct_map_at(&model->objects, slot);
    return neighbour && gct_is_alive(model, neighbour);
}

static void check_scan(void *state, const struct gct_step *step)
{
    struct object_rules *rules = state;
    struct gct_findings *findings = rules->findings;
    uint64_t previous_slot = rules->last_slot;
    rules->last_slot = step->slot;
    count_address(findings, GCT_NO_DANGLING, step);
    const struct gct_object *holder = step->holder ? step->named_holder : NULL;
    if (!holder || holder->flags & GCT_OBJECT_UNSIZED || step->slot == 0 ||
        (rules->has_design && !gct_range_contains(holder->extent, previous_slot)))
        return;
    findings->judged[GCT_KNOWN_OBJECT]++;
    if (gct_range_contains(holder->extent, step->slot) ||
        (rules->has_design && !runs_into_neighbour(findings->model, step->slot, previous_slot)))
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
    {GCT_EV_scan_process_reference, check_scan},
    {GCT_EV_pin, count_visit},
    {GCT_EV_cement, count_visit},
    {GCT_EV_scan_begin, count_visit},
    {GCT_EV_cleanup, count_visit},
    {GCT_EV_promote, count_visit},
    {GCT_EV_resurrect, count_visit},
    {GCT_EV_scan_root, count_use},
    {GCT_EV_wbarrier, count_use},
    {GCT_EV_store, count_use},
    {GCT_EV_use, count_use},
    {GCT_EV_global_remset, count_use},
    {GCT_EV_dislink_add, count_use},
    {GCT_EV_dislink_update, count_use},
    {GCT_EV_free, count_free},
    {GCT_EV_block_alloc, count_block},
    {GCT_EV_block_free, count_block},
    {GCT_EV_block_set_state, count_block},
    {GCT_EV_missing_remset, check_missing_remset},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_object_rules = {create, g_free, .handlers = handlers};
