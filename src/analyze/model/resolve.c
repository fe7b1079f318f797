/* Finds what an event is about, and whether it fits the heap as it stands. */
#include "analyze/model/heap.h"

const uint8_t gct_roles[GCT_KIND_LIMIT] = {
    [GCT_EV_alloc] = GCT_ROLE_BIRTH,
    [GCT_EV_alloc_pinned] = GCT_ROLE_BIRTH,
    [GCT_EV_alloc_degraded] = GCT_ROLE_BIRTH,
    [GCT_EV_copy] = GCT_ROLE_MOVE,
    [GCT_EV_pin] = GCT_ROLE_SIGHTING,
    [GCT_EV_mark] = GCT_ROLE_SIGHTING,
    [GCT_EV_cement] = GCT_ROLE_SIGHTING,
    [GCT_EV_scan_begin] = GCT_ROLE_SIGHTING,
    [GCT_EV_alloc_sample] = GCT_ROLE_SIGHTING,
    [GCT_EV_snapshot_object] = GCT_ROLE_SIGHTING,
    [GCT_EV_cleanup] = GCT_ROLE_UNLOAD,
    [GCT_EV_wbarrier] = GCT_ROLE_USE,
    [GCT_EV_global_remset] = GCT_ROLE_USE,
    [GCT_EV_scan_process_reference] = GCT_ROLE_USE,
    [GCT_EV_scan_root] = GCT_ROLE_USE,
    [GCT_EV_dislink_add] = GCT_ROLE_USE,
    [GCT_EV_dislink_update] = GCT_ROLE_USE,
    [GCT_EV_empty] = GCT_ROLE_FREE,
    [GCT_EV_block_alloc] = GCT_ROLE_BLOCK,
    [GCT_EV_block_free] = GCT_ROLE_BLOCK,
    [GCT_EV_block_set_state] = GCT_ROLE_BLOCK,
    [GCT_EV_heap_space] = GCT_ROLE_SPACE,
    [GCT_EV_heap_space_removed] = GCT_ROLE_SPACE,
    [GCT_EV_world_stopping] = GCT_ROLE_PHASE,
    [GCT_EV_world_stopped] = GCT_ROLE_PHASE,
    [GCT_EV_world_restarting] = GCT_ROLE_PHASE,
    [GCT_EV_world_restarted] = GCT_ROLE_PHASE,
    [GCT_EV_collection_begin] = GCT_ROLE_PHASE,
    [GCT_EV_collection_end] = GCT_ROLE_PHASE,
    [GCT_EV_concurrent_finish] = GCT_ROLE_PHASE,
    [GCT_EV_finish_gray_stack_end] = GCT_ROLE_PHASE,
    [GCT_EV_sweep_begin] = GCT_ROLE_PHASE,
    [GCT_EV_domain_unload_begin] = GCT_ROLE_PHASE,
    [GCT_EV_domain_unload_end] = GCT_ROLE_PHASE,
};

/* Collectors log some sizes exact and some rounded. */
static bool is_size_of(const struct gct_heap *heap, const struct gct_object *object, uint64_t size)
{
    uint64_t own = gct_granules(object->extent.size);
    uint64_t slack = object->flags & GCT_OBJECT_IMMOVABLE
                         ? gct_granules(heap->terms->quirks.pinned_size_slack)
                         : 0;
    return own - gct_granules(size) <= slack || size == 0 || object->flags & GCT_OBJECT_UNSIZED;
}

/* A freed slot has no vtable, or in its place a link to another slot of its block. */
static bool may_be_silent_birth(struct gct_heap *heap, const struct gct_step *step,
                                const struct gct_space *space)
{
    if (!heap->terms->quirks.silent_births || space->generation == 0)
        return false;
    const struct gct_block *block = gct_block_around(&heap->blocks, step->extent.start);
    if (!block)
        return !heap->blocks.are_known;
    return (step->vtable != 0 && !gct_extent_has(block->extent, step->vtable)) ||
           !gct_block_has_freed(block, step->extent.start);
}

