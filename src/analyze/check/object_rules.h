/* The rules that one step and the heap as it stands can decide. */
#ifndef GCT_ANALYZE_CHECK_OBJECT_RULES_H
#define GCT_ANALYZE_CHECK_OBJECT_RULES_H

#include "analyze/check/findings.h"

/* no-overlap, moved-once, no-dangling, known-object and blocks, for a step that does not fit. */
void gct_check_misfit(struct gct_findings *findings, const struct gct_step *step);

/* pinned-stays, marked-once, phases and no-missing-remset. */
void gct_check_birth(struct gct_findings *findings, const struct gct_step *step);
void gct_check_move(struct gct_findings *findings, const struct gct_step *step);
void gct_check_mark(struct gct_findings *findings, const struct gct_step *step);
void gct_check_missing_remset(struct gct_findings *findings, const struct gct_event *event);

/* known-object, for the slot of a scanned reference. */
void gct_check_slot(struct gct_findings *findings, const struct gct_step *step,
                    const struct gct_object *holder);

/* live-not-freed, for each object in a freed range. */
void gct_check_freed(struct gct_findings *findings, const struct gct_step *step,
                     const struct gct_object *object);

/* swept-in-time, as tracing ends. */
void gct_check_swept(struct gct_findings *findings, struct gct_heap *heap);

#endif
