/* The `export` command, which writes a trace in the format of another tool. */
#include "output/export/export.h"

#include "cli/arguments.h"
#include "cli/export_table.h"
#include "cli/heap.h"
#include "cli/many/many_traces.h"
#include "cli/output_file.h"
#include "cli/values.h"
#include "report/allocs.h"
#include "report/calls.h"
#include "report/cpu.h"
#include "report/notice.h"

#include <string.h>
#include <unistd.h>

enum target { PERFETTO, PPROF, FOLDED, JSONL, CSV };
static const char *const target_words[] = {"perfetto", "pprof", "folded", "jsonl", "csv", NULL};
static const char *const measure_words[GCT_MEASURES + 1] = {[GCT_MEASURE_ALLOCS] = "allocs",
                                                            [GCT_MEASURE_CPU] = "cpu",
                                                            [GCT_MEASURE_CALLS] = "calls",
                                                            [GCT_MEASURE_HEAP] = "heap",
                                                            [GCT_MEASURE_HEAP_SITES] =
                                                                "heap-sites"};

#define ANY_MEASURE GCT_MEASURES

struct request {
    char *to;
    char *output;
    char *profile;
    char *shot;
    char *host;
    char **events;
    char *table;
    char **by;
    char *deployment;
    gboolean follows_objects;
    gboolean with_arguments;
    /* These are parsed from the options above. */
    unsigned target;  /* enum target */
    unsigned measure; /* enum gct_measure, or ANY_MEASURE */
    uint64_t shot_number;
};

/* The weighted stacks that pprof or folded will write. */
struct stack_list {
    struct gct_measured_stacks items[GCT_MEASURES];
    size_t count;
    /* These own the trees of the items. */
    GPtrArray *trees;
    GPtrArray *profiles;
};

static bool writes_stacks(enum target target)
{
    return target == PPROF || target == FOLDED;
}

static bool needs_snapshot(unsigned measure)
{
    return measure == GCT_MEASURE_HEAP || measure == GCT_MEASURE_HEAP_SITES;
}

static bool goes_to_stdout(const struct request *request)
{
    return !request->output || strcmp(request->output, "-") == 0;
}

static bool check_table_options(const struct gct_command *command, const struct request *request)
{
    if (!request->table)
        return !(request->by || request->deployment || request->follows_objects) ||
               gct_refuse(command, "--by, --deployment and --survivors are only for --table");
    if (request->target != JSONL && request->target != CSV)
        return gct_refuse(command, "--table is only for jsonl and csv");
    return !request->events ||
           gct_refuse(command, "--event cannot go with --table, whose rows are not events");
}

static bool parse_target(const struct gct_command *command, struct request *request)
{
    if (!request->to && request->table)
        return gct_refuse(command, "--table needs --to jsonl or --to csv");
    if (!request->to)
        return gct_refuse(command, "--to takes perfetto, pprof, folded, jsonl or csv");
    if (!gct_parse_keyword(command, "--to", request->to, target_words, &request->target) ||
        !check_table_options(command, request))
        return false;
    enum target target = request->target;
    if (!writes_stacks(target) && (request->profile || request->shot))
        return gct_refuse(command, "--profile and --shot are only for pprof and folded");
    if (target != JSONL && target != CSV && (request->events || request->host))
        return gct_refuse(command, "--event and --host are only for jsonl and csv");
    if ((target == PERFETTO || target == PPROF) && goes_to_stdout(request) && isatty(STDOUT_FILENO))
        return gct_refuse(command, "%s is a binary format, so name a file with -o",
                          target_words[target]);
    return true;
}

static bool parse_profile(const gct_analysis *analysis, struct request *request)
{
    const struct gct_command *command = analysis->command;
    request->measure = request->shot ? GCT_MEASURE_HEAP : ANY_MEASURE;
    if (!gct_parse_keyword(command, "--profile", request->profile, measure_words,
                           &request->measure))
        return false;
    if (request->shot && !needs_snapshot(request->measure))
        return gct_refuse(command, "--shot is only for the profiles heap and heap-sites");
    return gct_parse_shot(command, request->shot, &request->shot_number) &&
           (!needs_snapshot(request->measure) || gct_analysis_needs_all_threads(analysis));
}

static const gct_profile *collect_profile(gct_driver *driver, struct gct_profile_options options,
                                          struct stack_list *list)
{
    gct_profile *profile = gct_profile_collect(driver, &options);
    gct_driver_run(driver);
    g_ptr_array_add(list->profiles, profile);
    return profile;
}

/* Returns the stacks for one measure, and adds its notices to `notices`. Returns NULL if the trace
 * lacks that kind of data, and a notice then says how to record it. */
