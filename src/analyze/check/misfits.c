/* Words what the model found wrong with a step, under the rule that it breaks. */
#include "analyze/check/object_rules.h"

#include <inttypes.h>

static const char *arrival_of(const struct gct_object *object)
{
    if (object->flags & GCT_OBJECT_ADOPTED)
        return "first seen";
    return object->id == object->since ? "born" : "moved there";
}

static void report_overlap(struct gct_findings *findings, const struct gct_step *step)
{
    const struct gct_object *other = step->obstacle;
    gct_report(findings,
               (struct gct_finding){GCT_NO_OVERLAP, other->extent.start, other->vtable,
                                    .involved = {step->target.start, step->extent.start},
                                    .evidence = GCT_EVIDENCE(other->since)},
               "%" PRIu64 " bytes at 0x%" PRIx64 " were given to a %s, but the object of %" PRIu64
               " bytes at 0x%" PRIx64 ", %s at %" PRIu64 ", had not been freed",
               step->target.size, step->target.start,
               step->role == GCT_ROLE_MOVE ? "copy" : "new object", other->extent.size,
               other->extent.start, arrival_of(other), other->since);
}

static void report_block(struct gct_findings *findings, const struct gct_step *step)
{
    const struct gct_blocks *blocks = &findings->heap->blocks;
    struct gct_extent extent = step->role == GCT_ROLE_BLOCK ? step->extent : step->target;
    struct gct_finding finding = {GCT_BLOCKS, extent.start, .vtable = step->vtable};
    if (step->block_misfit == GCT_BLOCK_ABSENT) {
        gct_report(findings, finding,
                   step->role == GCT_ROLE_BLOCK ? "the block of %" PRIu64 " bytes at 0x%" PRIx64
                                                  " is not allocated"
                                                : "%" PRIu64 " bytes at 0x%" PRIx64
                                                  " were given to an object, but lie in no "
                                                  "allocated block",
                   extent.size, extent.start);
    } else if (step->block_misfit == GCT_BLOCK_OCCUPIED) {
        const struct gct_object *object = step->obstacle;
        gct_report(findings,
                   (struct gct_finding){GCT_BLOCKS, object->extent.start, object->vtable,
                                        .evidence = GCT_EVIDENCE(object->since)},
                   "the block at 0x%" PRIx64 " was freed with this object, %s at %" PRIu64
                   ", still in it",
                   extent.start, arrival_of(object), object->since);
    } else if (step->block_misfit == GCT_BLOCK_TAKEN) {
        const struct gct_block *other = gct_extents_overlapping(&blocks->set, extent);
        finding.evidence = GCT_EVIDENCE(other->since);
        gct_report(findings, finding,
                   "a block was allocated over the one at 0x%" PRIx64 ", in use since %" PRIu64,
                   other->extent.start, other->since);
    } else {
        const struct gct_block *block = gct_block_around(blocks, extent.start);
        finding.evidence = GCT_EVIDENCE(block->state_entry);
        gct_report(findings, finding,
                   "the block left state %" PRId64 ", but had been in state %" PRId64
                   " since %" PRIu64,
                   step->event->as.block_set_state.old, block->state, block->state_entry);
    }
}

/* What the event did with the address, as the start of a sentence. */
static char *deed_of(const struct gct_step *step)
{
    const struct gct_event *event = step->event;
    switch (event->kind) {
    case GCT_EV_wbarrier:
        return g_strdup_printf("stored into slot 0x%" PRIx64, step->slot);
    case GCT_EV_scan_process_reference:
        return g_strdup_printf("scanned in slot 0x%" PRIx64 " of 0x%" PRIx64, step->slot,
                               event->as.scan_process_reference.obj);
    case GCT_EV_scan_root:
        return g_strdup_printf("scanned in root 0x%" PRIx64, step->slot);
    case GCT_EV_global_remset:
        return g_strdup_printf("remembered in slot 0x%" PRIx64, step->slot);
    case GCT_EV_dislink_add:
    case GCT_EV_dislink_update:
        return g_strdup_printf("given to weak link 0x%" PRIx64, step->slot);
    case GCT_EV_copy:
        return g_strdup_printf("copied to 0x%" PRIx64, step->target.start);
    case GCT_EV_pin:
        return g_strdup("pinned");
    case GCT_EV_mark:
        return g_strdup("marked");
    case GCT_EV_cement:
        return g_strdup("cemented");
    case GCT_EV_cleanup:
        return g_strdup("unloaded");
    default:
        return g_strdup("scanned");
    }
}

