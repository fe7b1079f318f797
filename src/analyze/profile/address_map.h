/* A map from the address of an object to a number, which follows the object when it moves.
 *
 * The number is usually an index into an array of the caller's. 0 means that nothing is known about
 * the address. The map never learns that an object has died, so the caller must set an address to 0
 * or to a new number whenever another object is allocated there.
 *
 * The map is far cheaper than the heap model of analyze/replay. It is enough for an analysis that
 * asks only about the start addresses of objects. Neighbouring objects are allocated and moved
 * together, so their numbers are stored together, in pages. A hash table with one entry for each
 * object would miss the cache at every event. */
#ifndef GCT_ANALYZE_PROFILE_ADDRESS_MAP_H
#define GCT_ANALYZE_PROFILE_ADDRESS_MAP_H

#include <glib.h>
#include <stdint.h>

typedef struct gct_address_map gct_address_map;

gct_address_map *gct_address_map_new(void);
void gct_address_map_free(gct_address_map *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_address_map, gct_address_map_free)

uint32_t gct_address_map_get(const gct_address_map *map, uint64_t address);

/* Returns the number that the address had before. Setting 0 never takes memory. */
uint32_t gct_address_map_set(gct_address_map *map, uint64_t address, uint32_t number);

/* Moves the number at `from` to `to`, and returns it. If it is 0, it still replaces the number at
 * `to`, because the object that was there is gone. */
static inline uint32_t gct_address_map_move(gct_address_map *map, uint64_t from, uint64_t to)
{
    uint32_t number = gct_address_map_set(map, from, 0);
    gct_address_map_set(map, to, number);
    return number;
}

#endif
