/* Finds the referrers of an object: the references that still held its address when it died, or
 * when it moved away from that address. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_REFERRERS_H
#define GCT_ANALYZE_REPLAY_LIFE_REFERRERS_H

#include "analyze/replay/life/follow.h"
#include "analyze/replay/life/reference.h"

/* Whether anything that the program could still use pointed at the object. */
enum gct_referrers_verdict {
    GCT_REFERRERS_NOT_SOUGHT,
    GCT_REFERRER_PROVEN,
    GCT_REFERRER_MAY_BE_DEAD, /* a slot is proven, but not that its holder was alive */
    GCT_REFERRER_LAST_KNOWN,
    GCT_NO_REFERRER_IN_WALK,   /* see `walked_at` */
    GCT_NO_REFERRER_IN_WRITES, /* no slot did, but a root that is not registered may have */
    GCT_NO_REFERRER_KNOWN,     /* but the trace may have missed one */
    GCT_NO_REFERENCES_LOGGED
};

struct gct_object_referrers {
    enum gct_referrers_verdict verdict;
    uint64_t address;
    uint64_t departed_at;
    uint64_t moved_to; /* 0 if the object died */
    GArray *list; /* of struct gct_reference_facts, the most suspect first; NULL if not sought */
    unsigned suspects;  /* this many at the front of the list support the verdict */
    uint64_t walked_at; /* the end of a walk right after the departure that did not reach it */
    bool is_partial;    /* there were too many references to follow them all */
};

/* `stay` is an index into the summary's addresses. If it is the last, the object must have died. */
struct gct_object_referrers gct_find_object_referrers(const struct gct_context *context,
                                                      const struct gct_guarantees *guarantees,
                                                      const struct gct_life_summary *summary,
                                                      guint stay);
void gct_object_referrers_clear(struct gct_object_referrers *referrers);

#endif
