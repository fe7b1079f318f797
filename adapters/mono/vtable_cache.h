/* What the callback for allocations keeps about each vtable. The two parts lie side by side, so
 * that an allocation reads one cache line. Several vtables may share a slot. */
#ifndef GCT_MONO_VTABLE_CACHE_H
#define GCT_MONO_VTABLE_CACHE_H

#include <stdatomic.h>
#include <stdint.h>

#define GCT_MONO_VTABLE_SLOTS 4096

struct gct_mono_vtable_slot {
    _Alignas(16) _Atomic uint64_t size_entry; /* see object_size.h */
    /* The complement of the rate of type_sampler.h, so that 0 is the highest rate. */
    _Atomic uint32_t rate_complement;
};

#pragma GCC visibility push(hidden)
extern struct gct_mono_vtable_slot gct_mono_vtable_slots[GCT_MONO_VTABLE_SLOTS];
#pragma GCC visibility pop

static inline struct gct_mono_vtable_slot *gct_mono_vtable_slot(const void *vtable)
{
    return &gct_mono_vtable_slots[(uintptr_t)vtable / 8 % GCT_MONO_VTABLE_SLOTS];
}

#endif
