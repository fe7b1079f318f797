/* Finds the objects of a snapshot by address, in constant time and with 6 to 22 bytes per object.
 *
 * An address is split into a page and an offset in that page. Pages are numbered as they are first
 * seen, so a reference can be stored in 6 bytes before the object that it points to is known. The
 * index has one slot for each object, and the slots of a page are adjacent. */
#ifndef GCT_ANALYZE_HEAP_ADDRESS_INDEX_H
#define GCT_ANALYZE_HEAP_ADDRESS_INDEX_H

#include "base/numbering.h"

#define GCT_PAGE_BITS 16U

struct gct_address_index {
    struct gct_numbering pages;
    /* Once the index is built, page p has the slots from first[p] up to but not including
     * first[p + 1], sorted by offset. Objects at the same address are sorted by their numbers. */
    uint32_t *first;
    uint16_t *offsets; /* by slot */
    uint32_t *objects; /* by slot */
    /* A page with many objects has a bitmap, which finds a slot without a search. */
    uint32_t *bitmap_of; /* by page: an index into `bitmaps`, or GCT_NONE */
    struct gct_page_bitmap *bitmaps;
};

struct gct_address_index gct_index_new(void);
void gct_index_clear(struct gct_address_index *index);

static inline uint16_t gct_offset_in_page(uint64_t address)
{
    return address & ((1U << GCT_PAGE_BITS) - 1);
}

/* Returns the number of the address's page. Call this only before gct_index_build. */
static inline uint32_t gct_index_page(struct gct_address_index *index, uint64_t address)
{
    return gct_number(&index->pages, address >> GCT_PAGE_BITS);
}

void gct_index_build(struct gct_address_index *index, const uint64_t *addresses, uint32_t count);

/* Returns the first object at this address, or GCT_NONE. */
uint32_t gct_index_find(const struct gct_address_index *index, uint64_t address);

/* Looks up many addresses, each given as a page and an offset, and replaces each item of `pages`
 * with the object or with GCT_NONE. Returns the number of addresses that have no object. */
uint32_t gct_index_resolve(const struct gct_address_index *index, uint32_t *pages,
                           const uint16_t *offsets, uint32_t count);

/* Returns the pages that have objects, sorted by address. Each item is a struct gct_numbered, with
 * the address of the page's first object and the number of the page. */
GArray *gct_index_sorted_pages(const struct gct_address_index *index, const uint64_t *addresses);

#endif
