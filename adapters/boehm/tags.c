#include "tags.h"

#include <errno.h>
#include <sys/mman.h>

#define ADDRESS_BITS 48
#define REGION_BITS 26
#define REGION_COUNT ((size_t)1 << (ADDRESS_BITS - REGION_BITS))
#define BLOCKS ((1U << REGION_BITS) / GCT_BOEHM_BLOCK_BYTES)
#define GRANULES (GCT_BOEHM_BLOCK_BYTES / GC_GRANULE_BYTES)

/* Only the pages that are written take memory. */
struct region {
    _Atomic uint64_t tags[BLOCKS][GRANULES];
    _Atomic bool is_used[BLOCKS];
    uintptr_t start;
    struct region *next;
};

static void *_Atomic directory; /* REGION_COUNT pointers to regions */
static struct region *_Atomic regions;

/* Fills `place` with zeroed memory, unless another thread is first. True if it did. */
static bool map_into(void *_Atomic *place, size_t size)
{
    int saved = errno;
    void *none = NULL;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    bool is_first = memory != MAP_FAILED && atomic_compare_exchange_strong(place, &none, memory);
    if (is_first)
        madvise(memory, size, MADV_NOHUGEPAGE);
    else if (memory != MAP_FAILED)
        munmap(memory, size);
    errno = saved;
    return is_first;
}

static struct region *region_of(uintptr_t address)
{
    void *_Atomic *all = directory;
    uint64_t index = (uint64_t)address >> REGION_BITS;
    return all && index < REGION_COUNT ? all[index] : NULL;
}

static struct region *add_region(uintptr_t address)
{
    if (!directory)
        map_into(&directory, REGION_COUNT * sizeof(void *));
    void *_Atomic *all = directory;
    uint64_t index = (uint64_t)address >> REGION_BITS;
    if (all && index < REGION_COUNT && map_into(&all[index], sizeof(struct region))) {
        struct region *region = all[index];
        region->start = (uintptr_t)(index << REGION_BITS);
        do
            region->next = regions;
        while (!atomic_compare_exchange_weak(&regions, &region->next, region));
    }
    return region_of(address);
}

static size_t block_of(const void *slot)
{
    return (uintptr_t)slot / GCT_BOEHM_BLOCK_BYTES % BLOCKS;
}

static _Atomic uint64_t *place_of(struct region *region, const void *slot)
{
    return &region->tags[block_of(slot)][(uintptr_t)slot / GC_GRANULE_BYTES % GRANULES];
}

/* Relaxed is enough throughout: libgc's lock, or its stopping the world, orders two uses of a slot.
 */
void gct_boehm_put_tag(const void *slot, const void *object, size_t size, uint32_t type)
{
    struct region *region = region_of((uintptr_t)slot);
    if (!region && !(region = add_region((uintptr_t)slot)))
        return;
    uint64_t offset = (uintptr_t)object - (uintptr_t)slot;
    uint64_t kept_size = size < GCT_BOEHM_WHOLE_SLOT ? size : GCT_BOEHM_WHOLE_SLOT;
    union gct_boehm_tag tag = {{type & ((1U << GCT_BOEHM_TYPE_BITS) - 1),
                                offset & ((1U << GCT_BOEHM_OFFSET_BITS) - 1),
                                kept_size & GCT_BOEHM_WHOLE_SLOT, false}};
    atomic_store_explicit(&region->is_used[block_of(slot)], true, memory_order_relaxed);
    atomic_store_explicit(place_of(region, slot), tag.bits, memory_order_relaxed);
}

union gct_boehm_tag gct_boehm_tag_of(const void *slot)
{
    struct region *region = region_of((uintptr_t)slot);
    return (union gct_boehm_tag){
        .bits = region ? atomic_load_explicit(place_of(region, slot), memory_order_relaxed) : 0};
}

void gct_boehm_drop_tag(const void *slot, union gct_boehm_tag tag)
{
    if (tag.bits != 0)
        atomic_compare_exchange_strong(place_of(region_of((uintptr_t)slot), slot), &tag.bits, 0);
}

bool gct_boehm_has_tagged(void)
{
    return regions != NULL;
}

/* Other threads run meanwhile, but allocate only from their own free lists, which are marked. And
 * none of them can touch the tag of an object that the marking did not reach. Without
 * `visit_revived` it only flags those. */
static void sweep_block(struct region *region, size_t block, void (*visit_revived)(void *slot))
{
    bool is_final = visit_revived != NULL;
    char *start = (char *)region->start + block * GCT_BOEHM_BLOCK_BYTES;
    bool is_in_use = LIBGC(base)(start) == start;
    if (!is_in_use && is_final)
        atomic_store_explicit(&region->is_used[block], false, memory_order_relaxed);
    for (size_t granule = 0; granule < GRANULES; granule++) {
        _Atomic uint64_t *place = &region->tags[block][granule];
        union gct_boehm_tag tag = {.bits = atomic_load_explicit(place, memory_order_relaxed)};
        char *slot = start + granule * GC_GRANULE_BYTES;
        bool is_marked = tag.bits != 0 && is_in_use && LIBGC(is_marked)(slot);
        if (tag.bits == 0 || (is_marked && !tag.is_unreached))
            continue;
        tag.is_unreached = !is_marked;
        atomic_store_explicit(place, is_marked || !is_final ? tag.bits : 0, memory_order_relaxed);
        if (is_marked && is_final)
            visit_revived(slot);
    }
}

static void sweep_all(void (*visit_revived)(void *slot))
{
    for (struct region *region = regions; region; region = region->next)
        for (size_t block = 0; block < BLOCKS; block++)
            if (atomic_load_explicit(&region->is_used[block], memory_order_relaxed))
                sweep_block(region, block, visit_revived);
}

void gct_boehm_flag_unreached_tags(void)
{
    sweep_all(NULL);
}

void gct_boehm_drop_dead_tags(void (*visit_revived)(void *slot))
{
    sweep_all(visit_revived);
}
