/* The hash table of address_map.h. It uses open addressing with linear probing, and gets its memory
 * directly from the kernel. */
#include "address_map.h"

#include "buffer.h"

#define FIRST_CAPACITY 256U

struct gct_boehm_map_entry {
    uintptr_t address;
    size_t value; /* 0 if the entry is free */
};

/* Returns the entry that has the address, or else the free entry where the address belongs. */
static struct gct_boehm_map_entry *find(const struct gct_boehm_address_map *map, uintptr_t address)
{
    for (size_t index = (size_t)((uint64_t)address * 0x9e3779b97f4a7c15U >> 32);; index++) {
        struct gct_boehm_map_entry *entry = &map->entries[index & (map->capacity - 1)];
        if (entry->value == 0 || entry->address == address)
            return entry;
    }
}

static bool grow(struct gct_boehm_address_map *map)
{
    size_t capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY;
    struct gct_boehm_address_map larger = {gct_boehm_take_pages(capacity * sizeof *map->entries),
                                           capacity, map->count};
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value != 0)
            *find(&larger, map->entries[i].address) = map->entries[i];
    gct_boehm_map_clear(map);
    *map = larger;
    return true;
}

size_t gct_boehm_map_get(const struct gct_boehm_address_map *map, uintptr_t address)
{
    return map->entries ? find(map, address)->value : 0;
}

bool gct_boehm_map_add(struct gct_boehm_address_map *map, uintptr_t address, size_t value)
{
    if (2 * (map->count + 1) > map->capacity && !grow(map))
        return false;
    *find(map, address) = (struct gct_boehm_map_entry){address, value};
    map->count++;
    return true;
}

void gct_boehm_map_clear(struct gct_boehm_address_map *map)
{
    gct_boehm_return_pages(map->entries, map->capacity * sizeof *map->entries);
    *map = (struct gct_boehm_address_map){0};
}
