/* The state of a judge, which follows one sort of reference on behalf of one rule, and the policy
 * that the rule gives it. stale_references.h has the operations and explains the method. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REFERENCES_REFERENCE_JUDGE_H
#define GCT_ANALYZE_REPLAY_CHECK_REFERENCES_REFERENCE_JUDGE_H

#include "analyze/replay/check/findings.h"
#include "analyze/replay/check/references/reference_table.h"
#include "analyze/replay/check/references/write_order.h"

/* What must happen to a reference when its target moves. */
enum gct_move_duty {
    GCT_FOLLOWS_SILENTLY,
    GCT_MUST_BE_VISITED, /* the collection that moves the target scans or updates the reference */
    GCT_MUST_BE_SET,     /* an event gives the reference the new address */
    GCT_MUST_NOT_MOVE
};

struct gct_reference_judge;

struct gct_reference_policy {
    enum gct_check_rule rule;
    enum gct_violation violation;
    enum gct_move_duty duty;
    bool is_weak;
    bool may_dangle_at_exit; /* a program that is ending need not clear what it has released */
    /* If this is not NULL, it says whether a reference is still known to hold what it was given. */
    bool (*is_certain)(struct gct_reference_judge *judge, const struct gct_reference *reference);
    /* If this is not NULL, it adds the rule's own details to a finding. */
    void (*describe)(struct gct_reference_judge *judge, const struct gct_reference *reference,
                     const struct gct_target_loss *loss, struct gct_finding *finding);
};

/* The state of a group that uses a judge begins with this struct. */
struct gct_reference_judge {
    struct gct_findings *findings;
    struct gct_reference_policy policy;
    struct gct_reference_table table;
    GArray *batch; /* of struct gct_finding: those of the current step, before they are sorted */

    /* The tracked objects, by when they are examined next. */
    GQueue undecided[GCT_NO_GENERATION + 1]; /* when a collection has decided this generation */
    GQueue moved[GCT_NO_GENERATION + 1];     /* when a collection of this generation ends */
    GQueue lost;                             /* as soon as the program goes on */
    uint64_t examined_at[GCT_NO_GENERATION]; /* the last decision that has been examined */
    /* Stale references without a holder. They are faults once a collection of this generation ends
     * without clearing them. */
    GQueue waiting[GCT_NO_GENERATION + 1];
    GQueue doubtful; /* the doubtful references, oldest first */

    uint64_t
        unknown_outside_write_at; /* the last write that may have changed any doubtful reference */
    struct gct_write_order order;
};

#endif
