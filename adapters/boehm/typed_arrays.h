/* libgc 8.3 can prepare the layout of a typed array once, and allocate from it many times. The
 * prepared layout is opaque, so the size that the program asked for is remembered here. */
#ifndef GCT_BOEHM_TYPED_ARRAYS_H
#define GCT_BOEHM_TYPED_ARRAYS_H

#include "libgc.h"

void gct_boehm_watch_typed_arrays(gct_boehm_function *targets);

/* Returns the size that the program asked for, or 0 if it has been evicted from the cache. */
size_t gct_boehm_typed_array_bytes(const struct GC_calloc_typed_descr_s *layout,
                                   size_t layout_size);

#endif
