/* Resolves an event into a step: finds the objects that it is about, and decides whether it is
 * valid in the present state of the model. */
#include "analyze/replay/model/heap_model.h"

const uint8_t gct_roles[GCT_KIND_LIMIT] = {
    [GCT_EV_alloc] = GCT_EVENT_ROLE_ALLOCATION,
    [GCT_EV_alloc_pinned] = GCT_EVENT_ROLE_ALLOCATION,
    [GCT_EV_alloc_degraded] = GCT_EVENT_ROLE_ALLOCATION,
    [GCT_EV_copy] = GCT_EVENT_ROLE_MOVE,
    [GCT_EV_pin] = GCT_EVENT_ROLE_VISIT,
    [GCT_EV_mark] = GCT_EVENT_ROLE_VISIT,
    [GCT_EV_cement] = GCT_EVENT_ROLE_VISIT,
    [GCT_EV_scan_begin] = GCT_EVENT_ROLE_VISIT,
    [GCT_EV_alloc_sample] = GCT_EVENT_ROLE_VISIT,
    [GCT_EV_snapshot_object] = GCT_EVENT_ROLE_VISIT,
    [GCT_EV_cleanup] = GCT_EVENT_ROLE_UNLOAD,
    [GCT_EV_wbarrier] = GCT_EVENT_ROLE_USE,
    [GCT_EV_store] = GCT_EVENT_ROLE_USE,
    [GCT_EV_global_remset] = GCT_EVENT_ROLE_USE,
    [GCT_EV_scan_process_reference] = GCT_EVENT_ROLE_USE,
    [GCT_EV_scan_root] = GCT_EVENT_ROLE_USE,
    [GCT_EV_walk_reference] = GCT_EVENT_ROLE_USE,
    [GCT_EV_dislink_add] = GCT_EVENT_ROLE_USE,
    [GCT_EV_dislink_update] = GCT_EVENT_ROLE_USE,
    [GCT_EV_empty] = GCT_EVENT_ROLE_FREE,
    [GCT_EV_block_alloc] = GCT_EVENT_ROLE_BLOCK,
    [GCT_EV_block_free] = GCT_EVENT_ROLE_BLOCK,
    [GCT_EV_block_set_state] = GCT_EVENT_ROLE_BLOCK,
    [GCT_EV_heap_space] = GCT_EVENT_ROLE_SPACE,
    [GCT_EV_heap_space_removed] = GCT_EVENT_ROLE_SPACE,
    [GCT_EV_world_stopping] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_world_stopped] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_world_restarting] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_world_restarted] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_collection_begin] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_collection_end] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_concurrent_finish] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_finish_gray_stack_end] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_sweep_begin] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_walk_begin] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_walk_end] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_domain_unload_begin] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_domain_unload_end] = GCT_EVENT_ROLE_PHASE,
};

/* Collectors log some sizes exactly and some rounded up, so sizes are compared in granules. */
static bool is_size_of(const struct gct_heap_model *model, const struct gct_object *object,
                       uint64_t size)
{
    uint64_t own = gct_granules(object->extent.size);
    uint64_t slack = object->flags & GCT_OBJECT_IMMOVABLE
                         ? gct_granules(model->guarantees->deviations.pinned_size_slack)
                         : 0;
    return own - gct_granules(size) <= slack || size == 0 || object->flags & GCT_OBJECT_UNSIZED;
}

/* Whether an address that the model does not know may hold an object whose allocation was not
 * logged, and not a freed one. A freed cell has no vtable, or in its place a link to another cell
 * of the same block. */
static bool may_have_unlogged_allocation(const struct gct_heap_model *model,
                                         const struct gct_step *step, const struct gct_space *space)
{
    if (!model->guarantees->deviations.has_unlogged_allocations || space->generation == 0)
        return false;
    const struct gct_heap_block *block = gct_block_around(&model->blocks, step->extent.start);
    if (!block)
        return !model->blocks.knows_all;
    return (step->vtable != 0 && !gct_range_contains(block->extent, step->vtable)) ||
           !gct_block_has_freed(block, step->extent.start);
}

static void resolve_unknown(struct gct_heap_model *model, struct gct_step *step)
{
    if (step->role == GCT_EVENT_ROLE_UNLOAD &&
        g_hash_table_contains(model->unloaded, GCT_KEY(step->extent.start))) {
        step->is_repeat = true;
        return;
    }
    if (!gct_can_identify_objects(model->guarantees))
        return;
    const struct gct_space *space = gct_space_around(model, step->extent.start);
    step->around = gct_map_around(&model->objects, step->extent.start);
    bool is_known = space == &model->outside && space->generation == GCT_NO_GENERATION
                        ? model->knows_all_objects
                        : model->collector.generations[space->generation].is_known;
    if (step->around && !(step->around->flags & GCT_OBJECT_UNCERTAIN))
        step->violation = GCT_ADDRESS_IS_INTERIOR;
    else if (is_known && !may_have_unlogged_allocation(model, step, space))
        step->violation = GCT_ADDRESS_IS_EMPTY;
}

