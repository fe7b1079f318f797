#include "analyze/calls.h"

#include "format/mlpd/mlpd.h"

#include <inttypes.h>

static struct gct_table *add_methods(const GPtrArray *methods, struct gct_column name,
                                     struct gct_result *result)
{
    static const struct gct_column columns[] = {{"total_ns", "Total"},
                                                {"self_ns", "Self"},
                                                {"calls", "Calls"},
                                                {"unwinds", NULL},
                                                {"method", "Method"}};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < methods->len; i++) {
        const struct gct_method *method = methods->pdata[i];
        if (gct_was_called(method))
            gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(DURATION, u, method->total_ns),
                                                         GCT_CELL(DURATION, u, method->self_ns),
                                                         GCT_CELL(COUNT, u, method->calls),
                                                         GCT_CELL(COUNT, u, method->unwinds),
                                                         gct_text_cell(method->name)});
    }
    gct_table_sort(table, "total_ns");
    return table;
}

struct gct_table *gct_add_calls_table(const struct gct_profile *profile, struct gct_column name,
                                      struct gct_result *result)
{
    return add_methods(profile->methods->all, name, result);
}

static GPtrArray *find_methods(const struct gct_profile *profile, const struct gct_subject *subject,
                               const char *wanted)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    gct_names_search(subject->names, GCT_NAMES_METHOD, wanted, names, ids);
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < profile->methods->all->len; i++) {
        struct gct_method *method = profile->methods->all->pdata[i];
        if (gct_was_called(method) &&
            (g_hash_table_contains(names, method->name) || g_str_equal(method->name, wanted)))
            g_ptr_array_add(found, method);
    }
    return found;
}

static void add_edges(const struct gct_profile *profile, const GPtrArray *methods,
                      struct gct_result *result)
{
    static const struct gct_column caller_columns[] = {
        {"total_ns", "Total"}, {"calls", "Calls"}, {"method", "Caller"}, {"callee", "Of"}};
    static const struct gct_column callee_columns[] = {
        {"total_ns", "Total"}, {"calls", "Calls"}, {"method", "Callee"}, {"caller", "Of"}};
    struct gct_table *tables[] = {
        gct_result_add_table(result, (struct gct_column){"callers", "Callers"}, caller_columns, 4),
        gct_result_add_table(result, (struct gct_column){"callees", "Callees"}, callee_columns, 4)};
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < methods->len; i++)
        g_hash_table_add(chosen, methods->pdata[i]);
    for (guint i = 0; i < profile->stacks->all->len; i++) {
        const struct gct_stack *call = profile->stacks->all->pdata[i];
        const struct gct_method *ends[] = {call->caller->method, call->method};
        for (size_t side = 0; side < 2 && ends[0] && (call->calls > 0 || call->total_ns > 0);
             side++)
            if (g_hash_table_contains(chosen, ends[!side]))
                gct_table_add_row(tables[side],
                                  (struct gct_cell[]){GCT_CELL(DURATION, u, call->total_ns),
                                                      GCT_CELL(COUNT, u, call->calls),
                                                      gct_text_cell(ends[side]->name),
                                                      gct_text_cell(ends[!side]->name)});
    }
    for (size_t side = 0; side < 2; side++) {
        tables[side]->worst_key = "total_ns";
        gct_table_sort(tables[side], "total_ns");
    }
}

static void add_summary(const struct gct_profile *profile, bool is_known, struct gct_result *result)
{
    uint64_t calls = 0;
    uint64_t methods = 0;
    uint64_t time_ns = 0;
    for (guint i = 0; i < profile->methods->all->len; i++) {
        const struct gct_method *method = profile->methods->all->pdata[i];
        calls += method->calls;
        methods += gct_was_called(method);
        time_ns += method->self_ns;
    }
    gct_result_add_fact(result, "calls", "Calls",
                        is_known ? GCT_CELL(COUNT, u, calls) : GCT_NO_CELL);
    gct_result_add_fact(result, "methods", "Methods",
                        is_known ? GCT_CELL(COUNT, u, methods) : GCT_NO_CELL);
    gct_result_add_fact(result, "total_ns", "Time, on all threads",
                        is_known ? GCT_CELL(DURATION, u, time_ns) : GCT_NO_CELL);
    gct_result_add_fact(result, "unfinished",
                        profile->calls.unfinished ? "Still open at the end" : NULL,
                        GCT_CELL(COUNT, u, profile->calls.unfinished));
}

static void add_notices(const struct gct_subject *subject, bool is_known, struct gct_result *result)
{
    const gct_reader *reader = subject->reader;
    const char *depth = gct_reader_property(reader, "call_depth");
    if (!is_known)
        gct_result_add_notice(result, "no calls were recorded; `%s` records them",
                              gct_is_from_mlpd(reader) ? "--profile=log:calls" : "record --calls");
    else if (gct_is_from_mlpd(reader))
        gct_result_add_notice(result,
                              "Mono's log profiler misses calls deeper than its `calldepth`, "
                              "and those of precompiled code unless Mono ran with -O=-aot");
    else if (depth && !g_str_equal(depth, "0"))
        gct_result_add_notice(result,
                              "calls deeper than %s were not recorded; their time is their "
                              "callers' own",
                              depth);
}

bool gct_analyze_calls(const struct gct_subject *subject, const char *method, const char *sort_key,
                       struct gct_result *result)
{
    struct gct_profile *profile =
        gct_profile_take(subject, &(struct gct_profile_plan){.calls = true,
                                                             .times_stacks = method != NULL,
                                                             .stack_frames = method ? 1 : 0});
    g_autoptr(GPtrArray) methods =
        method ? find_methods(profile, subject, method) : g_ptr_array_ref(profile->methods->all);
    bool is_known = gct_trace_has(subject, GCT_EV_method_enter);
    bool is_found = !method || methods->len > 0;
    add_summary(profile, is_known, result);
    gct_table_sort(add_methods(methods, (struct gct_column){"rows", "Methods"}, result), sort_key);
    if (method)
        add_edges(profile, methods, result);
    if (is_known && !is_found)
        gct_result_add_notice(result, "no method that was called is named \"%s\"", method);
    add_notices(subject, is_known, result);
    gct_profile_add_notices(profile, subject, result);
    g_clear_pointer(&methods, g_ptr_array_unref);
    gct_profile_free(profile);
    return is_found;
}
