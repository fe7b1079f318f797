/* Finds the parts of Scheme values. A part is an object of the heap that is no value itself, such
 * as the copy of a stack that a continuation holds, or an entry of a weak table. Only its owner can
 * say what it is, so this takes a pass over the whole heap, which only a snapshot can afford. */
#ifndef GCT_GUILE_PARTS_H
#define GCT_GUILE_PARTS_H

#include "layout.h"

enum gct_guile_part {
    GCT_GUILE_NO_PART,
    GCT_GUILE_FOREIGN_DATA, /* of a port or a pointer, which may be a Scheme value after all */
    GCT_GUILE_FREE_ENTRY,   /* of a thread's free list */
    GCT_GUILE_THREAD_DATA,
    GCT_GUILE_HASH_TABLE_DATA,
    GCT_GUILE_WEAK_TABLE_DATA,
    GCT_GUILE_WEAK_TABLE_BUCKETS,
    GCT_GUILE_WEAK_KEY_ENTRY,
    GCT_GUILE_WEAK_VALUE_ENTRY,
    GCT_GUILE_DOUBLY_WEAK_ENTRY,
    GCT_GUILE_WEAK_SET_DATA,
    GCT_GUILE_CONTINUATION_DATA,
    GCT_GUILE_CONTINUATION_STACK,
    GCT_GUILE_BYTEVECTOR_DATA,
    GCT_GUILE_BITVECTOR_DATA,
    GCT_GUILE_PORT_DATA,
    GCT_GUILE_SMOB_DATA /* plus the number of the smob's type */
};

/* The words of an entry of a weak table. */
enum { GCT_GUILE_ENTRY_NEXT = 1, GCT_GUILE_ENTRY_KEY, GCT_GUILE_ENTRY_VALUE };

/* Call this with the world stopped, after the marking. */
void gct_guile_find_parts(void);

enum gct_guile_part gct_guile_part_at(const void *address);

/* Returns one of the threads whose parts were found, counting from 0, or NULL after the last. */
const struct gct_guile_thread *gct_guile_found_thread(size_t number);

void gct_guile_forget_parts(void);

#endif
