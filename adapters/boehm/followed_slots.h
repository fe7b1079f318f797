/* The set of slots that hold followed samples. A mark bit belongs to a slot and not to an object,
 * so it says nothing about a sample that the program has freed. Every free therefore looks for its
 * slot here and removes it, after which the sample's handle finds nothing.
 *
 * The set is a hash table of fixed size. A slot is stored within 32 entries of the one that it
 * hashes to, its home, and the home has a bit for each of those that it uses. This is the layout of
 * hopscotch hashing (Herlihy, Shavit and Tzafrir, 2008), except that entries never move. No
 * function takes a lock or waits, because libgc can suspend a thread anywhere. */
#ifndef GCT_BOEHM_FOLLOWED_SLOTS_H
#define GCT_BOEHM_FOLLOWED_SLOTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gct_boehm_followed {
    const char *slot; /* NULL if the handle has been removed */
    size_t offset;    /* of the object's start within the slot */
};

/* Returns false if there is no memory. The set must not be used until this has succeeded. In a
 * forked child it starts empty. */
bool gct_boehm_create_followed_slots(void);

/* Adds a slot in place of any earlier entry for it. Returns a new handle, or 0 if there is no
 * room. */
uintptr_t gct_boehm_add_followed(struct gct_boehm_followed followed);

/* Returns the slot's handle, or 0. Only the thread that owns the slot's object may call it. */
uintptr_t gct_boehm_find_followed(const void *slot);

struct gct_boehm_followed gct_boehm_get_followed(uintptr_t handle);

/* Does nothing if the handle is 0 or has been removed already. */
void gct_boehm_remove_followed(uintptr_t handle);

/* Whether `test` is true of any slot in the set. It reads the whole table. */
bool gct_boehm_any_followed(bool (*test)(const void *slot));

#endif
