/* reached-survives and staged-pinned: what a collection has learnt that it must keep. */
#ifndef GCT_ANALYZE_CHECK_REACHED_H
#define GCT_ANALYZE_CHECK_REACHED_H

#include "analyze/check/findings.h"

struct gct_reached {
    struct gct_findings *findings;
    struct gct_heap *heap;
    GArray *scanned; /* the values that were not kept yet when last looked at */
    GArray *staged;
    guint tidy_at; /* the length at which `scanned` is next rid of those */
    /* The latest value stays out of the array, since as a rule the next event keeps it. */
    struct gct_claim {
        uint64_t address; /* 0 if there is none */
        uint64_t entry;
        uint64_t slot;
        uint64_t holder;
    } latest;
};

void gct_reached_init(struct gct_reached *reached, struct gct_findings *findings,
                      struct gct_heap *heap);
void gct_reached_clear(struct gct_reached *reached);

/* Drops every claim, for work that no end of tracing follows. */
void gct_reached_forget(struct gct_reached *reached);

void gct_reached_note_scan(struct gct_reached *reached, const struct gct_step *step,
                           uint64_t holder);
void gct_reached_note_stage(struct gct_reached *reached, const struct gct_event *event);
void gct_reached_note_move(struct gct_reached *reached, const struct gct_step *step);

static inline void gct_reached_note_kept(struct gct_reached *reached, uint64_t address)
{
    if (reached->latest.address == address)
        reached->latest.address = 0;
}

void gct_reached_end_tracing(struct gct_reached *reached);

#endif