static const gct_stack_tree *weigh_stacks(const gct_analysis *analysis, enum gct_measure measure,
                                          uint64_t shot, struct stack_list *list,
                                          struct gct_result *notices)
{
    const struct gct_context *context = &analysis->context;
    if (measure == GCT_MEASURE_ALLOCS) {
        const gct_profile *profile =
            collect_profile(analysis->driver,
                            (struct gct_profile_options){.allocations[GCT_ALLOCS_BY_TYPE] = true,
                                                         .stacks = GCT_STACKS_BY_ALLOCATION},
                            list);
        gct_add_allocation_stack_notices(context, profile, notices);
        return profile->allocations[GCT_ALLOCS_BY_TYPE]->is_known ? profile->stacks : NULL;
    }
    if (measure == GCT_MEASURE_CALLS) {
        const gct_profile *profile = collect_profile(
            analysis->driver,
            (struct gct_profile_options){.calls = true, .stacks = GCT_STACKS_BY_CALL_TIME}, list);
        gct_add_call_notices(context, profile, notices);
        return profile->calls.is_known ? profile->stacks : NULL;
    }
    gct_stack_tree *tree = NULL;
    if (measure == GCT_MEASURE_CPU) {
        g_autoptr(gct_profile) profile =
            gct_profile_collect(analysis->driver, &(struct gct_profile_options){.cpu = true});
        gct_driver_run(analysis->driver);
        gct_add_cpu_notices(context, profile, notices);
        tree = profile->cpu.is_known ? gct_cpu_stacks_for_export(&profile->cpu) : NULL;
    } else {
        tree = gct_weigh_snapshot(context, shot, measure == GCT_MEASURE_HEAP_SITES, notices);
    }
    if (tree)
        g_ptr_array_add(list->trees, tree);
    return tree;
}

/* Lists the stacks of the measure that the user chose. Without a choice, pprof gets every measure
 * that the trace has, and folded gets the first. If the list stays empty, the notices say why. */
static void list_stacks(const gct_analysis *analysis, const struct request *request,
                        struct stack_list *list)
{
    bool is_any = request->measure == ANY_MEASURE;
    unsigned first = request->measure;
    unsigned last = request->measure;
    if (is_any) {
        first = GCT_MEASURE_ALLOCS;
        last = analysis->threads ? GCT_MEASURE_CALLS : GCT_MEASURE_HEAP;
    }
    size_t max_count = request->target == FOLDED ? 1 : GCT_MEASURES;
    g_autoptr(gct_result) missing = gct_result_new();
    for (unsigned measure = first; measure <= last && list->count < max_count; measure++) {
        g_autoptr(gct_result) notices = gct_result_new();
        const gct_stack_tree *tree =
            weigh_stacks(analysis, measure, request->shot_number, list, notices);
        if (tree)
            list->items[list->count++] = (struct gct_measured_stacks){measure, tree};
        if (tree && is_any && request->target == FOLDED)
            GCT_ADD_NOTICE(analysis->result, PROFILE_CHOSEN, gct_text_cell(measure_words[measure]));
        gct_copy_notices(tree ? analysis->result : missing, notices);
    }
    if (list->count == 0)
        gct_copy_notices(analysis->result, missing);
}

static int write_export(gct_analysis *analysis, const struct request *request, const GArray *kinds,
                        const struct stack_list *stacks)
{
    const struct gct_context *context = &analysis->context;
    struct gct_export export = {context, gct_identity_of(context), stdout, analysis->result};
    if (request->host)
        export.identity.host = request->host;
    if (!goes_to_stdout(request))
        export.file = gct_output_file_begin(request->output, context->reader);
    if (!export.file)
        return GCT_EXIT_UNUSABLE;
    switch ((enum target)request->target) {
    case PERFETTO:
        gct_export_perfetto(&export);
        break;
    case PPROF:
        gct_export_pprof(&export, stacks->items, stacks->count);
        break;
    case FOLDED:
        gct_export_folded(&export, stacks->items[0]);
        break;
    case JSONL:
        gct_export_jsonl(&export, kinds);
        break;
    case CSV:
        gct_export_csv(&export, kinds);
        break;
    }
    if (export.file != stdout && !gct_output_file_end(export.file, 0))
        return GCT_EXIT_UNUSABLE;
    return gct_analysis_show(analysis, gct_completeness_of(&analysis->context), GCT_EXIT_DONE);
}

static int export_table(gct_analysis *analysis, const struct request *request)
{
    return gct_export_table(
        analysis,
        &(struct gct_table_request){.table = request->table,
                                    .by = request->by,
                                    .deployment = request->deployment,
                                    .host = request->host,
                                    .output = goes_to_stdout(request) ? NULL : request->output,
                                    .is_csv = request->target == CSV,
                                    .follows_objects = request->follows_objects,
                                    .with_arguments = request->with_arguments});
}

