#include "analyze/check/reached.h"

#include <inttypes.h>

#define LEAST_TIDY_LENGTH 4096U

void gct_reached_init(struct gct_reached *reached, struct gct_findings *findings,
                      struct gct_heap *heap)
{
    *reached = (struct gct_reached){
        .findings = findings,
        .heap = heap,
        .scanned = g_array_new(FALSE, FALSE, sizeof(struct gct_claim)),
        .staged = g_array_new(FALSE, FALSE, sizeof(struct gct_claim)),
        .tidy_at = LEAST_TIDY_LENGTH,
    };
}

void gct_reached_clear(struct gct_reached *reached)
{
    g_array_unref(reached->scanned);
    g_array_unref(reached->staged);
}

static struct gct_claim *claim_at(const GArray *claims, guint index)
{
    return &g_array_index(claims, struct gct_claim, index);
}

static struct gct_object *object_of(const struct gct_reached *reached,
                                    const struct gct_claim *claim)
{
    return gct_map_at(&reached->heap->objects, claim->address);
}

void gct_reached_forget(struct gct_reached *reached)
{
    for (guint i = 0; i < reached->staged->len; i++) {
        struct gct_object *object = object_of(reached, claim_at(reached->staged, i));
        if (object)
            object->flags &= (uint16_t)~GCT_OBJECT_STAGED;
    }
    g_array_set_size(reached->staged, 0);
    g_array_set_size(reached->scanned, 0);
    reached->tidy_at = LEAST_TIDY_LENGTH;
    reached->latest.address = 0;
}

static void tidy(struct gct_reached *reached)
{
    GArray *claims = reached->scanned;
    guint left = 0;
    for (guint i = 0; i < claims->len; i++) {
        const struct gct_object *object = object_of(reached, claim_at(claims, i));
        if (!object || !gct_is_kept(reached->heap, object))
            *claim_at(claims, left++) = *claim_at(claims, i);
    }
    g_array_set_size(claims, left);
    reached->tidy_at = MAX(2 * left, LEAST_TIDY_LENGTH);
}

static void file_latest(struct gct_reached *reached)
{
    if (reached->latest.address != 0)
        g_array_append_val(reached->scanned, reached->latest);
    if (reached->scanned->len >= reached->tidy_at)
        tidy(reached);
}

void gct_reached_note_scan(struct gct_reached *reached, const struct gct_step *step,
                           uint64_t holder)
{
    struct gct_heap *heap = reached->heap;
    const struct gct_object *object = step->object;
    uint8_t generation =
        object ? object->generation : gct_heap_space(heap, step->extent.start)->generation;
    if (!gct_cycle_judges(&heap->cycle, generation) ||
        (object && !gct_needs_keeping(heap, object)) || step->is_background ||
        step->misfit != GCT_FITS || gct_current_collection(&heap->cycle)->is_traced)
        return;
    file_latest(reached);
    reached->latest =
        (struct gct_claim){step->extent.start, step->event->entry, step->slot, holder};
}

void gct_reached_note_stage(struct gct_reached *reached, const struct gct_event *event)
{
    struct gct_heap *heap = reached->heap;
    const struct gct_pin_stage_fields *stage = &event->as.pin_stage;
    struct gct_object *object = gct_map_around(&heap->objects, stage->addr);
    if (!object || object->generation != 0 || !gct_cycle_judges(&heap->cycle, 0) ||
        object->flags & (GCT_OBJECT_STAGED | GCT_OBJECT_DOUBTFUL) || gct_is_dead(heap, object) ||
        object->since > gct_heap_generation(heap, object)->collected_since)
        return;
    object->flags |= GCT_OBJECT_STAGED;
    struct gct_claim claim = {object->extent.start, event->entry, stage->addr_ptr, 0};
    g_array_append_val(reached->staged, claim);
}

static void report_staged(const struct gct_reached *reached, const struct gct_claim *claim,
                          const struct gct_object *object, const char *outcome)
{
    bool is_passed_over =
        !gct_is_kept(reached->heap, object) && !(object->flags & GCT_OBJECT_STAGED);
    gct_report(
        reached->findings,
        (struct gct_finding){GCT_STAGED_PINNED, claim->address, object->vtable,
                             .involved = {claim->slot}, .evidence = GCT_EVIDENCE(claim->entry),
                             .history = is_passed_over ? GCT_WHAT_BECAME_OF_IT : GCT_NO_HISTORY},
        "the word at 0x%" PRIx64 " was found pointing into it at %" PRIu64 ", but it was %s",
        claim->slot, claim->entry, outcome);
}

void gct_reached_note_move(struct gct_reached *reached, const struct gct_step *step)
{
    struct gct_object *object = step->object;
    gct_reached_note_kept(reached, step->extent.start);
    if (!object || !(object->flags & GCT_OBJECT_STAGED))
        return;
    /* If it was pinned as well, that is the better finding. */
    bool was_pinned = object->flags & GCT_OBJECT_PINNED && gct_is_kept(reached->heap, object);
    for (guint i = 0; i < reached->staged->len; i++) {
        struct gct_claim *claim = claim_at(reached->staged, i);
        if (claim->address != object->extent.start)
            continue;
        g_autofree char *outcome =
            g_strdup_printf("copied to 0x%" PRIx64 " instead of being pinned", step->target.start);
        if (!was_pinned)
            report_staged(reached, claim, object, outcome);
        g_array_remove_index_fast(reached->staged, i);
        break;
    }
    object->flags &= (uint16_t)~GCT_OBJECT_STAGED;
}

static void check_staged(const struct gct_reached *reached, const struct gct_claim *claim)
{
    struct gct_object *object = object_of(reached, claim);
    if (!object || !(object->flags & GCT_OBJECT_STAGED))
        return;
    object->flags &= (uint16_t)~GCT_OBJECT_STAGED;
    if (object->flags & GCT_OBJECT_MOVED)
        report_staged(reached, claim, object, "moved before that");
    else if (!gct_is_kept(reached->heap, object))
        report_staged(reached, claim, object, "never pinned");
}

static void report_unkept(const struct gct_reached *reached, const struct gct_claim *claim)
{
    const struct gct_cycle *cycle = &reached->heap->cycle;
    const struct gct_object *object = object_of(reached, claim);
    g_autofree char *place = claim->holder ? g_strdup_printf("slot 0x%" PRIx64 " of 0x%" PRIx64,
                                                             claim->slot, claim->holder)
                                           : g_strdup_printf("root 0x%" PRIx64, claim->slot);
    gct_report(reached->findings,
               (struct gct_finding){
                   GCT_REACHED_SURVIVES, claim->address, object ? object->vtable : 0,
                   .involved = {claim->slot, claim->holder}, .evidence = GCT_EVIDENCE(claim->entry),
                   .history = GCT_WHAT_BECAME_OF_IT},
               "reached through %s at %" PRIu64 "; %s never marked, pinned or copied it", place,
               claim->entry, gct_name_collection(cycle, gct_current_collection(cycle)).text);
}

void gct_reached_end_tracing(struct gct_reached *reached)
{
    for (guint i = 0; i < reached->staged->len; i++)
        check_staged(reached, claim_at(reached->staged, i));
    file_latest(reached);
    tidy(reached);
    for (guint i = 0; i < reached->scanned->len; i++)
        report_unkept(reached, claim_at(reached->scanned, i));
    gct_reached_forget(reached);
}
