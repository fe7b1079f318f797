/* Checks each object that is freed, and looks for dead objects that are never freed. */
#include "analyze/replay/check/steps/sweeping.h"

struct sweeping {
    struct gct_findings *findings;
    bool needs_tracing; /* only a collection may free an object, and the trace shows its marks */
    uint64_t swept;     /* the dead objects that have been freed since the last search for others */
    /* The rest is used only for a declared design. */
    uint64_t swept_at; /* when a dead object was last freed */
    uint64_t searched_at;
    bool has_reported;
    bool may_leave_garbage; /* the collector has shown that it does not sweep everything at once */
};

static void *create(struct gct_findings *findings)
{
    if (!findings->applies[GCT_LIVE_NOT_FREED] && !findings->applies[GCT_SWEPT_IN_TIME])
        return NULL;
    struct sweeping *sweeping = g_new(struct sweeping, 1);
    const struct gct_guarantees *guarantees = findings->model->guarantees;
    *sweeping = (struct sweeping){
        .findings = findings,
        .needs_tracing =
            gct_can_decide_liveness(guarantees) && !guarantees->design.frees_without_tracing,
        .may_leave_garbage = guarantees->design.frees_without_tracing,
    };
    return sweeping;
}

/* Returns what is wrong with freeing this live object. */
static enum gct_violation violation_of_freeing(const struct gct_object *object)
{
    if (object->survived_at == 0)
        return GCT_FREED_BEFORE_TRACING;
    if (object->flags & GCT_OBJECT_IMMORTAL)
        return GCT_FREED_IMMORTAL;
    if (object->flags & GCT_OBJECT_MARKED)
        return GCT_FREED_AFTER_MARK;
    switch (object->survived_by) {
    case GCT_EV_pin:
        return GCT_FREED_AFTER_PIN;
    case GCT_EV_copy:
        return GCT_FREED_AFTER_MOVE;
    case GCT_EV_promote:
        return GCT_FREED_AFTER_PROMOTION;
    case GCT_EV_resurrect:
        return GCT_FREED_AFTER_RESURRECTION;
    default:
        return GCT_FREED_BORN_BLACK;
    }
}

static bool judges_freeing(const struct sweeping *sweeping, const struct gct_object *object)
{
    const struct gct_heap_model *model = sweeping->findings->model;
    return (sweeping->needs_tracing && gct_generation_state_of(model, object)->is_known &&
            !model->collector.is_unloading) ||
           object->flags & GCT_OBJECT_IMMORTAL;
}

static void __attribute__((noinline))
check_freed(const struct sweeping *sweeping, const struct gct_object *object,
            const struct gct_step *step)
{
    struct gct_findings *findings = sweeping->findings;
    const struct gct_declared_design *design = &findings->model->guarantees->design;
    bool is_alive = judges_freeing(sweeping, object) && gct_is_alive(findings->model, object) &&
                    !gct_may_have_lost_age(findings->model, object);
    findings->judged[GCT_LIVE_NOT_FREED] += is_alive;
    /* A collector that frees lines or pages may well free only a part of a dead object. */
    bool is_cut = !gct_range_covers(step->extent, object->extent) && !design->is_declared &&
                  !(object->flags & GCT_OBJECT_UNCERTAIN);
    struct gct_finding finding;
    if (is_alive)
        finding = gct_finding_about(GCT_LIVE_NOT_FREED, violation_of_freeing(object), object,
                                    object->survived_at ? object->survived_at : object->arrived_at);
    else if (is_cut)
        finding =
            gct_finding_about(GCT_LIVE_NOT_FREED, GCT_FREED_IN_PART, object, object->arrived_at);
    else
        return;
    finding.range = step->extent;
    gct_add_finding(findings, finding);
}

/* Whether the way in which this dead object goes shows a sweep that need not reach all garbage. */
static bool shows_lazy_sweep(const struct gct_heap_model *model, const struct gct_object *object,
                             const struct gct_step *step)
{
    return step->event->kind != GCT_EV_free || object->flags & GCT_OBJECT_OVERDUE ||
           gct_is_tracing(&model->collector, object->generation) ||
           (!model->collector.outer.is_open &&
            model->allocated_at > gct_generation_state_of(model, object)->decided_at);
}

/* Whether a dead object has to be freed before the next full collection ends its tracing. Under a
 * design, that holds only for the garbage that the last full collection found. */
