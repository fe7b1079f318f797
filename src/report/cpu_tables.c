/* Lays out the columns of the tables about CPU samples, and fills in their rows. */
#include "report/cpu_tables.h"

#include "report/notice.h"
#include "report/process_cells.h"
#include "report/source_cells.h"

/* Below this depth, the text of a call tree is not indented any further. */
#define MAX_INDENT 40

#define THREADS_IN_TEXT 20U

static struct gct_cell share_cell(double share)
{
    return GCT_CELL(FRACTION, f, share);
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

struct gct_table *gct_add_function_table(const GArray *functions, bool by_thread,
                                         const GPtrArray *processes, struct gct_column name,
                                         struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"samples", "Self"},      {"share", "Share"}, {"total_samples", "Total"},
        {"total_share", "Share"}, {NULL, "Source"},   {"method", "Method"},
        {"file", NULL},           {"line", NULL},     {"thread", "Thread"},
        {"thread_name", "Name"}};
    struct gct_table *table =
        gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns) - (by_thread ? 0 : 2));
    table->hides_empty_columns = true;
    gct_add_process_columns(table, processes);
    for (guint i = 0; i < functions->len; i++) {
        const struct gct_cpu_sum *sum = &g_array_index(functions, struct gct_cpu_sum, i);
        g_autofree char *source = word_source(sum->location);
        gct_set_row_process(table, sum->process);
        gct_table_add_row(
            table, (struct gct_cell[]){GCT_CELL(COUNT, u, sum->self), share_cell(sum->self_share),
                                       GCT_CELL(COUNT, u, sum->total), share_cell(sum->total_share),
                                       gct_text_cell(source), gct_text_cell(sum->name),
                                       gct_file_cell(sum->location), start_line_cell(sum->location),
                                       gct_id_cell(sum->thread), gct_text_cell(sum->thread_name)});
    }
    return table;
}

/* A count that the text output shows only if some row has it. */
static struct gct_cell shown_count(uint64_t count)
{
    return count > 0 ? GCT_CELL(COUNT, u, count) : GCT_NO_CELL;
}

struct gct_table *gct_add_cpu_site_table(const GArray *sites, bool by_line,
                                         const GPtrArray *processes, struct gct_column name,
                                         struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"samples", "Samples"}, {"share", "Share"},     {"collector_samples", NULL},
        {"jit_samples", NULL},  {NULL, "In collector"}, {NULL, "In JIT"},
        {"method", NULL},       GCT_SITE_COLUMNS};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    gct_add_process_columns(table, processes);
    for (guint i = 0; i < sites->len; i++) {
        const struct gct_cpu_site *sum = &g_array_index(sites, struct gct_cpu_site, i);
        const char *function = gct_function_name(sum->line);
        g_auto(gct_worded_site) site = gct_word_site(sum->line->location, function, sum->lines - 1);
        site.name = by_line ? site.name : function;
        gct_set_row_process(table, sum->process);
        gct_table_add_row(
            table,
            (struct gct_cell[]){GCT_CELL(COUNT, u, sum->samples), share_cell(sum->share),
                                GCT_CELL(COUNT, u, sum->collector_samples),
                                GCT_CELL(COUNT, u, sum->jit_samples),
                                shown_count(sum->collector_samples), shown_count(sum->jit_samples),
                                gct_text_cell(function), GCT_SITE_CELLS(site, true)});
    }
    return table;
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

static void add_stacks(const GArray *sums, const GPtrArray *processes, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"samples", "Samples"}, {"share", "Share"}, {"method", "Method"}, GCT_STACK_COLUMNS};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"rows", "Stacks"},
                                                   columns, G_N_ELEMENTS(columns));
    table->notes[0].key = GCT_CALLERS_KEY;
    gct_add_process_columns(table, processes);
    for (guint i = 0; i < sums->len; i++) {
        const struct gct_cpu_sum *sum = &g_array_index(sums, struct gct_cpu_sum, i);
        g_auto(gct_worded_stack) stack = {0};
        if (!result->omits_stacks)
            stack = word_stack(sum->stack);
        gct_set_row_process(table, sum->process);
        gct_table_add_row(table,
                          (struct gct_cell[]){GCT_CELL(COUNT, u, sum->self),
                                              share_cell(sum->self_share), gct_text_cell(sum->name),
                                              GCT_CELL(TEXT_LIST, list, &stack.frames),
                                              gct_text_cell(stack.text)});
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

void gct_add_role_table(const struct gct_cpu_time *time, bool is_sampled, struct gct_column name,
                        struct gct_result *result)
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
    if (is_sampled)
        gct_result_add_fact(result, "gc_cpu_share", NULL,
                            time->has_collector_share
                                ? GCT_CELL(FRACTION, f, time->shares[GCT_ROLE_COLLECTOR])
                                : GCT_NO_CELL);
}

