/* Collects the summary, and builds its sections on pauses, allocations, CPU samples and calls. */
#include "report/summary/summary.h"

#include "report/allocs.h"
#include "report/calls.h"
#include "report/cpu.h"
#include "report/notice.h"
#include "report/pauses.h"
#include "report/process.h"
#include "report/profile.h"
#include "report/source_cells.h"
#include "report/summary/sections.h"
#include "report/survivors.h"

static gct_summary *collect_first(gct_driver *driver, struct gct_snapshot_options heap,
                                  bool follows_objects)
{
    gct_summary *summary = g_new0(gct_summary, 1);
    summary->pauses = gct_pauses_collect(driver);
    summary->evidence = gct_survival_evidence_collect(driver, summary->pauses, !follows_objects);
    summary->weak_tables = gct_weak_tables_collect(driver);
    summary->process_size = gct_process_size_collect(driver);
    summary->blocked_finalizer = gct_blocked_finalizer_collect(driver);
    summary->heap = gct_snapshot_results_collect(driver, heap);
    return summary;
}

static void collect_profile(gct_driver *driver, gct_summary *summary,
                            enum gct_profile_stacks stacks, struct gct_profile_observer observer)
{
    const struct gct_profile_options options = {
        .allocations = {[GCT_ALLOCS_BY_TYPE] = true, [GCT_ALLOCS_BY_SITE] = true},
        .calls = true,
        .cpu = true,
        .runtime = true,
        .runtime_sites = true,
        .stacks = stacks,
        .additions = observer,
        .triggered = summary->pauses,
    };
    summary->profile = gct_profile_collect(driver, &options);
}

gct_summary *gct_summary_collect_first(gct_driver *driver)
{
    return collect_first(driver, GCT_PAGE_SNAPSHOT_OPTIONS, true);
}

void gct_summary_collect_second(gct_driver *driver, gct_summary *summary,
                                struct gct_profile_observer observer,
                                struct gct_survivor_options by_site)
{
    collect_profile(driver, summary, GCT_STACKS_BY_ALLOCATION, observer);
    summary->survivors = gct_survivors_collect(driver, &by_site);
}

gct_summary *gct_run_summary(gct_driver *driver, bool follows_objects)
{
    const struct gct_snapshot_options heap = {
        .census = true, .leaks = gct_is_verdict_cheap(gct_driver_context(driver))};
    gct_summary *summary = collect_first(driver, heap, follows_objects);
    collect_profile(driver, summary, GCT_NO_STACKS, (struct gct_profile_observer){0});
    gct_driver_step(driver);
    summary->survivors = gct_survivors_collect(
        driver,
        &(struct gct_survivor_options){.by = GCT_ALLOCS_BY_SITE, .evidence = summary->evidence});
    gct_driver_run(driver);
    return summary;
}

void gct_summary_free(gct_summary *summary)
{
    gct_snapshot_results_free(summary->heap);
    g_free(summary->blocked_finalizer);
    g_free(summary->process_size);
    gct_survivors_free(summary->survivors);
    gct_survival_evidence_free(summary->evidence);
    gct_weak_tables_free(summary->weak_tables);
    gct_pauses_free(summary->pauses);
    gct_profile_free(summary->profile);
    g_free(summary);
}

gct_culprits *gct_culprits_of_summary(const struct gct_context *context, const gct_summary *summary)
{
    return gct_culprits_of(&(struct gct_pause_evidence){
        .context = context,
        .pauses = summary->pauses,
        .survivors = summary->survivors,
        .allocations = summary->profile->allocations[GCT_ALLOCS_BY_TYPE],
        .sites = summary->profile->allocations[GCT_ALLOCS_BY_SITE],
        .weak_tables = summary->weak_tables});
}

static void add_origin(const struct gct_report *report)
{
    const gct_reader *reader = report->context->reader;
    gct_result_add_fact(report->result, "command", "Command",
                        gct_text_cell(gct_text_property(reader, "command")));
    gct_result_add_fact(report->result, "runtime", "Runtime",
                        gct_text_cell(gct_text_property(reader, "runtime")));
    const struct gct_trace_info *info = gct_reader_info(reader);
    gct_result_add_fact(
        report->result, "duration_ns", "Duration",
        report->context->traits.has_clock
            ? GCT_CELL(DURATION, u, info->end_ns - MIN(info->start_ns, info->end_ns))
            : GCT_NO_CELL);
}

static void add_total(const struct gct_report *report, const char *topic,
                      const struct gct_durations *durations, struct gct_cell share)
{
    g_autofree char *detail = g_strdup_printf("in %" G_GUINT64_FORMAT " pause%s", durations->count,
                                              durations->count == 1 ? "" : "s");
    gct_add_headline(report, topic, GCT_CELL(DURATION, u, durations->total_ns), share, detail);
}

