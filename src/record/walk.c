/* The independent walk of <gctrail/collector.h>. It goes breadth first, so the trace has a shortest
 * path to each object, and as many references as possible before a dangling one is followed.
 *
 * A walk keeps the addresses that it has met in a hash table, and the objects that it has yet to
 * visit in a queue. Both are in one mapping, which is kept for the next walk, because a stress test
 * may walk a small heap a hundred thousand times. */
#include "record/os.h"

#include <errno.h>
#include <gctrail/collector.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#define LEAST_CAPACITY 256U

/* A walk may meet this many addresses however small the process is. */
#define UNQUESTIONED_CAPACITY (1U << 20)

/* The table is at most half full, and the queue has one entry for each address. */
#define TABLE_ENTRIES_PER_ADDRESS 2U
#define BYTES_PER_ADDRESS (TABLE_ENTRIES_PER_ADDRESS * sizeof(uintptr_t) + sizeof(struct visit))

/* The key of a weak reference differs in a bit by which no two objects differ, so that it does
 * not hide a strong reference to the same object. */
#define WEAK_KEY_BIT 1U

/* This many walks can run at once and still find their memory mapped. */
#define SPARE_WORKSPACES 4

struct visit {
    const void *object;
    uintptr_t reference; /* what the program's `fields` gets for the object */
};

/* Both numbers of addresses are powers of two. */
struct workspace {
    size_t capacity; /* how many addresses the mapping has room for */
    size_t in_use;   /* how many the table is now sized for, since a walk must clear all of it */
    struct visit queue[]; /* the table follows it, and there 0 is an empty entry */
};

struct gct_walk {
    struct workspace *workspace;
    size_t addresses; /* in the table */
    size_t queued;    /* including the objects that have been visited */
    size_t limit;     /* on `addresses`; 0 until it is needed */
    const void *holder;
    bool is_complete;
};

static struct workspace *_Atomic spares[SPARE_WORKSPACES];

static size_t workspace_bytes(size_t capacity)
{
    return sizeof(struct workspace) + capacity * BYTES_PER_ADDRESS;
}

static uintptr_t *table_of(struct workspace *workspace)
{
    return (uintptr_t *)(workspace->queue + workspace->capacity);
}

/* A child inherits the mapping, since it also inherits `spares`, and may even be forked by a
 * callback. */
static struct workspace *map_workspace(size_t capacity)
{
    struct workspace *workspace = gct_map_memory(workspace_bytes(capacity), true);
    if (workspace)
        workspace->capacity = workspace->in_use = capacity;
    return workspace;
}

static void unmap_workspace(struct workspace *workspace)
{
    munmap(workspace, workspace_bytes(workspace->capacity));
}

/* Returns a workspace with an empty table, or NULL. */
static struct workspace *take_workspace(void)
{
    for (size_t i = 0; i < SPARE_WORKSPACES; i++) {
        struct workspace *spare = atomic_exchange(&spares[i], NULL);
        if (spare) {
            memset(table_of(spare), 0,
                   spare->in_use * TABLE_ENTRIES_PER_ADDRESS * sizeof(uintptr_t));
            return spare;
        }
    }
    return map_workspace(LEAST_CAPACITY);
}

/* Keeps the workspace for the next walk, which will probably meet about as many addresses. */
static void keep_workspace(struct workspace *workspace, size_t addresses)
{
    while (workspace->in_use > LEAST_CAPACITY && workspace->in_use / 8 > addresses)
        workspace->in_use /= 2;
    for (size_t i = 0; i < SPARE_WORKSPACES; i++)
        if (atomic_compare_exchange_strong(&spares[i], &(struct workspace *){NULL}, workspace))
            return;
    unmap_workspace(workspace);
}

/* Returns the entry that holds the key, or else the empty one where it belongs. */
static uintptr_t *find_entry(struct workspace *workspace, uintptr_t key)
{
    uintptr_t *table = table_of(workspace);
    size_t mask = workspace->in_use * TABLE_ENTRIES_PER_ADDRESS - 1;
    size_t i = (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> __builtin_clzll(mask));
    while (table[i] != 0 && table[i] != key)
        i = (i + 1) & mask;
    return &table[i];
}

