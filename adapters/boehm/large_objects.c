/* Defines the markers for large objects; see large_objects.h. */
#include "large_objects.h"

#include "triggers.h"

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

#define AS_REPLACEMENT(name, ...) GCT_BOEHM_REPLACE(name)

void gct_boehm_watch_large_objects(gct_boehm_function *targets)
{
    GCT_BOEHM_OBJECT_ALLOCATORS(AS_REPLACEMENT)
}
