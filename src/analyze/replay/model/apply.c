/* Sets up the heap model, and applies a resolved step to it. */
#include "analyze/replay/model/heap_model.h"

#include "analyze/replay/model/survival.h"

/* Resets the collector and the blocks. `from_start` is true if the heap is empty at this point. */
static void begin_modelling(struct gct_heap_model *model, bool from_start)
{
    const bool *promised = model->guarantees->promised;
    model->knows_all_objects = from_start;
    model->has_slid = false;
    g_clear_pointer(&model->recently_freed, g_free);
    g_array_set_size(model->ageing, 0);
    gct_collector_init(&model->collector, model->guarantees, from_start);
    gct_blocks_init(&model->blocks,
                    from_start && promised[GCT_EV_block_alloc] && promised[GCT_EV_block_free]);
}

void gct_model_init(struct gct_heap_model *model)
{
    const struct gct_guarantees *guarantees = model->guarantees;
    const struct gct_declared_design *design = &guarantees->design;
    model->outside = (struct gct_space){
        .generation = guarantees->outside_generation,
        .moving = !design->is_declared || design->moves != GCT_MOVES_NOTHING,
    };
    model->scanned_objects = g_hash_table_new(gct_hash_scanner, NULL);
    model->ageing = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    gct_unswept_init(&model->unswept);
    model->unloaded = g_hash_table_new(NULL, NULL);
    gct_map_init(&model->objects);
    for (guint i = 0; i < guarantees->spaces->len; i++)
        gct_spaces_add(&model->spaces, g_array_index(guarantees->spaces, struct gct_space, i));
    begin_modelling(model, guarantees->starts_empty);
}

void gct_model_clear(struct gct_heap_model *model)
{
    gct_blocks_clear(&model->blocks);
    gct_spaces_clear(&model->spaces);
    gct_map_clear(&model->objects);
    g_hash_table_unref(model->unloaded);
    gct_unswept_clear(&model->unswept);
    g_free(model->recently_freed);
    g_array_unref(model->ageing);
    g_hash_table_unref(model->scanned_objects);
}

static void notify(const struct gct_heap_model *model, enum gct_change change,
                   const struct gct_object *object, const struct gct_step *step)
{
    if (model->changed)
        model->changed(model->user_data, change, object, step);
}

struct removal {
    struct gct_heap_model *model;
    const struct gct_step *step;
};

/* Whether the step may be the freeing of an earlier object at the same place. A `free` that comes
 * too late would have held up the new object's arrival, unless that was allowed to replace it. */
static bool may_free_predecessor(const struct gct_heap_model *model, const struct gct_step *step,
                                 const struct gct_object *object)
{
    return step->role == GCT_EVENT_ROLE_FREE && !(object->flags & GCT_OBJECT_MOVED) &&
           (step->event->kind == GCT_EV_empty ||
            (step->event->kind == GCT_EV_free && object->flags & GCT_OBJECT_REPLACES)) &&
           gct_is_unordered(model, step->event, object->arrived_at, object->thread);
}

static void remember_freed(struct gct_heap_model *model, uint64_t address)
{
    if (!model->recently_freed)
        model->recently_freed = g_new0(uint64_t, GCT_RECENTLY_FREED_CELLS);
    model->recently_freed[gct_freed_cell_of(address)] = address;
}

static bool remove_object(void *user_data, struct gct_object *object)
{
    const struct removal *removal = user_data;
    struct gct_heap_model *model = removal->model;
    const struct gct_step *step = removal->step;
    if (may_free_predecessor(model, step, object)) {
        object->flags = (uint16_t)((object->flags | GCT_OBJECT_UNCERTAIN) & ~GCT_OBJECT_REPLACES);
        notify(model, GCT_MAYBE_FREED, object, step);
        return false;
    }
    if (model->guarantees->design.is_declared && step->role == GCT_EVENT_ROLE_FREE)
        remember_freed(model, object->extent.start);
    if (object->generation > 0 && model->guarantees->deviations.has_unlogged_allocations)
        gct_blocks_note_freed(&model->blocks, object->extent.start);
    notify(model, GCT_REMOVED, object, step);
    return true;
}

static void remove_range(struct gct_heap_model *model, struct gct_address_range range,
                         const struct gct_step *step)
{
    gct_map_sweep(&model->objects, range, remove_object, &(struct removal){model, step});
}

