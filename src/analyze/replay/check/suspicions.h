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

#include "analyze/replay/check/rule_group.h"

/* This group has no rule of its own. It owns `findings->suspicions`, and lets them expire. */
extern const struct gct_rule_group gct_suspicion_rules;

/* The finding's `holder` must be an object of the model. */
void gct_add_suspicion(struct gct_findings *findings, const struct gct_finding *finding);

/* If `damage` confirms a suspicion, this moves it into `confirmed` and returns true. */
bool gct_confirm_suspicion(struct gct_findings *findings, const struct gct_finding *damage,
                           struct gct_finding *confirmed);

#endif
