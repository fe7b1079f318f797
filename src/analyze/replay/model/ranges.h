/* Ranges of addresses in the traced process, and sets of ranges that do not overlap.
 *
 * A set is a balanced tree with a direct-mapped cache in front of it. Each cell of the cache
 * remembers the member that was last found in a span of GCT_CACHE_SPAN_BYTES, so a look-up near an
 * earlier one does not touch the tree. A cell is either NULL or points to a current member. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_RANGES_H
#define GCT_ANALYZE_REPLAY_MODEL_RANGES_H

#include "base/sorted.h"

#include <glib.h>
#include <stdbool.h>

#define GCT_CACHE_SPAN_BYTES 16384U

/* Turns an address into a key for a GHashTable. */
#define GCT_KEY(address) GSIZE_TO_POINTER(address)

static inline guint gct_hash_pair(uint64_t first, uint64_t second)
{
    return (guint)((first * 0xff51afd7ed558ccdU + second) * 0x9e3779b97f4a7c15U >> 32);
}

/* `start + size` never overflows. */
struct gct_address_range {
    uint64_t start;
    uint64_t size;
};

/* A member of a set is any struct that begins with a range. That range must not be empty. */
struct gct_range_set {
    GTree *tree;
    struct gct_address_range **cache;
    size_t cells; /* a power of two */
};

/* Makes a range from numbers in a trace, and shortens it if its end would overflow. */
static inline struct gct_address_range gct_range_of(uint64_t start, uint64_t size)
{
    return (struct gct_address_range){start, MIN(size, UINT64_MAX - start)};
}

static inline bool gct_range_contains(struct gct_address_range extent, uint64_t address)
{
    return address - extent.start < extent.size;
}

static inline uint64_t gct_range_end(struct gct_address_range extent)
{
    return extent.start + extent.size;
}

static inline bool gct_ranges_overlap(struct gct_address_range a, struct gct_address_range b)
{
    return MAX(a.start, b.start) < MIN(gct_range_end(a), gct_range_end(b));
}

static inline bool gct_range_covers(struct gct_address_range outer, struct gct_address_range inner)
{
    return inner.start >= outer.start && gct_range_end(inner) <= gct_range_end(outer);
}

/* The set owns its members, and frees each with `free_member`. */
void gct_range_set_init(struct gct_range_set *set, GDestroyNotify free_member);
void gct_range_set_clear(struct gct_range_set *set);

void gct_range_set_add(struct gct_range_set *set, struct gct_address_range *member);
void gct_range_set_remove(struct gct_range_set *set, struct gct_address_range *member);
void gct_range_set_remove_overlapping(struct gct_range_set *set, struct gct_address_range range);

/* Each of these returns a member, or NULL if there is none. The first two compare `start` with
 * the starts of the members. The third returns the highest member that overlaps the range. */
void *gct_range_set_last_up_to(const struct gct_range_set *set, uint64_t start);
void *gct_range_set_first_from(const struct gct_range_set *set, uint64_t start);
void *gct_range_set_overlapping(const struct gct_range_set *set, struct gct_address_range range);
void *gct_range_set_find_in_tree(const struct gct_range_set *set, uint64_t address);

static inline struct gct_address_range **gct_range_set_cell(const struct gct_range_set *set,
                                                            uint64_t address)
{
    return &set->cache[address / GCT_CACHE_SPAN_BYTES & (set->cells - 1)];
}

/* Returns the member that contains the address, or NULL. */
static inline void *gct_range_set_find(const struct gct_range_set *set, uint64_t address)
{
    struct gct_address_range *cached = *gct_range_set_cell(set, address);
    return cached && gct_range_contains(*cached, address)
               ? cached
               : gct_range_set_find_in_tree(set, address);
}

#endif