static void resolve_unknown(struct gct_heap *heap, struct gct_step *step)
{
    if (step->role == GCT_ROLE_UNLOAD &&
        g_hash_table_contains(heap->unloaded, GCT_KEY(step->extent.start))) {
        step->is_repeat = true;
        return;
    }
    if (!gct_terms_identify(heap->terms))
        return;
    const struct gct_space *space = gct_heap_space(heap, step->extent.start);
    step->around = gct_map_around(&heap->objects, step->extent.start);
    bool is_known = space == &heap->outside && space->generation == GCT_NO_GENERATION
                        ? heap->is_whole
                        : heap->cycle.generations[space->generation].is_known;
    if (step->around && !(step->around->flags & GCT_OBJECT_DOUBTFUL))
        step->misfit = GCT_MISFIT_INSIDE;
    else if (is_known && !may_be_silent_birth(heap, step, space))
        step->misfit = GCT_MISFIT_ABSENT;
}

static inline void resolve_object(struct gct_heap *heap, struct gct_step *step)
{
    struct gct_object *object = step->object = gct_map_at(&heap->objects, step->extent.start);
    if (!object) {
        resolve_unknown(heap, step);
    } else if (object->flags & GCT_OBJECT_MOVED) {
        /* The collector meets old addresses for as long as it is updating them. */
        bool may_be_met =
            step->role == GCT_ROLE_USE &&
            (gct_is_kept(heap, object) || !gct_heap_generation(heap, object)->is_known);
        if (!may_be_met && gct_terms_identify(heap->terms))
            step->misfit = GCT_MISFIT_MOVED;
    } else if (gct_is_dead(heap, object)) {
        step->misfit = step->role == GCT_ROLE_UNLOAD ? GCT_FITS : GCT_MISFIT_DEAD;
    } else if (step->role != GCT_ROLE_USE && !is_size_of(heap, object, step->extent.size) &&
               step->event->kind != GCT_EV_snapshot_object && gct_terms_identify(heap->terms)) {
        step->misfit = GCT_MISFIT_SIZE;
    }
}

static bool is_second_birth(const struct gct_heap *heap, const struct gct_step *step)
{
    const struct gct_object *first = step->obstacle;
    return step->role == GCT_ROLE_BIRTH && gct_is_large(heap, step->target.size) &&
           first->extent.start == step->target.start && first->vtable == step->vtable &&
           !(first->flags & GCT_OBJECT_REBORN) && !gct_is_dead(heap, first);
}

static bool may_give_way(const struct gct_heap *heap, const struct gct_step *step,
                         const struct gct_object *object)
{
    /* A sliding collector moves objects over the dead, and over the memory that others have left.
     */
    bool slides = step->role == GCT_ROLE_MOVE && gct_cycle_may_compact(&heap->cycle) &&
                  (!gct_is_alive(heap, object) || object == step->object);
    return slides || object->flags & GCT_OBJECT_DOUBTFUL || gct_is_foreshadow(heap, step, object);
}

static void resolve_obstacle(struct gct_heap *heap, struct gct_step *step)
{
    step->is_repeat = is_second_birth(heap, step);
    if (step->is_repeat || !heap->terms->promised[GCT_EV_empty])
        return;
    for (struct gct_object *object = step->obstacle; object;) {
        if (!may_give_way(heap, step, object)) {
            step->obstacle = object;
            step->overlaps = true;
            return;
        }
        uint64_t below = object->extent.start - MIN(object->extent.start, step->target.start);
        object = below > 0 ? gct_map_overlapping(&heap->objects,
                                                 (struct gct_extent){step->target.start, below})
                           : NULL;
    }
}

static inline void resolve_target(struct gct_heap *heap, struct gct_step *step, uint64_t start,
                                  uint64_t size)
{
    step->target = gct_object_extent(start, size);
    step->space = gct_heap_space(heap, start);
    step->obstacle = gct_map_overlapping(&heap->objects, step->target);
    if (step->obstacle)
        resolve_obstacle(heap, step);
    if (step->space->has_blocks && heap->blocks.are_known && !gct_is_large(heap, size) &&
        !gct_outgrows_nursery(heap, step)) {
        const struct gct_block *block = gct_block_around(&heap->blocks, start);
        if (!block || !gct_extent_covers(block->extent, step->target))
            step->block_misfit = GCT_BLOCK_ABSENT;
    }
}

static void resolve_move(struct gct_heap *heap, struct gct_step *step)
{
    const struct gct_copy_fields *copy = &step->event->as.copy;
    step->extent = gct_extent_of(copy->from, copy->size);
    step->vtable = copy->vtable;
    resolve_object(heap, step);
    const struct gct_object *source = step->object;
    bool takes_size = copy->size == 0 && source && !(source->flags & GCT_OBJECT_MOVED);
    resolve_target(heap, step, copy->to, takes_size ? source->extent.size : copy->size);
}

