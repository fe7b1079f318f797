/* Runs the analyses that explain pauses, each once the results that it needs are there. */
#include "analyze/survivors/explained_pauses.h"

#include "analyze/profile/pause_triggers.h"
#include "analyze/survivors/pause_survival.h"

static bool lacks_survivors(const gct_pauses *pauses)
{
    for (guint i = 0; i < pauses->list->len; i++)
        if (gct_details_of(gct_pause_at(pauses->list, i))->survival_source == GCT_SURVIVAL_UNKNOWN)
            return true;
    return false;
}

static void collect_survivors(gct_driver *driver, gct_explained_pauses *explained)
{
    explained->evidence = gct_survival_evidence_collect(driver, explained->pauses, false);
    gct_driver_step(driver);
    struct gct_survivor_options options = {.by = GCT_ALLOCS_BY_SITE,
                                           .evidence = explained->evidence};
    explained->survivors = gct_survivors_collect(driver, &options);
    if (gct_may_be_exact_by_type(explained->survivors)) {
        options.by = GCT_ALLOCS_BY_TYPE;
        explained->by_type = gct_survivors_collect(driver, &options);
    }
    gct_pause_survival_collect(driver, explained->pauses,
                               explained->by_type ? explained->by_type : explained->survivors);
}

gct_explained_pauses *gct_find_explained_pauses(gct_driver *driver, bool follows_objects)
{
    const struct gct_context *context = gct_driver_context(driver);
    gct_explained_pauses *explained = g_new0(gct_explained_pauses, 1);
    explained->pauses = gct_pauses_collect(driver);
    gct_pause_triggers_collect(driver, explained->pauses);
    bool has_survival = gct_may_show_survival(context);
    if (has_survival && (follows_objects || gct_is_survival_cheap(context)))
        collect_survivors(driver, explained);
    gct_driver_run(driver);
    explained->skips_survivors =
        has_survival && !explained->survivors && lacks_survivors(explained->pauses);
    return explained;
}

void gct_explained_pauses_free(gct_explained_pauses *explained)
{
    g_clear_pointer(&explained->by_type, gct_survivors_free);
    g_clear_pointer(&explained->survivors, gct_survivors_free);
    g_clear_pointer(&explained->evidence, gct_survival_evidence_free);
    gct_pauses_free(explained->pauses);
    g_free(explained);
}
