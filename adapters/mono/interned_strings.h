/* Estimates the size of a string that is being interned. Mono reports its pinned copy before it has
 * set the length, so a leak of interned strings would otherwise get hardly a sample. */
#ifndef GCT_MONO_INTERNED_STRINGS_H
#define GCT_MONO_INTERNED_STRINGS_H

#include "object_size.h"

#include <stdbool.h>

#define GCT_MONO_EMPTY_STRING_BYTES 24U

/* This is a quick test for a new object whose size has just been found. */
static inline bool gct_mono_may_be_interned(const MonoObject *object, uint64_t size)
{
    uint64_t entry = atomic_load_explicit(gct_mono_size_slot(object->vtable), memory_order_relaxed);
    return __builtin_expect((entry & GCT_MONO_STRING) && size <= GCT_MONO_EMPTY_STRING_BYTES, 0);
}

/* If the object is such a copy, this returns the size of the thread's previous one, so that the
 * total comes out right. Otherwise it returns `size`. */
uint64_t gct_mono_estimate_interned(MonoObject *object, uint64_t size);

#endif
