/* Says how many allocated bytes each event stands for, so that a timeline can add them up.
 *
 * At the level `objects` a trace may log an allocation twice, as itself and as a sample, and the
 * sample must then be ignored. The level can change during a recording. */
#ifndef GCT_ANALYZE_PAUSES_ALLOCATED_H
#define GCT_ANALYZE_PAUSES_ALLOCATED_H

#include "trace/context.h"

struct gct_allocation_meter {
    bool has_alloc_events;
    uint64_t level;
};

/* Returns a filter for the events that a meter needs. It ignores the scope, because a level that
 * was set before the scope still holds in it. */
static inline gct_filter *gct_allocation_meter_start(struct gct_allocation_meter *meter,
                                                     const struct gct_context *context)
{
    static const enum gct_kind kinds[] = {GCT_EV_alloc_sample, GCT_EV_level_change};
    *meter = (struct gct_allocation_meter){gct_trace_has_alloc_events(context),
                                           context->traits.first_level};
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    gct_filter_add_alloc_events(filter);
    return filter;
}

/* Takes each event in turn. Returns true and sets `bytes` if the event counts as allocation. */
static inline bool gct_allocation_meter_read(struct gct_allocation_meter *meter,
                                             const struct gct_event *event, uint64_t *bytes)
{
    switch (event->kind) {
    case GCT_EV_alloc:
    case GCT_EV_alloc_pinned:
    case GCT_EV_alloc_degraded:
        *bytes = event->as.alloc.size;
        return true;
    case GCT_EV_alloc_sample:
        *bytes = event->as.alloc_sample.weight;
        return !meter->has_alloc_events || meter->level != GCT_LEVEL_OBJECTS;
    case GCT_EV_level_change:
        meter->level = event->as.level_change.level;
        return false;
    default:
        return false;
    }
}

#endif
