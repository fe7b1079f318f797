/* Finds the objects of a snapshot by address, in constant time and 6 to 22 bytes an object.
 *
 * An address is split into a page and its place there. Pages are numbered as they are met, so a
 * reference can be stored in 6 bytes before its object is known. */
#ifndef GCT_ANALYZE_SNAPSHOT_ADDRESS_INDEX_H
#define GCT_ANALYZE_SNAPSHOT_ADDRESS_INDEX_H

#include "analyze/snapshot/numbering.h"

#define GCT_PAGE_BITS 16U

struct gct_address_index {
    struct gct_numbering pages;
    /* Once it is built: page p has the entries from first[p] to before first[p + 1], by rising
     * place. Objects at one address are in the order of their numbers. */
    uint32_t *first;
    uint16_t *places;
    uint32_t *objects;
    /* A page with many objects has a chart, which finds an entry without a search. */
    uint32_t *chart_of; /* by page; GCT_NONE if it has none */
    struct gct_chart *charts;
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
    return gct_number(&index->pages, address >> GCT_PAGE_BITS);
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