static bool must_be_swept(const struct gct_heap_model *model, const struct gct_object *object)
{
    const struct gct_generation_state *oldest =
        &model->collector.generations[model->guarantees->oldest_generation];
    return !model->guarantees->design.is_declared ||
           (object->arrived_at < oldest->unreachable_before &&
            object->survived_at <= oldest->unmarked_since);
}

static void note_swept(struct sweeping *sweeping, const struct gct_object *object,
                       const struct gct_step *step)
{
    struct gct_findings *findings = sweeping->findings;
    sweeping->swept += must_be_swept(findings->model, object);
    sweeping->swept_at = step->event->entry;
    if (findings->model->guarantees->design.is_declared &&
        shows_lazy_sweep(findings->model, object, step)) {
        sweeping->may_leave_garbage = true;
        gct_findings_withdraw_rule(findings, GCT_SWEPT_IN_TIME);
    }
}

static void note_removal(void *state, const struct gct_object *object, const struct gct_step *step)
{
    struct sweeping *sweeping = state;
    bool is_dead = gct_is_dead(sweeping->findings->model, object);
    bool is_garbage = is_dead || object->flags & GCT_OBJECT_MOVED;
    if (step->role == GCT_EVENT_ROLE_FREE && step->event->kind != GCT_EV_empty_space) {
        sweeping->findings->judged[GCT_LIVE_NOT_FREED] +=
            is_garbage && judges_freeing(sweeping, object);
        if (!is_garbage || !gct_range_covers(step->extent, object->extent))
            check_freed(sweeping, object, step);
    }
    if (is_dead && !sweeping->may_leave_garbage)
        note_swept(sweeping, object, step);
}

/* An object is removed from the model when it is reported for the second time. Otherwise, checking
 * a collector that never sweeps would take time for all of its garbage in every collection. */
static bool report_if_unswept(void *user_data, struct gct_object *object)
{
    struct sweeping *sweeping = user_data;
    struct gct_findings *findings = sweeping->findings;
    const struct gct_heap_model *model = findings->model;
    if (!gct_is_dead(model, object) || !gct_decides_liveness(&model->collector, object->generation))
        return false;
    const struct gct_generation_state *generation = gct_generation_state_of(model, object);
    if (model->guarantees->design.is_declared) {
        /* A sweep that has not begun may be a lazy one. */
        generation = &model->collector.generations[model->guarantees->oldest_generation];
        if (!must_be_swept(model, object) || sweeping->swept_at < generation->decided_at)
            return false;
    }
    findings->judged[GCT_SWEPT_IN_TIME]++;
    gct_add_finding(
        findings,
        (struct gct_finding){GCT_SWEPT_IN_TIME, GCT_NOT_SWEPT, object->extent.start, object->vtable,
                             .evidence = GCT_EVIDENCE(object->arrived_at, generation->decided_at),
                             .decided_by = generation->decided_by});
    sweeping->has_reported = true;
    if (object->flags & GCT_OBJECT_OVERDUE)
        return true;
    object->flags |= GCT_OBJECT_OVERDUE;
    return false;
}

/* Under a design, garbage stays in the model, since it may yet be freed. So that the searches take
 * time in proportion to the trace, they end with the first report, and each waits for enough
 * events. */
static bool is_search_due(const struct sweeping *sweeping, uint64_t entry)
{
    enum { OBJECTS_PER_EVENT = 16 };
    const struct gct_heap_model *model = sweeping->findings->model;
    return !model->guarantees->design.is_declared ||
           (!sweeping->may_leave_garbage && !sweeping->has_reported &&
            entry - sweeping->searched_at >= model->objects.count / OBJECTS_PER_EVENT);
}

static void check_swept(void *state)
{
    struct sweeping *sweeping = state;
    struct gct_findings *findings = sweeping->findings;
    struct gct_heap_model *model = findings->model;
    uint64_t entry = findings->step->event->entry;
    if (!findings->applies[GCT_SWEPT_IN_TIME] || !is_search_due(sweeping, entry) ||
        gct_current_collection(&model->collector)->generation <
            model->guarantees->oldest_generation)
        return;
    findings->judged[GCT_SWEPT_IN_TIME] += sweeping->swept;
    sweeping->swept = 0;
    sweeping->searched_at = entry;
    gct_map_sweep(&model->objects, GCT_ALL_ADDRESSES, report_if_unswept, sweeping);
}

const struct gct_rule_group gct_sweeping_rules = {create, g_free, .end_tracing = check_swept,
                                                  .removed = note_removal};
