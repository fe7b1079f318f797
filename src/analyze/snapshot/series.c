/* Finding one snapshot makes the reader step over all that comes before it. That is the quickest
 * way to a few snapshots, but many of them are read in a single pass. */
#include "analyze/snapshot/series.h"

#include "analyze/snapshot/stale_roots.h"
#include "format/hurry.h"

#define MAX_SEPARATE_PASSES 32U

/* A snapshot without totals is known to be whole only by a count of all the events in it. */
static bool needs_every_event(const gct_snapshots *snapshots)
{
    for (guint i = 0; i < snapshots->list->len; i++)
        if (!gct_snapshot_at(snapshots, i)->has_totals && !gct_snapshot_at(snapshots, i)->flaw)
            return true;
    return false;
}

gct_series gct_series_begin(const gct_snapshots *snapshots)
{
    static const enum gct_kind kinds[] = {GCT_EV_snapshot_object, GCT_EV_snapshot_reference,
                                          GCT_EV_snapshot_root};
    guint count = snapshots->list->len;
    /* Stale roots are mended by a pass of their own, which would interrupt a shared one. */
    if (count <= MAX_SEPARATE_PASSES || gct_roots_may_be_stale(snapshots->subject))
        return (gct_series){.snapshots = snapshots};
    gct_filter *filter = needs_every_event(snapshots) ? gct_filter_new()
                                                      : gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    gct_filter_set_entries(filter, gct_snapshot_at(snapshots, 0)->first_entry,
                           gct_snapshot_at(snapshots, count - 1)->last_entry);
    gct_series series = {snapshots, gct_scan_begin(snapshots->subject, filter)};
    gct_reader_hurry(snapshots->subject->reader, GCT_CALLS_AS_EVENTS);
    return series;
}

void gct_series_clear(gct_series *series)
{
    if (series->scan.filter)
        gct_scan_end(&series->scan);
}

gct_census *gct_series_census(gct_series *series, struct gct_snapshot *snapshot)
{
    g_autoptr(gct_graph) graph = gct_graph_load_from(series->snapshots, snapshot,
                                                     series->scan.filter ? &series->scan : NULL);
    return gct_census_of(graph);
}
