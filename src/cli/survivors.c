/* The `survivors` command, which shows which objects outlive collections. */
#include "report/survivors.h"

#include "cli/analysis.h"
#include "cli/values.h"

static const char *const words[] = {"type", "site", "line", "stack", NULL};
static const enum gct_allocs_by groupings[] = {GCT_ALLOCS_BY_TYPE, GCT_ALLOCS_BY_SITE,
                                               GCT_ALLOCS_BY_LINE, GCT_ALLOCS_BY_STACK};

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *word = NULL;
    const GOptionEntry options[] = {
        GCT_OPTION("by", 0, &word, "type|site|line|stack", "What a row stands for (default: site)"),
        G_OPTION_ENTRY_NULL};
    unsigned index = 0;
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 0) ||
        !gct_parse_keyword(command, "--by", word ? word : "site", words, &index) ||
        !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_survivors) survivors = gct_survivors_collect(
        analysis.driver, &(struct gct_survivor_options){.by = groupings[index]});
    gct_driver_run(analysis.driver);
    gct_report_survivors(survivors, analysis.result);
    return gct_analysis_show(&analysis, survivors->completeness, GCT_EXIT_DONE);
}

const struct gct_command gct_survivors_command = {
    "survivors", "TRACE", "Show which objects survive collections, and how long they live",
    "A collection spends its time on the objects that survive it, so the first rows are the\n"
    "ones to work on when pauses are long. The figures are estimated from samples, with a\n"
    "stated error, unless the trace has every allocation and move. A lifetime is the number\n"
    "of bytes that the program allocated before the object was reclaimed.\n"
    "\n"
    "--since, --until and --thread pick objects by their allocation. What became of those\n"
    "objects comes from the whole trace.\n"
    "\n"
    "Examples:\n"
    "  gctrail survivors trace.gct\n"
    "  gctrail survivors trace.gct --by stack --top 5\n"
    "  gctrail survivors trace.gct --by type --until 2s --format json",
    run};
