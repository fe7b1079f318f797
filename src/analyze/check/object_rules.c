#include "analyze/check/object_rules.h"

#include <inttypes.h>

static struct gct_finding about(enum gct_invariant rule, const struct gct_object *object)
{
    return (struct gct_finding){rule, object->extent.start, .vtable = object->vtable};
}

void gct_check_birth(struct gct_findings *findings, const struct gct_step *step)
{
    const struct gct_cycle *cycle = &findings->heap->cycle;
    if (cycle->world == GCT_WORLD_STOPPED && cycle->terms->logs_pauses)
        gct_report(findings,
                   (struct gct_finding){GCT_PHASES, step->extent.start, step->vtable,
                                        .evidence = GCT_EVIDENCE(cycle->world_entry)},
                   "born with the world stopped since %" PRIu64 ": a thread is still running",
                   cycle->world_entry);
}

static void check_stays(struct gct_findings *findings, const struct gct_step *step)
{
    const struct gct_object *object = step->object;
    struct gct_finding finding = about(GCT_PINNED_STAYS, object);
    if (object->flags & GCT_OBJECT_PINNED && gct_is_kept(findings->heap, object)) {
        finding.evidence = GCT_EVIDENCE(object->kept_at);
        gct_report(findings, finding,
                   "pinned at %" PRIu64 ", and then copied to 0x%" PRIx64 " by the same collection",
                   object->kept_at, step->target.start);
    } else if (object->flags & GCT_OBJECT_IMMOVABLE) {
        finding.evidence = GCT_EVIDENCE(object->since);
        gct_report(findings, finding,
                   "copied to 0x%" PRIx64 ", but by its birth, size or space it has been unmovable "
                   "since %" PRIu64,
                   step->target.start, object->since);
    }
}

void gct_check_move(struct gct_findings *findings, const struct gct_step *step)
{
    const struct gct_cycle *cycle = &findings->heap->cycle;
    if (step->object && step->object->flags & (GCT_OBJECT_PINNED | GCT_OBJECT_IMMOVABLE) &&
        step->misfit != GCT_MISFIT_MOVED)
        check_stays(findings, step);
    if (cycle->world == GCT_WORLD_RUNNING && cycle->terms->logs_pauses)
        gct_report(findings,
                   (struct gct_finding){GCT_PHASES, step->extent.start, step->vtable,
                                        .evidence = GCT_EVIDENCE(cycle->world_entry)},
                   "copied to 0x%" PRIx64 " with the world running since %" PRIu64,
                   step->target.start, cycle->world_entry);
}

void gct_check_mark(struct gct_findings *findings, const struct gct_step *step)
{
    const struct gct_heap *heap = findings->heap;
    const struct gct_cycle *cycle = &heap->cycle;
    const struct gct_object *object = step->object;
    if (!object)
        return;
    /* Until a collection has been seen to begin, the trace may not log that at all. */
    bool shows_collections = cycle->outer.is_whole || cycle->previous.is_whole;
    bool may_be_marked =
        object->generation == GCT_NO_GENERATION
            ? cycle->outer.is_open
            : cycle->outer.is_open && object->generation <= cycle->outer.generation;
    if (shows_collections && !may_be_marked) {
        gct_report(findings, about(GCT_PHASES, object),
                   "marked while no collection of its generation was under way");
    } else if (object->flags & GCT_OBJECT_MARKED && step->misfit == GCT_FITS &&
               cycle->outer.is_whole && gct_is_kept(heap, object)) {
        struct gct_finding finding = about(GCT_MARKED_ONCE, object);
        finding.evidence = GCT_EVIDENCE(object->kept_at);
        gct_report(findings, finding,
                   "marked again after %" PRIu64 ": its mark was lost, or two threads raced for it",
                   object->kept_at);
    }
}

void gct_check_missing_remset(struct gct_findings *findings, const struct gct_event *event)
{
    const struct gct_missing_remset_fields *missing = &event->as.missing_remset;
    if (missing->value_pinned)
        return;
    uint64_t slot = missing->obj + (uint64_t)missing->offset;
    const struct gct_object *value = gct_map_at(&findings->heap->objects, missing->value);
    gct_report(findings,
               (struct gct_finding){GCT_NO_MISSING_REMSET, missing->value, missing->value_vtable,
                                    .involved = {slot, missing->obj},
                                    .evidence = value ? GCT_EVIDENCE(value->since)
                                                      : (struct gct_evidence){0},
                                    .history = GCT_WHAT_BECAME_OF_IT},
               "the collector's own check found it in old slot 0x%" PRIx64 " of 0x%" PRIx64
               ", which it had not remembered; look for a store without a write barrier",
               slot, missing->obj);
}

