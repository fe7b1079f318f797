/* The `export` command, which writes a trace in the format of another tool. */
#include "present/export/export.h"

#include "analyze/notices.h"
#include "cli/arguments.h"
#include "cli/heap.h"
#include "cli/output_file.h"
#include "cli/values.h"

#include <string.h>
#include <unistd.h>

enum target { PERFETTO, PPROF, FOLDED, JSONL, CSV };
static const char *const target_words[] = {"perfetto", "pprof", "folded", "jsonl", "csv", NULL};
static const char *const weighing_words[GCT_WEIGHINGS + 1] = {[GCT_WEIGH_ALLOCS] = "allocs",
                                                              [GCT_WEIGH_CPU] = "cpu",
                                                              [GCT_WEIGH_CALLS] = "calls",
                                                              [GCT_WEIGH_HEAP] = "heap",
                                                              [GCT_WEIGH_HEAP_SITES] =
                                                                  "heap-sites"};

#define ANY_WEIGHING (-1)

struct request {
    char *to;
    char *output;
    char *profile;
    char *shot;
    char *host;
    char **events;
    gboolean with_arguments;
    enum target target;
    int weighing;
    uint64_t shot_number;
};

static bool is_of_stacks(enum target target)
{
    return target == PPROF || target == FOLDED;
}

static bool is_of_heap(int weighing)
{
    return weighing == GCT_WEIGH_HEAP || weighing == GCT_WEIGH_HEAP_SITES;
}

static bool goes_to_stdout(const struct request *request)
{
    return !request->output || strcmp(request->output, "-") == 0;
}

static bool parse_target(const struct gct_command *command, struct request *request)
{
    const char *to = request->to ? request->to : "";
    int target = gct_find_word(target_words, to, strlen(to));
    if (target < 0)
        return gct_refuse(command, "--to takes perfetto, pprof, folded, jsonl or csv%s%s%s",
                          request->to ? ", not \"" : "", to, request->to ? "\"" : "");
    request->target = (enum target)target;
    if (!is_of_stacks(request->target) && (request->profile || request->shot))
        return gct_refuse(command, "--profile and --shot are for pprof and folded");
    if (target != JSONL && target != CSV && (request->events || request->host))
        return gct_refuse(command, "--event and --host are for jsonl and csv");
    if ((target == PERFETTO || target == PPROF) && goes_to_stdout(request) && isatty(STDOUT_FILENO))
        return gct_refuse(command, "%s is not text; name a file with -o", target_words[target]);
    return true;
}

static bool parse_profile(const gct_analysis *analysis, struct request *request)
{
    const struct gct_command *command = analysis->command;
    const char *word = request->profile ? request->profile : request->shot ? "heap" : NULL;
    request->weighing = word ? gct_find_word(weighing_words, word, strlen(word)) : ANY_WEIGHING;
    if (word && request->weighing < 0)
        return gct_refuse(
            command, "--profile takes allocs, cpu, calls, heap or heap-sites, not \"%s\"", word);
    if (request->shot && !is_of_heap(request->weighing))
        return gct_refuse(command, "--shot is for the profiles heap and heap-sites");
    return gct_parse_shot(command, request->shot, &request->shot_number) &&
           (!is_of_heap(request->weighing) || gct_analysis_needs_all_threads(analysis));
}

static gct_weights *weigh_snapshot(const struct gct_subject *subject, enum gct_weighing weighing,
                                   uint64_t number, struct gct_result *result)
{
    g_autoptr(gct_snapshots) snapshots = gct_snapshots_find(subject);
    struct gct_snapshot *snapshot = gct_snapshots_choose(snapshots, number);
    gct_snapshots_tell_of_choice(snapshots, number, result);
    g_autoptr(gct_graph) graph = snapshot ? gct_graph_load(snapshots, snapshot) : NULL;
    if (graph)
        return weighing == GCT_WEIGH_HEAP ? gct_weigh_heap(snapshots, graph, result)
                                          : gct_weigh_heap_sites(snapshots, graph, result);
    g_autofree char *lack =
        snapshot
            ? g_strconcat("the snapshot cannot be read: ", gct_snapshot_flaw_text(snapshot), NULL)
            : gct_snapshots_explain_lack(snapshots, number);
    gct_result_add_notice(result, "%s", lack);
    return NULL;
}

static gct_weights *weigh(const struct gct_subject *subject, enum gct_weighing weighing,
                          uint64_t shot, struct gct_result *result)
{
    switch (weighing) {
    case GCT_WEIGH_ALLOCS:
        return gct_weigh_allocs(subject, result);
    case GCT_WEIGH_CPU:
        return gct_weigh_cpu(subject, result);
    case GCT_WEIGH_CALLS:
        return gct_weigh_calls(subject, result);
    default:
        return weigh_snapshot(subject, weighing, shot, result);
    }
}

/* The profile asked for; else all that the trace has, or as many as the target holds. If there is
 * none, the notices say why. */
