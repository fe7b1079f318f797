/* Collects the findings of the rules, and files each consequence under its first cause.
 *
 * One fault leads to many violations. For example, a lost object leaves dangling references, which
 * the collector then copies and scans. So a finding taints the addresses that it involves, and the
 * taint follows an object when it moves. A later finding is a consequence if it involves a tainted
 * address, or if it breaks the same rule again before the next phase event. Under a declared design
 * the ends of steps and pauses do not count as such, since one phase may take many steps. Any other
 * finding is a first cause. A taint outlasts the reuse of its address, as stale references do. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_FINDINGS_H
#define GCT_ANALYZE_REPLAY_CHECK_FINDINGS_H

#include "analyze/replay/check/suspicions.h"

/* Findings beyond these limits are counted, but not kept. */
#define GCT_MAX_CAUSES 1000U
#define GCT_MAX_CONSEQUENCES 10000U

struct gct_findings {
    struct gct_heap_model *model;
    const struct gct_step *step; /* the one that the rules are looking at */
    bool applies[GCT_CHECK_RULES];
    /* The rule applies, and the trace says that it has the kinds of event that the rule checks. */
    bool expects_events[GCT_CHECK_RULES];
    /* How many objects or events each rule has judged. A rule counts one only where it could have
     * found a violation, had the collector been wrong. */
    uint64_t judged[GCT_CHECK_RULES];
    GPtrArray *all;      /* of struct gct_finding, in the order in which they were found */
    GHashTable *tainted; /* from an address to the first cause that tainted it */
    struct gct_suspicions *suspicions;
    struct gct_finding *latest[GCT_CHECK_RULES];
    size_t causes;
    /* Threads have raced in a way that the order of the trace does not show. Violations from then
     * on are only counted. */
    bool is_order_too_coarse;
    uint64_t unproven;
    uint64_t unlisted_causes; /* those beyond GCT_MAX_CAUSES */
};

void gct_findings_init(struct gct_findings *findings, struct gct_heap_model *model);
void gct_findings_clear(struct gct_findings *findings);

/* Returns a finding about an object, with one entry as its evidence. */
static inline struct gct_finding gct_finding_about(enum gct_check_rule rule,
                                                   enum gct_violation violation,
                                                   const struct gct_object *object,
                                                   uint64_t evidence)
{
    return (struct gct_finding){rule,
                                violation,
                                object->extent.start,
                                object->vtable,
                                .evidence = GCT_EVIDENCE(evidence),
                                .object_size = object->extent.size};
}

/* Adds a finding at the current step. Does nothing if its rule does not apply, or if the step's
 * event was logged late. If the finding confirms a suspicion, that is added first. */
void gct_add_finding(struct gct_findings *findings, struct gct_finding finding)
    __attribute__((cold));

/* Keeps a finding that the trace does not prove yet. */
static inline void gct_add_suspicion(struct gct_findings *findings,
                                     const struct gct_finding *finding)
{
    gct_suspicions_add(findings->suspicions, findings->step, finding);
}

/* Makes an earlier finding be about the object and the slot of `finding`, which show the same fault
 * better. It keeps its entry and its consequences. */
void gct_findings_restate(struct gct_findings *findings, struct gct_finding *earlier,
                          struct gct_finding finding);

/* Passes any taint of an object on to its copy. */
void gct_findings_follow_move(struct gct_findings *findings, uint64_t from, uint64_t to);

/* Withdraws all that a rule has found and judged, because it turns out not to apply. */
void gct_findings_withdraw_rule(struct gct_findings *findings, enum gct_check_rule rule);

/* Withdraws the findings that touch the range and were made at or after `since_ns`. This is for an
 * event that was logged late, whose absence may have caused them. */
void gct_findings_withdraw(struct gct_findings *findings, struct gct_address_range range,
                           uint64_t since_ns);

#endif
