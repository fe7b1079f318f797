/* Drives a heap through a trace, and shows each step to an observer before it is taken.
 *
 * Where events are missing the heap starts afresh. Where the order between threads is coarse, an
 * event that does not fit yet waits, with the rest of its thread, for another thread to make it
 * fit; so the observer sees a misfit only if no order of the threads would avoid it. */
#ifndef GCT_ANALYZE_MODEL_REPLAY_H
#define GCT_ANALYZE_MODEL_REPLAY_H

#include "analyze/model/focus.h"
#include "analyze/table.h"

/* Several times what a thread's ring holds, which bounds how far apart two threads can drift. */
#define GCT_MAX_WAITING_EVENTS 131072U

struct gct_replay {
    /* The caller sets these, and the heap's observer. */
    struct gct_heap heap;
    void (*inspect)(void *context, const struct gct_step *step); /* may be NULL */
    /* For following a few addresses: the heap gets only the events that concern them, by the filter
     * or by `wants`, which may be NULL. It is right about those addresses alone. */
    bool is_narrow;
    /* Unless it is empty, the heap forgets the objects elsewhere, such as the far ends of moves. */
    struct gct_focus focus;
    bool (*wants)(void *context, const struct gct_event *event);
    /* Unless this is set, uses of references come to `inspect` unresolved, with no role. */
    bool resolves_uses;
    /* What still waits at a gap or a cut end may need a missing event. Unless this is set, it is
     * taken all the same. */
    bool drops_unsettled;
    bool is_done; /* the observer needs no more */

    bool is_blind; /* events are missing here, or are not all promised */
    uint64_t events;
    uint64_t blind_events;
    uint64_t gaps;
    uint64_t unsettled;    /* were still waiting where the trace is cut, and were dropped */
    uint64_t joined_entry; /* where the trace of another process begins, or 0 */
};

/* Takes the filter over. It must pass every kind that has a role, other than uses. NULL stands for
 * the whole scope. */
void gct_replay_run(struct gct_replay *replay, const struct gct_subject *subject,
                    gct_filter *filter);

/* Runs a replay that is right about the addresses in focus, and keeps no other objects. It takes
 * over the filter, which comes from gct_replay_filter. */
void gct_replay_focus(struct gct_replay *replay, const struct gct_subject *subject,
                      gct_filter *filter, struct gct_focus focus);

/* A filter for the scope that passes what the heap itself needs. */
gct_filter *gct_replay_filter(const struct gct_scope *scope);

/* Says where the replay had to stop short. */
void gct_replay_add_notices(const struct gct_replay *replay, struct gct_result *result);

#endif
