/* The `pauses` command, which shows when the collector stopped the program. */
#include "report/pauses.h"

#include "analyze/survivors/explained_pauses.h"
#include "cli/analysis.h"
#include "report/notice.h"

static int run(const struct gct_command *command, char **arguments)
{
    gboolean follows_objects = FALSE;
    const GOptionEntry own[] = {
        GCT_FLAG("survivors", 0, &follows_objects,
                 "Count what survived each pause, even in a long trace of every object"),
        G_OPTION_ENTRY_NULL};
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, own, arguments, 0) || !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_explained_pauses) explained =
        gct_find_explained_pauses(analysis.driver, follows_objects);
    const gct_pauses *pauses = explained->pauses;
    bool is_text = analysis.presenter == &gct_text_presenter;
    struct gct_pause_report_options options = {.most_rows = gct_analysis_most_rows(&analysis),
                                               .survivors = explained->survivors,
                                               .is_narrow = is_text,
                                               .defers_rows = !is_text};
    gct_report_pauses(&analysis.context, pauses, options, analysis.result);
    if (explained->skips_survivors)
        GCT_ADD_NOTICE(analysis.result, SURVIVORS_SKIPPED);
    return gct_analysis_show(&analysis, pauses->completeness, GCT_EXIT_DONE);
}

const struct gct_command gct_pauses_command = {
    "pauses", "TRACE", "Show when the collector stopped the program, and for how long",
    "A pause lasts from the request to stop the threads until they run again. Work\n"
    "that the collector does while the program runs is not part of any pause.\n"
    "With --top N, only the N longest pauses are listed. The keys that begin with\n"
    "program_ leave out snapshots, and the pauses that the recorder asked for.\n"
    "\n"
    "Examples:\n"
    "  gctrail pauses trace.gct\n"
    "  gctrail pauses trace.gct --since 10s --top 5\n"
    "  gctrail pauses trace.gct --since 4711 --until 4711\n"
    "  gctrail pauses trace.gct --format csv > pauses.csv",
    run};
