/* Stores the info of objects in shadow memory; see object_info.h.
 *
 * The shadow is mapped in regions, one for each megabyte in which one of the program's objects
 * starts. A directory with two levels leads from an address to its region. The regions count
 * against the process's limits on address space, so under such a limit they are unmapped as soon as
 * they are of no more use. */
#include "object_info.h"

#include "buffer.h"

#include <gctrail/record.h>

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define REGION_BITS 20
#define LEVEL_BITS 14 /* two levels and a region cover an address of 48 bits */
#define LEVEL_SIZE ((size_t)1 << LEVEL_BITS)
#define LEVEL_BYTES (LEVEL_SIZE * sizeof(void *))
#define BLOCKS ((1U << REGION_BITS) / GCT_BOEHM_BLOCK_BYTES)
#define GRANULES (GCT_BOEHM_BLOCK_BYTES / GC_GRANULE_BYTES)

/* The shadow of one megabyte. Only the pages that are written take physical memory. */
struct region {
    _Atomic uint64_t entries[BLOCKS][GRANULES];
    _Atomic bool is_used[BLOCKS];
    uintptr_t start;
    struct region *next;
};

static void *_Atomic directory; /* LEVEL_SIZE tables, each of LEVEL_SIZE regions */
static struct region *_Atomic regions;

/* libgc can suspend a thread anywhere in these functions, so only the last thread to leave them may
 * unmap the regions. Counting the threads costs two atomic operations for each call, so we do it
 * only under a limit on address space. */
static bool counts_users;
static _Atomic size_t users;
static _Atomic bool is_closed;
static atomic_flag is_unmapped = ATOMIC_FLAG_INIT;

static void unmap_regions(void)
{
    for (struct region *region = regions, *next = NULL; region; region = next) {
        next = region->next;
        gct_boehm_return_pages(region, sizeof *region);
    }
}

static void leave(void)
{
    if (counts_users && --users == 0 && is_closed && users == 0 &&
        !atomic_flag_test_and_set(&is_unmapped))
        unmap_regions();
}

/* If this returns true, the regions stay mapped until the matching `leave`. */
static bool enter(void)
{
    if (counts_users)
        users++;
    if (!is_closed)
        return true;
    leave();
    return false;
}

/* Discards all info for good. Call it between `enter` and `leave`. Returns true only to the first
 * caller. */
static bool close_shadow(void)
{
    if (atomic_exchange(&is_closed, true))
        return false;
    int saved = errno;
    for (struct region *region = regions; region; region = region->next)
        madvise(region->entries, sizeof region->entries, MADV_DONTNEED);
    errno = saved;
    return true;
}