static void add_pause_headlines(const struct gct_report *report, const gct_pauses *pauses)
{
    const struct gct_durations *all = &pauses->statistics.durations;
    const struct gct_durations *program = &pauses->program.durations;
    uint64_t snapshot_ns = pauses->statistics.snapshot_ns;
    double share = 0;
    bool has_share = gct_paused_share(pauses, &share);
    add_total(report, "Paused", all, has_share ? GCT_CELL(FRACTION, f, share) : GCT_NO_CELL);
    if (snapshot_ns > 0)
        gct_add_headline(report, "Of that for snapshots", GCT_CELL(DURATION, u, snapshot_ns),
                         GCT_NO_CELL, "spent on writing snapshots, and not on collecting");
    if (pauses->recorder_ns > snapshot_ns)
        gct_add_headline(report, "Of that for gctrail",
                         GCT_CELL(DURATION, u, pauses->recorder_ns - snapshot_ns), GCT_NO_CELL,
                         "spent on collections that gctrail asked for");
    has_share = gct_program_paused_share(pauses, &share);
    if (pauses->recorder_ns > 0)
        add_total(report, "Paused without gctrail", program,
                  has_share ? GCT_CELL(FRACTION, f, share) : GCT_NO_CELL);
    gct_add_headline(report, "Longest pause", GCT_CELL(DURATION, u, all->max_ns), GCT_NO_CELL,
                     NULL);
    if (program->count > 0 && program->max_ns != all->max_ns)
        gct_add_headline(report, "Longest without gctrail", GCT_CELL(DURATION, u, program->max_ns),
                         GCT_NO_CELL, NULL);
}

static void add_pauses(const struct gct_report *report, const gct_pauses *pauses)
{
    uint64_t count = pauses->statistics.durations.count;
    gct_result_add_fact(report->result, "pauses", NULL,
                        gct_has_pause_count(pauses) ? GCT_CELL(COUNT, u, count) : GCT_NO_CELL);
    bool is_cut_before_any = pauses->are_known && !gct_has_pause_count(pauses);
    gct_result_add_fact(report->result, "collections", NULL,
                        is_cut_before_any && pauses->collections == 0
                            ? GCT_NO_CELL
                            : GCT_CELL(COUNT, u, pauses->collections));
    if (is_cut_before_any)
        GCT_ADD_NOTICE(report->result, NO_PAUSE_READABLE);
    if (pauses->are_known && count > 0)
        add_pause_headlines(report, pauses);
    gct_as_section(gct_add_generation_tables(
        pauses, pauses->recorder_ns > 0 ? "Pauses, without the recorder's time" : "Pauses",
        report->result));
    gct_add_pause_notices(report->context, pauses, report->result);

    const struct gct_heap_activity *heap = &report->profile->heap;
    gct_add_event_count(report, "moves", GCT_EV_copy, heap->moves);
    if (heap->resizes > 0)
        gct_add_headline(report, "Largest heap", GCT_CELL(BYTES, u, heap->max_bytes), GCT_NO_CELL,
                         NULL);
}

static void add_process(const struct gct_report *report, const gct_summary *summary)
{
    const gct_process_size *size = summary->process_size;
    struct gct_cell peak = size->peak_bytes ? GCT_CELL(BYTES, u, size->peak_bytes) : GCT_NO_CELL;
    gct_result_add_fact(report->result, "peak_rss_bytes", NULL, peak);
    gct_result_add_fact(report->result, "peak_rss_is_lower_bound", NULL,
                        size->peak_bytes ? GCT_CELL(BOOL, u, size->peak_is_lower_bound)
                                         : GCT_NO_CELL);
    if (size->peak_bytes)
        gct_add_headline(report, "Peak resident size", peak, GCT_NO_CELL,
                         size->peak_is_lower_bound ? "or more, between the runtime's readings"
                                                   : "of the whole process");
    gct_add_process_growth_notice(size, report->result);
    gct_add_blocked_finalizer_notice(summary->blocked_finalizer, report->result);
}

