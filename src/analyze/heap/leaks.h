/* The `leaks` analysis: what keeps growing, who allocated it, what holds it, and the verdict.
 *
 * It has two sources of evidence, and a trace may have either or both:
 *
 *     followed samples --> analyze/lifetimes --> clusters ------------------+--> leaks, verdict
 *                                                   |                       |
 *     snapshots ---------------------------> growth.h --> suspects.h --> suspect_leaks.h
 *
 * A suspect in the snapshots takes the place of the cluster whose samples lie in it. */
#ifndef GCT_ANALYZE_HEAP_LEAKS_H
#define GCT_ANALYZE_HEAP_LEAKS_H

#include "analyze/heap/leak.h"
#include "analyze/heap/progress.h"
#include "analyze/profile/blocked_finalizer.h"
#include "analyze/profile/process_size.h"

enum gct_verdict { GCT_VERDICT_CLEAN, GCT_VERDICT_LEAKING, GCT_VERDICT_UNKNOWN };

/* Why the verdict is unknown. */
enum gct_leak_doubt {
    GCT_DOUBT_NONE,
    GCT_DOUBT_NO_DATA,        /* there are no followed samples, and fewer than two snapshots */
    GCT_DOUBT_TWO_SNAPSHOTS,  /* there are no followed samples, and two snapshots */
    GCT_DOUBT_UNPROVEN,       /* something has grown, but it may be uncollected garbage */
    GCT_DOUBT_UNCLEAR,        /* something has grown, and may or may not go on */
    GCT_DOUBT_PROCESS_GROWS,  /* the process grows, and the heap does not */
    GCT_DOUBT_FINALIZER,      /* a finalizer is blocked */
    GCT_DOUBT_EVENTS_MISSING, /* events were lost, or the trace is damaged or cut */
    GCT_DOUBT_UNSEEN,         /* most of the allocations came after the last collection */
    GCT_DOUBT_TOO_SHORT       /* the program has allocated too little */
};

/* The live objects of one type from one site, as the samples estimate them. */
struct gct_live_site {
    struct gct_estimate live;
    const char *type;
    const char *site;
};

typedef struct gct_leaks {
    enum gct_verdict verdict;
    enum gct_leak_doubt doubt;

    /* Both hold struct gct_leak, with the largest growth first. Growth that is unclear counts for
     * less in the order of the suspects. */
    GArray *suspects;
    GArray *settled; /* these have grown, but are not seen to go on */
    size_t growing_count;

    /* The whole snapshots that were compared. */
    size_t snapshot_count;
    struct gct_snapshot *snapshots[GCT_MAX_COMPARED_SNAPSHOTS];

    /* These members describe the check that gct_final_check returns. */
    bool has_samples;
    uint64_t allocated; /* on the allocation clock, since the start of the scope */
    struct gct_estimate live;
    GArray *live_sites; /* of struct gct_live_site, with the most bytes first */

    gct_lifetimes *lifetimes;
    gct_sampled_growth *sampled;
    gct_progress *progress;
    gct_process_size *process_size;
    gct_blocked_finalizer *blocked_finalizer;
} gct_leaks;

/* Adds the consumers of the first pass. leak_finder.h does the rest. */
gct_leaks *gct_leaks_collect(gct_driver *driver);
void gct_leaks_free(gct_leaks *leaks);

/* Returns the check that shows best what is alive at the end: that of the last compared snapshot,
 * or else the last full one that the teardown has not emptied, or else the last of any kind. */
const struct gct_sample_check *gct_final_check(const gct_leaks *leaks);

/* Whether a leak is suspect and large enough to be listed. It needs the snapshots and the first
 * pass. */
bool gct_is_suspect(const gct_leaks *leaks, const struct gct_leak *leak);

/* Orders two leaks as the lists do. */
int gct_compare_leaks(const void *left, const void *right);

/* Fills in the lists and the verdict. It takes the leaks out of `found`, and adds one for each
 * cluster that those do not explain. */
void gct_leaks_conclude(gct_leaks *leaks, GArray *found, const bool *is_explained);

#endif
