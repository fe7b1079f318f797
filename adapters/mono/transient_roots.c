/* Keeps the transient root ranges in a list whose slots are reused but never freed; see
 * transient_roots.h. */
#include "transient_roots.h"

#include "module.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A slot is free while `start` is NULL. A thread takes it by setting `start` to the slot's own
 * address. It then fills in the other members, and stores the real `start` last. */
struct slot {
    const void *_Atomic start;
    _Atomic uint64_t size;
    _Atomic uint64_t source;
    const void *_Atomic key;
    const char *_Atomic name;
    /* The start that was logged for the current snapshot. Only the collecting thread uses it. */
    const void *logged_start;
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

bool gct_mono_add_transient_range(const void *start, uint64_t size, uint64_t source,
                                  const void *key, const char *name)
{
    /* Mono changes a range by registering it again, so look for an existing slot first. */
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

bool gct_mono_remove_transient_range(const void *start)
{
    struct slot *slot = take_slot(start);
    if (slot)
        atomic_store(&slot->start, NULL);
    return slot != NULL;
}

void gct_mono_register_transient_ranges(void)
{
    gct_mono_unregister_transient_ranges();
    for (struct slot *slot = atomic_load(&slots); slot; slot = slot->next) {
        const void *start = atomic_load(&slot->start);
        const gct_value values[] = {
            gct_addr(start), gct_u64(atomic_load(&slot->size)), gct_u64(atomic_load(&slot->source)),
            gct_addr(atomic_load(&slot->key)), gct_text(atomic_load(&slot->name))};
        /* Skip a slot that is changing. A thread that is starting or ending may keep running while
         * the world is stopped. */
        if (!start || start == slot || start != atomic_load(&slot->start))
            continue;
        gct_emit(GCT_USER_EVENT(GCT_MONO_TRANSIENT_REGISTER), values,
                 sizeof values / sizeof *values);
        slot->logged_start = start;
    }
}

void gct_mono_unregister_transient_ranges(void)
{
    for (struct slot *slot = atomic_load(&slots); slot; slot = slot->next) {
        if (slot->logged_start)
            gct_emit(GCT_USER_EVENT(GCT_MONO_TRANSIENT_UNREGISTER),
                     (const gct_value[]){gct_addr(slot->logged_start)}, 1);
        slot->logged_start = NULL;
    }
}
