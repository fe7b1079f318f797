/* Runs the analyses of the HTML report. */
#include "report/page/analyses.h"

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

static void collect_summary(gct_driver *driver, struct gct_page_analyses *analyses)
{
    gct_survivor_slices *by_site = new_survivor_slices(analyses, GCT_ALLOCS_BY_SITE);
    struct gct_page_observers observers = {.survivors = gct_survivor_slices_options(by_site)};
    if (analyses->slices)
        observers.profile = gct_slices_observer(analyses->slices);
    analyses->summary = gct_summary_collect(driver, &observers);
    analyses->survivors_by_site =
        (struct gct_page_survivors){analyses->summary->survivors, by_site};
}

/* The types may come from other events than the sites, so they need an analysis of their own. It
 * runs after the first, because each may have to hold every object of the heap. */
static struct gct_page_survivors find_survivors_by_type(gct_driver *driver,
                                                        const struct gct_page_analyses *analyses)
{
    const gct_survivors *by_site = analyses->survivors_by_site.sums;
    bool would_be_same = !by_site->has_sites && by_site->source != GCT_SURVIVORS_FROM_SAMPLES;
    if (would_be_same || gct_has_too_many_objects(analyses->context, analyses->summary))
        return analyses->survivors_by_site;
    gct_survivor_slices *slices = new_survivor_slices(analyses, GCT_ALLOCS_BY_TYPE);
    struct gct_survivor_options options = gct_survivor_slices_options(slices);
    gct_survivors *sums = gct_survivors_collect(driver, &options);
    gct_driver_run(driver);
    return (struct gct_page_survivors){sums, slices};
}

struct gct_page_analyses gct_run_page_analyses(gct_driver *driver)
{
    struct gct_page_analyses analyses = {.context = gct_driver_context(driver)};
    analyses.info = gct_info_collect(driver);
    analyses.slices = gct_slices_collect(driver);
    collect_summary(driver, &analyses);
    analyses.timeline = gct_timeline_collect(driver, analyses.summary->pauses);
    analyses.check = gct_check_collect(driver, (struct gct_check_options){0});
    gct_driver_run(driver);
    analyses.survivors_by_type = find_survivors_by_type(driver, &analyses);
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
