/* The tracker of activities. An activity is something that begins and ends, such as a pause, a
 * collection or a phase of marking. The tracker pairs the event that begins each activity with the
 * event that ends it, by these rules:
 *
 *   - An activity is in scope if its first event is. It may end outside the scope, so the tracker
 *     must be given the events of the whole trace. It reports only the activities in scope.
 *   - An activity's end is missing if the same activity begins again first, if its end has an
 *     earlier time than its beginning, or if the trace has a gap. After a gap, the next end may
 *     belong to a later activity. The tracker never guesses a missing end.
 *   - A pause is a stop of the world or a step of the collector. Those that overlap, such as the
 *     steps of several threads, make one pause.
 *   - A few types of activity are logged as a single event. Those are reported at once. */
#ifndef GCT_ANALYZE_PAUSES_ACTIVITIES_H
#define GCT_ANALYZE_PAUSES_ACTIVITIES_H

#include "trace/driver.h"

enum gct_activity_type {
    GCT_ACTIVITY_PAUSE,
    GCT_ACTIVITY_COLLECTION,
    GCT_ACTIVITY_UNTIMED_COLLECTION, /* a collection that is logged as a single event */
    GCT_ACTIVITY_MARK,
    GCT_ACTIVITY_RECLAIM,
    GCT_ACTIVITY_SWEEP,
    GCT_ACTIVITY_FINISH_GRAY_STACK,
    GCT_ACTIVITY_SCAN_MAJOR_CARDS,
    GCT_ACTIVITY_SCAN_LARGE_OBJECT_CARDS,
    GCT_ACTIVITY_SNAPSHOT,
    GCT_ACTIVITY_UNLOAD_DOMAIN,
    GCT_ACTIVITY_RUN_FINALIZERS,
    GCT_ACTIVITY_WAIT_FOR_LOCK,
    GCT_ACTIVITY_THROW,
    GCT_ACTIVITY_LOSE_EVENTS,
    GCT_ACTIVITY_WAIT_FOR_RECORDER,
    GCT_ACTIVITY_TYPES
};

enum gct_activity_outcome {
    GCT_ACTIVITY_ENDED,       /* only such an activity has a duration */
    GCT_ACTIVITY_INSTANT,     /* it is a single event that states no duration */
    GCT_ACTIVITY_END_MISSING, /* the trace goes on, but lacks the activity's end */
    GCT_ACTIVITY_UNFINISHED   /* the trace ends inside the activity */
};

struct gct_activity {
    enum gct_activity_type type;
    enum gct_activity_outcome outcome;
    uint64_t start_ns;
    uint64_t end_ns; /* equal to start_ns unless the outcome is GCT_ACTIVITY_ENDED */
    /* Tells apart the activities of one type that are open together. For a collection, it is the
     * generation. */
    uint64_t key;
    const struct gct_event *first_event;
    const struct gct_event *last_event; /* NULL unless a second event ended the activity */
};

/* Is called once for each activity, as soon as its outcome is known. The activity and its events
 * are valid only during the call. */
typedef void gct_take_activity(void *state, const struct gct_activity *activity);

static inline bool gct_trace_logs_pauses(const struct gct_context *context)
{
    return gct_trace_has(context, GCT_EV_world_stopping) ||
           gct_trace_has(context, GCT_EV_step_begin);
}

typedef struct gct_activity_tracker gct_activity_tracker;

/* `types` is a set of bits 1 << GCT_ACTIVITY_X. The kinds of event that the tracker needs for them
 * are added to `filter`. The scope must outlive the tracker. */
gct_activity_tracker *gct_activity_tracker_new(const struct gct_scope *scope, unsigned types,
                                               gct_filter *filter, gct_take_activity *take,
                                               void *state);

/* Takes any event that passed the filter. Returns whether it begins an activity, in scope or not.
 */
bool gct_activity_tracker_add(gct_activity_tracker *tracker, const struct gct_event *event);

/* Reports the activities that are still open, and frees the tracker. */
void gct_activity_tracker_end(gct_activity_tracker *tracker);

/* Adds a consumer that does nothing but run a tracker. */
void gct_activities_stream(gct_driver *driver, unsigned types, gct_take_activity *take,
                           void *state);

#endif
