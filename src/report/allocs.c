/* The report of the `allocs` command. */
#include "report/allocs.h"

#include "report/absence.h"
#include "report/notice.h"
#include "report/process_cells.h"
#include "report/profile.h"
#include "report/source_cells.h"
#include "trace/sites.h"

struct gct_cell gct_allocation_share(const struct gct_allocations *allocations,
                                     const struct gct_allocation_group *group)
{
    return GCT_CELL(FRACTION, f, (double)group->bytes / (double)MAX(allocations->bytes, 1));
}

/* clang-format off */
#define TOTAL_COLUMNS {"bytes", "Bytes"}, {"share", "Share"}, {"count", "Objects"}
#define GROUP_COLUMNS TOTAL_COLUMNS, {"type", "Type"}
#define CODE_COLUMNS TOTAL_COLUMNS, GCT_TYPE_COLUMNS("Largest type"), GCT_SITE_COLUMNS
/* clang-format on */
#define GROUP_CELLS(allocations, group)                                           \
    GCT_CELL(BYTES, u, (group)->bytes), gct_allocation_share(allocations, group), \
        GCT_CELL(COUNT, u, (group)->count), gct_text_cell((group)->type)

static void add_thread_row(struct gct_table *table, const struct gct_allocations *allocations,
                           const struct gct_allocation_group *group)
{
    gct_table_add_row(
        table, (struct gct_cell[]){GROUP_CELLS(allocations, group),
                                   group->thread ? GCT_CELL(ID, u, group->thread) : GCT_NO_CELL,
                                   gct_text_cell(group->thread_name)});
}

static void add_code_row(struct gct_table *table, const struct gct_allocations *allocations,
                         const struct gct_allocation_group *group, const gct_worded_stack *stack)
{
    g_auto(gct_worded_site) site =
        gct_word_site(group->code.site, GCT_UNKNOWN_SITE, group->other_lines);
    gct_table_add_row(table,
                      (struct gct_cell[]){GROUP_CELLS(allocations, group),
                                          gct_text_cell(gct_type_beside(group->type, group->site)),
                                          GCT_SITE_CELLS(site, true),
                                          GCT_CELL(TEXT_LIST, list, &stack->frames),
                                          gct_text_cell(stack->text)});
}

static void add_row(struct gct_table *table, const struct gct_allocations *allocations,
                    const struct gct_allocation_group *group, const gct_worded_stack *stack)
{
    if (gct_is_by_code(allocations->by))
        add_code_row(table, allocations, group, stack);
    else
        add_thread_row(table, allocations, group);
}

static struct gct_table *add_empty_table(enum gct_allocs_by by, struct gct_column name,
                                         struct gct_result *result)
{
    static const struct gct_column by_type[] = {GROUP_COLUMNS};
    static const struct gct_column by_site[] = {TOTAL_COLUMNS, GCT_TYPE_COLUMNS("Type"),
                                                GCT_SITE_COLUMNS};
    static const struct gct_column by_line[] = {CODE_COLUMNS};
    static const struct gct_column by_stack[] = {CODE_COLUMNS, GCT_STACK_COLUMNS};
    static const struct gct_column by_thread[] = {
        GROUP_COLUMNS, {"thread", "Thread"}, {"thread_name", "Name"}};
    static const struct {
        const struct gct_column *columns;
        size_t count;
    } layouts[GCT_ALLOCS_GROUPINGS] = {
        [GCT_ALLOCS_BY_TYPE] = {by_type, G_N_ELEMENTS(by_type)},
        [GCT_ALLOCS_BY_SITE] = {by_site, G_N_ELEMENTS(by_site)},
        [GCT_ALLOCS_BY_THREAD] = {by_thread, G_N_ELEMENTS(by_thread)},
        [GCT_ALLOCS_BY_LINE] = {by_line, G_N_ELEMENTS(by_line)},
        [GCT_ALLOCS_BY_STACK] = {by_stack, G_N_ELEMENTS(by_stack)},
    };
    struct gct_table *table =
        gct_result_add_table(result, name, layouts[by].columns, layouts[by].count);
    if (by == GCT_ALLOCS_BY_STACK)
        table->notes[0].key = GCT_CALLERS_KEY;
    return table;
}

struct gct_table *gct_add_allocation_table(const struct gct_allocations *allocations,
                                           size_t max_rows, struct gct_column name,
                                           struct gct_result *result)
{
    struct gct_table *table = add_empty_table(allocations->by, name, result);
    for (size_t i = 0; i < MIN(allocations->groups->len, max_rows); i++) {
        const struct gct_allocation_group *group = gct_allocation_group_at(allocations, i);
        g_auto(gct_worded_stack) stack = {0};
        if (allocations->by == GCT_ALLOCS_BY_STACK && !result->omits_stacks)
            stack = gct_word_attributed_stack(allocations->names, group->code, true);
        add_row(table, allocations, group, &stack);
    }
    return table;
}

/* `shows_stacks` is for a view that splits the figures by stack, so that it needs every stack to be
 * exact. */