static void add_call_tree(const struct gct_cpu_tables *tables, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"total_samples", "Total"}, {"total_share", "Share"}, {"samples", "Self"},
        {"thread", "Thread"},       {"depth", NULL},          {"method", NULL},
        {NULL, "Method"},           {"thread_name", "Name"}};
    bool names_threads = tables->is_merged && tables->view->by == GCT_CPU_BY_THREAD;
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"rows", "Call tree"},
                                                   columns, G_N_ELEMENTS(columns) - !names_threads);
    table->is_whole = table->hides_empty_columns = true;
    gct_add_process_columns(table, tables->processes);
    const GArray *nodes = tables->rows;
    for (guint i = 0; i < nodes->len; i++) {
        const struct gct_cpu_sum *node = &g_array_index(nodes, struct gct_cpu_sum, i);
        if (node->total_share < tables->view->min_share)
            continue;
        g_autofree char *indented =
            g_strdup_printf("%*s%s", (int)MIN(node->depth, MAX_INDENT), "", node->name);
        gct_set_row_process(table, node->process);
        gct_table_add_row(table, (struct gct_cell[]){
                                     GCT_CELL(COUNT, u, node->total), share_cell(node->total_share),
                                     GCT_CELL(COUNT, u, node->self), gct_id_cell(node->thread),
                                     GCT_CELL(COUNT, u, node->depth), gct_text_cell(node->name),
                                     gct_text_cell(indented), gct_text_cell(node->thread_name)});
    }
    g_autofree char *percent = g_strdup_printf("%g%%", 100 * tables->view->min_share);
    if (gct_table_row_count(table) < nodes->len)
        GCT_ADD_NOTICE(result, LIGHT_BRANCHES_HIDDEN, gct_text_cell(percent));
}

static void add_threads(const GArray *threads, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"samples", "Samples"}, {"share", "Share"}, {"thread", "Thread"}, {"thread_name", "Name"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"threads", "Threads"}, columns, G_N_ELEMENTS(columns));
    table->text_rows = THREADS_IN_TEXT;
    for (guint i = 0; i < threads->len; i++) {
        const struct gct_cpu_sum *sum = &g_array_index(threads, struct gct_cpu_sum, i);
        gct_table_add_row(
            table, (struct gct_cell[]){GCT_CELL(COUNT, u, sum->total), share_cell(sum->total_share),
                                       gct_id_cell(sum->thread), gct_text_cell(sum->thread_name)});
    }
}

static void add_unsampled_row(const struct gct_unsampled_time *time, uint64_t cpu_ns,
                              const char *reason, struct gct_table *table)
{
    if (cpu_ns > 0)
        gct_table_add_row(table, (struct gct_cell[]){
                                     GCT_CELL(DURATION, u, cpu_ns), gct_text_cell(reason),
                                     gct_id_cell(time->thread), gct_text_cell(time->thread_name)});
}

void gct_add_unsampled_table(const gct_unsampled *unsampled, bool knows_time,
                             struct gct_result *result)
{
    static const struct gct_column columns[] = {{"cpu_ns", "CPU time"},
                                                {"reason", "Reason"},
                                                {"thread", "Thread"},
                                                {"thread_name", "Name"}};
    uint64_t total_ns = gct_unsampled_total_ns(unsampled);
    gct_result_add_fact(result, "unsampled_ns", total_ns ? "CPU time not sampled" : NULL,
                        knows_time ? GCT_CELL(DURATION, u, total_ns) : GCT_NO_CELL);
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"unsampled", "Not sampled"}, columns, G_N_ELEMENTS(columns));
    const GArray *times = unsampled->threads.items;
    for (guint i = 0; i < times->len; i++) {
        const struct gct_unsampled_time *time = &g_array_index(times, struct gct_unsampled_time, i);
        add_unsampled_row(time, time->blocked_ns, "signal blocked", table);
        add_unsampled_row(time, time->missed_ns, time->is_of_thread ? "missed" : "not timed",
                          table);
    }
    add_unsampled_row(&(struct gct_unsampled_time){0}, unsampled->recorder_ns, "recorder", table);
    table->worst_key = "cpu_ns";
    gct_table_sort(table, table->worst_key);
}

static void add_totals(const struct gct_cpu_totals *totals, struct gct_result *result)
{
    gct_result_add_fact(result, "samples", "Samples",
                        totals->is_known ? GCT_CELL(COUNT, u, totals->samples) : GCT_NO_CELL);
    gct_result_add_fact(result, "cpu_ns", "CPU time",
                        totals->knows_time ? GCT_CELL(DURATION, u, totals->time.total_ns)
                                           : GCT_NO_CELL);
    gct_result_add_fact(result, "managed", totals->managed ? "In managed code" : NULL,
                        GCT_CELL(COUNT, u, totals->managed));
    gct_result_add_fact(result, "unresolved", totals->unresolved ? "In unknown code" : NULL,
                        GCT_CELL(COUNT, u, totals->unresolved));
    gct_result_add_fact(result, "waiting", NULL, GCT_CELL(COUNT, u, totals->idle));
}

static void add_rows(const struct gct_cpu_tables *tables, struct gct_result *result)
{
    enum gct_cpu_by by = tables->view->by;
    if (tables->view->as_tree)
        add_call_tree(tables, result);
    else if (by == GCT_CPU_BY_STACK)
        add_stacks(tables->rows, tables->processes, result);
    else if (gct_is_by_site_or_line(tables->view))
        gct_add_cpu_site_table(
            tables->rows, by == GCT_CPU_BY_LINE, tables->processes,
            (struct gct_column){"rows", by == GCT_CPU_BY_LINE ? "Lines" : "Sites"}, result);
    else
        gct_add_function_table(tables->rows, by == GCT_CPU_BY_THREAD, tables->processes,
                               (struct gct_column){"rows", "Functions"}, result);
}

void gct_add_cpu_tables(const struct gct_cpu_tables *tables, struct gct_result *result)
{
    const struct gct_cpu_totals *totals = tables->totals;
    add_totals(totals, result);
    add_rows(tables, result);
    gct_add_role_table(&totals->time, totals->is_known, (struct gct_column){"roles", "Whose work"},
                       result);
    add_threads(tables->threads, result);
    bool has_unsampled = !tables->is_merged && gct_unsampled_total_ns(tables->unsampled) > 0;
    gct_add_unsampled_table(tables->unsampled, totals->knows_time || has_unsampled, result);
}
