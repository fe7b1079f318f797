/* Finds the references that still hold an object which has died, has been freed or has moved. The
 * rules about slots, roots, handles and weak links each tell a judge what their references hold.
 *
 * A stale reference is not yet a fault, because nothing may be able to read it: its holder may be
 * garbage that is freed next, or it may be about to be overwritten. It is reported once the trace
 * proves that it matters:
 *
 *   - A collection lost the target, and the holder is alive by the collector's own decision.
 *   - The holder is stored, is reached by a walk or survives a collection after the loss. A holder
 *     whose references are counted may also simply outlast the program.
 *   - There is no holder, and the program has had its chance to clear the reference.
 *   - The stale address is used, or the reference is read again.
 *
 * A doubtful reference is reported only in the last way.
 *
 * The work for a collection is in proportion to the tracked objects of the generations that it
 * collects, since the judge keeps a queue of them for each generation. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REFERENCES_STALE_REFERENCES_H
#define GCT_ANALYZE_REPLAY_CHECK_REFERENCES_STALE_REFERENCES_H

#include "analyze/replay/check/references/reference_judge.h"
#include "analyze/replay/check/rule_group.h"

void gct_judge_init(struct gct_reference_judge *judge, struct gct_findings *findings,
                    struct gct_reference_policy policy);
void gct_judge_clear(struct gct_reference_judge *judge);

/* Returns the record of an object, and makes one if there is none. */
struct gct_tracked_object *gct_judge_track(struct gct_reference_judge *judge,
                                           const struct gct_object *object);

/* Returns the place of an address. It is an offset if the address lies in `holder`, which may be
 * NULL. */
struct gct_place gct_judge_place(struct gct_reference_judge *judge, const struct gct_object *holder,
                                 uint64_t address);

/* Gives a reference its target. The caller fills in `place`, `holder` and `is_doubtful`. */
void gct_judge_set(struct gct_reference_judge *judge, const struct gct_event *event,
                   struct gct_reference reference, const struct gct_object *target);

/* Takes a step that reads the reference, which may be NULL. It reports a stale one that still has
 * the same address, and removes one that has another value than it was given. */
void gct_judge_visit(struct gct_reference_judge *judge, struct gct_reference *reference,
                     const struct gct_step *step);

/* Reports and removes a stale reference that the step shows to exist still. */
void gct_judge_confirm(struct gct_reference_judge *judge, struct gct_reference *reference);

/* Removes a doubtful reference that the step shows to have lasted until now, and reports it if its
 * target was lost meanwhile. */
void gct_judge_confirm_lifetime(struct gct_reference_judge *judge, struct gct_reference *reference);

/* Takes a `dislink_add` or a `dislink_remove`. A place is not strong while it is a weak link. */
void gct_judge_note_link(struct gct_reference_judge *judge, struct gct_place place,
                         const struct gct_event *event);

/* These take a judge as their state. A group that has a handler of its own for one of their events
 * calls the function from there. */
void gct_judge_move(void *state, const struct gct_step *step);
void gct_judge_allocate(void *state, const struct gct_step *step);
void gct_judge_resume(void *state, const struct gct_step *step); /* the program goes on */
void gct_judge_reach(void *state, const struct gct_step *step);  /* the step's value is in use */
void gct_judge_walk(void *state, const struct gct_step *step);
void gct_judge_end_collection(void *state, const struct gct_step *step);
void gct_judge_abort(void *state, const struct gct_step *step);
void gct_judge_destroy_heap(void *state, const struct gct_step *step);

/* clang-format off */
#define GCT_STRONG_REFERENCE_HANDLERS                  \
    {GCT_EV_copy, gct_judge_move},                     \
    {GCT_EV_alloc, gct_judge_allocate},                \
    {GCT_EV_step_end, gct_judge_resume},               \
    {GCT_EV_walk_begin, gct_judge_walk},               \
    {GCT_EV_collection_end, gct_judge_end_collection}, \
    {GCT_EV_collection_abort, gct_judge_abort},        \
    {GCT_EV_heap_destroy, gct_judge_destroy_heap}
/* clang-format on */

void gct_judge_removed(void *state, const struct gct_object *object, const struct gct_step *step);
void gct_judge_explain(void *state, const struct gct_step *step);
void gct_judge_finish(void *state, bool is_end_of_run);
void gct_judge_forget(void *state);

/* Whether an address in an event may be from before or after a move that reuses memory. */
static inline bool gct_may_be_sliding(const struct gct_heap_model *model)
{
    return !model->guarantees->never_moves &&
           (gct_may_be_compacting(&model->collector) || model->has_slid);
}

/* Whether `step->object` is certainly the object that a store has stored. */
static inline bool gct_names_stored_object(const struct gct_heap_model *model,
                                           const struct gct_step *step)
{
    /* A collector may log its own updates as stores, but not while the program runs. */
    bool may_be_update = gct_may_be_sliding(model) && !model->collector.outer.is_concurrent;
    return step->object && step->violation == GCT_ADDRESS_IS_VALID && !may_be_update;
}

#endif
