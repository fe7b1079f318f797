/* The `cpu` analysis: turns the CPU samples of a trace into a table of where the time went. */
#include "analyze/cpu.h"

#include "format/mlpd/mlpd.h"

/* Past this depth the text of a tree indents no further. */
#define MAX_INDENT 40

static const struct gct_count *count_at(const struct gct_counts *counts, guint index)
{
    return counts->all->pdata[index];
}

static struct gct_cell share_cell(const struct gct_profile *profile, uint64_t samples)
{
    return GCT_CELL(FRACTION, f, (double)samples / (double)MAX(profile->samples.count, 1));
}

static struct gct_cell thread_name_cell(const struct gct_subject *subject, uint64_t thread)
{
    return gct_text_cell(gct_names_find(subject->names, GCT_NAMES_THREAD, thread, UINT64_MAX).text);
}

/* Samples in, and in or under, each method or each stack; `sort` is the thread, or 0. */
struct weights {
    struct gct_counts self;
    struct gct_counts total;
};

static void weigh(struct weights *weights, const struct gct_profile *profile, bool by_thread,
                  bool by_stack)
{
    gct_counts_init(&weights->self);
    gct_counts_init(&weights->total);
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    const struct gct_counts *samples = &profile->samples.by_stack;
    for (guint i = 0; i < samples->all->len; i++) {
        const struct gct_count *taken = count_at(samples, i);
        struct gct_count count = {.sort = by_thread ? taken->sort : 0, .amount = taken->amount};
        g_hash_table_remove_all(met);
        for (const struct gct_stack *frame = taken->where; frame->method; frame = frame->caller) {
            count.what = by_stack ? (const void *)frame : frame->method;
            if (frame == taken->where)
                gct_counts_add(&weights->self, count);
            if (g_hash_table_add(met, (void *)count.what))
                gct_counts_add(&weights->total, count);
        }
    }
    gct_counts_sort(&weights->total);
}

static uint64_t self_of(struct weights *weights, const struct gct_count *total)
{
    return gct_counts_add(&weights->self, (struct gct_count){total->what, NULL, total->sort, 0})
        ->amount;
}

static void clear_weights(struct weights *weights)
{
    gct_counts_clear(&weights->self);
    gct_counts_clear(&weights->total);
}

struct gct_table *gct_add_cpu_table(const struct gct_profile *profile,
                                    const struct gct_subject *subject, bool by_thread,
                                    struct gct_column name, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"samples", "Self"},      {"share", "Share"},   {"total_samples", "Total"},
        {"total_share", "Share"}, {"method", "Method"}, {"thread", "Thread"},
        {"thread_name", "Name"}};
    struct gct_table *table =
        gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns) - (by_thread ? 0 : 2));
    struct weights weights;
    weigh(&weights, profile, by_thread, false);
    for (guint i = 0; i < weights.total.all->len; i++) {
        const struct gct_count *total = count_at(&weights.total, i);
        uint64_t self = self_of(&weights, total);
        gct_table_add_row(
            table, (struct gct_cell[]){
                       GCT_CELL(COUNT, u, self), share_cell(profile, self),
                       GCT_CELL(COUNT, u, total->amount), share_cell(profile, total->amount),
                       gct_text_cell(((const struct gct_method *)total->what)->name),
                       GCT_CELL(ID, u, total->sort), thread_name_cell(subject, total->sort)});
    }
    clear_weights(&weights);
    gct_table_sort(table, "samples");
    return table;
}

static void add_branch(struct gct_table *table, const struct gct_profile *profile, uint64_t self,
                       const struct gct_count *total)
{
    const struct gct_stack *stack = total->what;
    g_autofree char *indented =
        g_strdup_printf("%*s%s", (int)MIN(stack->depth - 1, MAX_INDENT), "", stack->method->name);
    gct_table_add_row(
        table, (struct gct_cell[]){GCT_CELL(COUNT, u, total->amount),
                                   share_cell(profile, total->amount), GCT_CELL(COUNT, u, self),
                                   total->sort ? GCT_CELL(ID, u, total->sort) : GCT_NO_CELL,
                                   GCT_CELL(COUNT, u, stack->depth - 1),
                                   gct_text_cell(stack->method->name), gct_text_cell(indented)});
}

