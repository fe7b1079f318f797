/* A culprit: something that a share of the program's pause time can be put down to. */
#ifndef GCT_ANALYZE_CULPRITS_CULPRIT_H
#define GCT_ANALYZE_CULPRITS_CULPRIT_H

#include "analyze/culprits/costs.h"
#include "analyze/culprits/phase_work.h"
#include "base/units.h"

#define GCT_MAX_BLAMED 3U
/* A busy machine can keep a thread waiting for a few time slices, through no fault of its own. */
#define GCT_SLOW_THREAD_NS (20 * GCT_NS_PER_MS)

enum gct_culprit_kind {
    /* These say why pauses happened. */
    GCT_CULPRIT_REQUEST,       /* `site` asked for collections, by calling `function` */
    GCT_CULPRIT_LARGE_OBJECTS, /* `site` allocated them */
    GCT_CULPRIT_ALLOCATION,    /* the pauses are short, but there are many; see `blamed` */
    /* These say why pauses were long. */
    GCT_CULPRIT_SLOW_THREAD, /* `longest` has the thread, if it is known */
    GCT_CULPRIT_SURVIVORS,   /* of minor collections, or the live heap of full ones */
    GCT_CULPRIT_WEAK_TABLE,
    GCT_CULPRIT_PHASE,
    GCT_CULPRIT_THREADS,          /* stopping and restarting them takes most of the usual pause */
    GCT_CULPRIT_NOT_SURVIVORS,    /* too little survived, and nothing else is known */
    GCT_CULPRIT_UNKNOWN_SURVIVORS /* the trace does not show what survived */
};

/* Some objects that have a share in a culprit. */
struct gct_blamed {
    const char *type;     /* NULL for all the types of the site */
    const char *site;     /* NULL if it is unknown */
    double share;         /* of the class's pause time; for allocation, of the allocated bytes */
    bool are_finalizable; /* many of them were dead, and were kept only for a finalizer */
    bool are_large;       /* most of the time goes into reading a few large objects */
};

struct gct_culprit {
    enum gct_culprit_kind kind;
    double time_ns; /* the pause time that is put down to it */
    uint64_t pause_count;
    uint64_t major_count; /* how many of those pauses were for more than the nursery */
    uint64_t start_count; /* how many of the major ones only started a concurrent collection */
    const struct gct_pause *longest; /* the one in which it took the most time */
    double longest_ns;               /* that time */

    /* The culprits that concern a whole class of pauses have these. */
    enum gct_pause_class pause_class;
    double share;     /* of the class's pause time */
    double median_ns; /* of the class's pauses */
    bool knows_survivors;
    /* The share of survivors may leave out the time to stop and restart the threads, and pauses
     * that took far longer than the others for no known reason. */
    bool omits_threads;
    uint64_t outlier_count;
    double outlier_ns;
    /* What survived a pause on average, or the longest one for the live heap. For allocation, this
     * is all that was allocated. */
    double bytes;
    struct gct_blamed blamed[GCT_MAX_BLAMED]; /* the largest share first */
    unsigned blamed_count;
    bool are_unsampled; /* the samples are complete, and yet most survivors are not among them */
    bool knows_types;   /* the trace shows whose most of the survivors are */

    const struct gct_location *site;     /* or NULL */
    const struct gct_location *function; /* or NULL */
    struct gct_phase phase;
    uint64_t weak_slots;   /* of the largest table, or 0 if only snapshots show it */
    uint64_t weak_entries; /* of all tables, or 0 if no snapshot shows them */
};

static inline void gct_charge_culprit(struct gct_culprit *culprit, const struct gct_pause *pause,
                                      double time_ns)
{
    culprit->time_ns += time_ns;
    culprit->pause_count++;
    culprit->major_count += pause->work != GCT_WORK_MINOR && pause->work != 0;
    culprit->start_count +=
        pause->work & GCT_WORK_CONCURRENT_START && !(pause->work & GCT_WORK_MAJOR);
    if (!culprit->longest || time_ns > culprit->longest_ns) {
        culprit->longest = pause;
        culprit->longest_ns = time_ns;
    }
}

#endif
