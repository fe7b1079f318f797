/* Stores the numbers of an address map in pages, which a hash table finds. */
#include "analyze/profile/address_map.h"

#include "base/numbering.h"

#define WORD_BYTES 8U
#define PAGE_WORDS 32U

struct gct_address_map {
    gct_keyed_array pages; /* of PAGE_WORDS numbers each, by page_key() */
};

/* The key keeps the lowest bits of the address. An address that is not aligned to a word therefore
 * gets a page of its own, and is not confused with the aligned address below it. */
static uint64_t page_key(uint64_t address)
{
    return address & ~(uint64_t)((PAGE_WORDS - 1) * WORD_BYTES);
}

static size_t index_in_page(uint64_t address)
{
    return (size_t)(address / WORD_BYTES % PAGE_WORDS);
}

gct_address_map *gct_address_map_new(void)
{
    gct_address_map *map = g_new(gct_address_map, 1);
    map->pages = gct_keyed_array_new(PAGE_WORDS * sizeof(uint32_t));
    return map;
}

void gct_address_map_free(gct_address_map *map)
{
    gct_keyed_array_clear(&map->pages);
    g_free(map);
}

uint32_t gct_address_map_get(const gct_address_map *map, uint64_t address)
{
    const uint32_t *page = gct_keyed_find(&map->pages, page_key(address));
    return page ? page[index_in_page(address)] : 0;
}

uint32_t gct_address_map_set(gct_address_map *map, uint64_t address, uint32_t number)
{
    uint32_t *page = gct_keyed_find(&map->pages, page_key(address));
    if (!page && number == 0)
        return 0;
    if (!page)
        page = gct_keyed_item(&map->pages, page_key(address));
    uint32_t previous = page[index_in_page(address)];
    page[index_in_page(address)] = number;
    return previous;
}
