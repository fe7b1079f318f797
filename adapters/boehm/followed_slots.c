/* The set of slots that hold followed samples; see followed_slots.h. */
#include "followed_slots.h"

#include "buffer.h"

#include <stdatomic.h>
#include <sys/mman.h>

/* There are at least twice as many homes as the recorder follows samples, so that a slot almost
 * always finds room. */
#define HOME_BITS 16
#define NEIGHBOURS 32U
#define ENTRIES (((size_t)1 << HOME_BITS) + NEIGHBOURS)
#define INDEX_BITS (HOME_BITS + 1)
#define OFFSET_BITS 12
#define HOMES_PER_GROUP 16U

/* An entry in use has an odd serial number, and its handle is that number and its index. So an old
 * handle never finds a later sample in the same entry. These are the other two states. */
enum { UNUSED = 0, BEING_REMOVED = 2 };

struct entry {
    _Atomic uint64_t
        place; /* 0, or the slot and the offset, disguised so that libgc ignores them */
    _Atomic uint32_t serial;
    _Atomic uint32_t neighbours; /* bit N is set if this is the home of the entry N further on */
};

static struct entry *entries;

/* How many slots have their homes in each group. Few of the objects that are freed or resized are
 * samples, and these counts are small enough to say so from the processor's cache. Looking in
 * `entries` each time would slow a program that builds many strings by up to a tenth. */
static _Atomic uint16_t *group_sizes;

static _Atomic uint32_t additions;

bool gct_boehm_create_followed_slots(void)
{
    size_t bytes = ENTRIES * sizeof *entries + ENTRIES / HOMES_PER_GROUP * sizeof *group_sizes;
    entries = gct_boehm_take_pages(bytes);
    if (!entries)
        return false;
    group_sizes = (void *)(entries + ENTRIES);
    /* If the kernel cannot do this, the parent's entries only take up room in a child. */
    (void)madvise(entries, bytes, MADV_WIPEONFORK);
    return true;
}

static uint64_t encode(struct gct_boehm_followed followed)
{
    return ~((uint64_t)(uintptr_t)followed.slot << OFFSET_BITS | followed.offset);
}

static struct gct_boehm_followed decode(uint64_t place)
{
    if (place == 0)
        return (struct gct_boehm_followed){0};
    return (struct gct_boehm_followed){(const char *)(uintptr_t)(~place >> OFFSET_BITS),
                                       ~place % (1U << OFFSET_BITS)};
}

/* Samples often lie at equal distances. One multiplication would crowd them into a few homes for
 * some of those distances, so there are two. */
static struct entry *home_of(const void *slot)
{
    uint64_t hash = (uint64_t)(uintptr_t)slot * 0x9e3779b97f4a7c15U;
    return &entries[(hash ^ hash >> 32) * 0xbf58476d1ce4e5b9U >> (64 - HOME_BITS)];
}

static _Atomic uint16_t *size_of_group(const struct entry *home)
{
    return &group_sizes[(size_t)(home - entries) / HOMES_PER_GROUP];
}

static uintptr_t handle_of(const struct entry *entry, uint32_t serial)
{
    return (uintptr_t)serial << INDEX_BITS | (uintptr_t)(entry - entries);
}

static struct entry *entry_of(uintptr_t handle)
{
    return &entries[handle % (1U << INDEX_BITS)];
}

static uint32_t serial_of(uintptr_t handle)
{
    return (uint32_t)(handle >> INDEX_BITS);
}

uintptr_t gct_boehm_find_followed(const void *slot)
{
    struct entry *home = home_of(slot);
    if (*size_of_group(home) == 0)
        return 0;
    for (uint32_t left = home->neighbours; left != 0; left &= left - 1) {
        struct entry *entry = home + __builtin_ctz(left);
        /* The serial is read first. If it is a newcomer's, the old place has been erased. */
        uint32_t serial = entry->serial;
        if (serial % 2 == 1 && decode(entry->place).slot == slot)
            return handle_of(entry, serial);
    }
    return 0;
}

uintptr_t gct_boehm_add_followed(struct gct_boehm_followed followed)
{
    if (followed.offset >= 1U << OFFSET_BITS)
        return 0;
    gct_boehm_remove_followed(gct_boehm_find_followed(followed.slot));
    uint32_t serial = (2 * additions++ + 1) & (uint32_t)(UINTPTR_MAX >> INDEX_BITS);
    struct entry *home = home_of(followed.slot);
    for (unsigned distance = 0; distance < NEIGHBOURS; distance++) {
        struct entry *entry = home + distance;
        uint32_t unused = UNUSED;
        if (entry->serial != UNUSED ||
            !atomic_compare_exchange_strong(&entry->serial, &unused, serial))
            continue;
        /* Relaxed, because setting the home's bit publishes it. */
        atomic_store_explicit(&entry->place, encode(followed), memory_order_relaxed);
        ++*size_of_group(home);
        home->neighbours |= 1U << distance;
        return handle_of(entry, serial);
    }
    return 0;
}

struct gct_boehm_followed gct_boehm_get_followed(uintptr_t handle)
{
    struct entry *entry = entry_of(handle);
    /* The serial is read last. If it is still the handle's, so was the place. */
    uint64_t place = entry->place;
    return decode(entry->serial == serial_of(handle) ? place : 0);
}

void gct_boehm_remove_followed(uintptr_t handle)
{
    struct entry *entry = entry_of(handle);
    uint32_t serial = serial_of(handle);
    if (handle == 0 || entry->serial != serial ||
        !atomic_compare_exchange_strong(&entry->serial, &serial, BEING_REMOVED))
        return;
    struct entry *home = home_of(decode(entry->place).slot);
    home->neighbours &= ~(1U << (entry - home));
    --*size_of_group(home);
    atomic_store_explicit(&entry->place, 0, memory_order_relaxed);
    /* Release, matched by the exchange in gct_boehm_add_followed. The next user of the entry must
     * find its place erased. */
    atomic_store_explicit(&entry->serial, UNUSED, memory_order_release);
}

bool gct_boehm_any_followed(bool (*test)(const void *slot))
{
    for (size_t i = 0; i < ENTRIES; i++) {
        const void *slot = decode(entries[i].place).slot;
        if (slot && test(slot))
            return true;
    }
    return false;
}