static bool remove_if_emptied(void *user_data, struct gct_object *object)
{
    const struct removal *removal = user_data;
    struct gct_heap_model *model = removal->model;
    const struct gct_step *step = removal->step;
    uint64_t start = object->extent.start;
    if (step->space && gct_space_around(model, start) != step->space) {
        gct_unswept_await_space(&model->unswept, start, gct_space_around(model, start));
        return false;
    }
    enum gct_emptying outcome = gct_outcome_of_emptying(model, step, object);
    if (outcome == GCT_EMPTYING_FREES)
        return remove_object(user_data, object);
    if (outcome == GCT_EMPTYING_KEEPS) {
        /* Where the trace does not show liveness, any collection may have ended the object. */
        if (object->generation != GCT_NO_GENERATION)
            gct_unswept_await_collection(
                &model->unswept, start,
                gct_knows_liveness(model, object->generation) ? object->generation : 0);
    } else if (!(object->flags & GCT_OBJECT_UNCERTAIN)) {
        object->flags |= GCT_OBJECT_UNCERTAIN;
        notify(model, GCT_MAYBE_FREED, object, step);
    }
    return false;
}

static void empty_space(struct gct_heap_model *model, const struct gct_step *step)
{
    struct removal removal = {model, step};
    /* Without collections or marks, the previous `empty_space` has left only the latest copies. */
    if (!model->guarantees->logs_collections && !gct_can_decide_liveness(model->guarantees))
        gct_unswept_add_collected(&model->unswept, 0);
    gct_unswept_add_space(&model->unswept, step->space);
    /* No collection makes the spans of a space unswept if that space is never collected. */
    if (step->space && step->space != &model->outside &&
        step->space->generation == GCT_NO_GENERATION)
        gct_map_sweep(&model->objects, step->extent, remove_if_emptied, &removal);
    else
        gct_unswept_sweep(&model->unswept, &model->objects, step->extent, remove_if_emptied,
                          &removal);
    model->emptied_at = model->collector.phase_entry = step->event->entry;
}

static void free_memory(struct gct_heap_model *model, const struct gct_step *step)
{
    uint64_t entry = step->event->entry;
    if (step->event->kind == GCT_EV_empty_space)
        empty_space(model, step);
    else
        remove_range(model, step->extent, step);
    model->moves_began_at = entry;
    if (model->objects.count == 0)
        gct_end_destruction(&model->collector, entry);
}

struct arrival {
    uint64_t vtable;
    uint64_t id;
    uint64_t survived_at;
    unsigned flags;
    uint8_t generation;
    uint8_t survived_by;
};

/* Adds an object to the map. The caller has removed any objects that were in its way. */
static inline struct gct_object *place(struct gct_heap_model *model, const struct gct_step *step,
                                       const struct gct_space *space,
                                       struct gct_address_range extent, struct arrival arrival)
{
    if (!space->moving || gct_is_large(model, extent.size))
        arrival.flags |= GCT_OBJECT_IMMOVABLE;
    struct gct_object *object = gct_map_add(&model->objects, extent);
    object->vtable = arrival.vtable;
    object->id = arrival.id;
    object->arrived_at = step->event->entry;
    object->survived_at = arrival.survived_at;
    object->thread = (uint32_t)step->event->thread;
    object->flags = (uint16_t)arrival.flags;
    object->generation = arrival.generation;
    object->survived_by = arrival.survived_by;
    if (model->guarantees->design.is_declared)
        gct_note_arrival(model, step, object);
    gct_unswept_add(&model->unswept, extent.start);
    notify(model, GCT_ARRIVED, object, step);
    return object;
}

/* Removes the objects at the step's target. If one is a placeholder for the arriving object, what
 * has happened to it carries over into the result. */
static struct arrival clear_target(struct gct_heap_model *model, const struct gct_step *step,
                                   struct arrival arrival)
{
    const struct gct_object *placeholder = gct_map_at(&model->objects, step->target.start);
    if (placeholder && gct_is_placeholder(model, step, placeholder)) {
        if (placeholder->survived_at > arrival.survived_at) {
            arrival.survived_at = placeholder->survived_at;
            arrival.survived_by = placeholder->survived_by;
        }
        arrival.flags |=
            placeholder->flags & (GCT_SURVIVAL_FLAGS | GCT_OBJECT_MOVED | GCT_OBJECT_IMMORTAL);
    } else if (placeholder) {
        arrival.flags |= GCT_OBJECT_REPLACES;
    }
    remove_range(model, step->target, step);
    return arrival;
}

