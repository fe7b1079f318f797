/* The roots of a marking. libgc has no list of them, but hands every range that it scans to
 * GC_push_all or GC_push_all_eager, and mark procedures hand pointers to GC_mark_and_push. */
#ifndef GCT_BOEHM_ROOTS_H
#define GCT_BOEHM_ROOTS_H

#include "libgc.h"

enum gct_boehm_reading {
    GCT_READ_AS_HEAP,  /* by the setting for interior pointers */
    GCT_READ_AS_STACK, /* where an interior pointer always holds */
    GCT_READ_AS_OWN,   /* libgc's or ours, which hold the program's objects only by accident */
    GCT_READ_AS_GUESS  /* from a range that libgc may not scan whole */
};

/* A word that points into the heap, though perhaps at nothing alive. */
struct gct_boehm_root {
    uintptr_t slot;
    uintptr_t value;
    enum gct_boehm_reading reading;
};

struct gct_boehm_roots {
    const struct gct_boehm_root *all;
    size_t count;
    bool is_whole; /* memory did not run out */
};

void gct_boehm_watch_roots(gct_boehm_function *targets);

/* On the collecting thread: before the world stops, and at the two ends of the marking. */
void gct_boehm_prepare_roots(void);
void gct_boehm_begin_roots(void);
void gct_boehm_end_roots(void);

/* Valid until the next marking. */
struct gct_boehm_roots gct_boehm_last_roots(void);

#endif
