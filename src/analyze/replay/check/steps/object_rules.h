/* The rules that one step and the model are enough to decide. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_STEPS_OBJECT_RULES_H
#define GCT_ANALYZE_REPLAY_CHECK_STEPS_OBJECT_RULES_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_object_rules;

/* Takes a step for which gct_step_is_valid is false. */
void gct_check_invalid_step(struct gct_findings *findings, const struct gct_step *step);

/* Returns the finding for a step that has a `violation`. */
struct gct_finding gct_describe_invalid_address(const struct gct_heap_model *model,
                                                const struct gct_step *step);

#endif