static int export_trace(gct_analysis *analysis, struct request *request)
{
    if (gct_analysis_is_merged(analysis)) {
        gct_refuse(analysis->command, "only --table takes a folder or several traces");
        return GCT_EXIT_UNUSABLE;
    }
    g_autoptr(GArray) kinds = g_array_new(FALSE, FALSE, sizeof(unsigned));
    if (!parse_profile(analysis, request) || !gct_analysis_open(analysis) ||
        !gct_parse_kinds(analysis->context.reader, request->events, kinds))
        return GCT_EXIT_UNUSABLE;
    if (!request->with_arguments)
        gct_hide_arguments(analysis->context.reader);
    if (request->target == PERFETTO && !analysis->context.traits.has_clock)
        return gct_refuse_trace(analysis, "the trace has no times, so it has no timeline");
    g_autoptr(GPtrArray) trees =
        g_ptr_array_new_with_free_func((GDestroyNotify)gct_stack_tree_free);
    g_autoptr(GPtrArray) profiles =
        g_ptr_array_new_with_free_func((GDestroyNotify)gct_profile_free);
    struct stack_list stacks = {.trees = trees, .profiles = profiles};
    if (writes_stacks(request->target))
        list_stacks(analysis, request, &stacks);
    if (!writes_stacks(request->target) || stacks.count > 0)
        return write_export(analysis, request, kinds, &stacks);
    for (guint i = 0; i < analysis->result->notices->len; i++)
        gct_tell("%s", gct_notice_at(analysis->result, i)->text);
    return gct_refuse_trace(analysis, "there is nothing to export");
}

static int run(const struct gct_command *command, char **arguments)
{
    struct request request = {0};
    const GOptionEntry options[] = {
        GCT_OPTION("to", 0, &request.to, "perfetto|pprof|folded|jsonl|csv", "The format to write"),
        GCT_OPTION("output", 'o', &request.output, "FILE",
                   "Write to this file, and not to standard output"),
        GCT_OPTION("profile", 0, &request.profile, "allocs|cpu|calls|heap|heap-sites",
                   "What the stacks of pprof or folded measure"),
        GCT_SHOT_OPTION(&request.shot),
        GCT_REPEATED_OPTION("event", 0, &request.events, "KIND,...", "Only events of these kinds"),
        GCT_OPTION("host", 0, &request.host, "NAME",
                   "Give this host name in each line of jsonl or csv"),
        GCT_OPTION("table", 0, &request.table, "pauses|allocations|cpu|survivors|leaks|traces",
                   "Write the rows of a command, and not the events"),
        GCT_GROUPING_OPTION(&request.by, "site|type|method|line|stack|thread",
                            "What a row of the table stands for (default: site)"),
        GCT_OPTION("deployment", 0, &request.deployment, "NAME",
                   "Give this name, such as a version, in each row of the table"),
        GCT_FLAG("survivors", 0, &request.follows_objects,
                 "Count what survived each pause, even in a long trace of every object"),
        GCT_ARGUMENTS_OPTION(&request.with_arguments),
        G_OPTION_ENTRY_NULL};
    g_auto(gct_analysis) analysis = {.prints_no_table = true, .takes_many = true};
    int status = GCT_EXIT_UNUSABLE;
    if (gct_analysis_parse(&analysis, command, options, arguments, 0) &&
        parse_target(command, &request))
        status =
            request.table ? export_table(&analysis, &request) : export_trace(&analysis, &request);
    g_free(request.to);
    g_free(request.output);
    g_free(request.profile);
    g_free(request.shot);
    g_free(request.host);
    g_strfreev(request.events);
    g_free(request.table);
    g_strfreev(request.by);
    g_free(request.deployment);
    return status;
}

const struct gct_command gct_export_command = {
    "export", "TRACE --to FORMAT [-o FILE]",
    "Write a trace for Perfetto, pprof, flame graphs or SQL",
    "perfetto is a timeline of pauses, collections, calls and counters.\n"
    "\n"
    "pprof and folded hold stacks with weights. Without --profile, pprof gets every profile\n"
    "that the trace has data for, and folded gets the first of them.\n"
    "\n"
    "jsonl and csv have a line for each event, with its host, process and trace id.\n"
    "With --table they have a line for each row of a command instead, with the same columns\n"
    "whatever the trace, and you may name several traces or a folder. The table traces has a\n"
    "row for each, which tells one that had no pause or no leak from one that cannot show any.\n"
    "\n"
    "Examples:\n"
    "  gctrail export trace.gct --to perfetto -o trace.pftrace\n"
    "  gctrail export trace.gct --to pprof -o profile.pb.gz\n"
    "  gctrail export trace.gct --to folded --profile allocs -o allocs.folded\n"
    "  gctrail export trace.gct --to csv --table pauses -o pauses.csv\n"
    "  gctrail export trace.gct --to jsonl --event 'world_*' | gzip > pauses.jsonl.gz",
    run};
