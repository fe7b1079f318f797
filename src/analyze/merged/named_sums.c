/* Finds sums by their keys, and adds tables of them. */
#include "analyze/merged/named_sums.h"

static guint hash_key(const void *data)
{
    const struct gct_sum_key *key = data;
    uint64_t mixed = ((uintptr_t)key->type * 31 + (uintptr_t)key->site) * 31;
    mixed = ((mixed + (uintptr_t)key->stack) * 31 + (uintptr_t)key->thread_name) * 31;
    mixed = (mixed + key->thread) * 31 + (uintptr_t)key->process;
    return (guint)(mixed ^ mixed >> 32);
}

static gboolean is_same_key(const void *left, const void *right)
{
    const struct gct_sum_key *a = left;
    const struct gct_sum_key *b = right;
    return a->type == b->type && a->site == b->site && a->stack == b->stack &&
           a->thread_name == b->thread_name && a->thread == b->thread && a->process == b->process;
}

gct_named_sums gct_named_sums_new(const struct gct_sum_type *type)
{
    return (gct_named_sums){type, g_ptr_array_new_with_free_func(type->free),
                            g_hash_table_new(hash_key, is_same_key)};
}

void gct_named_sums_clear(gct_named_sums *sums)
{
    g_clear_pointer(&sums->by_key, g_hash_table_unref);
    g_clear_pointer(&sums->all, g_ptr_array_unref);
}

void *gct_named_sum(gct_named_sums *sums, struct gct_sum_key key)
{
    struct gct_sum_key *sum = g_hash_table_lookup(sums->by_key, &key);
    if (!sum) {
        sum = g_malloc0(sums->type->size);
        *sum = key;
        g_ptr_array_add(sums->all, sum);
        g_hash_table_add(sums->by_key, sum);
    }
    return sum;
}

void gct_named_sums_add(gct_named_sums *sums, gct_name_pool *pool, const gct_named_sums *added,
                        const gct_pool_copies *copies, const struct gct_process *process)
{
    for (guint i = 0; i < added->all->len; i++) {
        const struct gct_sum_key *old = added->all->pdata[i];
        struct gct_sum_key key = {old->type ? copies->names[old->type->index] : NULL,
                                  old->site ? copies->names[old->site->index] : NULL,
                                  old->stack ? copies->stacks[old->stack->index] : NULL,
                                  gct_pool_text(pool, old->thread_name),
                                  process ? old->thread : 0,
                                  process};
        sums->type->add(gct_named_sum(sums, key), old);
    }
}

void gct_named_sums_join_alike(gct_named_sums *sums)
{
    g_auto(gct_named_sums) apart = *sums;
    *sums = gct_named_sums_new(apart.type);
    for (guint i = 0; i < apart.all->len; i++) {
        struct gct_sum_key key = *(const struct gct_sum_key *)apart.all->pdata[i];
        key.type = key.type ? key.type->alike : NULL;
        key.site = key.site ? key.site->alike : NULL;
        key.stack = key.stack ? key.stack->alike : NULL;
        sums->type->add(gct_named_sum(sums, key), apart.all->pdata[i]);
    }
}
