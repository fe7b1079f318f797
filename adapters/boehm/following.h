/* Follows sampled allocations until they die, by their mark bits; see gctrail/follow.h.
 *
 * libgc reuses a slot only after the program has freed it, or after a collection has left it
 * unmarked. We see every free, and look at the marks at the end of every collection, while libgc
 * still holds its lock. So a sample is known to be dead before its slot can be marked for another
 * reason: for a new object, as part of a thread's free list, or as a free uncollectable slot. */
#ifndef GCT_BOEHM_FOLLOWING_H
#define GCT_BOEHM_FOLLOWING_H

#include <stdbool.h>
#include <stdint.h>

/* Until this is called, or if there is no memory, the other functions do nothing. */
void gct_boehm_start_following(void);

/* The arguments are those of gct_follow_sample. */
void gct_boehm_follow(const void *object, const void *vtable, uint64_t size, uint64_t weight,
                      uint64_t stack);

/* Returns the handle of the sample that `object` is, or 0. Call it before libgc frees the object,
 * because another thread may then get the slot. */
uintptr_t gct_boehm_find_sample(const void *object);

/* Notes that the program has freed the sample with this handle, which may be 0. */
void gct_boehm_end_sample(uintptr_t handle);

/* Call these three under libgc's lock. The first says whether a sample still has a mark that the
 * start of a full collection would have cleared. The second is for the first marking of a full
 * collection. The third is for the end of every collection, after finalization. */
bool gct_boehm_has_marked_sample(void);
void gct_boehm_note_full_marking(void);
void gct_boehm_check_samples(bool is_full);

/* Gives the samples that are new since the last check their language's types. Call it at the end
 * of a marking, when they are initialised and even the dead ones are still intact. */
void gct_boehm_name_new_samples(void);

/* Erases the stack below the caller's frame. libgc would take an address that the functions above
 * have left there for a root. */
void gct_boehm_erase_dead_frames(void);

#endif
