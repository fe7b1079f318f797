/* Numbers 64-bit keys from 0, in the order in which they are first added. It is used once or twice
 * for each object and reference of a snapshot, which is too often for a GHashTable's calls. */
#ifndef GCT_ANALYZE_SNAPSHOT_NUMBERING_H
#define GCT_ANALYZE_SNAPSHOT_NUMBERING_H

#include "analyze/snapshot/arrays.h"

#include <stdbool.h>
#include <stdint.h>

/* No number: of a key, an object, a type or a shape. */
#define GCT_NONE UINT32_MAX

struct gct_numbered {
    uint64_t key;
    uint32_t number;
};

struct gct_numbering {
    struct gct_numbered *slots; /* a power of two, at most half of them in use */
    unsigned bits;
    uint32_t count;
};

struct gct_numbering gct_numbering_new(void);
void gct_numbering_clear(struct gct_numbering *numbering);

/* The key must be new. Returns its number, which is the count so far. */
uint32_t gct_numbering_add(struct gct_numbering *numbering, uint64_t key);

static inline struct gct_numbered *gct_numbering_slot(const struct gct_numbering *numbering,
                                                      uint64_t key)
{
    size_t mask = ((size_t)1 << numbering->bits) - 1;
    size_t at = (size_t)((key ^ key >> 29) * 0x9e3779b97f4a7c15U >> (64 - numbering->bits));
    while (numbering->slots[at].number != GCT_NONE && numbering->slots[at].key != key)
        at = (at + 1) & mask;
    return &numbering->slots[at];
}

/* GCT_NONE if the key has none. */
static inline uint32_t gct_numbering_find(const struct gct_numbering *numbering, uint64_t key)
{
    return gct_numbering_slot(numbering, key)->number;
}

/* Adds the key if it is new. */
static inline uint32_t gct_number(struct gct_numbering *numbering, uint64_t key)
{
    uint32_t number = gct_numbering_find(numbering, key);
    return number != GCT_NONE ? number : gct_numbering_add(numbering, key);
}

static inline uint64_t gct_pair_key(uint32_t high, uint32_t low)
{
    return high * (UINT64_C(1) << 32) + low;
}

/* For sorting: below, at or above 0 as `a` is to `b`. */
static inline int gct_order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* For sorting items that begin with a uint64_t, by that. */
int gct_compare_keys(const void *left, const void *right);

/* How many items of a sorted array do not come after `key`. */
guint gct_count_up_to(GArray *items, const void *key, GCompareFunc compare);

/* An array of `count` times GCT_NONE, to be freed. */
uint32_t *gct_new_nones(size_t count);

#endif
