/* Takes the census of every snapshot in turn, in time that is linear in the trace:
 *
 *     g_auto(gct_series) series = gct_series_begin(snapshots);
 *     for (guint i = 0; i < snapshots->list->len; i++) {
 *         struct gct_snapshot *snapshot = gct_snapshot_at(snapshots, i);
 *         g_autoptr(gct_census) census = gct_series_census(&series, snapshot);
 *         if (snapshot->flaw)                                 // known only now
 *             warn(gct_snapshot_flaw_text(snapshot));
 *     }
 *
 * Nothing else may read the trace until the series is cleared. */
#ifndef GCT_ANALYZE_SNAPSHOT_SERIES_H
#define GCT_ANALYZE_SNAPSHOT_SERIES_H

#include "analyze/snapshot/census.h"

typedef struct {
    const gct_snapshots *snapshots;
    struct gct_scan scan; /* over all of the snapshots, if it has a filter */
} gct_series;

gct_series gct_series_begin(const gct_snapshots *snapshots);
void gct_series_clear(gct_series *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_series, gct_series_clear)

/* The snapshots must come in the order of their list. One that is too large has an empty census. */
gct_census *gct_series_census(gct_series *series, struct gct_snapshot *snapshot);

#endif
