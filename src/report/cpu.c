/* The report of the `cpu` command, and of the CPU time that was not sampled. */
#include "report/cpu.h"

#include "base/units.h"
#include "report/absence.h"
#include "report/notice.h"
#include "report/profile.h"
#include "report/source_cells.h"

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

/* Returns the place where a function begins, such as "lexer.c:12", or NULL. The caller frees it. */
static char *word_source(const struct gct_location *location)
{
    if (!location || !location->file)
        return NULL;
    g_autofree char *file = g_path_get_basename(location->file);
    return location->start_line > 0 ? g_strdup_printf("%s:%u", file, location->start_line)
                                    : g_steal_pointer(&file);
}

static struct gct_cell start_line_cell(const struct gct_location *location)
{
    return location && location->start_line > 0 ? GCT_CELL(ID, u, location->start_line)
                                                : GCT_NO_CELL;
}

struct gct_table *gct_add_function_table(const struct gct_context *context,
                                         const struct gct_cpu_samples *samples,
                                         const GArray *functions, bool by_thread,
                                         struct gct_column name, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"samples", "Self"},      {"share", "Share"}, {"total_samples", "Total"},
        {"total_share", "Share"}, {NULL, "Source"},   {"method", "Method"},
        {"file", NULL},           {"line", NULL},     {"thread", "Thread"},
        {"thread_name", "Name"}};
    struct gct_table *table =
        gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns) - (by_thread ? 0 : 2));
    table->hides_empty_columns = true;
    for (guint i = 0; i < functions->len; i++) {
        const struct gct_cpu_sum *sum = &g_array_index(functions, struct gct_cpu_sum, i);
        g_autofree char *source = word_source(sum->location);
        gct_table_add_row(
            table,
            (struct gct_cell[]){GCT_CELL(COUNT, u, sum->self), gct_cpu_share(samples, sum->self),
                                GCT_CELL(COUNT, u, sum->total), gct_cpu_share(samples, sum->total),
                                gct_text_cell(source), gct_text_cell(sum->name),
                                gct_file_cell(sum->location), start_line_cell(sum->location),
                                GCT_CELL(ID, u, sum->thread),
                                gct_text_cell(thread_name(context, sum->thread))});
    }
    return table;
}

/* A count that the text output shows only if some row has it. */
static struct gct_cell shown_count(uint64_t count)
{
    return count > 0 ? GCT_CELL(COUNT, u, count) : GCT_NO_CELL;
}

struct gct_table *gct_add_cpu_site_table(const struct gct_cpu_samples *samples, bool by_line,
                                         struct gct_column name, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"samples", "Samples"}, {"share", "Share"},     {"collector_samples", NULL},
        {"jit_samples", NULL},  {NULL, "In collector"}, {NULL, "In JIT"},
        {"method", NULL},       GCT_SITE_COLUMNS};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    g_autoptr(GArray) sites = gct_cpu_sites(samples, by_line);
    for (guint i = 0; i < sites->len; i++) {
        const struct gct_cpu_site *sum = &g_array_index(sites, struct gct_cpu_site, i);
        const char *function = gct_function_name(sum->line);
        g_auto(gct_worded_site) site = gct_word_site(sum->line->location, function, sum->lines - 1);
        site.name = by_line ? site.name : function;
        gct_table_add_row(
            table,
            (struct gct_cell[]){
                GCT_CELL(COUNT, u, sum->samples), gct_cpu_share(samples, sum->samples),
                GCT_CELL(COUNT, u, sum->collector_samples), GCT_CELL(COUNT, u, sum->jit_samples),
                shown_count(sum->collector_samples), shown_count(sum->jit_samples),
                gct_text_cell(function), GCT_SITE_CELLS(site, true)});
    }
    return table;
}

static void add_sites(const struct gct_cpu_samples *samples, bool by_line,
                      struct gct_result *result)
{
    gct_add_cpu_site_table(samples, by_line,
                           (struct gct_column){"rows", by_line ? "Lines" : "Sites"}, result);
    if (by_line && samples->count > 0 && !gct_cpu_has_lines(samples))
        GCT_ADD_NOTICE(result, NO_LINES);
}

static gct_worded_stack word_stack(const struct gct_stack *stack)
{
    /* These stand in for the frames that have only a name. */
    struct gct_location *plain = g_new(struct gct_location, stack->depth);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (; stack->method; stack = stack->caller) {
        const struct gct_method *frame = stack->method;
        plain[frames->len] = (struct gct_location){
            .function = frame->name,
            .role = frame->rank == GCT_SITE_OWN ? GCT_ROLE_PROGRAM : GCT_ROLE_LIBRARY};
        g_ptr_array_add(frames, (void *)(frame->location ? frame->location : &plain[frames->len]));
    }
    gct_worded_stack worded = gct_word_stack(frames, false, true);
    g_free(plain);
    return worded;
}

