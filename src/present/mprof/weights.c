/* The sections on where the bytes and the time went. */
#include "present/mprof/mprof.h"

#include <inttypes.h>

#define NS_PER_MS 1000000U
#define LEAST_PERCENT 0.1

static double percent_of(const struct gct_samples *samples, uint64_t count)
{
    return 100.0 * (double)count / (double)samples->count;
}

static void print_share(const struct gct_mprof *mprof, const char *label, uint64_t count)
{
    fprintf(mprof->file, "\t%-16s %6" PRIu64 " (%4.1f%%)\n", label, count,
            percent_of(&mprof->profile->samples, count));
}

void gct_mprof_samples(struct gct_mprof *mprof)
{
    const struct gct_samples *samples = &mprof->profile->samples;
    if (samples->count == 0)
        return;
    fputs("\nStatistical samples summary\n\tSample type: cycles\n", mprof->file);
    print_share(mprof, "Unmanaged hits:", samples->count - samples->by_kind[GCT_CODE_MANAGED]);
    print_share(mprof, "Managed hits:", samples->by_kind[GCT_CODE_MANAGED]);
    print_share(mprof, "Unresolved hits:", samples->by_kind[GCT_CODE_UNKNOWN]);
    fputs("\t  Hits      % Method name\n", mprof->file);
    struct gct_counts hits;
    gct_counts_init(&hits);
    for (guint i = 0; i < samples->by_stack.all->len; i++) {
        const struct gct_count *taken = samples->by_stack.all->pdata[i];
        const char *name = ((const struct gct_stack *)taken->where)->method->name;
        if (!g_str_equal(name, GCT_UNKNOWN_CODE))
            gct_counts_add(&hits, (struct gct_count){name, .amount = taken->amount});
    }
    gct_counts_sort(&hits);
    for (guint i = 0; i < hits.all->len; i++) {
        const struct gct_count *hit = hits.all->pdata[i];
        if (mprof->options.verbose || percent_of(samples, hit->amount) >= LEAST_PERCENT)
            fprintf(mprof->file, "\t%6" PRIu64 " %6.2f %s\n", hit->amount,
                    percent_of(samples, hit->amount), gct_mprof_text(mprof, hit->what));
    }
    gct_counts_clear(&hits);
}

void gct_mprof_allocations(struct gct_mprof *mprof)
{
    struct gct_table *table = mprof->allocs->tables->pdata[0];
    if (gct_table_row_count(table) == 0)
        return;
    g_autoptr(GHashTable) by_type = gct_groups_new(g_str_hash, g_str_equal);
    const GPtrArray *counts = mprof->profile->alloc_stacks.all;
    for (guint i = 0; i < counts->len; i++)
        if (((struct gct_count *)counts->pdata[i])->what)
            gct_group(by_type, ((struct gct_count *)counts->pdata[i])->what, counts->pdata[i]);

    gct_table_sort(table, mprof->options.allocs_by_count ? "count" : "bytes");
    fputs("\nAllocation summary\n     Bytes      Count  Average Type name\n", mprof->file);
    for (size_t row = 0; row < gct_table_row_count(table); row++) {
        const struct gct_cell *cells = gct_table_row(table, row);
        uint64_t bytes = cells[gct_table_column(table, "bytes")].value.u;
        uint64_t count = cells[gct_table_column(table, "count")].value.u;
        const char *type = cells[gct_table_column(table, "type")].value.text;
        fprintf(mprof->file, "%10" PRIu64 " %10" PRIu64 " %8" PRIu64 " %s\n", bytes, count,
                bytes / MAX(count, 1), gct_mprof_text(mprof, type));
        const GPtrArray *stacks = g_hash_table_lookup(by_type, type);
        for (guint i = 0; stacks && i < stacks->len; i++) {
            const struct gct_count *weight = stacks->pdata[i];
            gct_mprof_print_stack(mprof, weight->amount, "bytes", weight->where);
        }
    }
    fprintf(mprof->file, "Total memory allocated: %" PRIu64 " bytes in %" PRIu64 " objects\n",
            gct_result_fact(mprof->allocs, "bytes").value.u,
            gct_result_fact(mprof->allocs, "count").value.u);
}

static uint64_t weight_of(const struct gct_method *method, enum gct_method_order order)
{
    if (order == GCT_BY_CALLS)
        return method->calls;
    return order == GCT_BY_SELF ? method->self_ns : method->total_ns;
}

static int compare_methods(const void *left, const void *right, void *order)
{
    uint64_t a =
        weight_of(*(const struct gct_method *const *)left, *(enum gct_method_order *)order);
    uint64_t b =
        weight_of(*(const struct gct_method *const *)right, *(enum gct_method_order *)order);
    return (a < b) - (a > b);
}

static int compare_calls(const void *left, const void *right)
{
    uint64_t a = (*(const struct gct_stack *const *)left)->calls;
    uint64_t b = (*(const struct gct_stack *const *)right)->calls;
    return (a < b) - (a > b);
}

static void print_callers(struct gct_mprof *mprof, GPtrArray *calls)
{
    g_ptr_array_sort(calls, compare_calls);
    for (guint i = 0; i < calls->len; i++) {
        const struct gct_stack *call = calls->pdata[i];
        gct_mprof_print_stack(mprof, call->calls, "calls", call->caller);
    }
}

void gct_mprof_calls(struct gct_mprof *mprof)
{
    const struct gct_profile *profile = mprof->profile;
    g_autoptr(GHashTable) by_method = gct_groups_new(NULL, NULL);
    for (guint i = 0; i < profile->stacks->all->len; i++) {
        struct gct_stack *call = profile->stacks->all->pdata[i];
        if (call->calls > 0)
            gct_group(by_method, call->method, call);
    }
    g_autoptr(GPtrArray) methods = g_ptr_array_new();
    g_ptr_array_extend(methods, profile->methods->all, NULL, NULL);
    g_ptr_array_sort_with_data(methods, compare_methods, &mprof->options.method_order);

    uint64_t calls = 0;
    bool has_heading = false;
    for (guint i = 0; i < methods->len; i++) {
        const struct gct_method *method = methods->pdata[i];
        calls += method->calls;
        if (!gct_was_called(method) || (method->total_ns < NS_PER_MS && !mprof->options.verbose))
            continue;
        if (!has_heading)
            fputs("\nMethod call summary\nTotal(ms) Self(ms)      Calls Method name\n",
                  mprof->file);
        has_heading = true;
        fprintf(mprof->file, "%8" PRIu64 " %8" PRIu64 " %10" PRIu64 " %s\n",
                method->total_ns / NS_PER_MS, method->self_ns / NS_PER_MS, method->calls,
                gct_mprof_text(mprof, method->name));
        GPtrArray *callers = g_hash_table_lookup(by_method, method);
        if (callers)
            print_callers(mprof, callers);
    }
    if (calls > 0)
        fprintf(mprof->file, "Total calls: %" PRIu64 "\n", calls);
}
