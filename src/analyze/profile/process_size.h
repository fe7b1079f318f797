/* The resident size of the process: its peak, and whether it keeps growing outside the heap.
 *
 * The excess is the resident size minus the size of the heap and its tables. A heap counts in full
 * before its pages are touched, so filling a nursery or a large initial heap adds no excess. The
 * floor at some time is the least excess from then on, which is the memory that is never given
 * back.
 *
 * The process grows outside the heap if the floor rises by much, in several parts of the run, and
 * still does so near the end. Start-up and a one-time load therefore do not count, and an
 * allowance is made for the code that the runtime compiles. */
#ifndef GCT_ANALYZE_PROFILE_PROCESS_SIZE_H
#define GCT_ANALYZE_PROFILE_PROCESS_SIZE_H

#include "trace/driver.h"

typedef struct gct_process_size {
    uint64_t peak_bytes; /* within the scope; 0 if it is unknown */
    /* The peak is only the largest of the runtime's own readings, and the true one may be higher.
     */
    bool peak_is_lower_bound;

    bool grows_outside_heap;
    /* These members describe that growth, up to the teardown or the end of the scope. */
    uint64_t growth_bytes;
    uint64_t growth_ns;
    uint64_t last_heap_bytes; /* 0 if a size limit has removed the last change to it */
} gct_process_size;

/* The result is filled in when the driver has run. Free it with g_free. */
gct_process_size *gct_process_size_collect(gct_driver *driver);

#endif
