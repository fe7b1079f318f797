/* Runs the analyses of the HTML report. */
#include "report/page/analyses.h"

#include "analyze/survivors/pause_survival.h"

static void add_live_estimate(gct_timeline *timeline, const gct_lifetimes *lifetimes,
                              const struct gct_sample_check *check)
{
    gct_timeline_add_estimate(timeline, GCT_GAUGE_ESTIMATED_LIVE_SIZE, check->time_ns,
                              (uint64_t)gct_whole_bytes(gct_live_bytes_at(lifetimes, check)));
}

static void add_sampled_sizes(gct_timeline *timeline, const gct_lifetimes *lifetimes)
{
    for (guint i = 0; i < lifetimes->checks->len; i++) {
        const struct gct_sample_check *check = gct_check_at(lifetimes->checks, i);
        if (check->entry > 0)
            gct_timeline_add_estimate(timeline, GCT_GAUGE_USED_SIZE, check->time_ns,
                                      check->followed_bytes);
    }
    /* A restated check is from the part of the run that the size limit has removed. */
    for (guint i = 0; i < lifetimes->reviewed->len; i++)
        if (gct_check_at(lifetimes->reviewed, i)->entry > 0)
            add_live_estimate(timeline, lifetimes, gct_check_at(lifetimes->reviewed, i));
    if (lifetimes->after_teardown.entry > 0)
        add_live_estimate(timeline, lifetimes, &lifetimes->after_teardown);
}

static gct_survivor_slices *new_survivor_slices(const struct gct_page_analyses *analyses,
                                                enum gct_allocs_by by)
{
    return gct_survivor_slices_new(analyses->context->names, by,
                                   analyses->slices ? &analyses->slices->boundaries : NULL);
}

static struct gct_survivor_options survivor_options(const struct gct_page_analyses *analyses,
                                                    gct_survivor_slices *slices)
{
    struct gct_survivor_options options = gct_survivor_slices_options(slices);
    options.evidence = analyses->summary->evidence;
    return options;
}

/* The types may come from other events than the sites, so they need an analysis of their own. */
static void collect_survivors_by_type(gct_driver *driver, struct gct_page_analyses *analyses)
{
    gct_survivor_slices *slices = new_survivor_slices(analyses, GCT_ALLOCS_BY_TYPE);
    struct gct_survivor_options options = survivor_options(analyses, slices);
    analyses->survivors_by_type =
        (struct gct_page_survivors){gct_survivors_collect(driver, &options), slices};
}

/* Adds the analyses that need the pauses. */
static void collect_second(gct_driver *driver, struct gct_page_analyses *analyses,
                           bool follows_objects)
{
    gct_summary *summary = analyses->summary;
    analyses->slices = gct_slices_collect(driver, summary->pauses);
    gct_survivor_slices *by_site = new_survivor_slices(analyses, GCT_ALLOCS_BY_SITE);
    gct_summary_collect_second(driver, summary,
                               analyses->slices ? gct_slices_observer(analyses->slices)
                                                : (struct gct_profile_observer){0},
                               survivor_options(analyses, by_site));
    analyses->survivors_by_type = analyses->survivors_by_site =
        (struct gct_page_survivors){summary->survivors, by_site};
    if (follows_objects && summary->survivors->source == GCT_SURVIVORS_FROM_SAMPLES)
        collect_survivors_by_type(driver, analyses);
    gct_pause_survival_collect(driver, summary->pauses,
                               gct_may_be_exact_by_type(summary->survivors)
                                   ? analyses->survivors_by_type.sums
                                   : summary->survivors);
    analyses->timeline = gct_timeline_collect(driver, summary->pauses);
    /* Its replay comes a pass later, so that two models of a large heap are not held at once. */
    analyses->check = gct_check_collect(driver, (struct gct_check_options){0});
}

struct gct_page_analyses gct_run_page_analyses(gct_driver *driver, bool follows_objects)
{
    struct gct_page_analyses analyses = {.context = gct_driver_context(driver)};
    analyses.info = gct_info_collect(driver);
    analyses.summary = gct_summary_collect_first(driver);
    gct_driver_step(driver);
    collect_second(driver, &analyses, follows_objects);
    gct_driver_step(driver);
    gct_survivor_slices_finish(analyses.survivors_by_site.slices);
    /* A second replay for survivors waits for the first, since each may hold every object. */
    const gct_survivors *by_site = analyses.survivors_by_site.sums;
    if (follows_objects && by_site->source != GCT_SURVIVORS_FROM_SAMPLES && by_site->has_sites)
        collect_survivors_by_type(driver, &analyses);
    gct_driver_run(driver);
    gct_survivor_slices_finish(analyses.survivors_by_type.slices);
    if (analyses.slices)
        gct_slices_finish(analyses.slices, analyses.summary->profile);

    const gct_snapshot_set *snapshots = analyses.summary->heap->snapshots;
    for (guint i = 0; i < snapshots->list->len; i++) {
        const struct gct_snapshot *snapshot = gct_snapshot_at(snapshots, i);
        if (!snapshot->flaw)
            gct_timeline_add_live_size(analyses.timeline, snapshot->time_ns, snapshot->bytes);
    }
    add_sampled_sizes(analyses.timeline, analyses.summary->heap->leaks->lifetimes);
    analyses.completeness = gct_completeness_of(analyses.context);
    return analyses;
}

void gct_page_analyses_clear(struct gct_page_analyses *analyses)
{
    if (analyses->survivors_by_type.sums != analyses->survivors_by_site.sums) {
        gct_survivor_slices_free(analyses->survivors_by_type.slices);
        gct_survivors_free(analyses->survivors_by_type.sums);
    }
    g_clear_pointer(&analyses->survivors_by_site.slices, gct_survivor_slices_free);
    g_clear_pointer(&analyses->slices, gct_slices_free);
    g_clear_pointer(&analyses->check, gct_check_free);
    g_clear_pointer(&analyses->timeline, gct_timeline_free);
    g_clear_pointer(&analyses->summary, gct_summary_free);
    g_clear_pointer(&analyses->info, gct_info_free);
}
