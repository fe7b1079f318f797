/* A small generational collector that records itself with gctrail. This is what a program sees of
 * it; heap.h explains how it works.
 *
 * gc_alloc and gc_collect may move any object that is not pinned, so across them a thread keeps its
 * references in roots. They are also the only safepoints: an attached thread must not wait for
 * another one that may be inside them. */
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

/* A header, then the references, then plain data. */
struct gc_object {
    union {
        const struct gc_type *type;
        struct gc_object *moved_to;  /* once it has been copied */
        struct gc_object *next_free; /* once it has been swept */
    };
    uint32_t size; /* of all three parts, a multiple of 8 */
    uint16_t slot_count;
    uint16_t state;
    struct gc_object *slots[]; /* read them freely, but write them with gc_store or gc_copy_slots */
};

static inline void *gc_data(struct gc_object *object)
{
    return &object->slots[object->slot_count];
}

void gc_init(const struct gc_type *types, size_t type_count);

/* A thread may touch objects only between these two. */
struct gc_thread *gc_attach(const char *name);
void gc_detach(struct gc_thread *self);

/* The slots and the data start as zero. Exits if the heap is full or the object over 128 KiB. */
struct gc_object *gc_alloc(struct gc_thread *self, const struct gc_type *type, uint16_t slot_count,
                           size_t data_bytes);

void gc_store(struct gc_object *holder, size_t index, struct gc_object *value);

/* Copies the first `count` references of another object. */
void gc_copy_slots(struct gc_object *holder, const struct gc_object *source, size_t count);

/* A thread's roots are a stack. The root returned follows its object, and may be assigned to. */
struct gc_object **gc_push_root(struct gc_thread *self, struct gc_object *object);
struct gc_object *gc_pop_root(struct gc_thread *self);

/* The one root that belongs to no thread. */
extern struct gc_object *gc_global_root;

/* Keeps an object alive and in place, until this pin is set to another or to NULL. */
void gc_set_pin(struct gc_thread *self, size_t pin, struct gc_object *object);

/* A weak link follows its object, and becomes NULL when nothing else keeps that alive. */
void gc_set_weak(struct gc_thread *self, size_t link, struct gc_object *object);
struct gc_object *gc_get_weak(const struct gc_thread *self, size_t link);

/* Collects the whole heap. */
void gc_collect(struct gc_thread *self);

/* Call it while no other thread is attached. */
int64_t gc_collection_count(enum gc_generation generation);

#endif
