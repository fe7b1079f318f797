/* Caches the requested size of each prepared layout; see typed_arrays.h. The key is a hash of the
 * layout's contents and not its address, because the program may copy the layout. */
#include "typed_arrays.h"

#include <stdatomic.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SETS 256U
#define WAYS 4U
#define SIZE_MASK 0xffffffffU

/* The upper half of each word comes from a layout's hash, and the lower half is the size. The
 * newest entry of a set comes first. */
static _Atomic uint64_t sizes[SETS][WAYS];

size_t gct_boehm_typed_array_bytes(const struct GC_calloc_typed_descr_s *layout, size_t layout_size)
{
    uint64_t hash = XXH3_64bits(layout, layout_size);
    for (size_t way = 0; way < WAYS; way++) {
        uint64_t entry = sizes[hash % SETS][way];
        if ((entry ^ hash) <= SIZE_MASK)
            return entry & SIZE_MASK;
    }
    return 0;
}

static int on_calloc_prepare_explicitly_typed(struct GC_calloc_typed_descr_s *layout,
                                              size_t layout_size, size_t count, size_t size,
                                              GC_descr element)
{
    int is_ready =
        LIBGC(calloc_prepare_explicitly_typed)(layout, layout_size, count, size, element);
    if (is_ready && count * size < SIZE_MASK && !gct_boehm_typed_array_bytes(layout, layout_size)) {
        uint64_t hash = XXH3_64bits(layout, layout_size);
        uint64_t entry = (hash & ~(uint64_t)SIZE_MASK) | count * size;
        for (size_t way = 0; way < WAYS; way++)
            entry = atomic_exchange(&sizes[hash % SETS][way], entry);
    }
    return is_ready;
}

void gct_boehm_watch_typed_arrays(gct_boehm_function *targets)
{
    GCT_BOEHM_REPLACE(calloc_prepare_explicitly_typed)
}
