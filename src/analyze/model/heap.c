/* Does to the heap what an event says. */
#include "analyze/model/heap.h"

#define KEPT_FLAGS (GCT_OBJECT_PINNED | GCT_OBJECT_MARKED)

static void add_space(struct gct_heap *heap, struct gct_space space)
{
    gct_extents_remove_overlapping(&heap->spaces, space.extent);
    if (space.extent.size > 0)
        gct_extents_add(&heap->spaces, g_memdup2(&space, sizeof space));
}

static void start(struct gct_heap *heap, bool from_start)
{
    const bool *promised = heap->terms->promised;
    heap->is_whole = from_start;
    gct_cycle_init(&heap->cycle, heap->terms, from_start);
    gct_blocks_init(&heap->blocks,
                    from_start && promised[GCT_EV_block_alloc] && promised[GCT_EV_block_free]);
}

void gct_heap_init(struct gct_heap *heap, const struct gct_terms *terms)
{
    *heap = (struct gct_heap){
        .terms = terms,
        .outside = terms->outside,
        .unloaded = g_hash_table_new(NULL, NULL),
    };
    gct_map_init(&heap->objects);
    gct_extents_init(&heap->spaces, g_free);
    for (guint i = 0; i < terms->spaces->len; i++)
        add_space(heap, g_array_index(terms->spaces, struct gct_space, i));
    start(heap, terms->starts_empty);
}

void gct_heap_clear(struct gct_heap *heap)
{
    gct_blocks_clear(&heap->blocks);
    gct_extents_clear(&heap->spaces);
    gct_map_clear(&heap->objects);
    g_hash_table_unref(heap->unloaded);
}

static void tell(const struct gct_heap *heap, enum gct_change change,
                 const struct gct_object *object, const struct gct_step *step)
{
    if (heap->changed)
        heap->changed(heap->context, change, object, step);
}

struct removal {
    struct gct_heap *heap;
    const struct gct_step *step;
};

static bool remove_object(void *context, struct gct_object *object)
{
    const struct removal *removal = context;
    struct gct_heap *heap = removal->heap;
    const struct gct_step *step = removal->step;
    if (step->role == GCT_ROLE_FREE && !(object->flags & GCT_OBJECT_MOVED) &&
        gct_is_unordered(heap, step->event, object->since, object->thread)) {
        object->flags |= GCT_OBJECT_DOUBTFUL;
        tell(heap, GCT_DOUBTED, object, step);
        return false;
    }
    if (object->generation > 0 && heap->terms->quirks.silent_births)
        gct_blocks_note_freed(&heap->blocks, object->extent.start);
    tell(heap, GCT_REMOVED, object, step);
    return true;
}

static void remove_range(struct gct_heap *heap, struct gct_extent range,
                         const struct gct_step *step)
{
    gct_map_sweep(&heap->objects, range, remove_object, &(struct removal){heap, step});
}

struct arrival {
    uint64_t vtable;
    uint64_t id;
    uint64_t kept_at;
    unsigned flags;
};

/* Nothing may be in its way. */
static inline struct gct_object *place(struct gct_heap *heap, const struct gct_step *step,
                                       const struct gct_space *space, struct gct_extent extent,
                                       struct arrival arrival)
{
    if (!space->moving || gct_is_large(heap, extent.size))
        arrival.flags |= GCT_OBJECT_IMMOVABLE;
    struct gct_object *object = gct_map_add(&heap->objects, extent);
    object->vtable = arrival.vtable;
    object->id = arrival.id;
    object->since = step->event->entry;
    object->kept_at = arrival.kept_at;
    object->thread = (uint32_t)step->event->thread;
    object->flags = (uint16_t)arrival.flags;
    object->generation = space->generation;
    tell(heap, GCT_ARRIVED, object, step);
    return object;
}

/* Makes room at the step's target. What was seen there just too early carries over. */
static struct arrival clear_target(struct gct_heap *heap, const struct gct_step *step,
                                   struct arrival arrival)
{
    const struct gct_object *early = gct_map_at(&heap->objects, step->target.start);
    if (early && gct_is_foreshadow(heap, step, early)) {
        arrival.kept_at = MAX(arrival.kept_at, early->kept_at);
        arrival.flags |= early->flags & (KEPT_FLAGS | GCT_OBJECT_MOVED);
    }
    remove_range(heap, step->target, step);
    return arrival;
}

