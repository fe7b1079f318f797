#include "analyze/snapshot/address_index.h"

#include <stdlib.h>

struct gct_address_index gct_index_new(void)
{
    return (struct gct_address_index){.pages = gct_numbering_new(), .recent_key = UINT64_MAX};
}

void gct_index_clear(struct gct_address_index *index)
{
    gct_numbering_clear(&index->pages);
    g_free(index->first);
    g_free(index->places);
    g_free(index->objects);
}

static int compare_keys(const void *left, const void *right)
{
    return gct_order(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void sort_page(struct gct_address_index *index, uint32_t page)
{
    uint32_t first = index->first[page];
    uint32_t count = index->first[page + 1] - first;
    uint16_t *places = index->places + first;
    uint32_t *objects = index->objects + first;
    uint32_t in_order = 1;
    while (in_order < count && places[in_order - 1] <= places[in_order])
        in_order++;
    if (in_order >= count)
        return;
    g_autofree uint64_t *keys = g_new(uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = gct_pair_key(places[i], objects[i]);
    qsort(keys, count, sizeof *keys, compare_keys);
    for (uint32_t i = 0; i < count; i++) {
        places[i] = (uint16_t)(keys[i] >> 32);
        objects[i] = (uint32_t)keys[i];
    }
}

void gct_index_build(struct gct_address_index *index, const uint64_t *addresses, uint32_t count)
{
    for (uint32_t object = 0; object < count; object++)
        gct_index_page(index, addresses[object]);
    uint32_t pages = index->pages.count;
    index->first = GCT_NEW_ARRAY0(uint32_t, pages);
    index->places = GCT_NEW_ARRAY(uint16_t, count);
    index->objects = GCT_NEW_ARRAY(uint32_t, count);
    for (uint32_t object = 0; object < count; object++)
        index->first[gct_index_page(index, addresses[object])]++;
    for (uint32_t page = 0; page < pages; page++)
        index->first[page + 1] += index->first[page];
    for (uint32_t object = count; object-- > 0;) {
        uint32_t at = --index->first[gct_index_page(index, addresses[object])];
        index->places[at] = gct_place_in_page(addresses[object]);
        index->objects[at] = object;
    }
    for (uint32_t page = 0; page < pages; page++)
        sort_page(index, page);
}

/* Where a place is likely to be: the objects of a page are mostly of one size. */
static inline uint32_t guess_entry(const struct gct_address_index *index, uint32_t page,
                                   uint16_t place)
{
    uint64_t count = index->first[page + 1] - index->first[page];
    return index->first[page] + (uint32_t)(count * place >> GCT_PAGE_BITS);
}

static inline uint32_t find_place(const struct gct_address_index *index, uint32_t page,
                                  uint16_t place)
{
    uint32_t low = index->first[page];
    uint32_t end = index->first[page + 1];
    if (low == end)
        return GCT_NONE;
    uint32_t guess = guess_entry(index, page, place);
    bool is_from_guess = guess == low || index->places[guess - 1] < place;
    bool is_near = is_from_guess && (guess + 1 == end || index->places[guess + 1] >= place);
    uint32_t count = is_near ? 1 : end - low;
    low = is_near ? guess : low;
    /* A binary search without branches, which would go either way at random. */
    for (; count > 1; count -= count / 2)
        low += index->places[low + count / 2 - 1] < place ? count / 2 : 0;
    low += index->places[low] < place;
    return low < end && index->places[low] == place ? index->objects[low] : GCT_NONE;
}

uint32_t gct_index_find(const struct gct_address_index *index, uint64_t address)
{
    uint32_t page = gct_numbering_find(&index->pages, address >> GCT_PAGE_BITS);
    return page == GCT_NONE ? GCT_NONE : find_place(index, page, gct_place_in_page(address));
}

uint32_t gct_index_resolve(const struct gct_address_index *index, uint32_t *pages,
                           const uint16_t *places, uint32_t count)
{
    uint32_t missing = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (count - i > GCT_AHEAD) {
            uint32_t guess = guess_entry(index, pages[i + GCT_AHEAD], places[i + GCT_AHEAD]);
            __builtin_prefetch(&index->places[guess]);
            __builtin_prefetch(&index->objects[guess]);
        }
        pages[i] = find_place(index, pages[i], places[i]);
        missing += pages[i] == GCT_NONE;
    }
    return missing;
}

uint32_t *gct_index_sorted_pages(const struct gct_address_index *index, const uint64_t *addresses,
                                 uint32_t *count)
{
    g_autofree struct gct_numbered *used = GCT_NEW_ARRAY(struct gct_numbered, index->pages.count);
    *count = 0;
    for (uint32_t page = 0; page < index->pages.count; page++)
        if (index->first[page] < index->first[page + 1])
            used[(*count)++] =
                (struct gct_numbered){addresses[index->objects[index->first[page]]], page};
    qsort(used, *count, sizeof *used, compare_keys);
    uint32_t *pages = GCT_NEW_ARRAY(uint32_t, *count);
    for (uint32_t i = 0; i < *count; i++)
        pages[i] = used[i].number;
    return pages;
}