/* Depth first, the heaviest branch first. */
static void add_tree(const struct gct_profile *profile, const struct gct_cpu_options *options,
                     struct gct_result *result)
{
    static const struct gct_column columns[] = {{"total_samples", "Total"},
                                                {"total_share", "Share"},
                                                {"samples", "Self"},
                                                {"thread", "Thread"},
                                                {"depth", NULL},
                                                {"method", NULL},
                                                {NULL, "Method"}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"rows", "Call tree"},
                                                   columns, G_N_ELEMENTS(columns));
    table->is_whole = table->hides_empty_columns = true;
    struct weights weights;
    weigh(&weights, profile, options->by_thread, true);
    /* Each branch's callees, the lightest first, so that they come off a stack the other way. */
    g_autoptr(GHashTable) callees = gct_groups_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    uint64_t hidden = 0;
    for (guint i = weights.total.all->len; i-- > 0;) {
        struct gct_count *total = weights.total.all->pdata[i];
        const struct gct_stack *caller = ((const struct gct_stack *)total->what)->caller;
        if (share_cell(profile, total->amount).value.f < options->least_share) {
            hidden++;
        } else if (!caller->method) {
            g_ptr_array_add(pending, total);
        } else {
            gct_group(
                callees,
                gct_counts_add(&weights.total, (struct gct_count){caller, NULL, total->sort, 0}),
                total);
        }
    }
    while (pending->len > 0) {
        const struct gct_count *total = g_ptr_array_steal_index(pending, pending->len - 1);
        add_branch(table, profile, self_of(&weights, total), total);
        GPtrArray *below = g_hash_table_lookup(callees, total);
        if (below)
            g_ptr_array_extend(pending, below, NULL, NULL);
    }
    clear_weights(&weights);
    if (hidden > 0)
        gct_result_add_notice(result, "branches under %g%% are left out; --top all shows them",
                              100 * options->least_share);
}

static void add_threads(const struct gct_profile *profile, const struct gct_subject *subject,
                        struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"samples", "Samples"}, {"share", "Share"}, {"thread", "Thread"}, {"thread_name", "Name"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"threads", "Threads"}, columns, G_N_ELEMENTS(columns));
    table->worst_key = "samples";
    struct gct_counts threads;
    gct_counts_init(&threads);
    for (guint i = 0; i < profile->samples.by_stack.all->len; i++) {
        const struct gct_count *taken = count_at(&profile->samples.by_stack, i);
        gct_counts_add(&threads, (struct gct_count){.sort = taken->sort, .amount = taken->amount});
    }
    gct_counts_sort(&threads);
    for (guint i = 0; i < threads.all->len; i++) {
        const struct gct_count *thread = count_at(&threads, i);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(COUNT, u, thread->amount),
                                                     share_cell(profile, thread->amount),
                                                     GCT_CELL(ID, u, thread->sort),
                                                     thread_name_cell(subject, thread->sort)});
    }
    gct_counts_clear(&threads);
}

static void add_summary(const struct gct_profile *profile, const struct gct_subject *subject,
                        struct gct_result *result)
{
    const struct gct_samples *samples = &profile->samples;
    uint64_t period_ns = gct_sample_period_ns(subject);
    bool is_known = period_ns > 0 || gct_trace_has(subject, GCT_EV_cpu_sample);
    uint64_t cpu_ns = samples->count * period_ns + gct_unsampled_total_ns(profile->unsampled);
    gct_result_add_fact(result, "samples", "Samples",
                        is_known ? GCT_CELL(COUNT, u, samples->count) : GCT_NO_CELL);
    gct_result_add_fact(result, "cpu_ns", "CPU time",
                        period_ns > 0 ? GCT_CELL(DURATION, u, cpu_ns) : GCT_NO_CELL);
    gct_result_add_fact(result, "managed",
                        samples->by_kind[GCT_CODE_MANAGED] ? "In managed code" : NULL,
                        GCT_CELL(COUNT, u, samples->by_kind[GCT_CODE_MANAGED]));
    gct_result_add_fact(result, "unresolved",
                        samples->by_kind[GCT_CODE_UNKNOWN] ? "In unknown code" : NULL,
                        GCT_CELL(COUNT, u, samples->by_kind[GCT_CODE_UNKNOWN]));
    gct_result_add_fact(result, "waiting", NULL, GCT_CELL(COUNT, u, samples->waiting));
    if (!is_known)
        gct_result_add_notice(result, "no CPU samples were recorded; `%s` records them",
                              gct_is_from_mlpd(subject->reader) ? "--profile=log:sample"
                                                                : "record --cpu");
}

void gct_analyze_cpu(const struct gct_subject *subject, const struct gct_cpu_options *options,
                     struct gct_result *result)
{
    struct gct_profile *profile =
        gct_profile_take(subject, &(struct gct_profile_plan){.samples = true});
    add_summary(profile, subject, result);
    if (options->as_tree)
        add_tree(profile, options, result);
    else
        gct_add_cpu_table(profile, subject, options->by_thread,
                          (struct gct_column){"rows", "Functions"}, result);
    add_threads(profile, subject, result);
    gct_unsampled_report(profile->unsampled, subject, profile->samples.count, result);
    gct_profile_add_notices(profile, subject, result);
    gct_profile_free(profile);
}
