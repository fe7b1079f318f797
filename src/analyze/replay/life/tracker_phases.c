/* Draws conclusions about the tracker's references from what a scan, a collection or a walk has not
 * shown. */
#include "analyze/replay/life/tracker.h"

/* Takes a point by which any scan of the reference's holder that has begun is complete. */
static void end_scan(struct gct_tracked_reference *reference)
{
    if (reference->awaited_since == 0)
        return;
    /* An array that the holder owns may have been reallocated, which no event shows. */
    reference->is_doubtful |= !reference->is_inside_holder;
    if (reference->facts.evidence == GCT_LAST_KNOWN) {
        reference->facts.evidence = GCT_PASSED_OVER;
        reference->facts.passed_over_at = reference->awaited_since;
    }
    reference->awaited_since = 0;
}

static void begin_scan(const struct gct_tracker *tracker, const struct gct_event *event)
{
    const GPtrArray *references = gct_references_of(&tracker->references, event->as.scan_begin.obj);
    for (guint i = 0; references && i < references->len; i++) {
        struct gct_tracked_reference *reference = references->pdata[i];
        if (reference->facts.kind == GCT_REFERENCE_SLOT && reference->awaited_since == 0)
            reference->awaited_since = event->entry;
    }
}

/* A collection scans every root, so one that it has not shown has been overwritten or skipped. A
 * stack has many such roots, so one is forgotten when a second collection has not shown it. */
static void pass_over_root(struct gct_tracker *tracker, struct gct_tracked_reference *root,
                           uint64_t entry)
{
    if (root->facts.evidence == GCT_LAST_KNOWN) {
        root->facts.evidence = GCT_PASSED_OVER;
        root->facts.passed_over_at = entry;
    } else if (!gct_has_departed(root->target) && !gct_tracker_sees_all_writes(tracker, root)) {
        gct_tracker_drop(tracker, root);
    }
}

static bool is_ambiguous_root(const struct gct_tracked_reference *reference)
{
    return reference->facts.seen_by == GCT_EV_pin_stage;
}

/* Whether the reference is a root that the collection would have shown if it held the target. The
 * tracker ignores ambiguous roots once their target has departed. */
static bool should_have_shown(const struct gct_heap_model *model,
                              const struct gct_tracked_reference *reference, uint64_t began_at)
{
    if (reference->facts.kind != GCT_REFERENCE_ROOT)
        return false;
    return is_ambiguous_root(reference) ? reference->target->departed_at > began_at
                                        : model->guarantees->promised[GCT_EV_scan_root];
}

void gct_tracker_end_tracing(struct gct_tracker *tracker)
{
    const struct gct_heap_model *model = &tracker->replay.model;
    uint64_t began_at = gct_current_collection(&model->collector)->begin_entry;
    uint64_t entry = tracker->tracing_ended_at;
    tracker->tracing_ended_at = 0;
    GCT_FOR_EACH_REFERENCE (tracker, reference) {
        end_scan(reference);
        if (gct_has_departed(reference->target))
            gct_tracker_judge(tracker, reference);
        const struct gct_object *holder =
            reference->holder ? gct_map_at(&model->objects, reference->holder) : NULL;
        if (holder && gct_is_dead(model, holder))
            gct_tracker_release(tracker, reference, GCT_RELEASED_WITH_HOLDER, entry);
        else if (reference->last_seen_at < began_at &&
                 should_have_shown(model, reference, began_at))
            pass_over_root(tracker, reference, entry);
    }
}

/* Whether the collection that moved the target may have updated the reference without an event. */
static bool may_be_updated_unseen(const struct gct_tracker *tracker,
                                  const struct gct_tracked_reference *reference)
{
    const struct gct_heap_model *model = &tracker->replay.model;
    const bool *promised = model->guarantees->promised;
    enum gct_reference_kind kind = reference->facts.kind;
    if (gct_is_handle(kind))
        return true;
    if (kind == GCT_REFERENCE_WEAK_LINK)
        return !promised[GCT_EV_dislink_update];
    bool logs_scans =
        promised[kind == GCT_REFERENCE_ROOT ? GCT_EV_scan_root : GCT_EV_scan_process_reference];
    bool was_scanned =
        reference->last_seen_at > gct_current_collection(&model->collector)->begin_entry;
    return !promised[GCT_EV_ptr_update] && !is_ambiguous_root(reference) &&
           (was_scanned || !logs_scans);
}

/* Takes a point by which the collector has finished updating slots. */
static void end_updates(struct gct_tracker *tracker, uint64_t entry)
{
    GCT_FOR_EACH_REFERENCE (tracker, reference) {
        const struct gct_target *target = reference->target;
        bool is_unwanted = reference->facts.evidence == GCT_PASSED_OVER &&
                           !tracker->client->wants_passed_over &&
                           !gct_tracker_sees_all_writes(tracker, reference);
        if (is_unwanted || (target->arrived_at > entry && !gct_is_handle(reference->facts.kind)))
            gct_tracker_drop(tracker, reference);
        else if (target->moved_to && target->departed_at >= tracker->updated_at &&
                 may_be_updated_unseen(tracker, reference))
            gct_tracker_release(tracker, reference, GCT_RELEASED_BY_PRESUMED_UPDATE, entry);
    }
    tracker->updated_at = entry;
}

bool gct_tracker_walk_missed(const struct gct_tracker *tracker, const struct gct_step *step,
                             uint64_t address)
{
    const struct gct_event *event = step->event;
    return event->kind == GCT_EV_walk_end && event->as.walk_end.complete && tracker->is_walking &&
           step->role != GCT_EVENT_ROLE_GAP && !tracker->replay.is_in_gap &&
           !g_hash_table_contains(tracker->walked, GCT_KEY(address));
}

static void end_walk(struct gct_tracker *tracker, const struct gct_step *step)
{
    GCT_FOR_EACH_REFERENCE (tracker, reference) {
        enum gct_reference_kind kind = reference->facts.kind;
        if ((kind == GCT_REFERENCE_SLOT || kind == GCT_REFERENCE_ROOT) &&
            gct_tracker_walk_missed(tracker, step, reference->target->address))
            gct_tracker_release(tracker, reference, GCT_RELEASED_BY_WALK, step->event->entry);
    }
    tracker->is_walking = false;
}

void gct_tracker_take_phase(struct gct_tracker *tracker, const struct gct_step *step)
{
    switch (step->event->kind) {
    case GCT_EV_scan_begin:
        if (tracker->replay.model.guarantees->promised[GCT_EV_scan_process_reference])
            begin_scan(tracker, step->event);
        break;
    case GCT_EV_snapshot_object:
        begin_scan(tracker, step->event);
        break;
    case GCT_EV_snapshot_end:
        GCT_FOR_EACH_REFERENCE (tracker, reference)
            end_scan(reference);
        break;
    case GCT_EV_collection_abort:
        GCT_FOR_EACH_REFERENCE (tracker, reference)
            reference->awaited_since = 0;
        break;
    case GCT_EV_walk_begin:
        g_hash_table_remove_all(tracker->walked);
        tracker->is_walking = true;
        end_updates(tracker, step->event->entry);
        break;
    case GCT_EV_snapshot_begin:
    case GCT_EV_collection_end:
        end_updates(tracker, step->event->entry);
        break;
    case GCT_EV_walk_end:
        end_walk(tracker, step);
        break;
    default:
        break;
    }
}
