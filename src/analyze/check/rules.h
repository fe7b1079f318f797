/* The invariants of a sound collector, and what a trace must offer for each to be applied. */
#ifndef GCT_ANALYZE_CHECK_RULES_H
#define GCT_ANALYZE_CHECK_RULES_H

#include "analyze/model/terms.h"

enum gct_invariant {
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
    GCT_INVARIANTS
};

const char *gct_invariant_name(enum gct_invariant rule);

/* Why the rule cannot be trusted on these terms, to be freed; or NULL if it can. */
char *gct_invariant_lacks(enum gct_invariant rule, const struct gct_terms *terms,
                          const gct_reader *reader);

/* Why a replay that met only the kinds `seen` gave it nothing to look at, to be freed; or NULL. */
char *gct_invariant_idled(enum gct_invariant rule, const bool seen[GCT_KIND_LIMIT],
                          const gct_reader *reader);

#endif
