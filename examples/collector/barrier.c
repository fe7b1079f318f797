/* The write barriers, and the remembered set that they fill. */
#include "heap.h"

#include <pthread.h>
#include <string.h>

/* Pairs of a holder and one of its slots. The lock is not the world's, because a store must not be
 * a safepoint. */
static struct stack remembered;
static pthread_mutex_t remembered_lock = PTHREAD_MUTEX_INITIALIZER;

void remembered_add(struct gc_object *holder, struct gc_object **slot)
{
    stack_push(&remembered, holder);
    stack_push(&remembered, slot);
}

/* `visit` may add to the set; what it adds stays for the next collection. */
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
    /* A slot that holds a young object is in the set already. */
    if (is_in(nursery, value) && !is_in(nursery, holder) && !is_in(nursery, *slot)) {
        pthread_mutex_lock(&remembered_lock);
        remembered_add(holder, slot);
        pthread_mutex_unlock(&remembered_lock);
    }
    *slot = value;
}

void gc_store(struct gc_object *holder, size_t index, struct gc_object *value)
{
    /* Every store is logged, remembered or not: that is how a forgotten one can be found. */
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
