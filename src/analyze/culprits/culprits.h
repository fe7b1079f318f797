/* Finds what a program's pauses can be put down to. This is the main header of analyze/culprits,
 * which joins the results of other analyses:
 *
 *     weak_tables.h, phase_work.h --> costs.h --> triggers.h, workloads.h --> culprits.h
 *
 * A culprit is named only if the evidence supports it, so there may be none. The recorder's own
 * time and the pauses of the shutdown are never counted. */
#ifndef GCT_ANALYZE_CULPRITS_CULPRITS_H
#define GCT_ANALYZE_CULPRITS_CULPRITS_H

#include "analyze/culprits/culprit.h"

typedef struct gct_culprits {
    GArray *list; /* of struct gct_culprit, with the most important first */
    double total_ns;
    /* The pauses are too short and too few to matter. The list then has only the code that asked
     * for collections or caused them with large objects, which may matter in a longer run. */
    bool are_trivial;
} gct_culprits;

/* The evidence must be complete, and must outlive the result. */
gct_culprits *gct_culprits_of(const struct gct_pause_evidence *evidence);
void gct_culprits_free(gct_culprits *culprits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_culprits, gct_culprits_free)

#endif
