/* A hash table from addresses to numbers. It does not call malloc, so it can be used while the
 * world is stopped. It has no lock of its own. */
#ifndef GCT_BOEHM_ADDRESS_MAP_H
#define GCT_BOEHM_ADDRESS_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A map that is all zeros is empty. */
struct gct_boehm_address_map {
    struct gct_boehm_map_entry *entries;
    size_t capacity; /* 0, or a power of two and at least twice the count */
    size_t count;
};

/* Returns 0 if the address is not there. */
size_t gct_boehm_map_get(const struct gct_boehm_address_map *map, uintptr_t address);

/* The address must not be in the map yet, and `value` must not be 0. Returns false if there is no
 * memory. */
bool gct_boehm_map_add(struct gct_boehm_address_map *map, uintptr_t address, size_t value);

/* Empties the map and gives its memory back. */
void gct_boehm_map_clear(struct gct_boehm_address_map *map);

#endif
