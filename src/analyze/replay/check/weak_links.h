/* The rule weak-follows: when a collection ends, every weak link is either clear or has the current
 * address of a live object. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_WEAK_LINKS_H
#define GCT_ANALYZE_REPLAY_CHECK_WEAK_LINKS_H

#include "analyze/replay/check/findings.h"

struct gct_weak_links {
    struct gct_findings *findings;
    GHashTable *links; /* from the address of a link to its latest change */
};

void gct_weak_links_init(struct gct_weak_links *weak, struct gct_findings *findings);
void gct_weak_links_clear(struct gct_weak_links *weak);
void gct_weak_links_forget(struct gct_weak_links *weak);

/* Takes the step of a `dislink_add`, `dislink_update` or `dislink_remove`. */
void gct_weak_links_note(struct gct_weak_links *weak, const struct gct_step *step);

void gct_weak_links_end_collection(struct gct_weak_links *weak);

#endif
