/* Folds the recursions of a stack that is too long; see recursion.h. */
#include "recursion.h"

size_t gct_boehm_fit_stack(uint64_t *frames, size_t count)
{
    if (count <= GCT_BOEHM_MAX_FRAMES)
        return count;
    size_t kept = 0;
    size_t newest = 0; /* the index of the outermost kept frame that is a first occurrence */
    for (size_t i = 0; i < count && kept < GCT_BOEHM_MAX_FRAMES; i++) {
        size_t after_previous = kept;
        while (after_previous > 0 && frames[after_previous - 1] != frames[i])
            after_previous--;
        if (after_previous > newest) {
            /* Everything since the previous occurrence is a repeat, so go back to there. */
            kept = after_previous;
            continue;
        }
        if (after_previous == 0)
            newest = kept;
        frames[kept++] = frames[i];
    }
    return kept;
}