static void grow_nursery(struct gct_heap *heap, struct gct_step *step)
{
    struct gct_space nursery = g_array_index(heap->terms->spaces, struct gct_space, 0);
    while (nursery.extent.size <= step->target.start - nursery.extent.start)
        nursery.extent = gct_extent_of(nursery.extent.start, 2 * nursery.extent.size);
    add_space(heap, nursery);
    step->space = gct_heap_space(heap, step->target.start);
}

static void give_birth(struct gct_heap *heap, struct gct_step *step)
{
    struct arrival born = {.vtable = step->vtable, .id = step->event->entry};
    if (step->is_repeat) {
        step->obstacle->flags |= GCT_OBJECT_REBORN;
        return;
    }
    if (step->is_stray) {
        /* It may have moved or died in the pause, and its memory be another's by now. */
        if (step->overlaps)
            return;
        born.flags |= GCT_OBJECT_DOUBTFUL;
    }
    if (step->event->kind == GCT_EV_alloc_pinned)
        born.flags |= GCT_OBJECT_IMMOVABLE;
    if (step->extent.size == 0)
        born.flags |= GCT_OBJECT_UNSIZED;
    if (gct_outgrows_nursery(heap, step))
        grow_nursery(heap, step);
    if (step->obstacle)
        born = clear_target(heap, step, born);
    place(heap, step, step->space, step->target, born);
}

static struct gct_object *adopt(struct gct_heap *heap, const struct gct_step *step)
{
    struct gct_extent extent = gct_object_extent(step->extent.start, step->extent.size);
    const struct arrival found = {
        .vtable = step->vtable,
        .id = step->event->entry,
        .flags = GCT_OBJECT_ADOPTED | (step->extent.size == 0 ? GCT_OBJECT_UNSIZED : 0),
    };
    /* A faulty event must not cost the model the sound objects that it runs over. */
    if (step->misfit != GCT_FITS && gct_map_overlapping(&heap->objects, extent))
        return NULL;
    remove_range(heap, extent, step);
    return place(heap, step, gct_heap_space(heap, extent.start), extent, found);
}

/* Without deaths in the trace, the object at an address may be one that has long gone. */
static bool is_outdated(const struct gct_heap *heap, const struct gct_step *step)
{
    const struct gct_object *object = step->object;
    return !gct_terms_identify(heap->terms) &&
           (object->flags & GCT_OBJECT_MOVED ||
            (step->vtable != 0 && object->vtable != 0 && step->vtable != object->vtable));
}

static void learn_size(struct gct_heap *heap, const struct gct_step *step,
                       struct gct_object *object)
{
    if (gct_map_overlapping(&heap->objects, step->extent) != object)
        return;
    object->extent = step->extent;
    object->vtable = step->vtable;
    object->flags &= (uint16_t)~GCT_OBJECT_UNSIZED;
}

/* The object that the step names, adopted if need be; NULL if there can be none. */
static inline struct gct_object *subject_of(struct gct_heap *heap, const struct gct_step *step)
{
    struct gct_object *object = step->object;
    if (!object || is_outdated(heap, step))
        return adopt(heap, step);
    if (object->flags & GCT_OBJECT_UNSIZED && step->extent.size > 0)
        learn_size(heap, step, object);
    return object;
}

static void sight(struct gct_heap *heap, const struct gct_step *step)
{
    struct gct_object *object = subject_of(heap, step);
    unsigned kind = step->event->kind;
    if (!object || object->flags & GCT_OBJECT_MOVED || (kind != GCT_EV_pin && kind != GCT_EV_mark))
        return;
    if (!gct_is_kept(heap, object))
        object->flags &= (uint16_t) ~(KEPT_FLAGS | GCT_OBJECT_DOUBTFUL);
    object->flags |= kind == GCT_EV_pin ? GCT_OBJECT_PINNED : GCT_OBJECT_MARKED;
    object->kept_at = step->event->entry;
}

