/* The write barriers, and the remembered set that they fill. */
#include "heap.h"

#include <pthread.h>
#include <string.h>

/* The remembered set, stored as pairs of an object and one of its slots. It has its own lock,
 * because taking the world lock is a safepoint and a store must not be one. */
static struct stack remembered;
static pthread_mutex_t remembered_lock = PTHREAD_MUTEX_INITIALIZER;

void remembered_add(struct gc_object *holder, struct gc_object **slot)
{
    stack_push(&remembered, holder);
    stack_push(&remembered, slot);
}

/* Visits and removes every entry. `visit` may add entries, which stay for the next collection. */
void remembered_drain(void (*visit)(struct gc_object *holder, struct gc_object **slot))
{
    size_t drained = remembered.count;
    if (drained == 0)
        return;
    for (size_t i = 0; i < drained; i += 2)
        visit(remembered.items[i], remembered.items[i + 1]);
    remembered.count -= drained;
    memmove(remembered.items, remembered.items + drained, remembered.count * sizeof(void *));
}

void remembered_clear(void)
{
    remembered.count = 0;
}

static void store(struct gc_object *holder, struct gc_object **slot, struct gc_object *value)
{
    /* If the slot already holds a young object, it is already in the set. */
    if (is_in(nursery, value) && !is_in(nursery, holder) && !is_in(nursery, *slot)) {
        pthread_mutex_lock(&remembered_lock);
        remembered_add(holder, slot);
        pthread_mutex_unlock(&remembered_lock);
    }
    *slot = value;
}

void gc_store(struct gc_object *holder, size_t index, struct gc_object *value)
{
    /* Log every store of a reference, whether or not it is remembered. That lets `gctrail check`
     * find a slot that the barrier should have remembered but did not. */
    if (value)
        gct_emit_wbarrier(&holder->slots[index], value, value->type);
    store(holder, &holder->slots[index], value);
}

void gc_copy_slots(struct gc_object *holder, const struct gc_object *source, size_t count)
{
    gct_emit_wbarrier_range(holder->slots, source->slots, count * sizeof(void *));
    for (size_t i = 0; i < count; i++)
        store(holder, &holder->slots[i], source->slots[i]);
}
