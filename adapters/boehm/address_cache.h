/* Caches of facts about addresses in the program's code. Any thread may read and write them without
 * a lock, because an entry is a single word. Its upper bits are the key's hash, without the bits
 * that chose the bucket, and its lower bits are the value. No two keys have the same hash, so a
 * match is never false. Each bucket has two entries.
 *
 * When a library is unloaded, other code can be loaded at its addresses. So the caches are emptied
 * before each dlclose, and keep no new entry while one is under way. */
#ifndef GCT_BOEHM_ADDRESS_CACHE_H
#define GCT_BOEHM_ADDRESS_CACHE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define GCT_CACHE_INDEX_BITS 14
#define GCT_CACHE_ADDRESS_BITS 48

enum gct_cache {
    GCT_CACHE_TYPES,   /* keyed by a hash of a stack and a kind */
    GCT_CACHE_WALKS,   /* keyed by a hash; see walk_cache.h */
    GCT_CACHE_LAYOUTS, /* keyed by the address of a call */
    GCT_CACHE_COUNT
};

#define GCT_CACHE_KEY_BITS(cache) (GCT_CACHE_ADDRESS_BITS + ((cache) == GCT_CACHE_LAYOUTS ? 0 : 8))

/* Every value must be above 0 and below this limit. */
#define GCT_CACHE_VALUE_LIMIT(cache) (1U << (64 - GCT_CACHE_KEY_BITS(cache) + GCT_CACHE_INDEX_BITS))

struct gct_caches {
    _Atomic uint64_t entries[GCT_CACHE_COUNT][1 << GCT_CACHE_INDEX_BITS][2];
};

/* The caches are allocated because libgc would scan a static array in every collection. */
#pragma GCC visibility push(hidden)
extern struct gct_caches *gct_caches;
#pragma GCC visibility pop

/* Returns false if there is no memory. The caches must not be used until this has succeeded. */
bool gct_caches_create(void);

static inline uint64_t gct_cache_hash(enum gct_cache cache, uint64_t key)
{
    return key * (0x9e3779b97f4a7c15U << (64 - GCT_CACHE_KEY_BITS(cache)));
}

static inline _Atomic uint64_t *gct_cache_bucket(enum gct_cache cache, uint64_t hash)
{
    return gct_caches->entries[cache][hash >> (64 - GCT_CACHE_INDEX_BITS)];
}

/* Returns 0 if the cache has no value for the key. */
static inline uint32_t gct_cache_get(enum gct_cache cache, uint64_t key)
{
    uint64_t hash = gct_cache_hash(cache, key);
    for (int i = 0; i < 2; i++) {
        /* Acquire, matched by the store in gct_cache_put. If the writer has defined the value in
         * the trace, that definition comes before this thread's events that use the value. */
        uint64_t entry =
            atomic_load_explicit(&gct_cache_bucket(cache, hash)[i], memory_order_acquire);
        uint64_t value = entry ^ hash << GCT_CACHE_INDEX_BITS;
        if (__builtin_expect(value < GCT_CACHE_VALUE_LIMIT(cache), 1))
            return (uint32_t)value;
    }
    return 0;
}

/* The key must come from addresses on the calling thread's stack, which ensures that their
 * modules are not unloaded during this call. */
void gct_cache_put(enum gct_cache cache, uint64_t key, uint32_t value);

/* Call the first before each dlclose, and the second after it. */
void gct_caches_before_dlclose(void);
void gct_caches_after_dlclose(void);

/* Whether a dlclose is under way. gct_boehm_dlclose_count goes up before this turns false. */
bool gct_boehm_is_in_dlclose(void);

/* Counts the calls of dlclose that have finished. If it changes, a library may have been
 * unloaded. */
uint64_t gct_boehm_dlclose_count(void);

#endif
