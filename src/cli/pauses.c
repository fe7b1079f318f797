/* The `pauses` command, which shows when the collector stopped the program. */
#include "report/pauses.h"

#include "analyze/profile/pause_triggers.h"
#include "analyze/survivors/pause_survival.h"
#include "analyze/survivors/survivors.h"
#include "cli/analysis.h"
#include "report/notice.h"

static bool lacks_survivors(const gct_pauses *pauses)
{
    for (guint i = 0; i < pauses->list->len; i++)
        if (gct_details_of(gct_pause_at(pauses->list, i))->survival_source == GCT_SURVIVAL_UNKNOWN)
            return true;
    return false;
}

static gct_survivors *collect_survivors(gct_driver *driver, const gct_survival_evidence *evidence,
                                        enum gct_allocs_by by)
{
    return gct_survivors_collect(driver,
                                 &(struct gct_survivor_options){.by = by, .evidence = evidence});
}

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
    g_autoptr(gct_pauses) pauses = gct_pauses_collect(analysis.driver);
    gct_pause_triggers_collect(analysis.driver, pauses);
    g_autoptr(gct_survival_evidence) evidence = NULL;
    g_autoptr(gct_survivors) survivors = NULL;
    g_autoptr(gct_survivors) by_type = NULL;
    bool has_survival = gct_may_show_survival(&analysis.context);
    if (has_survival && (follows_objects || gct_is_survival_cheap(&analysis.context))) {
        evidence = gct_survival_evidence_collect(analysis.driver, pauses, false);
        gct_driver_step(analysis.driver);
        survivors = collect_survivors(analysis.driver, evidence, GCT_ALLOCS_BY_SITE);
        if (gct_may_be_exact_by_type(survivors))
            by_type = collect_survivors(analysis.driver, evidence, GCT_ALLOCS_BY_TYPE);
        gct_pause_survival_collect(analysis.driver, pauses, by_type ? by_type : survivors);
    }
    gct_driver_run(analysis.driver);
    bool is_text = analysis.presenter == &gct_text_presenter;
    struct gct_pause_report_options options = {.most_rows = gct_analysis_most_rows(&analysis),
                                               .survivors = survivors,
                                               .is_narrow = is_text,
                                               .defers_rows = !is_text};
    gct_report_pauses(&analysis.context, pauses, options, analysis.result);
    if (has_survival && !survivors && lacks_survivors(pauses))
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
