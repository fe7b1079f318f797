/* Labels the keys of each series, with the rows that the commands have for them. */
#include "report/page/slices.h"

#include "report/allocs.h"
#include "report/cpu.h"
#include "report/page/flames.h"
#include "report/survivors.h"

#define NO_NAME ((struct gct_column){"labels", NULL})

static void add_series(struct gct_page_slices *page, const gct_sliced_sums *sums,
                       struct gct_page_series series)
{
    series.sums = sums;
    g_array_append_val(page->series, series);
}

static void add_allocations(struct gct_page_slices *page, const gct_sliced_sums *sums,
                            const char *key, const struct gct_allocations *allocations)
{
    guint count = allocations->parts->len;
    g_autoptr(GArray) parts = g_array_copy(allocations->parts);
    GArray *groups = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uint32_t)), count);
    for (guint i = 0; i < count; i++) {
        const struct gct_allocation_group *part =
            &g_array_index(allocations->parts, struct gct_allocation_group, i);
        g_array_index(parts, struct gct_allocation_group, part->part_number) = *part;
        g_array_index(groups, uint32_t, part->part_number) = part->group_number;
    }
    struct gct_allocations by_part = *allocations;
    by_part.groups = parts;
    add_series(page, sums,
               (struct gct_page_series){
                   .key = key,
                   .sum_names = "bytes objects object_fractions",
                   .labels = gct_add_allocation_table(&by_part, SIZE_MAX, NO_NAME, page->result),
                   .groups = groups});
}

/* Returns the table of the tree's frames. */
static const struct gct_table *add_stacks(struct gct_page_slices *page, const gct_sliced_sums *sums,
                                          const char *key, const gct_stack_tree *tree,
                                          GPtrArray *(*label)(const struct gct_methods *frames))
{
    g_autoptr(GPtrArray) labels = label(tree->methods);
    const struct gct_table *frames =
        gct_add_frame_table(tree->methods, labels, NO_NAME, page->result);
    GArray *nodes = g_array_new(FALSE, TRUE, sizeof(struct gct_series_node));
    g_array_set_size(nodes, tree->stacks->len);
    for (guint i = 1; i < tree->stacks->len; i++) {
        const struct gct_stack *stack = tree->stacks->pdata[i];
        g_array_index(nodes, struct gct_series_node, i) =
            (struct gct_series_node){stack->caller->index, stack->method->index};
    }
    add_series(page, sums,
               (struct gct_page_series){
                   .key = key, .sum_names = "amount", .labels = frames, .nodes = nodes});
    return frames;
}

static void add_all_allocations(struct gct_page_slices *page, const gct_profile *profile)
{
    const struct gct_allocations *types = profile->allocations[GCT_ALLOCS_BY_TYPE];
    const struct gct_allocations *sites = profile->allocations[GCT_ALLOCS_BY_SITE];
    if (types->groups->len > 0)
        add_allocations(page, page->source->series[GCT_SERIES_TYPES], "types", types);
    if (!gct_has_allocation_sites(sites))
        return;
    add_allocations(page, page->source->series[GCT_SERIES_SITES], "sites", sites);
    const struct gct_table *frames =
        add_stacks(page, page->source->series[GCT_SERIES_ALLOCATION_STACKS], "allocation_stacks",
                   profile->stacks, gct_label_allocating_frames);
    /* Otherwise the samples are the totals, and need no scaling. */
    if (types->counts_alloc_events)
        add_series(page, page->source->series[GCT_SERIES_SAMPLED_TYPES],
                   (struct gct_page_series){
                       .key = "sampled_types", .sum_names = "bytes estimates", .labels = frames});
}

static void add_threads(struct gct_page_slices *page)
{
    static const struct gct_column columns[] = {{"role", NULL}};
    struct gct_table *table =
        gct_result_add_table(page->result, NO_NAME, columns, G_N_ELEMENTS(columns));
    const GArray *threads = page->source->cpu.thread_ids.items;
    for (guint i = 0; i < threads->len; i++) {
        enum gct_role role =
            i == 0 ? GCT_ROLE_RECORDER
                   : gct_role_of_thread(page->source->context, g_array_index(threads, uint64_t, i));
        gct_table_add_row(table, (struct gct_cell[]){gct_text_cell(gct_word_role(role))});
    }
    add_series(
        page, page->source->series[GCT_SERIES_THREADS],
        (struct gct_page_series){.key = "threads",
                                 .sum_names = "program collector JIT recorder missed_ns blocked_ns",
                                 .labels = table});
}