static inline void resolve_object(struct gct_heap_model *model, struct gct_step *step)
{
    struct gct_object *object = step->object = gct_map_at(&model->objects, step->extent.start);
    if (!object) {
        resolve_unknown(model, step);
    } else if (object->flags & GCT_OBJECT_MOVED) {
        /* Slots still hold the old address for as long as the collection is updating them. */
        bool may_be_unupdated =
            step->role == GCT_EVENT_ROLE_USE &&
            (gct_has_survived(model, object) || !gct_generation_state_of(model, object)->is_known);
        if (!may_be_unupdated && gct_can_identify_objects(model->guarantees))
            step->violation = GCT_ADDRESS_WAS_VACATED;
    } else if (gct_is_dead(model, object)) {
        step->violation =
            step->role == GCT_EVENT_ROLE_UNLOAD ? GCT_ADDRESS_IS_VALID : GCT_ADDRESS_IS_DEAD;
    } else if (step->role != GCT_EVENT_ROLE_USE && !is_size_of(model, object, step->extent.size) &&
               step->event->kind != GCT_EV_snapshot_object &&
               gct_can_identify_objects(model->guarantees)) {
        step->violation = GCT_ADDRESS_HAS_OTHER_SIZE;
    }
}

static bool repeats_allocation(const struct gct_heap_model *model, const struct gct_step *step)
{
    const struct gct_object *first = step->obstacle;
    return step->role == GCT_EVENT_ROLE_ALLOCATION && gct_is_large(model, step->target.size) &&
           first->extent.start == step->target.start && first->vtable == step->vtable &&
           !(first->flags & GCT_OBJECT_LOGGED_TWICE) && !gct_is_dead(model, first);
}

static bool may_be_overwritten(const struct gct_heap_model *model, const struct gct_step *step,
                               const struct gct_object *object)
{
    /* A sliding collector moves an object over dead ones, and over memory that others have left. */
    bool slides = step->role == GCT_EVENT_ROLE_MOVE && gct_may_be_compacting(&model->collector) &&
                  (!gct_is_alive(model, object) || object == step->object);
    return slides || object->flags & GCT_OBJECT_UNCERTAIN ||
           gct_is_placeholder(model, step, object);
}

static void resolve_obstacle(struct gct_heap_model *model, struct gct_step *step)
{
    step->is_repeat = repeats_allocation(model, step);
    if (step->is_repeat || !model->guarantees->promised[GCT_EV_empty])
        return;
    for (struct gct_object *object = step->obstacle; object;) {
        if (!may_be_overwritten(model, step, object)) {
            step->obstacle = object;
            step->overlaps = true;
            return;
        }
        uint64_t below = object->extent.start - MIN(object->extent.start, step->target.start);
        object = below > 0
                     ? gct_map_overlapping(&model->objects,
                                           (struct gct_address_range){step->target.start, below})
                     : NULL;
    }
}

static inline void resolve_target(struct gct_heap_model *model, struct gct_step *step,
                                  uint64_t start, uint64_t size)
{
    step->target = gct_object_extent(start, size);
    step->space = gct_space_around(model, start);
    step->obstacle = gct_map_overlapping(&model->objects, step->target);
    if (step->obstacle)
        resolve_obstacle(model, step);
    if (step->space->has_blocks && model->blocks.knows_all && !gct_is_large(model, size) &&
        !gct_outgrows_nursery(model, step)) {
        const struct gct_heap_block *block = gct_block_around(&model->blocks, start);
        if (!block || !gct_range_covers(block->extent, step->target))
            step->block_violation = GCT_BLOCK_ABSENT;
    }
}

static void resolve_move(struct gct_heap_model *model, struct gct_step *step)
{
    const struct gct_copy_fields *copy = &step->event->as.copy;
    step->extent = gct_range_of(copy->from, copy->size);
    step->vtable = copy->vtable;
    resolve_object(model, step);
    const struct gct_object *source = step->object;
    bool takes_size = copy->size == 0 && source && !(source->flags & GCT_OBJECT_MOVED);
    resolve_target(model, step, copy->to, takes_size ? source->extent.size : copy->size);
}

