/* weak-follows: after a collection every weak link has a live object, at its new address. */
#ifndef GCT_ANALYZE_CHECK_WEAK_LINKS_H
#define GCT_ANALYZE_CHECK_WEAK_LINKS_H

#include "analyze/check/findings.h"

struct gct_weak_links {
    struct gct_findings *findings;
    GHashTable *links;
};

void gct_weak_links_init(struct gct_weak_links *weak, struct gct_findings *findings);
void gct_weak_links_clear(struct gct_weak_links *weak);
void gct_weak_links_forget(struct gct_weak_links *weak);

/* For `dislink_add`, `dislink_update` and `dislink_remove`. */
void gct_weak_links_note(struct gct_weak_links *weak, const struct gct_step *step);

void gct_weak_links_end_collection(struct gct_weak_links *weak);

#endif
