/* One pause: an interval in which the collector kept the program's threads from running. */
#ifndef GCT_ANALYZE_PAUSES_PAUSE_H
#define GCT_ANALYZE_PAUSES_PAUSE_H

#include "trace/location.h"

#include <gctrail/pause.h>

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* What the collector can do in a pause. A concurrent collection runs beside the program, and needs
 * one pause to start, one to finish, and possibly some between them to update its marks. */
enum gct_pause_work {
    GCT_WORK_MINOR = 1,
    GCT_WORK_MAJOR = 2,
    GCT_WORK_CONCURRENT_START = 4,
    GCT_WORK_CONCURRENT_UPDATE = 8,
    GCT_WORK_CONCURRENT_FINISH = 16,
    GCT_WORK_CONCURRENT_UPDATE_OR_FINISH = 32, /* the trace does not say which of the two */
    GCT_WORK_COLLECTION = 64, /* a whole one, by a collector that has no generations */
    /* A part of a collection that is spread over several pauses. Sweeping is all that follows the
     * end of tracing. */
    GCT_WORK_MARKING = 128,
    GCT_WORK_SWEEPING = 256,
    GCT_WORK_STEP = 512 /* the trace does not say which part */
};

#define GCT_UNKNOWN_DURATION UINT64_MAX

/* The parts into which a pause is divided. They do not overlap. */
enum gct_phase_kind {
    GCT_PHASE_NAMED, /* the collector has given it a name of its own */
    GCT_PHASE_STOP,  /* waiting for the threads to stop */
    GCT_PHASE_MARK,
    GCT_PHASE_SCAN_MAJOR_CARDS,
    GCT_PHASE_SCAN_LARGE_OBJECT_CARDS,
    GCT_PHASE_FINISH_GRAY_STACK,
    GCT_PHASE_RECLAIM,
    GCT_PHASE_SWEEP,
    GCT_PHASE_SNAPSHOT,
    GCT_PHASE_RESTART,
    GCT_PHASE_REMAINDER, /* the time that no other phase accounts for */
    GCT_PHASE_KINDS
};

struct gct_phase {
    uint64_t duration_ns;
    const char *name; /* interned; NULL unless the kind is GCT_PHASE_NAMED and the trace names it */
    enum gct_phase_kind kind;
};

/* Where the figure for the bytes that survived a pause comes from. */
enum gct_survival_source {
    GCT_SURVIVAL_UNKNOWN,
    GCT_SURVIVAL_REPORTED, /* by the collector */
    GCT_SURVIVAL_COUNTED,  /* from the events of single objects */
    GCT_SURVIVAL_MOVED,    /* from their moves alone, which misses those that stayed in place */
    GCT_SURVIVAL_ESTIMATED /* from followed samples */
};

/* What a trace may add to a pause. It is kept apart, because a trace can have millions of steps
 * that have none of it. Read it through gct_details_of. */
struct gct_pause_details {
    uint64_t stack; /* the stack that triggered the pause, or 0 */
    /* The bytes that objects took, and not the size of the heap's memory. Each of these three may
     * be GCT_UNKNOWN_SIZE. */
    uint64_t bytes_before;
    uint64_t bytes_after;
    uint64_t bytes_survived;       /* in the generations that were collected */
    uint64_t survived_error_bytes; /* with 95% confidence, if the bytes are estimated */
    /* How long the thread that began the pause went on reclaiming after the others had restarted.
     * This is not part of the pause's duration. */
    uint64_t late_reclaim_ns;
    uint64_t slowest_thread;         /* the id of the thread that stopped last, or 0 */
    const char *slowest_thread_name; /* or NULL */
    /* Those that the trace times, in order. gct_phases_of adds the rest. */
    struct gct_phase *phases;
    unsigned phase_count;
    enum gct_survival_source survival_source;
    bool is_before_estimated;
    bool is_after_estimated;
};

struct gct_pause {
    uint64_t entry; /* the entry of its first event */
    uint64_t last_entry;
    uint64_t start_ns;
    uint64_t duration_ns;
    /* These three are parts of the duration, and they may overlap. */
    uint64_t stop_ns;          /* the time to stop all threads, or GCT_UNKNOWN_DURATION */
    uint64_t recorder_wait_ns; /* the time in which some thread was waiting for the recorder */
    uint64_t snapshot_ns;      /* the time spent on writing a heap snapshot */
    int64_t generation;        /* the oldest generation that was collected */
    unsigned work;             /* a set of enum gct_pause_work */

    enum gct_pause_cause cause;
    const struct gct_location *site;   /* the code that triggered the pause, or NULL */
    struct gct_pause_details *details; /* may be NULL */
};

static inline const struct gct_pause_details *gct_details_of(const struct gct_pause *pause)
{
    static const struct gct_pause_details none = {.bytes_before = GCT_UNKNOWN_SIZE,
                                                  .bytes_after = GCT_UNKNOWN_SIZE,
                                                  .bytes_survived = GCT_UNKNOWN_SIZE};
    return pause->details ? pause->details : &none;
}

/* Returns details that the pause owns, so that they can be changed. */
static inline struct gct_pause_details *gct_own_details(struct gct_pause *pause)
{
    if (!pause->details)
        pause->details = g_memdup2(gct_details_of(pause), sizeof *pause->details);
    return pause->details;
}

static inline void gct_pause_clear(struct gct_pause *pause)
{
    if (pause->details)
        g_free(pause->details->phases);
    g_clear_pointer(&pause->details, g_free);
}

static inline bool gct_is_recorders_cause(enum gct_pause_cause cause)
{
    return cause == GCT_PAUSE_FOR_SNAPSHOT || cause == GCT_PAUSE_FOR_LAST_CHECK;
}

/* Whether the pause would not have happened without the recorder. */
static inline bool gct_is_recorders_pause(const struct gct_pause *pause)
{
    return gct_is_recorders_cause(pause->cause);
}

/* Returns the longer of two times to stop, either of which may be unknown. */
static inline uint64_t gct_longer_stop(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns == GCT_UNKNOWN_DURATION || (b_ns != GCT_UNKNOWN_DURATION && b_ns > a_ns) ? b_ns
                                                                                         : a_ns;
}

/* Any thread can be kept from running for a few milliseconds, so a shorter stop counts as slow only
 * if the trace blames a thread for it. */
#define GCT_SLOW_STOP_NS UINT64_C(10000000)

static inline bool gct_was_slow_to_stop(const struct gct_pause *pause)
{
    return pause->stop_ns != GCT_UNKNOWN_DURATION &&
           (pause->stop_ns >= GCT_SLOW_STOP_NS || gct_details_of(pause)->slowest_thread != 0);
}

/* Returns how long the pause would have taken without the recorder's snapshots and collections. */
static inline uint64_t gct_unrecorded_ns(const struct gct_pause *pause)
{
    return gct_is_recorders_pause(pause) ? 0 : pause->duration_ns - pause->snapshot_ns;
}

static inline const struct gct_pause *gct_pause_at(const GArray *pauses, size_t index)
{
    return &g_array_index(pauses, struct gct_pause, index);
}

#endif
