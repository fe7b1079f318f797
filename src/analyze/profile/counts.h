/* Containers for adding up, grouping and ranking the figures of a profile.
 *
 * A table of counts holds amounts, each under a key of three parts. The parts are compared by
 * value, so a text in a key must be interned. The owner of a table documents what its keys mean,
 * and leaves unused parts 0. */
#ifndef GCT_ANALYZE_PROFILE_COUNTS_H
#define GCT_ANALYZE_PROFILE_COUNTS_H

#include <glib.h>
#include <stdint.h>

struct gct_count {
    const void *what;  /* such as the name of a type */
    const void *where; /* such as the name of a site, or a stack */
    uint64_t which;    /* such as a kind of handle, or a thread */
    uint64_t amount;
};

struct gct_counts {
    GPtrArray *all; /* of struct gct_count, in the order in which their keys first appeared */
    GHashTable *by_key;
    struct gct_count **cache; /* in front of `by_key`, since a table may count every allocation */
};

void gct_counts_init(struct gct_counts *counts);
void gct_counts_clear(struct gct_counts *counts);

/* Adds `more.amount` to the count that has the key of `more`, and returns that count. */
const struct gct_count *gct_counts_add(struct gct_counts *counts, struct gct_count more);

/* Sorts `all` by amount, highest first. Equal counts keep their order. */
void gct_counts_sort(struct gct_counts *counts);

static inline const struct gct_count *gct_count_at(const struct gct_counts *counts, size_t index)
{
    return counts->all->pdata[index];
}

/* Sorts an array of structs by the uint64_t member at `offset`. Equal items keep their order. */
void gct_sort_highest_first(GPtrArray *items, size_t offset);

/* A multimap is a hash table from each key to a GPtrArray of values. It owns only the arrays. */
GHashTable *gct_multimap_new(GHashFunc hash, GEqualFunc is_equal);
void gct_multimap_add(GHashTable *multimap, const void *key, const void *value);

#endif