void gct_check_slot(struct gct_findings *findings, const struct gct_step *step,
                    const struct gct_object *holder)
{
    if (gct_extent_has(holder->extent, step->slot) || holder->flags & GCT_OBJECT_UNSIZED)
        return;
    struct gct_finding finding = about(GCT_KNOWN_OBJECT, holder);
    finding.evidence = GCT_EVIDENCE(holder->since);
    gct_report(findings, finding,
               "slot 0x%" PRIx64 " was scanned as part of it, but it has had only %" PRIu64
               " bytes since %" PRIu64,
               step->slot, holder->extent.size, holder->since);
}

static void report_live(struct gct_findings *findings, const struct gct_step *step,
                        const struct gct_object *object)
{
    struct gct_finding finding = about(GCT_LIVE_NOT_FREED, object);
    if (object->kept_at > 0) {
        finding.evidence = GCT_EVIDENCE(object->kept_at);
        gct_report(findings, finding,
                   "freed with the %" PRIu64 " bytes at 0x%" PRIx64 ", but it was %s at %" PRIu64
                   " and no collection has passed it over since",
                   step->extent.size, step->extent.start,
                   object->flags & GCT_OBJECT_MARKED   ? "marked"
                   : object->flags & GCT_OBJECT_PINNED ? "pinned"
                                                       : "moved there",
                   object->kept_at);
    } else {
        finding.evidence = GCT_EVIDENCE(object->since);
        gct_report(findings, finding,
                   "freed with the %" PRIu64 " bytes at 0x%" PRIx64
                   ", but no collection of its generation has finished tracing since it came at "
                   "%" PRIu64,
                   step->extent.size, step->extent.start, object->since);
    }
}

void gct_check_freed(struct gct_findings *findings, const struct gct_step *step,
                     const struct gct_object *object)
{
    const struct gct_heap *heap = findings->heap;
    if (gct_is_alive(heap, object) && gct_heap_generation(heap, object)->is_known &&
        !heap->cycle.is_unloading) {
        report_live(findings, step, object);
    } else if (!gct_extent_covers(step->extent, object->extent) &&
               !(object->flags & GCT_OBJECT_DOUBTFUL)) {
        struct gct_finding finding = about(GCT_LIVE_NOT_FREED, object);
        finding.evidence = GCT_EVIDENCE(object->since);
        gct_report(findings, finding,
                   "the %" PRIu64 " bytes freed at 0x%" PRIx64 " take only part of its %" PRIu64,
                   step->extent.size, step->extent.start, object->extent.size);
    }
}

/* The second time, the object is forgotten. A collector that never sweeps would otherwise cost its
 * garbage times its collections. */
static bool report_if_unswept(void *context, struct gct_object *object)
{
    struct gct_findings *findings = context;
    const struct gct_heap *heap = findings->heap;
    if (gct_is_dead(heap, object) && gct_cycle_judges(&heap->cycle, object->generation)) {
        const struct gct_generation *generation = gct_heap_generation(heap, object);
        struct gct_finding finding = about(GCT_SWEPT_IN_TIME, object);
        finding.evidence = GCT_EVIDENCE(object->since, generation->judged_at);
        gct_report(findings, finding,
                   "%s left it unmarked at %" PRIu64 ", and it is still not freed now that %s has "
                   "finished marking",
                   gct_name_collection(&heap->cycle, &generation->judge).text,
                   generation->judged_at,
                   gct_name_collection(&heap->cycle, gct_current_collection(&heap->cycle)).text);
        if (object->flags & GCT_OBJECT_OVERDUE)
            return true;
        object->flags |= GCT_OBJECT_OVERDUE;
    }
    return false;
}

void gct_check_swept(struct gct_findings *findings, struct gct_heap *heap)
{
    if (findings->applies[GCT_SWEPT_IN_TIME] &&
        gct_current_collection(&heap->cycle)->generation >= heap->terms->oldest_generation)
        gct_map_sweep(&heap->objects, GCT_ALL_ADDRESSES, report_if_unswept, findings);
}
