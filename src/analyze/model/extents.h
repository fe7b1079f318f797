/* Ranges of addresses that do not overlap, in a tree behind a direct-mapped cache. */
#ifndef GCT_ANALYZE_MODEL_EXTENTS_H
#define GCT_ANALYZE_MODEL_EXTENTS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define GCT_EXTENT_CELL_BYTES 16384U

/* An address as the key of a GHashTable. */
#define GCT_KEY(address) GSIZE_TO_POINTER(address)

/* The first member of whatever a set holds. It is not empty, and does not wrap. */
struct gct_extent {
    uint64_t start;
    uint64_t size;
};

struct gct_extents {
    GTree *tree;
    struct gct_extent **cache;
    size_t cells; /* a power of two */
};

/* A range from a trace, cut so that it does not wrap. */
static inline struct gct_extent gct_extent_of(uint64_t start, uint64_t size)
{
    return (struct gct_extent){start, MIN(size, UINT64_MAX - start)};
}

static inline bool gct_extent_has(struct gct_extent extent, uint64_t address)
{
    return address - extent.start < extent.size;
}

static inline uint64_t gct_extent_end(struct gct_extent extent)
{
    return extent.start + extent.size;
}

static inline bool gct_extents_overlap(struct gct_extent a, struct gct_extent b)
{
    return MAX(a.start, b.start) < MIN(gct_extent_end(a), gct_extent_end(b));
}

static inline bool gct_extent_covers(struct gct_extent outer, struct gct_extent inner)
{
    return inner.start >= outer.start && gct_extent_end(inner) <= gct_extent_end(outer);
}

/* For sorting items that begin with an address. */
int gct_compare_addresses(const void *left, const void *right);

/* The set owns its members, and frees each with `free_member`. */
void gct_extents_init(struct gct_extents *set, GDestroyNotify free_member);
void gct_extents_clear(struct gct_extents *set);

void gct_extents_add(struct gct_extents *set, struct gct_extent *member);
void gct_extents_remove(struct gct_extents *set, struct gct_extent *member);
void gct_extents_remove_overlapping(struct gct_extents *set, struct gct_extent range);

/* Each of these returns a member or NULL. */
void *gct_extents_last_up_to(const struct gct_extents *set, uint64_t start);
void *gct_extents_first_from(const struct gct_extents *set, uint64_t start);
void *gct_extents_overlapping(const struct gct_extents *set, struct gct_extent range);
void *gct_extents_find_slowly(const struct gct_extents *set, uint64_t address);

static inline struct gct_extent **gct_extents_cell(const struct gct_extents *set, uint64_t address)
{
    return &set->cache[address / GCT_EXTENT_CELL_BYTES & (set->cells - 1)];
}

/* The member that holds the address. */
static inline void *gct_extents_find(const struct gct_extents *set, uint64_t address)
{
    struct gct_extent *cached = *gct_extents_cell(set, address);
    return cached && gct_extent_has(*cached, address) ? cached
                                                      : gct_extents_find_slowly(set, address);
}

#endif
