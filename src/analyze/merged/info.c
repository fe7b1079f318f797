/* Adds up the counts of events by name, since each trace has its own ids for threads and for the
 * kinds that it declares. */
#include "analyze/merged/info.h"

#include "base/arithmetic.h"
#include "base/sorted.h"

static guint hash_name(const void *data)
{
    const char *name = ((const struct gct_named_count *)data)->name;
    return name ? g_str_hash(name) : 0;
}

static gboolean has_same_name(const void *left, const void *right)
{
    return g_strcmp0(((const struct gct_named_count *)left)->name,
                     ((const struct gct_named_count *)right)->name) == 0;
}

static void free_count(void *data)
{
    g_free(((struct gct_named_count *)data)->name);
    g_free(data);
}

gct_merged_info *gct_merged_info_new(void)
{
    gct_merged_info merged = {
        .unsampled = gct_unsampled_new(),
        .thread_names = g_string_chunk_new(256),
        .kinds = g_hash_table_new_full(hash_name, has_same_name, free_count, NULL),
        .threads = g_hash_table_new_full(hash_name, has_same_name, free_count, NULL),
        .by_process = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return g_memdup2(&merged, sizeof merged);
}

void gct_merged_info_free(gct_merged_info *merged)
{
    g_hash_table_unref(merged->kinds);
    g_hash_table_unref(merged->threads);
    g_hash_table_unref(merged->by_process);
    gct_unsampled_free(merged->unsampled);
    g_string_chunk_free(merged->thread_names);
    g_free(merged);
}

static void add_count(GHashTable *counts, const char *name, uint64_t count)
{
    struct gct_named_count *sum =
        g_hash_table_lookup(counts, &(struct gct_named_count){(char *)name, 0});
    if (!sum) {
        sum = g_new0(struct gct_named_count, 1);
        sum->name = g_strdup(name);
        g_hash_table_add(counts, sum);
    }
    sum->count += count;
}

struct gct_info_totals gct_totals_of_info(const struct gct_context *context, const gct_info *info)
{
    const struct gct_trace_info *file = gct_reader_info(context->reader);
    return (struct gct_info_totals){.events = info->events,
                                    .late_events = info->late_events,
                                    .has_heap_size = info->events_by_kind[GCT_EV_heap_size] > 0,
                                    .peak_heap_bytes = info->peak_heap_bytes,
                                    .file_bytes = file->file_bytes,
                                    .block_bytes = file->block_bytes};
}

gct_merged_info *gct_reduce_info(const struct gct_context *context, const gct_info *info,
                                 const gct_unsampled *unsampled)
{
    gct_merged_info *merged = gct_merged_info_new();
    merged->totals = gct_totals_of_info(context, info);
    for (enum gct_family family = 0; family < GCT_FAMILY_LIMIT; family++)
        merged->lost_by_family[family] = info->lost_by_family[family];
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++)
        if (info->events_by_kind[kind] > 0)
            add_count(merged->kinds, gct_reader_event_type(context->reader, kind)->name,
                      info->events_by_kind[kind]);
    for (guint i = 0; i < info->threads->len; i++) {
        const struct gct_thread_events *thread = info->threads->pdata[i];
        struct gct_name name =
            gct_names_find(context->names, GCT_NAMES_THREAD, thread->thread, thread->last_entry);
        add_count(merged->threads, name.text, thread->events);
    }
    gct_unsampled_add_by_name(merged->unsampled, unsampled, merged->thread_names);
    merged->knows_unsampled =
        context->traits.sample_period_ns > 0 || gct_unsampled_total_ns(unsampled) > 0;
    return merged;
}

static void add_totals(struct gct_info_totals *totals, const struct gct_info_totals *added)
{
    totals->events += added->events;
    totals->late_events += added->late_events;
    totals->has_heap_size |= added->has_heap_size;
    totals->peak_heap_bytes = MAX(totals->peak_heap_bytes, added->peak_heap_bytes);
    totals->file_bytes += added->file_bytes;
    totals->block_bytes += added->block_bytes;
}

static void add_counts(GHashTable *counts, GHashTable *added)
{
    GHashTableIter items;
    g_hash_table_iter_init(&items, added);
    for (void *item = NULL; g_hash_table_iter_next(&items, &item, NULL);)
        add_count(counts, ((struct gct_named_count *)item)->name,
                  ((struct gct_named_count *)item)->count);
}

void gct_merged_info_add(gct_merged_info *merged, const gct_merged_info *added,
                         const struct gct_process *process)
{
    add_totals(&merged->totals, &added->totals);
    for (enum gct_family family = 0; family < GCT_FAMILY_LIMIT; family++)
        merged->lost_by_family[family] =
            gct_capped_sum(merged->lost_by_family[family], added->lost_by_family[family]);
    gct_unsampled_add_by_name(merged->unsampled, added->unsampled, merged->thread_names);
    merged->knows_unsampled |= added->knows_unsampled;
    add_counts(merged->kinds, added->kinds);
    add_counts(merged->threads, added->threads);
    if (!g_hash_table_contains(merged->by_process, process))
        g_hash_table_insert(merged->by_process, (void *)process, g_new0(struct gct_info_totals, 1));
    add_totals(g_hash_table_lookup(merged->by_process, process), &added->totals);
}

static int compare_counts(const void *left, const void *right)
{
    const struct gct_named_count *a = *(const void *const *)left;
    const struct gct_named_count *b = *(const void *const *)right;
    return a->count != b->count ? gct_order(b->count, a->count) : g_strcmp0(a->name, b->name);
}

static GPtrArray *sorted_counts(GHashTable *counts)
{
    GPtrArray *sorted = g_ptr_array_new();
    GHashTableIter items;
    g_hash_table_iter_init(&items, counts);
    for (void *item = NULL; g_hash_table_iter_next(&items, &item, NULL);)
        g_ptr_array_add(sorted, item);
    g_ptr_array_sort(sorted, compare_counts);
    return sorted;
}

GPtrArray *gct_merged_kinds(const gct_merged_info *merged)
{
    return sorted_counts(merged->kinds);
}

GPtrArray *gct_merged_threads(const gct_merged_info *merged)
{
    return sorted_counts(merged->threads);
}

const struct gct_info_totals *gct_info_of_process(const gct_merged_info *merged,
                                                  const struct gct_process *process)
{
    return g_hash_table_lookup(merged->by_process, process);
}
