/* Findings that the trace does not prove yet.
 *
 * A rule may see a collection lose an object without looking at a slot that held it, and not know
 * whether the slot still did. It then leaves a suspicion. If another rule finds the lost address in
 * that holder, the suspicion is confirmed, and is reported as the cause of that finding.
 *
 * A use of the lost object before the next collection shows less, since the program may have taken
 * it out of the slot earlier and failed to root it. Unless a walk has ruled the slot out, it is
 * still the one lead that the trace has, so it is reported with that reservation. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_SUSPICIONS_H
#define GCT_ANALYZE_REPLAY_CHECK_SUSPICIONS_H

#include "analyze/replay/check/violations.h"
#include "analyze/replay/model/heap_model.h"

struct gct_suspicions;

struct gct_suspicions *gct_suspicions_new(const struct gct_heap_model *model);
void gct_suspicions_free(struct gct_suspicions *suspicions);
void gct_suspicions_forget(struct gct_suspicions *suspicions);

/* Takes each phase event, and lets the suspicions expire that a walk has refuted. */
void gct_suspicions_note_phase(struct gct_suspicions *suspicions, const struct gct_event *event);

/* The finding's `holder` must be an object of the model. */
void gct_suspicions_add(struct gct_suspicions *suspicions, const struct gct_step *step,
                        const struct gct_finding *finding);

/* If `damage`, which was found at this step, confirms a suspicion, this moves the suspicion into
 * `confirmed` and returns true. */
bool gct_suspicions_confirm(struct gct_suspicions *suspicions, const struct gct_step *step,
                            const struct gct_finding *damage, struct gct_finding *confirmed);

#endif
