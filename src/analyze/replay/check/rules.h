/* The rules of `check`, each of which is an invariant of a correct collector, and what a trace must
 * provide for each rule to be applied. docs/reference/check.md describes the rules. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_RULES_H
#define GCT_ANALYZE_REPLAY_CHECK_RULES_H

#include "analyze/replay/model/guarantees.h"

enum gct_check_rule {
    GCT_NO_OVERLAP,
    GCT_MOVED_ONCE,
    GCT_PINNED_STAYS,
    GCT_STAGED_PINNED,
    GCT_LIVE_NOT_FREED,
    GCT_REACHED_SURVIVES,
    GCT_GRAY_SCANNED,
    GCT_REMEMBERED_SCANNED,
    GCT_NO_DANGLING,
    GCT_NO_MISSING_REMSET,
    GCT_KNOWN_OBJECT,
    GCT_WEAK_FOLLOWS,
    GCT_MARKED_ONCE,
    GCT_SWEPT_IN_TIME,
    GCT_BLOCKS,
    GCT_PHASES,
    GCT_REACHABLE_ALIVE,
    GCT_BARRIER_HONOURED,
    GCT_SLOT_CURRENT,
    GCT_ROOT_HOLDS,
    GCT_HANDLE_HOLDS,
    GCT_EPHEMERON_HOLDS,
    GCT_FREED_ONCE,
    GCT_FINALIZED_FIRST,
    GCT_CHECK_RULES
};

#define GCT_MAX_RULE_KINDS 8

enum gct_rule_status {
    GCT_RULE_APPLIES,
    GCT_RULE_IS_SKIPPED,
    GCT_RULE_LACKS_GUARANTEES, /* it could give false findings, since events may be unlogged */
    GCT_RULE_LACKS_BARRIER,    /* the declared design has no barrier of the kind that it checks */
    GCT_RULE_LACKS_EVENTS,     /* the trace has no event of the kinds that it checks */
    GCT_RULE_JUDGED_NOTHING    /* the trace has such events, but none could have broken the rule */
};

struct gct_rule_coverage {
    enum gct_rule_status status;
    /* The kinds of event that are not promised, or else those that the rule would have checked. */
    enum gct_kind missing[GCT_MAX_RULE_KINDS];
    size_t missing_count;
    bool lacks_spaces; /* the rule needs generations, and the trace declares no design or space */
    bool lacks_overwrites; /* the rule needs the promise that every overwrite is logged */
    uint64_t judged;       /* see struct gct_findings */
};

/* Says whether a rule applies to a trace with these guarantees and with the kinds of event that are
 * set in `has_kind`. */
struct gct_rule_coverage gct_coverage_of_rule(enum gct_check_rule rule,
                                              const struct gct_guarantees *guarantees,
                                              const bool has_kind[GCT_KIND_LIMIT]);

#endif
