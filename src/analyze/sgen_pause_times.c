#include "analyze/sgen_pause_times.h"

#include "format/sgen/dialect.h"

#include <glib.h>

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
    gct_filter *filter = gct_filter_new();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        gct_filter_add_kind(filter, kinds[i]);
    gct_filter_set_entries(filter, first_entry, UINT64_MAX);
    gct_reader_rewind(reader, filter);

    struct finder finder = {0};
    const struct gct_event *events = NULL;
    bool wanted = true;
    for (size_t count = 0; wanted && (count = gct_reader_next(reader, &events)) > 0;) {
        for (size_t i = 0; wanted && i < count; i++) {
            finder.in_pause &= !gct_marks_gap(&events[i]);
            if (!(ignores_workers && events[i].worker) && add_event(&finder, &events[i]))
                wanted = sink(state, &finder.pause);
        }
    }
    gct_reader_rewind(reader, NULL);
    gct_filter_free(filter);
}
