/* Remembers which type a walk of the native stack led to, so that the next allocation with the same
 * stack needs no walk.
 *
 * A walk is slow because each step needs the result of the one before. But its course depends only
 * on where it starts and on the words that it reads, which are return addresses and saved frame
 * pointers. So an entry lists those words, and comparing them with the stack takes a small part of
 * the time of a walk. If all are the same, so is the stack.
 *
 * Many stacks can start at one place. Their entries form a tree: the first word that differs from
 * an entry leads to its child, which lists only the words after that one.
 *
 * All threads share the cache, without a lock. Entries never change, and once their memory is used
 * up, new stacks are always walked. */
#ifndef GCT_BOEHM_WALK_CACHE_H
#define GCT_BOEHM_WALK_CACHE_H

#include "unwinding.h"

struct gct_walk_search {
    uintptr_t base; /* the frame address of the function that searches */
    /* At first a hash of `base` and of whatever else the type depends on. After a miss, it is the
     * key of the missing entry. */
    uint64_t key;
    size_t words_known; /* at first 0; after a miss, how many words led to that key */
};

/* Returns 0 if the stack is not known. */
uint32_t gct_walk_cache_get(struct gct_walk_search *search);

/* Call this after a miss. Returns whether gct_walk_cache_put is worth calling. */
bool gct_walk_cache_wants_entry(void);

/* The function that searched must not have returned yet. */
void gct_walk_cache_put(const struct gct_walk_search *search, const struct gct_stack_reads *reads,
                        uint32_t type);

#endif
