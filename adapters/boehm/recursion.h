/* Keeps recursion from filling a stack, and from multiplying the number of types. A site is the
 * innermost frame that has some property, so only the first occurrence of each frame can matter to
 * it. Frames are listed innermost first. */
#ifndef GCT_BOEHM_RECURSION_H
#define GCT_BOEHM_RECURSION_H

#include <stddef.h>
#include <stdint.h>

/* Without optimisation, the standard libraries of C++ and Crystal put up to about 30 frames between
 * the user's code and libgc. Each further frame makes the traces of large programs grow. */
#define GCT_BOEHM_MAX_FRAMES 40U

/* Shortens a stack to at most GCT_BOEHM_MAX_FRAMES, and returns its new length. A stack that fits
 * stays as it is. A longer one first loses the rounds of a recursion that bring no new frame, and
 * then its outermost frames. Each frame that is left was still called by the next. */
size_t gct_boehm_fit_stack(uint64_t *frames, size_t count);

/* Returns a hash of the frames that leaves out most repeats, so that a recursion has few hashes.
 * Two stacks have the same hash only if their first occurrences are the same. There is no branch,
 * because the path through a recursion cannot be predicted. */
static inline uint64_t gct_boehm_hash_distinct(const uint64_t *frames, size_t count, uint64_t hash)
{
    enum { BUCKET_BITS = 6 };
    uint8_t latest[1 << BUCKET_BITS] = {0}; /* the index of the last frame in each bucket */
    hash = (hash ^ frames[0]) * 0xbf58476d1ce4e5b9U;
    for (size_t i = 1; i < count; i++) {
        uint64_t frame = frames[i];
        uint8_t *bucket = &latest[frame * 0x9e3779b97f4a7c15U >> (64 - BUCKET_BITS)];
        uint64_t mixed = ((hash << 32 | hash >> 32) ^ frame) * 0xbf58476d1ce4e5b9U;
        hash = frames[*bucket] == frame ? hash : mixed;
        *bucket = (uint8_t)i;
    }
    return hash ^ hash >> 32;
}

#endif
