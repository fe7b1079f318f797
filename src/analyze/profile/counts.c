#include "analyze/profile/counts.h"

#define RECENT_COUNTS 4096U

static guint hash_count(const void *data)
{
    const struct gct_count *count = data;
    uint64_t mixed = ((uintptr_t)count->what * 31 + (uintptr_t)count->where) * 31 + count->sort;
    return (guint)(mixed * 0x9e3779b97f4a7c15U >> 32);
}

static gboolean is_same_count(const void *left, const void *right)
{
    const struct gct_count *a = left;
    const struct gct_count *b = right;
    return a->what == b->what && a->where == b->where && a->sort == b->sort;
}

void gct_counts_init(struct gct_counts *counts)
{
    *counts = (struct gct_counts){g_hash_table_new(hash_count, is_same_count),
                                  g_new0(struct gct_count *, RECENT_COUNTS),
                                  g_ptr_array_new_with_free_func(g_free)};
}

void gct_counts_clear(struct gct_counts *counts)
{
    g_hash_table_unref(counts->by_key);
    g_free((void *)counts->recent);
    g_ptr_array_unref(counts->all);
}

struct gct_count *gct_counts_add(struct gct_counts *counts, struct gct_count more)
{
    struct gct_count **recent = &counts->recent[hash_count(&more) % RECENT_COUNTS];
    struct gct_count *count = *recent && is_same_count(*recent, &more)
                                  ? *recent
                                  : g_hash_table_lookup(counts->by_key, &more);
    if (count) {
        count->amount += more.amount;
    } else {
        count = g_memdup2(&more, sizeof more);
        g_hash_table_add(counts->by_key, count);
        g_ptr_array_add(counts->all, count);
    }
    return *recent = count;
}

static void free_group(void *members)
{
    g_ptr_array_unref(members);
}

GHashTable *gct_groups_new(GHashFunc hash, GEqualFunc is_equal)
{
    return g_hash_table_new_full(hash, is_equal, NULL, free_group);
}

void gct_group(GHashTable *groups, const void *key, const void *member)
{
    GPtrArray *members = g_hash_table_lookup(groups, key);
    if (!members) {
        members = g_ptr_array_new();
        g_hash_table_insert(groups, (void *)key, members);
    }
    g_ptr_array_add(members, (void *)member);
}

static int compare_amounts(const void *left, const void *right)
{
    uint64_t a = (*(const struct gct_count *const *)left)->amount;
    uint64_t b = (*(const struct gct_count *const *)right)->amount;
    return (a < b) - (a > b);
}

void gct_counts_sort(struct gct_counts *counts)
{
    g_ptr_array_sort(counts->all, compare_amounts);
}
