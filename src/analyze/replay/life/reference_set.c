/* Keeps the indexes of a set of references, and the watch, in step with its members. */
#include "analyze/replay/life/reference_set.h"

static void publish_watch(const struct gct_reference_set *set)
{
    set->watch->addresses =
        (struct gct_sorted_values){(const void *)set->watched->data, set->watched->len};
}

static guint place_in_watch(const struct gct_reference_set *set, uint64_t address)
{
    return (guint)gct_count_values_below(set->watch->addresses, address);
}

void gct_reference_set_init(struct gct_reference_set *set, struct gct_watch *watch,
                            GArray *addresses)
{
    *set = (struct gct_reference_set){
        .by_slot = g_hash_table_new(NULL, NULL),
        .by_handle = g_hash_table_new(NULL, NULL),
        .by_holder = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .watch = watch,
        .watched = addresses,
    };
    watch->addresses = gct_sort_addresses(addresses);
    for (guint i = 0; i < addresses->len; i++)
        gct_sieve_add(set, g_array_index(addresses, uint64_t, i));
}

void gct_reference_set_clear(struct gct_reference_set *set)
{
    g_hash_table_unref(set->by_slot);
    g_hash_table_unref(set->by_handle);
    g_hash_table_unref(set->by_holder);
    g_array_unref(set->watched);
}

static void add_to_holder(struct gct_reference_set *set, struct gct_tracked_reference *reference)
{
    GPtrArray *siblings = g_hash_table_lookup(set->by_holder, GCT_KEY(reference->holder));
    if (!siblings) {
        siblings = g_ptr_array_new();
        g_hash_table_insert(set->by_holder, GCT_KEY(reference->holder), siblings);
        g_array_insert_val(set->watched, place_in_watch(set, reference->holder), reference->holder);
        publish_watch(set);
        gct_sieve_add(set, reference->holder);
    }
    g_ptr_array_add(siblings, reference);
}

static void remove_from_holder(struct gct_reference_set *set,
                               struct gct_tracked_reference *reference)
{
    GPtrArray *siblings = g_hash_table_lookup(set->by_holder, GCT_KEY(reference->holder));
    g_ptr_array_remove_fast(siblings, reference);
    if (siblings->len > 0)
        return;
    g_hash_table_remove(set->by_holder, GCT_KEY(reference->holder));
    g_array_remove_index(set->watched, place_in_watch(set, reference->holder));
    publish_watch(set);
}

void gct_reference_set_add(struct gct_reference_set *set, struct gct_tracked_reference *reference)
{
    reference->link = (GList){.data = reference};
    g_queue_push_tail_link(&set->all, &reference->link);
    if (gct_is_handle(reference->facts.kind)) {
        g_hash_table_insert(set->by_handle, GCT_KEY(reference->slot), reference);
    } else if (reference->slot) {
        g_hash_table_insert(set->by_slot, GCT_KEY(reference->slot), reference);
        gct_sieve_add(set, reference->slot);
    }
    if (reference->holder)
        add_to_holder(set, reference);
}

void gct_reference_set_remove(struct gct_reference_set *set,
                              struct gct_tracked_reference *reference)
{
    g_queue_unlink(&set->all, &reference->link);
    g_hash_table_remove(gct_is_handle(reference->facts.kind) ? set->by_handle : set->by_slot,
                        GCT_KEY(reference->slot));
    if (reference->holder)
        remove_from_holder(set, reference);
}