static void add_cpu(struct gct_page_slices *page, const struct gct_cpu_samples *samples)
{
    add_threads(page);
    if (samples->count == 0)
        return;
    g_autoptr(GArray) functions = gct_cpu_functions(samples, false);
    add_series(page, page->source->series[GCT_SERIES_FUNCTIONS],
               (struct gct_page_series){.key = "functions",
                                        .sum_names = "samples total_samples",
                                        .labels = gct_add_function_table(functions, false, NULL,
                                                                         NO_NAME, page->result)});
    if (gct_cpu_has_lines(samples)) {
        g_autoptr(GArray) lines = gct_cpu_sites(samples, true);
        add_series(page, page->source->series[GCT_SERIES_LINES],
                   (struct gct_page_series){
                       .key = "lines",
                       .sum_names = "samples collector_samples jit_samples",
                       .labels = gct_add_cpu_site_table(lines, true, NULL, NO_NAME, page->result)});
    }
    add_stacks(page, page->source->series[GCT_SERIES_CPU_STACKS], "cpu_stacks", samples->tree,
               gct_label_cpu_frames);
}

/* Returns a row for a part, with a figure in each column that the trace can fill. */
static struct gct_survivor_group group_of_part(const gct_survivors *survivors,
                                               const struct gct_survivor_part *part)
{
    struct gct_attribution code =
        gct_is_by_code(survivors->by) ? *part->code : (struct gct_attribution){0};
    return (struct gct_survivor_group){.type = part->type,
                                       .site = gct_name_of(code.site),
                                       .code = code,
                                       .fates = {.allocated = {1, 0}}};
}

static void add_survivors(struct gct_page_slices *page, const char *key,
                          struct gct_page_survivors survivors)
{
    const GArray *parts = survivors.slices->parts.items;
    gct_survivors by_part = *survivors.sums;
    g_autoptr(GPtrArray) rows = by_part.groups = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) numbers = gct_group_table_new();
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < parts->len; i++) {
        struct gct_survivor_group row =
            group_of_part(&by_part, &g_array_index(parts, struct gct_survivor_part, i));
        g_ptr_array_add(rows, g_memdup2(&row, sizeof row));
        struct gct_group_key group =
            gct_group_key_of(by_part.context->names, by_part.by, row.type, row.code);
        if (!g_hash_table_contains(numbers, &group))
            g_hash_table_insert(numbers, g_memdup2(&group, sizeof group), GUINT_TO_POINTER(i));
        uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, &group));
        g_array_append_val(groups, number);
    }
    add_series(
        page, survivors.slices->fates,
        (struct gct_page_series){
            .key = key,
            .sum_names = "survived allocated promoted live undecided unproven unseen variance",
            .labels = gct_add_survivor_table(&by_part, SIZE_MAX, NO_NAME, page->result),
            .groups = groups});
}

/* Adds the constants of the rules in analyze/survivors/result.h. */
static void add_survivor_facts(const gct_survivors *survivors, const char *resolution,
                               const char *unseen_resolution, const char *unproven_per_live,
                               struct gct_result *facts)
{
    gct_result_add_fact(facts, resolution, NULL, GCT_CELL(FLOAT, f, survivors->resolution));
    gct_result_add_fact(facts, unseen_resolution, NULL,
                        survivors->estimates_unseen ? GCT_CELL(FLOAT, f, survivors->live_resolution)
                                                    : GCT_NO_CELL);
    gct_result_add_fact(facts, unproven_per_live, NULL,
                        GCT_CELL(COUNT, u, gct_unproven_per_live(survivors)));
}

