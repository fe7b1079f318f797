/* Runs the analysis and the report of a command, and writes its rows as an exported table. */
#include "cli/export_table.h"

#include "analyze/survivors/explained_pauses.h"
#include "cli/arguments.h"
#include "cli/many/trace_lines.h"
#include "cli/values.h"
#include "output/export/tables.h"
#include "report/allocs.h"
#include "report/completeness.h"
#include "report/cpu.h"
#include "report/leaks.h"
#include "report/missing_names.h"
#include "report/notice.h"
#include "report/pauses.h"
#include "report/survivors.h"
#include "report/trace_row.h"

#define ALLOCATION_FAMILIES (GCT_FAMILY_BIT(OBJECT) | GCT_FAMILY_BIT(ALLOC_SAMPLE))
#define SURVIVOR_FAMILIES                                                         \
    (ALLOCATION_FAMILIES | GCT_FAMILY_BIT(COLLECTION) | GCT_FAMILY_BIT(TRACING) | \
     GCT_FAMILY_BIT(SNAPSHOT))

static const char *const table_words[GCT_EXPORTED_TABLES + 1] = {
    [GCT_TABLE_PAUSES] = "pauses", [GCT_TABLE_ALLOCATIONS] = "allocations",
    [GCT_TABLE_CPU] = "cpu",       [GCT_TABLE_SURVIVORS] = "survivors",
    [GCT_TABLE_LEAKS] = "leaks",   [GCT_TABLE_TRACES] = "traces"};

/* The values of --by for one table. The first is the default. */
#define MAX_GROUPINGS 5
static const struct {
    const char *words[MAX_GROUPINGS + 1];
    unsigned values[MAX_GROUPINGS];
} groupings[GCT_EXPORTED_TABLES] = {
    [GCT_TABLE_ALLOCATIONS] = {{"site", "type", "line", "stack", "thread"},
                               {GCT_ALLOCS_BY_SITE, GCT_ALLOCS_BY_TYPE, GCT_ALLOCS_BY_LINE,
                                GCT_ALLOCS_BY_STACK, GCT_ALLOCS_BY_THREAD}},
    [GCT_TABLE_CPU] = {{"site", "method", "line", "stack", "thread"},
                       {GCT_CPU_BY_SITE, GCT_CPU_BY_METHOD, GCT_CPU_BY_LINE, GCT_CPU_BY_STACK,
                        GCT_CPU_BY_THREAD}},
    [GCT_TABLE_SURVIVORS] = {
        {"site", "type", "line", "stack"},
        {GCT_ALLOCS_BY_SITE, GCT_ALLOCS_BY_TYPE, GCT_ALLOCS_BY_LINE, GCT_ALLOCS_BY_STACK}}};

struct plan {
    const struct gct_table_request *request;
    struct gct_table_format format;
    unsigned by; /* enum gct_allocs_by or enum gct_cpu_by */
};

/* The export of one trace. */
struct job {
    const struct plan *plan;
    gct_analysis *analysis;
    const struct gct_context *context;
    struct gct_result *result;
    FILE *file;
};

static void write_rows(const struct job *job, struct gct_table_source source)
{
    struct gct_export export = {job->context, gct_identity_of(job->context), job->file, NULL};
    if (job->plan->request->host)
        export.identity.host = job->plan->request->host;
    source.result = job->result;
    source.completeness = gct_completeness_of(job->context);
    gct_add_completeness_facts(&source.completeness, job->result);
    gct_add_missing_names_notice(job->context, job->result);
    gct_export_table_rows(&export, &job->plan->format, &source);
}

static void export_pauses(const struct job *job)
{
    g_autoptr(gct_explained_pauses) explained =
        gct_find_explained_pauses(job->analysis->driver, job->plan->request->follows_objects);
    const gct_pauses *pauses = explained->pauses;
    gct_report_pauses(job->context, pauses,
                      (struct gct_pause_report_options){.most_rows = SIZE_MAX, .defers_rows = true},
                      job->result);
    if (explained->skips_survivors)
        GCT_ADD_NOTICE(job->result, SURVIVORS_SKIPPED);
    write_rows(job, (struct gct_table_source){.pauses = pauses,
                                              .families = GCT_FAMILY_BIT(COLLECTION),
                                              .has_gaps = pauses->missing_ends > 0});
}

static bool misses_allocations(const struct gct_allocations *allocations)
{
    return allocations->is_known && allocations->misses_gc_level;
}

static void export_allocations(const struct job *job)
{
    struct gct_profile_options options = {0};
    options.allocations[job->plan->by] = true;
    g_autoptr(gct_profile) profile = gct_profile_collect(job->analysis->driver, &options);
    gct_driver_run(job->analysis->driver);
    const struct gct_allocations *allocations = profile->allocations[job->plan->by];
    gct_report_allocs(job->context, allocations, job->result);
    write_rows(job, (struct gct_table_source){.families = ALLOCATION_FAMILIES,
                                              .has_gaps = misses_allocations(allocations)});
}

