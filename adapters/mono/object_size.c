#include "object_size.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/class.h>

#define ALIGNMENT 8U

_Atomic uint64_t gct_mono_sizes[GCT_MONO_SIZE_SLOTS];

static uint64_t aligned(uint64_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

uint64_t gct_mono_measure(MonoObject *object)
{
    MonoClass *class = mono_vtable_class(object->vtable);
    uint32_t size = mono_object_get_size(object);
    if (mono_class_get_rank(class) > 0) {
        /* Mono cuts the size to 32 bits, which still tell what there is beside the elements. */
        uint64_t elements = (uint64_t)mono_array_length((MonoArray *)object) *
                            (uint64_t)mono_array_element_size(class);
        return aligned(elements + (uint32_t)(size - elements));
    }
    if (class != mono_get_string_class() && aligned(size) <= UINT16_MAX)
        atomic_store_explicit(gct_mono_size_slot(object->vtable),
                              (uint64_t)(uintptr_t)object->vtable << GCT_MONO_SIZE_BITS |
                                  aligned(size),
                              memory_order_relaxed);
    return aligned(size);
}
