/* The `report` analysis: reads a trace and puts the sections of the report together. */
#include "analyze/report/report.h"

#include "analyze/calls.h"
#include "analyze/cpu.h"
#include "analyze/pauses.h"
#include "analyze/report/sections.h"

static struct gct_cell first_cell(const struct gct_table *table, const char *key)
{
    return gct_table_row(table, 0)[gct_table_column(table, key)];
}

static void take_notices(const struct gct_report *report, const struct gct_result *part)
{
    for (guint i = 0; i < part->notices->len; i++)
        gct_result_add_notice(report->result, "%s", (const char *)part->notices->pdata[i]);
}

static void report_pauses(const struct gct_report *report, const struct gct_result *pauses)
{
    struct gct_cell count = gct_result_fact(pauses, "pauses");
    gct_result_add_fact(report->result, "pauses", NULL, count);
    gct_result_add_fact(report->result, "collections", NULL,
                        gct_result_fact(pauses, "collections"));
    if (count.value.u > 0) {
        g_autofree char *detail = g_strdup_printf("in %" G_GUINT64_FORMAT " pause%s", count.value.u,
                                                  count.value.u == 1 ? "" : "s");
        gct_add_headline(report, "Paused", gct_result_fact(pauses, "total_ns"),
                         gct_result_fact(pauses, "paused_fraction"), detail);
        struct gct_cell in_snapshots = gct_result_fact(pauses, "snapshot_ns");
        if (in_snapshots.value.u > 0)
            gct_add_headline(report, "Of that for snapshots", in_snapshots, GCT_NO_CELL,
                             "writing them, which is not the collector's work");
        gct_add_headline(report, "Longest pause", gct_result_fact(pauses, "max_ns"), GCT_NO_CELL,
                         NULL);
    }
    gct_as_section(gct_result_copy_table(report->result,
                                         (struct gct_column){"generations", "Pauses"},
                                         gct_result_table(pauses, "generations")));
    take_notices(report, pauses);

    const struct gct_collections *collections = &report->profile->collections;
    gct_add_event_count(report, "moves", GCT_EV_copy, collections->moves);
    if (collections->resizes > 0)
        gct_add_headline(report, "Largest heap", GCT_CELL(BYTES, u, collections->max_heap_bytes),
                         GCT_NO_CELL, NULL);
}

static void report_allocations(const struct gct_report *report)
{
    struct gct_result *types = gct_result_new();
    struct gct_result *sites = gct_result_new();
    gct_alloc_tally_end(report->profile->allocs[GCT_ALLOCS_BY_TYPE], types);
    gct_alloc_tally_end(report->profile->allocs[GCT_ALLOCS_BY_SITE], sites);
    bool has_sites = gct_trace_has(report->subject, GCT_EV_stack_frame) ||
                     gct_types_are_sites(report->subject->names) ||
                     gct_alloc_tally_needs_calls(report->profile->allocs[GCT_ALLOCS_BY_SITE]);
    if (!has_sites)
        gct_table_keep_top(sites->tables->pdata[0], 0);
    const struct gct_table *by_type = gct_as_section(
        gct_result_copy_table(report->result, (struct gct_column){"allocations", "Allocations"},
                              types->tables->pdata[0]));
    const struct gct_table *by_site = gct_as_section(gct_result_copy_table(
        report->result, (struct gct_column){"allocation_sites", "Allocation sites"},
        sites->tables->pdata[0]));
    bool is_estimate = gct_result_fact(types, "estimated").value.u;
    gct_result_add_fact(report->result, "allocated_bytes", NULL, gct_result_fact(types, "bytes"));
    gct_result_add_fact(report->result, "allocated_objects", NULL, gct_result_fact(types, "count"));
    gct_result_add_fact(report->result, "estimated", NULL, GCT_CELL(BOOL, u, is_estimate));
    gct_result_add_fact(report->result, "sites_estimated", NULL,
                        gct_result_fact(sites, "estimated"));
    if (gct_table_row_count(by_type) > 0) {
        gct_add_headline(report, "Allocated", gct_result_fact(types, "bytes"), GCT_NO_CELL,
                         is_estimate ? "estimated from samples" : NULL);
        gct_add_headline(report, "Top type", first_cell(by_type, "bytes"),
                         first_cell(by_type, "share"), first_cell(by_type, "type").value.text);
    }
    if (gct_table_row_count(by_site) > 0) {
        g_autofree char *detail =
            g_strdup_printf("%s in %s", first_cell(by_site, "type").value.text,
                            first_cell(by_site, "site").value.text);
        gct_add_headline(report, "Top site", first_cell(by_site, "bytes"),
                         first_cell(by_site, "share"), detail);
    }
    if (gct_table_row_count(by_type) > 0)
        take_notices(report, has_sites ? sites : types);
    gct_result_free(sites);
    gct_result_free(types);
}

