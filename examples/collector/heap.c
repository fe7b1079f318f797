/* Allocates objects, and decides when to collect and which generation. */
#include "heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define MIB ((size_t)1 << 20)
#define NURSERY_BYTES MIB
#define OLD_SPACE_BYTES (1024 * MIB)
#define LARGE_SPACE_BYTES (1024 * MIB)
#define LEAST_GROWTH_BYTES MIB

struct range nursery, old_space, large_space;

static size_t major_due_at_bytes = LEAST_GROWTH_BYTES;

void die(const char *why)
{
    fprintf(stderr, "example-collector: %s\n", why);
    /* The recorder needs no clean-up, because the trace already holds every event up to here. */
    _Exit(EXIT_FAILURE);
}

void stack_push(struct stack *stack, void *item)
{
    if (stack->count == stack->capacity) {
        stack->capacity = 2 * stack->capacity + 1024;
        stack->items = realloc(stack->items, stack->capacity * sizeof(void *));
        if (!stack->items)
            die("out of memory");
    }
    stack->items[stack->count++] = item;
}

static struct range reserve(size_t bytes)
{
    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        die("no address space for the heap");
    return (struct range){start, start + bytes};
}

void gc_init(const struct gc_type *types, size_t type_count)
{
    nursery = reserve(NURSERY_BYTES);
    old_space = reserve(OLD_SPACE_BYTES);
    large_space = reserve(LARGE_SPACE_BYTES);
    recording_start(types, type_count);
    nursery_reset();
}

static size_t tenured_bytes(void)
{
    return old_space_bytes() + large_space_bytes();
}

static bool major_is_due(void)
{
    return tenured_bytes() >= major_due_at_bytes;
}

static void pause_and_collect(enum gc_generation generation)
{
    world_stop(generation);
    collect(generation);
    if (generation == GC_OLD)
        major_due_at_bytes = tenured_bytes() + tenured_bytes() / 2 + LEAST_GROWTH_BYTES;
    gct_emit_heap_size(NURSERY_BYTES + tenured_bytes());
    world_restart(generation);
}

void gc_collect(struct gc_thread *self)
{
    (void)self; /* the parameter only shows that the caller is attached */
    world_lock();
    gct_emit_collection_requested(GC_OLD, 0, true);
    pause_and_collect(GC_OLD);
    world_unlock();
}

static void collect_for(size_t size)
{
    enum gc_generation generation = major_is_due() ? GC_OLD : GC_YOUNG;
    gct_emit_collection_requested(generation, size, false);
    pause_and_collect(generation);
}

static struct gc_object *take_small(struct gc_thread *self, size_t size)
{
    /* Relaxed order is enough: the flag only sends this thread to the lock, which orders the
     * rest. */
    if (size > range_bytes(self->buffer) ||
        atomic_load_explicit(&stop_requested, memory_order_relaxed)) {
        world_lock();
        if (!nursery_refill(&self->buffer, size)) {
            collect_for(size);
            if (!nursery_refill(&self->buffer, size))
                die("pinned objects leave no room in the nursery");
        }
        world_unlock();
    }
    struct gc_object *object = (struct gc_object *)self->buffer.start;
    self->buffer.start += size;
    return object;
}

static struct gc_object *take_large(size_t size)
{
    world_lock();
    if (major_is_due())
        collect_for(size);
    struct gc_object *object = large_space_take(size);
    world_unlock();
    return object;
}

struct gc_object *gc_alloc(struct gc_thread *self, const struct gc_type *type, uint16_t slot_count,
                           size_t data_bytes)
{
    if (data_bytes > LARGE_SPACE_BYTES)
        die("an object is too large");
    size_t size = sizeof(struct gc_object) + slot_count * sizeof(void *) + (data_bytes + 7) / 8 * 8;
    struct gc_object *object = size <= MAX_SMALL_BYTES ? take_small(self, size) : take_large(size);
    memset(object, 0, size);
    object->type = type;
    object->size = (uint32_t)size;
    object->slot_count = slot_count;

    /* Log the allocation before the next safepoint, so that it never falls inside a pause.
     * gct_sample then says whether to log it as a sample too, which is all that the default level
     * records. The recorder follows each sample until it dies; see locate_sample. */
    gct_emit_alloc(object, type, size);
    uint64_t weight = gct_sample(size);
    if (weight) {
        gct_emit_alloc_sample(object, type, size, weight, 0);
        gct_follow_sample(object, type, size, weight, 0);
    }
    return object;
}
