/* Divides the time of a pause into phases that do not overlap.
 *
 * A trace can time the collector's work in three ways, and only the first of them that a pause has
 * is used, because nothing says how they would overlap:
 *
 *   1. `pause_phase` events, which state a name and a duration.
 *   2. Pairs of events, such as `mark_start` and `mark_end`. Where they nest, the innermost
 *      gets the time. Only the thread that began the pause counts, since others work beside it.
 *   3. A `collection_end_stats` event.
 *
 * Stopping the threads, restarting them and writing a snapshot are always phases of their own. */
#ifndef GCT_ANALYZE_PAUSES_PHASES_H
#define GCT_ANALYZE_PAUSES_PHASES_H

#include "analyze/pauses/pause.h"
#include "trace/times.h"

/* Times the pairs of events in one pause at a time. */
struct gct_phase_timer {
    bool needs_timestamps; /* an event has a time of its own only if it has that field */
    uint64_t thread;
    uint64_t since_ns;                         /* when a phase last began or ended */
    enum gct_phase_kind open[GCT_PHASE_KINDS]; /* the innermost is last */
    unsigned open_count;
    GArray *stretches;                   /* the time so far, with the phase that it belongs to */
    guint final_count;                   /* how many of those no snapshot can shorten any more */
    uint64_t stated_ns[GCT_PHASE_KINDS]; /* by `collection_end_stats` */
};

/* Adds the kinds of event that the timer needs to the filter. */
struct gct_phase_timer gct_phase_timer_start(const struct gct_context *context, gct_filter *filter);
void gct_phase_timer_clear(struct gct_phase_timer *timer);

void gct_phase_timer_begin_pause(struct gct_phase_timer *timer, const struct gct_event *event);
/* Takes each event of the pause, including its first and its last. */
void gct_phase_timer_add(struct gct_phase_timer *timer, const struct gct_event *event);
/* Takes a span that has just ended away from the phases, because a snapshot was written in it. */
void gct_phase_timer_exclude(struct gct_phase_timer *timer, struct gct_time_span span);
/* Adds the phases that have ended to the pause. */
void gct_phase_timer_end_pause(struct gct_phase_timer *timer, struct gct_pause *pause);

/* Adds what a `pause_phase` event says. `name` is interned or NULL. */
void gct_add_named_phase(struct gct_pause *pause, const char *name, uint64_t duration_ns);

/* Returns a new array of struct gct_phase, which is empty if the trace times nothing but the stop.
 * The phases add up to the pause's duration, unless the collector has claimed more than that. */
GArray *gct_phases_of(const struct gct_pause *pause);

/* Whether the phases that the collector reports take clearly more time than the pause has. */
bool gct_phases_exceed_pause(const struct gct_pause *pause);

/* Whether this is a part of the collector's own work. */
static inline bool gct_is_collectors_phase(enum gct_phase_kind kind)
{
    return kind != GCT_PHASE_STOP && kind != GCT_PHASE_RESTART && kind != GCT_PHASE_SNAPSHOT &&
           kind != GCT_PHASE_REMAINDER;
}

#endif
