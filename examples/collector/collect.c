/* Runs one collection: it pins objects, traces from the roots, updates the weak links, and frees
 * what it did not reach.
 *
 * Minor and major collections share this code. A minor collection treats all old objects as alive
 * without looking at them, and uses the remembered set as further roots. */
#include "heap.h"

#include <string.h>

static int64_t collection_counts[GC_GENERATIONS];

static bool is_major;
static struct stack gray; /* the objects that have been reached but not yet scanned */
static uint64_t promoted_objects, promoted_bytes;

static void enqueue(struct gc_object *object)
{
    if (object->slot_count == 0)
        return;
    stack_push(&gray, object);
    gct_emit_gray_enqueue(&gray, &gray.items[gray.count - 1], object);
}

static struct gc_object *dequeue(void)
{
    void **cursor = &gray.items[--gray.count];
    gct_emit_gray_dequeue(&gray, cursor, *cursor);
    return *cursor;
}

static void mark(struct gc_object *object)
{
    object->state = MARKED;
    /* gctrail follows SGen here: a large object that survives in place is logged as pinned. */
    if (is_in(large_space, object))
        gct_emit_pin(object, object->type, object->size);
    else
        gct_emit_mark(object, object->type, object->size);
    enqueue(object);
}

static void promote(struct gc_object *object)
{
    struct gc_object *copy = old_space_take(object->size);
    gct_emit_copy(object, copy, object->type, object->size);
    memcpy(copy, object, object->size);
    object->state = MOVED;
    object->moved_to = copy;
    promoted_objects++;
    promoted_bytes += copy->size;
    /* In a major collection the copy must be marked, or this collection's sweep would free it. */
    if (is_major)
        mark(copy);
    else
        enqueue(copy);
}

static bool is_being_collected(const struct gc_object *object)
{
    return object && (is_major || is_in(nursery, object));
}

/* Keeps the object in `slot` alive, and updates the slot if the object moves. */
static void reach(struct gc_object **slot)
{
    struct gc_object *object = *slot;
    if (!is_being_collected(object))
        return;
    if (object->state == UNMARKED) {
        if (is_in(nursery, object))
            promote(object);
        else
            mark(object);
    }
    if (object->state == MOVED) {
        struct gc_object *copy = object->moved_to;
        gct_emit_ptr_update(slot, object, copy, copy->type, copy->size);
        *slot = copy;
    }
}

static void scan_pin(struct gc_object **pin)
{
    struct gc_object *object = *pin;
    if (!is_being_collected(object))
        return;
    gct_emit_pin_stage(pin, object);
    if (object->state != UNMARKED)
        return;
    if (is_in(nursery, object)) {
        nursery_pin(object);
        enqueue(object);
    } else {
        mark(object);
    }
}

static void scan_root(struct gc_object **root)
{
    gct_emit_scan_root(root, *root);
    reach(root);
}

static void scan_slot(struct gc_object *holder, struct gc_object **slot)
{
    /* Log the reference before following it. If following it crashes, the bad reference is then the
     * last event in the trace. */
    gct_emit_scan_process_reference(holder, slot, *slot);
    reach(slot);
    struct gc_object *value = *slot;
    /* If the value is still young, it is pinned, and the slot must stay in the remembered set. */
    if (value && is_in(nursery, value) && !is_in(nursery, holder)) {
        gct_emit_global_remset(slot, value, value->type);
        remembered_add(holder, slot);
    }
}

static void scan_gray_objects(void)
{
    while (gray.count > 0) {
        struct gc_object *object = dequeue();
        gct_emit_scan_begin(object, object->type, object->size);
        for (size_t i = 0; i < object->slot_count; i++)
            scan_slot(object, &object->slots[i]);
    }
}

static void scan_pins_and_roots(void)
{
    /* Process all pins first, before any object can be moved. */
    for (struct gc_thread *thread = all_threads; thread; thread = thread->next)
        for (size_t i = 0; i < GC_PINS; i++)
            scan_pin(&thread->pins[i]);

    scan_root(&gc_global_root);
    for (struct gc_thread *thread = all_threads; thread; thread = thread->next)
        for (size_t i = 0; i < thread->root_count; i++)
            scan_root(&thread->roots[i]);

    /* A major collection scans every live old slot anyway, and the remembered slots of dead objects
     * would keep garbage alive. */
    if (is_major)
        remembered_clear();
    else
        remembered_drain(scan_slot);
}

static void update_weak_link(struct gc_object **link)
{
    struct gc_object *object = *link;
    if (!is_being_collected(object))
        return;
    if (object->state == MOVED) {
        *link = object->moved_to;
        gct_emit_dislink_update(link, *link, false);
    } else if (object->state == UNMARKED) {
        *link = NULL;
        gct_emit_dislink_remove(link, false);
    }
}

/* Tells the recorder what became of a sampled object. The answer is known from the end of tracing
 * until the spaces are reset and swept. */
const void *locate_sample(uintptr_t address, int *generation)
{
    const struct gc_object *object = (const struct gc_object *)address;
    if (is_being_collected(object) && object->state == UNMARKED)
        return NULL;
    if (object->state == MOVED)
        object = object->moved_to;
    *generation = is_in(nursery, object) ? GC_YOUNG : GC_OLD;
    return object;
}

void collect(enum gc_generation generation)
{
    int64_t index = collection_counts[generation]++;
    gct_emit_collection_begin(index, generation);
    is_major = generation == GC_OLD;
    promoted_objects = promoted_bytes = 0;

    scan_pins_and_roots();
    gct_emit_finish_gray_stack_start(generation);
    scan_gray_objects();
    for (struct gc_thread *thread = all_threads; thread; thread = thread->next)
        for (size_t i = 0; i < GC_WEAK_LINKS; i++)
            update_weak_link(&thread->weak_links[i]);
    gct_emit_finish_gray_stack_end(generation);
    gct_check_samples(is_major);

    nursery_reset();
    if (is_major) {
        gct_emit_sweep_begin(generation, true);
        old_space_sweep();
        large_space_sweep();
        gct_emit_sweep_end(generation, true);
    }
    record_promotion(promoted_objects, promoted_bytes);
    gct_emit_collection_end(index, generation);
}

int64_t gc_collection_count(enum gc_generation generation)
{
    return collection_counts[generation];
}
