#include "analyze/sgen_pause_times.h"

#include "analyze/scan.h"
#include "format/sgen/dialect.h"

struct finder {
    bool in_pause;
    struct gct_sgen_pause pause;
};

static uint64_t ticks(const struct gct_event *event, bool has_timestamp, int64_t timestamp)
{
    return has_timestamp ? (uint64_t)timestamp : event->time_ns / GCT_SGEN_NS_PER_TICK;
}

/* Returns whether the event completes a pause. */
static bool add_event(struct finder *finder, const struct gct_event *event)
{
    struct gct_sgen_pause *pause = &finder->pause;
    if (event->kind == GCT_EV_lost)
        return false;
    if (event->kind == GCT_EV_world_stopping) {
        uint64_t start = ticks(event, GCT_HAS(event, world_stopping, timestamp),
                               event->as.world_stopping.timestamp);
        *finder = (struct finder){.in_pause = true, .pause.start = (int64_t)start};
    } else if (event->kind != GCT_EV_world_restarted) {
        pause->concurrent = true;
        pause->finishes |= event->kind == GCT_EV_concurrent_finish;
    } else if (finder->in_pause) {
        uint64_t end = ticks(event, GCT_HAS(event, world_restarted, timestamp),
                             event->as.world_restarted.timestamp);
        pause->generation = event->as.world_restarted.generation;
        pause->duration = (int64_t)(end - (uint64_t)pause->start);
        finder->in_pause = false;
        return true;
    }
    return false;
}

void gct_sgen_pause_times(gct_reader *reader, uint64_t first_entry, bool ignores_workers,
                          gct_sgen_pause_sink *sink, void *state)
{
    static const enum gct_kind kinds[] = {GCT_EV_world_stopping,
                                          GCT_EV_world_restarted,
                                          GCT_EV_concurrent_start,
                                          GCT_EV_concurrent_update,
                                          GCT_EV_concurrent_finish,
                                          GCT_EV_concurrent_update_finish,
                                          GCT_EV_lost};
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    gct_filter_set_entries(filter, first_entry, UINT64_MAX);

    struct finder finder = {0};
    const struct gct_subject subject = {.reader = reader};
    struct gct_scan scan = gct_scan_begin(&subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        finder.in_pause &= !gct_marks_gap(event);
        if (ignores_workers && event->worker)
            continue;
        if (add_event(&finder, event) && !sink(state, &finder.pause))
            break;
    }
    gct_scan_end(&scan);
}