static void resolve_use(struct gct_heap_model *model, struct gct_step *step)
{
    const struct gct_event *event = step->event;
    /* The slot and the value are the first two fields, unless the holder comes before them. */
    bool has_holder = event->kind == GCT_EV_scan_process_reference || event->kind == GCT_EV_store ||
                      event->kind == GCT_EV_walk_reference;
    const gct_value *fields = event->as.values + has_holder;
    uint64_t value = event->kind == GCT_EV_store ? event->as.store.value : fields[1].u;
    step->holder = has_holder ? event->as.values[0].u : 0;
    step->slot = fields[0].u;
    step->extent.start = value;
    if (event->kind == GCT_EV_wbarrier || event->kind == GCT_EV_global_remset)
        step->vtable = event->as.wbarrier.value_vtable;
    else
        step->is_background = gct_is_background(&model->collector, event);
    /* A concurrent marker may log a young value that it read before a minor collection. */
    if (step->is_background && event->kind == GCT_EV_scan_process_reference &&
        model->guarantees->oldest_generation > 0 && gct_space_around(model, value)->generation == 0)
        step->extent.start = 0;
    step->is_mid_compaction = gct_may_be_compacting(&model->collector) &&
                              event->kind != GCT_EV_wbarrier &&
                              gct_space_around(model, value)->moving;
    if (step->extent.start != 0 && !step->is_mid_compaction)
        resolve_object(model, step);
}

static void resolve_block(struct gct_heap_model *model, struct gct_step *step)
{
    const struct gct_event *event = step->event;
    step->extent = gct_range_of(event->as.block_alloc.addr, event->as.block_alloc.size);
    step->block_violation = gct_blocks_resolve(&model->blocks, model->guarantees, event);
    if (event->kind != GCT_EV_block_free || step->extent.size == 0 ||
        !model->guarantees->promised[GCT_EV_empty])
        return;
    step->obstacle = gct_map_overlapping(&model->objects, step->extent);
    if (step->obstacle && !(step->obstacle->flags & GCT_OBJECT_UNCERTAIN))
        step->block_violation = GCT_BLOCK_OCCUPIED;
}

void gct_model_resolve(struct gct_heap_model *model, const struct gct_event *event,
                       enum gct_event_role role, struct gct_step *step)
{
    /* The members are cleared one by one, because GCC clears a whole struct with an instruction
     * that is slow to start. */
    step->event = event;
    step->role = role;
    step->is_late = event->flags & GCT_EVENT_LATE && event->time_ns <= model->collector.stopped_ns;
    step->is_background = step->is_repeat = step->is_mid_compaction = step->overlaps = false;
    step->extent = step->target = (struct gct_address_range){0};
    step->vtable = step->slot = step->holder = 0;
    step->object = step->around = step->obstacle = NULL;
    step->space = NULL;
    step->violation = GCT_ADDRESS_IS_VALID;
    step->block_violation = GCT_BLOCK_VALID;
    switch (role) {
    case GCT_EVENT_ROLE_ALLOCATION:
    case GCT_EVENT_ROLE_VISIT:
    case GCT_EVENT_ROLE_UNLOAD: /* these events all begin with the same three fields */
        step->extent = gct_range_of(event->as.alloc.obj, event->as.alloc.size);
        step->vtable = event->as.alloc.vtable;
        if (role == GCT_EVENT_ROLE_ALLOCATION)
            resolve_target(model, step, step->extent.start, step->extent.size);
        else
            resolve_object(model, step);
        break;
    case GCT_EVENT_ROLE_MOVE:
        resolve_move(model, step);
        break;
    case GCT_EVENT_ROLE_USE:
        resolve_use(model, step);
        break;
    case GCT_EVENT_ROLE_FREE:
    case GCT_EVENT_ROLE_SPACE:
        step->extent = gct_range_of(event->as.empty.start, event->as.empty.size);
        break;
    case GCT_EVENT_ROLE_BLOCK:
        resolve_block(model, step);
        break;
    default:
        break;
    }
}

bool gct_free_ends_tracing(const struct gct_heap_model *model, const struct gct_event *event)
{
    const struct gct_collection_state *current = gct_current_collection(&model->collector);
    struct gct_address_range range = gct_range_of(event->as.empty.start, event->as.empty.size);
    if (!current->is_open || current->has_finished_tracing || range.size == 0)
        return false;
    const struct gct_object *object = gct_map_overlapping(&model->objects, range);
    if (!object || !gct_decides_liveness(&model->collector, object->generation))
        return false;
    /* A lazy sweep from the previous collection may continue into this one, so freeing an old
     * object that was already dead shows nothing. */
    bool is_young = object->generation == 0 && model->guarantees->oldest_generation > 0;
    return is_young || (gct_generation_state_of(model, object)->is_known &&
                        (gct_is_alive(model, object) || gct_has_survived(model, object)));
}
