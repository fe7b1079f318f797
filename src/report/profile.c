/* The notices, cells and names that the reports of a profile share. */
#include "report/profile.h"

#include "report/advice.h"
#include "report/notice.h"
#include "trace/processes.h"

#define MAX_TRACES_IN_NOTICE 5U

void gct_add_profile_notices(const struct gct_context *context, const gct_profile *profile,
                             struct gct_result *result)
{
    if (profile->calls.unmatched > 0)
        GCT_ADD_NOTICE(result, UNMATCHED_CALLS, GCT_CELL(COUNT, u, profile->calls.unmatched));
    if (profile->cpu.idle > 0)
        GCT_ADD_NOTICE(result, IDLE_SAMPLES, GCT_CELL(COUNT, u, profile->cpu.idle));
    if (profile->events.monitors->len > 1 && !gct_trace_has(context, GCT_EV_copy) &&
        gct_trace_has(context, GCT_EV_collection_begin))
        GCT_ADD_NOTICE(result, LOCKS_NOT_FOLLOWED, gct_advice(context, GCT_NEED_EVERY_OBJECT));
}

static int compare_processes(const void *left, const void *right)
{
    return gct_order((*(const struct gct_process *const *)left)->index,
                     (*(const struct gct_process *const *)right)->index);
}

void gct_add_traces_without_data(const GPtrArray *processes, struct gct_result *result)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy((GPtrArray *)processes, NULL, NULL);
    g_ptr_array_sort(sorted, compare_processes);
    uint64_t *paths = g_new(uint64_t, sorted->len + 1);
    g_autoptr(GString) named = g_string_new(NULL);
    size_t count = 0;
    for (guint i = 0; i < sorted->len; i++) {
        const struct gct_process *process = sorted->pdata[i];
        if (i > 0 && process == sorted->pdata[i - 1])
            continue;
        if (count <= MAX_TRACES_IN_NOTICE)
            g_string_append_printf(named, "%s%s", count > 0 ? ", " : "",
                                   count < MAX_TRACES_IN_NOTICE ? process->path : "...");
        paths[count++] = (uintptr_t)process->path;
    }
    const struct gct_u64_list list = {paths, count};
    gct_result_add_fact(result, "traces_without_data", NULL, GCT_CELL(TEXT_LIST, list, &list));
    g_free(paths);
    if (count == 0)
        return;
    gct_result_add_fact(result, NULL, "Without such data", GCT_CELL(COUNT, u, count));
    GCT_ADD_NOTICE(result, TRACES_WITHOUT_DATA, GCT_CELL(COUNT, u, count),
                   gct_text_cell(named->str));
}

void gct_add_merged_name_notices(bool has_addresses, bool has_mixed_lines,
                                 struct gct_result *result)
{
    if (has_addresses)
        GCT_ADD_NOTICE(result, ADDRESSES_KEPT_APART);
    if (has_mixed_lines)
        GCT_ADD_NOTICE(result, LINES_IN_SOME_TRACES);
}

struct gct_cell gct_counter_cell(struct gct_counter_value value)
{
    static const enum gct_cell_type types[] = {
        [GCT_COUNTER_UNSET] = GCT_CELL_NONE,           [GCT_COUNTER_SIGNED] = GCT_CELL_INT,
        [GCT_COUNTER_UNSIGNED] = GCT_CELL_ID,          [GCT_COUNTER_FLOAT] = GCT_CELL_FLOAT,
        [GCT_COUNTER_NANOSECONDS] = GCT_CELL_DURATION, [GCT_COUNTER_TEXT] = GCT_CELL_TEXT};
    return (struct gct_cell){types[value.type], value.as};
}

const char *gct_handle_kind_name(uint64_t kind)
{
    static const char *const names[GCT_HANDLE_KINDS] = {"weak", "weaktrack", "normal", "pinned"};
    return names[kind];
}

const char *gct_clause_kind_name(uint64_t kind)
{
    static const char *const names[GCT_CLAUSE_KINDS] = {"catch", "filter", "finally", "invalid",
                                                        "fault"};
    return names[kind];
}
