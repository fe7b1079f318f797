/* Writes and empties the caches of address_cache.h. */
#include "address_cache.h"

#include <stdlib.h>

struct gct_caches *gct_caches;

static _Atomic unsigned closings_under_way;
static _Atomic uint64_t closings;

bool gct_caches_create(void)
{
    gct_caches = calloc(1, sizeof *gct_caches);
    return gct_caches != NULL;
}

void gct_cache_put(enum gct_cache cache, uint64_t key, uint32_t value)
{
    uint64_t hash = gct_cache_hash(cache, key);
    _Atomic uint64_t *place = gct_cache_places(cache, hash);
    place += *place != 0;
    /* The store comes before the test, and gct_caches_before_close has the opposite order. All are
     * sequentially consistent, so at least one of the two threads removes the entry. */
    *place = hash << GCT_CACHE_INDEX_BITS | value;
    if (gct_boehm_is_closing())
        *place = 0;
}

void gct_caches_before_close(void)
{
    closings_under_way++;
    for (size_t cache = 0; gct_caches && cache < GCT_CACHE_COUNT; cache++) {
        for (size_t i = 0; i < 2 << GCT_CACHE_INDEX_BITS; i++) {
            _Atomic uint64_t *place = &gct_caches->entries[cache][i / 2][i % 2];
            if (*place != 0)
                *place = 0;
        }
    }
}

void gct_caches_after_close(void)
{
    closings++;
    closings_under_way--;
}

bool gct_boehm_is_closing(void)
{
    return closings_under_way > 0;
}

uint64_t gct_boehm_closings(void)
{
    return closings;
}
