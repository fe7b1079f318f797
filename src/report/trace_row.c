/* Builds the row of the exported table `traces`. */
#include "report/trace_row.h"

#include "analyze/profile/cpu_time.h"
#include "report/leak_rows.h"
#include "report/leaks.h"
#include "report/pauses.h"

static struct gct_cell cell_if(bool is_known, struct gct_cell cell)
{
    return is_known ? cell : GCT_NO_CELL;
}

void gct_report_trace_row(const struct gct_context *context, const struct gct_trace_totals *totals,
                          struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"trace", NULL},           {"format", NULL},         {"runtime", NULL},
        {"pauses", NULL},          {"program_pauses", NULL}, {"program_total_ns", NULL},
        {"allocated_bytes", NULL}, {"estimated", NULL},      {"has_sites", NULL},
        {"samples", NULL},         {"cpu_ns", NULL},         {"verdict", NULL},
        {"reason", NULL},          {"leaks", NULL}};
    const gct_pauses *pauses = totals->pauses;
    const struct gct_allocations *allocations = totals->profile->allocations[GCT_ALLOCS_BY_SITE];
    const struct gct_cpu_samples *cpu = &totals->profile->cpu;
    const gct_leaks *leaks = totals->snapshots->leaks;
    bool has_pauses = gct_has_pause_count(pauses);
    uint64_t cpu_ns = gct_divide_cpu_time(cpu, totals->profile->unsampled).total_ns;
    g_autofree char *reason = gct_explain_verdict(totals->snapshots);
    gct_table_add_row(
        gct_result_add_table(result, (struct gct_column){"rows", NULL}, columns,
                             G_N_ELEMENTS(columns)),
        (struct gct_cell[]){
            gct_text_cell(totals->path), gct_text_cell(gct_reader_info(context->reader)->format),
            gct_text_cell(gct_text_property(context->reader, "runtime")),
            cell_if(has_pauses, GCT_CELL(COUNT, u, pauses->statistics.durations.count)),
            cell_if(has_pauses, GCT_CELL(COUNT, u, pauses->program.durations.count)),
            cell_if(has_pauses, GCT_CELL(DURATION, u, pauses->program.durations.total_ns)),
            cell_if(allocations->is_known, GCT_CELL(BYTES, u, allocations->bytes)),
            cell_if(allocations->is_known, GCT_CELL(BOOL, u, allocations->is_estimated)),
            GCT_CELL(BOOL, u, allocations->is_known && allocations->has_sites),
            cell_if(cpu->is_known, GCT_CELL(COUNT, u, cpu->count)),
            cell_if(context->traits.sample_period_ns > 0, GCT_CELL(DURATION, u, cpu_ns)),
            gct_text_cell(gct_verdict_word(leaks->verdict)), gct_text_cell(reason),
            cell_if(!reason, GCT_CELL(COUNT, u, leaks->growing_count))});
}
