/* Sorts the phases of a pause by what makes them long. A collector names its own phases, so one
 * that uses the ordinary terms below gets the same reading as the others. */
#ifndef GCT_ANALYZE_CULPRITS_PHASE_WORK_H
#define GCT_ANALYZE_CULPRITS_PHASE_WORK_H

#include "analyze/pauses/pause.h"

enum gct_phase_work {
    /* In these phases the collector may copy or mark the survivors. */
    GCT_UNKNOWN_WORK,
    GCT_TRACING,
    GCT_SCANNING_ROOTS,
    GCT_SCANNING_REMEMBERED_SET,
    /* In these it does not. */
    GCT_PINNING,
    GCT_RESETTING_NURSERY,
    GCT_SWEEPING,
    GCT_HANDLING_THREADS, /* stopping and restarting them */
    GCT_RECORDING,
    GCT_PHASE_WORKS
};

enum gct_phase_work gct_work_of_phase(const struct gct_phase *phase);

static inline bool gct_may_trace(enum gct_phase_work work)
{
    return work < GCT_PINNING;
}

#endif
