/* The notices, cells and names that the reports of a profile share. */
#include "report/profile.h"

#include "report/advice.h"
#include "report/notice.h"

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

void gct_add_traces_without_data(uint64_t count, struct gct_result *result)
{
    gct_result_add_fact(result, "traces_without_data", count > 0 ? "Without such data" : NULL,
                        GCT_CELL(COUNT, u, count));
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
