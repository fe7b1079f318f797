/* Adds entries to the address caches, and empties the caches around dlclose; see
 * address_cache.h. */
#include "address_cache.h"

#include <stdlib.h>

struct gct_caches *gct_caches;

static _Atomic unsigned dlcloses_under_way;
static _Atomic uint64_t dlclose_count;

bool gct_caches_create(void)
{
    gct_caches = calloc(1, sizeof *gct_caches);
    return gct_caches != NULL;
}

void gct_cache_put(enum gct_cache cache, uint64_t key, uint32_t value)
{
    uint64_t hash = gct_cache_hash(cache, key);
    _Atomic uint64_t *place = gct_cache_bucket(cache, hash);
    place += *place != 0;
    /* This stores the entry and then tests for a dlclose, while gct_caches_before_dlclose announces
     * the dlclose and then clears the entries. All four accesses are sequentially consistent, so if
     * the threads race, at least one of them removes the entry. */
    *place = hash << GCT_CACHE_INDEX_BITS | value;
    if (gct_boehm_is_in_dlclose())
        *place = 0;
}

void gct_caches_before_dlclose(void)
{
    dlcloses_under_way++;
    for (size_t cache = 0; gct_caches && cache < GCT_CACHE_COUNT; cache++) {
        for (size_t i = 0; i < 2 << GCT_CACHE_INDEX_BITS; i++) {
            _Atomic uint64_t *place = &gct_caches->entries[cache][i / 2][i % 2];
            if (*place != 0)
                *place = 0;
        }
    }
}

void gct_caches_after_dlclose(void)
{
    dlclose_count++;
    dlcloses_under_way--;
}

bool gct_boehm_is_in_dlclose(void)
{
    return dlcloses_under_way > 0;
}

uint64_t gct_boehm_dlclose_count(void)
{
    return dlclose_count;
}
