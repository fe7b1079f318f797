/* Makes the allocation of a large object visible to a collection that it triggers. libgc reaches
 * its collector through the same exported functions for every size. So a large object is allocated
 * through a marker, as triggers.h defines it. */
#ifndef GCT_BOEHM_LARGE_OBJECTS_H
#define GCT_BOEHM_LARGE_OBJECTS_H

#include "allocator_table.h"

/* libgc gives an object blocks of its own if it takes more than half a block. This is the quick
 * part of that test. */
static inline bool gct_boehm_may_be_large(size_t size)
{
    return __builtin_expect(size >= GCT_BOEHM_BLOCK_BYTES / 2, 0);
}

/* gct_boehm_call_NAME calls GC_NAME, through a marker if the object is large. */
#define GCT_BOEHM_AS_CALL(name, result, parameters, arguments, size, kind)               \
    __attribute__((visibility("hidden"))) result gct_boehm_large_##name parameters;      \
    static inline __attribute__((always_inline)) result gct_boehm_call_##name parameters \
    {                                                                                    \
        return gct_boehm_may_be_large(size) ? gct_boehm_large_##name arguments           \
                                            : LIBGC(name) arguments;                     \
    }
GCT_BOEHM_OBJECT_ALLOCATORS(GCT_BOEHM_AS_CALL)

/* Sends the program's calls to those functions. This is for when nothing else watches them. */
void gct_boehm_watch_large_objects(gct_boehm_function *targets);

#endif
