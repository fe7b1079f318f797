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

struct gct_pause {
    uint64_t entry; /* the entry of its first event */
    uint64_t start_ns;
    uint64_t duration_ns;
    /* These three are parts of the duration, and they may overlap. */
    uint64_t stop_ns;          /* the time to stop all threads, or GCT_UNKNOWN_DURATION */
    uint64_t recorder_wait_ns; /* the time in which some thread was waiting for the recorder */
    uint64_t snapshot_ns;      /* the time spent on writing a heap snapshot */
    int64_t generation;        /* the oldest generation that was collected */
    unsigned work;             /* a set of enum gct_pause_work */

    enum gct_pause_cause cause;
    const struct gct_location *site; /* the code that triggered the pause, or NULL */
};

/* Whether the pause would not have happened without the recorder. */
static inline bool gct_is_recorders_pause(const struct gct_pause *pause)
{
    return pause->cause == GCT_PAUSE_FOR_SNAPSHOT || pause->cause == GCT_PAUSE_FOR_LAST_CHECK;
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
