/* What the trace shows about one reference to an object that has departed. An object departs from
 * an address when it dies there or moves away. A reference that still holds the address is then
 * dangling, unless the collector updates or clears it, or its holder is dead too. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_REFERENCE_H
#define GCT_ANALYZE_REPLAY_LIFE_REFERENCE_H

#include <stdbool.h>
#include <stdint.h>

enum gct_reference_kind {
    GCT_REFERENCE_SLOT,
    GCT_REFERENCE_ROOT,
    GCT_REFERENCE_STRONG_HANDLE,
    GCT_REFERENCE_WEAK_LINK,
    GCT_REFERENCE_WEAK_HANDLE
};

/* Why the reference is taken to have held the address at the departure, from the strongest evidence
 * to the weakest. Only the first two are proofs, because most traces do not log every write. */
enum gct_reference_evidence {
    GCT_SEEN_AFTERWARDS,
    GCT_NEVER_OVERWRITTEN, /* it held the address before, and any write would have been logged */
    GCT_LAST_KNOWN,
    GCT_PASSED_OVER /* last known, and a later scan that should have shown it did not */
};

/* What ended the reference, after the departure. */
enum gct_release {
    GCT_NOT_RELEASED,
    GCT_RELEASED_BY_STORE,
    GCT_RELEASED_BY_UPDATE,
    GCT_RELEASED_BY_PRESUMED_UPDATE, /* the collector does not log such updates */
    GCT_RELEASED_BY_LATE_UPDATE,     /* the collector followed it when it was already dangling */
    GCT_RELEASED_BY_OTHER_VALUE,     /* it was seen to hold something else */
    GCT_RELEASED_BY_REUSE,           /* it may since have been given the address's next occupant */
    GCT_RELEASED_BY_REMOVAL, /* the collector cleared it, or the handle or root was given up */
    GCT_RELEASED_WITH_HOLDER,
    GCT_RELEASED_BY_UNLOAD,
    GCT_RELEASED_BY_WALK, /* a complete walk did not reach the address */
    GCT_RELEASE_UNKNOWN   /* it could not be followed any further */
};

enum gct_holder_state {
    GCT_HOLDER_UNKNOWN, /* there is no holder, or the trace does not show it */
    GCT_HOLDER_UNFREED, /* it had not been freed, but may have been dead */
    GCT_HOLDER_ALIVE,
    GCT_HOLDER_DEAD
};

struct gct_reference_facts {
    enum gct_reference_kind kind;
    /* These four are as they were at the departure, or when the reference was first seen if that is
     * later. An address that the trace does not give is 0. */
    uint64_t slot; /* or the number of a handle */
    uint64_t holder;
    uint64_t holder_vtable;
    enum gct_holder_state holder_state;
    uint64_t last_holder; /* where the holder was when the reference ended, or at the end */

    enum gct_reference_evidence evidence;
    uint64_t seen_at; /* the first entry to show it after the departure, or else the last before */
    unsigned seen_by; /* the kind of that event */
    bool is_later;    /* it was given the address only after the departure */
    bool saw_earlier_address; /* that was a scan, which presumably updated the reference */
    uint64_t passed_over_at;  /* for GCT_PASSED_OVER */
    enum gct_release release;
    uint64_t released_at;
};

static inline bool gct_is_handle(enum gct_reference_kind kind)
{
    return kind == GCT_REFERENCE_STRONG_HANDLE || kind == GCT_REFERENCE_WEAK_HANDLE;
}

static inline bool gct_is_weak(enum gct_reference_kind kind)
{
    return kind == GCT_REFERENCE_WEAK_LINK || kind == GCT_REFERENCE_WEAK_HANDLE;
}

static inline bool gct_is_proven(const struct gct_reference_facts *reference)
{
    return reference->evidence <= GCT_NEVER_OVERWRITTEN;
}

#endif