static void report_moved(struct gct_findings *findings, const struct gct_step *step,
                         struct gct_finding finding, const char *deed)
{
    uint64_t moved_at = step->object->kept_at;
    finding.evidence = GCT_EVIDENCE(moved_at);
    if (step->role == GCT_ROLE_MOVE) {
        finding.rule = GCT_MOVED_ONCE;
        gct_report(findings, finding,
                   "%s, but it had been copied at %" PRIu64 " already; its referrers now lead to "
                   "two objects",
                   deed, moved_at);
    } else if (step->event->kind == GCT_EV_pin && gct_is_kept(findings->heap, step->object)) {
        finding.rule = GCT_PINNED_STAYS;
        gct_report(findings, finding, "pinned, but the same collection had moved it at %" PRIu64,
                   moved_at);
    } else {
        gct_report(findings, finding, "%s, but the object had moved away at %" PRIu64, deed,
                   moved_at);
    }
}

static void report_object(struct gct_findings *findings, const struct gct_step *step)
{
    const struct gct_heap *heap = findings->heap;
    const struct gct_object *object = step->object;
    bool is_scan = step->event->kind == GCT_EV_scan_process_reference;
    g_autofree char *deed = deed_of(step);
    struct gct_finding finding = {
        step->role == GCT_ROLE_USE ? GCT_NO_DANGLING : GCT_KNOWN_OBJECT, step->extent.start,
        object ? object->vtable : 0,
        .involved = {step->slot, is_scan ? step->event->as.scan_process_reference.obj : 0,
                     step->target.start}};
    if (!object) {
        finding.history = GCT_WHAT_WAS_THERE;
        if (step->misfit == GCT_MISFIT_ABSENT) {
            gct_report(findings, finding, "%s, but no object is at this address", deed);
            return;
        }
        finding.evidence = GCT_EVIDENCE(step->around->since);
        gct_report(findings, finding,
                   "%s, but this address is inside the object at 0x%" PRIx64 ", %s at %" PRIu64,
                   deed, step->around->extent.start, arrival_of(step->around), step->around->since);
    } else if (step->misfit == GCT_MISFIT_MOVED) {
        report_moved(findings, step, finding, deed);
    } else if (step->misfit == GCT_MISFIT_DEAD) {
        const struct gct_generation *generation = gct_heap_generation(heap, object);
        finding.evidence = GCT_EVIDENCE(object->since, generation->judged_at);
        gct_report(findings, finding,
                   "%s, but the object is dead: %s finished tracing at %" PRIu64
                   " without reaching it",
                   deed, gct_name_collection(&heap->cycle, &generation->judge).text,
                   generation->judged_at);
    } else {
        finding.evidence = GCT_EVIDENCE(object->since);
        gct_report(findings, finding,
                   "%s as %" PRIu64 " bytes, but it had %" PRIu64 " when it was %s at %" PRIu64
                   "; its header may be overwritten",
                   deed, step->extent.size, object->extent.size, arrival_of(object), object->since);
    }
}

void gct_check_misfit(struct gct_findings *findings, const struct gct_step *step)
{
    /* A profiler's sample or snapshot is no act of the collector's. */
    unsigned kind = step->event->kind;
    if (step->misfit != GCT_FITS && kind != GCT_EV_alloc_sample && kind != GCT_EV_snapshot_object)
        report_object(findings, step);
    if (step->overlaps)
        report_overlap(findings, step);
    if (step->block_misfit != GCT_BLOCK_FITS)
        report_block(findings, step);
}
