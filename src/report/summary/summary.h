/* The summary of a trace, which the `report` command prints and the HTML page builds on. It
 * combines the profile, the pauses and the heap snapshots.
 *
 * Its first table has the headlines, which are the few figures that a reader should see first. Each
 * further table is a section, and covers one topic. */
#ifndef GCT_REPORT_SUMMARY_SUMMARY_H
#define GCT_REPORT_SUMMARY_SUMMARY_H

#include "analyze/culprits/culprits.h"
#include "analyze/heap/results.h"
#include "analyze/pauses/pauses.h"
#include "analyze/profile/blocked_finalizer.h"
#include "analyze/profile/process_size.h"
#include "analyze/profile/profile.h"
#include "analyze/survivors/survivors.h"
#include "report/table.h"

typedef struct gct_summary {
    gct_profile *profile; /* with the allocations by type and by site, and every other part */
    gct_pauses *pauses;
    gct_survival_evidence *evidence;
    gct_survivors *survivors; /* by site */
    gct_weak_tables *weak_tables;
    gct_process_size *process_size;
    gct_blocked_finalizer *blocked_finalizer;
    gct_snapshot_results *heap; /* with the census, and for the page with all that it shows */
} gct_summary;

/* The page collects a summary in two steps of the driver, because it slices the sums of the second
 * at the pauses that the first finds. The parts finish in different passes, and any pass may find
 * damage, so take the completeness of the whole from gct_completeness_of after the run. */
gct_summary *gct_summary_collect_first(gct_driver *driver);
void gct_summary_collect_second(gct_driver *driver, gct_summary *summary,
                                struct gct_profile_observer observer,
                                struct gct_survivor_options by_site);

/* Collects the summary for the text or JSON, and runs the driver. Unless `follows_objects` is true,
 * the survivors come only from samples. */
gct_summary *gct_run_summary(gct_driver *driver, bool follows_objects);

void gct_summary_free(gct_summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_summary, gct_summary_free)

/* The summary must outlive the result. */
gct_culprits *gct_culprits_of_summary(const struct gct_context *context,
                                      const gct_summary *summary);

void gct_report_summary(const struct gct_context *context, const gct_summary *summary,
                        struct gct_result *result);

#endif