static void report_time(const struct gct_report *report)
{
    const struct gct_table *cpu = gct_as_section(
        gct_add_cpu_table(report->profile, report->subject, false,
                          (struct gct_column){"cpu", "CPU samples"}, report->result));
    if (gct_table_row_count(cpu) > 0)
        gct_add_headline(report, "Most CPU samples", first_cell(cpu, "samples"),
                         first_cell(cpu, "share"), first_cell(cpu, "method").value.text);
    gct_unsampled_report(report->profile->unsampled, report->subject,
                         report->profile->samples.count, report->result);

    struct gct_table *calls = gct_as_section(gct_add_calls_table(
        report->profile, (struct gct_column){"calls", "Calls, by own time"}, report->result));
    gct_table_sort(calls, "self_ns");
    uint64_t all_ns = 0;
    for (size_t row = 0; row < gct_table_row_count(calls); row++)
        all_ns += gct_table_row(calls, row)[gct_table_column(calls, "self_ns")].value.u;
    if (all_ns > 0)
        gct_add_headline(
            report, "Most time in calls", first_cell(calls, "self_ns"),
            GCT_CELL(FRACTION, f, (double)first_cell(calls, "self_ns").value.u / (double)all_ns),
            first_cell(calls, "method").value.text);
}

static void add_origin(const struct gct_report *report)
{
    const gct_reader *reader = report->subject->reader;
    const struct gct_trace_info *info = gct_reader_info(reader);
    static const struct gct_column properties[] = {{"command", "Command"}, {"runtime", "Runtime"}};
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++) {
        const char *text = gct_reader_property(reader, properties[i].key);
        gct_result_add_fact(report->result, properties[i].key, properties[i].label,
                            gct_text_cell(text && *text ? text : NULL));
    }
    gct_result_add_fact(
        report->result, "duration_ns", "Duration",
        gct_trace_has_clock(report->subject)
            ? GCT_CELL(DURATION, u, info->end_ns - MIN(info->start_ns, info->end_ns))
            : GCT_NO_CELL);
}

struct gct_report_sources gct_report_sources_read(const struct gct_subject *subject)
{
    const struct gct_profile_plan plan = {
        .allocs = {[GCT_ALLOCS_BY_TYPE] = true, [GCT_ALLOCS_BY_SITE] = true},
        .calls = true,
        .samples = true,
        .runtime = true,
        .sites = true,
    };
    struct gct_report_sources sources = {gct_profile_take(subject, &plan), gct_result_new(), NULL};
    gct_analyze_pauses(subject, sources.pauses);
    sources.snapshots = gct_snapshots_find(subject);
    return sources;
}

void gct_report_sources_clear(struct gct_report_sources *sources)
{
    g_clear_pointer(&sources->snapshots, gct_snapshots_free);
    g_clear_pointer(&sources->pauses, gct_result_free);
    g_clear_pointer(&sources->profile, gct_profile_free);
}

void gct_report_from(const struct gct_subject *subject, const struct gct_report_sources *sources,
                     struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"topic", "Topic"}, {"amount", "Amount"}, {"share", "Share"}, {"detail", "Detail"}};
    const struct gct_report report = {
        subject, sources->profile, result,
        gct_result_add_table(result, (struct gct_column){"rows", "At a glance"}, columns,
                             G_N_ELEMENTS(columns))};
    report.headlines->is_whole = true;
    add_origin(&report);
    report_pauses(&report, sources->pauses);
    report_allocations(&report);
    gct_report_snapshots(&report, sources->snapshots);
    report_time(&report);
    gct_report_incidents(&report);
    gct_report_runtime(&report);
    gct_profile_add_notices(report.profile, subject, result);
}

void gct_analyze_report(const struct gct_subject *subject, struct gct_result *result)
{
    struct gct_report_sources sources = gct_report_sources_read(subject);
    gct_report_from(subject, &sources, result);
    gct_report_sources_clear(&sources);
}
