/* Stores walks one after another, and finds them through an address cache; see walk_cache.h. */
#include "walk_cache.h"

#include "address_cache.h"
#include "buffer.h"
#include "libgc.h"

#define CAPACITY (1U << 19) /* in units of a check, which makes 4 MiB */
#define CHUNK_SIZE (1U << 13)

/* Most stacks of a large program are rare, and would use up the memory. */
#define MISSES_PER_ENTRY 16U

/* A check has a word of the stack in its upper bits, and that word's distance from the base, in
 * words, in its lower bits. */
#define DISTANCE_BITS (64 - GCT_CACHE_ADDRESS_BITS)

_Static_assert(CAPACITY <= GCT_CACHE_VALUE_LIMIT(GCT_CACHE_WALKS), "An index must fit its cache.");

struct entry {
    uint32_t type;
    uint32_t count;
    uint64_t checks[];
};

static uint64_t *_Atomic chunks[CAPACITY / CHUNK_SIZE];
static _Atomic size_t used = 1; /* an index must not be 0 */

static struct entry *entry_at(size_t index)
{
    /* Relaxed, because the address cache has published the chunk together with the entry. */
    uint64_t *chunk = atomic_load_explicit(&chunks[index / CHUNK_SIZE], memory_order_relaxed);
    return (void *)&chunk[index % CHUNK_SIZE];
}

/* Returns the index of an entry with room for `count` checks, or 0. */
static size_t add_entry(size_t count)
{
    size_t index = atomic_fetch_add(&used, 1 + count);
    if (index >= CAPACITY || index % CHUNK_SIZE + 1 + count > CHUNK_SIZE)
        return 0;
    uint64_t *_Atomic *chunk = &chunks[index / CHUNK_SIZE];
    uint64_t *none = NULL;
    uint64_t *pages = *chunk ? NULL : gct_boehm_take_pages(CHUNK_SIZE * sizeof *pages);
    if (pages && !atomic_compare_exchange_strong(chunk, &none, pages))
        gct_boehm_return_pages(pages, CHUNK_SIZE * sizeof *pages);
    return *chunk ? index : 0;
}

static size_t distance_in(uint64_t check)
{
    return check % (1U << DISTANCE_BITS);
}

__attribute__((no_sanitize("address", "thread"))) static inline uint64_t check_at(uintptr_t base,
                                                                                  size_t distance)
{
    return (uint64_t)((const uintptr_t *)base)[distance] << DISTANCE_BITS | distance;
}

/* On a coroutine's stack, we have to ask the kernel about each further page. Returns how many words
 * from the base are then known to be readable. */
static __attribute__((noinline, cold)) size_t extend(uintptr_t base, size_t readable,
                                                     size_t distance)
{
    struct gct_readable_range page;
    while (readable <= distance && gct_move_readable_range(&page, base + readable * GCT_WORD_BYTES))
        readable = (page.start + page.size - base) / GCT_WORD_BYTES;
    return readable;
}

/* Returns a bit for each check, which says whether it holds. As a part of a child's key, this leads
 * straight to one of the many stacks of a recursion. */
static uint64_t pattern_of(uintptr_t base, size_t readable, const uint64_t *check,
                           const uint64_t *end)
{
    uint64_t pattern = 0;
    for (; check < end && distance_in(*check) < readable; check++)
        pattern = 2 * pattern + (check_at(base, distance_in(*check)) == *check);
    return pattern;
}

uint32_t gct_walk_cache_get(struct gct_walk_search *search)
{
    const uintptr_t base = search->base;
    size_t readable = gct_boehm_readable_above(base).size / GCT_WORD_BYTES;
    for (uint32_t index = 0; (index = gct_cache_get(GCT_CACHE_WALKS, search->key)) != 0;) {
        const struct entry *entry = entry_at(index);
        const uint64_t *check = entry->checks;
        const uint64_t *end = check + entry->count;
        uint64_t found = 0;
        for (;; check++) {
            if (check == end)
                return entry->type;
            size_t distance = distance_in(*check);
            if (distance >= readable && distance >= (readable = extend(base, readable, distance)))
                return 0;
            if ((found = check_at(base, distance)) != *check)
                break;
        }
        size_t matched = (size_t)(check - entry->checks);
        search->words_known += matched + 1;
        search->key = (found >> DISTANCE_BITS) + (uint64_t)(index + matched) * 0xbf58476d1ce4e5b9U;
        search->key += pattern_of(base, readable, check + 1, end) * 0x94d049bb133111ebU;
    }
    return 0;
}

bool gct_walk_cache_wants_entry(void)
{
    static GCT_BOEHM_THREAD_LOCAL unsigned misses;
    return ++misses % MISSES_PER_ENTRY == 0 && used < CAPACITY;
}

void gct_walk_cache_put(const struct gct_walk_search *search, const struct gct_stack_reads *reads,
                        uint32_t type)
{
    /* The frames below the base were those of the walk itself. */
    size_t first = 0;
    while (first < reads->count && reads->addresses[first] < search->base)
        first++;
    if (!reads->is_complete || first == reads->count || first + search->words_known > reads->count)
        return;
    first += search->words_known;
    for (size_t i = first; i < reads->count; i++)
        if ((reads->addresses[i] - search->base) / GCT_WORD_BYTES >= 1U << DISTANCE_BITS)
            return;
    size_t count = reads->count - first;
    size_t index = add_entry(count);
    if (index == 0)
        return;
    struct entry *entry = entry_at(index);
    entry->type = type;
    entry->count = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        entry->checks[i] =
            check_at(search->base, (reads->addresses[first + i] - search->base) / GCT_WORD_BYTES);
    gct_cache_put(GCT_CACHE_WALKS, search->key, (uint32_t)index);
}
