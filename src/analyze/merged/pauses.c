/* Reduces the pauses of a trace, and adds those of several; see pauses.h. */
#include "analyze/merged/pauses.h"

#include "analyze/merged/pause_lengths.h"
#include "base/arithmetic.h"
#include "base/sorted.h"

struct cause_sum {
    struct gct_sum_key key;
    struct gct_cause_group group; /* gets its cause and its site at the end */
};

static void add_cause_sum(void *data, const void *added_data)
{
    struct gct_cause_group *group = &((struct cause_sum *)data)->group;
    const struct gct_cause_group *added = &((const struct cause_sum *)added_data)->group;
    group->count += added->count;
    group->total_ns = gct_capped_sum(group->total_ns, added->total_ns);
    group->max_ns = MAX(group->max_ns, added->max_ns);
    group->snapshot_ns = gct_capped_sum(group->snapshot_ns, added->snapshot_ns);
}

static void add_survivor_sum(void *data, const void *added_data)
{
    struct gct_minor_survivor_sum *sum = data;
    const struct gct_minor_survivor_sum *added = added_data;
    sum->bytes += added->bytes;
    sum->squared_error += added->squared_error;
}

static struct gct_pause_figures new_figures(void)
{
    return (struct gct_pause_figures){
        .totals = GCT_NO_PAUSE_TOTALS,
        .lengths = g_ptr_array_new_with_free_func((GDestroyNotify)gct_pause_lengths_unref),
        .program_lengths = g_ptr_array_new_with_free_func((GDestroyNotify)gct_pause_lengths_unref)};
}

static void clear_figures(struct gct_pause_figures *figures)
{
    gct_pause_statistics_clear(&figures->all);
    gct_pause_statistics_clear(&figures->program);
    g_ptr_array_unref(figures->lengths);
    g_ptr_array_unref(figures->program_lengths);
}

static void free_figures(void *figures)
{
    clear_figures(figures);
    g_free(figures);
}

static GArray *new_kept_pauses(void)
{
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(struct gct_kept_pause));
    g_array_set_clear_func(kept, (GDestroyNotify)gct_pause_clear);
    return kept;
}

gct_merged_pauses *gct_merged_pauses_new(size_t most_listed)
{
    static const struct gct_sum_type cause_type = {sizeof(struct cause_sum), add_cause_sum, g_free};
    static const struct gct_sum_type survivor_type = {sizeof(struct gct_minor_survivor_sum),
                                                      add_survivor_sum, g_free};
    gct_merged_pauses merged = {
        .figures = new_figures(),
        .listed = new_kept_pauses(),
        .slow_stops = new_kept_pauses(),
        .causes = g_ptr_array_new(),
        .phases = gct_phase_sums_new(),
        .most_listed = most_listed,
        .pool = gct_name_pool_new(),
        .utilisation = g_array_new(FALSE, FALSE, sizeof(struct gct_utilisation)),
        .program_utilisation = g_array_new(FALSE, FALSE, sizeof(struct gct_utilisation)),
        .survivor_parts = gct_named_sums_new(&survivor_type),
        .by_process = g_hash_table_new_full(NULL, NULL, NULL, free_figures)};
    for (enum gct_pause_cause cause = 0; cause < GCT_PAUSE_CAUSES; cause++)
        merged.by_cause[cause] = gct_named_sums_new(&cause_type);
    return g_memdup2(&merged, sizeof merged);
}

void gct_merged_pauses_free(gct_merged_pauses *merged)
{
    clear_figures(&merged->figures);
    g_array_unref(merged->listed);
    g_array_unref(merged->slow_stops);
    g_ptr_array_unref(merged->causes);
    gct_phase_sums_clear(&merged->phases);
    gct_object_rows_clear(&merged->minor_survivors);
    g_array_unref(merged->utilisation);
    g_array_unref(merged->program_utilisation);
    for (enum gct_pause_cause cause = 0; cause < GCT_PAUSE_CAUSES; cause++)
        gct_named_sums_clear(&merged->by_cause[cause]);
    gct_named_sums_clear(&merged->survivor_parts);
    g_hash_table_unref(merged->by_process);
    gct_name_pool_free(merged->pool);
    g_free(merged);
}