/* Does what `enter` does, but closes the shadow and returns false if the recording has ended. */
static bool enter_if_recording(void)
{
    if (!enter())
        return false;
    if (gct_wants(GCT_LEVEL_GC))
        return true;
    close_shadow();
    leave();
    return false;
}

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit((__rlimit_resource_t)resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static void after_fork_in_child(void)
{
    users = 0;
}

void gct_boehm_prepare_object_info(void)
{
    counts_users = is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

/* Maps zeroed memory and stores its address in `place`, if that is still NULL. Returns whether this
 * call filled it. */
static bool map_into(void *_Atomic *place, size_t size)
{
    void *none = NULL;
    void *memory = *place ? NULL : gct_boehm_take_pages(size);
    if (memory && atomic_compare_exchange_strong(place, &none, memory))
        return true;
    gct_boehm_return_pages(memory, size);
    return false;
}

static uint64_t table_index(uintptr_t address)
{
    return (uint64_t)address >> (REGION_BITS + LEVEL_BITS);
}

static size_t region_index(uintptr_t address)
{
    return (address >> REGION_BITS) % LEVEL_SIZE;
}

static void *_Atomic *table_of(uintptr_t address)
{
    void *_Atomic *tables = directory;
    return tables && table_index(address) < LEVEL_SIZE ? tables[table_index(address)] : NULL;
}

static struct region *region_of(uintptr_t address)
{
    void *_Atomic *table = table_of(address);
    return table ? table[region_index(address)] : NULL;
}

/* Closes the shadow for lack of memory. An object without info would be taken for one of libgc's
 * own, so no later snapshot could be right. */
static void give_up(void)
{
    int saved = errno;
    if (close_shadow())
        dprintf(STDERR_FILENO, "gctrail: no more snapshots: there is not enough memory to store "
                               "the allocation site of each object\n");
    errno = saved;
}

static __attribute__((noinline)) struct region *add_region(uintptr_t address)
{
    map_into(&directory, LEVEL_BYTES);
    void *_Atomic *tables = directory;
    if (tables && table_index(address) < LEVEL_SIZE)
        map_into(&tables[table_index(address)], LEVEL_BYTES);
    void *_Atomic *table = table_of(address);
    if (table && map_into(&table[region_index(address)], sizeof(struct region))) {
        struct region *region = region_of(address);
        region->start = address >> REGION_BITS << REGION_BITS;
        do
            region->next = regions;
        while (!atomic_compare_exchange_weak(&regions, &region->next, region));
    }
    if (!region_of(address))
        give_up();
    return region_of(address);
}

static size_t block_of(const void *slot)
{
    return (uintptr_t)slot / GCT_BOEHM_BLOCK_BYTES % BLOCKS;
}

static _Atomic uint64_t *place_of(struct region *region, const void *slot)
{
    return &region->entries[block_of(slot)][(uintptr_t)slot / GC_GRANULE_BYTES % GRANULES];
}

/* Relaxed order is enough throughout this file. Two uses of one slot are always ordered by libgc's
 * lock or by its stopping the world. */
static void put_info(const void *slot, const void *object, size_t size, uint32_t type)
{
    struct region *region = region_of((uintptr_t)slot);
    if (!region && !(region = add_region((uintptr_t)slot)))
        return;
    uint64_t offset = (uintptr_t)object - (uintptr_t)slot;
    uint64_t kept_size = size < GCT_BOEHM_WHOLE_SLOT ? size : GCT_BOEHM_WHOLE_SLOT;
    union gct_boehm_object_info info = {{type & ((1U << GCT_BOEHM_TYPE_BITS) - 1),
                                         offset & ((1U << GCT_BOEHM_OFFSET_BITS) - 1),
                                         kept_size & GCT_BOEHM_WHOLE_SLOT, false}};
    atomic_store_explicit(&region->is_used[block_of(slot)], true, memory_order_relaxed);
    atomic_store_explicit(place_of(region, slot), info.bits, memory_order_relaxed);
}

void gct_boehm_put_info(const void *slot, const void *object, size_t size, uint32_t type)
{
    if (!enter_if_recording())
        return;
    put_info(slot, object, size, type);
    leave();
}

union gct_boehm_object_info gct_boehm_info_of(const void *slot)
{
    union gct_boehm_object_info info = {.bits = 0};
    if (!enter())
        return info;
    struct region *region = region_of((uintptr_t)slot);
    if (region)
        info.bits = atomic_load_explicit(place_of(region, slot), memory_order_relaxed);
    leave();
    return info;
}

void gct_boehm_drop_info(const void *slot, union gct_boehm_object_info info)
{
    if (info.bits == 0 || !enter())
        return;
    atomic_compare_exchange_strong(place_of(region_of((uintptr_t)slot), slot), &info.bits, 0);
    leave();
}

bool gct_boehm_has_stored_info(void)
{
    return regions != NULL || is_closed;
}

bool gct_boehm_has_lost_info(void)
{
    return is_closed;
}

/* Flags the objects in a block that are not marked. If `visit_revived` is given, it instead drops
 * their info, and visits the flagged objects that have been marked since.
 *
 * Other threads run meanwhile. That is safe because they allocate only from their own free lists,
 * which are marked, and because they cannot reach an object that the marking did not. */
static void sweep_block(struct region *region, size_t block, void (*visit_revived)(void *slot))
{
    bool is_final = visit_revived != NULL;
    char *start = (char *)region->start + block * GCT_BOEHM_BLOCK_BYTES;
    bool is_in_use = LIBGC(base)(start) == start;
    if (!is_in_use && is_final)
        atomic_store_explicit(&region->is_used[block], false, memory_order_relaxed);
    for (size_t granule = 0; granule < GRANULES; granule++) {
        _Atomic uint64_t *place = &region->entries[block][granule];
        union gct_boehm_object_info info = {.bits =
                                                atomic_load_explicit(place, memory_order_relaxed)};
        char *slot = start + granule * GC_GRANULE_BYTES;
        bool is_marked = info.bits != 0 && is_in_use && LIBGC(is_marked)(slot);
        if (info.bits == 0 || (is_marked && !info.is_unreached))
            continue;
        info.is_unreached = !is_marked;
        atomic_store_explicit(place, is_marked || !is_final ? info.bits : 0, memory_order_relaxed);
        if (is_marked && is_final)
            visit_revived(slot);
    }
}

static void sweep_all(void (*visit_revived)(void *slot))
{
    if (!enter_if_recording())
        return;
    for (struct region *region = regions; region; region = region->next)
        for (size_t block = 0; block < BLOCKS; block++)
            if (atomic_load_explicit(&region->is_used[block], memory_order_relaxed))
                sweep_block(region, block, visit_revived);
    leave();
}

void gct_boehm_flag_unreached_objects(void)
{
    sweep_all(NULL);
}

void gct_boehm_drop_dead_objects(void (*visit_revived)(void *slot))
{
    sweep_all(visit_revived);
}
