/* Adds up the parts, the totals and the unsampled time of several traces. */
#include "analyze/merged/cpu.h"

gct_merged_cpu *gct_merged_cpu_new(const struct gct_cpu_view *view, bool by_process)
{
    gct_merged_cpu merged = {.view = *view,
                             .unsampled = gct_unsampled_new(),
                             .without_data = g_ptr_array_new(),
                             .by_process = by_process,
                             .pool = gct_name_pool_new(),
                             .parts = gct_named_sums_new(&gct_cpu_part_type),
                             .thread_parts = gct_named_sums_new(&gct_cpu_part_type)};
    return g_memdup2(&merged, sizeof merged);
}

void gct_merged_cpu_free(gct_merged_cpu *merged)
{
    gct_cpu_rows_clear(&merged->rows);
    gct_named_sums_clear(&merged->thread_parts);
    gct_named_sums_clear(&merged->parts);
    gct_name_pool_free(merged->pool);
    gct_unsampled_free(merged->unsampled);
    g_ptr_array_unref(merged->without_data);
    g_free(merged);
}

gct_merged_cpu *gct_reduce_cpu(const struct gct_cpu_samples *samples,
                               const gct_unsampled *unsampled, const struct gct_cpu_view *view)
{
    gct_merged_cpu *merged = gct_merged_cpu_new(view, false);
    merged->totals = gct_cpu_totals_of(samples, unsampled);
    merged->shortest_period_ns = samples->context->traits.sample_period_ns;
    gct_unsampled_add_by_name(merged->unsampled, unsampled, merged->pool->texts);
    gct_pool_note_builds(merged->pool, samples->context->names);
    gct_find_cpu_parts(samples, view, merged->pool, &merged->parts, &merged->thread_parts);
    return merged;
}

void gct_merged_cpu_add(gct_merged_cpu *merged, const gct_merged_cpu *added,
                        const struct gct_process *process)
{
    uint64_t period_ns = added->shortest_period_ns;
    if (period_ns > 0 && (period_ns < merged->shortest_period_ns || !merged->shortest_period_ns))
        merged->shortest_period_ns = period_ns;
    merged->longest_period_ns = MAX(merged->longest_period_ns, period_ns);
    merged->sampled_traces += added->totals.is_known;
    merged->traces_without_rate += added->totals.is_known && period_ns == 0;
    gct_add_cpu_totals(&merged->totals, &added->totals);
    gct_unsampled_add_by_name(merged->unsampled, added->unsampled, merged->pool->texts);
    if (!added->totals.is_known)
        g_ptr_array_add(merged->without_data, (void *)process);
    g_auto(gct_pool_copies) copies = gct_name_pool_add(merged->pool, added->pool, process);
    gct_named_sums_add(&merged->parts, merged->pool, &added->parts, &copies,
                       merged->by_process ? process : NULL);
    gct_named_sums_add(&merged->thread_parts, merged->pool, &added->thread_parts, &copies, NULL);
}

void gct_merged_cpu_finish(gct_merged_cpu *merged)
{
    merged->rows = gct_group_cpu_parts(merged->pool, &merged->parts, &merged->thread_parts,
                                       &merged->view, merged->totals.knows_time);
}
