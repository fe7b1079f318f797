/* The stacks and lists of slots. */
#include "record/sample_pool.h"

#include <assert.h>

#define SLOT_COUNT (GCT_MAX_NEW_SAMPLES + GCT_MAX_TABLE_SAMPLES)
static_assert(SLOT_COUNT <= UINT16_MAX, "a link must be able to name every slot");

struct gct_sample_pool *_Atomic gct_sample_pool;

static uint16_t index_of(const struct gct_sample_pool *pool, const struct gct_sample_slot *slot)
{
    return slot ? (uint16_t)(slot - pool->slots) : 0;
}

/* gct_pool_next says why the store is relaxed. */
static void set_next(struct gct_sample_slot *slot, uint16_t next)
{
    atomic_store_explicit(&slot->next, next, memory_order_relaxed);
}

static uint64_t with_new_top(uint64_t stack, uint16_t top)
{
    return ((stack | UINT16_MAX) + 1) | top;
}

static struct gct_sample_slot *take_free_slot(struct gct_sample_pool *pool)
{
    uint64_t stack = atomic_load(&pool->free);
    uint32_t touched = atomic_load(&pool->slots_touched);
    for (;;) {
        struct gct_sample_slot *top = gct_pool_slot(pool, (uint16_t)stack);
        if (top) {
            uint64_t rest = with_new_top(stack, index_of(pool, gct_pool_next(pool, top)));
            if (atomic_compare_exchange_weak(&pool->free, &stack, rest))
                return top;
        } else if (touched == SLOT_COUNT) {
            return NULL;
        } else if (atomic_compare_exchange_weak(&pool->slots_touched, &touched, touched + 1)) {
            return &pool->slots[touched + 1];
        }
    }
}

struct gct_sample_slot *gct_pool_claim(struct gct_sample_pool *pool)
{
    bool has_room = atomic_fetch_add(&pool->new_count, 1) < GCT_MAX_NEW_SAMPLES;
    struct gct_sample_slot *slot = has_room ? take_free_slot(pool) : NULL;
    if (!slot)
        atomic_fetch_sub(&pool->new_count, 1);
    return slot;
}

void gct_pool_publish(struct gct_sample_pool *pool, struct gct_sample_slot *slot)
{
    uint16_t top = atomic_load(&pool->intake);
    do
        set_next(slot, top);
    while (!atomic_compare_exchange_weak(&pool->intake, &top, index_of(pool, slot)));
}

void gct_pool_free(struct gct_sample_pool *pool, struct gct_sample_slot *slot)
{
    uint64_t stack = atomic_load(&pool->free);
    do
        set_next(slot, (uint16_t)stack);
    while (!atomic_compare_exchange_weak(&pool->free, &stack,
                                         with_new_top(stack, index_of(pool, slot))));
}

struct gct_sample_list gct_pool_take_intake(struct gct_sample_pool *pool)
{
    struct gct_sample_list list = {.last = atomic_exchange(&pool->intake, 0)};
    for (struct gct_sample_slot *slot = gct_pool_slot(pool, list.last); slot;) {
        struct gct_sample_slot *older = gct_pool_next(pool, slot);
        set_next(slot, list.first);
        list.first = index_of(pool, slot);
        slot = older;
    }
    return list;
}

/* If another thread was in the middle of a check, nothing says which handles it had released. The
 * child then abandons them all, since releasing one twice could harm the program. */
void gct_pool_after_fork(void)
{
    struct gct_sample_pool *pool = atomic_load(&gct_sample_pool);
    if (!pool || !atomic_exchange(&pool->is_being_checked, false))
        return;
    atomic_store(&pool->new_count, 0);
    atomic_store(&pool->slots_touched, 0);
    atomic_store(&pool->intake, 0);
    atomic_store(&pool->free, 0);
    pool->table = (struct gct_sample_table){0};
}

struct gct_sample_slot *gct_samples_pop(struct gct_sample_pool *pool, struct gct_sample_list *list)
{
    struct gct_sample_slot *slot = gct_pool_slot(pool, list->first);
    if (slot)
        list->first = index_of(pool, gct_pool_next(pool, slot));
    return slot;
}

void gct_samples_append(struct gct_sample_pool *pool, struct gct_sample_list *list,
                        struct gct_sample_slot *slot)
{
    set_next(slot, 0);
    struct gct_sample_list single = {index_of(pool, slot), index_of(pool, slot)};
    gct_samples_move(pool, list, &single);
}

void gct_samples_move(struct gct_sample_pool *pool, struct gct_sample_list *list,
                      struct gct_sample_list *from)
{
    if (from->first == 0)
        return;
    if (list->first == 0)
        list->first = from->first;
    else
        set_next(&pool->slots[list->last], from->first);
    list->last = from->last;
    *from = (struct gct_sample_list){0};
}
