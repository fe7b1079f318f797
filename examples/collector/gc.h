/* A small generational collector that records itself with gctrail. This header is the interface
 * that a program uses, and heap.h explains how the collector works.
 *
 * gc_alloc and gc_collect may move any object that is not pinned, so a thread must keep its
 * references in roots while it calls them. These two functions are also the only safepoints, the
 * places where a thread stops for a collection. So an attached thread must never wait for another
 * thread that may be inside one of them. */
#ifndef EXAMPLE_GC_H
#define EXAMPLE_GC_H

#include <stddef.h>
#include <stdint.h>

enum { GC_MAX_ROOTS = 128, GC_PINS = 4, GC_WEAK_LINKS = 16 };

enum gc_generation { GC_YOUNG, GC_OLD, GC_GENERATIONS };

struct gc_thread;

struct gc_type {
    const char *name;
};

/* An object is this header, followed by its reference slots, followed by plain data. */
struct gc_object {
    union {
        const struct gc_type *type;
        struct gc_object *moved_to;  /* replaces the type once the object is copied */
        struct gc_object *next_free; /* replaces the type once the object is freed */
    };
    uint32_t size; /* the bytes in all three parts, a multiple of 8 */
    uint16_t slot_count;
    uint16_t state;
    /* Read the slots directly, but write them only with gc_store or gc_copy_slots. */
    struct gc_object *slots[];
};

static inline void *gc_data(struct gc_object *object)
{
    return &object->slots[object->slot_count];
}

void gc_init(const struct gc_type *types, size_t type_count);

/* A thread may use objects only between its calls of gc_attach and gc_detach. */
struct gc_thread *gc_attach(const char *name);
void gc_detach(struct gc_thread *self);

/* Returns an object whose slots and data are zero. It exits the program if the heap is full, or if
 * the object is larger than 128 KiB. */
struct gc_object *gc_alloc(struct gc_thread *self, const struct gc_type *type, uint16_t slot_count,
                           size_t data_bytes);

void gc_store(struct gc_object *holder, size_t index, struct gc_object *value);

/* Copies the first `count` references of `source` into `holder`. */
void gc_copy_slots(struct gc_object *holder, const struct gc_object *source, size_t count);

/* Each thread has a stack of roots. gc_push_root returns the address of the new root, which the
 * collector updates when the object moves. The caller may also assign to it. */
struct gc_object **gc_push_root(struct gc_thread *self, struct gc_object *object);
struct gc_object *gc_pop_root(struct gc_thread *self);

/* The one root that belongs to no thread. */
extern struct gc_object *gc_global_root;

/* Keeps an object alive and at its address, until this pin is set to another object or to NULL. */
void gc_set_pin(struct gc_thread *self, size_t pin, struct gc_object *object);

/* A weak link is updated when its object moves, and becomes NULL when the object dies. */
void gc_set_weak(struct gc_thread *self, size_t link, struct gc_object *object);
struct gc_object *gc_get_weak(const struct gc_thread *self, size_t link);

/* Collects the whole heap. */
void gc_collect(struct gc_thread *self);

/* Call this only while no other thread is attached. */
int64_t gc_collection_count(enum gc_generation generation);

#endif