static void gather_profiles(const gct_analysis *analysis, const struct request *request,
                            GPtrArray *profiles)
{
    bool is_any = request->weighing == ANY_WEIGHING;
    int last = analysis->threads ? GCT_WEIGH_CALLS : GCT_WEIGH_HEAP;
    struct gct_result *lacks = gct_result_new();
    for (int weighing = is_any ? 0 : request->weighing;
         weighing <= (is_any ? last : request->weighing) &&
         !(request->target == FOLDED && profiles->len > 0);
         weighing++) {
        struct gct_result *part = gct_result_new();
        gct_weights *weights =
            weigh(&analysis->subject, (enum gct_weighing)weighing, request->shot_number, part);
        if (weights)
            g_ptr_array_add(profiles, weights);
        if (weights && is_any && request->target == FOLDED)
            gct_result_add_notice(analysis->result, "the profile is %s; --profile chooses another",
                                  weighing_words[weighing]);
        gct_result_take_notices(weights ? analysis->result : lacks, part);
    }
    if (profiles->len == 0)
        gct_result_take_notices(analysis->result, lacks);
    else
        gct_result_free(lacks);
}

static int write_export(gct_analysis *analysis, const struct request *request, const GArray *kinds,
                        const GPtrArray *profiles)
{
    const struct gct_subject *subject = &analysis->subject;
    struct gct_export export = {subject, gct_find_trace_origin(subject), stdout, analysis->result};
    if (request->host)
        export.origin.host = request->host;
    if (!goes_to_stdout(request))
        export.file = gct_output_file_begin(request->output, subject->reader);
    if (!export.file)
        return GCT_EXIT_UNUSABLE;
    switch (request->target) {
    case PERFETTO:
        gct_export_perfetto(&export);
        break;
    case PPROF:
        gct_export_pprof(&export, profiles);
        break;
    case FOLDED:
        gct_export_folded(&export, profiles->pdata[0]);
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
    return gct_analysis_show(analysis, GCT_EXIT_DONE);
}

static int export_trace(gct_analysis *analysis, struct request *request)
{
    g_autoptr(GArray) kinds = g_array_new(FALSE, FALSE, sizeof(unsigned));
    if (!parse_target(analysis->command, request) || !parse_profile(analysis, request) ||
        !gct_analysis_open(analysis) ||
        !gct_parse_kinds(analysis->subject.reader, request->events, kinds))
        return GCT_EXIT_UNUSABLE;
    if (!request->with_arguments)
        gct_hide_arguments(analysis->subject.reader);
    if (request->target == PERFETTO && !gct_trace_has_clock(&analysis->subject))
        return gct_refuse_trace(analysis, "the trace has no times, so it has no timeline");
    g_autoptr(GPtrArray) profiles =
        g_ptr_array_new_with_free_func((GDestroyNotify)gct_weights_free);
    if (is_of_stacks(request->target))
        gather_profiles(analysis, request, profiles);
    if (!is_of_stacks(request->target) || profiles->len > 0)
        return write_export(analysis, request, kinds, profiles);
    for (guint i = 0; i < analysis->result->notices->len; i++)
        gct_tell("%s", (const char *)analysis->result->notices->pdata[i]);
    return gct_refuse_trace(analysis, "there is nothing to export");
}

static int run(const struct gct_command *command, char **arguments)
{
    struct request request = {0};
    const GOptionEntry options[] = {
        GCT_OPTION("to", 0, &request.to, "perfetto|pprof|folded|jsonl|csv", "The format to write"),
        GCT_OPTION("output", 'o', &request.output, "FILE", "By default, standard output"),
        GCT_OPTION("profile", 0, &request.profile, "allocs|cpu|calls|heap|heap-sites",
                   "What pprof or folded weighs"),
        GCT_SHOT_OPTION(&request.shot),
        GCT_REPEATED_OPTION("event", 0, &request.events, "KIND,...", "Only events of these kinds"),
        GCT_OPTION("host", 0, &request.host, "NAME", "The host to name in each line"),
        GCT_ARGUMENTS_OPTION(&request.with_arguments),
        G_OPTION_ENTRY_NULL};
    g_auto(gct_analysis) analysis = {.prints_no_table = true};
    int status = gct_analysis_parse(&analysis, command, options, arguments, 0)
                     ? export_trace(&analysis, &request)
                     : GCT_EXIT_UNUSABLE;
    g_free(request.to);
    g_free(request.output);
    g_free(request.profile);
    g_free(request.shot);
    g_free(request.host);
    g_strfreev(request.events);
    return status;
}

const struct gct_command gct_export_command = {
    "export", "TRACE --to FORMAT [-o FILE]",
    "Write a trace for Perfetto, pprof, flame graphs or SQL",
    "perfetto is a timeline of pauses, collections, calls and counters. pprof and folded are\n"
    "stacks with weights; without --profile, pprof gets each that the trace has, and folded the\n"
    "first. jsonl and csv have a line for each event, with its host, process and trace id.\n"
    "\n"
    "Examples:\n"
    "  gctrail export trace.gct --to perfetto -o trace.pftrace\n"
    "  gctrail export trace.gct --to pprof -o profile.pb.gz\n"
    "  gctrail export trace.gct --to folded --profile allocs -o allocs.folded\n"
    "  gctrail export trace.gct --to jsonl --event 'world_*' | gzip > pauses.jsonl.gz",
    run};
