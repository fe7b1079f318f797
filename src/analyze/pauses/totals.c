/* Takes the totals from the pauses of a trace, and adds those of several. */
#include "analyze/pauses/totals.h"

#include "base/arithmetic.h"

bool gct_has_pause_count(const gct_pauses *pauses)
{
    return pauses->are_known &&
           (pauses->list->len > 0 || !gct_damage_may_hide_pauses(&pauses->completeness));
}

struct gct_pause_totals gct_totals_of_pauses(const gct_pauses *pauses)
{
    bool has_count = gct_has_pause_count(pauses);
    struct gct_pause_totals totals = {.are_known = pauses->are_known,
                                      .has_count = has_count,
                                      .has_collection_count = pauses->collections > 0 ||
                                                              has_count || !pauses->are_known,
                                      .has_causes = gct_has_causes(pauses),
                                      .has_period = has_count && !pauses->clock_goes_back,
                                      .recorder_pauses = pauses->recorder_pauses,
                                      .recorder_ns = pauses->recorder_ns,
                                      .snapshot_ns = pauses->statistics.snapshot_ns,
                                      .max_stop_ns = pauses->statistics.max_stop_ns,
                                      .collections = pauses->collections,
                                      .concurrent_collections = pauses->concurrent_collections,
                                      .recorder_waits = pauses->recorder_waits,
                                      .recorder_wait_ns = pauses->recorder_wait_ns,
                                      .incomplete = pauses->missing_ends + pauses->ends_in_pause};
    if (totals.has_period) {
        uint64_t period_ns = gct_length_of(pauses->period);
        totals.all = (struct gct_paused_time){pauses->statistics.durations.total_ns, period_ns};
        totals.program = (struct gct_paused_time){pauses->program.durations.total_ns,
                                                  gct_time_between(pauses->recorder_ns, period_ns)};
    }
    for (guint i = 0; i < pauses->list->len; i++) {
        const struct gct_pause *pause = gct_pause_at(pauses->list, i);
        totals.without_cause += pause->cause == GCT_PAUSE_FOR_UNKNOWN;
        totals.has_waits_beyond_snapshots |= pause->recorder_wait_ns > pause->snapshot_ns;
    }
    return totals;
}

static void add_to(uint64_t *sum, uint64_t added)
{
    *sum = gct_capped_sum(*sum, added);
}

void gct_add_pause_totals(struct gct_pause_totals *totals, const struct gct_pause_totals *added)
{
    totals->are_known |= added->are_known;
    totals->has_count |= added->has_count;
    totals->has_collection_count |= added->has_collection_count;
    totals->has_causes |= added->has_causes;
    totals->has_waits_beyond_snapshots |= added->has_waits_beyond_snapshots;
    totals->has_period |= added->has_period;
    add_to(&totals->all.paused_ns, added->all.paused_ns);
    add_to(&totals->all.period_ns, added->all.period_ns);
    add_to(&totals->program.paused_ns, added->program.paused_ns);
    add_to(&totals->program.period_ns, added->program.period_ns);
    add_to(&totals->recorder_pauses, added->recorder_pauses);
    add_to(&totals->recorder_ns, added->recorder_ns);
    add_to(&totals->snapshot_ns, added->snapshot_ns);
    add_to(&totals->collections, added->collections);
    add_to(&totals->concurrent_collections, added->concurrent_collections);
    add_to(&totals->recorder_waits, added->recorder_waits);
    add_to(&totals->recorder_wait_ns, added->recorder_wait_ns);
    add_to(&totals->incomplete, added->incomplete);
    add_to(&totals->without_cause, added->without_cause);
    totals->max_stop_ns = gct_longer_stop(totals->max_stop_ns, added->max_stop_ns);
}
