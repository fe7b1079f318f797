/* Keeps the transient root ranges in a list whose slots are reused but never freed; see
 * transient_roots.h. */
#include "transient_roots.h"

#include "local_statics.h"
#include "module.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include <mono/metadata/mono-gc.h>

#define THREAD_NAME_BYTES 128

/* A slot is free while `start` is NULL. A thread takes it by setting `start` to the slot's own
 * address. It then fills in the other members, and stores the real `start` last. */
struct slot {
    const void *_Atomic start;
    _Atomic uint64_t size;
    _Atomic uint64_t source;
    const void *_Atomic key;
    const char *_Atomic name;
    /* The thread that registered the range, which for a stack is its owner. The name's last byte is
     * always 0, and the name is whole while the flag is set. */
    _Atomic uint64_t thread;
    _Atomic bool has_thread_name;
    char thread_name[THREAD_NAME_BYTES];
    /* The starts that were logged for the current snapshot: the range's own, and those of its
     * further chunks. Only the collecting thread uses them. */
    const void *logged_starts[GCT_MONO_CHUNKS];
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
    atomic_store(&slot->thread, gct_thread_id());
    atomic_store(&slot->has_thread_name, false);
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

void gct_mono_name_transient_stack(const void *handle, const char *name)
{
    for (struct slot *slot = atomic_load(&slots); slot; slot = slot->next) {
        const void *start = atomic_load(&slot->start);
        if (!start || start == slot || atomic_load(&slot->key) != handle ||
            atomic_load(&slot->source) != MONO_ROOT_SOURCE_STACK)
            continue;
        atomic_store(&slot->has_thread_name, false);
        snprintf(slot->thread_name, sizeof slot->thread_name, "%s", name);
        atomic_store(&slot->has_thread_name, true);
    }
}

static void emit_register(struct gct_mono_chunk range, const void *key, const char *name)
{
    const gct_value values[] = {gct_addr(range.start), gct_u64(range.size), gct_u64(range.source),
                                gct_addr(key), gct_text(name)};
    gct_emit(GCT_USER_EVENT(GCT_MONO_TRANSIENT_REGISTER), values, sizeof values / sizeof *values);
}

static void register_slot(struct slot *slot)
{
    struct gct_mono_chunk first = {0};
    first.start = atomic_load(&slot->start);
    first.size = atomic_load(&slot->size);
    first.source = atomic_load(&slot->source);
    const void *key = atomic_load(&slot->key);
    const char *name = atomic_load(&slot->name);
    /* Skip a slot that is changing. A thread that is starting or ending may keep running while the
     * world is stopped. */
    if (!first.start || first.start == slot || first.start != atomic_load(&slot->start))
        return;
    for (unsigned i = 0; i < GCT_MONO_CHUNKS; i++) {
        struct gct_mono_chunk range = i == 0 ? first : gct_mono_chunk_at(first, i);
        if (range.start)
            emit_register(range, key, name);
        slot->logged_starts[i] = range.start;
    }
    if (first.source == MONO_ROOT_SOURCE_STACK)
        gct_emit_snapshot_thread(key, atomic_load(&slot->thread),
                                 atomic_load(&slot->has_thread_name) ? slot->thread_name : "");
}

void gct_mono_register_transient_ranges(void)
{
    gct_mono_unregister_transient_ranges();
    for (struct slot *slot = atomic_load(&slots); slot; slot = slot->next)
        register_slot(slot);
}

void gct_mono_unregister_transient_ranges(void)
{
    for (struct slot *slot = atomic_load(&slots); slot; slot = slot->next) {
        for (unsigned i = 0; i < GCT_MONO_CHUNKS; i++) {
            if (slot->logged_starts[i])
                gct_emit(GCT_USER_EVENT(GCT_MONO_TRANSIENT_UNREGISTER),
                         (const gct_value[]){gct_addr(slot->logged_starts[i])}, 1);
            slot->logged_starts[i] = NULL;
        }
    }
}
