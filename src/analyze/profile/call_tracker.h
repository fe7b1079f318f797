/* The call tracker rebuilds each thread's stack of open calls from the events `method_enter`,
 * `method_leave` and `method_unwind`. As it goes, it counts and times the calls of each method, in
 * the method's record.
 *
 * A call is open from its enter until its end. Events may be missing, so the tracker pairs them up
 * by these rules:
 *   - A leave ends the innermost open call of its method, and every call inside that one.
 *   - An unwind ends the innermost call only if that is a call of the same method.
 *   - The end of a thread, or of the scope, ends all its calls.
 * So calls always nest. A time below the thread's previous time counts as the previous time. */
#ifndef GCT_ANALYZE_PROFILE_CALL_TRACKER_H
#define GCT_ANALYZE_PROFILE_CALL_TRACKER_H

#include "analyze/profile/stack_tree.h"
#include "event/call_run.h"

/* The beginning or the end of a call in scope. */
struct gct_call_step {
    uint64_t thread;
    uint64_t time_ns;
    struct gct_method *method; /* NULL at the end of the thread's innermost call */
    bool began_earlier;        /* the call began before the scope, and so is not counted */
};

struct gct_call_observer {
    void (*take_step)(void *state, const struct gct_call_step *step);
    void *state;
};

/* What the tracker records in a tree of stacks, besides the figures of each method. */
enum gct_call_detail {
    GCT_CALLS_BY_METHOD, /* nothing; there is no tree */
    /* A call is counted in the `calls` of a stack that consists of the called method and the
     * innermost `max_frames` frames of its caller's stack. */
    GCT_CALLS_BY_CALLER,
    /* Calls are counted as for GCT_CALLS_BY_CALLER. Each of those stacks also gets a weight, whose
     * amount is its part of the method's total time. This is several times slower. */
    GCT_CALLS_TIMED_BY_CALLER,
    /* Each whole stack gets a weight on each thread: the number of calls, and their self time. This
     * is several times slower too. */
    GCT_CALLS_WEIGHTED
};

struct gct_call_tracker {
    /* The caller sets these, and leaves the rest zero for gct_call_tracker_init. */
    struct gct_methods *methods;
    enum gct_call_detail detail;
    gct_stack_tree *tree;              /* must share `methods` */
    struct gct_call_observer observer; /* optional */
    bool is_before_scope;              /* true until gct_call_tracker_begin_scope is called */

    uint64_t unmatched;  /* leaves that ended no call, and calls that lacked a leave of their own */
    uint64_t unfinished; /* calls that were still open at the end of their thread or the scope */

    /* The rest is private. */
    GHashTable *threads;
    struct gct_call_thread *current; /* the thread of the latest event */
    struct gct_method no_method;     /* takes the time during which a thread has no open call */
};

void gct_call_tracker_init(struct gct_call_tracker *tracker);
void gct_call_tracker_clear(struct gct_call_tracker *tracker);

static inline bool gct_is_call_event(const struct gct_event *event)
{
    return event->kind == GCT_EV_method_enter || event->kind == GCT_EV_method_leave ||
           event->kind == GCT_EV_method_unwind;
}

/* Takes events for as long as they are call events. Returns the first other event, or `end`. */
const struct gct_event *gct_call_tracker_take(struct gct_call_tracker *tracker,
                                              const struct gct_event *event,
                                              const struct gct_event *end);

void gct_call_tracker_take_run(struct gct_call_tracker *tracker, const struct gct_call_run *run);

/* Resets all figures to zero. The open calls stay open, and are timed from `time_ns` on. */
void gct_call_tracker_begin_scope(struct gct_call_tracker *tracker, uint64_t time_ns);

void gct_call_tracker_end_thread(struct gct_call_tracker *tracker, uint64_t thread,
                                 uint64_t time_ns);

/* Ends every open call. Total times are valid only after this. */
void gct_call_tracker_end_scope(struct gct_call_tracker *tracker, uint64_t time_ns);

/* Returns the name of the thread's innermost open call, or NULL if it has none. */
const char *gct_innermost_open_call(const struct gct_call_tracker *tracker, uint64_t thread);

/* Returns the site among the thread's open calls, or NULL if it has none. */
const char *gct_open_calls_site(const struct gct_call_tracker *tracker, uint64_t thread);

/* Returns the thread's open calls as a truncated stack. Returns NULL if it has none, or if calls
 * are not counted by caller. */
struct gct_stack *gct_open_calls_stack(const struct gct_call_tracker *tracker, uint64_t thread);

#endif
