/* The roots of a marking. libgc has no list of them, but hands every range that it scans to
 * GC_push_all or GC_push_all_eager, and mark procedures hand pointers to GC_mark_and_push.
 *
 * The program's calls of these are always seen. libgc's own are not if it is linked statically or
 * with -Bsymbolic-functions, and only some are if its compiler has inlined them. So root_table.h
 * and stacks.h work out what libgc scans, and each such range that was not shown is added. */
#ifndef GCT_BOEHM_ROOTS_H
#define GCT_BOEHM_ROOTS_H

#include "libgc.h"

enum gct_boehm_reading {
    GCT_READ_AS_HEAP,    /* by the setting for interior pointers */
    GCT_READ_AS_STACK,   /* where an interior pointer always holds */
    GCT_READ_AS_OWN,     /* libgc's or ours, which hold the program's objects only by accident */
    GCT_READ_AS_INTERNAL /* libgc's, and perhaps not scanned: it holds only libgc's objects */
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
    /* What libgc scans but could not be read. */
    unsigned unread_stacks;
    bool lacks_library_data;
};

void gct_boehm_watch_roots(gct_boehm_function *targets);

/* On the collecting thread: before the world stops, for each thread that libgc stops, and at the
 * two ends of a marking that can give a snapshot. */
void gct_boehm_prepare_roots(void);
void gct_boehm_note_stopped_thread(const void *thread);
void gct_boehm_begin_roots(void);
void gct_boehm_end_roots(void);

/* They are valid between the end of the marking and gct_boehm_forget_roots. */
struct gct_boehm_roots gct_boehm_last_roots(void);

/* At the end of every marking. */
void gct_boehm_forget_roots(void);

#endif
