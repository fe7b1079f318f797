/* remembered-scanned: a young collection scans every old slot that was given a young value. */
#ifndef GCT_ANALYZE_CHECK_REMEMBERED_H
#define GCT_ANALYZE_CHECK_REMEMBERED_H

#include "analyze/check/findings.h"

#define GCT_RECENT_TYPES 256

struct gct_remembered {
    struct gct_findings *findings;
    struct gct_heap *heap;
    GHashTable *slots;         /* to the latest store into each, until a collection scans it */
    GHashTable *scanned_types; /* vtables; only where some types are scanned silently */
    uint64_t recent_types[GCT_RECENT_TYPES];
};

void gct_remembered_init(struct gct_remembered *remembered, struct gct_findings *findings,
                         struct gct_heap *heap);
void gct_remembered_clear(struct gct_remembered *remembered);
void gct_remembered_forget(struct gct_remembered *remembered);

/* For `wbarrier` and `global_remset`. */
void gct_remembered_note_store(struct gct_remembered *remembered, const struct gct_step *step);

/* `holder` is NULL if it is unknown. */
void gct_remembered_note_scan(struct gct_remembered *remembered, const struct gct_step *step,
                              const struct gct_object *holder);

void gct_remembered_end_tracing(struct gct_remembered *remembered);

#endif