static void resolve_use(struct gct_heap *heap, struct gct_step *step)
{
    const struct gct_event *event = step->event;
    struct gct_reference reference = gct_reference_of(event);
    step->slot = reference.slot;
    step->extent.start = reference.value;
    if (event->kind == GCT_EV_wbarrier || event->kind == GCT_EV_global_remset)
        step->vtable = event->as.wbarrier.value_vtable;
    else
        step->is_background = gct_is_background(&heap->cycle, event);
    /* A concurrent marker may log a young value that it read before a minor collection. */
    if (step->is_background && event->kind == GCT_EV_scan_process_reference &&
        heap->terms->oldest_generation > 0 &&
        gct_heap_space(heap, reference.value)->generation == 0)
        step->extent.start = 0;
    step->is_in_flux = gct_cycle_may_compact(&heap->cycle) && event->kind != GCT_EV_wbarrier &&
                       gct_heap_space(heap, reference.value)->moving;
    if (step->extent.start != 0 && !step->is_in_flux)
        resolve_object(heap, step);
}

static void resolve_block(struct gct_heap *heap, struct gct_step *step)
{
    const struct gct_event *event = step->event;
    step->extent = gct_extent_of(event->as.block_alloc.addr, event->as.block_alloc.size);
    step->block_misfit = gct_blocks_resolve(&heap->blocks, heap->terms, event);
    if (event->kind != GCT_EV_block_free || step->extent.size == 0 ||
        !heap->terms->promised[GCT_EV_empty])
        return;
    step->obstacle = gct_map_overlapping(&heap->objects, step->extent);
    if (step->obstacle && !(step->obstacle->flags & GCT_OBJECT_DOUBTFUL))
        step->block_misfit = GCT_BLOCK_OCCUPIED;
}

void gct_heap_resolve(struct gct_heap *heap, const struct gct_event *event, enum gct_role role,
                      struct gct_step *step)
{
    /* Member by member, since GCC clears the whole with an instruction that is slow to start. */
    step->event = event;
    step->role = role;
    step->is_stray = event->flags & GCT_EVENT_LATE && event->time_ns <= heap->cycle.stopped_ns;
    step->is_background = step->is_repeat = step->is_in_flux = step->overlaps = false;
    step->extent = step->target = (struct gct_extent){0};
    step->vtable = step->slot = 0;
    step->object = step->around = step->obstacle = NULL;
    step->space = NULL;
    step->misfit = GCT_FITS;
    step->block_misfit = GCT_BLOCK_FITS;
    switch (role) {
    case GCT_ROLE_BIRTH:
    case GCT_ROLE_SIGHTING:
    case GCT_ROLE_UNLOAD: /* all of these begin with the same three fields */
        step->extent = gct_extent_of(event->as.alloc.obj, event->as.alloc.size);
        step->vtable = event->as.alloc.vtable;
        if (role == GCT_ROLE_BIRTH)
            resolve_target(heap, step, step->extent.start, step->extent.size);
        else
            resolve_object(heap, step);
        break;
    case GCT_ROLE_MOVE:
        resolve_move(heap, step);
        break;
    case GCT_ROLE_USE:
        resolve_use(heap, step);
        break;
    case GCT_ROLE_FREE:
    case GCT_ROLE_SPACE:
        step->extent = gct_extent_of(event->as.empty.start, event->as.empty.size);
        break;
    case GCT_ROLE_BLOCK:
        resolve_block(heap, step);
        break;
    default:
        break;
    }
}

bool gct_heap_is_traced_by_freeing(const struct gct_heap *heap, const struct gct_event *event)
{
    const struct gct_collection *current = gct_current_collection(&heap->cycle);
    struct gct_extent range = gct_extent_of(event->as.empty.start, event->as.empty.size);
    if (!current->is_open || current->is_traced || range.size == 0)
        return false;
    const struct gct_object *object = gct_map_overlapping(&heap->objects, range);
    if (!object || !gct_cycle_judges(&heap->cycle, object->generation))
        return false;
    /* The sweep that the collection before left undone may run on into this one. */
    bool is_young = object->generation == 0 && heap->terms->oldest_generation > 0;
    return is_young || (gct_heap_generation(heap, object)->is_known &&
                        (gct_is_alive(heap, object) || gct_is_kept(heap, object)));
}
