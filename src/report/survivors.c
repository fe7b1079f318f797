/* The report of the `survivors` command. */
#include "report/survivors.h"

#include "report/absence.h"
#include "report/notice.h"
#include "report/profile.h"
#include "report/survivor_tables.h"

/* Bytes with an open fate get a notice if they are at least this share of the figure that lacks
 * them. */
#define NOTABLE_SHARE 0.1
#define SMALLEST_OBJECT_BYTES 8U

#define ROWS ((struct gct_column){"rows", "Survivors"})

static struct gct_survivor_label label_of(const struct gct_survivor_group *group)
{
    return (struct gct_survivor_label){group->type, group->code.site, group->other_lines, NULL};
}

struct gct_table *gct_add_survivor_table(const gct_survivors *survivors, size_t max_rows,
                                         struct gct_column name, struct gct_result *result)
{
    const struct gct_survivor_totals totals = gct_survivor_totals_of(survivors);
    const struct gct_survivor_layout layout = {.by = survivors->by, .totals = &totals};
    struct gct_table *table = gct_begin_survivor_table(&layout, name, result);
    for (guint i = 0; i < MIN(survivors->groups->len, max_rows); i++) {
        const struct gct_survivor_group *group = survivors->groups->pdata[i];
        g_auto(gct_worded_stack) stack = {0};
        if (survivors->by == GCT_ALLOCS_BY_STACK && !result->omits_stacks)
            stack = gct_word_attributed_stack(survivors->context->names, group->code, true);
        gct_add_survivor_row(table, &layout,
                             &(struct gct_survivor_row){label_of(group), stack,
                                                        gct_figures_of(survivors, &group->fates),
                                                        group->median_age, group->p90_age,
                                                        survivors->context->traits.has_clock});
    }
    return table;
}

static void add_source_notices(const gct_survivors *survivors, struct gct_result *result)
{
    const struct gct_context *context = survivors->context;
    if (survivors->resolution > 0)
        GCT_ADD_NOTICE(result, SURVIVORS_ESTIMATED);
    else if (survivors->live_resolution > 0)
        GCT_ADD_NOTICE(result, LIVE_ESTIMATED);
    if (survivors->has_only_moves)
        GCT_ADD_NOTICE(result, SURVIVORS_FROM_MOVES,
                       GCT_CELL(COUNT, u, context->traits.large_object_bytes),
                       GCT_CELL(BOOL, u, survivors->estimates_unseen));
    if (survivors->lacks_spaces)
        GCT_ADD_NOTICE(result, OLD_BIRTHS_UNKNOWN, GCT_CELL(BOOL, u, survivors->infers_old_births));
    if (survivors->has_batches)
        GCT_ADD_NOTICE(result, SURVIVORS_OF_BATCHES);
    if (survivors->sites_come_from_calls)
        GCT_ADD_NOTICE(result, SITES_FROM_CALLS);
    if (gct_is_by_code(survivors->by) && !survivors->has_sites)
        GCT_ADD_NOTICE(result, NO_ALLOCATION_STACKS, gct_advice(context, GCT_NEED_EVERY_STACK));
    else if (survivors->by == GCT_ALLOCS_BY_LINE && !survivors->has_lines &&
             survivors->groups->len > 0)
        GCT_ADD_NOTICE(result, NO_LINES);
}

static void add_gap_notices(const gct_survivors *survivors, struct gct_result *result)
{
    const struct gct_context *context = survivors->context;
    if (!survivors->completeness.start_is_kept)
        GCT_ADD_NOTICE(result, BIRTHS_REMOVED);
    if (context->traits.begins_after_fork)
        GCT_ADD_NOTICE(result, BIRTHS_BEFORE_FORK);
    if (survivors->misses_gc_level)
        GCT_ADD_NOTICE(result, ALLOCATIONS_AT_GC_LEVEL);
    if (survivors->has_tiny_objects)
        GCT_ADD_NOTICE(result, TINY_OBJECTS, GCT_CELL(COUNT, u, SMALLEST_OBJECT_BYTES));
    if (survivors->abandoned_at > 0)
        GCT_ADD_NOTICE(result, SURVIVORS_ABANDONED, GCT_CELL(ID, u, survivors->abandoned_at));
    if (survivors->next_process_entry > 0)
        GCT_ADD_NOTICE(result, SURVIVORS_OF_FIRST_PROCESS,
                       GCT_CELL(ID, u, survivors->next_process_entry));
}

static bool lacks_any_live(const gct_survivors *survivors)
{
    for (guint i = 0; i < survivors->groups->len; i++) {
        const struct gct_survivor_group *group = survivors->groups->pdata[i];
        if (group->fates.unproven.bytes > 0 && !gct_knows_live(survivors, &group->fates))
            return true;
    }
    return false;
}

