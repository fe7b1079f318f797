/* The part of the rule no-dangling that finds a dangling reference as soon as it arises. If the
 * trace promises every `ptr_update`, then a scanned slot whose object has moved must be updated
 * before the collection ends. Without that promise, the reference is found only when it is next
 * used. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_UPDATES_H
#define GCT_ANALYZE_REPLAY_CHECK_UPDATES_H

#include "analyze/replay/check/findings.h"

struct gct_updates {
    struct gct_findings *findings;
    GHashTable *slots; /* from a slot to its scan, if no update has followed that */
    /* The latest scan stays out of the table, because its update usually comes next. */
    struct gct_scanned_slot {
        /* `entry` comes first so that gct_compare_keys can sort these. */
        uint64_t entry;
        uint64_t slot; /* 0 if there is none */
        uint64_t value;
        uint64_t moved_at; /* when the value moved; this is set at the end of tracing */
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
