/* Pairs each world_stopping with the next world_restarted. */
#include "compat/sgen_grep/pause_times.h"

#include "read/sgen/dialect.h"
#include "trace/driver.h"

struct finder {
    bool ignores_workers;
    gct_sgen_pause_sink *sink;
    void *sink_state;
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
        *pause = (struct gct_sgen_pause){.start = (int64_t)start};
        finder->in_pause = true;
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

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct finder *finder = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        finder->in_pause &= !gct_marks_gap(event);
        if (finder->ignores_workers && event->worker)
            continue;
        if (add_event(finder, event) && !finder->sink(finder->sink_state, &finder->pause))
            return false;
    }
    return true;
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

    struct finder finder = {.ignores_workers = ignores_workers, .sink = sink, .sink_state = state};
    gct_run_pass(&(struct gct_context){.reader = reader},
                 (struct gct_consumer){.filter = filter, .consume = consume, .state = &finder});
}