static void add_all_survivors(struct gct_page_slices *page,
                              const struct gct_page_analyses *analyses, struct gct_result *facts)
{
    struct gct_page_survivors by_site = analyses->survivors_by_site;
    struct gct_page_survivors by_type = analyses->survivors_by_type;
    if (by_site.sums->groups->len == 0 && by_type.sums->groups->len == 0)
        return;
    if (by_site.sums->has_sites)
        add_survivors(page, "survivor_sites", by_site);
    if (gct_has_rows_by_type(by_type.sums))
        add_survivors(page, "survivor_types", by_type);
    const gct_survivor_slices *drawn = (by_site.sums->has_sites ? by_site : by_type).slices;
    add_stacks(page, drawn->stacks, "survivor_stacks", drawn->tree, gct_label_allocating_frames);
    add_survivor_facts(by_site.sums, "site_resolution", "site_unseen_resolution",
                       "site_unproven_per_live", facts);
    add_survivor_facts(by_type.sums, "type_resolution", "type_unseen_resolution",
                       "type_unproven_per_live", facts);
}

static void add_facts(const struct gct_page_analyses *analyses,
                      const struct gct_invocation *invocation, struct gct_result *result)
{
    bool has_sites =
        gct_has_allocation_sites(analyses->summary->profile->allocations[GCT_ALLOCS_BY_SITE]);
    const gct_survivors *survivors = analyses->survivors_by_type.sums;
    bool survivors_are_by_site = survivors->has_sites || survivors->by == GCT_ALLOCS_BY_SITE;
    /* Each gives the first table of its section. */
    const struct gct_command_parts commands[] = {
        {.name = "allocs", .options = has_sites ? "--by site" : "--by type"},
        {.name = "survivors", .options = survivors_are_by_site ? "--by site" : "--by type"},
        {.name = "cpu"},
        {.name = "pauses"}};
    const struct gct_context *context = invocation->context;
    const struct gct_scope *scope = &context->scope;
    /* The page adds the bounds of the selection to each command. */
    struct gct_context unbounded = *context;
    unbounded.scope = GCT_WHOLE_TRACE;
    unbounded.scope.threads = scope->threads;
    unbounded.scope.thread_count = scope->thread_count;
    struct gct_invocation without_bounds = *invocation;
    without_bounds.context = &unbounded;
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *line = gct_analysis_line(&without_bounds, commands[i]);
        gct_result_add_fact(result, commands[i].name, NULL, gct_text_cell(line));
    }
    if (scope->first_entry > 0)
        gct_result_add_fact(result, "first_entry", NULL, GCT_CELL(ID, u, scope->first_entry));
    if (scope->last_entry < UINT64_MAX)
        gct_result_add_fact(result, "last_entry", NULL, GCT_CELL(ID, u, scope->last_entry));
    gct_result_add_fact(result, "sample_period_ns", NULL,
                        GCT_CELL(DURATION, u, context->traits.sample_period_ns));
    gct_result_add_fact(result, "samples_every_allocation", NULL,
                        GCT_CELL(BOOL, u, context->traits.samples_every_allocation));
}

struct gct_page_slices gct_label_slices(const struct gct_page_analyses *analyses,
                                        const struct gct_invocation *invocation,
                                        struct gct_result *facts)
{
    const gct_slices *slices = analyses->slices;
    const gct_profile *profile = analyses->summary->profile;
    struct gct_page_slices page = {
        slices, g_array_new(FALSE, FALSE, sizeof(struct gct_page_series)), gct_result_new()};
    if (!slices)
        return page;
    add_facts(analyses, invocation, facts);
    static const struct gct_column columns[] = {{"name", NULL}};
    add_series(
        &page, slices->series[GCT_SERIES_TOTALS],
        (struct gct_page_series){.key = "totals",
                                 .sum_names = "type_samples site_samples gc_level_ns pauses",
                                 .labels = gct_result_add_table(page.result, NO_NAME, columns, 1)});
    add_all_allocations(&page, profile);
    add_cpu(&page, &profile->cpu);
    add_all_survivors(&page, analyses, facts);
    return page;
}

void gct_page_slices_clear(struct gct_page_slices *slices)
{
    for (guint i = 0; i < slices->series->len; i++) {
        struct gct_page_series *series = &g_array_index(slices->series, struct gct_page_series, i);
        g_clear_pointer(&series->groups, g_array_unref);
        g_clear_pointer(&series->nodes, g_array_unref);
    }
    g_clear_pointer(&slices->series, g_array_unref);
    g_clear_pointer(&slices->result, gct_result_free);
}