/* Returns SIZE_MAX if /proc is not mounted. */
static size_t resident_bytes(void)
{
    struct gct_descriptor usage = {0};
    uint64_t bytes = gct_bytes_in_use(&usage, GCT_STATM_RESIDENT);
    gct_descriptor_close(&usage);
    return bytes > 0 ? (size_t)bytes : SIZE_MAX;
}

/* A dangling reference can lead to garbage that yields addresses without end. Each true address was
 * read from a word of the process's memory, which bounds their number. The walk also takes no more
 * than about half of the machine's memory. */
static size_t limit_on_addresses(void)
{
    size_t limit = resident_bytes() / sizeof(void *);
    struct sysinfo machine;
    if (sysinfo(&machine) != 0)
        return limit;
    size_t affordable = machine.totalram * machine.mem_unit / 4 / BYTES_PER_ADDRESS;
    return affordable < limit ? affordable : limit;
}

static bool may_grow(gct_walk *walk)
{
    if (walk->addresses < UNQUESTIONED_CAPACITY)
        return true;
    if (walk->limit == 0)
        walk->limit = limit_on_addresses();
    return walk->addresses < walk->limit;
}

/* Moves the walk to a workspace of twice the size. Returns false if it cannot. */
static __attribute__((cold, noinline)) bool grow(gct_walk *walk)
{
    int saved = errno;
    struct workspace *old = walk->workspace;
    struct workspace *larger = may_grow(walk) ? map_workspace(2 * old->in_use) : NULL;
    if (larger) {
        memcpy(larger->queue, old->queue, walk->queued * sizeof *old->queue);
        const uintptr_t *table = table_of(old);
        for (size_t i = 0; i < old->in_use * TABLE_ENTRIES_PER_ADDRESS; i++)
            if (table[i] != 0)
                *find_entry(larger, table[i]) = table[i];
        unmap_workspace(old);
        walk->workspace = larger;
    }
    errno = saved;
    return larger != NULL;
}

/* Returns whether the key is new, and there was room for it. */
static inline bool add_key(gct_walk *walk, uintptr_t key)
{
    if (!walk->is_complete)
        return false;
    uintptr_t *entry = find_entry(walk->workspace, key);
    if (*entry != 0)
        return false;
    if (walk->addresses == walk->workspace->in_use) {
        walk->is_complete = grow(walk);
        if (!walk->is_complete)
            return false;
        entry = find_entry(walk->workspace, key);
    }
    *entry = key;
    walk->addresses++;
    return true;
}

void(gct_walk_tagged_reference)(gct_walk *walk, const void *slot, const void *value,
                                const void *tagged)
{
    if (!value || !add_key(walk, (uintptr_t)value))
        return;
    walk->workspace->queue[walk->queued++] = (struct visit){value, (uintptr_t)tagged};
    gct_emit_walk_reference(walk->holder, slot, value, false);
}

void(gct_walk_reference)(gct_walk *walk, const void *slot, const void *value)
{
    gct_walk_tagged_reference(walk, slot, value, value);
}

void(gct_walk_weak_reference)(gct_walk *walk, const void *slot, const void *value)
{
    if (value && add_key(walk, (uintptr_t)value ^ WEAK_KEY_BIT))
        gct_emit_walk_reference(walk->holder, slot, value, true);
}

void(gct_walk_heap)(gct_root_walker *roots, gct_field_walker *fields, void *context)
{
    if (!gct_wants(GCT_LEVEL_OBJECTS))
        return;
    int saved = errno;
    gct_walk walk = {.workspace = take_workspace()};
    walk.is_complete = walk.workspace != NULL;
    gct_emit_walk_begin();
    if (walk.is_complete)
        roots(&walk, context);
    for (size_t i = 0; i < walk.queued && walk.is_complete; i++) {
        struct visit visit = walk.workspace->queue[i];
        walk.holder = visit.object;
        fields(&walk, (void *)visit.reference, context);
    }
    gct_emit_walk_end(walk.is_complete);
    if (walk.is_complete)
        keep_workspace(walk.workspace, walk.addresses);
    else if (walk.workspace)
        unmap_workspace(walk.workspace);
    errno = saved;
}
