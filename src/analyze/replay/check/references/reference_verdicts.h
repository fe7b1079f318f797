/* The part of a judge that decides whether a stale reference is a fault yet, and reports it. Only
 * stale_references.c uses this; stale_references.h explains the method. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REFERENCES_REFERENCE_VERDICTS_H
#define GCT_ANALYZE_REPLAY_CHECK_REFERENCES_REFERENCE_VERDICTS_H

#include "analyze/replay/check/references/reference_judge.h"

static inline bool gct_is_lost_by_collection(const struct gct_target_loss *loss)
{
    return loss->collection_began_at != GCT_NO_ENTRY;
}

/* Whether an event that is listed later may really have come before the current one. */
bool gct_may_be_overtaken(const struct gct_reference_judge *judge);

/* Returns the object in the model, or NULL if it is no longer there. */
const struct gct_object *gct_object_of_tracked(const struct gct_reference_judge *judge,
                                               const struct gct_tracked_object *tracked);

/* Whether the reference is known to hold what it was given. */
bool gct_reference_is_certain(struct gct_reference_judge *judge,
                              const struct gct_reference *reference);

/* Whether the reference holds what it was given, and is not known to be garbage itself. */
bool gct_reference_may_matter(struct gct_reference_judge *judge,
                              const struct gct_reference *reference);

/* Whether the holder is alive by the collector's own decision. */
bool gct_has_live_holder(const struct gct_reference_judge *judge,
                         const struct gct_reference *reference);

/* Adds a finding about the reference to the batch, and removes the reference. */
void gct_report_reference(struct gct_reference_judge *judge, struct gct_reference *reference,
                          const struct gct_target_loss *loss);

/* The same, but it adds no finding unless gct_reference_may_matter is true. */
void gct_report_if_it_matters(struct gct_reference_judge *judge, struct gct_reference *reference,
                              const struct gct_target_loss *loss);

/* Does that for each stale reference in a queue. */
void gct_report_all_that_matter(struct gct_reference_judge *judge, GQueue *stale);

/* This is gct_flush_batch for the end of the trace, where there is no current event. `dated` stands
 * in for one, and gets the entry and the time of each loss in turn. It may be NULL. */
void gct_flush_batch_at(struct gct_reference_judge *judge, struct gct_event *dated);

/* Adds the batch to the findings, in the order in which their references were set. */
void gct_flush_batch(struct gct_reference_judge *judge);

/* Reports a reference that has lost its target, removes it, or leaves it to wait for proof. */
void gct_judge_stale(struct gct_reference_judge *judge, struct gct_reference *reference,
                     const struct gct_target_loss *loss);

#endif