/* Steps that reducing and adding share. */

static void keep(GArray *pauses, gct_name_pool *pool, struct gct_kept_pause kept)
{
    kept.pause.site = NULL;
    if (kept.pause.details) {
        struct gct_pause_details *details = kept.pause.details =
            g_memdup2(kept.pause.details, sizeof *details);
        details->stack = 0;
        details->slowest_thread_name = gct_pool_text(pool, details->slowest_thread_name);
        details->phases =
            g_memdup2(details->phases, details->phase_count * sizeof *details->phases);
        for (unsigned i = 0; i < details->phase_count; i++)
            details->phases[i].name = gct_pool_text(pool, details->phases[i].name);
    }
    g_array_append_val(pauses, kept);
}

static void add_phases(gct_merged_pauses *merged, const GPtrArray *groups)
{
    for (guint i = 0; i < groups->len; i++) {
        struct gct_phase_group group = *(const struct gct_phase_group *)groups->pdata[i];
        group.phase.name = gct_pool_text(merged->pool, group.phase.name);
        gct_phase_sums_add(&merged->phases, &group);
    }
}

/* Both arrays have the same windows from the shortest up, as far as they go. */
static void keep_worst(GArray *points, const GArray *added)
{
    for (guint i = 0; i < added->len; i++) {
        struct gct_utilisation point = g_array_index(added, struct gct_utilisation, i);
        if (i == points->len)
            g_array_append_val(points, point);
        struct gct_utilisation *worst = &g_array_index(points, struct gct_utilisation, i);
        worst->share = MIN(worst->share, point.share);
    }
}

/* Reducing one trace. */

static void reduce_listed(gct_merged_pauses *merged, const gct_pauses *pauses)
{
    for (size_t i = 0; i < MIN(pauses->list->len, merged->most_listed); i++) {
        const struct gct_pause *pause = pauses->statistics.longest_first->pdata[i];
        struct gct_attribution code = {pause->site, gct_details_of(pause)->stack};
        keep(merged->listed, merged->pool,
             (struct gct_kept_pause){.pause = *pause,
                                     .site = gct_pool_location(merged->pool, pause->site),
                                     .stack = gct_key_of_part(merged->pool, pauses->names,
                                                              GCT_ALLOCS_BY_STACK, NULL, code)
                                                  .stack});
    }
    for (guint i = 0; i < pauses->list->len; i++)
        if (gct_was_slow_to_stop(gct_pause_at(pauses->list, i)))
            keep(merged->slow_stops, merged->pool,
                 (struct gct_kept_pause){.pause = *gct_pause_at(pauses->list, i)});
}

static void reduce_causes(gct_merged_pauses *merged, const gct_pauses *pauses)
{
    g_autoptr(GPtrArray) groups = gct_group_by_cause(pauses->list);
    for (guint i = 0; i < groups->len; i++) {
        const struct gct_cause_group *group = groups->pdata[i];
        struct gct_sum_key key = {.site = gct_pool_location(merged->pool, group->site)};
        add_cause_sum(gct_named_sum(&merged->by_cause[group->cause], key),
                      &(struct cause_sum){.group = *group});
    }
}