static void move(struct gct_heap *heap, const struct gct_step *step)
{
    uint64_t entry = step->event->entry;
    struct gct_object *source = subject_of(heap, step);
    struct arrival copy = {.vtable = step->vtable, .id = entry};
    /* A second copy of one object is another object. */
    if (source && !(source->flags & GCT_OBJECT_MOVED)) {
        copy.id = source->id;
        copy.vtable = step->vtable ? step->vtable : source->vtable;
        copy.flags = step->extent.size == 0 ? source->flags & GCT_OBJECT_UNSIZED : 0;
        source->flags |= GCT_OBJECT_MOVED;
        source->kept_at = entry;
        tell(heap, GCT_VACATED, source, step);
    }
    /* What a nested collection promotes still has to be marked by the outer one. */
    if (step->space->generation <= gct_current_collection(&heap->cycle)->generation)
        copy.kept_at = entry;
    if (gct_map_overlapping(&heap->objects, step->target))
        copy = clear_target(heap, step, copy);
    place(heap, step, step->space, step->target, copy);
}

static void unload(struct gct_heap *heap, const struct gct_step *step)
{
    const struct gct_object *object = step->is_repeat ? NULL : subject_of(heap, step);
    if (!object)
        return;
    g_hash_table_add(heap->unloaded, GCT_KEY(step->extent.start));
    remove_range(heap, object->extent, step);
}

static bool rehouse(void *context, struct gct_object *object)
{
    const struct gct_space *space = context;
    if (object->generation != space->generation)
        object->flags |= GCT_OBJECT_DOUBTFUL; /* until the new generation's collection keeps it */
    object->generation = space->generation;
    if (space->moving)
        object->flags &= (uint16_t)~GCT_OBJECT_IMMOVABLE;
    return false;
}

static void change_space(struct gct_heap *heap, const struct gct_step *step)
{
    if (step->event->kind == GCT_EV_heap_space_removed) {
        remove_range(heap, step->extent, step);
        gct_extents_remove_overlapping(&heap->blocks.set, step->extent);
        gct_extents_remove_overlapping(&heap->spaces, step->extent);
        return;
    }
    struct gct_space space = gct_space_of(&step->event->as.heap_space);
    add_space(heap, space);
    gct_map_sweep(&heap->objects, space.extent, rehouse, &space);
}

void gct_heap_apply(struct gct_heap *heap, struct gct_step *step)
{
    const struct gct_event *event = step->event;
    switch (step->role) {
    case GCT_ROLE_BIRTH:
        give_birth(heap, step);
        break;
    case GCT_ROLE_MOVE:
        move(heap, step);
        break;
    case GCT_ROLE_SIGHTING:
        sight(heap, step);
        break;
    case GCT_ROLE_UNLOAD:
        unload(heap, step);
        break;
    case GCT_ROLE_USE: /* so that a silent birth is accepted once and for all */
        if (!step->object && !step->around && step->vtable != 0 && step->misfit == GCT_FITS &&
            !step->is_in_flux && heap->adopts_values)
            adopt(heap, step);
        break;
    case GCT_ROLE_FREE:
        remove_range(heap, step->extent, step);
        break;
    case GCT_ROLE_BLOCK:
        gct_heap_space(heap, step->extent.start)->has_blocks = true;
        gct_blocks_apply(&heap->blocks, event);
        break;
    case GCT_ROLE_SPACE:
        change_space(heap, step);
        break;
    case GCT_ROLE_PHASE:
        if (event->kind == GCT_EV_world_stopped || event->kind == GCT_EV_collection_begin)
            g_hash_table_remove_all(heap->unloaded);
        gct_cycle_apply(&heap->cycle, event);
        break;
    case GCT_ROLE_TRACED:
        gct_cycle_end_tracing(&heap->cycle, event->entry);
        break;
    case GCT_ROLE_GAP:
        remove_range(heap, GCT_ALL_ADDRESSES, step);
        gct_blocks_clear(&heap->blocks);
        start(heap, false);
        break;
    case GCT_ROLE_NONE:
        break;
    }
}