static void grow_nursery(struct gct_heap_model *model, struct gct_step *step)
{
    struct gct_space nursery = g_array_index(model->guarantees->spaces, struct gct_space, 0);
    while (nursery.extent.size <= step->target.start - nursery.extent.start)
        nursery.extent = gct_range_of(nursery.extent.start, 2 * nursery.extent.size);
    gct_unswept_add_space(&model->unswept, NULL);
    gct_spaces_add(&model->spaces, nursery);
    step->space = gct_space_around(model, step->target.start);
}

static void allocate(struct gct_heap_model *model, struct gct_step *step)
{
    struct arrival allocated = {.vtable = step->vtable, .id = step->event->entry};
    if (step->is_repeat) {
        step->obstacle->flags |= GCT_OBJECT_LOGGED_TWICE;
        return;
    }
    if (step->is_late) {
        /* The object may have moved or died in the pause, and its memory may have been reused. */
        if (step->overlaps)
            return;
        allocated.flags |= GCT_OBJECT_UNCERTAIN;
    }
    if (step->event->kind == GCT_EV_alloc_pinned)
        allocated.flags |= GCT_OBJECT_IMMOVABLE;
    if (step->extent.size == 0)
        allocated.flags |= GCT_OBJECT_UNSIZED;
    if (gct_outgrows_nursery(model, step))
        grow_nursery(model, step);
    allocated.generation = gct_generation_at_birth(model, step->space);
    model->allocated_at = model->moves_began_at = step->event->entry;
    model->has_slid = false;
    if (step->obstacle)
        allocated = clear_target(model, step, allocated);
    place(model, step, step->space, step->target, allocated);
}

static struct gct_object *discover(struct gct_heap_model *model, const struct gct_step *step)
{
    struct gct_address_range extent = gct_object_extent(step->extent.start, step->extent.size);
    const struct gct_space *space = gct_space_around(model, extent.start);
    const struct arrival found = {
        .generation = gct_generation_at_birth(model, space),
        .vtable = step->vtable,
        .id = step->event->entry,
        .flags = GCT_OBJECT_DISCOVERED | (step->extent.size == 0 ? GCT_OBJECT_UNSIZED : 0),
    };
    /* An invalid event must not remove the valid objects that it overlaps. */
    if (step->violation != GCT_ADDRESS_IS_VALID && gct_map_overlapping(&model->objects, extent))
        return NULL;
    remove_range(model, extent, step);
    return place(model, step, space, extent, found);
}

/* If the trace does not log every allocation, move and free, the object that the model has at an
 * address may have left long ago. */
static bool is_outdated(const struct gct_heap_model *model, const struct gct_step *step)
{
    const struct gct_object *object = step->object;
    return !gct_can_identify_objects(model->guarantees) &&
           (object->flags & GCT_OBJECT_MOVED ||
            (!model->guarantees->types_may_change && step->vtable != 0 && object->vtable != 0 &&
             step->vtable != object->vtable));
}

static void learn_size(struct gct_heap_model *model, const struct gct_step *step,
                       struct gct_object *object)
{
    if (gct_map_overlapping(&model->objects, step->extent) != object)
        return;
    object->extent = step->extent;
    object->vtable = step->vtable;
    object->flags &= (uint16_t)~GCT_OBJECT_UNSIZED;
}

/* Returns the object that the step names, and adds it to the model if it is new. Returns NULL if
 * other objects are in its way. */
static inline struct gct_object *find_or_discover(struct gct_heap_model *model,
                                                  const struct gct_step *step)
{
    struct gct_object *object = step->object;
    if (!object || is_outdated(model, step))
        return discover(model, step);
    if (object->flags & GCT_OBJECT_UNSIZED && step->extent.size > 0)
        learn_size(model, step, object);
    return object;
}

static void begin_scan(struct gct_heap_model *model, const struct gct_step *step)
{
    uint64_t scanner = gct_scanner_of(step->event);
    if (scanner != model->scanner)
        g_hash_table_insert(model->scanned_objects, GCT_KEY(model->scanner),
                            GCT_KEY(model->scanned_object));
    model->scanner = scanner;
    model->scanned_object = step->extent.start;
}