static void add_allocations(const struct gct_report *report)
{
    struct gct_result *result = report->result;
    const struct gct_allocations *types = report->profile->allocations[GCT_ALLOCS_BY_TYPE];
    const struct gct_allocations *sites = report->profile->allocations[GCT_ALLOCS_BY_SITE];
    gct_as_section(gct_add_allocation_table(
        types, SIZE_MAX, (struct gct_column){"allocations", "Allocations"}, result));
    gct_as_section(gct_add_allocation_table(
        sites, sites->has_sites ? SIZE_MAX : 0,
        (struct gct_column){"allocation_sites", "Allocation sites"}, result));
    gct_result_add_fact(result, "allocated_bytes", NULL,
                        types->is_known ? GCT_CELL(BYTES, u, types->bytes) : GCT_NO_CELL);
    gct_result_add_fact(result, "allocated_objects", NULL,
                        types->is_known ? GCT_CELL(COUNT, u, types->count) : GCT_NO_CELL);
    gct_result_add_fact(result, "estimated", NULL, GCT_CELL(BOOL, u, types->is_estimated));
    gct_result_add_fact(result, "sites_estimated", NULL, GCT_CELL(BOOL, u, sites->is_estimated));
    if (types->groups->len > 0) {
        const struct gct_allocation_group *top = gct_allocation_group_at(types, 0);
        gct_add_headline(report, "Allocated", GCT_CELL(BYTES, u, types->bytes), GCT_NO_CELL,
                         types->is_estimated ? "estimated from samples" : NULL);
        gct_add_headline(report, "Top type", GCT_CELL(BYTES, u, top->bytes),
                         gct_allocation_share(types, top), top->type);
        gct_add_allocation_notices(report->context, sites->has_sites ? sites : types, result);
    }
    if (gct_has_allocation_sites(sites)) {
        const struct gct_allocation_group *top = gct_allocation_group_at(sites, 0);
        g_auto(gct_worded_site) site =
            gct_word_site(top->code.site, GCT_UNKNOWN_SITE, top->other_lines);
        g_autofree char *detail = gct_site_of_type(sites->names, top->type).site
                                      ? g_strdup(site.text)
                                      : g_strdup_printf("%s in %s", top->type, site.text);
        gct_add_headline(report, "Top site", GCT_CELL(BYTES, u, top->bytes),
                         gct_allocation_share(sites, top), detail);
    }
}

static void add_survivors(const struct gct_report *report, const gct_summary *summary)
{
    static const struct gct_column name = {"survivors", "Survivors"};
    gct_as_section(gct_add_survivor_table(summary->survivors, SIZE_MAX, name, report->result));
    if (summary->survivors->skips_objects)
        GCT_ADD_NOTICE(report->result, SURVIVORS_SKIPPED);
}

static void add_cpu(const struct gct_report *report)
{
    const struct gct_cpu_samples *samples = &report->profile->cpu;
    g_autoptr(GArray) functions = gct_cpu_functions(samples, false);
    gct_as_section(gct_add_function_table(
        functions, false, NULL, (struct gct_column){"cpu", "CPU samples"}, report->result));
    if (functions->len > 0) {
        const struct gct_cpu_sum *top = &g_array_index(functions, struct gct_cpu_sum, 0);
        gct_add_headline(report, "Most CPU samples", GCT_CELL(COUNT, u, top->self),
                         gct_cpu_share(samples, top->self), top->name);
    }
    if (gct_cpu_has_lines(samples)) {
        g_autoptr(GArray) lines = gct_cpu_sites(samples, true);
        gct_as_section(gct_add_cpu_site_table(
            lines, true, NULL, (struct gct_column){"cpu_lines", "CPU samples by line"},
            report->result));
    }
    const struct gct_cpu_time time = gct_divide_cpu_time(samples, report->profile->unsampled);
    gct_report_cpu_roles(samples, &time, (struct gct_column){"cpu_roles", "CPU time"},
                         report->result);
    if (time.has_collector_share)
        gct_add_headline(report, "CPU in the collector",
                         time.total_ns > 0
                             ? GCT_CELL(DURATION, u, time.times_ns[GCT_ROLE_COLLECTOR])
                             : GCT_CELL(COUNT, u, time.samples[GCT_ROLE_COLLECTOR]),
                         GCT_CELL(FRACTION, f, time.shares[GCT_ROLE_COLLECTOR]),
                         "with its allocator and its threads");
    gct_report_unsampled(report->context, report->profile->unsampled, samples->count,
                         report->result);
}

static void add_calls(const struct gct_report *report)
{
    g_autoptr(GPtrArray) methods = gct_called_methods(report->profile->methods);
    gct_as_section(gct_add_method_table(methods, GCT_BY_SELF_TIME,
                                        (struct gct_column){"calls", "Calls, by own time"},
                                        report->result));
    uint64_t all_ns = report->profile->calls.time_ns;
    if (all_ns > 0 && methods->len > 0) {
        const struct gct_method *top = methods->pdata[0];
        gct_add_headline(report, "Most time in calls", GCT_CELL(DURATION, u, top->self_ns),
                         GCT_CELL(FRACTION, f, (double)top->self_ns / (double)all_ns), top->name);
    }
}

void gct_report_summary(const struct gct_context *context, const gct_summary *summary,
                        struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"topic", "Topic"}, {"amount", "Amount"}, {"share", "Share"}, {"detail", "Detail"}};
    const struct gct_report report = {
        context, summary->profile, result,
        gct_result_add_table(result, (struct gct_column){"rows", "At a glance"}, columns,
                             G_N_ELEMENTS(columns))};
    report.headlines->is_whole = true;
    add_origin(&report);
    gct_add_leak_headline(&report, summary->heap);
    add_pauses(&report, summary->pauses);
    add_process(&report, summary);
    add_allocations(&report);
    add_survivors(&report, summary);
    gct_report_snapshots(&report, summary->heap);
    add_cpu(&report);
    add_calls(&report);
    gct_report_runtime_events(&report);
    gct_report_inventory(&report);
    gct_add_profile_notices(context, summary->profile, result);
}