static void reduce_survivors(gct_merged_pauses *merged, const gct_survivors *survivors)
{
    merged->has_survivors = true;
    merged->estimates_survivors = survivors->source == GCT_SURVIVORS_FROM_SAMPLES;
    merged->survivors_have_sites = survivors->has_sites;
    for (guint i = 0; i < survivors->minor_groups->len; i++) {
        const struct gct_survivor_group *group = survivors->minor_groups->pdata[i];
        struct gct_amount amount = group->kept_by_minor.amount;
        double error = gct_error_of(survivors, amount);
        struct gct_sum_key key = gct_key_of_part(merged->pool, survivors->context->names,
                                                 GCT_ALLOCS_BY_SITE, group->type, group->code);
        add_survivor_sum(gct_named_sum(&merged->survivor_parts, key),
                         &(struct gct_minor_survivor_sum){.bytes = amount.bytes,
                                                          .squared_error = error * error});
    }
}

gct_merged_pauses *gct_reduce_pauses(const gct_pauses *pauses, const gct_survivors *survivors,
                                     size_t most_listed)
{
    gct_merged_pauses *merged = gct_merged_pauses_new(most_listed);
    merged->figures.totals = gct_totals_of_pauses(pauses);
    gct_pause_lengths *lengths = gct_pause_lengths_of(pauses->list);
    g_ptr_array_add(merged->figures.lengths, lengths);
    g_ptr_array_add(merged->figures.program_lengths,
                    pauses->program_list == pauses->list
                        ? gct_pause_lengths_ref(lengths)
                        : gct_pause_lengths_of(pauses->program_list));
    keep_worst(merged->utilisation, pauses->statistics.utilisation);
    keep_worst(merged->program_utilisation, pauses->program.utilisation);
    gct_pool_note_builds(merged->pool, pauses->names);
    reduce_listed(merged, pauses);
    reduce_causes(merged, pauses);
    g_autoptr(GPtrArray) phases = gct_group_phases(pauses->program_list);
    add_phases(merged, phases);
    if (survivors)
        reduce_survivors(merged, survivors);
    return merged;
}

/* Adding it to the total. */

static void add_figures(struct gct_pause_figures *figures, const struct gct_pause_figures *added)
{
    gct_add_pause_totals(&figures->totals, &added->totals);
    for (guint i = 0; i < added->lengths->len; i++) {
        g_ptr_array_add(figures->lengths, gct_pause_lengths_ref(added->lengths->pdata[i]));
        g_ptr_array_add(figures->program_lengths,
                        gct_pause_lengths_ref(added->program_lengths->pdata[i]));
    }
}

static void add_kept(GArray *pauses, gct_name_pool *pool, const GArray *added,
                     const gct_pool_copies *copies, const struct gct_process *process)
{
    for (guint i = 0; i < added->len; i++) {
        const struct gct_kept_pause *kept = &g_array_index(added, struct gct_kept_pause, i);
        keep(pauses, pool,
             (struct gct_kept_pause){kept->pause, process,
                                     kept->site ? copies->names[kept->site->index] : NULL,
                                     kept->stack ? copies->stacks[kept->stack->index] : NULL});
    }
}

static int compare_longest_first(const void *left, const void *right)
{
    const struct gct_kept_pause *a = left;
    const struct gct_kept_pause *b = right;
    int order = gct_order(b->pause.duration_ns, a->pause.duration_ns);
    order = order ? order : g_strcmp0(a->process->trace_id, b->process->trace_id);
    return order ? order : gct_order(a->pause.entry, b->pause.entry);
}

static void keep_longest(gct_merged_pauses *merged)
{
    g_array_sort(merged->listed, compare_longest_first);
    g_array_set_size(merged->listed, (guint)MIN(merged->listed->len, merged->most_listed));
}

