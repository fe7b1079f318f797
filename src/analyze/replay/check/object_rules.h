/* The rules that keep no state of their own, because one step and the model are enough to decide
 * them. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_OBJECT_RULES_H
#define GCT_ANALYZE_REPLAY_CHECK_OBJECT_RULES_H

#include "analyze/replay/check/findings.h"

/* Turns what the model found invalid about a step into findings. This covers no-overlap, moved-once
 * and blocks, and most of no-dangling and known-object. */
void gct_check_invalid_step(struct gct_findings *findings, const struct gct_step *step);

/* These four apply pinned-stays, marked-once, phases and no-missing-remset. */
void gct_check_allocation(struct gct_findings *findings, const struct gct_step *step);
void gct_check_move(struct gct_findings *findings, const struct gct_step *step);
void gct_check_mark(struct gct_findings *findings, const struct gct_step *step);
void gct_check_missing_remset(struct gct_findings *findings, const struct gct_event *event);

/* Applies known-object to a scanned reference whose slot lies outside its holder. */
void gct_check_outside_slot(struct gct_findings *findings, const struct gct_step *step,
                            const struct gct_object *holder);

/* Applies live-not-freed to one object in a freed range. */
void gct_check_freed(struct gct_findings *findings, const struct gct_step *step,
                     const struct gct_object *object);

/* Applies swept-in-time to every object, when tracing ends. */
void gct_check_swept(struct gct_findings *findings);

#endif
