/* The report of the `cpu` command, and of the CPU time that was not sampled. */
#include "report/cpu.h"

#include "base/units.h"
#include "report/absence.h"
#include "report/notice.h"
#include "report/profile.h"

/* Every run leaves a little time unsampled at its end, so only this share or more gets a notice. */
#define NOTABLE_MISSED_SHARE 0.1

#define MAX_THREAD_NAMES_IN_NOTICE 3

struct gct_cell gct_cpu_share(const struct gct_cpu_samples *samples, uint64_t count)
{
    return GCT_CELL(FRACTION, f, (double)count / (double)MAX(samples->count, 1));
}

static void add_role_notices(const struct gct_cpu_samples *samples, const struct gct_cpu_time *time,
                             struct gct_result *result)
{
    if (samples->count > 0 && !time->is_divisible)
        GCT_ADD_NOTICE(result, CPU_TIME_NOT_DIVIDED);
    else if (samples->by_kind[GCT_CODE_MANAGED] > 0 && !samples->states_roles)
        GCT_ADD_NOTICE(result, ROLES_NOT_STATED);
}

void gct_report_cpu_roles(const struct gct_cpu_samples *samples, const struct gct_cpu_time *time,
                          struct gct_column name, struct gct_result *result)
{
    gct_add_role_table(time, samples->is_known, name, result);
    add_role_notices(samples, time, result);
}

static void add_blocked_signal_notice(const gct_unsampled *unsampled, struct gct_result *result)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    uint64_t count = 0;
    const GArray *times = unsampled->threads.items;
    for (guint i = 0; i < times->len; i++) {
        const struct gct_unsampled_time *time = &g_array_index(times, struct gct_unsampled_time, i);
        const char *name = time->blocked_ns > 0 ? time->thread_name : NULL;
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
        add_blocked_signal_notice(unsampled, result);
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
    gct_add_unsampled_table(
        unsampled, context->traits.sample_period_ns > 0 || gct_unsampled_total_ns(unsampled) > 0,
        result);
    add_unsampled_notices(context, unsampled, sample_count, result);
}

void gct_add_cpu_notices(const struct gct_context *context, const gct_profile *profile,
                         struct gct_result *result)
{
    if (!profile->cpu.is_known ||
        (profile->cpu.count == 0 && gct_describe_gap(context, GCT_FAMILY_BIT(CPU))))
        gct_add_absence_notice(context, GCT_NEED_CPU_SAMPLES, GCT_NOTICE_NO_CPU_SAMPLES, result);
    add_unsampled_notices(context, profile->unsampled, profile->cpu.count, result);
    gct_add_profile_notices(context, profile, result);
}

static void add_view_notices(const struct gct_context *context, const gct_profile *profile,
                             const struct gct_cpu_view *view, struct gct_result *result)
{
    const struct gct_cpu_samples *samples = &profile->cpu;
    if (view->by == GCT_CPU_BY_LINE && samples->count > 0 && !gct_cpu_has_lines(samples))
        GCT_ADD_NOTICE(result, NO_LINES);
    const struct gct_cpu_time time = gct_divide_cpu_time(samples, profile->unsampled);
    add_role_notices(samples, &time, result);
    add_unsampled_notices(context, profile->unsampled, samples->count, result);
    gct_add_cpu_notices(context, profile, result);
}

static GArray *rows_of(const struct gct_cpu_samples *samples, const struct gct_cpu_view *view)
{
    if (view->as_tree)
        return gct_cpu_call_tree(samples, view->by == GCT_CPU_BY_THREAD);
    if (view->by == GCT_CPU_BY_STACK)
        return gct_cpu_stacks(samples);
    if (gct_is_by_site_or_line(view))
        return gct_cpu_sites(samples, view->by == GCT_CPU_BY_LINE);
    return gct_cpu_functions(samples, view->by == GCT_CPU_BY_THREAD);
}

void gct_report_cpu(const struct gct_context *context, const gct_profile *profile,
                    const struct gct_cpu_view *view, struct gct_result *result)
{
    const struct gct_cpu_totals totals = gct_cpu_totals_of(&profile->cpu, profile->unsampled);
    g_autoptr(GArray) rows = rows_of(&profile->cpu, view);
    g_autoptr(GArray) threads = gct_cpu_threads(&profile->cpu);
    gct_add_cpu_tables(&(struct gct_cpu_tables){.view = view,
                                                .totals = &totals,
                                                .rows = rows,
                                                .threads = threads,
                                                .unsampled = profile->unsampled},
                       result);
    add_view_notices(context, profile, view, result);
}

void gct_report_merged_cpu(const gct_merged_cpu *merged, const GPtrArray *processes,
                           struct gct_result *result)
{
    const struct gct_cpu_rows *rows = &merged->rows;
    gct_add_traces_without_data(merged->without_data, result);
    gct_add_cpu_tables(&(struct gct_cpu_tables){.view = &merged->view,
                                                .totals = &merged->totals,
                                                .rows = rows->all,
                                                .threads = rows->threads,
                                                .unsampled = merged->unsampled,
                                                .processes = rows->has_processes ? processes : NULL,
                                                .is_merged = true},
                       result);
    if (merged->traces_without_rate > 0 && merged->sampled_traces > 1)
        GCT_ADD_NOTICE(result, RATES_UNKNOWN, GCT_CELL(COUNT, u, merged->traces_without_rate));
    else if (merged->shortest_period_ns != merged->longest_period_ns)
        GCT_ADD_NOTICE(result, RATES_DIFFER, GCT_CELL(DURATION, u, merged->shortest_period_ns),
                       GCT_CELL(DURATION, u, merged->longest_period_ns));
    gct_add_merged_name_notices(rows->has_addresses, rows->has_mixed_lines, result);
}