static void add_fate_notices(const gct_survivors *survivors, struct gct_result *result)
{
    const struct gct_fates *total = &survivors->total;
    struct gct_cell advice = gct_advice(survivors->context, GCT_NEED_FULL_COLLECTIONS);
    if (survivors->collections == 0)
        GCT_ADD_NOTICE(result, NO_COLLECTION_TO_SURVIVE);
    else if (total->undecided.bytes > NOTABLE_SHARE * total->allocated.bytes)
        GCT_ADD_NOTICE(result, UNDECIDED_BYTES, gct_whole_bytes_cell(total->undecided.bytes));
    if (!survivors->knows_live && !gct_knows_live(survivors, total))
        GCT_ADD_NOTICE(result, LIVE_UNKNOWN, advice);
    else if (total->unproven.bytes <= NOTABLE_SHARE * total->live.bytes &&
             !lacks_any_live(survivors))
        return;
    else if (survivors->misses_changes)
        GCT_ADD_NOTICE(result, FATES_MISSING, gct_whole_bytes_cell(total->unproven.bytes));
    else if (survivors->live_follows_teardown)
        GCT_ADD_NOTICE(result, DIED_IN_TEARDOWN, gct_whole_bytes_cell(total->unproven.bytes));
    else
        GCT_ADD_NOTICE(result, UNPROVEN_BYTES, gct_whole_bytes_cell(total->unproven.bytes), advice);
}

void gct_add_survivor_notices(const gct_survivors *survivors, struct gct_result *result)
{
    if (survivors->source != GCT_SURVIVORS_UNKNOWN) {
        add_source_notices(survivors, result);
        add_gap_notices(survivors, result);
        if (survivors->groups->len > 0)
            add_fate_notices(survivors, result);
    } else if (survivors->ignores_threads) {
        GCT_ADD_NOTICE(result, SAMPLES_WITHOUT_THREADS);
    } else {
        gct_add_absence_notice(survivors->context, GCT_NEED_SURVIVORS, GCT_NOTICE_NO_SURVIVORS,
                               result);
    }
}

void gct_report_survivors(const gct_survivors *survivors, struct gct_result *result)
{
    const struct gct_survivor_totals totals = gct_survivor_totals_of(survivors);
    const struct gct_survivor_layout layout = {.by = survivors->by, .totals = &totals};
    gct_add_survivor_facts(&layout, result);
    gct_add_survivor_table(survivors, SIZE_MAX, ROWS, result);
    if (survivors->earlier_groups->len > 0) {
        struct gct_table *table = gct_begin_earlier_table(&layout, result);
        for (guint i = 0; i < survivors->earlier_groups->len; i++) {
            const struct gct_survivor_group *group = survivors->earlier_groups->pdata[i];
            const struct gct_survivor_label label = label_of(group);
            gct_add_earlier_row(table, &layout, &label, gct_earlier_figure_of(survivors, group));
        }
        gct_end_earlier_table(table);
    }
    gct_add_survivor_notices(survivors, result);
}

void gct_report_merged_survivors(const gct_merged_survivors *merged, const GPtrArray *processes,
                                 struct gct_result *result)
{
    const struct gct_survivor_layout layout = {merged->by, &merged->totals, true,
                                               merged->rows.has_processes ? processes : NULL};
    gct_add_traces_without_data(merged->without_data, result);
    gct_add_survivor_facts(&layout, result);
    struct gct_table *table = gct_begin_survivor_table(&layout, ROWS, result);
    struct gct_table *earlier = NULL;
    for (guint i = 0; i < merged->rows.all->len; i++) {
        const struct gct_object_row *row = gct_object_row_at(&merged->rows, i);
        const struct gct_survived_sum *sum = row->sum;
        const struct gct_survivor_label label = {row->type, row->site, row->other_lines,
                                                 row->process};
        g_auto(gct_worded_stack) stack = {0};
        if (row->frames)
            stack = gct_word_stack(row->frames, false, true);
        if (sum->figures.allocated.is_known)
            gct_add_survivor_row(table, &layout,
                                 &(struct gct_survivor_row){label, stack, sum->figures,
                                                            sum->median_age, sum->p90_age,
                                                            !sum->lacks_clock});
        if (sum->earlier_live.bytes > 0) {
            earlier = earlier ? earlier : gct_begin_earlier_table(&layout, result);
            gct_add_earlier_row(earlier, &layout, &label, sum->earlier_live);
        }
    }
    if (earlier)
        gct_end_earlier_table(earlier);
    if (merged->has_partial_figures)
        GCT_ADD_NOTICE(result, PARTIAL_FIGURES);
    gct_add_merged_name_notices(merged->rows.has_addresses, merged->rows.has_mixed_lines, result);
}