static void add_notices(const struct gct_context *context,
                        const struct gct_allocations *allocations, bool shows_stacks,
                        struct gct_result *result)
{
    if (allocations->batched_bytes > 0)
        GCT_ADD_NOTICE(result, BATCHES);
    if (allocations->by == GCT_ALLOCS_BY_LINE && gct_has_allocation_sites(allocations) &&
        !allocations->has_lines)
        GCT_ADD_NOTICE(result, NO_LINES);
    if (allocations->sites_come_from_calls) {
        GCT_ADD_NOTICE(result, SITES_FROM_CALLS);
        return;
    }
    if (!allocations->is_known) {
        gct_add_absence_notice(context, GCT_NEED_ALLOCATIONS, GCT_NOTICE_NO_ALLOCATIONS, result);
        return;
    }
    bool needs_stacks = gct_needs_stacks(context->names, allocations->by);
    if (needs_stacks && allocations->counts_alloc_events)
        GCT_ADD_NOTICE(result, NO_ALLOCATION_STACKS, gct_advice(context, GCT_NEED_EVERY_STACK));
    if (allocations->misses_gc_level)
        GCT_ADD_NOTICE(result, ALLOCATIONS_AT_GC_LEVEL);
    if (allocations->is_estimated)
        GCT_ADD_NOTICE(result, ALLOCATIONS_ESTIMATED,
                       gct_advice(context, needs_stacks || shows_stacks ? GCT_NEED_EVERY_STACK
                                                                        : GCT_NEED_EVERY_OBJECT));
}

void gct_add_allocation_notices(const struct gct_context *context,
                                const struct gct_allocations *allocations,
                                struct gct_result *result)
{
    add_notices(context, allocations, false, result);
}

void gct_add_allocation_stack_notices(const struct gct_context *context, const gct_profile *profile,
                                      struct gct_result *result)
{
    const struct gct_allocations *totals = profile->allocations[GCT_ALLOCS_BY_TYPE];
    struct gct_cell advice = gct_advice(context, GCT_NEED_EVERY_STACK);
    add_notices(context, totals, true, result);
    if (!totals->is_known)
        return;
    if (profile->allocation_stacks_are_estimated && !totals->is_estimated)
        GCT_ADD_NOTICE(result, ALLOCATION_SPLIT_ESTIMATED, advice);
    else if (profile->allocation_stacks_come_from_calls)
        GCT_ADD_NOTICE(result, STACKS_FROM_CALLS);
    else if (!gct_trace_has(context, GCT_EV_alloc_sample))
        GCT_ADD_NOTICE(result, NO_ALLOCATION_STACKS, advice);
}

static void add_totals(const struct gct_allocations *allocations, bool has_batches,
                       struct gct_result *result)
{
    bool is_known = allocations->is_known;
    bool is_estimated = allocations->is_estimated;
    gct_result_add_fact(result, "count", "Objects",
                        is_known ? GCT_CELL(COUNT, u, allocations->count) : GCT_NO_CELL);
    gct_result_add_fact(result, "bytes", "Bytes",
                        is_known ? GCT_CELL(BYTES, u, allocations->bytes) : GCT_NO_CELL);
    gct_result_add_fact(result, "estimated", is_estimated ? "Estimated" : NULL,
                        GCT_CELL(BOOL, u, is_estimated));
    gct_result_add_fact(result, "samples", is_estimated ? "From samples" : NULL,
                        GCT_CELL(COUNT, u, allocations->samples));
    if (has_batches)
        gct_result_add_fact(result, "batched_bytes",
                            allocations->batched_bytes ? "Taken in batches" : NULL,
                            GCT_CELL(BYTES, u, allocations->batched_bytes));
}

#define ROWS ((struct gct_column){"rows", "Allocations"})

void gct_report_allocs(const struct gct_context *context, const struct gct_allocations *allocations,
                       struct gct_result *result)
{
    add_totals(allocations, gct_types_have_sites(context->names), result);
    gct_add_allocation_table(allocations, SIZE_MAX, ROWS, result);
    gct_add_allocation_notices(context, allocations, result);
}

void gct_report_merged_allocs(const gct_merged_allocations *merged, const GPtrArray *processes,
                              struct gct_result *result)
{
    gct_add_traces_without_data(merged->without_data, result);
    add_totals(&merged->totals, merged->types_have_sites, result);
    struct gct_table *table = add_empty_table(merged->totals.by, ROWS, result);
    table->hides_empty_columns = true;
    gct_add_process_columns(table, merged->rows.has_processes ? processes : NULL);
    for (size_t i = 0; i < merged->rows.all->len; i++) {
        const struct gct_object_row *row = gct_object_row_at(&merged->rows, i);
        const struct gct_allocated_sum *sum = row->sum;
        const struct gct_allocation_group group = {.type = row->type,
                                                   .site = gct_name_of(row->site),
                                                   .code.site = row->site,
                                                   .other_lines = row->other_lines,
                                                   .thread = row->thread,
                                                   .thread_name = row->thread_name,
                                                   .count = sum->count,
                                                   .bytes = sum->bytes};
        g_auto(gct_worded_stack) stack = {0};
        if (row->frames)
            stack = gct_word_stack(row->frames, false, true);
        gct_set_row_process(table, row->process);
        add_row(table, &merged->totals, &group, &stack);
    }
    gct_add_merged_name_notices(merged->rows.has_addresses, merged->rows.has_mixed_lines, result);
}
