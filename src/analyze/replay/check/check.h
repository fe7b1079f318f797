/* The analysis behind `check`, which finds the steps at which a collector broke an invariant.
 *
 * The check replays the trace on the heap model and shows each step to the rules. A rule is applied
 * only if the trace promises every event that it relies on, because otherwise a step that was not
 * logged would look like a step that was left out. It counts as applied only if it then had
 * something to judge. When a rule is broken, the result is a finding.
 * findings.h explains how first causes are told from their consequences.
 *
 * The check takes these passes, of which the first two are shared with other consumers:
 *   1. It works out the guarantees of the trace, and from them which rules apply.
 *   2. If any rule applies, it replays the trace.
 *   3. If a finding needs the history of its address, it looks that up.
 *   4. If a finding is about a dangling reference, it looks for the fault behind that. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_CHECK_H
#define GCT_ANALYZE_REPLAY_CHECK_CHECK_H

#include "analyze/replay/check/findings.h"
#include "analyze/replay/model/replay.h"
#include "trace/completeness.h"

struct gct_check_options {
    bool skipped[GCT_CHECK_RULES];
    bool lists_consequences;
};

typedef struct {
    struct gct_check_options options;
    struct gct_guarantees guarantees;
    bool was_replayed;        /* false if it was clear beforehand that no rule applies */
    bool has_too_deep_spaces; /* see GCT_MAX_SPACE_DEPTH */
    bool has_object_events;   /* the trace has or promises allocations, or has moves or marks */

    /* Of struct gct_finding: the first causes in order of entry, and then their consequences if the
     * options ask for those. GCT_MAX_CAUSES and GCT_MAX_CONSEQUENCES limit the list. */
    GPtrArray *findings;
    uint64_t cause_count; /* including those that are not listed */
    uint64_t unlisted_causes;
    uint64_t consequence_count;
    bool needs_exact_order; /* there were violations that a coarse order of threads may explain */

    struct gct_rule_coverage coverage[GCT_CHECK_RULES];
    uint64_t rules_applied;
    uint64_t events_checked;
    uint64_t collections;
    uint64_t peak_objects;
    struct gct_replay_totals replay;
    struct gct_completeness completeness;
} gct_check;

/* Checks the events of all threads, even if the driver's scope names only some of them. */
gct_check *gct_check_collect(gct_driver *driver, struct gct_check_options options);
void gct_check_free(gct_check *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_check, gct_check_free)

#endif
