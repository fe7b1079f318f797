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
    [GCT_EV_use] = GCT_EVENT_ROLE_USE,
    [GCT_EV_promote] = GCT_EVENT_ROLE_STATUS,
    [GCT_EV_immortal] = GCT_EVENT_ROLE_STATUS,
    [GCT_EV_resurrect] = GCT_EVENT_ROLE_STATUS,
    [GCT_EV_empty] = GCT_EVENT_ROLE_FREE,
    [GCT_EV_free] = GCT_EVENT_ROLE_FREE,
    [GCT_EV_empty_space] = GCT_EVENT_ROLE_FREE,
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
    [GCT_EV_collection_abort] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_step_begin] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_step_end] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_heap_destroy] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_concurrent_finish] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_finish_gray_stack_end] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_sweep_begin] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_walk_begin] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_walk_end] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_domain_unload_begin] = GCT_EVENT_ROLE_PHASE,
    [GCT_EV_domain_unload_end] = GCT_EVENT_ROLE_PHASE,
};

/* Collectors log some sizes exactly and some rounded up, so sizes are compared in granules. */
static inline bool is_size_of(const struct gct_heap_model *model, const struct gct_object *object,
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

/* Whether the event may name a dead object. A finalizer may use one until it is freed. */
static bool may_name_dead(const struct gct_step *step)
{
    return step->role == GCT_EVENT_ROLE_UNLOAD || step->role == GCT_EVENT_ROLE_STATUS ||
           step->role == GCT_EVENT_ROLE_FREE || step->event->kind == GCT_EV_use;
}

/* Whether the model has every object of the space that the step may name, so that any other address
 * there is empty. */
static bool knows_objects_of(const struct gct_heap_model *model, const struct gct_step *step,
                             const struct gct_space *space)
{
    const struct gct_guarantees *guarantees = model->guarantees;
    const struct gct_generation_state *generations = model->collector.generations;
    if (space->generation == GCT_NO_GENERATION)
        return space == &model->outside && model->knows_all_objects;
    /* After a gap, a collection shows the live objects, but not the garbage. */
    if (gct_may_miss_immortals(model) ||
        (!model->knows_all_objects && may_name_dead(step) && step->role != GCT_EVENT_ROLE_UNLOAD))
        return false;
    if (guarantees->design.is_declared && guarantees->design.ageing != GCT_AGE_BY_SPACE)
        return generations[0].is_known && generations[guarantees->oldest_generation].is_known;
    return generations[space->generation].is_known;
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
    if (step->event->kind == GCT_EV_immortal) {
        /* A static object needs no allocation. */
        if (step->around && gct_is_alive(model, step->around))
            step->violation = GCT_ADDRESS_IS_INTERIOR;
    } else if (step->around && !(step->around->flags & GCT_OBJECT_UNCERTAIN)) {
        step->violation = GCT_ADDRESS_IS_INTERIOR;
    } else if (knows_objects_of(model, step, space)
                   ? !may_have_unlogged_allocation(model, step, space)
                   : space->generation != GCT_NO_GENERATION &&
                         gct_was_recently_freed(model, step->extent.start)) {
        step->violation = GCT_ADDRESS_IS_EMPTY;
    }
}

/* Whether the event may name the address that an object has left. Slots still hold that address
 * for as long as the collection is updating them. */
static bool may_name_vacated(const struct gct_heap_model *model, const struct gct_step *step)
{
    const struct gct_guarantees *guarantees = model->guarantees;
    unsigned kind = step->event->kind;
    if (step->role != GCT_EVENT_ROLE_USE)
        return kind == GCT_EV_free;
    if (kind == GCT_EV_walk_reference)
        return false;
    if (guarantees->design.is_declared && !guarantees->logs_collections)
        return !gct_is_by_program(kind);
    return gct_has_survived(model, step->object) ||
           !gct_generation_state_of(model, step->object)->is_known;
}

static inline void resolve_object(struct gct_heap_model *model, struct gct_step *step)
{
    struct gct_object *object = step->object = gct_map_at(&model->objects, step->extent.start);
    if (!object) {
        resolve_unknown(model, step);
    } else if (object->flags & GCT_OBJECT_MOVED) {
        if (!may_name_vacated(model, step) && gct_can_identify_objects(model->guarantees))
            step->violation = GCT_ADDRESS_WAS_VACATED;
    } else if (gct_is_dead(model, object)) {
        step->violation = may_name_dead(step) ? GCT_ADDRESS_IS_VALID : GCT_ADDRESS_IS_DEAD;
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

/* Where the trace does not show which objects are dead, a compaction frees them by sliding others
 * down over them. It cannot do that to an object that it has itself just kept or put there. */
static bool may_slide_over_garbage(struct gct_heap_model *model, const struct gct_step *step,
                                   const struct gct_object *object)
{
    return step->role == GCT_EVENT_ROLE_MOVE && !step->is_reallocation &&
           model->guarantees->design.moves == GCT_MOVES_SOME &&
           !gct_knows_liveness(model, object->generation) &&
           step->target.start < step->extent.start &&
           step->space == gct_space_around(model, step->extent.start) &&
           object->survived_at <= model->moves_began_at && !(object->flags & GCT_OBJECT_IMMORTAL) &&
           !(gct_current_collection(&model->collector)->saw_begin &&
             gct_has_survived(model, object));
}

static bool may_be_overwritten(struct gct_heap_model *model, const struct gct_step *step,
                               const struct gct_object *object)
{
    /* A sliding collector moves an object over dead ones, and over memory that others have left. */
    bool slides = step->role == GCT_EVENT_ROLE_MOVE && gct_may_be_compacting(&model->collector) &&
                  (!gct_is_alive(model, object) || object == step->object);
    if (slides || object->flags & GCT_OBJECT_UNCERTAIN || gct_is_placeholder(model, step, object) ||
        gct_is_doomed(model, object))
        return true;
    /* Many collectors reuse such memory without a step at which they could log that it is free. */
    return model->guarantees->design.is_declared &&
           (object->flags & GCT_OBJECT_MOVED || object == step->object ||
            gct_is_dead(model, object) || may_slide_over_garbage(model, step, object));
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
        step->awaits_free |= model->guarantees->logs_single_frees && gct_is_dead(model, object);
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

/* Whether the trace shows that the collector is running, and not the program. */
static bool is_collector_at_work(const struct gct_heap_model *model)
{
    const struct gct_collector_state *collector = &model->collector;
    const struct gct_collection_state *current = gct_current_collection(collector);
    return collector->is_in_step || collector->world == GCT_WORLD_STOPPED ||
           (current->is_open && current->saw_begin &&
            !gct_may_run_during_marking(&model->guarantees->design));
}

/* A collector that copies the wrong number of bytes also changes the size, so a new size alone does
 * not show a reallocation. */
static bool is_reallocation(const struct gct_heap_model *model, const struct gct_step *step,
                            bool may_change_size)
{
    const struct gct_guarantees *guarantees = model->guarantees;
    if (guarantees->design.moves == GCT_MOVES_NOTHING)
        return may_change_size || !is_collector_at_work(model);
    if (step->event->as.copy.to == step->extent.start)
        return may_change_size;
    bool shows_program = guarantees->logs_collections || guarantees->logs_pauses ||
                         guarantees->design.frees_without_tracing;
    return may_change_size && shows_program && !is_collector_at_work(model);
}

/* Decides whether a copy that gives a size may change that of its object. */
static void __attribute__((noinline))
resolve_new_size(const struct gct_heap_model *model, struct gct_step *step)
{
    const struct gct_object *source = step->object;
    bool knows_size = source && !(source->flags & GCT_OBJECT_UNSIZED);
    step->is_reallocation = is_reallocation(
        model, step,
        knows_size ? !is_size_of(model, source, step->extent.size) : !is_collector_at_work(model));
    /* A compaction may trim an object as it slides it, and a finalizer may resize a dead one. */
    bool overlaps_itself =
        source && gct_ranges_overlap(source->extent,
                                     gct_object_extent(step->event->as.copy.to, step->extent.size));
    if (step->violation == GCT_ADDRESS_HAS_OTHER_SIZE
            ? step->is_reallocation || overlaps_itself
            : step->violation == GCT_ADDRESS_IS_DEAD && step->is_reallocation)
        step->violation = GCT_ADDRESS_IS_VALID;
}

static void resolve_move(struct gct_heap_model *model, struct gct_step *step)
{
    const struct gct_copy_fields *copy = &step->event->as.copy;
    step->extent = gct_range_of(copy->from, copy->size);
    step->vtable = copy->vtable;
    resolve_object(model, step);
    if (model->guarantees->design.is_declared && copy->size != 0)
        resolve_new_size(model, step);
    const struct gct_object *source = step->object;
    bool takes_size = copy->size == 0 && source && !(source->flags & GCT_OBJECT_MOVED);
    resolve_target(model, step, copy->to, takes_size ? source->extent.size : copy->size);
}

struct gct_object *gct_infer_holder(const struct gct_heap_model *model, const struct gct_step *step)
{
    unsigned kind = step->event->kind;
    if (kind == GCT_EV_scan_root || kind == GCT_EV_walk_reference)
        return NULL;
    struct gct_object *around = step->slot ? gct_map_around(&model->objects, step->slot) : NULL;
    if (around || kind != GCT_EV_scan_process_reference)
        return around;
    uint64_t scanner = gct_scanner_of(step->event);
    uint64_t scanned =
        scanner == model->scanner
            ? model->scanned_object
            : GPOINTER_TO_SIZE(g_hash_table_lookup(model->scanned_objects, GCT_KEY(scanner)));
    return scanned != 0 ? gct_map_at(&model->objects, scanned) : NULL;
}

/* Makes the step name the holder of its store, if that has moved away or has been freed. A holder
 * that the model never had may be some structure outside the heap. */
static void resolve_stale_holder(struct gct_heap_model *model, struct gct_step *step)
{
    const struct gct_object *holder = step->named_holder;
    if (holder ? !(holder->flags & GCT_OBJECT_MOVED) : !gct_was_recently_freed(model, step->holder))
        return;
    struct gct_step of_holder = *step;
    of_holder.extent.start = step->holder;
    of_holder.names_holder = true;
    resolve_object(model, &of_holder);
    if (of_holder.violation != GCT_ADDRESS_IS_VALID)
        *step = of_holder;
}

static void resolve_store(struct gct_heap_model *model, struct gct_step *step)
{
    if (step->extent.start != 0)
        resolve_object(model, step);
    if (!model->guarantees->design.is_declared)
        return;
    if (step->violation == GCT_ADDRESS_IS_VALID) {
        if (step->holder != 0)
            resolve_stale_holder(model, step);
        return;
    }
    /* A sweep or a finalizer may write garbage into garbage, which nothing will read. */
    const struct gct_object *holder = gct_holder_of(model, step);
    if (holder ? gct_is_dead(model, holder) || gct_is_doomed(model, holder)
               : step->holder != 0 && !model->knows_all_objects) {
        step->violation = GCT_ADDRESS_IS_VALID;
        step->object = step->around = NULL;
        step->extent.start = step->vtable = 0;
    }
}

/* Resolves a reference that the collector has read or written. */
static void resolve_traced(struct gct_heap_model *model, struct gct_step *step)
{
    const struct gct_event *event = step->event;
    uint64_t value = step->extent.start;
    /* A concurrent marker may log a young value that it read before a minor collection. */
    if (step->is_background && event->kind == GCT_EV_scan_process_reference &&
        model->guarantees->oldest_generation > 0 && gct_space_around(model, value)->generation == 0)
        step->extent.start = 0;
    step->is_mid_compaction = (gct_may_be_compacting(&model->collector) || model->has_slid) &&
                              gct_space_around(model, value)->moving;
    if (step->extent.start != 0 && !step->is_mid_compaction)
        resolve_object(model, step);
}

static void resolve_use(struct gct_heap_model *model, struct gct_step *step)
{
    const struct gct_event *event = step->event;
    unsigned kind = event->kind;
    /* The slot and the value are the first two fields, unless the holder comes before them. */
    bool has_holder = kind == GCT_EV_scan_process_reference || kind == GCT_EV_store ||
                      kind == GCT_EV_walk_reference;
    const gct_value *fields = event->as.values + has_holder;
    if (has_holder) {
        step->holder = event->as.values[0].u;
        step->named_holder = gct_map_at(&model->objects, step->holder);
    }
    step->slot = fields[0].u;
    step->extent.start = fields[1].u;
    switch (kind) {
    case GCT_EV_wbarrier:
        step->vtable = event->as.wbarrier.value_vtable;
        resolve_store(model, step);
        break;
    case GCT_EV_store:
        step->extent.start = event->as.store.value;
        resolve_store(model, step);
        break;
    case GCT_EV_use:
    case GCT_EV_walk_reference:
        if (kind == GCT_EV_use) {
            step->slot = 0;
            step->extent.start = event->as.use.obj;
        }
        if (step->extent.start != 0)
            resolve_object(model, step);
        break;
    case GCT_EV_global_remset:
        step->vtable = event->as.wbarrier.value_vtable;
        resolve_traced(model, step);
        break;
    default:
        step->is_background = gct_is_background(&model->collector, event);
        resolve_traced(model, step);
        break;
    }
}

static void resolve_free(struct gct_heap_model *model, struct gct_step *step)
{
    const struct gct_event *event = step->event;
    uint64_t address = event->as.values[0].u;
    if (event->kind == GCT_EV_empty) {
        step->extent = gct_range_of(address, event->as.empty.size);
    } else if (event->kind == GCT_EV_empty_space) {
        step->space = address != 0 ? gct_space_around(model, address) : NULL;
        step->extent =
            step->space && step->space != &model->outside ? step->space->extent : GCT_ALL_ADDRESSES;
    } else if (address != 0) {
        step->extent.start = address;
        resolve_object(model, step);
        if (step->object)
            step->extent = step->object->extent;
    }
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
    step->names_holder = step->is_reallocation = step->awaits_free = false;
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
    case GCT_EVENT_ROLE_STATUS:
        step->extent.start = event->as.values[0].u;
        if (step->extent.start != 0)
            resolve_object(model, step);
        break;
    case GCT_EVENT_ROLE_FREE:
        resolve_free(model, step);
        break;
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
