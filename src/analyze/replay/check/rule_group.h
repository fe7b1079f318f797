/* The interface between `check` and its rules. A group is one rule, or a few that share their
 * state. rule_set.c lists the groups, and calls them in that order before a step is applied. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_RULE_GROUP_H
#define GCT_ANALYZE_REPLAY_CHECK_RULE_GROUP_H

#include "analyze/replay/check/findings.h"

/* Any of the functions may be NULL. None but `forget` is called inside a gap. */
struct gct_rule_group {
    /* Returns the state that the other functions get, or NULL if the group has nothing to do in
     * this trace. Without this function, the state is `findings`. */
    void *(*create)(struct gct_findings *findings);
    void (*destroy)(void *state);

    /* The list ends with an entry whose kind is GCT_EV_NONE. */
    const struct gct_rule_handler {
        enum gct_kind kind;
        void (*inspect)(void *state, const struct gct_step *step);
    } * handlers;
    void (*end_tracing)(void *state); /* before the model decides liveness */
    void (*removed)(void *state, const struct gct_object *object, const struct gct_step *step);
    /* Takes a step whose address is not valid, before that is reported. A group that knows where
     * the address came from can then report the cause first. */
    void (*explain)(void *state, const struct gct_step *step);
    /* Follows the last step. `is_end_of_run` says that no event of the program is missing there. */
    void (*finish)(void *state, bool is_end_of_run);
    void (*forget)(void *state); /* events are missing, so what the group has kept may be false */
    /* The group keeps only what a collection owes, so `forget` is also called for a
     * `collection_abort` and for a `heap_destroy`. */
    bool forgets_on_abort;
};

#endif
