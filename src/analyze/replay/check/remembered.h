/* The rule remembered-scanned: a minor collection scans every slot of an old object into which a
 * young value has been stored. This file keeps its own remembered set, from the stores in the
 * trace, and crosses a slot off when the collector scans it. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REMEMBERED_H
#define GCT_ANALYZE_REPLAY_CHECK_REMEMBERED_H

#include "analyze/replay/check/findings.h"

#define GCT_RECENT_TYPES 256

struct gct_remembered {
    struct gct_findings *findings;
    GHashTable *slots; /* from a slot to the latest store into it, until a collection scans it */
    /* If the collector scans some types without events, this has the vtables whose scans it is
     * known to log. The array is a cache that saves most insertions. */
    GHashTable *scanned_types;
    uint64_t recent_types[GCT_RECENT_TYPES];
};

void gct_remembered_init(struct gct_remembered *remembered, struct gct_findings *findings);
void gct_remembered_clear(struct gct_remembered *remembered);
void gct_remembered_forget(struct gct_remembered *remembered);

/* Takes the step of a `wbarrier` or a `global_remset`. */
void gct_remembered_note_store(struct gct_remembered *remembered, const struct gct_step *step);

/* `holder` is NULL if it is unknown. */
void gct_remembered_note_scan(struct gct_remembered *remembered, const struct gct_step *step,
                              const struct gct_object *holder);

void gct_remembered_end_tracing(struct gct_remembered *remembered);

#endif
