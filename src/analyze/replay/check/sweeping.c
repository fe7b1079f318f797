/* Checks each object that is freed, and looks for dead objects that are never freed. */
#include "analyze/replay/check/sweeping.h"

/* Returns what is wrong with freeing this live object. */
static enum gct_violation violation_of_freeing(const struct gct_object *object)
{
    if (object->survived_at == 0)
        return GCT_FREED_BEFORE_TRACING;
    if (object->flags & GCT_OBJECT_MARKED)
        return GCT_FREED_AFTER_MARK;
    return object->flags & GCT_OBJECT_PINNED ? GCT_FREED_AFTER_PIN : GCT_FREED_AFTER_MOVE;
}

static void check_freed(void *state, const struct gct_object *object, const struct gct_step *step)
{
    struct gct_findings *findings = state;
    if (step->role != GCT_EVENT_ROLE_FREE)
        return;
    const struct gct_heap_model *model = findings->model;
    struct gct_finding finding;
    if (gct_is_alive(model, object) && gct_generation_state_of(model, object)->is_known &&
        !model->collector.is_unloading)
        finding = gct_finding_about(GCT_LIVE_NOT_FREED, violation_of_freeing(object), object,
                                    object->survived_at ? object->survived_at : object->arrived_at);
    else if (!gct_range_covers(step->extent, object->extent) &&
             !(object->flags & GCT_OBJECT_UNCERTAIN))
        finding =
            gct_finding_about(GCT_LIVE_NOT_FREED, GCT_FREED_IN_PART, object, object->arrived_at);
    else
        return;
    finding.range = step->extent;
    gct_add_finding(findings, finding);
}

/* An object is removed from the model when it is reported for the second time. Otherwise, checking
 * a collector that never sweeps would take time for all of its garbage in every collection. */
static bool report_if_unswept(void *user_data, struct gct_object *object)
{
    struct gct_findings *findings = user_data;
    const struct gct_heap_model *model = findings->model;
    if (gct_is_dead(model, object) && gct_decides_liveness(&model->collector, object->generation)) {
        const struct gct_generation_state *generation = gct_generation_state_of(model, object);
        gct_add_finding(findings,
                        (struct gct_finding){
                            GCT_SWEPT_IN_TIME, GCT_NOT_SWEPT, object->extent.start, object->vtable,
                            .evidence = GCT_EVIDENCE(object->arrived_at, generation->decided_at),
                            .decided_by = generation->decided_by});
        if (object->flags & GCT_OBJECT_OVERDUE)
            return true;
        object->flags |= GCT_OBJECT_OVERDUE;
    }
    return false;
}

static void check_swept(void *state)
{
    struct gct_findings *findings = state;
    struct gct_heap_model *model = findings->model;
    if (findings->applies[GCT_SWEPT_IN_TIME] &&
        gct_current_collection(&model->collector)->generation >=
            model->guarantees->oldest_generation)
        gct_map_sweep(&model->objects, GCT_ALL_ADDRESSES, report_if_unswept, findings);
}

const struct gct_rule_group gct_sweeping_rules = {.end_tracing = check_swept,
                                                  .removed = check_freed};
