/* Gathers the roots of a marking. libgc has no list of them. But it passes every range that it
 * scans to GC_push_all or GC_push_all_eager, and mark procedures pass pointers to GC_mark_and_push.
 *
 * We say that a call is observed if it goes through our stubs. The program's calls always are.
 * libgc's own calls are not if it is linked statically or with -Bsymbolic-functions, and only some
 * are if its compiler has inlined them. So root_table.h and thread_stacks.h also work out which
 * ranges libgc scans, and we add each of those that was not observed. */
#ifndef GCT_BOEHM_ROOTS_H
#define GCT_BOEHM_ROOTS_H

#include "libgc.h"

/* How to decide whether a word in a root range keeps an object alive. */
enum gct_boehm_scan_mode {
    /* An interior pointer counts only if libgc is set to accept them. */
    GCT_SCAN_AS_HEAP,
    /* An interior pointer always counts, and a pointer to a slot without an object is stale. */
    GCT_SCAN_AS_STACK,
    /* A variable of libgc or of the adapter. It holds one of the program's objects only by
     * accident, so such a root is doubtful. */
    GCT_SCAN_AS_OWN,
    /* A variable of libgc that libgc may not scan. It counts only for libgc's own objects. */
    GCT_SCAN_AS_INTERNAL
};

/* A word that points into the heap, although perhaps not at a live object. */
struct gct_boehm_root {
    uint64_t slot; /* its address, or a pseudo slot; see root_ranges.h */
    uintptr_t value;
    enum gct_boehm_scan_mode mode;
};

struct gct_boehm_roots {
    const struct gct_boehm_root *all;
    size_t count;
    bool is_complete; /* false if memory ran out */
    /* These describe roots that libgc scans but that we could not read. */
    unsigned unread_stacks;
    bool lacks_library_data;
    uint64_t scan_ns; /* by how much reading the ranges has lengthened the marking */
};

void gct_boehm_watch_roots(gct_boehm_function *targets);

/* Call these on the collecting thread: the first before the world stops, the second for each thread
 * that libgc stops, and the last two around a marking that may give a snapshot. */
void gct_boehm_prepare_roots(void);
void gct_boehm_note_stopped_thread(const void *thread);
void gct_boehm_begin_roots(void);
void gct_boehm_end_roots(void);

/* The result is valid from the end of the marking until gct_boehm_forget_roots. */
struct gct_boehm_roots gct_boehm_last_roots(void);

/* Call this at the end of every marking. */
void gct_boehm_forget_roots(void);

#endif
