/* Keeps a loop from running in step with its free lists. One that allocates four objects uses up a
 * list of 128 at the same line every time, so that line would get all the samples. Leaving a few
 * objects out of a sampled list moves the loop on to another line. They are garbage, and come to
 * at most about 1% of what the program allocates. */
#ifndef GCT_BOEHM_BATCH_RHYTHM_H
#define GCT_BOEHM_BATCH_RHYTHM_H

#include <stddef.h>

/* Unlinks a random number of the objects after the head of a list, which has `length` objects of
 * `size` bytes. `kind` is libgc's. */
void gct_boehm_break_rhythm(void *list, size_t length, size_t size, unsigned kind);

/* Call this at the end of every collection. It can put a loop back where it was, because the lists
 * that follow lack exactly the objects that the loop held. */
void gct_boehm_note_rhythm_restored(void);

#endif
