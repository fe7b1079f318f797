/* An object's size as the collector allocates it. Asking Mono costs more than recording the event,
 * so the sizes of classes are cached by vtable. Takes no lock, and works with the world stopped. */
#ifndef GCT_MONO_OBJECT_SIZE_H
#define GCT_MONO_OBJECT_SIZE_H

#include <mono/metadata/object.h>
#include <stdatomic.h>
#include <stdint.h>

/* An entry is a vtable's address above a size, so that threads read and write it in one piece. */
#define GCT_MONO_SIZE_BITS 16
#define GCT_MONO_SIZE_SLOTS 4096

/* Sizes are multiples of 8, which leaves room for these. A vector's entry has 8 times the size of
 * an element. */
enum gct_mono_shape { GCT_MONO_FIXED, GCT_MONO_VECTOR, GCT_MONO_STRING, GCT_MONO_SHAPE_BITS = 7 };

extern _Atomic uint64_t gct_mono_sizes[GCT_MONO_SIZE_SLOTS];

uint64_t gct_mono_measure(MonoObject *object, uint64_t entry);

static inline _Atomic uint64_t *gct_mono_size_slot(const MonoVTable *vtable)
{
    return &gct_mono_sizes[(uintptr_t)vtable / 8 % GCT_MONO_SIZE_SLOTS];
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

/* Call it for each new vtable: the address may have been another class's. */
static inline void gct_mono_forget_size(const MonoVTable *vtable)
{
    atomic_store(gct_mono_size_slot(vtable), 0);
}

#endif
