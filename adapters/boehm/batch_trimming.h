/* Removes a random number of objects from each sampled free list, so that samples are spread fairly
 * over the lines of a loop. A loop that allocates four objects would otherwise use up a list of 128
 * at the same line every time, and that line would get all the samples. The removed objects are
 * garbage, and come to at most about 1% of what the program allocates. */
#ifndef GCT_BOEHM_BATCH_TRIMMING_H
#define GCT_BOEHM_BATCH_TRIMMING_H

#include <stddef.h>

/* Unlinks a random number of the objects after the head of a list, which has `length` objects of
 * `size` bytes. `kind` is libgc's. */
void gct_boehm_trim_batch(void *list, size_t length, size_t size, unsigned kind);

/* Call this at the end of every collection. The lists that follow a collection lack exactly the
 * objects that a loop held, which can undo the earlier trimming. So the next long list of each size
 * and kind may lose any number of objects. */
void gct_boehm_forget_long_lists(void);

#endif
