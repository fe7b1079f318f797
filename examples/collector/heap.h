/* The collector's internals. Each step logs itself with one gct_emit_ call, next to the code that
 * performs it, so that a trace shows what the collector did and not what it meant to do.
 *
 * Objects are allocated in the nursery, or in the large space if they are too big to copy. A minor
 * collection copies the nursery's survivors to the old space, except those that are pinned. A major
 * collection does the same, and also marks and sweeps the other two spaces. Both stop the world.
 *
 * A minor collection never traces old objects. It relies on this invariant, which barrier.c
 * maintains: every slot outside the nursery that points into it is in the remembered set.
 *
 *     recording.c     starts the recorder and describes the heap to it; read this first
 *     heap.c          allocation, and when to collect
 *     threads.c       roots, safepoints, stopping the world
 *     barrier.c       stores and the remembered set
 *     collect.c       tracing
 *     nursery.c, old_space.c, large_space.c   the three spaces
 *
 * The caller of each function below must hold the world lock, unless a comment says otherwise. */
#ifndef EXAMPLE_HEAP_H
#define EXAMPLE_HEAP_H

#include "gc.h"

#include <gctrail/follow.h>
#include <gctrail/record.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { MAX_SMALL_BYTES = 8000 };

/* The values of gc_object.state. Between collections, every object is UNMARKED. */
enum object_state { UNMARKED, MARKED, PINNED, MOVED, FREE };

struct range {
    char *start;
    char *end;
};

static inline size_t range_bytes(struct range range)
{
    return (size_t)((uintptr_t)range.end - (uintptr_t)range.start);
}

/* These do not change after gc_init, so reading them needs no lock. */
extern struct range nursery, old_space, large_space;

static inline bool is_in(struct range range, const void *address)
{
    return (uintptr_t)address - (uintptr_t)range.start < range_bytes(range);
}

struct gc_thread {
    struct gc_thread *next;
    struct range buffer; /* the part of the nursery that only this thread allocates from */
    size_t root_count;
    struct gc_object *roots[GC_MAX_ROOTS];
    struct gc_object *pins[GC_PINS];
    struct gc_object *weak_links[GC_WEAK_LINKS];
};

/* A stack of pointers that grows. */
struct stack {
    void **items;
    size_t count;
    size_t capacity;
};

/* heap.c. These need no lock. */
_Noreturn void die(const char *why);
void stack_push(struct stack *stack, void *item);

/* recording.c */
void recording_start(const struct gc_type *types, size_t type_count);
void record_promotion(uint64_t objects, uint64_t bytes);

/* threads.c */
extern struct gc_thread *all_threads;
extern atomic_bool stop_requested;
void world_lock(void); /* this is a safepoint */
void world_unlock(void);
void world_stop(enum gc_generation generation);
void world_restart(enum gc_generation generation);

/* barrier.c. Call these only with the world stopped. */
void remembered_add(struct gc_object *holder, struct gc_object **slot);
void remembered_drain(void (*visit)(struct gc_object *holder, struct gc_object **slot));
void remembered_clear(void);

/* collect.c. Call these only with the world stopped. */
void collect(enum gc_generation generation);
const void *locate_sample(uintptr_t address, int *generation);

/* nursery.c */
void nursery_pin(struct gc_object *object);
void nursery_reset(void);
bool nursery_refill(struct range *buffer, size_t size);

/* old_space.c */
struct gc_object *old_space_take(size_t size);
void old_space_sweep(void);
size_t old_space_bytes(void);

/* large_space.c */
struct gc_object *large_space_take(size_t size);
void large_space_sweep(void);
size_t large_space_bytes(void);

#endif
