/* Recognises libgc's allocators in CPU samples, where libgc is linked into the program or into
 * another library. The module of an address then says nothing, and may be stripped. */
#ifndef GCT_BOEHM_LINKED_ALLOCATORS_H
#define GCT_BOEHM_LINKED_ALLOCATORS_H

#include <gctrail/record.h>

bool gct_boehm_is_libgc_linked(void);

/* Call this once, before the first sample. */
void gct_boehm_find_linked_allocators(void);

/* Takes the start of a function that is on a sampled stack, and marks the sample as the collector's
 * if that is such an allocator, or a function that starts a collection. It may run in a signal
 * handler. */
void gct_boehm_note_sampled_function(uintptr_t function, struct gct_frames *frames);

#endif
