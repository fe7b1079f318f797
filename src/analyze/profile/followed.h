/* Notes on objects, which follow them as they move and go when their address is reused. It is far
 * cheaper than the heap model, and enough where only the starts of objects are asked about. */
#ifndef GCT_ANALYZE_PROFILE_FOLLOWED_H
#define GCT_ANALYZE_PROFILE_FOLLOWED_H

#include <gctrail/read.h>
#include <glib.h>

static inline guint gct_hash_address(const void *address)
{
    return (guint)((uintptr_t)address / 8);
}

static inline GHashTable *gct_followed_new(void)
{
    return g_hash_table_new(gct_hash_address, NULL);
}

static inline void *gct_followed_note(GHashTable *followed, uint64_t address)
{
    return g_hash_table_lookup(followed, GSIZE_TO_POINTER(address));
}

/* A NULL note forgets the object. */
static inline void gct_follow(GHashTable *followed, uint64_t address, const void *note)
{
    if (note)
        g_hash_table_insert(followed, GSIZE_TO_POINTER(address), (void *)note);
    else if (g_hash_table_size(followed) > 0)
        g_hash_table_remove(followed, GSIZE_TO_POINTER(address));
}

/* Returns the note on the object that moved, or NULL. */
static inline void *gct_follow_move(GHashTable *followed, const struct gct_copy_fields *copy)
{
    void *note = NULL;
    if (g_hash_table_size(followed) > 0)
        g_hash_table_steal_extended(followed, GSIZE_TO_POINTER(copy->from), NULL, &note);
    gct_follow(followed, copy->to, note);
    return note;
}

#endif
