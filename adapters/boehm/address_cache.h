/* Caches of facts about addresses in the program's code. Any thread reads and writes them without a
 * lock, because an entry is one word: the key's hash, less the bits that chose its place, and then
 * the value. The hash is a bijection, so a match is certain. A key has two places.
 *
 * Other code can come to the addresses of a library that is unloaded. So the caches are emptied
 * before each dlclose, and take nothing while one is under way. */
#ifndef GCT_BOEHM_ADDRESS_CACHE_H
#define GCT_BOEHM_ADDRESS_CACHE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define GCT_CACHE_INDEX_BITS 14
#define GCT_CACHE_ADDRESS_BITS 48

enum gct_cache {
    GCT_CACHE_TYPES,   /* by a return address and eight bits of kind */
    GCT_CACHE_LAYOUTS, /* by the address of a call */
    GCT_CACHE_COUNT
};

#define GCT_CACHE_KEY_BITS(cache) (GCT_CACHE_ADDRESS_BITS + ((cache) == GCT_CACHE_TYPES ? 8 : 0))

/* Values are above 0 and below this. */
#define GCT_CACHE_VALUE_LIMIT(cache) (1U << (64 - GCT_CACHE_KEY_BITS(cache) + GCT_CACHE_INDEX_BITS))

struct gct_caches {
    _Atomic uint64_t entries[GCT_CACHE_COUNT][1 << GCT_CACHE_INDEX_BITS][2];
};

/* The caches are not a static array, which every collection would scan. */
#pragma GCC visibility push(hidden)
extern struct gct_caches *gct_caches;
#pragma GCC visibility pop

/* Returns false if there is no memory. Nothing may be got or put until it has succeeded. */
bool gct_caches_create(void);

static inline uint64_t gct_cache_hash(enum gct_cache cache, uint64_t key)
{
    return key * (0x9e3779b97f4a7c15U << (64 - GCT_CACHE_KEY_BITS(cache)));
}

static inline _Atomic uint64_t *gct_cache_places(enum gct_cache cache, uint64_t hash)
{
    return gct_caches->entries[cache][hash >> (64 - GCT_CACHE_INDEX_BITS)];
}

/* Returns 0 if the cache has no value for the key. */
static inline uint32_t gct_cache_get(enum gct_cache cache, uint64_t key)
{
    uint64_t hash = gct_cache_hash(cache, key);
    for (int i = 0; i < 2; i++) {
        /* Acquire, matched by the store in gct_cache_put: whatever the writer had put into the
         * trace about the value comes before the reader's events. */
        uint64_t entry =
            atomic_load_explicit(&gct_cache_places(cache, hash)[i], memory_order_acquire);
        uint64_t value = entry ^ hash << GCT_CACHE_INDEX_BITS;
        if (__builtin_expect(value < GCT_CACHE_VALUE_LIMIT(cache), 1))
            return (uint32_t)value;
    }
    return 0;
}

/* The key's address must be on the calling thread's stack of calls, so that its module stays. */
void gct_cache_put(enum gct_cache cache, uint64_t key, uint32_t value);

/* These bracket each dlclose. */
void gct_caches_before_close(void);
void gct_caches_after_close(void);

/* Whether a dlclose is under way. Once that has ended, gct_boehm_closings has gone up. */
bool gct_boehm_is_closing(void);

/* Goes up whenever a library may have been unloaded. */
uint64_t gct_boehm_closings(void);

#endif
