/* The replay, which feeds the events of a trace to the heap model and shows each step to an
 * observer before it is applied. It deals with the two ways in which a trace can be imperfect.
 *
 * Gaps. Where events are missing, the model forgets everything and starts again. While the replay
 * is inside a gap it still applies the events that are there, but they prove nothing.
 *
 * Coarse order. Unless the trace has exact order, an event may come before an event of another
 * thread that it depends on. So an event that is not valid yet is deferred, with all later events
 * of its thread, and is tried again when other threads have made progress. All threads are ordered
 * against phase events, so the deferred events are applied before the next of those, valid or not.
 * The observer therefore sees a violation only if no order of the threads would avoid it. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_REPLAY_H
#define GCT_ANALYZE_REPLAY_MODEL_REPLAY_H

#include "analyze/replay/model/watch.h"

/* The most events that one thread may have deferred. This is several times what a thread's ring
 * holds, and the ring limits how far apart two threads can drift. */
#define GCT_MAX_DEFERRED_EVENTS 131072U

/* How much of the trace a replay covered. */
struct gct_replay_totals {
    uint64_t events;
    uint64_t events_in_gaps;
    uint64_t gaps;
    uint64_t dropped_events;     /* were still deferred at a cut; see `drops_deferred_at_cut` */
    uint64_t next_process_entry; /* the replay stopped here, where another process begins; or 0 */
    bool has_tiny_objects;       /* the replay stopped because two objects shared a granule */
};

struct gct_replay {
    /* The model's `user_data` is also passed to the callbacks, each of which may be NULL. */
    struct gct_heap_model model;
    void (*inspect)(void *user_data, const struct gct_step *step); /* before each step is applied */
    bool (*wants)(void *user_data, const struct gct_event *event); /* false skips the event */
    void (*finish)(void *user_data);                               /* after the last step */
    /* Takes calls in their packed form, where that cannot change their order among the steps. The
     * others still go to `inspect`. This needs a filter. */
    void (*take_calls)(void *user_data, const struct gct_call_run *calls);

    struct gct_watch watch;
    /* The filter or `wants` already removes the events that do not concern the watch. */
    bool is_prefiltered;
    /* If this is false, `inspect` gets uses of references unresolved, with GCT_EVENT_ROLE_NONE. */
    bool resolves_uses;
    /* A cut is a gap, or an end of the trace that is not the end of the run. An event that is still
     * deferred there may depend on a missing event. This drops such events instead of applying
     * them. */
    bool drops_deferred_at_cut;
    bool is_done; /* an observer sets this to stop the replay */

    /* The replay sets these. */
    bool is_in_gap; /* events are missing here, or the promises do not hold yet */
    struct gct_replay_totals totals;
};

/* Returns a consumer that runs the replay, which must be given to a driver. It takes over the
 * filter, which comes from gct_replay_filter, or is NULL for every event in scope. The caller calls
 * gct_model_init before, and gct_model_clear afterwards. */
struct gct_consumer gct_replay_consumer(struct gct_replay *replay,
                                        const struct gct_context *context, gct_filter *filter);

/* Runs the replay in a pass of its own, and initialises and clears the model around that. If there
 * is a filter, this narrows it to the watched addresses where the guarantees allow. */
void gct_replay_run(struct gct_replay *replay, const struct gct_context *context,
                    gct_filter *filter);

/* Returns a new filter for the events in scope that change the model. */
gct_filter *gct_replay_filter(const struct gct_scope *scope);

#endif