static void export_cpu(const struct job *job)
{
    g_autoptr(gct_profile) profile =
        gct_profile_collect(job->analysis->driver, &(struct gct_profile_options){.cpu = true});
    gct_driver_run(job->analysis->driver);
    gct_report_cpu(job->context, profile, &(struct gct_cpu_view){.by = job->plan->by}, job->result);
    write_rows(job, (struct gct_table_source){.families = GCT_FAMILY_BIT(CPU)});
}

static void export_survivors(const struct job *job)
{
    g_autoptr(gct_survivors) survivors = gct_survivors_collect(
        job->analysis->driver, &(struct gct_survivor_options){.by = job->plan->by});
    gct_driver_run(job->analysis->driver);
    gct_report_survivors(survivors, job->result);
    write_rows(job, (struct gct_table_source){.families = SURVIVOR_FAMILIES,
                                              .has_gaps = survivors->misses_gc_level ||
                                                          survivors->misses_changes});
}

static gct_snapshot_results *find_leaks(const struct job *job)
{
    gct_snapshot_results *results = gct_snapshot_results_collect(
        job->analysis->driver, (struct gct_snapshot_options){.leaks = true});
    gct_driver_run(job->analysis->driver);
    return results;
}

static void export_leaks(const struct job *job)
{
    g_autoptr(gct_snapshot_results) results = find_leaks(job);
    gct_report_leaks(results, job->result);
    write_rows(job, (struct gct_table_source){.families = GCT_FAMILY_BIT(ALLOC_SAMPLE) |
                                                          GCT_FAMILY_BIT(SNAPSHOT)});
}

static void export_trace_row(const struct job *job)
{
    gct_driver *driver = job->analysis->driver;
    g_autoptr(gct_pauses) pauses = gct_pauses_collect(driver);
    g_autoptr(gct_profile) profile = gct_profile_collect(
        driver,
        &(struct gct_profile_options){.allocations[GCT_ALLOCS_BY_SITE] = true, .cpu = true});
    g_autoptr(gct_snapshot_results) results = find_leaks(job);
    const struct gct_trace_totals totals = {job->analysis->path, pauses, profile, results};
    gct_report_trace_row(job->context, &totals, job->result);
    write_rows(job, (struct gct_table_source){
                        .families = SURVIVOR_FAMILIES | GCT_FAMILY_BIT(CPU),
                        .has_gaps = pauses->missing_ends > 0 ||
                                    misses_allocations(profile->allocations[GCT_ALLOCS_BY_SITE])});
}

/* Writes the rows of an open trace, and adds their notices to its result. */
static void export_rows(gct_analysis *analysis, const void *state, FILE *file)
{
    const struct plan *plan = state;
    static void (*const exporters[GCT_EXPORTED_TABLES])(const struct job *) = {
        [GCT_TABLE_PAUSES] = export_pauses, [GCT_TABLE_ALLOCATIONS] = export_allocations,
        [GCT_TABLE_CPU] = export_cpu,       [GCT_TABLE_SURVIVORS] = export_survivors,
        [GCT_TABLE_LEAKS] = export_leaks,   [GCT_TABLE_TRACES] = export_trace_row};
    if (!plan->request->with_arguments)
        gct_hide_arguments(analysis->context.reader);
    g_autoptr(gct_result) result = gct_result_new();
    exporters[plan->format.table](&(struct job){plan, analysis, &analysis->context, result, file});
    gct_copy_notices(analysis->result, result);
}

static bool make_plan(gct_analysis *analysis, struct plan *plan)
{
    const struct gct_command *command = analysis->command;
    const struct gct_table_request *request = plan->request;
    unsigned table = 0;
    unsigned index = 0;
    if (!gct_parse_keyword(command, "--table", request->table, table_words, &table))
        return false;
    const char *const *words = groupings[table].words;
    if (request->by && !words[0])
        return gct_refuse(command, "--by is only for the tables allocations, cpu and survivors");
    if (request->follows_objects && table != GCT_TABLE_PAUSES)
        return gct_refuse(command, "--survivors is only for the table pauses");
    if (!gct_parse_grouping(analysis, request->by, words, &index))
        return false;
    plan->format =
        (struct gct_table_format){table, request->is_csv, request->deployment, words[index]};
    plan->by = groupings[table].values[index];
    return (table != GCT_TABLE_LEAKS && table != GCT_TABLE_TRACES) ||
           gct_analysis_needs_all_threads(analysis);
}

static void write_header(const void *plan, FILE *file)
{
    gct_export_table_header(file, &((const struct plan *)plan)->format);
}

int gct_export_table(gct_analysis *analysis, const struct gct_table_request *request)
{
    struct plan plan = {.request = request};
    if (!make_plan(analysis, &plan))
        return GCT_EXIT_UNUSABLE;
    return gct_write_lines_of_traces(
        analysis, &(struct gct_line_writer){write_header, export_rows, &plan}, request->output);
}
