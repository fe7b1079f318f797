/* Measures the objects whose size is not in the cache; see object_size.h. */
#include "object_size.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/class.h>
#include <stdbool.h>

#define ALIGNMENT 8U

struct gct_mono_vtable_slot gct_mono_vtable_slots[GCT_MONO_VTABLE_SLOTS];

static uint64_t aligned(uint64_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* The bytes that a vector and a string have in addition to their elements, or 0 until we have
 * measured one. Relaxed order is enough, because every thread stores the same value. */
static _Atomic uint64_t vector_overhead;
static _Atomic uint64_t string_overhead;

static void remember(const MonoVTable *vtable, uint64_t size, enum gct_mono_shape shape)
{
    if (size <= UINT16_MAX)
        atomic_store_explicit(gct_mono_size_slot(vtable),
                              (uint64_t)(uintptr_t)vtable << GCT_MONO_SIZE_BITS | size | shape,
                              memory_order_relaxed);
}

static uint64_t character_bytes(MonoObject *string)
{
    return (uint64_t)mono_string_length((MonoString *)string) * sizeof(mono_unichar2);
}

static uint64_t ask_mono(MonoObject *object)
{
    MonoClass *class = mono_vtable_class(object->vtable);
    uint32_t size = mono_object_get_size(object);
    if (mono_class_get_rank(class) > 0) {
        uint64_t element_size = (uint64_t)mono_array_element_size(class);
        uint64_t elements = mono_array_length((MonoArray *)object) * element_size;
        /* Mono truncates the size to 32 bits, but the difference still gives the right overhead. */
        uint32_t overhead = (uint32_t)(size - elements);
        if (mono_type_get_type(mono_class_get_type(class)) == MONO_TYPE_SZARRAY) {
            atomic_store_explicit(&vector_overhead, overhead, memory_order_relaxed);
            remember(object->vtable, element_size * ALIGNMENT, GCT_MONO_VECTOR);
        }
        return aligned(elements + overhead);
    }
    if (class == mono_get_string_class()) {
        atomic_store_explicit(&string_overhead, size - character_bytes(object),
                              memory_order_relaxed);
        remember(object->vtable, 0, GCT_MONO_STRING);
    } else {
        remember(object->vtable, aligned(size), GCT_MONO_FIXED);
    }
    return aligned(size);
}

uint64_t gct_mono_measure(MonoObject *object, uint64_t entry)
{
    bool is_string = (entry & GCT_MONO_SHAPE_BITS) == GCT_MONO_STRING;
    uint64_t overhead =
        atomic_load_explicit(is_string ? &string_overhead : &vector_overhead, memory_order_relaxed);
    if (entry >> GCT_MONO_SIZE_BITS != (uintptr_t)object->vtable || overhead == 0)
        return ask_mono(object);
    if (is_string)
        return aligned(overhead + character_bytes(object));
    uint64_t element_size = (uint16_t)entry / ALIGNMENT;
    return aligned(overhead + mono_array_length((MonoArray *)object) * element_size);
}
