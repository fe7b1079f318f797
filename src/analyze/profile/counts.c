/* Tables of counts, multimaps, and the sorting of records by a number. */
#include "analyze/profile/counts.h"

#include "base/sorted.h"

#define CACHE_SLOTS 4096U

static guint hash_key(const void *data)
{
    const struct gct_count *count = data;
    uint64_t mixed = ((uintptr_t)count->what * 31 + (uintptr_t)count->where) * 31 + count->which;
    return (guint)(mixed * 0x9e3779b97f4a7c15U >> 32);
}

static gboolean have_same_key(const void *left, const void *right)
{
    const struct gct_count *a = left;
    const struct gct_count *b = right;
    return a->what == b->what && a->where == b->where && a->which == b->which;
}

void gct_counts_init(struct gct_counts *counts)
{
    *counts = (struct gct_counts){g_ptr_array_new_with_free_func(g_free),
                                  g_hash_table_new(hash_key, have_same_key),
                                  g_new0(struct gct_count *, CACHE_SLOTS)};
}

void gct_counts_clear(struct gct_counts *counts)
{
    g_free((void *)counts->cache);
    g_hash_table_unref(counts->by_key);
    g_ptr_array_unref(counts->all);
}

const struct gct_count *gct_counts_add(struct gct_counts *counts, struct gct_count more)
{
    struct gct_count **cached = &counts->cache[hash_key(&more) % CACHE_SLOTS];
    struct gct_count *count = *cached && have_same_key(*cached, &more)
                                  ? *cached
                                  : g_hash_table_lookup(counts->by_key, &more);
    if (count) {
        count->amount += more.amount;
    } else {
        count = g_memdup2(&more, sizeof more);
        g_hash_table_add(counts->by_key, count);
        g_ptr_array_add(counts->all, count);
    }
    return *cached = count;
}

static int compare_members(const void *left, const void *right, void *offset)
{
    return gct_compare_keys(*(char *const *)right + GPOINTER_TO_SIZE(offset),
                            *(char *const *)left + GPOINTER_TO_SIZE(offset));
}

void gct_sort_highest_first(GPtrArray *items, size_t offset)
{
    g_ptr_array_sort_with_data(items, compare_members, GSIZE_TO_POINTER(offset));
}

void gct_counts_sort(struct gct_counts *counts)
{
    gct_sort_highest_first(counts->all, offsetof(struct gct_count, amount));
}

GHashTable *gct_multimap_new(GHashFunc hash, GEqualFunc is_equal)
{
    return g_hash_table_new_full(hash, is_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
}

void gct_multimap_add(GHashTable *multimap, const void *key, const void *value)
{
    GPtrArray *values = g_hash_table_lookup(multimap, key);
    if (!values) {
        values = g_ptr_array_new();
        g_hash_table_insert(multimap, (void *)key, values);
    }
    g_ptr_array_add(values, (void *)value);
}
