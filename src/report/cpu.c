/* The report of the `cpu` command, and of the CPU time that was not sampled. */
#include "report/cpu.h"

#include "base/units.h"
#include "report/advice.h"
#include "report/notice.h"
#include "report/profile.h"

/* Below this depth, the text of a call tree is not indented any further. */
#define MAX_INDENT 40

/* Every run leaves a little time unsampled at its end, so only this share or more gets a notice. */
#define NOTABLE_MISSED_SHARE 0.1

#define MAX_THREAD_NAMES_IN_NOTICE 3

struct gct_cell gct_cpu_share(const struct gct_cpu_samples *samples, uint64_t count)
{
    return GCT_CELL(FRACTION, f, (double)count / (double)MAX(samples->count, 1));
}

static const char *thread_name(const struct gct_context *context, uint64_t thread)
{
    return gct_names_find(context->names, GCT_NAMES_THREAD, thread, UINT64_MAX).text;
}

struct gct_table *gct_add_function_table(const struct gct_context *context,
                                         const struct gct_cpu_samples *samples,
                                         const GArray *functions, bool by_thread,
                                         struct gct_column name, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"samples", "Self"},      {"share", "Share"},   {"total_samples", "Total"},
        {"total_share", "Share"}, {"method", "Method"}, {"thread", "Thread"},
        {"thread_name", "Name"}};
    struct gct_table *table =
        gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns) - (by_thread ? 0 : 2));
    for (guint i = 0; i < functions->len; i++) {
        const struct gct_cpu_sum *sum = &g_array_index(functions, struct gct_cpu_sum, i);
        gct_table_add_row(
            table,
            (struct gct_cell[]){GCT_CELL(COUNT, u, sum->self), gct_cpu_share(samples, sum->self),
                                GCT_CELL(COUNT, u, sum->total), gct_cpu_share(samples, sum->total),
                                gct_text_cell(sum->name), GCT_CELL(ID, u, sum->thread),
                                gct_text_cell(thread_name(context, sum->thread))});
    }
    return table;
}

static void add_call_tree(const struct gct_cpu_samples *samples, const struct gct_cpu_view *view,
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
    g_autoptr(GArray) nodes = gct_cpu_call_tree(samples, view->by_thread);
    for (guint i = 0; i < nodes->len; i++) {
        const struct gct_cpu_sum *node = &g_array_index(nodes, struct gct_cpu_sum, i);
        struct gct_cell share = gct_cpu_share(samples, node->total);
        if (share.value.f < view->min_share)
            continue;
        g_autofree char *indented =
            g_strdup_printf("%*s%s", (int)MIN(node->depth, MAX_INDENT), "", node->name);
        gct_table_add_row(
            table, (struct gct_cell[]){GCT_CELL(COUNT, u, node->total), share,
                                       GCT_CELL(COUNT, u, node->self),
                                       node->thread ? GCT_CELL(ID, u, node->thread) : GCT_NO_CELL,
                                       GCT_CELL(COUNT, u, node->depth), gct_text_cell(node->name),
                                       gct_text_cell(indented)});
    }
    g_autofree char *percent = g_strdup_printf("%g%%", 100 * view->min_share);
    if (gct_table_row_count(table) < nodes->len)
        GCT_ADD_NOTICE(result, LIGHT_BRANCHES_HIDDEN, gct_text_cell(percent));
}

static void add_threads(const struct gct_context *context, const struct gct_cpu_samples *samples,
                        struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"samples", "Samples"}, {"share", "Share"}, {"thread", "Thread"}, {"thread_name", "Name"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"threads", "Threads"}, columns, G_N_ELEMENTS(columns));
    table->worst_key = "samples";
    g_autoptr(GArray) threads = gct_cpu_threads(samples);
    for (guint i = 0; i < threads->len; i++) {
        const struct gct_cpu_sum *sum = &g_array_index(threads, struct gct_cpu_sum, i);
        gct_table_add_row(table,
                          (struct gct_cell[]){GCT_CELL(COUNT, u, sum->total),
                                              gct_cpu_share(samples, sum->total),
                                              GCT_CELL(ID, u, sum->thread),
                                              gct_text_cell(thread_name(context, sum->thread))});
    }
}

static void add_unsampled_row(const struct gct_context *context, uint64_t thread, uint64_t cpu_ns,
                              const char *reason, struct gct_table *table)
{
    if (cpu_ns > 0)
        gct_table_add_row(table,
                          (struct gct_cell[]){GCT_CELL(DURATION, u, cpu_ns), gct_text_cell(reason),
                                              thread ? GCT_CELL(ID, u, thread) : GCT_NO_CELL,
                                              gct_text_cell(thread_name(context, thread))});
}

