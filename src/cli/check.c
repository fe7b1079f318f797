#include "analyze/check/check.h"

#include "cli/analysis.h"

static bool skip_rule(const struct gct_command *command, char *name,
                      struct gct_check_options *options)
{
    g_strdelimit(g_strstrip(name), "_", '-');
    g_autoptr(GString) names = g_string_new(NULL);
    for (enum gct_invariant rule = 0; rule < GCT_INVARIANTS; rule++) {
        if (g_ascii_strcasecmp(name, gct_invariant_name(rule)) == 0) {
            options->skipped[rule] = true;
            return true;
        }
        g_string_append_printf(names, "%s%s", rule ? ", " : "", gct_invariant_name(rule));
    }
    return gct_refuse(command, "no rule is named \"%s\"; they are %s", name, names->str);
}

static bool skip_rules(const struct gct_command *command, char **lists,
                       struct gct_check_options *options)
{
    for (; lists && *lists; lists++) {
        g_auto(GStrv) names = g_strsplit(*lists, ",", 0);
        for (char **name = names; *name; name++)
            if (!skip_rule(command, *name, options))
                return false;
    }
    return true;
}

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(GStrv) skipped = NULL;
    gboolean all = FALSE;
    const GOptionEntry entries[] = {
        GCT_REPEATED_OPTION("skip", 0, &skipped, "RULE,...", "Do not apply these rules"),
        GCT_FLAG("all", 0, &all, "List the consequences too"), G_OPTION_ENTRY_NULL};
    struct gct_check_options options = {0};
    g_auto(gct_analysis) analysis = {.needs_all_threads = true};
    if (!gct_analysis_parse(&analysis, command, entries, arguments, 0) ||
        !skip_rules(command, skipped, &options) || !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    options.lists_consequences = all;
    bool found = gct_analyze_check(&analysis.subject, &options, analysis.result);
    return gct_analysis_show(&analysis, found ? GCT_EXIT_FINDING : GCT_EXIT_DONE);
}

const struct gct_command gct_check_command = {
    "check", "TRACE", "Find the step at which the collector went wrong",
    "Replays the trace against 16 invariants, such as that no pinned object moves. First\n"
    "causes are listed in order, and what follows from each is counted. The exit status is 1\n"
    "if there is a finding. It takes a collector that logs its per-object steps: one that\n"
    "calls the recorder, or a heavy build of SGen.\n"
    "\n"
    "Examples:\n"
    "  gctrail check trace.gct\n"
    "  gctrail check trace.gct --skip phases,marked-once --all --format json",
    run};