void gct_merged_pauses_add(gct_merged_pauses *merged, const gct_merged_pauses *added,
                           const struct gct_process *process)
{
    add_figures(&merged->figures, &added->figures);
    if (!g_hash_table_contains(merged->by_process, process)) {
        struct gct_pause_figures figures = new_figures();
        g_hash_table_insert(merged->by_process, (void *)process,
                            g_memdup2(&figures, sizeof figures));
    }
    add_figures(g_hash_table_lookup(merged->by_process, process), &added->figures);
    keep_worst(merged->utilisation, added->utilisation);
    keep_worst(merged->program_utilisation, added->program_utilisation);
    add_phases(merged, added->phases.groups);

    g_auto(gct_pool_copies) copies = gct_name_pool_add(merged->pool, added->pool, process);
    add_kept(merged->listed, merged->pool, added->listed, &copies, process);
    add_kept(merged->slow_stops, merged->pool, added->slow_stops, &copies, process);
    /* Sorting only when the list has doubled keeps the time linear in the number of traces. */
    if (merged->listed->len / 2 > merged->most_listed)
        keep_longest(merged);
    for (enum gct_pause_cause cause = 0; cause < GCT_PAUSE_CAUSES; cause++)
        gct_named_sums_add(&merged->by_cause[cause], merged->pool, &added->by_cause[cause], &copies,
                           NULL);
    merged->has_survivors |= added->has_survivors;
    merged->estimates_survivors |= added->estimates_survivors;
    merged->survivors_have_sites |= added->survivors_have_sites;
    gct_named_sums_add(&merged->survivor_parts, merged->pool, &added->survivor_parts, &copies,
                       NULL);
}

/* Finishing. */

static void rank_figures(struct gct_pause_figures *figures)
{
    figures->all = gct_statistics_of_lengths(figures->lengths);
    figures->program = gct_statistics_of_lengths(figures->program_lengths);
}

static int compare_by_process(const void *left, const void *right)
{
    const struct gct_kept_pause *a = left;
    const struct gct_kept_pause *b = right;
    return a->process != b->process ? gct_order(a->process->index, b->process->index)
                                    : gct_order(a->pause.entry, b->pause.entry);
}

static int compare_survivors(const void *left, const void *right)
{
    return gct_order_doubles(((const struct gct_minor_survivor_sum *)right)->bytes,
                             ((const struct gct_minor_survivor_sum *)left)->bytes);
}

static void list_causes(gct_merged_pauses *merged)
{
    for (enum gct_pause_cause cause = 0; cause < GCT_PAUSE_CAUSES; cause++) {
        gct_named_sums *sums = &merged->by_cause[cause];
        gct_named_sums_join_alike(sums);
        for (guint i = 0; i < sums->all->len; i++) {
            struct cause_sum *sum = sums->all->pdata[i];
            sum->group.cause = cause;
            sum->group.site = sum->key.site ? &sum->key.site->location : NULL;
            g_ptr_array_add(merged->causes, &sum->group);
        }
    }
    gct_sort_cause_groups(merged->causes);
}

void gct_merged_pauses_finish(gct_merged_pauses *merged)
{
    struct gct_pause_figures *figures = &merged->figures;
    rank_figures(figures);
    figures->all.utilisation = g_array_ref(merged->utilisation);
    figures->program.utilisation = g_array_ref(merged->program_utilisation);
    if (figures->all.durations.count > merged->most_listed)
        keep_longest(merged);
    else
        g_array_sort(merged->listed, compare_by_process);
    g_array_sort(merged->slow_stops, compare_by_process);
    /* This settles the pool, which the causes need too. */
    merged->minor_survivors =
        gct_group_parts(merged->pool, &merged->survivor_parts, GCT_ALLOCS_BY_SITE,
                        compare_survivors, compare_survivors);
    list_causes(merged);
    gct_phase_sums_finish(&merged->phases);
    for (guint i = 0; i < merged->listed->len; i++) {
        struct gct_kept_pause *kept = &g_array_index(merged->listed, struct gct_kept_pause, i);
        kept->pause.site = kept->site ? &kept->site->own->location : NULL;
    }
}

const struct gct_pause_figures *gct_pauses_of_process(gct_merged_pauses *merged,
                                                      const struct gct_process *process)
{
    struct gct_pause_figures *figures = g_hash_table_lookup(merged->by_process, process);
    if (!figures->all.generations)
        rank_figures(figures);
    return figures;
}
