/* The command `check`, which finds the step at which a collector broke an invariant. */
#include "report/check.h"
#include "cli/analysis.h"
#include "cli/values.h"

static bool skip_rules(const struct gct_command *command, char **lists,
                       struct gct_check_options *options)
{
    for (; lists && *lists; lists++) {
        g_auto(GStrv) names = g_strsplit(*lists, ",", 0);
        for (char **name = names; *name; name++) {
            unsigned rule = 0;
            g_strdelimit(g_strstrip(*name), "_", '-');
            if (!gct_parse_keyword(command, "--skip", *name, gct_check_rule_names, &rule))
                return false;
            options->skipped[rule] = true;
        }
    }
    return true;
}

/* A test that runs `check` must not pass if nothing was judged. */
static int status_of(const gct_check *check)
{
    if (check->cause_count > 0)
        return GCT_EXIT_FINDING;
    return check->rules_applied > 0 && !check->needs_exact_order ? GCT_EXIT_DONE
                                                                 : GCT_EXIT_UNUSABLE;
}

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(GStrv) skipped = NULL;
    gboolean all = FALSE;
    const GOptionEntry entries[] = {
        GCT_REPEATED_OPTION("skip", 0, &skipped, "RULE,...", "Do not apply these rules"),
        GCT_FLAG("all", 0, &all, "Also list the consequences of each finding"),
        G_OPTION_ENTRY_NULL};
    struct gct_check_options options = {0};
    g_auto(gct_analysis) analysis = {.needs_all_threads = true};
    if (!gct_analysis_parse(&analysis, command, entries, arguments, 0) ||
        !skip_rules(command, skipped, &options) || !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    options.lists_consequences = all;
    g_autoptr(gct_check) check = gct_check_collect(analysis.driver, options);
    gct_driver_run(analysis.driver);
    gct_report_check(&analysis.context, check, analysis.result);
    return gct_analysis_show(&analysis, check->completeness, status_of(check));
}

const struct gct_command gct_check_command = {
    "check", "TRACE", "Find the step at which the collector went wrong",
    "Replays the trace and checks rules such as that a reachable object is not freed. One\n"
    "fault often breaks many rules later, so only first causes are listed, each with a count\n"
    "of its consequences. The exit status is 1 if there is a finding, and 2 if no rule had\n"
    "anything to judge.\n"
    "\n"
    "The collector must log what it does to each object. That means a collector that calls\n"
    "gctrail's recorder, or SGen built with SGEN_HEAVY_BINARY_PROTOCOL.\n"
    "\n"
    "Examples:\n"
    "  gctrail check trace.gct\n"
    "  gctrail check trace.gct --skip phases,marked-once --all --format json",
    run};