static void visit(struct gct_heap_model *model, const struct gct_step *step)
{
    struct gct_object *object = find_or_discover(model, step);
    unsigned kind = step->event->kind;
    if (kind == GCT_EV_scan_begin)
        begin_scan(model, step);
    else if (object && !(object->flags & GCT_OBJECT_MOVED) &&
             (kind == GCT_EV_pin || kind == GCT_EV_mark))
        gct_note_mark(model, step->event, object);
}

static void change_status(struct gct_heap_model *model, const struct gct_step *step)
{
    struct gct_object *object = step->extent.start != 0 ? find_or_discover(model, step) : NULL;
    if (object && !(object->flags & GCT_OBJECT_MOVED))
        gct_change_status(model, step->event, object);
}

/* Replaces what a collector's copy would prove about the object by what was known before. */
static void keep_liveness(struct gct_heap_model *model, const struct gct_step *step,
                          const struct gct_object *source, struct arrival *copy)
{
    bool is_source = source && !(source->flags & GCT_OBJECT_MOVED);
    copy->survived_at = is_source ? source->survived_at : 0;
    copy->survived_by = is_source ? source->survived_by : 0;
    copy->flags = is_source ? source->flags & (GCT_SURVIVAL_FLAGS | GCT_OBJECT_UNTRACED) : 0;
    if (is_source && !gct_is_alive(model, source))
        copy->flags |= GCT_OBJECT_UNCERTAIN;
    if (is_source && step->space == gct_space_around(model, source->extent.start))
        copy->generation = source->generation;
}

static void move(struct gct_heap_model *model, const struct gct_step *step)
{
    uint64_t entry = step->event->entry;
    struct gct_collection_state *current = gct_innermost_collection(&model->collector);
    bool has_design = model->guarantees->design.is_declared;
    struct gct_object *source = find_or_discover(model, step);
    struct arrival copy = {.vtable = step->vtable, .id = entry, .survived_by = GCT_EV_copy};
    copy.generation = has_design ? gct_generation_after_move(model, source, step->space)
                                 : step->space->generation;
    bool is_handed_over = copy.generation > current->generation &&
                          (!has_design || gct_is_tracing(&model->collector, copy.generation));
    if (!is_handed_over || gct_may_pass_on_mark(model, source)) {
        copy.survived_at = entry;
        copy.flags = is_handed_over ? GCT_OBJECT_MAYBE_MARKED : 0;
    }
    if (step->is_reallocation)
        keep_liveness(model, step, source, &copy);
    else
        current->has_survivor = true;
    /* If an object is copied twice, the second copy counts as a new object. */
    if (source && !(source->flags & GCT_OBJECT_MOVED)) {
        copy.id = source->id;
        copy.vtable = step->vtable ? step->vtable : source->vtable;
        copy.flags |= source->flags & (GCT_OBJECT_IMMORTAL | GCT_OBJECT_AGE_UNKNOWN |
                                       (step->extent.size == 0 ? GCT_OBJECT_UNSIZED : 0));
        source->flags = (uint16_t)((source->flags | GCT_OBJECT_MOVED) & ~GCT_OBJECT_MAYBE_MARKED);
        source->survived_at = entry;
        source->survived_by = GCT_EV_copy;
        gct_unswept_add(&model->unswept, source->extent.start);
        notify(model, GCT_VACATED, source, step);
    }
    if (gct_map_overlapping(&model->objects, step->target)) {
        model->has_slid =
            has_design && !step->is_reallocation && !gct_can_decide_liveness(model->guarantees);
        copy = clear_target(model, step, copy);
    }
    place(model, step, step->space, step->target, copy);
}

static void unload(struct gct_heap_model *model, const struct gct_step *step)
{
    const struct gct_object *object = step->is_repeat ? NULL : find_or_discover(model, step);
    if (!object)
        return;
    g_hash_table_add(model->unloaded, GCT_KEY(step->extent.start));
    remove_range(model, object->extent, step);
}

static bool assign_to_space(void *user_data, struct gct_object *object)
{
    struct gct_heap_model *model = user_data;
    const struct gct_space *space = gct_space_around(model, object->extent.start);
    uint8_t generation = gct_generation_after_move(model, object, space);
    /* The object stays uncertain until it survives a collection of its new generation. */
    if (object->generation != generation)
        object->flags |= GCT_OBJECT_UNCERTAIN;
    object->generation = generation;
    gct_unswept_add(&model->unswept, object->extent.start);
    if (space->moving)
        object->flags &= (uint16_t)~GCT_OBJECT_IMMOVABLE;
    return false;
}

