/* The report of the `calls` command. */
#include "report/calls.h"

#include "report/absence.h"
#include "report/notice.h"
#include "report/profile.h"
#include "runtime/runtime.h"

struct gct_table *gct_add_method_table(GPtrArray *methods, enum gct_method_order order,
                                       struct gct_column name, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"total_ns", "Total"},
                                                {"self_ns", "Self"},
                                                {"calls", "Calls"},
                                                {"unwinds", NULL},
                                                {"method", "Method"}};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    gct_sort_methods(methods, GCT_BY_TOTAL_TIME);
    gct_sort_methods(methods, order);
    for (guint i = 0; i < methods->len; i++) {
        const struct gct_method *method = methods->pdata[i];
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(DURATION, u, method->total_ns),
                                                     GCT_CELL(DURATION, u, method->self_ns),
                                                     GCT_CELL(COUNT, u, method->calls),
                                                     GCT_CELL(COUNT, u, method->unwinds),
                                                     gct_text_cell(method->name)});
    }
    return table;
}

/* Returns the called methods that `wanted` matches, or all of them if it is NULL. */
static GPtrArray *find_methods(const struct gct_context *context, const gct_profile *profile,
                               const char *wanted)
{
    g_autoptr(GPtrArray) called = gct_called_methods(profile->methods);
    if (!wanted)
        return g_steal_pointer(&called);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    gct_names_search(context->names, GCT_NAMES_METHOD, wanted, names, ids);
    g_hash_table_add(names, (void *)wanted); /* a method without a name goes by its id in hex */
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < called->len; i++)
        if (g_hash_table_contains(names, ((struct gct_method *)called->pdata[i])->name))
            g_ptr_array_add(found, called->pdata[i]);
    return found;
}

static void add_edge(struct gct_table *table, const struct gct_stack *call,
                     const struct gct_method *neighbour, const struct gct_method *chosen)
{
    uint64_t total_ns = gct_stack_amount(call);
    if (call->calls > 0 || total_ns > 0)
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(DURATION, u, total_ns),
                                                     GCT_CELL(COUNT, u, call->calls),
                                                     gct_text_cell(neighbour->name),
                                                     gct_text_cell(chosen->name)});
}

static void add_callers_and_callees(const gct_stack_tree *tree, const GPtrArray *methods,
                                    struct gct_result *result)
{
    static const struct gct_column caller_columns[] = {
        {"total_ns", "Total"}, {"calls", "Calls"}, {"method", "Caller"}, {"callee", "Of"}};
    static const struct gct_column callee_columns[] = {
        {"total_ns", "Total"}, {"calls", "Calls"}, {"method", "Callee"}, {"caller", "Of"}};
    struct gct_table *callers =
        gct_result_add_table(result, (struct gct_column){"callers", "Callers"}, caller_columns,
                             G_N_ELEMENTS(caller_columns));
    struct gct_table *callees =
        gct_result_add_table(result, (struct gct_column){"callees", "Callees"}, callee_columns,
                             G_N_ELEMENTS(callee_columns));
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < methods->len; i++)
        g_hash_table_add(chosen, methods->pdata[i]);
    for (guint i = 0; i < tree->stacks->len; i++) {
        const struct gct_stack *call = tree->stacks->pdata[i];
        if (call->depth < 2)
            continue;
        if (g_hash_table_contains(chosen, call->method))
            add_edge(callers, call, call->caller->method, call->method);
        if (g_hash_table_contains(chosen, call->caller->method))
            add_edge(callees, call, call->method, call->caller->method);
    }
    callers->worst_key = callees->worst_key = "total_ns";
    gct_table_sort(callers, "total_ns");
    gct_table_sort(callees, "total_ns");
}

static void add_totals(const struct gct_call_totals *totals, struct gct_result *result)
{
    gct_result_add_fact(result, "calls", "Calls",
                        totals->is_known ? GCT_CELL(COUNT, u, totals->count) : GCT_NO_CELL);
    gct_result_add_fact(result, "methods", "Methods",
                        totals->is_known ? GCT_CELL(COUNT, u, totals->methods) : GCT_NO_CELL);
    gct_result_add_fact(result, "total_ns", "Time, on all threads",
                        totals->is_known ? GCT_CELL(DURATION, u, totals->time_ns) : GCT_NO_CELL);
    gct_result_add_fact(result, "unfinished", totals->unfinished ? "Still open at the end" : NULL,
                        GCT_CELL(COUNT, u, totals->unfinished));
}

void gct_add_call_notices(const struct gct_context *context, const gct_profile *profile,
                          struct gct_result *result)
{
    const char *depth = gct_reader_property(context->reader, "call_depth");
    if (!profile->calls.is_known)
        gct_add_absence_notice(context, GCT_NEED_CALLS, GCT_NOTICE_NO_CALLS, result);
    else if (gct_source_of(context->reader) == GCT_SOURCE_LOG_PROFILER)
        GCT_ADD_NOTICE(result, LOG_PROFILER_MISSES_CALLS);
    else if (depth && !g_str_equal(depth, "0"))
        GCT_ADD_NOTICE(result, CALL_DEPTH_LIMIT, gct_text_cell(depth));
    gct_add_profile_notices(context, profile, result);
}

bool gct_report_calls(const struct gct_context *context, const gct_profile *profile,
                      const char *wanted, enum gct_method_order order, struct gct_result *result)
{
    g_autoptr(GPtrArray) methods = find_methods(context, profile, wanted);
    bool is_found = !wanted || methods->len > 0;
    add_totals(&profile->calls, result);
    gct_add_method_table(methods, order, (struct gct_column){"rows", "Methods"}, result);
    if (wanted)
        add_callers_and_callees(profile->stacks, methods, result);
    if (profile->calls.is_known && !is_found)
        GCT_ADD_NOTICE(result, NO_SUCH_CALLED_METHOD, gct_text_cell(wanted));
    gct_add_call_notices(context, profile, result);
    return is_found;
}