static void add_stacks(const struct gct_cpu_samples *samples, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"samples", "Samples"}, {"share", "Share"}, {"method", "Method"}, GCT_STACK_COLUMNS};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"rows", "Stacks"},
                                                   columns, G_N_ELEMENTS(columns));
    table->notes[0].key = GCT_CALLERS_KEY;
    g_autoptr(gct_stack_tree) stacks = gct_cpu_stacks(samples);
    for (guint i = 0; i < stacks->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(stacks, i);
        g_auto(gct_worded_stack) stack = word_stack(weight->stack);
        gct_table_add_row(
            table, (struct gct_cell[]){
                       GCT_CELL(COUNT, u, weight->count), gct_cpu_share(samples, weight->count),
                       gct_text_cell(gct_function_name(weight->stack->method)),
                       GCT_CELL(TEXT_LIST, list, &stack.frames), gct_text_cell(stack.text)});
    }
}

const char *gct_word_role(enum gct_role role)
{
    static const char *const words[GCT_ROLES] = {[GCT_ROLE_PROGRAM] = "program",
                                                 [GCT_ROLE_COLLECTOR] = "collector",
                                                 [GCT_ROLE_JIT] = "JIT",
                                                 [GCT_ROLE_RECORDER] = "recorder"};
    return words[role] ? words[role] : "unknown";
}

void gct_report_cpu_roles(const struct gct_cpu_samples *samples, const struct gct_cpu_time *time,
                          struct gct_column name, struct gct_result *result)
{
    static const enum gct_role roles[] = {GCT_ROLE_PROGRAM, GCT_ROLE_COLLECTOR, GCT_ROLE_JIT,
                                          GCT_ROLE_RECORDER, GCT_ROLE_UNSTATED};
    static const struct gct_column columns[] = {
        {"cpu_ns", "CPU time"}, {"share", "Share"}, {"samples", "Samples"}, {"role", "Work of"}};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        enum gct_role role = roles[i];
        if (time->is_divisible && time->shares[role] > 0)
            gct_table_add_row(
                table,
                (struct gct_cell[]){
                    time->total_ns > 0 ? GCT_CELL(DURATION, u, time->times_ns[role]) : GCT_NO_CELL,
                    GCT_CELL(FRACTION, f, time->shares[role]),
                    GCT_CELL(COUNT, u, time->samples[role]), gct_text_cell(gct_word_role(role))});
    }
    if (samples->is_known)
        gct_result_add_fact(result, "gc_cpu_share", NULL,
                            time->has_collector_share
                                ? GCT_CELL(FRACTION, f, time->shares[GCT_ROLE_COLLECTOR])
                                : GCT_NO_CELL);
    if (samples->count > 0 && !time->is_divisible)
        GCT_ADD_NOTICE(result, CPU_TIME_NOT_DIVIDED);
    else if (samples->by_kind[GCT_CODE_MANAGED] > 0 && !samples->states_roles)
        GCT_ADD_NOTICE(result, ROLES_NOT_STATED);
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
    g_autoptr(GArray) nodes = gct_cpu_call_tree(samples, view->by == GCT_CPU_BY_THREAD);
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
    add_unsampled_row(context, 0, unsampled->recorder_ns, "recorder", table);
    table->worst_key = "cpu_ns";
    gct_table_sort(table, table->worst_key);
    add_unsampled_notices(context, unsampled, sample_count, result);
}

static void add_totals(const struct gct_context *context, const gct_profile *profile,
                       uint64_t cpu_ns, struct gct_result *result)
{
    const struct gct_cpu_samples *samples = &profile->cpu;
    uint64_t period_ns = context->traits.sample_period_ns;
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
    if (!profile->cpu.is_known ||
        (profile->cpu.count == 0 && gct_describe_gap(context, GCT_FAMILY_BIT(CPU))))
        gct_add_absence_notice(context, GCT_NEED_CPU_SAMPLES, GCT_NOTICE_NO_CPU_SAMPLES, result);
    add_unsampled_notices(context, profile->unsampled, profile->cpu.count, result);
    gct_add_profile_notices(context, profile, result);
}

void gct_report_cpu(const struct gct_context *context, const gct_profile *profile,
                    const struct gct_cpu_view *view, struct gct_result *result)
{
    const struct gct_cpu_samples *samples = &profile->cpu;
    const struct gct_cpu_time time = gct_divide_cpu_time(samples, profile->unsampled);
    add_totals(context, profile, time.total_ns, result);
    if (view->as_tree) {
        add_call_tree(samples, view, result);
    } else if (view->by == GCT_CPU_BY_STACK) {
        add_stacks(samples, result);
    } else if (view->by == GCT_CPU_BY_SITE || view->by == GCT_CPU_BY_LINE) {
        add_sites(samples, view->by == GCT_CPU_BY_LINE, result);
    } else {
        bool by_thread = view->by == GCT_CPU_BY_THREAD;
        g_autoptr(GArray) functions = gct_cpu_functions(samples, by_thread);
        gct_add_function_table(context, samples, functions, by_thread,
                               (struct gct_column){"rows", "Functions"}, result);
    }
    gct_report_cpu_roles(samples, &time, (struct gct_column){"roles", "Whose work"}, result);
    add_threads(context, samples, result);
    gct_report_unsampled(context, profile->unsampled, samples->count, result);
    gct_add_cpu_notices(context, profile, result);
}
