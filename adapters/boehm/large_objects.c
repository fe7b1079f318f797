/* Defines the markers for large objects; see large_objects.h. */
#include "large_objects.h"

#include "triggers.h"

#include <dlfcn.h>

/* libgc adds a byte to each object if it recognises interior pointers, as it usually does. */
static bool is_large(size_t size)
{
    return size > GCT_BOEHM_BLOCK_BYTES / 2 || LIBGC(get_all_interior_pointers)();
}

#define AS_FUNCTIONS(name, result, parameters, arguments, size, kind)          \
    GCT_BOEHM_MARKER(large_objects) static result mark_##name parameters       \
    {                                                                          \
        result outcome = LIBGC(name) arguments;                                \
        gct_boehm_keep_frame();                                                \
        return outcome;                                                        \
    }                                                                          \
    __attribute__((noinline)) result gct_boehm_large_##name parameters         \
    {                                                                          \
        return is_large(size) ? mark_##name arguments : LIBGC(name) arguments; \
    }                                                                          \
    static result on_##name parameters                                         \
    {                                                                          \
        return gct_boehm_call_##name arguments;                                \
    }
GCT_BOEHM_OBJECT_ALLOCATORS(AS_FUNCTIONS)

/* GC_malloc and GC_malloc_atomic only jump to GC_malloc_kind. Going there directly makes up for the
 * jump that we add, which would cost a program that does nothing but allocate 5%. */
static void *shortcut_malloc(size_t size)
{
    return gct_boehm_may_be_large(size) ? gct_boehm_large_malloc(size)
                                        : LIBGC(malloc_kind)(size, GCT_KIND_NORMAL);
}

static void *shortcut_malloc_atomic(size_t size)
{
    return gct_boehm_may_be_large(size) ? gct_boehm_large_malloc_atomic(size)
                                        : LIBGC(malloc_kind)(size, GCT_KIND_ATOMIC);
}

/* Another preloaded library may define the function, and must then still be called. */
static bool is_beside_malloc_kind(enum gct_boehm_index index)
{
    struct dl_find_object module;
    struct dl_find_object libgc;
    return _dl_find_object((void *)(uintptr_t)gct_boehm_real[index], &module) == 0 &&
           _dl_find_object((void *)(uintptr_t)LIBGC(malloc_kind), &libgc) == 0 &&
           module.dlfo_link_map == libgc.dlfo_link_map;
}

#define AS_REPLACEMENT(name, ...) GCT_BOEHM_REPLACE(name)

void gct_boehm_watch_large_objects(gct_boehm_function *targets)
{
    GCT_BOEHM_OBJECT_ALLOCATORS(AS_REPLACEMENT)
    if (is_beside_malloc_kind(GCT_BOEHM_malloc))
        targets[GCT_BOEHM_malloc] = (gct_boehm_function)shortcut_malloc;
    if (is_beside_malloc_kind(GCT_BOEHM_malloc_atomic))
        targets[GCT_BOEHM_malloc_atomic] = (gct_boehm_function)shortcut_malloc_atomic;
}
