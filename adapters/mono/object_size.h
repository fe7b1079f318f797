/* Finds the size that the collector has allocated for an object. Asking Mono costs more than
 * recording the event, so sizes are cached by vtable. These functions take no lock, and work with
 * the world stopped. */
#ifndef GCT_MONO_OBJECT_SIZE_H
#define GCT_MONO_OBJECT_SIZE_H

#include "vtable_cache.h"

#include <mono/metadata/object.h>
#include <stdatomic.h>
#include <stdint.h>

/* A cache entry is one word, so that threads can read and write it atomically. Its lowest
 * GCT_MONO_SIZE_BITS hold the size and the shape, and the rest hold the vtable's address. */
#define GCT_MONO_SIZE_BITS 16

/* Sizes are multiples of 8, so the lowest three bits are free for the shape. A vector is an array
 * with one dimension, and its entry holds 8 times the size of an element. */
enum gct_mono_shape { GCT_MONO_FIXED, GCT_MONO_VECTOR, GCT_MONO_STRING, GCT_MONO_SHAPE_BITS = 7 };

uint64_t gct_mono_measure(MonoObject *object, uint64_t entry);

static inline _Atomic uint64_t *gct_mono_size_slot(const MonoVTable *vtable)
{
    return &gct_mono_vtable_slot(vtable)->size_entry;
}

static inline uint64_t gct_mono_object_size(MonoObject *object)
{
    uint64_t entry = atomic_load_explicit(gct_mono_size_slot(object->vtable), memory_order_relaxed);
    if (__builtin_expect(entry >> GCT_MONO_SIZE_BITS == (uintptr_t)object->vtable &&
                             (entry & GCT_MONO_SHAPE_BITS) == GCT_MONO_FIXED,
                         1))
        return (uint16_t)entry;
    return gct_mono_measure(object, entry);
}

/* Call this for each new vtable, because an unloaded class may have had the same address. */
static inline void gct_mono_forget_size(const MonoVTable *vtable)
{
    atomic_store(gct_mono_size_slot(vtable), 0);
}

#endif
