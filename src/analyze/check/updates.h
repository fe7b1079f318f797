/* no-dangling, at its earliest: where every `ptr_update` is logged, a scanned slot whose object has
 * moved must get one before the collection ends. */
#ifndef GCT_ANALYZE_CHECK_UPDATES_H
#define GCT_ANALYZE_CHECK_UPDATES_H

#include "analyze/check/findings.h"

struct gct_updates {
    struct gct_findings *findings;
    GHashTable *slots; /* to the scans that no update has followed */
    /* The latest scan stays out of the table, since as a rule its update comes next. */
    struct gct_scanned_slot {
        uint64_t entry;
        uint64_t slot; /* 0 if there is none */
        uint64_t value;
        uint64_t moved_at; /* set when tracing ends */
        uint64_t vtable;
        bool is_root;
    } latest;
};

void gct_updates_init(struct gct_updates *updates, struct gct_findings *findings);
void gct_updates_clear(struct gct_updates *updates);
void gct_updates_forget(struct gct_updates *updates);

void gct_updates_note_scan(struct gct_updates *updates, const struct gct_step *step);
void gct_updates_note_update(struct gct_updates *updates, const struct gct_event *event);
void gct_updates_end_tracing(struct gct_updates *updates);
void gct_updates_end_collection(struct gct_updates *updates);

#endif
