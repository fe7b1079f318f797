/* The Lisp 2 mark-compact collector. After marking, one pass over the heap chooses the survivors'
 * new addresses, a second updates the references, and a third slides the survivors down. */
#include "log.h"
#include "tracer.h"

#include <stdalign.h>
#include <string.h>

static alignas(struct object) char heap[65536];
static size_t top;
static unsigned allocations;

static struct object *object_at(size_t offset)
{
    return (struct object *)&heap[offset];
}

static struct object *allocate(enum kind kind, size_t length)
{
    size_t size = size_of(kind, length);
    require(top + size <= sizeof heap, "the heap is full");
    top += size;
    allocations++;
    return initialize(object_at(top - size), kind, length);
}

static struct object *mark(struct object *object)
{
    log_mark(object);
    object->mark = true;
    push_gray(object);
    return object;
}

static struct object *survivor(struct object *object)
{
    return object->mark ? object : NULL;
}

/* Returns the bytes that survive. */
static size_t choose_addresses(void)
{
    size_t new_top = 0;
    for (size_t offset = 0; offset < top; offset += object_at(offset)->size) {
        struct object *object = object_at(offset);
        if (object->mark) {
            object->forward = object_at(new_top);
            new_top += object->size;
        } else if (!logs(MARKS)) {
            /* Nothing else in such a trace says that a survivor may take this object's place. */
            log_free(object);
        }
    }
    return new_top;
}

/* A slot has an object without a new address only if a bug has lost that object. */
static struct object *destination_of(const struct slot *slot)
{
    return slot->value && slot->value->forward ? slot->value->forward : slot->value;
}

static void update_slots(struct object *holder, struct slot *slots, size_t count)
{
    for (struct slot *slot = slots; slot < slots + count; slot++)
        update_slot(holder, slot, destination_of(slot));
}

static void update_references(void)
{
    update_slots(NULL, root_set.stack, COUNT_OF(root_set.stack));
    update_slots(NULL, root_set.handles, COUNT_OF(root_set.handles));
    update_slots(NULL, root_set.globals, COUNT_OF(root_set.globals));
    update_slots(NULL, root_set.finalizer_queue, root_set.finalizer_count);
    update_slots(root_set.immortal, root_set.immortal->fields, root_set.immortal->length);
    for (size_t i = 0; i < root_set.finalizable_count; i++)
        root_set.finalizable[i].value = destination_of(&root_set.finalizable[i]);
    for (size_t i = 0; i < COUNT_OF(root_set.weak); i++)
        update_weak(NULL, &root_set.weak[i], destination_of(&root_set.weak[i]));
    for (size_t offset = 0; offset < top; offset += object_at(offset)->size) {
        struct object *object = object_at(offset);
        if (!object->mark)
            continue;
        update_weak(object, &object->weak, destination_of(&object->weak));
        update_slots(object, fields_of(object), object->length);
    }
}

static void slide(void)
{
    for (size_t offset = 0; offset < top;) {
        struct object *object = object_at(offset);
        struct object *destination = object->forward;
        offset += object->size;
        object->mark = false;
        object->forward = NULL;
        if (destination && destination != object) {
            log_copy(object, destination);
            memmove(destination, object, object->size);
        }
    }
}

static void collect(void)
{
    static const struct tracer tracer = {mark, survivor, scan_all_gray};
    begin_tracing(&tracer, 0);
    trace_roots();
    scan_object(root_set.immortal);
    finish_tracing();
    size_t new_top = choose_addresses();
    update_references();
    slide();
    if (!log_empty_space(NULL))
        log_empty(&heap[new_top], top - new_top);
    memset(&heap[new_top], 0, top - new_top);
    top = new_top;
    log_collection_end();
    allocations = 0;
    completed_collections++;
}

static void work(void)
{
    if (allocations < ALLOCATIONS_PER_CYCLE)
        return;
    log_step_begin();
    collect();
    walk_heap();
    log_step_end();
}

const struct collector sliding_collector = {
    .name = "sliding",
    .design = {.moves = GCT_MOVES_SOME},
    .has_work_list = true,
    .allocate = allocate,
    .work = work,
};