static void add_blocked_signal_notice(const struct gct_context *context,
                                      const gct_unsampled *unsampled, struct gct_result *result)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    uint64_t count = 0;
    const GArray *times = unsampled->threads.items;
    for (guint i = 0; i < times->len; i++) {
        const struct gct_unsampled_time *time = &g_array_index(times, struct gct_unsampled_time, i);
        const char *name = time->blocked_ns > 0 ? thread_name(context, time->thread) : NULL;
        count += time->blocked_ns > 0;
        if (name && names->len < MAX_THREAD_NAMES_IN_NOTICE &&
            !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, (void *)name);
    }
    bool has_names = names->len > 0;
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    g_autofree char *aside = has_names ? g_strdup_printf(" (%s)", list) : g_strdup("");
    g_autofree char *seconds =
        g_strdup_printf("%.2f", (double)unsampled->total.blocked_ns / (double)GCT_NS_PER_S);
    GCT_ADD_NOTICE(result, SAMPLER_SIGNAL_BLOCKED, GCT_CELL(COUNT, u, count), gct_text_cell(aside),
                   gct_text_cell(seconds));
}

static void add_unsampled_notices(const struct gct_context *context, const gct_unsampled *unsampled,
                                  uint64_t sample_count, struct gct_result *result)
{
    if (unsampled->total.blocked_ns > 0)
        add_blocked_signal_notice(context, unsampled, result);
    uint64_t period_ns = context->traits.sample_period_ns;
    uint64_t missed_ns = unsampled->total.missed_ns;
    double cpu_ns =
        (double)sample_count * (double)period_ns + (double)gct_unsampled_total_ns(unsampled);
    if (missed_ns > 2 * period_ns && (double)missed_ns >= NOTABLE_MISSED_SHARE * cpu_ns) {
        g_autofree char *percent = g_strdup_printf("%.0f", 100 * (double)missed_ns / cpu_ns);
        GCT_ADD_NOTICE(result, CPU_TIME_MISSED, gct_text_cell(percent));
    }
}

void gct_report_unsampled(const struct gct_context *context, const gct_unsampled *unsampled,
                          uint64_t sample_count, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"cpu_ns", "CPU time"},
                                                {"reason", "Reason"},
                                                {"thread", "Thread"},
                                                {"thread_name", "Name"}};
    uint64_t total_ns = gct_unsampled_total_ns(unsampled);
    bool is_known = context->traits.sample_period_ns > 0 || total_ns > 0;
    gct_result_add_fact(result, "unsampled_ns", total_ns ? "CPU time not sampled" : NULL,
                        is_known ? GCT_CELL(DURATION, u, total_ns) : GCT_NO_CELL);
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"unsampled", "Not sampled"}, columns, G_N_ELEMENTS(columns));
    const GArray *times = unsampled->threads.items;
    for (guint i = 0; i < times->len; i++) {
        const struct gct_unsampled_time *time = &g_array_index(times, struct gct_unsampled_time, i);
        add_unsampled_row(context, time->thread, time->blocked_ns, "signal blocked", table);
        add_unsampled_row(context, time->thread, time->missed_ns,
                          time->thread ? "missed" : "not timed", table);
    }
    table->worst_key = "cpu_ns";
    gct_table_sort(table, table->worst_key);
    add_unsampled_notices(context, unsampled, sample_count, result);
}

static void add_totals(const struct gct_context *context, const gct_profile *profile,
                       struct gct_result *result)
{
    const struct gct_cpu_samples *samples = &profile->cpu;
    uint64_t period_ns = context->traits.sample_period_ns;
    uint64_t cpu_ns = samples->count * period_ns + gct_unsampled_total_ns(profile->unsampled);
    uint64_t managed = samples->by_kind[GCT_CODE_MANAGED];
    uint64_t unknown = samples->by_kind[GCT_CODE_UNKNOWN];
    gct_result_add_fact(result, "samples", "Samples",
                        samples->is_known ? GCT_CELL(COUNT, u, samples->count) : GCT_NO_CELL);
    gct_result_add_fact(result, "cpu_ns", "CPU time",
                        period_ns > 0 ? GCT_CELL(DURATION, u, cpu_ns) : GCT_NO_CELL);
    gct_result_add_fact(result, "managed", managed ? "In managed code" : NULL,
                        GCT_CELL(COUNT, u, managed));
    gct_result_add_fact(result, "unresolved", unknown ? "In unknown code" : NULL,
                        GCT_CELL(COUNT, u, unknown));
    gct_result_add_fact(result, "waiting", NULL, GCT_CELL(COUNT, u, samples->idle));
}

void gct_add_cpu_notices(const struct gct_context *context, const gct_profile *profile,
                         struct gct_result *result)
{
    if (!profile->cpu.is_known)
        GCT_ADD_NOTICE(result, NO_CPU_SAMPLES, gct_advice(context, GCT_NEED_CPU_SAMPLES));
    add_unsampled_notices(context, profile->unsampled, profile->cpu.count, result);
    gct_add_profile_notices(context, profile, result);
}

void gct_report_cpu(const struct gct_context *context, const gct_profile *profile,
                    const struct gct_cpu_view *view, struct gct_result *result)
{
    const struct gct_cpu_samples *samples = &profile->cpu;
    add_totals(context, profile, result);
    if (view->as_tree) {
        add_call_tree(samples, view, result);
    } else {
        g_autoptr(GArray) functions = gct_cpu_functions(samples, view->by_thread);
        gct_add_function_table(context, samples, functions, view->by_thread,
                               (struct gct_column){"rows", "Functions"}, result);
    }
    add_threads(context, samples, result);
    gct_report_unsampled(context, profile->unsampled, samples->count, result);
    gct_add_cpu_notices(context, profile, result);
}
