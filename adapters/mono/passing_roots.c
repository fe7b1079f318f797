/* Keeps the passing ranges of roots in a list whose slots are reused and never freed. */
#include "passing_roots.h"

#include "module.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A slot is free while `start` is NULL. Its taker sets `start` to the slot's own address, fills in
 * the rest, and sets `start` last. */
struct slot {
    const void *_Atomic start;
    _Atomic uint64_t size;
    _Atomic uint64_t source;
    const void *_Atomic key;
    const char *_Atomic name;
    const void *announced; /* the start that the open snapshot has been given; the collector's */
    struct slot *next;
};

static struct slot *_Atomic slots;

/* Takes the first slot whose start is `wanted`. */
static struct slot *take_slot(const void *wanted)
{
    for (struct slot *slot = atomic_load(&slots); slot; slot = slot->next) {
        const void *start = atomic_load(&slot->start);
        if (start == wanted && atomic_compare_exchange_strong(&slot->start, &start, slot))
            return slot;
    }
    return NULL;
}

static struct slot *take_new_slot(void)
{
    struct slot *slot = calloc(1, sizeof *slot);
    if (!slot)
        return NULL;
    atomic_store(&slot->start, slot);
    slot->next = atomic_load(&slots);
    while (!atomic_compare_exchange_weak(&slots, &slot->next, slot))
        continue;
    return slot;
}

bool gct_mono_add_passing_range(const void *start, uint64_t size, uint64_t source, const void *key,
                                const char *name)
{
    /* Mono registers a range again to change it. */
    struct slot *slot = take_slot(start);
    slot = slot ? slot : take_slot(NULL);
    slot = slot ? slot : take_new_slot();
    if (!slot)
        return false;
    atomic_store(&slot->size, size);
    atomic_store(&slot->source, source);
    atomic_store(&slot->key, key);
    atomic_store(&slot->name, name);
    atomic_store(&slot->start, start);
    return true;
}

bool gct_mono_remove_passing_range(const void *start)
{
    struct slot *slot = take_slot(start);
    if (slot)
        atomic_store(&slot->start, NULL);
    return slot != NULL;
}

void gct_mono_announce_passing_ranges(void)
{
    gct_mono_withdraw_passing_ranges();
    for (struct slot *slot = atomic_load(&slots); slot; slot = slot->next) {
        const void *start = atomic_load(&slot->start);
        const gct_value values[] = {
            gct_addr(start), gct_u64(atomic_load(&slot->size)), gct_u64(atomic_load(&slot->source)),
            gct_addr(atomic_load(&slot->key)), gct_text(atomic_load(&slot->name))};
        /* A thread that is starting or ending may run on while the world is stopped. */
        if (!start || start == slot || start != atomic_load(&slot->start))
            continue;
        gct_emit(GCT_USER_EVENT(GCT_MONO_PASSING_REGISTER), values, sizeof values / sizeof *values);
        slot->announced = start;
    }
}

void gct_mono_withdraw_passing_ranges(void)
{
    for (struct slot *slot = atomic_load(&slots); slot; slot = slot->next) {
        if (slot->announced)
            gct_emit(GCT_USER_EVENT(GCT_MONO_PASSING_UNREGISTER),
                     (const gct_value[]){gct_addr(slot->announced)}, 1);
        slot->announced = NULL;
    }
}
