/* How much there was of something, by up to three keys that are compared as words. */
#ifndef GCT_ANALYZE_PROFILE_COUNTS_H
#define GCT_ANALYZE_PROFILE_COUNTS_H

#include <glib.h>
#include <stdint.h>

struct gct_count {
    const void *what;
    const void *where;
    uint64_t sort;
    uint64_t amount;
};

struct gct_counts {
    GHashTable *by_key;
    struct gct_count **recent; /* a cache in front of that, for a count of every allocation */
    GPtrArray *all; /* of struct gct_count, in the order in which they were first added to */
};

void gct_counts_init(struct gct_counts *counts);
void gct_counts_clear(struct gct_counts *counts);

struct gct_count *gct_counts_add(struct gct_counts *counts, struct gct_count more);

/* Adds a member to the GPtrArray that `groups` has for the key, making one if need be. */
void gct_group(GHashTable *groups, const void *key, const void *member);
GHashTable *gct_groups_new(GHashFunc hash, GEqualFunc is_equal);

/* Puts `all` in order of amount, highest first; equal ones keep their order. */
void gct_counts_sort(struct gct_counts *counts);

#endif
