/* Copies the parts of a trace's allocations, and adds those of several traces. */
#include "analyze/merged/allocations.h"

#include "base/arithmetic.h"

static void add_sum(void *data, const void *added_data)
{
    struct gct_allocated_sum *sum = data;
    const struct gct_allocated_sum *added = added_data;
    sum->count = gct_capped_sum(sum->count, added->count);
    sum->bytes = gct_capped_sum(sum->bytes, added->bytes);
}

gct_merged_allocations *gct_merged_allocations_new(enum gct_allocs_by by, bool by_process)
{
    static const struct gct_sum_type type = {sizeof(struct gct_allocated_sum), add_sum, g_free};
    gct_merged_allocations merged = {.totals = {.by = by},
                                     .without_data = g_ptr_array_new(),
                                     .by_process = by_process,
                                     .pool = gct_name_pool_new(),
                                     .parts = gct_named_sums_new(&type)};
    return g_memdup2(&merged, sizeof merged);
}

void gct_merged_allocations_free(gct_merged_allocations *merged)
{
    gct_object_rows_clear(&merged->rows);
    gct_named_sums_clear(&merged->parts);
    gct_name_pool_free(merged->pool);
    g_ptr_array_unref(merged->without_data);
    g_free(merged);
}

static void add_totals(struct gct_allocations *totals, const struct gct_allocations *added)
{
    totals->count = gct_capped_sum(totals->count, added->count);
    totals->bytes = gct_capped_sum(totals->bytes, added->bytes);
    totals->batched_bytes = gct_capped_sum(totals->batched_bytes, added->batched_bytes);
    totals->samples += added->samples;
    totals->is_known |= added->is_known;
    totals->is_estimated |= added->is_estimated;
}

gct_merged_allocations *gct_reduce_allocations(const struct gct_allocations *allocations)
{
    enum gct_allocs_by by = allocations->by;
    gct_merged_allocations *merged = gct_merged_allocations_new(by, false);
    add_totals(&merged->totals, allocations);
    merged->types_have_sites = gct_types_have_sites(allocations->names);
    gct_pool_note_builds(merged->pool, allocations->names);
    for (guint i = 0; i < allocations->parts->len; i++) {
        const struct gct_allocation_group *part =
            &g_array_index(allocations->parts, struct gct_allocation_group, i);
        struct gct_sum_key key =
            gct_key_of_part(merged->pool, allocations->names, by, part->type, part->code);
        if (by == GCT_ALLOCS_BY_THREAD) {
            key.thread = part->thread;
            key.thread_name = gct_pool_text(merged->pool, part->thread_name);
        }
        add_sum(gct_named_sum(&merged->parts, key),
                &(struct gct_allocated_sum){.count = part->count, .bytes = part->bytes});
    }
    return merged;
}

void gct_merged_allocations_add(gct_merged_allocations *merged, const gct_merged_allocations *added,
                                const struct gct_process *process)
{
    add_totals(&merged->totals, &added->totals);
    merged->types_have_sites |= added->types_have_sites;
    if (!added->totals.is_known)
        g_ptr_array_add(merged->without_data, (void *)process);
    g_auto(gct_pool_copies) copies = gct_name_pool_add(merged->pool, added->pool, process);
    gct_named_sums_add(&merged->parts, merged->pool, &added->parts, &copies,
                       merged->by_process ? process : NULL);
}

static int compare_sums(const void *left, const void *right)
{
    return gct_order(((const struct gct_allocated_sum *)right)->bytes,
                     ((const struct gct_allocated_sum *)left)->bytes);
}

void gct_merged_allocations_finish(gct_merged_allocations *merged)
{
    merged->rows = gct_group_parts(merged->pool, &merged->parts, merged->totals.by, compare_sums,
                                   compare_sums);
}
