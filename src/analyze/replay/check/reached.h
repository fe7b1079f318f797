/* The rules reached-survives and staged-pinned.
 *
 * When a collection scans a reference to a condemned object, it takes on an obligation to pin, mark
 * or copy that object before tracing ends. When it finds a conservative pointer into a young object
 * and stages it with `pin_stage`, it takes on an obligation to pin that object. Each obligation
 * that is left when tracing ends is a finding. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REACHED_H
#define GCT_ANALYZE_REPLAY_CHECK_REACHED_H

#include "analyze/replay/check/findings.h"

struct gct_reached {
    struct gct_findings *findings;
    GArray *scanned; /* obligations from scans; some may have been met since they were added */
    GArray *staged;  /* obligations from `pin_stage` */
    guint prune_at;  /* when `scanned` grows to this length, those that were met are removed */
    /* The obligation from the latest scan stays out of the array, because the next event usually
     * meets it. */
    struct gct_obligation {
        uint64_t address; /* of the object; 0 if there is no obligation */
        uint64_t entry;
        uint64_t slot;
        uint64_t holder;
    } latest;
};

void gct_reached_init(struct gct_reached *reached, struct gct_findings *findings);
void gct_reached_clear(struct gct_reached *reached);

/* Drops every obligation. This is for a gap, and for tracing that is interrupted before its end. */
void gct_reached_forget(struct gct_reached *reached);

/* `holder` is 0 for a root. */
void gct_reached_note_scan(struct gct_reached *reached, const struct gct_step *step,
                           uint64_t holder);
void gct_reached_note_stage(struct gct_reached *reached, const struct gct_event *event);
void gct_reached_note_move(struct gct_reached *reached, const struct gct_step *step);

static inline void gct_reached_note_survivor(struct gct_reached *reached, uint64_t address)
{
    if (reached->latest.address == address)
        reached->latest.address = 0;
}

void gct_reached_end_tracing(struct gct_reached *reached);

#endif
