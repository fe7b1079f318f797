/* The headline of the report that says whether the program leaks. */
#include "report/cell_text.h"
#include "report/leak_rows.h"
#include "report/leaks.h"
#include "report/summary/sections.h"

bool gct_is_verdict_cheap(const struct gct_context *context)
{
    return gct_trace_has(context, GCT_EV_sample_check) &&
           !gct_trace_has(context, GCT_EV_snapshot_begin);
}

void gct_add_leak_headline(const struct gct_report *report, const gct_snapshot_results *results)
{
    if (!gct_is_verdict_cheap(report->context)) {
        if (gct_trace_has(report->context, GCT_EV_sample_check) ||
            results->snapshots->list->len >= GCT_MIN_POINTS)
            gct_add_headline(report, "Leaks", GCT_NO_CELL, GCT_NO_CELL,
                             "not judged here; see `gctrail leaks`");
        return;
    }
    const gct_leaks *leaks = results->leaks;
    const struct gct_leak *top = NULL;
    for (guint i = 0; !top && i < leaks->suspects->len; i++)
        if (gct_leak_at(leaks->suspects, i)->trend == GCT_TREND_GROWING)
            top = gct_leak_at(leaks->suspects, i);
    g_autoptr(GString) detail = g_string_new(gct_verdict_word(leaks->verdict));
    if (top)
        g_string_append_printf(detail, ": %s", top->type);
    if (top && top->site && !gct_site_of_type(report->context->names, top->type).site)
        g_string_append_printf(detail, " in %s", top->site->text);
    if (leaks->verdict == GCT_VERDICT_CLEAN) {
        g_string_append(detail, ", but samples may miss a leak of less than about ");
        gct_append_readable(detail, gct_smallest_sampled_leak(leaks));
    } else {
        g_string_append(detail, "; see `gctrail leaks`");
    }
    gct_add_headline(report, "Leaks", top ? GCT_CELL(BYTES, u, (uint64_t)top->growth) : GCT_NO_CELL,
                     GCT_NO_CELL, detail->str);
}
