/* Finds the objects of a snapshot by address, in constant time and 6 bytes an object.
 *
 * An address is split into a page and its place there. Pages are numbered as they are met, so a
 * reference can be stored in 6 bytes before its object is known. */
#ifndef GCT_ANALYZE_SNAPSHOT_ADDRESS_INDEX_H
#define GCT_ANALYZE_SNAPSHOT_ADDRESS_INDEX_H

#include "analyze/snapshot/numbering.h"

#define GCT_PAGE_BITS 12U

struct gct_address_index {
    struct gct_numbering pages;
    uint64_t recent_key; /* saves most look-ups, since neighbours refer to each other */
    uint32_t recent_page;
    /* Once it is built: page p has the entries from first[p] to before first[p + 1], by rising
     * place. Objects at one address are in the order of their numbers. */
    uint32_t *first;
    uint16_t *places;
    uint32_t *objects;
};

struct gct_address_index gct_index_new(void);
void gct_index_clear(struct gct_address_index *index);

static inline uint16_t gct_place_in_page(uint64_t address)
{
    return address & ((1U << GCT_PAGE_BITS) - 1);
}

/* Only before it is built. */
static inline uint32_t gct_index_page(struct gct_address_index *index, uint64_t address)
{
    if (address >> GCT_PAGE_BITS != index->recent_key) {
        index->recent_key = address >> GCT_PAGE_BITS;
        index->recent_page = gct_number(&index->pages, index->recent_key);
    }
    return index->recent_page;
}

void gct_index_build(struct gct_address_index *index, const uint64_t *addresses, uint32_t count);

/* The first object at this address, or GCT_NONE. */
uint32_t gct_index_find(const struct gct_address_index *index, uint64_t address);

/* The same for many, given as pages and places. Each page is replaced by the object. Returns how
 * many have none. */
uint32_t gct_index_resolve(const struct gct_address_index *index, uint32_t *pages,
                           const uint16_t *places, uint32_t count);

/* The pages by rising address, to be freed. */
uint32_t *gct_index_sorted_pages(const struct gct_address_index *index, const uint64_t *addresses,
                                 uint32_t *count);

#endif
