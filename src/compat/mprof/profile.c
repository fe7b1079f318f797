/* The sections of mprof-report on CPU samples, allocations and calls. */
#include "compat/mprof/mprof.h"

#include "base/units.h"

#include <inttypes.h>

/* Without --verbose, a function with a smaller share of the samples is left out. */
#define MIN_PERCENT 0.1

static double percent_of(const struct gct_cpu_samples *samples, uint64_t count)
{
    return 100.0 * (double)count / (double)samples->count;
}

static void print_share(const struct gct_mprof *mprof, const char *label, uint64_t count)
{
    fprintf(mprof->file, "\t%-16s %6" PRIu64 " (%4.1f%%)\n", label, count,
            percent_of(&mprof->profile->cpu, count));
}

void gct_mprof_samples(struct gct_mprof *mprof)
{
    const struct gct_cpu_samples *samples = &mprof->profile->cpu;
    if (samples->count == 0)
        return;
    fputs("\nStatistical samples summary\n\tSample type: cycles\n", mprof->file);
    print_share(mprof, "Unmanaged hits:", samples->count - samples->by_kind[GCT_CODE_MANAGED]);
    print_share(mprof, "Managed hits:", samples->by_kind[GCT_CODE_MANAGED]);
    print_share(mprof, "Unresolved hits:", samples->by_kind[GCT_CODE_UNKNOWN]);
    fputs("\t  Hits      % Method name\n", mprof->file);
    struct gct_counts hits;
    gct_counts_init(&hits);
    for (guint i = 0; i < samples->tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(samples->tree, i);
        const char *name = weight->stack->method->name;
        if (!g_str_equal(name, GCT_UNKNOWN_CODE))
            gct_counts_add(&hits, (struct gct_count){name, .amount = weight->count});
    }
    gct_counts_sort(&hits);
    for (guint i = 0; i < hits.all->len; i++) {
        const struct gct_count *hit = gct_count_at(&hits, i);
        if (mprof->options.verbose || percent_of(samples, hit->amount) >= MIN_PERCENT)
            fprintf(mprof->file, "\t%6" PRIu64 " %6.2f %s\n", hit->amount,
                    percent_of(samples, hit->amount), gct_mprof_text(mprof, hit->what));
    }
    gct_counts_clear(&hits);
}

void gct_mprof_allocations(struct gct_mprof *mprof)
{
    const struct gct_allocations *allocations = mprof->profile->allocations[GCT_ALLOCS_BY_TYPE];
    if (allocations->groups->len == 0)
        return;
    g_autoptr(GHashTable) stacks_by_type = gct_multimap_new(g_str_hash, g_str_equal);
    const struct gct_counts *bytes_by_stack = &mprof->profile->bytes_by_stack;
    for (guint i = 0; i < bytes_by_stack->all->len; i++) {
        const struct gct_count *bytes = gct_count_at(bytes_by_stack, i);
        if (bytes->what)
            gct_multimap_add(stacks_by_type, bytes->what, bytes);
    }
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    for (guint i = 0; i < allocations->groups->len; i++)
        g_ptr_array_add(types, (void *)gct_allocation_group_at(allocations, i));
    if (mprof->options.allocs_by_count)
        gct_sort_highest_first(types, offsetof(struct gct_allocation_group, count));

    fputs("\nAllocation summary\n     Bytes      Count  Average Type name\n", mprof->file);
    for (guint row = 0; row < types->len; row++) {
        const struct gct_allocation_group *group = types->pdata[row];
        fprintf(mprof->file, "%10" PRIu64 " %10" PRIu64 " %8" PRIu64 " %s\n", group->bytes,
                group->count, group->bytes / MAX(group->count, 1),
                gct_mprof_text(mprof, group->type));
        gct_mprof_print_stacks(mprof, g_hash_table_lookup(stacks_by_type, group->type), "bytes");
    }
    fprintf(mprof->file, "Total memory allocated: %" PRIu64 " bytes in %" PRIu64 " objects\n",
            allocations->bytes, allocations->count);
}

static void print_callers(struct gct_mprof *mprof, GPtrArray *calls)
{
    gct_sort_highest_first(calls, offsetof(struct gct_stack, calls));
    for (guint i = 0; i < calls->len; i++) {
        const struct gct_stack *call = calls->pdata[i];
        gct_mprof_print_stack(mprof, call->calls, "calls", call->caller);
    }
}

void gct_mprof_calls(struct gct_mprof *mprof)
{
    const gct_profile *profile = mprof->profile;
    g_autoptr(GHashTable) by_method = gct_multimap_new(NULL, NULL);
    for (guint i = 0; i < profile->stacks->stacks->len; i++) {
        struct gct_stack *call = profile->stacks->stacks->pdata[i];
        if (call->calls > 0)
            gct_multimap_add(by_method, call->method, call);
    }
    g_autoptr(GPtrArray) methods = gct_called_methods(profile->methods);
    gct_sort_methods(methods, mprof->options.method_order);

    bool has_heading = false;
    for (guint i = 0; i < methods->len; i++) {
        const struct gct_method *method = methods->pdata[i];
        if (method->total_ns < GCT_NS_PER_MS && !mprof->options.verbose)
            continue;
        if (!has_heading)
            fputs("\nMethod call summary\nTotal(ms) Self(ms)      Calls Method name\n",
                  mprof->file);
        has_heading = true;
        fprintf(mprof->file, "%8" PRIu64 " %8" PRIu64 " %10" PRIu64 " %s\n",
                method->total_ns / GCT_NS_PER_MS, method->self_ns / GCT_NS_PER_MS, method->calls,
                gct_mprof_text(mprof, method->name));
        GPtrArray *callers = g_hash_table_lookup(by_method, method);
        if (callers)
            print_callers(mprof, callers);
    }
    if (profile->calls.count > 0)
        fprintf(mprof->file, "Total calls: %" PRIu64 "\n", profile->calls.count);
}
