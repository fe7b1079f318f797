/* Weighs the proof that a stale reference matters, and turns it into a finding. */
#include "analyze/replay/check/references/reference_verdicts.h"

bool gct_may_be_overtaken(const struct gct_reference_judge *judge)
{
    return judge->order.has_several_threads &&
           !judge->findings->model->guarantees->has_exact_order &&
           judge->findings->step->role != GCT_EVENT_ROLE_PHASE;
}

const struct gct_object *gct_object_of_tracked(const struct gct_reference_judge *judge,
                                               const struct gct_tracked_object *tracked)
{
    return gct_map_still_at(&judge->findings->model->objects, tracked->address, tracked->id);
}

bool gct_reference_is_certain(struct gct_reference_judge *judge,
                              const struct gct_reference *reference)
{
    return (!reference->holder || reference->holder->unknown_write_at <= reference->set_at) &&
           (!reference->is_doubtful || judge->unknown_outside_write_at <= reference->set_at) &&
           (!judge->policy.is_certain || judge->policy.is_certain(judge, reference));
}

bool gct_reference_may_matter(struct gct_reference_judge *judge,
                              const struct gct_reference *reference)
{
    if (!gct_reference_is_certain(judge, reference))
        return false;
    if (!reference->holder)
        return true;
    const struct gct_object *holder = gct_object_of_tracked(judge, reference->holder);
    return holder && !(holder->flags & GCT_OBJECT_UNCERTAIN) &&
           !gct_is_dead(judge->findings->model, holder);
}

bool gct_has_live_holder(const struct gct_reference_judge *judge,
                         const struct gct_reference *reference)
{
    const struct gct_heap_model *model = judge->findings->model;
    const struct gct_object *holder = gct_object_of_tracked(judge, reference->holder);
    if (!holder || !gct_is_alive(model, holder))
        return false;
    /* Without a design, a space that is never collected may also be one whose ages are unknown. */
    return holder->generation == GCT_NO_GENERATION ? model->guarantees->design.is_declared
                                                   : gct_knows_liveness(model, holder->generation);
}

void gct_report_reference(struct gct_reference_judge *judge, struct gct_reference *reference,
                          const struct gct_target_loss *loss)
{
    const struct gct_place *place = &reference->place;
    uint64_t slot = place->offset + (place->container ? place->container->address : 0);
    uint64_t holder = reference->holder ? reference->holder->address : 0;
    struct gct_finding finding = {judge->policy.rule,
                                  judge->policy.violation,
                                  loss->address,
                                  loss->vtable,
                                  .involved = {slot, holder},
                                  .evidence = GCT_EVIDENCE(reference->set_at),
                                  .slot = slot,
                                  .holder = holder,
                                  .value_id = loss->target_id,
                                  .fate = loss->fate,
                                  .lost_at = loss->entry,
                                  .decided_by = loss->collection,
                                  .entry = loss->shown_at,
                                  .time_ns = loss->shown_ns};
    finding.is_newer_than_snapshot =
        judge->findings->model->guarantees->design.barriers & GCT_BARRIER_SNAPSHOT &&
        loss->fate != GCT_TARGET_MOVED && reference->set_at > loss->collection_began_at;
    if (judge->policy.describe)
        judge->policy.describe(judge, reference, loss, &finding);
    g_array_append_val(judge->batch, finding);
    gct_remove_reference(&judge->table, reference);
}

void gct_report_if_it_matters(struct gct_reference_judge *judge, struct gct_reference *reference,
                              const struct gct_target_loss *loss)
{
    if (gct_reference_may_matter(judge, reference))
        gct_report_reference(judge, reference, loss);
    else
        gct_remove_reference(&judge->table, reference);
}

void gct_report_all_that_matter(struct gct_reference_judge *judge, GQueue *stale)
{
    for (struct gct_reference *reference = NULL; (reference = g_queue_peek_head(stale));)
        gct_report_if_it_matters(judge, reference, reference->loss);
}

static int compare_findings(const void *left, const void *right)
{
    const struct gct_finding *a = left;
    const struct gct_finding *b = right;
    int order = gct_order(a->evidence.entries[0], b->evidence.entries[0]);
    return order != 0 ? order : gct_order(a->slot, b->slot);
}

void gct_flush_batch_at(struct gct_reference_judge *judge, struct gct_event *dated)
{
    g_array_sort(judge->batch, compare_findings);
    for (guint i = 0; i < judge->batch->len; i++) {
        struct gct_finding finding = g_array_index(judge->batch, struct gct_finding, i);
        if (dated) {
            dated->entry = finding.entry;
            dated->time_ns = finding.time_ns;
        }
        uint64_t set_at = finding.evidence.entries[0];
        if (finding.wanted_lookup == GCT_NO_LOOKUP && finding.lost_at > set_at &&
            finding.lost_at < judge->findings->step->event->entry)
            finding.evidence = GCT_EVIDENCE(set_at, finding.lost_at);
        gct_add_finding(judge->findings, finding);
    }
    g_array_set_size(judge->batch, 0);
}

void gct_flush_batch(struct gct_reference_judge *judge)
{
    if (judge->batch->len > 0)
        gct_flush_batch_at(judge, NULL);
}

/* Returns the queue in which a stale reference waits for proof that it matters, or NULL if there
 * is proof enough already. */
static GQueue *queue_to_wait_in(struct gct_reference_judge *judge,
                                const struct gct_reference *reference,
                                const struct gct_target_loss *loss)
{
    const struct gct_declared_design *design = &judge->findings->model->guarantees->design;
    if (reference->holder)
        return gct_is_lost_by_collection(loss) && gct_has_live_holder(judge, reference)
                   ? NULL
                   : &reference->holder->dangling;
    if (!judge->policy.is_weak)
        return gct_is_lost_by_collection(loss) ||
                       !(design->frees_without_tracing || gct_may_be_overtaken(judge))
                   ? NULL
                   : &judge->waiting[0];
    /* A link may lie in memory that a dead object owns, and be removed when that one is swept. */
    if (design->is_declared && gct_is_lost_by_collection(loss) && loss->fate != GCT_TARGET_MOVED)
        return &judge->waiting[loss->generation];
    bool is_collecting = gct_current_collection(&judge->findings->model->collector)->is_open;
    return is_collecting || !design->is_declared || gct_may_be_overtaken(judge) ? &judge->waiting[0]
                                                                                : NULL;
}

void gct_judge_stale(struct gct_reference_judge *judge, struct gct_reference *reference,
                     const struct gct_target_loss *loss)
{
    if (!gct_reference_may_matter(judge, reference)) {
        gct_remove_reference(&judge->table, reference);
        return;
    }
    GQueue *queue =
        reference->is_doubtful ? &judge->doubtful : queue_to_wait_in(judge, reference, loss);
    if (!queue) {
        gct_report_reference(judge, reference, loss);
        return;
    }
    gct_make_stale(&judge->table, reference, loss);
    gct_join_queue(&reference->wait, queue);
}