/* Returns the part of a space whose objects its declaration may affect. A space may grow or be
 * declared again in every collection, and that must not take time for the objects that it has. */
static struct gct_address_range new_part_of(const struct gct_heap_model *model,
                                            const struct gct_space *space)
{
    const struct gct_space *old = gct_spaces_find(&model->spaces, space->extent.start);
    bool only_grows = old && old->extent.start == space->extent.start &&
                      old->extent.size <= space->extent.size &&
                      old->generation == space->generation && old->moving == space->moving;
    return only_grows
               ? gct_range_of(gct_range_end(old->extent), space->extent.size - old->extent.size)
               : space->extent;
}

static void change_space(struct gct_heap_model *model, const struct gct_step *step)
{
    gct_unswept_add_space(&model->unswept, NULL);
    if (step->event->kind == GCT_EV_heap_space_removed) {
        remove_range(model, step->extent, step);
        gct_range_set_remove_overlapping(&model->blocks.set, step->extent);
        gct_spaces_remove(&model->spaces, step->extent);
        return;
    }
    struct gct_space space = gct_space_of(&step->event->as.heap_space);
    struct gct_address_range affected = new_part_of(model, &space);
    gct_spaces_add(&model->spaces, space);
    gct_map_sweep(&model->objects, affected, assign_to_space, model);
}

static void change_phase(struct gct_heap_model *model, const struct gct_event *event)
{
    unsigned kind = event->kind;
    if (kind == GCT_EV_world_stopped || kind == GCT_EV_collection_begin)
        g_hash_table_remove_all(model->unloaded);
    if (kind == GCT_EV_collection_begin || kind == GCT_EV_collection_end ||
        kind == GCT_EV_walk_begin)
        model->has_slid = false;
    if (kind == GCT_EV_collection_begin || kind == GCT_EV_collection_end) {
        g_hash_table_remove_all(model->scanned_objects);
        model->scanned_object = 0;
    }
    if (kind == GCT_EV_collection_abort || kind == GCT_EV_heap_destroy)
        g_array_set_size(model->ageing, 0);
    if (kind == GCT_EV_heap_destroy)
        gct_unswept_add_all(&model->unswept);
    model->moves_began_at = event->entry;
    gct_collector_apply(&model->collector, event);
}

static void end_tracing(struct gct_heap_model *model, uint64_t entry)
{
    gct_age_survivors(model);
    gct_unswept_add_collected(&model->unswept,
                              gct_current_collection(&model->collector)->generation);
    gct_collector_end_tracing(&model->collector, entry);
}

void gct_model_apply(struct gct_heap_model *model, struct gct_step *step)
{
    const struct gct_event *event = step->event;
    switch (step->role) {
    case GCT_EVENT_ROLE_ALLOCATION:
        allocate(model, step);
        break;
    case GCT_EVENT_ROLE_MOVE:
        move(model, step);
        break;
    case GCT_EVENT_ROLE_VISIT:
        visit(model, step);
        break;
    case GCT_EVENT_ROLE_UNLOAD:
        unload(model, step);
        break;
    case GCT_EVENT_ROLE_USE:
        /* Add an object whose allocation was not logged, so that its later uses are valid too. */
        if (!step->object && !step->around && step->vtable != 0 &&
            step->violation == GCT_ADDRESS_IS_VALID && !step->is_mid_compaction &&
            model->discovers_values)
            discover(model, step);
        break;
    case GCT_EVENT_ROLE_STATUS:
        change_status(model, step);
        break;
    case GCT_EVENT_ROLE_FREE:
        free_memory(model, step);
        break;
    case GCT_EVENT_ROLE_BLOCK:
        gct_space_around(model, step->extent.start)->has_blocks = true;
        gct_blocks_apply(&model->blocks, event);
        break;
    case GCT_EVENT_ROLE_SPACE:
        change_space(model, step);
        break;
    case GCT_EVENT_ROLE_PHASE:
        change_phase(model, event);
        break;
    case GCT_EVENT_ROLE_END_OF_TRACING:
        end_tracing(model, event->entry);
        break;
    case GCT_EVENT_ROLE_GAP:
        remove_range(model, GCT_ALL_ADDRESSES, step);
        gct_blocks_clear(&model->blocks);
        begin_modelling(model, false);
        break;
    case GCT_EVENT_ROLE_NONE:
        break;
    }
}
