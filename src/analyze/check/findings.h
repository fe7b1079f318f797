/* The violations found, with each consequence filed under its first cause.
 *
 * A fault spreads: a lost object leaves dangling references, which the collector then copies and
 * scans. So a finding taints the addresses that it involves, and whatever is copied from them; a
 * later one that involves a tainted address is its consequence. So is one that only repeats the
 * same rule in the same phase. */
#ifndef GCT_ANALYZE_CHECK_FINDINGS_H
#define GCT_ANALYZE_CHECK_FINDINGS_H

#include "analyze/check/rules.h"
#include "analyze/model/heap.h"

/* Later ones are only counted. */
#define GCT_MAX_CAUSES 1000U
#define GCT_MAX_CONSEQUENCES 10000U

#define GCT_MAX_EVIDENCE 6
#define GCT_MAX_INVOLVED 3

/* What history.c adds to a finding, since the model keeps nothing on objects that are gone. */
enum gct_history {
    GCT_NO_HISTORY,
    GCT_WHAT_WAS_THERE,   /* the last object at the address */
    GCT_WHAT_BECAME_OF_IT /* the one that is there */
};

struct gct_evidence {
    size_t count;
    uint64_t entries[GCT_MAX_EVIDENCE];
};

#define GCT_EVIDENCE(...) \
    ((struct gct_evidence){sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t), {__VA_ARGS__}})

struct gct_finding {
    enum gct_invariant rule;
    uint64_t address;
    uint64_t vtable;                     /* or 0 */
    uint64_t involved[GCT_MAX_INVOLVED]; /* slots and other objects; or 0 */
    struct gct_evidence evidence;
    enum gct_history history;

    /* Set by gct_report. */
    uint64_t entry;
    uint64_t time_ns;
    struct gct_words moment;
    GString *explanation;
    struct gct_finding *cause; /* NULL if it is a first cause */
    uint64_t consequences;
    bool is_withdrawn;
};

struct gct_findings {
    const struct gct_heap *heap;
    const struct gct_step *step; /* under inspection */
    bool applies[GCT_INVARIANTS];
    GPtrArray *all;
    GHashTable *tainted; /* addresses, to first causes */
    struct gct_finding *latest[GCT_INVARIANTS];
    size_t causes;
    uint64_t uncounted; /* beyond the limit, and no known consequence */
};

void gct_findings_init(struct gct_findings *findings, const struct gct_heap *heap);
void gct_findings_clear(struct gct_findings *findings);

/* Files a violation at the step under inspection, unless its rule does not apply. */
void gct_report(struct gct_findings *findings, struct gct_finding finding, const char *format, ...)
    G_GNUC_PRINTF(3, 4) __attribute__((cold));

/* Orders structs that begin with an entry, so that findings do not come in the order of a hash. */
int gct_compare_entries(const void *left, const void *right);

void gct_findings_follow_move(struct gct_findings *findings, uint64_t from, uint64_t to);

/* For an event that has turned up late: takes back what its absence may have caused. */
void gct_findings_withdraw(struct gct_findings *findings, struct gct_extent range,
                           uint64_t since_ns);

/* Says more on each finding that asks for it, from one more pass. */
void gct_findings_add_history(struct gct_findings *findings, const struct gct_subject *subject);

#endif
